"""Candidate pairs from dense or sparse vectors."""

from collections.abc import Sequence
from functools import reduce
from typing import TypeAlias

import numpy as np
import scipy.sparse as sp

from kgzoo.compute.kernels.best import Best
from kgzoo.compute.kernels.consensus import Lists, propose
from kgzoo.compute.search.index import Effort
from kgzoo.compute.search.score_matrix import ScoreFormula, ScoreMatrix
from kgzoo.compute.search.sharded_rows import ShardedRows
from kgzoo.compute.shards import hold, hold_each, sharded, shards_of
from kgzoo.graph.pair import Pools

Terms: TypeAlias = sp.csr_array | ShardedRows
PRODUCTS_PER_ROW = 2_000


def shortlist(vectors: np.ndarray, pools: Pools, effort: Effort) -> np.ndarray:
    """[2, P] pairs: each entity with its nearest of positive cosine."""
    matrix = ScoreMatrix(vectors, pools, ScoreFormula.plain("cosine", pools))
    return _pairs(matrix.best(effort.shortlisted, effort.clusters_searched, effort.codes), pools)


def sparse_shortlist(terms: Terms, pools: Pools, k: int, products: int = PRODUCTS_PER_ROW) -> np.ndarray:
    """[2, P] pairs of near sparse rows, found through the rarest terms that `products` for each row allow."""
    kept = _rarest_terms(terms, pools, products)
    if np.array_equal(*pools):  # Each row then finds itself too.
        return _pairs([_best(terms, kept, *pools, k + 1)], pools)
    return _pairs([_best(terms, kept, *pools, k), _best(terms, kept, *pools[::-1], k)], pools)


def _rarest_terms(terms: Terms, pools: Pools, products: int) -> np.ndarray:
    costs = _count_holders(pools[0], terms) * _count_holders(pools[1], terms)
    order = np.argsort(costs, kind="stable")
    affordable = np.cumsum(costs[order]) <= products * max(20_000, *map(len, pools))
    return order[affordable & (costs[order] > 0)]


def _count_holders(rows: np.ndarray, terms: Terms) -> np.ndarray:
    """[terms] Each shard's counts are as long, so they are added as they come."""
    counts = hold_each(_count_in_shard, shards_of(rows), terms)
    return reduce(np.add, (count.get() for count in counts))


def _count_in_shard(rows: np.ndarray, terms: Terms) -> np.ndarray:
    return np.bincount(terms[rows].indices, minlength=terms.shape[1])


def _best(terms: Terms, kept: np.ndarray, queries: np.ndarray, targets: np.ndarray, k: int) -> Best:
    holders = hold(_by_term, targets, terms, kept)
    return Best.stacked(sharded(_search, queries, terms, kept, holders, len(targets), k))


def _by_term(targets: np.ndarray, terms: Terms, kept: np.ndarray) -> Lists:
    """For each of the `kept` terms, the positions of the targets that have it."""
    return Lists.of(sp.vstack([terms[rows][:, kept] for rows in shards_of(targets)], format="csr").T)


def _search(queries: np.ndarray, terms: Terms, kept: np.ndarray, holders: Lists, count: int, k: int) -> Best:
    return propose(np.arange(len(queries)), Lists.of(terms[queries][:, kept]), holders, count, count, k)


def _pairs(found: Sequence[Best], pools: Pools) -> np.ndarray:
    pairs = []
    for best, (queries, targets) in zip(found, (pools, pools[::-1]), strict=False):
        rows, slots = np.nonzero(best.scores > 0)
        ends = queries[rows], targets[best.positions[rows, slots]]
        pairs.append([np.minimum(*ends), np.maximum(*ends)])
    return np.concatenate(pairs, axis=1)
