"""Dual-AMN's standardised log-sum-exp over negatives.

Its softmax is so sharp that a few negatives carry most of the weight, so the backward pass visits only
those, and a sample that stands for the faint ones. It needs no matrix product.
"""

import numpy as np
import scipy.sparse as sp

from kgzoo.compute.kernels.compiling import in_order, inlined, kernel
from kgzoo.compute.kernels.rows import balanced_bounds, buffer, clear, decay, even_bounds, in_parallel

PULLED = 64
"""The most negatives of one anchor that get a gradient. On zh_en's held-out seeds, 192 did no better."""
BLOCK = 16
"""So many faint negatives are summed at once."""


def forward(
    products: np.ndarray,
    offsets: np.ndarray,
    norms: np.ndarray,
    links: np.ndarray,
    pool_ids: np.ndarray,
    sharpness: float,
) -> list[np.ndarray]:
    """Row losses [B] at ℓ_ij = offsets_i + 2·products_ij − norms_j, and [B, PULLED] slopes and their j.

    ℓ is 0, and has no slope, where `pool_ids` [M] is either end of the row's link [B, 2]. The j
    are floats, as all that a kernel returns.
    """
    losses, slopes, columns = buffer(len(products)), *(buffer(len(products), PULLED) for _ in range(2))
    inputs = (products, offsets, norms, links.astype(np.int32), pool_ids.astype(np.int32))
    bounds = even_bounds(len(products), products.size)
    in_parallel(_forward, bounds, *inputs, np.float32(sharpness), losses, slopes, columns)
    return [losses, slopes, columns]


def backward(
    upstream: np.ndarray, slopes: np.ndarray, columns: np.ndarray, anchors: np.ndarray, pool: np.ndarray
) -> list[np.ndarray]:
    """The gradients of [B, d] anchors, [M, d] pool and [B] reach, for ℓ_ij = reach_i − ‖a_i − x_j‖²."""
    slopes, start = upstream[:, None] * slopes, np.arange(0, slopes.size + 1, PULLED)
    weights = sp.csr_array((2 * slopes.ravel(), columns.ravel().astype(int), start), (len(slopes), len(pool)))
    weights.eliminate_zeros()
    return [_pulled(weights, anchors, pool), _pulled(weights.T.tocsr(), pool, anchors), slopes.sum(1)]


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
    columns: np.ndarray,
) -> None:
    count, zero = len(norms), np.float32(0)
    hinge, terms = np.empty(count, np.float32), np.zeros(count + -count % BLOCK, np.float32)
    for i in range(first, last):
        a, b, offset, mean, variance = links[i, 0], links[i, 1], offsets[i], zero, zero
        for j in range(count):
            value = offset + np.float32(2) * products[i, j] - norms[j]
            hinge[j] = zero if (pool_ids[j] == a) | (pool_ids[j] == b) else value
            mean += hinge[j]
        mean /= np.float32(count)
        for j in range(count):
            variance += (hinge[j] - mean) * (hinge[j] - mean)
        scale, highest = sharpness / np.float32(np.sqrt(variance / count + 1e-12)), _highest(hinge)
        total, sloping = zero, zero
        for j in range(count):
            term = decay(scale * (highest - hinge[j]))
            terms[j] = zero if (pool_ids[j] == a) | (pool_ids[j] == b) else term
            total += term
            sloping += terms[j]
        _thin(terms, sloping / np.float32(PULLED - 1) if count > PULLED else zero, slopes[i], columns[i])
        slopes[i] *= scale / total
        losses[i] = scale * (highest - mean) + np.log(total)


@inlined
def _highest(values: np.ndarray) -> np.float32:
    """At least one is 0, so the bits compare as integers, which unlike floats can be vectorised."""
    highest, bits = np.int32(0), values.view(np.int32)
    for j in range(len(bits)):
        highest = max(highest, bits[j])
    return np.int32(highest).view(np.float32)


@inlined
def _thin(terms: np.ndarray, least: np.float32, kept: np.ndarray, columns: np.ndarray) -> None:
    """Keep the terms above `least`. Fainter ones add up, and the one that passes it takes their sum."""
    kept[:], columns[:] = 0, 0
    place, pending = 0, np.float32(0)
    for top in range(0, len(terms), BLOCK):
        block = np.float32(0)
        for j in range(BLOCK):
            block += terms[np.uint64(top + j)]
        if pending + block <= least:
            pending += block
            continue
        for j in range(top, top + BLOCK):
            if terms[j] > least and place < PULLED:
                kept[place], columns[place] = terms[j], j
                place += 1
            elif (pending := pending + terms[j]) > least and place < PULLED:
                kept[place], columns[place], pending = pending, j, np.float32(0)
                place += 1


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
