"""Within one graph, a relation is a field too, whose value is the cluster that it points to."""

import numpy as np
import scipy.sparse as sp

from kgzoo.arrays import components, unique_rows
from kgzoo.compute.kernels.sparse_rows import row_products
from kgzoo.graph.pair import GraphPair
from kgzoo.graph.union import OneGraph
from kgzoo.matching.comparisons import topics
from kgzoo.matching.comparisons.base import CandidatePairs, Compared, Comparison, Feature, Statistics

SAME_REFERENCE = Feature(
    "references.same_reference",
    "same reference",
    1,
    "pointing to one cluster, and the rarer the better",
    topic=topics.SURROUNDINGS,
)
OTHER_REFERENCE = Feature(
    "references.other_reference",
    "other reference",
    -1,
    "pointing to different clusters by one relation",
    topic=topics.SURROUNDINGS,
)
FUNCTIONAL = 1.5
"""Only a relation by which an entity has fewer edges than this, on average, can conflict."""


class References(Comparison):
    key = "references"
    features = (SAME_REFERENCE, OTHER_REFERENCE)
    reads_text = False

    @staticmethod
    def suits(pair: GraphPair) -> bool:
        return isinstance(pair, OneGraph) and bool(np.not_equal(*pair.left.triples.T[::2]).any())

    def __init__(self, pair: GraphPair) -> None:
        self.count, self.relation_count = pair.entity_count, 2 * pair.relation_count
        self.edges = pair.edges[pair.edges[:, 0] != pair.edges[:, 1]]
        relations = unique_rows(self.edges[:, ::2])[:, 1]
        edges, holders = (
            np.bincount(kinds, minlength=self.relation_count) for kinds in (self.edges[:, 2], relations)
        )
        # Duplicates share out the edges that reach them, so only those that leave them can conflict.
        self.can_conflict = (edges < FUNCTIONAL * holders) & (
            np.arange(self.relation_count) < pair.relation_count
        )

    def compare(self, candidates: CandidatePairs, statistics: Statistics | None) -> Compared:
        assert candidates.within
        entities, pairs = np.arange(self.count), candidates.pairs
        # Near copies may yet be joined, so pointing to two of them is no conflict.
        clusters = components(
            np.array([np.r_[entities, entities], np.concatenate(candidates.within[1:])]), self.count
        )
        owners, others, relations = unique_rows(
            np.c_[self.edges[:, 0], clusters[self.edges[:, 1]], self.edges[:, 2]]
        ).T
        keys, values = np.unique(others * self.relation_count + relations, return_inverse=True)
        held, relation_of = self._marks(owners, values, len(keys)), keys % self.relation_count
        holders = np.bincount(unique_rows(np.c_[clusters[owners], values])[:, 1])
        rarity = np.log(np.bincount(relation_of, holders)[relation_of] / (holders - 1).clip(1))
        shared = _weighted_products(held, rarity, pairs)
        # A target that nothing else points to may be a detail of its record, which has a copy of its own.
        is_telling = self.can_conflict[relations] & (np.bincount(values)[values] > 1)
        stated = self._marks(owners[is_telling], relations[is_telling], self.relation_count).sign()
        unmet = row_products(stated, pairs) - _weighted_products(held, self.can_conflict[relation_of], pairs)
        return Compared({SAME_REFERENCE: np.log1p(shared), OTHER_REFERENCE: np.log1p(unmet.clip(0))})

    def _marks(self, owners: np.ndarray, columns: np.ndarray, width: int) -> sp.csr_array:
        return sp.csr_array((np.ones(len(owners), np.float32), (owners, columns)), (self.count, width))


def _weighted_products(marks: sp.csr_array, weights: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """[P] The sum of the weights of the columns that both rows mark."""
    roots = np.sqrt(weights, dtype=np.float32)[marks.indices]
    return row_products(sp.csr_array((roots, marks.indices, marks.indptr), marks.shape), pairs)
