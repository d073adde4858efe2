"""Dot products between listed rows of a sparse matrix."""

import numpy as np
import scipy.sparse as sp

from kgzoo.compute.kernels.compiling import kernel
from kgzoo.compute.kernels.rows import even_bounds, in_parallel


def row_products(matrix: sp.csr_array, pairs: np.ndarray) -> np.ndarray:
    """[2, P] row numbers to [P] products. It is fastest when pairs with one first row are adjacent."""
    out = np.zeros(pairs.shape[1], np.float32)
    parts = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32, copy=False), matrix.data
    in_parallel(_row_products, even_bounds(len(out)), *parts, matrix.shape[1], pairs[0], pairs[1], out)
    return out


@kernel
def _row_products(
    first: int,
    last: int,
    start: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    width: int,
    left: np.ndarray,
    right: np.ndarray,
    out: np.ndarray,
) -> None:
    spread, loaded = np.zeros(width, np.float32), 0
    for p in range(first, last):
        if p == first or left[p] != loaded:
            for slot in range(start[loaded], start[loaded + 1]):
                spread[columns[slot]] = 0
            loaded = left[p]
            for slot in range(start[loaded], start[loaded + 1]):
                spread[columns[slot]] = values[slot]
        total = np.float32(0)
        for slot in range(np.uint64(start[right[p]]), np.uint64(start[right[p] + 1])):
            total += values[slot] * spread[np.uint32(columns[slot])]
        out[p] = total
