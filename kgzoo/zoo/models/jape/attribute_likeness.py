"""JAPE's likeness of entities, by which attributes they have."""

import numpy as np
import scipy.sparse as sp

from kgzoo.arrays import unit
from kgzoo.compute.kernels.consensus import pair_products
from kgzoo.compute.search.score_matrix import ScoreFormula, ScoreMatrix
from kgzoo.graph.pair import GraphPair, Pools
from kgzoo.graph.walks import shared_rows

WIDTH = 75
"""The release's size of an attribute's vector."""
ACROSS = 0.9
"""The release's least cosine between entities of two graphs."""
WITHIN = 0.95
"""And between those of one."""
KEPT = 25
"""Thousands of entities may have the same attributes, so each keeps only this many of the alike."""
SEED_BOOST = 100
"""The release's factor for the tails of a seed's two ends."""


def attribute_profiles(pair: GraphPair, attributes: np.ndarray) -> np.ndarray:
    """[N, d] The direction of each entity's mean attribute vector, from [n, 2] entities and attributes.

    Attributes are correlated if one entity or one seed has both. Their vectors factorise the positive
    pointwise mutual information of that, which is what a skip-gram model approaches.
    """
    entities, kinds = attributes.T
    shape = (pair.entity_count, int(kinds.max(initial=0)) + 1)
    has, joined = (
        sp.csr_array((np.ones(len(kinds)), (rows, kinds)), shape).sign()
        for rows in (entities, shared_rows(pair.train, pair.entity_count)[entities])
    )
    together = (joined.T @ joined).toarray()
    totals = together.sum(1).clip(1)
    information = np.log((together * totals.sum() / np.outer(totals, totals)).clip(1))
    strengths, directions = np.linalg.eigh(information)
    vectors = directions[:, -WIDTH:] * np.sqrt(strengths[-WIDTH:].clip(0))
    return unit(has @ unit(vectors)).astype(np.float32)


def likeness_across(pair: GraphPair, profiles: np.ndarray) -> sp.csr_array:
    """[N, N] from left to right. As in the release, the tails of a seed's ends count as very alike."""
    count, triples = pair.entity_count, pair.triples
    tails = sp.csr_array((np.ones(len(triples)), tuple(triples[:, ::2].T)), (count, count)).sign()
    related = (tails[pair.train[:, 0]].T @ tails[pair.train[:, 1]]).tocoo()
    cosines = pair_products(profiles, np.array(related.coords, np.int64))
    related.data = np.maximum(SEED_BOOST * (related.data + 1) * cosines, 1)
    return _alike(profiles, pair.sides, ACROSS).maximum(related)


def likeness_within(pair: GraphPair, profiles: np.ndarray) -> sp.csr_array:
    """[N, N] within each graph."""
    left, right = (_alike(profiles, (side, side), WITHIN) for side in pair.sides)
    return left + right


def _alike(profiles: np.ndarray, pools: Pools, least: float) -> sp.csr_array:
    best, _ = ScoreMatrix(profiles, pools, ScoreFormula.plain("cosine", pools)).best(KEPT)
    rows, ranks = np.nonzero(best.scores >= least)
    cells = pools[0][rows], pools[1][best.positions[rows, ranks]]
    return sp.csr_array((best.scores[rows, ranks], cells), (len(profiles),) * 2)
