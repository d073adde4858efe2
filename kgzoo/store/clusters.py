"""Looking things up in an open store of clusters."""

from functools import cached_property
from typing import NamedTuple

from kgzoo.formats.cluster_files import Key, Member, Statement
from kgzoo.formats.review_sheet import NO, YES
from kgzoo.store.store import Candidate, Entity, Store

MOST_LINKS = 200
"""Of a member's links to the others of its cluster."""


class Placed(NamedTuple):
    entity: Entity
    cluster: int
    probability: float


class ClusterStore(Store):
    @cached_property
    def sources(self) -> dict[str, str]:
        return {name: name for name in self.fact("sources") or ()}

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

    def links_of(self, entity: Entity) -> list[Candidate]:
        placed = self.placed(entity)
        members = self.members_of(placed.cluster, MOST_LINKS) if placed else []
        return [Candidate(entity, other, p) for other, _, p in members if other is not entity]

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


def _across(table: str) -> str:
    """The table's pairs that have one end in the cluster ?1, and the other outside it."""
    return (
        f"members AS ours CROSS JOIN {table} AS pair ON pair.left = ours.entity OR pair.right = ours.entity "
        "CROSS JOIN members AS theirs ON theirs.entity = pair.left + pair.right - ours.entity "
        "WHERE ours.cluster = ?1 AND theirs.cluster != ?1"
    )
