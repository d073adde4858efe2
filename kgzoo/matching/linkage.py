"""Joining clusters by the mean log-odds between them, so that one bad pair cannot chain two together."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from heapq import heapify, heappop, heappush
from math import log2
from operator import add
from typing import NamedTuple

import numpy as np

from kgzoo.arrays import components, starts
from kgzoo.matching.rules import Rule

Values = tuple[str, ...]
TOLERATED = 0.5
"""In points. Two clusters that differ by less than this may be two ways to write one thing."""
PERSISTENCE = 2.0
"""What sets two clusters apart counts this much more for each doubling of the smaller one."""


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


class Odds(NamedTuple):
    """The log-odds of [2, P] `pairs`, for clusters that share a source and for those that do not."""

    pairs: np.ndarray
    within: np.ndarray
    """[P] The evidence alone."""
    across: np.ndarray
    """[P] With the overlap of the sources, and with the rivals."""
    against: np.ndarray
    """[P] The points of the persistent features."""
    reserve: np.ndarray
    """[P] What was cut off `within`, since one pair must not count too much."""
    repetition: np.ndarray
    """[sources] The log-odds that two records of a source are duplicates, before any evidence."""

    def among(self, kept: np.ndarray) -> "Odds":
        """Only the pairs with these [P] marks."""
        return Odds._make([*(array[..., kept] for array in self[:-1]), self.repetition])


class _Sums(NamedTuple):
    """Over the pairs between two clusters, or inside one."""

    pairs: float = 0
    within: float = 0
    across: float = 0
    against: float = 0
    reserve: float = 0

    def plus(self, other: "_Sums") -> "_Sums":
        return _Sums._make(map(add, self, other))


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

    def join_all(self, odds: Odds, least: float) -> None:
        """Join the likeliest two clusters again and again, while their log-odds are above `least`."""
        (sums, inside), repetition = _sum_up(self.labels, odds, least), odds.repetition.tolist()

        def cost(a: int, b: int) -> float:
            ours, theirs, both = self.traits(a), self.traits(b), sums[a][b]
            shared = ours.sources & theirs.sources
            if not shared:
                return -both.across / both.pairs
            doublings = log2(min(len(ours.members), len(theirs.members)))
            rift = _rift(both, inside[a].plus(inside[b]), doublings) if doublings else 0
            return rift - both.within / both.pairs - min(repetition[source] for source in shared)

        queue = [(cost(a, b), a, b) for a in sums for b in sums[a] if a < b]
        heapify(queue)
        while queue and -queue[0][0] > least:
            queued, a, b = heappop(queue)
            if a not in sums or b not in sums:
                continue
            if (now := cost(a, b)) != queued:
                heappush(queue, (now, a, b))
            elif not self.limits.forbid(self.traits(a), self.traits(b)):
                kept, gone = self.join(a, b, -now)
                inside[kept] = inside[kept].plus(inside[gone]).plus(sums[kept].pop(gone))
                del sums[gone][kept]
                for other, added in sums.pop(gone).items():
                    del sums[other][gone]
                    sums[kept][other] = sums[other][kept] = added.plus(sums[kept].get(other, _Sums()))
                    heappush(queue, (cost(kept, other), kept, other))


def _rift(both: _Sums, inside: _Sums, doublings: float) -> float:
    """A difference that runs between two clusters, and not through them, is no slip of single records."""
    excess = inside.against / max(1, inside.pairs) - both.against / both.pairs
    return max(0, PERSISTENCE * doublings * (excess - TOLERATED) - both.reserve / both.pairs)


def between(labels: np.ndarray, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct [2, Q] pairs of labels that the [2, P] pairs have, and each one's [P] place among them."""
    ends = np.sort(labels[pairs], axis=0)
    keys, places = np.unique(ends[0] * len(labels) + ends[1], return_inverse=True)
    return np.array(np.divmod(keys, len(labels))), places


def _sum_up(
    labels: np.ndarray, odds: Odds, least: float
) -> tuple[dict[int, dict[int, _Sums]], dict[int, _Sums]]:
    """The sums between the clusters that likely pairs connect, and those inside each."""
    ends = labels[odds.pairs]
    is_likely = np.maximum(odds.within + odds.repetition.max(), odds.across) > least
    reach = components(ends[:, is_likely], len(labels))
    near = odds.among(np.equal(*reach[ends]))
    clusters, places = between(labels, near.pairs)
    totals = (np.bincount(places, values).tolist() for values in (None, *near[1:-1]))
    sums, inside = defaultdict[int, dict[int, _Sums]](dict), defaultdict[int, _Sums](_Sums)
    for a, b, total in zip(*clusters.tolist(), map(_Sums, *totals), strict=True):
        if a == b:
            inside[a] = total
        else:
            sums[a][b] = sums[b][a] = total
    return dict(sums), inside
