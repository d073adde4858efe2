"""Dual-AMN's standardised log-sum-exp over negatives.

Its softmax is so sharp that most negatives carry no weight, so the backward pass visits only the
others and needs no matrix product.
"""

import numpy as np
import scipy.sparse as sp

from kgzoo.kernels.compiling import in_order, kernel
from kgzoo.kernels.rows import balanced_bounds, buffer, clear, even_bounds, in_parallel
from kgzoo.kernels.sparse_rows import nonzeros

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
    weights = nonzeros(slopes)
    weights.data *= np.repeat(upstream, np.diff(weights.indptr))
    d_reach = (weights @ np.ones(len(pool))).astype(np.float32)
    weights.data *= 2
    return [_pulled(weights, anchors, pool), _pulled(weights.T.tocsr(), pool, anchors), d_reach]


def _pulled(weights: sp.csr_array, own: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Row i is Σ_j weights_ij · (other_j − own_i)."""
    out, start = buffer(*own.shape), weights.indptr
    in_parallel(_pull, balanced_bounds(start), start, weights.indices, weights.data, own, other, out)
    return out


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


@in_order
def _pull(
    first: int,
    last: int,
    start: np.ndarray,
    columns: np.ndarray,
    weights: np.ndarray,
    own: np.ndarray,
    other: np.ndarray,
    out: np.ndarray,
) -> None:
    for i in range(first, last):
        clear(out, i)
        # Four terms at a time save three of four trips through the output row.
        rest = start[i + 1] - (start[i + 1] - start[i]) % 4
        for p in range(start[i], rest, 4):
            j0, j1, j2, j3 = columns[p], columns[p + 1], columns[p + 2], columns[p + 3]
            w0, w1, w2, w3 = weights[p], weights[p + 1], weights[p + 2], weights[p + 3]
            for c in range(out.shape[1]):
                total = out[i, c] + w0 * (other[j0, c] - own[i, c]) + w1 * (other[j1, c] - own[i, c])
                out[i, c] = total + w2 * (other[j2, c] - own[i, c]) + w3 * (other[j3, c] - own[i, c])
        for p in range(rest, start[i + 1]):
            j, weight = columns[p], weights[p]
            for c in range(out.shape[1]):
                out[i, c] += weight * (other[j, c] - own[i, c])
