"""The rounds of clustering: propose pairs, weigh them, divide the entities, and learn from the clusters."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kgzoo.arrays import components
from kgzoo.compute.search.index import THRIFTY
from kgzoo.matching.comparisons.base import (
    CandidatePairs,
    Feature,
    Round,
    Values,
    Within,
    distinct_pairs,
    no_pairs,
)
from kgzoo.matching.comparisons.names import SAME
from kgzoo.matching.comparisons.registry import Compared, Evidence
from kgzoo.matching.consensus import NO_MATCH_SCORE, balance, measure
from kgzoo.matching.linkage import Limits
from kgzoo.matching.matcher import Matcher
from kgzoo.matching.members import beliefs_of, by_first_member, couples_of, ring_pairs
from kgzoo.matching.partition import RULED_OUT, Partition, Weighed, seats_of
from kgzoo.matching.proposals import Proposals

ROUNDS = 5
"""The most. They end earlier once the clusters have settled."""
ROUNDS_WITH_EDGES = 8
"""Each round carries the evidence one step further along the edges."""
SETTLED = 0.001
"""The clusters have settled if no greater share of the entities has moved."""
FIRST_TURNS = 3
"""Of fitting the comparisons in the first round, which starts from a guess."""
NEAR_COPY = 0.6
"""Near copies have this share of the points that each would have with itself."""
FIRST_LINK = 0.75
"""That share, for the first links. From relatives, it would be learned that given names may differ."""


class Clustered(NamedTuple):
    """The last round's clusters, each feature's [P] points for its pairs, and the matcher that gave them."""

    partition: Partition
    weighed: Weighed
    points: Values
    matcher: Matcher


class ClusterRounds:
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

    def rounds(self, threshold: float) -> Iterator[Clustered]:
        """The last one is the result."""
        graph = self.proposals.neighbourhoods
        most = ROUNDS_WITH_EDGES if len(graph.own) else ROUNDS
        labels, kept, clustered = self.given, no_pairs(), None
        for number in range(most):
            so_far = Round(self.everyone, beliefs_of(labels, kept, graph), couples_of(labels, graph))
            # The last round brings nothing new, so that every cluster has been cross-checked.
            proposed = self.proposals.propose(so_far, labels, number) if number < most - 1 else no_pairs()
            clustered = self._round(so_far, proposed, kept, labels, clustered, threshold)
            yield clustered
            earlier, labels = labels, by_first_member(clustered.partition.labels)
            if number and (labels != earlier).mean() <= SETTLED:
                return
            kept = self.proposals.worth_keeping(clustered.partition)

    def _round(
        self,
        so_far: Round,
        proposed: np.ndarray,
        kept: np.ndarray,
        labels: np.ndarray,
        last: Clustered | None,
        threshold: float,
    ) -> Clustered:
        pairs = distinct_pairs([proposed, kept], self.count)
        points, scores = measure(self.evidence.signals, pairs, so_far)
        seats = seats_of(pairs, self.origins)
        beliefs = balance(seats, scores, 2 * len(scores) + 1, steps=THRIFTY.balancing_steps)
        likeness = self._likeness(pairs, points, so_far)
        # About one link for each member fits the comparisons, so that large clusters do not decide.
        links = ring_pairs(labels).T if last else self._first_links(pairs, scores, likeness)
        within = Within(self.origins, labels, self._things(pairs, likeness, labels))
        size = self.count // (self.origins[-1] + 1)
        candidates = CandidatePairs(pairs, points, scores, beliefs, links, (size, size), seats, within)
        compared = self.evidence.compare(candidates)
        is_ruled_out = ~self.proposals.may_join(pairs)  # A cross-check may be such a pair.
        for _ in range(1 if last else FIRST_TURNS):
            matcher, all_points = self._fit(compared, links)
            weighed = self.weigh(pairs, all_points)
            weighed.within[is_ruled_out] = weighed.across[is_ruled_out] = RULED_OUT
            partition = Partition.of(weighed, self.given, self.limits, threshold)
            earlier, links = links, ring_pairs(partition.labels).T
            if abs(len(links) - len(earlier)) <= SETTLED * len(links):
                break
        return Clustered(partition, weighed, all_points, matcher)

    def _fit(self, compared: Compared, links: np.ndarray) -> tuple[Matcher, Values]:
        """The matcher, and its points before they are weighed.

        Duplicates agree more closely than records of two sources do, so each kind is fitted on its own links.
        """
        is_within, kinds = np.equal(*self.origins[links.T]), np.unique(compared.candidates.are_within)
        across, within = (
            Matcher({}, compared.fit(chosen) if kind in kinds else {}, fitted_on=chosen)
            for kind, chosen in ((False, links[~is_within]), (True, links[is_within]))
        )
        points = (matcher := replace(across, within=within)).points(compared)
        for feature in points:
            across.weights[feature.key] = feature.prior_at(self.evidence.lack_of_text)
            within.weights[feature.key] = self.weight_within(feature)
        return matcher, points

    def _likeness(self, pairs: np.ndarray, points: Values, so_far: Round) -> np.ndarray:
        """[P] The pairs' points for text, as a share of those that each end would have with itself."""
        entities = np.arange(self.count)
        highest, earned = np.zeros(self.count), np.zeros(pairs.shape[1])
        for signal in (signal for signal in self.evidence.signals if signal.reads_text):
            for feature, values in signal.measure(np.array([entities, entities]), so_far).items():
                # `SAME` is less for each further duplicate.
                if feature.weight > 0 and feature is not SAME:
                    highest += feature.weight * values
                    earned += points[feature]
        return (earned / highest[pairs].mean(0).clip(1)).astype(np.float32)

    def weigh(self, pairs: np.ndarray, points: Values) -> Weighed:
        within, across, against = np.zeros((3, pairs.shape[1]))
        for feature, values in points.items():
            within += self.weight_within(feature) * values
            across += feature.prior_at(self.evidence.lack_of_text) * values
            against += feature.is_persistent * values
        return Weighed(pairs, within, across, against)

    def weight_within(self, feature: Feature) -> float:
        return feature.prior_in_one_source()

    def log_odds(self, clustered: Clustered) -> Values:
        """What each feature adds to each pair's log-odds."""
        return clustered.matcher.weigh(
            dict(clustered.points), np.equal(*self.origins[clustered.weighed.pairs])
        )

    def _first_links(self, pairs: np.ndarray, scores: np.ndarray, likeness: np.ndarray) -> np.ndarray:
        """The seeds, and the entities that are each other's best: across sources, or as near copies."""
        are_across = np.not_equal(*self.origins[pairs]) & (scores > NO_MATCH_SCORE)
        is_link = self.proposals.are_best(pairs, scores, 1).all(0) & (are_across | (likeness > FIRST_LINK))
        return distinct_pairs([ring_pairs(self.given), pairs[:, is_link]], self.count).T

    def _things(self, pairs: np.ndarray, likeness: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """[N] labels that are equal for seeds, near copies, and a cluster's members across sources."""
        are_one = (likeness > NEAR_COPY) | (np.not_equal(*self.origins[pairs]) & np.equal(*labels[pairs]))
        return components(np.c_[pairs[:, are_one], np.array([np.arange(self.count), self.given])], self.count)
