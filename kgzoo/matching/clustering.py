"""The candidates for clustering: pairs among the entities of one graph, found by the signals in rounds."""

from collections.abc import Callable

import numpy as np

from kgzoo.arrays import components
from kgzoo.compute.search.index import THRIFTY
from kgzoo.matching.candidates import KEPT
from kgzoo.matching.comparisons import names
from kgzoo.matching.comparisons.base import (
    CandidatePairs,
    Partners,
    Round,
    Values,
    Within,
    distinct_pairs,
    no_pairs,
)
from kgzoo.matching.comparisons.registry import Evidence
from kgzoo.matching.consensus import SURE, balance, measure
from kgzoo.matching.linkage import Limits
from kgzoo.matching.measures import seats_of
from kgzoo.matching.members import beliefs_of, by_first_member, couples_of, ring_pairs
from kgzoo.matching.proposals import Proposals
from kgzoo.progress import steps

ROUNDS = 3
"""The most. They end earlier once the groups have settled."""
ROUNDS_WITH_EDGES = 6
"""Each round carries the evidence one step further along the edges."""
SETTLED = 0.001
"""The groups have settled if no greater share of the entities has moved."""
NEAR_COPY = 0.6
"""Near copies have this share of the points that each would have with itself."""
FIRST_LINK = 0.75
"""That share, for the first links. From relatives, it would be learned that given names may differ."""


class ClusterSearch:
    """The entities that have one of the [N] `given` labels are the same. `allowed` marks [2, P] pairs."""

    def __init__(
        self,
        evidence: Evidence,
        given: np.ndarray,
        limits: Limits,
        allowed: Callable[[np.ndarray], np.ndarray],
    ) -> None:
        self.evidence, self.given, self.limits = evidence, given, limits
        self.origins, self.count = limits.origins, len(given)
        self.proposals = Proposals(evidence, limits, allowed)
        self.everyone = self.proposals.search(evidence.pair.sides)

    def candidates(self, asked: np.ndarray) -> CandidatePairs:
        """The [2, A] `asked` pairs are among them. Each round's clear matches are evidence in the next."""
        graph, labels, pairs = self.proposals.neighbourhoods, self.given, no_pairs()
        for number in steps(range(ROUNDS_WITH_EDGES if len(graph.own) else ROUNDS), "Searching", "round"):
            so_far = Round(self.everyone, beliefs_of(labels, pairs, graph), couples_of(labels, graph))
            pairs = distinct_pairs([self.proposals.propose(so_far, labels, number), pairs], self.count)
            found, likeness = measured_within(
                self.evidence, pairs, so_far, self.origins, self.limits.is_clean
            )
            earlier, labels = labels, self._joined(found.links.T)
            if len(graph.own):
                is_kept = self.proposals.are_best(pairs, found.scores, KEPT[0]).any(0) | np.equal(
                    *labels[pairs]
                )
                pairs, likeness = pairs[:, is_kept], likeness[is_kept]
            if (labels != by_first_member(earlier)).mean() <= SETTLED:
                break
        checks = self.proposals.cross_checks(pairs, likeness, labels)
        checks = checks[:, self.proposals.may_join(checks)]
        return self.given_groups(
            distinct_pairs([pairs, checks, ring_pairs(self.given), asked], self.count), labels, pairs
        )

    def given_groups(self, pairs: np.ndarray, labels: np.ndarray, weighed: np.ndarray) -> CandidatePairs:
        """The [2, P] pairs, measured with the [N] labels that the `weighed` pairs gave as matches."""
        graph = self.proposals.neighbourhoods
        so_far = Round(self.everyone, beliefs_of(labels, weighed, graph), couples_of(labels, graph))
        found, likeness = measured_within(self.evidence, pairs, so_far, self.origins, self.limits.is_clean)
        things = self._joined(np.c_[pairs[:, likeness > NEAR_COPY], found.links.T])
        # About one link for each member fits the comparisons, so that large groups do not decide.
        return found._replace(links=ring_pairs(labels).T, within=Within(self.origins, labels, things))

    def _joined(self, pairs: np.ndarray) -> np.ndarray:
        """[N] labels that are equal for the given members, and along these [2, n] pairs."""
        return components(np.c_[pairs, np.array([np.arange(self.count), self.given])], self.count)


def measured_within(
    evidence: Evidence, pairs: np.ndarray, so_far: Round, origins: np.ndarray, is_clean: bool
) -> tuple[CandidatePairs, np.ndarray]:
    """The pairs with their clear matches as links, and their [P] likeness."""
    points, scores = measure(evidence.signals, pairs, so_far)
    likeness, is_within = _likeness(evidence, pairs, points, so_far), np.equal(*origins[pairs])
    seats = seats_of(pairs, origins)
    order, leads = np.argsort(seats[0], kind="stable"), np.empty(len(scores))
    leads[order] = balance(seats[:, order], scores[order], 2 * len(scores) + 1, steps=THRIFTY.balancing_steps)
    as_copies = ((likeness - NEAR_COPY) / 2 / (FIRST_LINK - NEAR_COPY)).clip(0, 1)
    is_link = np.where(is_within, likeness > FIRST_LINK, leads > SURE)
    size = len(origins) // (origins.max() + 1)
    partners = Partners.ONE_TO_ONE if is_clean else Partners.ANY
    beliefs = np.where(is_within, as_copies, leads)
    return CandidatePairs(pairs, points, scores, beliefs, pairs.T[is_link], (size, size), partners), likeness


def _likeness(evidence: Evidence, pairs: np.ndarray, points: Values, so_far: Round) -> np.ndarray:
    """[P] The pairs' points for text, as a share of those that each end would have with itself."""
    entities = np.arange(evidence.pair.entity_count)
    highest, earned = np.zeros(len(entities)), np.zeros(pairs.shape[1])
    for signal in (signal for signal in evidence.signals if signal.reads_text):
        for feature, values in signal.measure(np.array([entities, entities]), so_far).items():
            # `SAME` is less for each further duplicate.
            counts = feature is names.SIMILAR if evidence.has_subject else feature is not names.SAME
            if feature.weight > 0 and counts:
                highest += feature.weight * values
                earned += points[feature]
    return (earned / highest[pairs].mean(0).clip(1)).astype(np.float32)
