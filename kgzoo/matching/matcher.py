"""The `Matcher`: all that was learned about a task, and the log-odds that it gives to compared pairs."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from kgzoo.graph.pair import no_links
from kgzoo.matching.comparisons.base import Statistics, Values
from kgzoo.matching.comparisons.registry import Compared

VERSION = 2
"""Raise it when a feature or a statistic changes its meaning. A store's matcher is then fitted anew."""


class NotFitted(Exception):
    """The records bring out a feature that the matcher has no weight for."""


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

    def score(self, compared: Compared) -> Values:
        """What each feature adds to the [P] log-odds of the candidates."""
        if self.within is None:
            return self._score(compared)
        pairs, within = compared.candidates.pairs, compared.candidates.within
        assert within
        is_within = np.equal(*within.origins[pairs])
        matchers = {False: self, True: self.within}
        return by_source(
            {kind: matchers[kind]._score(compared) for kind in set(is_within.tolist())}, is_within
        )

    def _score(self, compared: Compared) -> Values:
        points = compared.points(self.statistics, self.fitted_on)
        for feature in points:
            if feature.key not in self.weights:
                raise NotFitted(feature.key)
            points[feature] = np.float32(self.weights[feature.key]) * points[feature]
        return points

    def to_state(self) -> dict[str, Any]:
        """As JSON."""
        state = {"weights": self.weights, "statistics": self.statistics, "overlap": self.overlap}
        return state | {"within": self.within and self.within.to_state()}

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        within = cls.from_state(state["within"]) if state["within"] else None
        return cls(state["weights"], state["statistics"], state["overlap"], within)


def by_source(values: Mapping[bool, Values], is_within: np.ndarray) -> Values:
    """`values[True]` for the [P] pairs within one source, and `values[False]` for the others."""
    chosen = Values()
    for kind in sorted(values):
        for feature, points in values[kind].items():
            chosen[feature] = np.where(is_within == kind, points, chosen.get(feature, 0))
    return chosen
