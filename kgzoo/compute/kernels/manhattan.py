"""L1 distances between listed rows of a table, with dropout on the table, and between all rows."""

import numpy as np

from kgzoo.compute.kernels.compiling import inlined, kernel
from kgzoo.compute.kernels.rows import buffer, clear, even_bounds, in_parallel, prefetch


def dropout(table: np.ndarray, rate: float, key: int) -> np.ndarray:
    """Inverted dropout. The mask is a hash of `key` and position, so it is never stored."""
    if not rate:
        return table
    out = buffer(*table.shape)
    in_parallel(_dropout, even_bounds(table.size), table.ravel(), rate, key, out.ravel())
    return out


def pair_distances(table: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """[N, d] table and [2, P] row numbers to [P] distances."""
    out = buffer(ends.shape[1])
    in_parallel(_pair_distances, even_bounds(len(out)), table, ends[0], ends[1], out)
    return out


def pair_gradient(table: np.ndarray, ends: np.ndarray, upstream: np.ndarray) -> np.ndarray:
    """The gradient of `pair_distances` at the table. Each thread writes its own rows only."""
    out = buffer(*table.shape)
    in_parallel(_pair_gradient, even_bounds(len(table)), table, ends[0], ends[1], upstream, out)
    return out


def all_distances(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """[n, d] and [m, d] to [n, m]."""
    out = buffer(len(left), len(right))
    in_parallel(_all_distances, even_bounds(len(left), out.size), left, right, out)
    return out


@inlined
def _distance(a: np.ndarray, i: int, b: np.ndarray, j: int) -> np.float32:
    total = np.float32(0)
    for c in range(a.shape[1]):
        total += abs(a[i, c] - b[j, c])
    return total


@kernel
def _dropout(first: int, last: int, values: np.ndarray, rate: float, key: int, out: np.ndarray) -> None:
    u32 = np.uint32
    threshold, scale = u32(rate * 2**32), np.float32(1 / (1 - rate))
    for position in range(np.uint64(first), np.uint64(last)):
        bits = u32(u32(u32(position) * u32(0x9E3779B1)) ^ u32(key))
        bits = u32(u32(bits ^ (bits >> u32(16))) * u32(0x85EBCA6B))
        bits = u32(u32(bits ^ (bits >> u32(13))) * u32(0xC2B2AE35))
        out[position] = values[position] * (scale if bits >= threshold else np.float32(0))


@kernel
def _pair_distances(
    first: int, last: int, table: np.ndarray, anchors: np.ndarray, others: np.ndarray, out: np.ndarray
) -> None:
    for p in range(first, last):
        if p > first and anchors[p] == anchors[p - 1] and others[p] == others[p - 1]:
            out[p] = out[p - 1]
        else:
            prefetch(table, others, p)
            out[p] = _distance(table, anchors[p], table, others[p])


@kernel
def _pair_gradient(
    first: int,
    last: int,
    table: np.ndarray,
    anchors: np.ndarray,
    others: np.ndarray,
    upstream: np.ndarray,
    out: np.ndarray,
) -> None:
    zero = np.float32(0)
    for i in range(first, last):
        clear(out, i)
    for p in range(len(upstream)):
        weight = upstream[p]
        if weight != 0:
            for i, j in ((anchors[p], others[p]), (others[p], anchors[p])):
                if first <= i < last:
                    for c in range(table.shape[1]):
                        gap = table[i, c] - table[j, c]
                        out[i, c] += (weight if gap > 0 else zero) - (weight if gap < 0 else zero)


@kernel
def _all_distances(first: int, last: int, left: np.ndarray, right: np.ndarray, out: np.ndarray) -> None:
    tile = 16  # These left rows stay in the fastest cache while the right rows stream past.
    for top in range(first, last, tile):
        for j in range(len(right)):
            for i in range(top, min(top + tile, last)):
                out[i, j] = _distance(left, i, right, j)
