"""Sparse matrices row by row: packing a dense one, and dot products between listed rows."""

import numpy as np
import scipy.sparse as sp

from kgzoo.kernels.compiling import kernel
from kgzoo.kernels.rows import even_bounds, in_parallel


def nonzeros(dense: np.ndarray) -> sp.csr_array:
    """`sp.csr_array(dense)`, many times faster where the zeros follow no pattern."""
    start, bounds = np.zeros(len(dense) + 1, np.int64), even_bounds(len(dense), dense.size)
    in_parallel(_count, bounds, dense, start[1:])
    start = start.cumsum()
    columns, values = np.empty(start[-1], np.int64), np.empty(start[-1], dense.dtype)
    in_parallel(_pack, bounds, dense, start, columns, values)
    return sp.csr_array((values, columns, start), dense.shape)


def row_products(matrix: sp.csr_array, pairs: np.ndarray) -> np.ndarray:
    """[2, P] row numbers to [P] products. It is fastest when pairs with one first row are adjacent."""
    out = np.zeros(pairs.shape[1], np.float32)
    parts = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32, copy=False), matrix.data
    in_parallel(_row_products, even_bounds(len(out)), *parts, matrix.shape[1], pairs[0], pairs[1], out)
    return out


@kernel
def _count(first: int, last: int, dense: np.ndarray, counts: np.ndarray) -> None:
    for i in range(first, last):
        count = 0
        for j in range(dense.shape[1]):
            count += dense[i, j] != 0
        counts[i] = count


@kernel
def _pack(
    first: int, last: int, dense: np.ndarray, start: np.ndarray, columns: np.ndarray, values: np.ndarray
) -> None:
    found = np.empty(dense.shape[1], np.uint32)
    for i in range(first, last):
        count = np.uint64(0)
        for j in range(dense.shape[1]):
            found[count] = j  # A zero's place is overwritten, which spares a branch.
            count += np.uint64(dense[i, j] != 0)
        for p in range(start[i + 1] - start[i]):
            columns[start[i] + p], values[start[i] + p] = found[p], dense[i, found[p]]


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
