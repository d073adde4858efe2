"""Dual-AMN's standardised log-sum-exp over negatives.

Its softmax is so sharp that a handful of negatives carry all the weight, so the backward pass
visits only those and needs no matrix product.
"""

import numpy as np

from kgzoo.kernels.rows import buffer, clear, even_bounds, in_parallel, kernel

NEGLIGIBLE = 12.0
"""A term this far below the largest logit has less than 1e-5 of its weight."""


def forward(
    products: np.ndarray,
    offsets: np.ndarray,
    norms: np.ndarray,
    links: np.ndarray,
    pool_ids: np.ndarray,
    sharpness: float,
) -> list[np.ndarray]:
    """Row losses [B] and their slopes [B, M] at ℓ_ij = offsets_i + 2·products_ij − norms_j.

    ℓ is 0, and has no slope, where `pool_ids` [M] is either end of the row's link [B, 2].
    """
    losses, slopes = buffer(len(products)), buffer(*products.shape)
    inputs = (products, offsets, norms, links, pool_ids, np.float32(sharpness))
    in_parallel(_forward, even_bounds(len(products), products.size), *inputs, losses, slopes)
    return [losses, slopes]


def backward(
    upstream: np.ndarray, slopes: np.ndarray, anchors: np.ndarray, pool: np.ndarray
) -> list[np.ndarray]:
    """The gradients of [B, d] anchors, [M, d] pool and [B] reach, for ℓ_ij = reach_i − ‖a_i − x_j‖²."""
    rows, columns = np.divmod(np.flatnonzero(slopes != 0), slopes.shape[1])
    weights = slopes[rows, columns] * upstream[rows]
    d_anchors, d_pool = buffer(*anchors.shape), buffer(*pool.shape)
    in_parallel(
        _pull, even_bounds(len(anchors), anchors.size), rows, columns, weights, anchors, pool, d_anchors
    )
    in_parallel(_pull, even_bounds(len(pool), pool.size), columns, rows, weights, pool, anchors, d_pool)
    return [d_anchors, d_pool, np.bincount(rows, weights, len(anchors)).astype(np.float32)]


@kernel
def _forward(
    first: int,
    last: int,
    products: np.ndarray,
    offsets: np.ndarray,
    norms: np.ndarray,
    links: np.ndarray,
    pool_ids: np.ndarray,
    sharpness: np.float32,
    losses: np.ndarray,
    slopes: np.ndarray,
) -> None:
    count, zero = len(norms), np.float32(0)
    hinge = np.empty(count, np.float32)
    for i in range(first, last):
        a, b, offset, mean, variance = links[i, 0], links[i, 1], offsets[i], zero, zero
        for j in range(count):
            value = offset + np.float32(2) * products[i, j] - norms[j]
            hinge[j] = zero if (pool_ids[j] == a) | (pool_ids[j] == b) else value
            mean += hinge[j]
        mean /= np.float32(count)
        for j in range(count):
            variance += (hinge[j] - mean) * (hinge[j] - mean)
        scale = sharpness / np.float32(np.sqrt(variance / count + 1e-12))
        highest = hinge[0]
        for j in range(count):
            if hinge[j] > highest:
                highest = hinge[j]
        floor, total = highest - np.float32(NEGLIGIBLE) / scale, zero
        clear(slopes, i)
        for j in range(count):
            if hinge[j] >= floor:
                term = np.exp(scale * (hinge[j] - highest))
                total += term
                if pool_ids[j] != a and pool_ids[j] != b:
                    slopes[i, j] = term
        for j in range(count):
            slopes[i, j] *= scale / total
        losses[i] = scale * (highest - mean) + np.log(total)


@kernel
def _pull(
    first: int,
    last: int,
    own: np.ndarray,
    other: np.ndarray,
    weights: np.ndarray,
    own_rows: np.ndarray,
    other_rows: np.ndarray,
    out: np.ndarray,
) -> None:
    for i in range(first, last):
        clear(out, i)
    for p in range(len(weights)):
        i, j, weight = own[p], other[p], np.float32(2) * weights[p]
        if first <= i < last:
            for c in range(out.shape[1]):
                out[i, c] += weight * (other_rows[j, c] - own_rows[i, c])
