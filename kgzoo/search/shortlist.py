"""Candidate pairs from dense or sparse vectors."""

from collections.abc import Sequence

import numpy as np
import scipy.sparse as sp

from kgzoo.graph.pair import Pools
from kgzoo.kernels.best import Best
from kgzoo.kernels.consensus import Lists, propose
from kgzoo.search.effort import Effort
from kgzoo.search.score_matrix import ScoreFormula, ScoreMatrix

PRODUCTS_PER_ROW = 2_000


def shortlist(vectors: np.ndarray, pools: Pools, effort: Effort) -> np.ndarray:
    """[2, P] pairs: each entity with its nearest of positive cosine."""
    matrix = ScoreMatrix(vectors, pools, ScoreFormula.plain("cosine", pools))
    return _pairs(matrix.best(effort.shortlisted, effort.clusters_searched, effort.codes), pools)


def sparse_shortlist(
    terms: sp.csr_array, pools: Pools, k: int, products: int = PRODUCTS_PER_ROW
) -> np.ndarray:
    """The same for sparse rows, through the rarest terms that so many `products` a row allow."""
    rows = _rarest_terms(terms, pools, products)
    if np.array_equal(*pools):  # Each row then finds itself too.
        return _pairs([_best(*rows, k + 1)], pools)
    return _pairs([_best(*rows, k), _best(*rows[::-1], k)], pools)


def sparse_nearest(terms: sp.csr_array, queries: np.ndarray, targets: np.ndarray, k: int) -> np.ndarray:
    """The targets that are among some query's `k` nearest."""
    best = _best(*_rarest_terms(terms, (queries, targets), PRODUCTS_PER_ROW), k)
    return targets[best.positions[best.scores > 0]]


def _rarest_terms(terms: sp.csr_array, pools: Pools, products: int) -> tuple[sp.csr_array, sp.csr_array]:
    rows = [terms[pool] for pool in pools]
    costs = np.prod([np.bincount(side.indices, minlength=terms.shape[1]) for side in rows], axis=0)
    order = np.argsort(costs, kind="stable")
    affordable = np.cumsum(costs[order]) <= products * max(20_000, *map(len, pools))
    kept = order[affordable & (costs[order] > 0)]
    return rows[0][:, kept], rows[1][:, kept]


def _best(queries: sp.csr_array, targets: sp.csr_array, k: int) -> Best:
    count = targets.shape[0]
    return propose(np.arange(queries.shape[0]), Lists.of(queries), Lists.of(targets.T), count, count, k)


def _pairs(found: Sequence[Best], pools: Pools) -> np.ndarray:
    pairs = []
    for best, (queries, targets) in zip(found, (pools, pools[::-1]), strict=False):
        rows, slots = np.nonzero(best.scores > 0)
        ends = queries[rows], targets[best.positions[rows, slots]]
        pairs.append([np.minimum(*ends), np.maximum(*ends)])
    return np.concatenate(pairs, axis=1)
