"""Approximate nearest neighbours by cosine, through faiss's inverted file of compressed vectors."""

from typing import Any

import numpy as np

from kgzoo.cluster import sharded

CLUSTER_SIZE, CLUSTERS_SEARCHED, TRAINING_ROWS_PER_CLUSTER = 256, 48, 32
CODES = 160
"""A vector is compressed to at most this many 4-bit codes. With 64, CSLS misses too many neighbours."""


def search(
    queries: np.ndarray, targets: np.ndarray, k: int, clusters_searched: int, codes: int = CODES
) -> np.ndarray:
    """[queries, k] positions of targets with a high product. Rows are unit or zero."""
    import faiss

    clusters = max(1, min(len(targets) // CLUSTER_SIZE, int(2 * len(targets) ** 0.5)))
    codes = min(codes, targets.shape[1])
    width = -(-targets.shape[1] // codes) * codes
    index = faiss.index_factory(
        targets.shape[1], f"Pad{width},IVF{clusters},PQ{codes}x4fs", faiss.METRIC_INNER_PRODUCT
    )
    inverted: Any = faiss.downcast_index(faiss.extract_index_ivf(index))
    inverted.nprobe = clusters_searched
    inverted.cp.min_points_per_centroid = inverted.pq.cp.min_points_per_centroid = 1  # Or it warns.
    # The rows are in the order of a hash, so the first ones are a random sample. A code needs 16.
    sample = max(4096, TRAINING_ROWS_PER_CLUSTER * clusters)
    index.train(np.resize(targets[:sample], (max(16, min(sample, len(targets))), targets.shape[1])))
    index.add(targets)
    return np.concatenate(sharded(_search, queries, index, k))


def _search(queries: np.ndarray, index: Any, k: int) -> np.ndarray:
    found = index.search(queries, k)[1]
    # faiss finds nothing for a zero query, to which all targets are equally near.
    return np.where(found < 0, np.arange(k), found)
