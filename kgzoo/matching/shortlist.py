"""Candidates from vectors: exact where that is cheap, else through an inverted-file index."""

import numpy as np
import scipy.sparse as sp

from kgzoo.kernels.consensus import Lists, propose
from kgzoo.matching.scorer import Pools, Ranking, Scorer

EXACT_CELLS = 500_000_000
CLUSTER_SIZE, CLUSTERS_SEARCHED = 256, 24
PRODUCTS_PER_ROW = 2_000


def is_approximate(pools: Pools) -> bool:
    return len(pools[0]) * len(pools[1]) > EXACT_CELLS


def shortlist(vectors: np.ndarray, pools: Pools, k: int) -> np.ndarray:
    """[2, P] pairs: each entity with its `k` nearest of positive cosine. Rows are unit or zero."""
    if is_approximate(pools):
        found = [_search(vectors[queries], vectors[targets], k) for queries, targets in (pools, pools[::-1])]
    else:
        found = [
            (b.scores, b.positions) for b in Scorer(vectors, pools, Ranking.plain("cosine", pools)).best(k)
        ]
    return _pairs(found, pools)


def sparse_shortlist(terms: sp.csr_array, pools: Pools, k: int) -> np.ndarray:
    """The same for sparse rows, through the rarest terms that a fixed amount of work a row allows."""
    rows = [terms[pool] for pool in pools]
    costs = np.prod([np.bincount(side.indices, minlength=terms.shape[1]) for side in rows], axis=0)
    order = np.argsort(costs, kind="stable")
    affordable = np.cumsum(costs[order]) <= PRODUCTS_PER_ROW * max(20_000, *map(len, pools))
    rows = [side[:, order[affordable & (costs[order] > 0)]] for side in rows]
    found = []
    for queries, targets in (rows, rows[::-1]):
        count = targets.shape[0]
        best = propose(np.arange(queries.shape[0]), Lists.of(queries), Lists.of(targets.T), count, count, k)
        found.append((best.scores, best.positions))
    return _pairs(found, pools)


def _pairs(found: list[tuple[np.ndarray, np.ndarray]], pools: Pools) -> np.ndarray:
    pairs = []
    for (scores, positions), (queries, targets) in zip(found, (pools, pools[::-1]), strict=True):
        rows, slots = np.nonzero(scores > 0)
        pairs.append(np.sort([queries[rows], targets[positions[rows, slots]]], axis=0))
    return np.concatenate(pairs, axis=1)


def _search(queries: np.ndarray, targets: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    import faiss

    clusters = max(1, min(len(targets) // CLUSTER_SIZE, int(2 * len(targets) ** 0.5)))
    index = faiss.index_factory(targets.shape[1], f"IVF{clusters},Flat", faiss.METRIC_INNER_PRODUCT)
    inverted = faiss.extract_index_ivf(index)
    inverted.cp.max_points_per_centroid, inverted.cp.min_points_per_centroid = 64, 1
    inverted.nprobe = CLUSTERS_SEARCHED
    index.train(targets)
    index.add(targets)
    return index.search(queries, k)
