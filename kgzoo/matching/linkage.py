"""Joining clusters by the mean log-odds between them, so that one bad pair cannot chain two together."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from heapq import heapify, heappop, heappush

import numpy as np

from kgzoo.arrays import components, starts
from kgzoo.matching.rules import Rule

Values = tuple[str, ...]
MOST_FOR = 7
"""The most log-odds that one pair counts, so that a record which resembles two clusters cannot join them."""
MOST_AGAINST = -12
"""Likewise, so that one spoilt record does not split a cluster."""


@dataclass(frozen=True, eq=False)
class Limits:
    """What holds for whole clusters."""

    origins: np.ndarray
    """[N] Each entity's source."""
    is_clean: bool
    """No cluster has two members from one source."""
    rejected: np.ndarray
    """[pairs, 2] entities that are not the same."""
    rules: list[Rule]

    def traits(self, entity: int) -> "Traits":
        held = [{rule.values[entity]} for rule in self.rules]
        return Traits({int(self.origins[entity])}, {entity}, set(self.enemies.get(entity, ())), held)

    def forbid(self, ours: "Traits", theirs: "Traits") -> bool:
        if self.is_clean and not ours.sources.isdisjoint(theirs.sources):
            return True
        return not ours.enemies.isdisjoint(theirs.members) or any(
            not rule.agree(a, b)
            for rule, our_values, their_values in zip(self.rules, ours.held, theirs.held, strict=True)
            for a in our_values
            for b in their_values
        )

    @cached_property
    def enemies(self) -> dict[int, list[int]]:
        enemies = defaultdict(list)
        for a, b in self.rejected.tolist():
            enemies[a].append(b)
            enemies[b].append(a)
        return enemies


@dataclass(slots=True)
class Traits:
    """What the limits ask of a cluster. `held` has its members' values for each rule."""

    sources: set[int]
    members: set[int]
    enemies: set[int]
    held: list[set[Values]]

    def absorb(self, other: "Traits") -> None:
        self.sources |= other.sources
        self.members |= other.members
        self.enemies |= other.enemies
        for ours, theirs in zip(self.held, other.held, strict=True):
            ours |= theirs


class Linkage:
    """Clusters that can be joined. Each is known by one of its members, its `labels` entry."""

    def __init__(self, labels: np.ndarray, limits: Limits) -> None:
        self.labels, self.limits = labels.copy(), limits
        self.doubts = np.full(len(labels), np.inf)
        """[N] The lowest log-odds by which an entity's part of its cluster joined a part as large."""
        order = np.argsort(labels, kind="stable")
        self._members = order, starts(labels, len(labels))
        self._traits: dict[int, Traits] = {}

    def traits(self, cluster: int) -> Traits:
        if cluster not in self._traits:
            order, start = self._members
            first, *others = order[start[cluster] : start[cluster + 1]].tolist()
            self._traits[cluster] = self.limits.traits(first)
            for entity in others:
                self._traits[cluster].absorb(self.limits.traits(entity))
        return self._traits[cluster]

    def join(self, a: int, b: int, log_odds: float = np.inf) -> tuple[int, int]:
        """Join two clusters, and return the label that stays and the one that goes."""
        kept, gone = (a, b) if len(self.traits(a).members) >= len(self.traits(b).members) else (b, a)
        larger, smaller = self._traits[kept], self._traits.pop(gone)
        moved = list(smaller.members)
        doubted = [*moved, *larger.members] if len(moved) == len(larger.members) else moved
        for entity in doubted:
            self.doubts[entity] = min(self.doubts[entity], log_odds)
        self.labels[moved] = kept
        larger.absorb(smaller)
        return kept, gone

    def take(self, a: int, b: int, is_same: bool) -> bool:
        """Make a statement about two entities hold, and return whether it could."""
        ours, theirs = self.labels[[a, b]].tolist()
        if ours == theirs:
            return is_same
        if not is_same:
            self.traits(ours).enemies.add(b)
            self.traits(theirs).enemies.add(a)
        elif self.limits.forbid(self.traits(ours), self.traits(theirs)):
            return False
        else:
            self.join(ours, theirs)
        return True

    def join_all(self, pairs: np.ndarray, log_odds: np.ndarray, least: float) -> None:
        """Join the likeliest two clusters again and again, while their mean log-odds are above `least`."""
        sums = _sum_up(self.labels, pairs, log_odds.clip(MOST_AGAINST, MOST_FOR), least)

        def cost(a: int, b: int) -> float:
            count, total = sums[a][b]
            return -total / count

        queue = [(cost(a, b), a, b) for a in sums for b in sums[a] if a < b]
        heapify(queue)
        while queue and -queue[0][0] > least:
            queued, a, b = heappop(queue)
            is_current = a in sums and b in sums and cost(a, b) == queued
            if is_current and not self.limits.forbid(self.traits(a), self.traits(b)):
                kept, gone = self.join(a, b, -queued)
                del sums[kept][gone], sums[gone][kept]
                for other, (count, total) in sums.pop(gone).items():
                    del sums[other][gone]
                    earlier = sums[kept].get(other, (0, 0))
                    sums[kept][other] = sums[other][kept] = count + earlier[0], total + earlier[1]
                    heappush(queue, (cost(kept, other), kept, other))


def between(labels: np.ndarray, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct [2, Q] pairs of labels that the [2, P] pairs have, and each one's [P] place among them."""
    ends = np.sort(labels[pairs], axis=0)
    keys, places = np.unique(ends[0] * len(labels) + ends[1], return_inverse=True)
    return np.array(np.divmod(keys, len(labels))), places


def _sum_up(
    labels: np.ndarray, pairs: np.ndarray, log_odds: np.ndarray, least: float
) -> dict[int, dict[int, tuple[int, float]]]:
    """The count and the sum of the pairs between the clusters that likely pairs connect."""
    ends = labels[pairs]
    reach = components(ends[:, log_odds > least], len(labels))
    is_near = np.equal(*reach[ends]) & np.not_equal(*ends)
    clusters, places = between(labels, pairs[:, is_near])
    totals = zip(np.bincount(places).tolist(), np.bincount(places, log_odds[is_near]).tolist(), strict=True)
    sums = defaultdict[int, dict[int, tuple[int, float]]](dict)
    for a, b, total in zip(*clusters.tolist(), totals, strict=True):
        sums[a][b] = sums[b][a] = total
    return dict(sums)
