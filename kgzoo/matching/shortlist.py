"""Candidates from vectors: exact where that is cheap, else through an inverted-file index."""

import numpy as np

from kgzoo.matching.scorer import Pools, Ranking, Scorer

EXACT_CELLS = 500_000_000
CLUSTER_SIZE, CLUSTERS_SEARCHED = 256, 24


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
