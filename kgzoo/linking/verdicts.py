"""Which of a solution's candidate pairs become links."""

from functools import cached_property

import numpy as np

from kgzoo.formats.link_files import ScoredLink
from kgzoo.graph.arrays import starts
from kgzoo.linking.problem import Problem
from kgzoo.linking.solver import Solution
from kgzoo.matching.consensus import MAJORITY, SURE

MIN_PROBABILITY = 1e-4
"""Probabilities are written with four decimals, so a lower one would read as 0."""
LEAST_OVERLAP = 0.05
"""Look-alikes add up to less. Above it, graphs overlap even if no single link is sure."""


class Verdicts:
    """Its arrays of places index the [2, P] candidate `pairs` and their [P] `probabilities`."""

    def __init__(self, problem: Problem, solution: Solution, threshold: float) -> None:
        self.problem, self.found, self.threshold = problem, solution.found, threshold
        self.conflicts = solution.conflicts
        self.pairs, self._exact = solution.found.pairs, solution.probabilities
        self.probabilities = np.floor(self._exact * 1e4) / 1e4
        self.is_find = problem.wanted[self.pairs].all(0) & ~problem.terms.are_vocabulary(self.pairs)
        self.usable = np.flatnonzero(self.is_find & (self.probabilities >= MIN_PROBABILITY))
        self.chosen = self._choose()
        self.accepted = self.chosen[self.probabilities[self.chosen] >= threshold]

    @property
    def expected_links(self) -> float:
        """The seeds and the sum of all probabilities, which no threshold changes."""
        return len(self.problem.pair.train) + float(self._exact[self.is_find].sum())

    @property
    def overlap(self) -> float:
        """Those, as a share of the smaller side, or of the left one if many may share a partner."""
        sizes = [self.problem.wanted[side].sum() for side in self.problem.pair.sides]
        return min(1, self.expected_links / max(1, min(sizes) if self.problem.one_to_one else sizes[0]))

    @property
    def seem_to_overlap(self) -> bool:
        has_sure_link = len(self.problem.pair.train) or (self._exact[self.is_find] > SURE).any()
        return bool(has_sure_link or (self.overlap >= LEAST_OVERLAP and self.expected_links >= MAJORITY))

    def scored(self, places: np.ndarray) -> list[ScoredLink]:
        return [ScoredLink(*self.problem.identify(left, right), p) for left, right, p in self._rows(places)]

    def links(self) -> list[tuple[int, int, float]]:
        """The accepted pairs and the seeds, with their probabilities."""
        return self._rows(self.accepted) + [
            (left, right, 1.0) for left, right in self.problem.pair.train.tolist()
        ]

    @cached_property
    def partners(self) -> dict[int, tuple[int, float]]:
        """What each linked entity is linked to, and how surely."""
        return {a: (b, p) for left, right, p in self.links() for a, b in ((left, right), (right, left))}

    def unmatched(self, entities: np.ndarray) -> np.ndarray:
        """Those of the entities that are asked for and have no link."""
        linked = np.r_[self.problem.pair.train.ravel(), self.pairs[:, self.accepted].ravel()]
        return np.setdiff1d(entities[self.problem.wanted[entities]], linked)

    def best_places(self, top_k: int) -> np.ndarray:
        """Each left entity's best usable pairs, best first."""
        owners = self.pairs[0, self.usable]
        order = np.lexsort((-self.probabilities[self.usable], owners))
        ranks = np.arange(len(order)) - starts(owners, self.problem.pair.entity_count)[owners[order]]
        return self.usable[order[ranks < top_k]]

    def places_of(self, entity: int) -> np.ndarray:
        """All candidate pairs of an entity of either side, best first."""
        start, places = self._by_entity
        return places[start[entity] : start[entity + 1]]

    def best_for(self, left: int) -> int | None:
        if left in self.partners:
            return self.partners[left][0]
        return next((int(self.pairs[1, place]) for place in self.places_of(left)), None)

    @cached_property
    def _by_entity(self) -> tuple[np.ndarray, np.ndarray]:
        ends, places = self.pairs.ravel(), np.tile(np.arange(self.pairs.shape[1]), 2)
        order = np.lexsort((-self._exact[places], ends))
        return starts(ends, self.problem.pair.entity_count), places[order]

    def _rows(self, places: np.ndarray) -> list[tuple[int, int, float]]:
        left, right = self.pairs[:, places].tolist()
        return list(zip(left, right, self.probabilities[places].tolist(), strict=True))

    def _choose(self) -> np.ndarray:
        """The pairs that remain if the likeliest take their entities first."""
        order = self.usable[np.argsort(-self._exact[self.usable], kind="stable")]
        taken, chosen = set[int](), []
        for place, left, right in zip(order.tolist(), *self.pairs[:, order].tolist(), strict=True):
            if left not in taken and right not in taken:
                taken.update((left, right) if self.problem.one_to_one else (left,))
                chosen.append(place)
        return np.array(chosen, np.int64)
