"""Looking things up in an open store."""

import json
import math
import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple, Self

from kgzoo.arrays import fingerprint
from kgzoo.formats.cluster_files import Key, Member, Statement
from kgzoo.formats.link_files import ScoredLink
from kgzoo.formats.review_sheet import NO, YES
from kgzoo.graph.graph import LEFT
from kgzoo.progress import steps

LINKS, CLUSTERS = "links", "clusters"
"""The kinds of store."""
MOST_LINKS = 200
"""Of a member's links to the others of its cluster."""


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

    @classmethod
    def of_row(cls, number: int, side: str, identifier: str, present: int, wanted: int, *texts: str) -> Self:
        label, names, record = texts
        return cls(
            number,
            side,
            identifier,
            bool(present),
            bool(wanted),
            label,
            json.loads(names),
            json.loads(record),
        )

    @property
    def values(self) -> list[tuple[str, str]]:
        return [(predicate, text) for predicate, text, *_ in self.record.get("values", ()) if text.strip()]

    @property
    def version(self) -> str:
        """It changes with the values, so a decision can say which ones it was about."""
        return fingerprint([json.dumps(self.values)])[:12]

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


class Placed(NamedTuple):
    entity: Entity
    cluster: int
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

    def wanted(self, numbers: Iterable[int]) -> dict[int, Entity]:
        """By number, those of these entities that are present and asked for."""
        query = "SELECT entities.* FROM json_each(?) CROSS JOIN entities ON number = value WHERE is_present"
        found = (Entity.of_row(*row) for row in self.rows(query, json.dumps(list(numbers))))
        return {entity.number: entity for entity in found if entity.is_wanted}

    def example(self, side: str) -> Entity | None:
        """Any entity of the side that has values."""
        query = "SELECT number FROM entities WHERE +side = ? AND is_present AND record LIKE '{\"values\":%'"
        return self.entity(number) if (number := self.value(query, side)) else None

    def sample(self, size: int) -> list[Entity]:
        """At most so many of the entities that are asked for, at even steps of their numbers."""
        last = self.value("SELECT max(number) FROM entities") or 0
        return list(self.wanted(range(1, last + 1, 1 + last // size)).values())

    def types_in(self, side: str) -> list[str]:
        """The commonest first."""
        return self.column(
            "SELECT value FROM entities, json_each(record, '$.types') WHERE +side = ? AND is_present AND "
            "is_wanted "
            "AND instr(record, '\"types\":') GROUP BY value ORDER BY count(*) DESC, value",
            side,
        )

    def identifiers(self, side: str) -> list[str]:
        """Those of the side's present entities."""
        return self.column("SELECT identifier FROM entities WHERE side = ? AND is_present", side)

    @property
    def kind(self) -> str:
        return self.fact("kind")

    @property
    def sources(self) -> dict[str, str]:
        """What a person would call each side."""
        return self.fact("sources") or {}

    def ends(self, first: int, second: int) -> tuple[int, int]:
        """Two entities' numbers in the order in which the tables have their pair."""
        return (first, second) if self.kind == LINKS else (min(first, second), max(first, second))

    def links(self, threshold: float | None = None) -> list[ScoredLink]:
        """As all answers so far have them, surest first. The threshold is by default the store's."""
        rows = self.rows(
            "SELECT ours.identifier, theirs.identifier, probability FROM pairings JOIN entities AS ours "
            "ON ours.number = left "
            "JOIN entities AS theirs ON theirs.number = right WHERE probability >= ?",
            self.fact("threshold") if threshold is None else threshold,
        )
        return sorted(map(ScoredLink._make, rows), key=lambda link: (-link.probability, link))

    def links_of(self, entity: Entity) -> list[Candidate]:
        if self.kind == LINKS:
            return self.candidates(f"SELECT * FROM accepted WHERE {entity.side} = ?", entity.number)
        placed = self.placed(entity)
        members = self.members_of(placed.cluster, MOST_LINKS) if placed else []
        return [Candidate(entity, other, p) for other, _, p in members if other is not entity]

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

    def keys(self) -> list[Key]:
        """Those of the present entities."""
        return self.rows("SELECT side, identifier FROM entities WHERE is_present")

    def members(self) -> list[Member]:
        """As all splits and joins so far have them."""
        return list(map(Member._make, self.rows("SELECT * FROM clusters ORDER BY cluster, source, id")))

    def placed(self, entity: Entity) -> Placed | None:
        return next(iter(self._placed("entity = ?", entity.number)), None)

    def members_of(self, cluster: int, most: int = -1) -> list[Placed]:
        """The least sure first."""
        return self._placed("cluster = ? ORDER BY probability, entity LIMIT ?", cluster, most)

    def size_of(self, cluster: int) -> int:
        return self.value("SELECT count(*) FROM members WHERE cluster = ?", cluster)

    def pairs_of(self, entity: Entity) -> list[Candidate]:
        """Those that were weighed, the likeliest first. The entity is on the left."""
        return self.candidates(
            "SELECT ?1, left + right - ?1, probability FROM candidates WHERE left = ?1 OR right = ?1 "
            "ORDER BY probability DESC, left, right",
            entity.number,
        )

    def similar_to(self, cluster: int) -> dict[int, Candidate]:
        """Other clusters that nobody has told from it, each with its likeliest pair and their mean chance."""
        rows = self.rows(
            "SELECT theirs.cluster, ours.entity, theirs.entity, avg(pair.probability), max(pair.probability) "
            f"FROM {_across('candidates')} GROUP BY theirs.cluster ORDER BY 4 DESC, 1",
            cluster,
        )
        told_apart = self.told_from(cluster)
        return {
            other: Candidate(self.entity(a), self.entity(b), chance)
            for other, a, b, chance, _ in rows
            if other not in told_apart
        }

    def told_from(self, cluster: int) -> list[int]:
        """The clusters from which a seed or an answer sets it apart."""
        return self.column(
            f"SELECT theirs.cluster FROM {_across('answers')} AND answer = 'no' "
            f"UNION SELECT theirs.cluster FROM {_across('seeds')} AND NOT is_same",
            cluster,
        )

    def answered(self) -> list[Statement]:
        """The newest first."""
        return self._statements("answers", f"answer = '{YES}'", f"answer IN ('{YES}', '{NO}')")

    def seeded(self, origin: str) -> list[Statement]:
        return sorted(self._statements("seeds", "is_same", "origin = ?", origin))

    def _statements(self, table: str, is_same: str, condition: str, *arguments: object) -> list[Statement]:
        rows = self.rows(
            f"SELECT ours.side, ours.identifier, theirs.side, theirs.identifier, {is_same} FROM {table} "
            "JOIN entities AS ours ON ours.number = left JOIN entities AS theirs ON theirs.number = right "
            f"WHERE {condition} ORDER BY time DESC, left, right",
            *arguments,
        )
        return [Statement(min(row[:2], row[2:4]), max(row[:2], row[2:4]), bool(row[4])) for row in rows]

    def _placed(self, condition: str, *arguments: object) -> list[Placed]:
        rows = self.rows(f"SELECT * FROM members WHERE {condition}", *arguments)
        return [Placed(self.entity(number), cluster, probability) for number, cluster, probability in rows]

    def _entity(self, number: int) -> Entity:
        (row,) = self.rows("SELECT * FROM entities WHERE number = ?", number)
        return Entity.of_row(*row)

    def _predicate(self, side: str, identifier: str) -> Predicate | None:
        query = "SELECT number, identifier, title FROM predicates WHERE side = ? AND identifier = ?"
        return next(map(Predicate._make, self.rows(query, side, identifier)), None)

    def _bundles(self, number: int) -> list[Bundle]:
        """The edges that leave the entity, and then those that reach it."""
        return [
            Bundle(Predicate(*predicate), end == "object", json.loads(others))
            for end, other in (("subject", "object"), ("object", "subject"))
            for *predicate, others in self.rows(
                f"SELECT predicate, identifier, title, json_group_array({other}) FROM edges "
                f"JOIN predicates ON number = predicate WHERE {end} = ? AND subject != object "
                "GROUP BY predicate",
                number,
            )
        ]


def four_decimals(probability: float) -> float:
    return math.floor(probability * 1e4) / 1e4


def _across(table: str) -> str:
    """The table's pairs that have one end in the cluster ?1, and the other outside it."""
    return (
        f"members AS ours CROSS JOIN {table} AS pair ON pair.left = ours.entity OR pair.right = ours.entity "
        "CROSS JOIN members AS theirs ON theirs.entity = pair.left + pair.right - ours.entity "
        "WHERE ours.cluster = ?1 AND theirs.cluster != ?1"
    )
