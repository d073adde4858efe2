"""Which of a solution's candidate pairs become links."""

from functools import cached_property
from operator import attrgetter

import numpy as np

from kgzoo.arrays import starts, without
from kgzoo.formats.link_files import ScoredLink
from kgzoo.linking.problem import Problem
from kgzoo.matching.consensus import MAJORITY, SURE

MIN_PROBABILITY = 1e-4
"""Probabilities are written with four decimals, so a lower one would read as 0."""
LEAST_OVERLAP = 0.05
"""Look-alikes add up to less. Above it, graphs overlap even if no single link is sure."""


class Verdicts:
    """Its arrays of places index the [2, P] candidate `pairs` and their [P] `exact` probabilities."""

    def __init__(self, problem: Problem, pairs: np.ndarray, exact: np.ndarray, threshold: float) -> None:
        self.problem, self.pairs, self.exact, self.threshold = problem, pairs, exact, threshold
        self.probabilities = np.floor(self.exact * 1e4) / 1e4
        self.is_find = problem.wanted[self.pairs].all(0) & ~problem.terms.are_vocabulary(self.pairs)
        self.usable = np.flatnonzero(self.is_find & (self.probabilities >= MIN_PROBABILITY))
        self.chosen = self._choose()
        self.accepted = self.chosen[self.probabilities[self.chosen] >= threshold]

    @property
    def expected_links(self) -> float:
        """The seeds and the sum of all probabilities, which no threshold changes."""
        return len(self.problem.pair.train) + float(self.exact[self.is_find].sum())

    @property
    def overlap(self) -> float:
        """Those, as a share of the smaller side, or of the left one if many may share a partner."""
        sizes = [self.problem.wanted[side].sum() for side in self.problem.pair.sides]
        return min(1, self.expected_links / max(1, min(sizes) if self.problem.one_to_one else sizes[0]))

    @property
    def seem_to_overlap(self) -> bool:
        has_sure_link = len(self.problem.pair.train) or (self.exact[self.is_find] > SURE).any()
        return bool(has_sure_link or (self.overlap >= LEAST_OVERLAP and self.expected_links >= MAJORITY))

    def scored(self, places: np.ndarray) -> list[ScoredLink]:
        ends = self.problem.terms.entities[self.pairs[:, places]].tolist()
        return list(map(ScoredLink, *ends, self.probabilities[places].tolist()))

    @cached_property
    def links(self) -> list[ScoredLink]:
        """The seeds and the accepted pairs, surest first."""
        given = [ScoredLink(*self.problem.identify(*link), 1.0) for link in self.problem.pair.train.tolist()]
        links = [*given, *self.scored(self.accepted)]
        for field in ("right", "left", "probability"):
            links.sort(key=attrgetter(field), reverse=field == "probability")
        return links

    @property
    def is_chosen(self) -> np.ndarray:
        return np.isin(np.arange(len(self.exact)), self.chosen)

    def unmatched(self, entities: np.ndarray) -> np.ndarray:
        """Those of the entities that are asked for and have no link."""
        linked = np.r_[self.problem.pair.train.ravel(), self.pairs[:, self.accepted].ravel()]
        return without(entities[self.problem.wanted[entities]], linked)

    def best_places(self, top_k: int) -> np.ndarray:
        """Each left entity's best usable pairs, best first."""
        owners = self.pairs[0, self.usable]
        order = np.lexsort((self.pairs[1, self.usable], -self.probabilities[self.usable], owners))
        ranks = np.arange(len(order)) - starts(owners, self.problem.pair.entity_count)[owners[order]]
        return self.usable[order[ranks < top_k]]

    def _choose(self) -> np.ndarray:
        """The pairs that remain if the likeliest take their entities first."""
        order = self.usable[np.lexsort((*self.pairs[::-1, self.usable], -self.exact[self.usable]))]
        taken, chosen = set[int](), []
        for place, left, right in zip(order.tolist(), *self.pairs[:, order].tolist(), strict=True):
            if left not in taken and right not in taken:
                taken.update((left, right) if self.problem.one_to_one else (left,))
                chosen.append(place)
        return np.array(chosen, np.int64)
