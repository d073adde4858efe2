"""From the evidence on pairs to clusters, and to the probability of each member.

Duplicates within each source are joined first. Those groups then compete for partners in every other source,
as entities do in `align`, and last the clusters are joined across the sources.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.special import expit, logit

from kgzoo.matching.assignment import (
    FIRST_OVERLAP,
    IMAGINED,
    OVERLAP_ROUNDS,
    TRUST,
    compete,
    overlap_log_odds,
)
from kgzoo.matching.consensus import MAJORITY
from kgzoo.matching.linkage import Limits, Linkage, Odds, between
from kgzoo.matching.members import by_first_member

MOST_FOR = 7
"""The most log-odds that one pair counts, so that a record which resembles two clusters cannot join them."""
MOST_AGAINST = -12
"""Likewise, so that one spoilt record does not split a cluster."""
FIRST_REPETITION = 0.25
"""The share of a source's records that is expected to repeat an earlier one, before anything is known."""
RULED_OUT = -1e3
"""The log-odds of what cannot be."""


class Weighed(NamedTuple):
    """[2, P] pairs, the lower number first, and the [P] log-odds of their evidence under the two weights."""

    pairs: np.ndarray
    within: np.ndarray
    across: np.ndarray
    against: np.ndarray
    """The points of the persistent features."""


@dataclass(frozen=True, eq=False)
class Partition:
    """`labels` names each of the [N] entities' clusters by one of its members."""

    labels: np.ndarray
    doubts: np.ndarray
    odds: Odds
    overlaps: np.ndarray
    """[sources, sources] The log-odds that two records are the same, before any evidence."""
    limits: Limits

    @classmethod
    def of(cls, weighed: Weighed, given: np.ndarray, limits: Limits, threshold: float = 0.5) -> Self:
        """The entities that have one of the [N] `given` labels are known to be the same."""
        pairs, origins, least = weighed.pairs, limits.origins, float(logit(max(threshold, MAJORITY)))
        is_within = np.equal(*origins[pairs])
        repetition = _repetition(pairs[:, is_within], weighed.within[is_within], limits)
        offsets = repetition[origins[pairs]].min(0)
        within = (weighed.within + offsets).clip(MOST_AGAINST, MOST_FOR) - offsets
        ruled_out, reserve = np.full(len(within), RULED_OUT), (weighed.within - within).clip(0)
        odds = Odds(pairs, within, ruled_out, weighed.against, reserve, repetition)
        linkage, overlaps = Linkage(given, limits), np.diag(repetition)
        linkage.join_all(odds.among(is_within), least)
        if not is_within.all():
            groups, is_across = by_first_member(origins * len(origins) + linkage.labels), ~is_within
            odds.across[is_across], overlaps = _compete(
                pairs[:, is_across], weighed.across[is_across], groups, origins
            )
            np.fill_diagonal(overlaps, repetition)
            linkage.join_all(odds, least)
        return cls(linkage.labels, linkage.doubts, odds, overlaps, limits)

    @cached_property
    def is_inside(self) -> np.ndarray:
        """[P] marks on the pairs that lie in one cluster."""
        return np.equal(*self.labels[self.odds.pairs])

    @cached_property
    def pair_log_odds(self) -> np.ndarray:
        """[P] Each pair's own."""
        ours, theirs = self.limits.origins[self.odds.pairs]
        return np.where(ours == theirs, self.odds.within + self.odds.repetition[ours], self.odds.across)


def seats_of(pairs: np.ndarray, origins: np.ndarray) -> np.ndarray:
    """[2, P] An entity has one seat for each source, and the pairs that claim one seat are rivals."""
    keys = pairs * (origins[-1] + 1) + origins[pairs[::-1]]
    return np.unique(keys, return_inverse=True)[1].reshape(pairs.shape)


def repetition_log_odds(repeats: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The log-odds of one more duplicate, if so many of so many records repeat an earlier one."""
    estimated, first = (
        np.log(count + IMAGINED) - 2 * np.log(sizes - count + IMAGINED)
        for count in (repeats, FIRST_REPETITION * sizes)
    )
    return first + TRUST * (estimated - first)


def _repetition(pairs: np.ndarray, evidence: np.ndarray, limits: Limits) -> np.ndarray:
    """Estimated for each source from the best pairs that connect its records without a cycle."""
    sizes, count = np.bincount(limits.origins), len(limits.origins)
    if limits.is_clean:
        return np.full(len(sizes), RULED_OUT)
    above = evidence.max(initial=0) + 1  # A forest is found by least costs, which must be positive.
    forest = sp.coo_array(
        minimum_spanning_tree(sp.csr_array((above - evidence, tuple(pairs.astype(np.int32))), (count, count)))
    )
    sources = limits.origins[forest.row]
    repeats: np.ndarray = FIRST_REPETITION * sizes
    for _ in range(OVERLAP_ROUNDS):
        offsets = repetition_log_odds(repeats, sizes)
        repeats = np.bincount(sources, expit(above - forest.data + offsets[sources]), len(sizes))
    return offsets


def _compete(
    pairs: np.ndarray, evidence: np.ndarray, groups: np.ndarray, origins: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The [P] log-odds of pairs across sources, and the sources' overlaps, estimated as `assign` does."""
    contested, places = between(groups, pairs)
    mean = np.bincount(places, evidence) / np.bincount(places)
    sizes = np.bincount(origins[np.unique(groups)])
    sources, meetings = between(origins, contested)
    seats, free = seats_of(contested, origins), np.ones(len(mean))
    expected = FIRST_OVERLAP * sizes[sources].min(0)
    for _ in range(OVERLAP_ROUNDS):
        counts = zip(expected, *sizes[sources], strict=True)
        offsets = np.array([overlap_log_odds(links, a, b, one_to_one=True) for links, a, b in counts])
        probabilities, free = compete(seats, mean + offsets[meetings], free, one_to_one=True)
        expected = np.bincount(meetings, probabilities)
    overlaps = np.full((len(sizes), len(sizes)), RULED_OUT)
    overlaps[*sources] = overlaps[*sources[::-1]] = offsets
    return logit(probabilities.clip(*expit([MOST_AGAINST, MOST_FOR])))[places], overlaps
