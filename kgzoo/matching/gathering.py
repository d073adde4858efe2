"""The rounds of clustering: propose pairs, weigh them, divide the entities, and learn from the clusters."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from kgzoo.arrays import components
from kgzoo.compute.search.index import THRIFTY
from kgzoo.matching.comparisons.base import Contest, Feature, Round, Values, Within, distinct_pairs, no_pairs
from kgzoo.matching.comparisons.within import EvidenceWithin
from kgzoo.matching.consensus import NO_MATCH_SCORE, balance, measure
from kgzoo.matching.linkage import Limits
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
"""Of teaching the judges in the first round, which starts from a guess."""
NEAR_COPY = 0.6
"""Near copies have this share of the points that each would have with itself."""
FIRST_LINK = 0.75
"""That share, to teach the judges at first. From relatives they would learn that given names may differ."""


class Gathered(NamedTuple):
    """The last round's clusters, and each feature's [P] points for its pairs."""

    partition: Partition
    weighed: Weighed
    points: Values


class Gathering:
    """The entities that have one of the [N] `given` labels are the same. `allowed` marks [2, P] pairs."""

    def __init__(
        self,
        evidence: EvidenceWithin,
        given: np.ndarray,
        limits: Limits,
        allowed: Callable[[np.ndarray], np.ndarray],
    ) -> None:
        self.evidence, self.given, self.limits = evidence, given, limits
        self.origins, self.count = limits.origins, len(given)
        self.lack_of_text = float(not evidence.has_text)
        self.proposals = Proposals(evidence, limits, allowed)
        self.everyone = self.proposals.search(evidence.union.sides)

    def rounds(self, threshold: float) -> Iterator[Gathered]:
        """The last one is the result."""
        graph = self.evidence.graph
        most = ROUNDS_WITH_EDGES if len(graph.own) else ROUNDS
        labels, kept, gathered = self.given, no_pairs(), None
        for number in range(most):
            so_far = Round(self.everyone, beliefs_of(labels, kept, graph), couples_of(labels, graph))
            # The last round brings nothing new, so that every cluster has been cross-checked.
            proposed = self.proposals.propose(so_far, labels, number) if number < most - 1 else no_pairs()
            gathered = self._round(so_far, proposed, kept, labels, gathered, threshold)
            yield gathered
            earlier, labels = labels, by_first_member(gathered.partition.labels)
            if number and (labels != earlier).mean() <= SETTLED:
                return
            kept = self.proposals.worth_keeping(gathered.partition)

    def _round(
        self,
        so_far: Round,
        proposed: np.ndarray,
        kept: np.ndarray,
        labels: np.ndarray,
        last: Gathered | None,
        threshold: float,
    ) -> Gathered:
        pairs = distinct_pairs([proposed, kept], self.count)
        points, scores = measure(self.evidence.signals, pairs, so_far)
        seats = seats_of(pairs, self.origins)
        beliefs = balance(seats, scores, 2 * len(scores) + 1, steps=THRIFTY.balancing_steps)
        likeness = self.evidence.likeness(pairs, points, so_far)
        # About one link for each member teaches the judges, so that large clusters do not decide.
        links = ring_pairs(labels).T if last else self._first_links(pairs, scores, likeness)
        within = Within(labels, self._things(pairs, likeness, labels))
        size = self.count // len(self.evidence.union.sources)
        contest = Contest(pairs, points, scores, beliefs, links, (size, size), seats, within)
        measures = [judge.examine(contest) for judge in self.evidence.judges]
        is_ruled_out = ~self.proposals.may_join(pairs)  # A cross-check may be such a pair.
        for _ in range(1 if last else FIRST_TURNS):
            all_points = points | self._judge(measures, pairs, links)
            weighed = self.weigh(pairs, all_points)
            weighed.within[is_ruled_out] = weighed.across[is_ruled_out] = RULED_OUT
            partition = Partition.of(weighed, self.given, self.limits, threshold)
            earlier, links = links, ring_pairs(partition.labels).T
            if abs(len(links) - len(earlier)) <= SETTLED * len(links):
                break
        return Gathered(partition, weighed, all_points)

    def _judge(
        self, measures: Sequence[Callable[[np.ndarray], Values]], pairs: np.ndarray, links: np.ndarray
    ) -> Values:
        """Duplicates agree more closely than records of two sources do, so each kind is taught by its own."""
        is_within, is_link_within = np.equal(*self.origins[pairs]), np.equal(*self.origins[links.T])
        points = Values()
        for kind in np.unique(is_within):
            for judged in measures:
                for feature, own in judged(links[is_link_within == kind]).items():
                    points[feature] = np.where(
                        is_within == kind, feature.weight * own, points.get(feature, 0)
                    )
        return points

    def weigh(self, pairs: np.ndarray, points: Values) -> Weighed:
        within, across, against = np.zeros((3, pairs.shape[1]))
        for feature, own in points.items():
            within += self.weight_within(feature) * own
            across += feature.prior_at(self.lack_of_text) * own
            against += feature.is_persistent * own
        return Weighed(pairs, within, across, against)

    def weight_within(self, feature: Feature) -> float:
        return feature.prior_within

    def log_odds(self, gathered: Gathered) -> Values:
        """What each feature adds to each pair's log-odds."""
        is_within = np.equal(*self.origins[gathered.weighed.pairs])
        return {
            feature: np.where(is_within, feature.prior_within, feature.prior_at(self.lack_of_text)) * own
            for feature, own in gathered.points.items()
        }

    def _first_links(self, pairs: np.ndarray, scores: np.ndarray, likeness: np.ndarray) -> np.ndarray:
        """The seeds, and the entities that are each other's best: across sources, or as near copies."""
        are_across = np.not_equal(*self.origins[pairs]) & (scores > NO_MATCH_SCORE)
        is_link = self.proposals.are_best(pairs, scores, 1).all(0) & (are_across | (likeness > FIRST_LINK))
        return distinct_pairs([ring_pairs(self.given), pairs[:, is_link]], self.count).T

    def _things(self, pairs: np.ndarray, likeness: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """[N] labels that are equal for seeds, near copies, and a cluster's members across sources."""
        are_one = (likeness > NEAR_COPY) | (np.not_equal(*self.origins[pairs]) & np.equal(*labels[pairs]))
        return components(np.c_[pairs[:, are_one], np.array([np.arange(self.count), self.given])], self.count)
