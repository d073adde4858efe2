"""The finalists' probabilities under given weights, with the overlap that fits them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from kgzoo.matching.assignment import assign
from kgzoo.matching.comparisons.base import Feature, Values
from kgzoo.matching.consensus import MAJORITY
from kgzoo.matching.finalists import Finalists

Weights = Mapping[Feature, float]
"""The log-odds that a point of each feature is worth."""
LEAST_LOG_FREE = -8
"""A candidate whose right end is surely taken still teaches a little."""
DISPUTED = 0.5
"""The points of a conflict in a field that agrees in about seven links of ten."""


@dataclass(frozen=True, eq=False)
class Ruling:
    """Its arrays are [P], for the finalists. `offsets` are the log-odds that no feature gives."""

    finalists: Finalists
    points: Values
    probabilities: np.ndarray
    offsets: np.ndarray
    overlap: float

    @classmethod
    def of(
        cls, finalists: Finalists, links: np.ndarray, weights: Weights, overlap: float | None = None
    ) -> Self:
        """The [links, 2] teach the judges. The `overlap` is estimated unless it is given."""
        return cls.from_points(finalists, finalists.points(links), weights, overlap)

    @classmethod
    def from_points(
        cls, finalists: Finalists, points: Values, weights: Weights, overlap: float | None = None
    ) -> Self:
        log_odds = np.zeros(finalists.pairs.shape[1])
        for feature, own in points.items():
            log_odds += np.float32(weights[feature]) * own
        probabilities, free, overlap = assign(finalists, log_odds, overlap)
        return cls(finalists, points, probabilities, overlap + np.log(free).clip(LEAST_LOG_FREE), overlap)

    @property
    def links(self) -> np.ndarray:
        """The seeds and the likely [links, 2]."""
        return np.r_[self.finalists.found.seeds, self.finalists.pairs.T[self.probabilities > MAJORITY]]

    @cached_property
    def conflicts(self) -> np.ndarray:
        """[kinds, P] marks on the pairs that conflict where sure links do not."""
        marks = [np.abs(own) > DISPUTED for feature, own in self.points.items() if feature.is_suspicious]
        return np.array(marks, bool).reshape(len(marks), len(self.probabilities))

    def without_points(self) -> Self:
        """They take most of its memory, and `again` needs none of them."""
        return replace(self, points={})

    def again(self, weights: Weights, overlap: float | None = None) -> Self:
        return self.of(self.finalists, self.links, weights, overlap)
