"""The `Matcher`: all that was learned about a task, and the log-odds that it gives to compared pairs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np

from kgzoo.graph.pair import no_links
from kgzoo.matching.comparisons.base import Statistics, Values
from kgzoo.matching.comparisons.registry import Compared

VERSION = 2
"""Raise it when a feature or a statistic changes its meaning. A store's matcher is then fitted anew."""
DISPUTED = 0.5
"""The points of a conflict in a field that agrees in about seven links of ten."""


class NotFitted(Exception):
    """The records bring out a feature that the matcher has no weight for."""


class Scores(NamedTuple):
    log_odds: Values
    """What each feature adds to the [P] pairs' log-odds."""
    conflicts: np.ndarray
    """[kinds, P] marks on the pairs that conflict where sure links do not."""


@dataclass(frozen=True)
class Matcher:
    """Its state is plain data, so a store can keep it and apply it to other records.

    Attributes:
        weights: by a feature's key, the log-odds that one of its points is worth.
        statistics: by a comparison's key, what the links showed: which fields correspond, how closely
            they agree, and which words a true partner may lack.
        overlap: the log-odds of a link before any evidence, if answers have fixed it.
        within: the matcher for two records of one source, if duplicates are sought.
        fitted_on: the [links, 2] behind the statistics. It is empty once the matcher has been stored.
    """

    weights: dict[str, float]
    statistics: dict[str, Statistics]
    overlap: float | None = None
    within: "Matcher | None" = None
    fitted_on: np.ndarray = field(default_factory=no_links, compare=False, repr=False)

    def score(self, compared: Compared) -> Scores:
        """Raises `NotFitted` if the candidates have a feature that it has no weight for."""
        points = self.points(compared)
        conflicts = conflicts_in(points, compared.candidates.pairs.shape[1])
        return Scores(self.weigh(points, compared.candidates.are_within), conflicts)

    def points(self, compared: Compared) -> Values:
        """Each feature's [P] points, before they are weighed."""
        if self.within is None:
            return compared.points(self.statistics, self.fitted_on)
        is_within, points = compared.candidates.are_within, dict(compared.candidates.points)
        for kind in np.unique(is_within):
            matcher = self.within if kind else self
            for feature, values in compared.points(matcher.statistics, matcher.fitted_on).items():
                points[feature] = np.where(is_within == kind, values, points.get(feature, 0))
        return points

    def weigh(self, points: Values, is_within: np.ndarray) -> Values:
        """The points as log-odds, in place. `is_within` marks the [P] pairs of one source."""
        for feature in points:
            if feature.key not in self.weights:
                raise NotFitted(feature.key)
            weight: Any = self.weights[feature.key]
            if self.within:
                weight = np.where(is_within, self.within.weights[feature.key], weight)
            points[feature] = np.float32(weight) * points[feature]
        return points

    def to_state(self) -> dict[str, Any]:
        """As JSON."""
        state = {"weights": self.weights, "statistics": self.statistics, "overlap": self.overlap}
        return state | {"within": self.within and self.within.to_state()}

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        within = cls.from_state(state["within"]) if state["within"] else None
        return cls(state["weights"], state["statistics"], state["overlap"], within)


def conflicts_in(points: Values, count: int) -> np.ndarray:
    """[kinds, P] marks on those of `count` pairs that conflict where sure links do not."""
    marks = [np.abs(values) > DISPUTED for feature, values in points.items() if feature.is_suspicious]
    return np.array(marks, bool).reshape(len(marks), count)
