"""Edge lists indexed from both ends, and the weighted sum over them."""

from typing import NamedTuple

import numpy as np

from kgzoo.compute.kernels.compiling import kernel
from kgzoo.compute.kernels.rows import ahead, balanced_bounds, buffer, dot, in_parallel, prefetch
from kgzoo.compute.kernels.vectors import by_rows, fetch, load, store, zeros


class Index(NamedTuple):
    """A CSR index: slots `start[i]:start[i + 1]` hold i's edges, by their `other` end and number."""

    start: np.ndarray
    other: np.ndarray
    edge: np.ndarray


def index_by(own: np.ndarray, other: np.ndarray, count: int) -> Index:
    order = np.argsort(own, kind="stable")
    start = np.r_[0, np.cumsum(np.bincount(own, minlength=count))]
    return Index(start, other[order].astype(np.int32), order.astype(np.int32))


class Edges:
    """Edges from `senders` to `receivers`. A backward pass sweeps by sender, so no two threads collide."""

    def __init__(self, receivers: np.ndarray, senders: np.ndarray, shape: tuple[int, int]) -> None:
        self.shape = shape
        self.by_receiver = index_by(receivers, senders, shape[0])
        self.by_sender = index_by(senders, receivers, shape[1])


def weighted_sum(index: Index, weights: np.ndarray, states: np.ndarray) -> np.ndarray:
    """out_i = Σ weights_e · states_other(e) over i's edges: [edges], [M, d] to [N, d]."""
    out = buffer(len(index.start) - 1, states.shape[1])
    tables = by_rows(np.ascontiguousarray(states, np.float32)), by_rows(out)
    in_parallel(_weighted_sum, balanced_bounds(index.start), *index, weights, *tables)
    return out


def edge_products(index: Index, own: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For each edge, the dot product of its two ends' rows: [N, d], [M, d] to [edges]."""
    out = buffer(len(index.edge))
    in_parallel(_edge_products, balanced_bounds(index.start), *index, own, others, out)
    return out


@kernel
def _weighted_sum(
    first: int,
    last: int,
    start: np.ndarray,
    other: np.ndarray,
    edge: np.ndarray,
    weights: np.ndarray,
    states: np.ndarray,
    out: np.ndarray,
) -> None:
    for i in range(first, last):
        summed = zeros(out)
        for slot in range(np.uint64(start[i]), np.uint64(start[i + 1])):
            fetch(states, ahead(other, slot))
            summed += weights[np.uint32(edge[slot])] * load(states, other[slot])
        store(out, i, summed)


@kernel
def _edge_products(
    first: int,
    last: int,
    start: np.ndarray,
    other: np.ndarray,
    edge: np.ndarray,
    own: np.ndarray,
    others: np.ndarray,
    out: np.ndarray,
) -> None:
    for i in range(first, last):
        for slot in range(start[i], start[i + 1]):
            prefetch(others, other, slot)
            out[edge[slot]] = dot(own, i, others, other[slot])
