"""Which pairs of one graph are weighed in a round of clustering."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import scipy.sparse as sp

from kgzoo.arrays import starts
from kgzoo.compute.search.embeddings import Embeddings
from kgzoo.compute.search.index import THOROUGH, THRIFTY
from kgzoo.graph.pair import Pools
from kgzoo.matching.candidates import KEPT, KEPT_IF_MANY, MANY
from kgzoo.matching.comparisons.base import Round, Search, distinct_pairs
from kgzoo.matching.comparisons.registry import Evidence
from kgzoo.matching.comparisons.values import OWN
from kgzoo.matching.consensus import measure
from kgzoo.matching.linkage import Limits
from kgzoo.matching.members import ring_pairs, shuffled

CROSS_CHECKS = 4
"""Each member is compared with this many others on either side, so a cluster of nine is compared in full."""
CROWDED = 3
"""So many duplicates may have taken all of each other's candidates, and so they search again as one."""
SECOND_HAND = 3
"""An entity is also compared with this many of the best candidates of each of its own best."""
LEAST_LIKENESS = 0.25
"""A candidate that is less alike passes on none of its own."""
MANY_NAMESAKES = 20_000
"""Among more entities, namesakes may take all the places from a duplicate whose name is misspelt."""
TURNS_TO_SEARCH = 8
"""Another member searches for its duplicates in each round, and the first again after this many."""


class Proposals:
    """`allowed` marks the [2, P] pairs that may be in one cluster."""

    def __init__(
        self, evidence: Evidence, limits: Limits, allowed: Callable[[np.ndarray], np.ndarray]
    ) -> None:
        self.evidence, self.limits, self.allowed = evidence, limits, allowed
        self.neighbourhoods = evidence.graph.lists.get()
        self.origins, self.count = limits.origins, len(limits.origins)
        self.is_large, self.shuffled = self.count > 2 * MANY, shuffled(self.count)

    def may_join(self, pairs: np.ndarray) -> np.ndarray:
        """An entity is not its own neighbour, however much of its text that has."""
        return self.allowed(pairs) & (self.neighbourhoods.find(*pairs) < 0)

    def propose(self, so_far: Round, labels: np.ndarray, number: int) -> np.ndarray:
        """The best new pairs of each entity that searches. In later rounds, one does for its duplicates."""
        groups = self.origins * self.count + labels
        turned = np.roll(self.shuffled, number * self.count // TURNS_TO_SEARCH)
        _, places, sizes = np.unique(groups[turned], return_index=True, return_counts=True)
        searchers = turned[places] if number else np.arange(self.count)
        is_searching = np.isin(np.arange(self.count), searchers[sizes >= CROWDED] if number else searchers)
        signals = self.evidence.signals
        found = [signal.propose(so_far) for signal in signals]
        from_neighbours = np.concatenate(found, axis=1)
        for pools in self._searches(np.sort(searchers)) if is_searching.any() else ():
            for signal in signals:
                shortlisted = signal.shortlist(self.search(pools))
                found.append(shortlisted[:, is_searching[shortlisted].any(0)])
        is_searching[from_neighbours] = True
        pairs = distinct_pairs(found, self.count)
        pairs = pairs[:, np.not_equal(*labels[pairs])]
        pairs = np.ascontiguousarray(pairs[:, self.may_join(pairs)])
        most = (KEPT_IF_MANY if self.is_large else KEPT)[0]
        points, scores = measure(signals, pairs, so_far)
        is_best = self.are_best(pairs, scores, most)
        if self.count > MANY_NAMESAKES and OWN in points:
            is_best |= self.are_best(pairs, points[OWN], 1)
        return pairs[:, (is_best & is_searching[pairs]).any(0)]

    def _searches(self, entities: np.ndarray) -> Iterator[Pools]:
        """Sources search apart from their own records, which would crowd out the others."""
        sources = [entities[self.origins[entities] == source] for source in range(self.origins[-1] + 1)]
        if not self.limits.is_clean:
            yield from ((source, source) for source in sources)
        yield from _halves(sources)

    def search(self, pools: Pools) -> Search:
        no_vectors = Embeddings(np.zeros((self.count, 0), np.float32))
        effort = THRIFTY if self.is_large else THOROUGH
        return Search(self.evidence.graph, pools, no_vectors, effort, np.random.default_rng(0))

    def are_best(self, pairs: np.ndarray, scores: np.ndarray, most: int) -> np.ndarray:
        """[2, P] marks on each end's `most` best pairs within its source, and on as many outside it."""
        owners = (2 * pairs + np.equal(*self.origins[pairs])).ravel()
        order = np.lexsort((self.shuffled[pairs[::-1]].ravel(), -np.tile(scores, 2), owners))
        ranks = np.empty(len(order), int)
        ranks[order] = np.arange(len(order)) - starts(owners, 2 * self.count)[owners[order]]
        return ranks.reshape(pairs.shape) < most

    def cross_checks(self, pairs: np.ndarray, likeness: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """Pairs among near copies and among the candidates of one entity, so that no chain goes unchecked."""
        is_passed = self.are_best(pairs, likeness, SECOND_HAND - self.is_large) & (likeness > LEAST_LIKENESS)
        ends = pairs[is_passed], pairs[::-1][is_passed]
        best = sp.csr_array((np.ones(len(ends[0]), bool), ends), (self.count, self.count))
        found = np.sort(np.array((best @ best + best.T @ best).nonzero(), np.int64), axis=0)
        return distinct_pairs([found[:, np.not_equal(*found)], ring_pairs(labels, CROSS_CHECKS)], self.count)


def _halves(sources: Sequence[np.ndarray]) -> Iterator[Pools]:
    """Every two sources meet in one of these searches, and no record is in more than log₂(sources)."""
    if middle := len(sources) // 2:
        yield np.concatenate(sources[:middle]), np.concatenate(sources[middle:])
        yield from _halves(sources[:middle])
        yield from _halves(sources[middle:])
