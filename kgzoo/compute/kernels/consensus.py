"""The inner loops of the consensus decoder, on CSR arrays.

Proposing skips hubs, and comparing two neighbour lists takes time by the shorter one, so no step
costs a hub's degree squared.
"""

from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp

from kgzoo.compute.kernels.best import Best, insert
from kgzoo.compute.kernels.compiling import inlined, kernel
from kgzoo.compute.kernels.rows import buffer, dot, even_bounds, in_parallel, prefetch

STRANGERS_AGREEMENT = 0.1
"""A shared neighbour counts this much even through relations never seen together."""
LONG_LIST = 20
"""From this length on, a list of the best is worth finding a bar for."""
HALVINGS = 7
"""They find that bar to within a tenth."""
HUB_RATIO = 16
"""A list that is this many times as long as the other is searched by halving, not read through."""


class Lists(NamedTuple):
    """Row i holds the sorted `items[start[i]:start[i + 1]]`, each with a value."""

    start: np.ndarray
    items: np.ndarray
    values: np.ndarray

    @classmethod
    def of(cls, matrix: sp.sparray) -> Self:
        rows = matrix.tocsr()
        return cls(rows.indptr.astype(np.int64), rows.indices.astype(np.int32, copy=False), rows.data)


def propose(rows: np.ndarray, images: Lists, reachable: Lists, count: int, hub: int, k: int) -> Best:
    """Each row's `k` best of `count` targets by Σ image value · reachable value, skipping long lists."""
    best, bounds = Best(len(rows), k), even_bounds(len(rows), k * len(rows))
    in_parallel(_propose, bounds, rows, images, reachable, count, hub, best.scores, best.positions)
    return best


def compare(
    pairs: np.ndarray,
    images: Lists,
    image_slots: np.ndarray,
    neighbours: Lists,
    relations: tuple[np.ndarray, np.ndarray],
    agreement: Lists,
    expectation: np.ndarray,
) -> np.ndarray:
    """For [2, P] pairs (i, j), four sums over the images of i's neighbours that are neighbours of j.

    Each term is the image's belief times: the two edges' relation agreement; that and both edges'
    weights; the expectation of i's edge; that of j's. Returns [4, P].
    """
    lists = (images, image_slots, neighbours, *relations, agreement, expectation)
    out = np.zeros((4, pairs.shape[1]), np.float32)
    in_parallel(_compare, even_bounds(pairs.shape[1]), *map(np.ascontiguousarray, pairs), *lists, out)
    return out


def pair_products(vectors: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """[N, d] vectors and [2, P] row numbers to [P] dot products."""
    out = buffer(pairs.shape[1])
    in_parallel(_pair_products, even_bounds(len(out)), vectors, vectors, pairs[0], pairs[1], out)
    return out


def row_dots(left: np.ndarray, right: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The [n, k] dot products of each of [n, d] left rows with the right rows that `columns` lists."""
    out, rows = buffer(columns.size), np.repeat(np.arange(len(left)), columns.shape[1])
    in_parallel(_pair_products, even_bounds(len(out)), left, right, rows, columns.ravel(), out)
    return out.reshape(columns.shape)


@kernel
def scale_to_one(
    start: np.ndarray, columns: np.ndarray, weights: np.ndarray, steps: int
) -> tuple[np.ndarray, np.ndarray]:
    """Row and column factors of a square CSR matrix whose every row and column has one more entry, 1."""
    row_factors, column_factors = np.ones(len(start) - 1), np.ones(len(start) - 1)
    rows, columns = np.flatnonzero(start[1:] > start[:-1]), columns.astype(np.uint32)
    for _ in range(steps):
        sums = np.ones(len(column_factors))
        for i in rows:
            slots, total = range(np.uint64(start[i]), np.uint64(start[i + 1])), 1.0
            for slot in slots:
                total += weights[slot] * column_factors[columns[slot]]
            factor = row_factors[i] = 1 / total
            for slot in slots:
                sums[columns[slot]] += weights[slot] * factor
        column_factors = 1 / sums
    return row_factors, column_factors


@inlined
def _seek(items: np.ndarray, low: int, high: int, wanted: int) -> int:
    """The first place from `low` on whose item is at least `wanted`."""
    if low == high or items[low] >= wanted:
        return low
    while low < high:
        middle = (low + high) >> 1
        if items[middle] < wanted:
            low = middle + 1
        else:
            high = middle
    return low


@inlined
def _bar(totals: np.ndarray, seen: np.ndarray, count: int, k: int) -> np.float32:
    """A score that at least `k` of the seen totals beat, and not many more. Inserting the rest is slow."""
    low, high = np.float32(0), np.float32(0)
    if k < LONG_LIST or count < 2 * k:
        return low
    values = totals[seen[:count]]
    high = values.max()
    for _ in range(HALVINGS):
        middle, above = np.sqrt(max(low, np.float32(1e-4) * high) * high), 0
        for value in values:
            above += value > middle
        low, high = (middle, high) if above >= k else (low, middle)
    return low


@kernel
def _propose(
    first: int,
    last: int,
    rows: np.ndarray,
    images: Lists,
    reachable: Lists,
    targets: int,
    hub: int,
    scores: np.ndarray,
    positions: np.ndarray,
) -> None:
    image_start, image, image_value = images
    start, target, target_value = reachable
    totals, seen = np.zeros(targets, np.float32), np.empty(targets + 1, np.uint32)
    for row in range(first, last):
        count = np.uint64(0)
        for m in range(image_start[rows[row]], image_start[rows[row] + 1]):
            low, high, factor = np.uint64(start[image[m]]), np.uint64(start[image[m] + 1]), image_value[m]
            if high - low <= hub:
                for slot in range(low, high):
                    j = seen[count] = np.uint32(target[slot])
                    count += np.uint64(totals[j] == 0)
                    # The floor keeps a product that underflows from listing its target twice.
                    totals[j] += max(factor * target_value[slot], np.float32(1e-30))
        bar = _bar(totals, seen, count, scores.shape[1])
        for place in range(count):
            j = seen[place]
            if totals[j] > bar:
                insert(scores, positions, row, totals[j], j)
                bar = max(bar, scores[row, -1])
            totals[j] = 0


@kernel
def _compare(
    first: int,
    last: int,
    left: np.ndarray,
    right: np.ndarray,
    images: Lists,
    image_slots: np.ndarray,
    neighbours: Lists,
    relation_start: np.ndarray,
    relation: np.ndarray,
    agreement: Lists,
    expectation: np.ndarray,
    out: np.ndarray,
) -> None:
    image_start, image, belief = images
    start, neighbour, weight = neighbours
    known_start, known, strength = agreement
    first_image, marked = np.full(len(start), -1, np.int32), range(0)
    for p in range(first, last):
        if p == first or left[p] != left[p - 1]:
            for m in marked:
                first_image[image[m]] = -1
            marked = range(image_start[left[p]], image_start[left[p] + 1])
            for m in range(marked.stop - 1, marked.start - 1, -1):
                first_image[image[m]] = m
        f, end = start[right[p]], start[right[p] + 1]
        is_hub, m = end - f > HUB_RATIO * len(marked), marked.start
        while f < end and m < marked.stop:
            if is_hub:
                f = _seek(neighbour, f, end, image[m])
                if f == end or neighbour[f] != image[m]:
                    m += 1
                    continue
            else:
                while f < end and first_image[np.uint64(neighbour[np.uint64(f)])] < 0:
                    f += 1
                if f == end:
                    break
                m = first_image[neighbour[f]]
            while m < marked.stop and image[m] == neighbour[f]:
                e, agrees = image_slots[m], 0.0
                for x in range(relation_start[e], relation_start[e + 1]):
                    low, high = known_start[relation[x]], known_start[relation[x] + 1]
                    for y in range(relation_start[f], relation_start[f + 1]):
                        place = _seek(known, low, high, relation[y])
                        if place < high and known[place] == relation[y]:
                            agrees += strength[place]
                parallel = (relation_start[e + 1] - relation_start[e]) * (
                    relation_start[f + 1] - relation_start[f]
                )
                agrees = belief[m] * (STRANGERS_AGREEMENT + agrees / np.sqrt(parallel))
                out[0, p] += agrees
                out[1, p] += agrees * weight[e] * weight[f]
                out[2, p] += belief[m] * expectation[e]
                out[3, p] += belief[m] * expectation[f]
                m += 1
            f += 1


@kernel
def _pair_products(
    first: int, last: int, a: np.ndarray, b: np.ndarray, left: np.ndarray, right: np.ndarray, out: np.ndarray
) -> None:
    for p in range(first, last):
        prefetch(b, right, p)
        out[p] = dot(a, left[p], b, right[p])
