"""The consensus decoder: two entities are alike if their neighbours are, through relations that agree.

Each round proposes candidates, adds up their signals, and balances the scores into beliefs in which
an entity may stay unmatched. docs/consensus.md has the formulas and the sources of the ideas.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import scipy.sparse as sp

from kgzoo.arrays import starts
from kgzoo.compute.kernels.consensus import scale_to_one
from kgzoo.compute.search.index import THOROUGH
from kgzoo.compute.shards import apart
from kgzoo.matching.comparisons.base import Feature, Round, Signal, Values
from kgzoo.matching.comparisons.neighbourhoods import RelationAgreement, Structure

NO_MATCH_SCORE = 4.0
"""The points at which a pair is as likely as no match."""
MAJORITY = 0.501
"""A little over one half, so that rounding cannot break a tie between two candidates."""
SURE = 0.9
"""An encoder would learn links that are believed less by heart, and add nothing."""
EVIDENCE_FLOOR = 0.05
"""Beliefs above this are the next round's evidence."""


@dataclass(frozen=True)
class Constraints:
    """What a consensus must respect. `allowed` marks which of [2, P] pairs may be matched."""

    allowed: Callable[[np.ndarray], np.ndarray] | None = None
    one_to_one: bool = True
    """If not, many left entities may share a right one."""


UNCONSTRAINED = Constraints()


@dataclass(frozen=True, eq=False)
class Consensus:
    """[2, P] candidate `pairs` with each feature's `points`, their `scores` and `beliefs`, each [P].

    An entity's beliefs sum to at most 1, and the rest is the belief that it has no match.
    """

    graph: Structure
    seeds: np.ndarray
    pairs: np.ndarray
    points: dict[Feature, np.ndarray]
    scores: np.ndarray
    beliefs: np.ndarray

    @cached_property
    def links(self) -> np.ndarray:
        """The one-to-one [links, 2] believed above one half, seeds included."""
        links = np.r_[self.seeds, self.pairs.T[self.beliefs > MAJORITY]]
        return links[(np.bincount(links.ravel())[links] == 1).all(1)]

    @property
    def surest(self) -> np.ndarray:
        """The new [links, 2] to train on."""
        return self.pairs.T[self.beliefs > SURE]

    @cached_property
    def relations(self) -> RelationAgreement:
        return apart(RelationAgreement, self.graph.lists, self.links)

    def among(self, kept: np.ndarray) -> Self:
        """Only the pairs with these [P] marks."""
        points = {feature: values[kept] for feature, values in self.points.items()}
        return replace(
            self,
            pairs=self.pairs[:, kept],
            points=points,
            scores=self.scores[kept],
            beliefs=self.beliefs[kept],
        )

    def support(self, left: int, right: int) -> np.ndarray:
        """The [links, 2] between neighbours of `left` and of `right`, the most telling first."""
        graph = self.graph.lists.get()
        slots = np.arange(graph.start[left], graph.start[left + 1])
        slots = slots[np.argsort(-graph.weight[slots], kind="stable")]
        images = self._partners[graph.other[slots]]
        shared = np.isin(images, graph.other[graph.start[right] : graph.start[right + 1]])
        return np.c_[graph.other[slots], images][shared]

    def belief_matrix(self) -> sp.csr_array:
        kept = self.beliefs > EVIDENCE_FLOOR
        values = np.r_[np.ones(len(self.seeds)), self.beliefs[kept]].astype(np.float32)
        half = sp.csr_array(
            (values, tuple(np.c_[self.seeds.T, self.pairs[:, kept]])), (self.graph.entity_count,) * 2
        )
        return half + half.T

    @cached_property
    def _partners(self) -> np.ndarray:
        partners = np.full(self.graph.entity_count, -1)
        partners[self.links] = self.links[:, ::-1]
        return partners


def measure(signals: Sequence[Signal], pairs: np.ndarray, so_far: Round) -> tuple[Values, np.ndarray]:
    """Each feature's [P] points for the [2, P] pairs, and their [P] scores."""
    measured = (signal.measure(pairs, so_far) for signal in signals)
    points = {feature: feature.weight * values[feature] for values in measured for feature in values}
    return points, sum(points.values(), np.full(pairs.shape[1], -NO_MATCH_SCORE, np.float32))


def balance(
    pairs: np.ndarray,
    scores: np.ndarray,
    count: int,
    one_to_one: bool = True,
    steps: int = THOROUGH.balancing_steps,
) -> np.ndarray:
    """Sinkhorn scaling of exp(scores), in which staying unmatched weighs 1 in every row and column."""
    weights = np.exp(scores.astype(np.float64).clip(-60, 200))
    if not one_to_one:
        return weights / (1 + np.bincount(pairs[0], weights)[pairs[0]])
    rows, columns = scale_to_one(starts(pairs[0], count), pairs[1], weights, steps)
    beliefs = weights * rows[pairs[0]] * columns[pairs[1]]
    return beliefs / np.bincount(pairs[0], beliefs)[pairs[0]].clip(1)
