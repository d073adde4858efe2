"""Looking things up in an open store."""

import json
import math
import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple

from kgzoo.formats.link_files import ScoredLink
from kgzoo.graph.graph import LEFT, SIDES
from kgzoo.progress import steps


@dataclass(frozen=True, eq=False)
class Entity:
    """`label` is its name, or else says what it belongs to."""

    number: int
    side: str
    identifier: str
    is_present: bool
    is_wanted: bool
    label: str
    names: list[str]
    record: dict[str, Any]

    @property
    def values(self) -> list[tuple[str, str]]:
        return [(predicate, text) for predicate, text, *_ in self.record.get("values", ()) if text.strip()]

    def paired_with(self, other: "Entity") -> tuple["Entity", "Entity"]:
        """The two, the left one first."""
        return (self, other) if self.side == LEFT else (other, self)


class Predicate(NamedTuple):
    number: int
    identifier: str
    title: str


class Bundle(NamedTuple):
    """An entity's edges of one predicate and direction."""

    predicate: Predicate
    is_inverse: bool
    others: list[int]


class Candidate(NamedTuple):
    left: Entity
    right: Entity
    probability: float


class Store:
    """It lives for one transaction, and keeps the entities and edges that it has read."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database
        self.entity = cache(self._entity)
        self.bundles = cache(self._bundles)
        self.predicate = cache(self._predicate)
        self._facts: dict[str, Any] = {}

    def rows(self, query: str, *arguments: object) -> list[Any]:
        return self.database.execute(query, arguments).fetchall()

    def column(self, query: str, *arguments: object) -> list[Any]:
        return [value for (value,) in self.rows(query, *arguments)]

    def value(self, query: str, *arguments: object) -> Any:
        """The first value of the first row, or None."""
        return next(iter(self.database.execute(query, arguments).fetchone() or ()), None)

    def for_each(self, query: str, rows: Iterable[Sequence[object]]) -> None:
        self.database.executemany(query, steps(rows, "Storing", "row"))

    def fact(self, name: str) -> Any:
        if name not in self._facts:
            self._facts[name] = json.loads(
                self.value("SELECT value FROM facts WHERE name = ?", name) or "null"
            )
        return self._facts[name]

    def state(self, **facts: Any) -> None:
        """Write those facts that differ, so that an unchanged store keeps its bytes."""
        for name, value in facts.items():
            text = json.dumps(value)
            if text != json.dumps(self.fact(name)):
                self.rows("REPLACE INTO facts VALUES (?, ?)", name, text)
                del self._facts[name]

    @property
    def generation(self) -> int:
        """How often the evidence has been written."""
        return self.fact("generation") or 0

    def number(self, side: str, identifier: str) -> int | None:
        return self.value("SELECT number FROM entities WHERE side = ? AND identifier = ?", side, identifier)

    def identifiers(self, side: str) -> list[str]:
        """Those of the side's present entities."""
        return self.column("SELECT identifier FROM entities WHERE side = ? AND is_present", side)

    @cached_property
    def sources(self) -> dict[str, str]:
        return dict(zip(SIDES, self.fact("sources"), strict=True))

    def links(self) -> list[ScoredLink]:
        """As the threshold and all answers so far have them, surest first."""
        links = map(ScoredLink._make, self.rows("SELECT * FROM links"))
        return sorted(links, key=lambda link: (-link.probability, link))

    def links_of(self, entity: Entity) -> list[Candidate]:
        return self.candidates(f"SELECT * FROM accepted WHERE {entity.side} = ?", entity.number)

    def candidates_of(self, entity: Entity, most: int) -> list[Candidate]:
        """Its links, and then its other candidates, the likeliest first."""
        links = self.links_of(entity)[:most]
        others = self.candidates(
            f"SELECT left, right, probability FROM candidates WHERE {entity.side} = ? AND points IS NOT NULL "
            "ORDER BY probability DESC LIMIT ?",
            *(entity.number, most),
        )
        linked = {link[:2] for link in links}
        rest = (Candidate(a, b, four_decimals(p)) for a, b, p in others if (a, b) not in linked)
        return [*links, *rest][:most]

    def rejected(self, entity: Entity) -> list[Candidate]:
        return self.candidates(
            f"SELECT left, right, 0 FROM answers WHERE {entity.side} = ?1 AND answer = 'no' "
            f"UNION SELECT left, right, 0 FROM seeds WHERE {entity.side} = ?1 AND NOT is_same",
            entity.number,
        )

    def candidates(self, query: str, *arguments: object) -> list[Candidate]:
        """The rows of a query for two entity numbers and a probability."""
        return [Candidate(self.entity(a), self.entity(b), p) for a, b, p in self.rows(query, *arguments)]

    def _entity(self, number: int) -> Entity:
        ((_, side, identifier, present, wanted, label, names, record),) = self.rows(
            "SELECT * FROM entities WHERE number = ?", number
        )
        return Entity(
            number,
            side,
            identifier,
            bool(present),
            bool(wanted),
            label,
            json.loads(names),
            json.loads(record),
        )

    def _predicate(self, side: str, identifier: str) -> Predicate | None:
        query = "SELECT number, identifier, title FROM predicates WHERE side = ? AND identifier = ?"
        return next(map(Predicate._make, self.rows(query, side, identifier)), None)

    def _bundles(self, number: int) -> list[Bundle]:
        """The edges that leave the entity, and then those that reach it."""
        return [
            Bundle(Predicate(*predicate), own == "object", json.loads(others))
            for own, other in (("subject", "object"), ("object", "subject"))
            for *predicate, others in self.rows(
                f"SELECT predicate, identifier, title, json_group_array({other}) FROM edges "
                f"JOIN predicates ON number = predicate WHERE {own} = ? AND subject != object "
                "GROUP BY predicate",
                number,
            )
        ]


def four_decimals(probability: float) -> float:
    return math.floor(probability * 1e4) / 1e4
