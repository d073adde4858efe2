"""The rounds of clustering: propose pairs, weigh them, divide the entities, and learn from the clusters."""

from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from kgzoo.graph.arrays import components, starts
from kgzoo.graph.pair import Pools
from kgzoo.matching.consensus import NO_MATCH_SCORE, balance, distinct
from kgzoo.matching.finalists import FINALISTS, FINALISTS_IF_MANY, MANY
from kgzoo.matching.linkage import Limits, between
from kgzoo.matching.partition import RULED_OUT, Partition, Weighed, seats_of
from kgzoo.search.effort import THOROUGH, THRIFTY
from kgzoo.search.embeddings import Embeddings
from kgzoo.signals.names import SAME
from kgzoo.signals.signal import Contest, Feature, Round, Search, Values, Within, no_pairs
from kgzoo.signals.within import EvidenceWithin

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
CROSS_CHECKS = 4
"""Each member is compared with this many others on either side, so a cluster of nine is compared in full."""
CROWDED = 3
"""So many duplicates may have taken all of each other's candidates, and so they search again as one."""
HOPEFUL = -6
"""The log-odds above which a pair is weighed again in the next round."""
RIVALS_KEPT = 2
"""Each entity also keeps this many of its best pairs outside its cluster."""
FULLY_BELIEVED = 32
"""In a larger cluster, only the pairs that were weighed are evidence for their neighbours."""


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
        self.evidence, self.given, self.limits, self.allowed = evidence, given, limits, allowed
        self.origins, self.count = limits.origins, len(given)
        self.lack_of_text = float(not evidence.has_text)
        self.is_large = self.count > 2 * MANY
        self.shuffled = np.random.default_rng(0).permutation(self.count)
        self.everyone = self._search(evidence.union.sides)

    def rounds(self, threshold: float) -> Iterator[Gathered]:
        """The last one is the result."""
        most = ROUNDS_WITH_EDGES if len(self.evidence.graph.own) else ROUNDS
        labels, kept, gathered = self.given, no_pairs(), None
        for number in range(most):
            so_far = self._beliefs(labels, kept)
            # The last round brings nothing new, so that every cluster has been cross-checked.
            proposed = self._proposals(so_far, labels, number) if number < most - 1 else no_pairs()
            gathered = self._round(so_far, proposed, kept, labels, gathered, threshold)
            yield gathered
            earlier, labels = labels, _firsts(gathered.partition.labels)
            if number and (labels != earlier).mean() <= SETTLED:
                return
            kept = self._worth_keeping(gathered.partition)

    def _round(
        self,
        so_far: Round,
        proposed: np.ndarray,
        kept: np.ndarray,
        labels: np.ndarray,
        last: Gathered | None,
        threshold: float,
    ) -> Gathered:
        pairs = distinct([proposed, kept], self.count)
        points, scores = self._measure(pairs, so_far)
        seats = seats_of(pairs, self.origins)
        beliefs = balance(seats, scores, 2 * len(scores) + 1, steps=THRIFTY.balancing_steps)
        likeness = self._likeness(pairs, points, so_far)
        links = self._links(last.partition) if last else self._first_links(pairs, scores, likeness)
        within = Within(labels, self._things(pairs, likeness, labels))
        size = self.count // len(self.evidence.union.sources)
        contest = Contest(pairs, points, scores, beliefs, links, (size, size), seats, within)
        measures = [judge.examine(contest) for judge in self.evidence.judges]
        is_ruled_out = ~self._may_join(pairs)  # A cross-check may be such a pair.
        for _ in range(1 if last else FIRST_TURNS):
            all_points = points | self._judge(measures, pairs, links)
            weighed = self.weigh(pairs, all_points)
            weighed.within[is_ruled_out] = weighed.across[is_ruled_out] = RULED_OUT
            partition = Partition.of(weighed, self.given, self.limits, threshold)
            earlier, links = links, self._links(partition)
            if abs(len(links) - len(earlier)) <= SETTLED * len(links):
                break
        return Gathered(partition, weighed, all_points)

    def _may_join(self, pairs: np.ndarray) -> np.ndarray:
        """An entity is not its own neighbour, however much of its text that has."""
        return self.allowed(pairs) & (self.evidence.graph.find(*pairs) < 0)

    def _judge(
        self, measures: Sequence[Callable[[np.ndarray], Values]], pairs: np.ndarray, links: np.ndarray
    ) -> Values:
        """Duplicates agree more closely than records of two sources do, so each kind is taught by its own."""
        is_within, is_link_within = np.equal(*self.origins[pairs]), np.equal(*self.origins[links.T])
        points = Values()
        for kind in np.unique(is_within):
            for measure in measures:
                for feature, own in measure(links[is_link_within == kind]).items():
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

    def _measure(self, pairs: np.ndarray, so_far: Round) -> tuple[Values, np.ndarray]:
        measured = (signal.measure(pairs, so_far) for signal in self.evidence.signals)
        points = {feature: feature.weight * own[feature] for own in measured for feature in own}
        return points, sum(points.values(), np.full(pairs.shape[1], -NO_MATCH_SCORE, np.float32))

    def _likeness(self, pairs: np.ndarray, points: Values, so_far: Round) -> np.ndarray:
        """[P] The points for text, as a share of those that each end would have with itself."""
        selves, highest, earned = (
            np.tile(np.arange(self.count), (2, 1)),
            np.zeros(self.count),
            np.zeros(pairs.shape[1]),
        )
        for signal in filter(attrgetter("reads_text"), self.evidence.signals):
            for feature, own in signal.measure(selves, so_far).items():
                if feature.weight > 0 and feature is not SAME:
                    highest += feature.weight * own
                    earned += points[feature]
        return (earned / highest[pairs].mean(0).clip(1)).astype(np.float32)

    def _proposals(self, so_far: Round, labels: np.ndarray, number: int) -> np.ndarray:
        """The best new pairs of each entity that searches. In later rounds, one does for its duplicates."""
        groups = self.origins * self.count + labels
        turned = np.roll(self.shuffled, number * self.count // ROUNDS_WITH_EDGES)
        _, places, sizes = np.unique(groups[turned], return_index=True, return_counts=True)
        speakers = turned[places] if number else np.arange(self.count)
        is_searching = np.isin(np.arange(self.count), speakers[sizes >= CROWDED] if number else speakers)
        signals = self.evidence.signals
        found = [signal.propose(so_far) for signal in signals]
        from_neighbours = np.concatenate(found, axis=1)
        for pools in self._searches(np.sort(speakers)) if is_searching.any() else ():
            for signal in signals:
                own = signal.shortlist(self._search(pools))
                found.append(own[:, is_searching[own].any(0)])
        is_searching[from_neighbours] = True
        pairs = distinct(found, self.count)
        pairs = pairs[:, np.not_equal(*labels[pairs])]
        pairs = np.ascontiguousarray(pairs[:, self._may_join(pairs)])
        most = (FINALISTS_IF_MANY if self.is_large else FINALISTS)[0]
        is_best = self._are_best(pairs, self._measure(pairs, so_far)[1], most)
        return pairs[:, (is_best & is_searching[pairs]).any(0)]

    def _searches(self, entities: np.ndarray) -> Iterator[Pools]:
        """Sources search apart from their own records, which would crowd out the others."""
        sources = [entities[self.origins[entities] == source] for source in range(self.origins[-1] + 1)]
        if not self.limits.is_clean:
            yield from ((own, own) for own in sources)
        yield from _halves(sources)

    def _search(self, pools: Pools) -> Search:
        no_vectors = Embeddings(np.zeros((self.count, 0), np.float32))
        effort = THRIFTY if self.is_large else THOROUGH
        return Search(self.evidence.graph, pools, no_vectors, effort, np.random.default_rng(0))

    def _are_best(self, pairs: np.ndarray, scores: np.ndarray, most: int) -> np.ndarray:
        """[2, P] marks on each end's `most` best pairs within its source, and on as many outside it."""
        owners = (2 * pairs + np.equal(*self.origins[pairs])).ravel()
        order = np.lexsort((self.shuffled[pairs[::-1]].ravel(), -np.tile(scores, 2), owners))
        ranks = np.empty(len(order), int)
        ranks[order] = np.arange(len(order)) - starts(owners, 2 * self.count)[owners[order]]
        return ranks.reshape(pairs.shape) < most

    def _worth_keeping(self, partition: Partition) -> np.ndarray:
        """All pairs between clusters that might yet join, each entity's nearest rivals, and cross-checks."""
        pairs, log_odds, is_inside = partition.odds.pairs, partition.pair_log_odds, partition.is_inside
        places = between(partition.labels, pairs)[1]
        is_kept = np.isin(places, places[is_inside | (log_odds > HOPEFUL)])
        is_kept[~is_inside] |= self._are_best(pairs[:, ~is_inside], log_odds[~is_inside], RIVALS_KEPT).any(0)
        return np.c_[pairs[:, is_kept], self._among_members(partition.labels, CROSS_CHECKS)]

    def _among_members(self, labels: np.ndarray, steps: int) -> np.ndarray:
        """[2, P] Each entity with the next few of its cluster, when that stands in a shuffled ring."""
        ring = np.lexsort((self.shuffled, labels))
        first, sizes = starts(labels, self.count)[labels[ring]], np.bincount(labels)[labels[ring]]
        found = [no_pairs()]
        for step in range(1, steps + 1):
            places = np.flatnonzero(sizes >= 2 * step)
            later = first[places] + (places - first[places] + step) % sizes[places]
            found.append(np.sort(ring[np.array([places, later])], axis=0))
        return distinct(found, self.count)

    def _links(self, partition: Partition) -> np.ndarray:
        """[links, 2] to teach the judges: about one for each member, so that large clusters do not decide."""
        return self._among_members(partition.labels, 1).T

    def _first_links(self, pairs: np.ndarray, scores: np.ndarray, likeness: np.ndarray) -> np.ndarray:
        """The seeds, and the entities that are each other's best: across sources, or as near copies."""
        are_across = np.not_equal(*self.origins[pairs]) & (scores > NO_MATCH_SCORE)
        is_link = self._are_best(pairs, scores, 1).all(0) & (are_across | (likeness > FIRST_LINK))
        return distinct([self._among_members(self.given, 1), pairs[:, is_link]], self.count).T

    def _things(self, pairs: np.ndarray, likeness: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """[N] labels that are equal for seeds, near copies, and a cluster's members across sources."""
        are_one = (likeness > NEAR_COPY) | (np.not_equal(*self.origins[pairs]) & np.equal(*labels[pairs]))
        return components(np.c_[pairs[:, are_one], np.array([np.arange(self.count), self.given])], self.count)

    def _beliefs(self, labels: np.ndarray, weighed: np.ndarray) -> Round:
        """Each entity is believed to be itself and the others of its cluster."""
        graph, own = self.evidence.graph, np.arange(self.count)
        inside = [weighed[:, np.equal(*labels[weighed])]]
        if len(graph.own):
            inside.append(self._among_members(labels, FULLY_BELIEVED // 2))
        pairs = distinct(inside, self.count)
        ends = np.c_[pairs, pairs[::-1], [own, own]]
        beliefs = sp.csr_array((np.ones(ends.shape[1], np.float32), tuple(ends)), (self.count, self.count))
        return Round(self.everyone, beliefs, self._couples(labels))

    def _couples(self, labels: np.ndarray) -> np.ndarray:
        """One-to-one [links, 2] within clusters. What both of a couple point to is its own partner."""
        graph, order = self.evidence.graph, np.argsort(labels, kind="stable")
        first, sizes = starts(labels, self.count)[labels[order]], np.bincount(labels)[labels[order]]
        places = np.flatnonzero(np.arange(self.count) - first < sizes // 2)
        couples = np.c_[order[places], order[places + (sizes[places] + 1) // 2]]
        partners = np.full(self.count, -1)
        partners[couples] = couples[:, ::-1]
        slots = np.flatnonzero((partners[graph.own] >= 0) & (partners[graph.other] < 0))
        shared = np.unique(
            graph.other[slots[graph.find(partners[graph.own[slots]], graph.other[slots]) >= 0]]
        )
        return np.r_[couples, np.c_[shared, shared]]


def _firsts(labels: np.ndarray) -> np.ndarray:
    """The same clusters, each named by its first member."""
    _, first, places = np.unique(labels, True, True)
    return first[places]


def _halves(sources: Sequence[np.ndarray]) -> Iterator[Pools]:
    """Every two sources meet in one of these searches, and no record is in more than log₂(sources)."""
    if middle := len(sources) // 2:
        yield np.concatenate(sources[:middle]), np.concatenate(sources[middle:])
        yield from _halves(sources[:middle])
        yield from _halves(sources[middle:])
