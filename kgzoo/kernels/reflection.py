"""RREA's reflection aggregate (Eq. 14 to 16) with no tensor of edges × width.

For an edge j → i with unit normal r, let s = h_j·r. The message is h_j − k·s·r, where k is 2 for a
reflection and 0 without. Its logit is v·h_j − k·s·(v·r) + bias_r; the receiver's own term is the
same for all its edges and cancels in the softmax.
"""

import numpy as np

from kgzoo.kernels.compiling import kernel
from kgzoo.kernels.edges import Edges, Index
from kgzoo.kernels.rows import (
    add_scaled,
    balanced_bounds,
    buffer,
    clear,
    dot,
    even_bounds,
    in_parallel,
    prefetch,
)

SHARE, PROJECTION = 0, 1
"""The columns of what the forward pass keeps for each edge: α and s."""


class Reflection:
    """Forward and backward passes over `edges`, each of which has one of `kinds`."""

    def __init__(self, edges: Edges, kinds: np.ndarray, reflect: bool) -> None:
        self.edges, self.strength = edges, np.float32(2 if reflect else 0)
        self.incoming_kinds = kinds[edges.by_receiver.edge].astype(np.int32)
        self.outgoing_kinds = kinds[edges.by_sender.edge].astype(np.int32)

    def forward(
        self, states: np.ndarray, normals: np.ndarray, v: np.ndarray, tilt: np.ndarray, bias: np.ndarray
    ) -> list[np.ndarray]:
        """[N, d] states, [K, d] normals, [1, d] v, and [K] v·r and bias to [N, d] sums and [edges, 2]."""
        index = self.edges.by_receiver
        out, kept = buffer(self.edges.shape[0], states.shape[1]), buffer(len(index.edge), 2)
        graph = (index, self.incoming_kinds, self.strength)
        in_parallel(_forward, balanced_bounds(index.start), *graph, states, normals, v, tilt, bias, out, kept)
        return [out, kept]

    def backward(
        self,
        upstream: np.ndarray,
        states: np.ndarray,
        normals: np.ndarray,
        v: np.ndarray,
        tilt: np.ndarray,
        bias: np.ndarray,
        out: np.ndarray,
        kept: np.ndarray,
    ) -> list[np.ndarray]:
        """The gradients of the five inputs of `forward`."""
        index = self.edges.by_sender
        expected, active = buffer(len(out)), np.empty(len(out), np.bool_)
        in_parallel(_summarise, even_bounds(len(out)), upstream, out, expected, active)
        d_states = buffer(*states.shape)
        graph = (index, self.outgoing_kinds, self.strength)
        inputs = (states, normals, v, tilt, kept, upstream, expected, active)
        totals, *others = in_parallel(_backward, balanced_bounds(index.start), *graph, *inputs, d_states)
        for parts in others:
            for total, part in zip(totals, parts, strict=True):
                total += part
        return [d_states, *totals]


@kernel
def _forward(
    first: int,
    last: int,
    index: Index,
    kinds: np.ndarray,
    strength: np.float32,
    states: np.ndarray,
    normals: np.ndarray,
    v: np.ndarray,
    tilt: np.ndarray,
    bias: np.ndarray,
    out: np.ndarray,
    kept: np.ndarray,
) -> None:
    start, sender, edge = index
    for i in range(first, last):
        highest = np.float32(-np.inf)
        for slot in range(start[i], start[i + 1]):
            prefetch(states, sender, slot)
            prefetch(normals, kinds, slot)
            j, r = sender[slot], kinds[slot]
            s, logit = np.float32(0), np.float32(0)
            for c in range(states.shape[1]):
                s += states[j, c] * normals[r, c]
                logit += states[j, c] * v[0, c]
            logit += bias[r] - strength * s * tilt[r]
            kept[edge[slot], SHARE], kept[edge[slot], PROJECTION] = logit, s
            highest = max(highest, logit)
        total = np.float32(0)
        for slot in range(start[i], start[i + 1]):
            kept[edge[slot], SHARE] = np.exp(kept[edge[slot], SHARE] - highest)
            total += kept[edge[slot], SHARE]
        clear(out, i)
        for slot in range(start[i], start[i + 1]):
            j, r, e = sender[slot], kinds[slot], edge[slot]
            share = kept[e, SHARE] = kept[e, SHARE] / total
            along = strength * share * kept[e, PROJECTION]
            for c in range(states.shape[1]):
                out[i, c] += share * states[j, c] - along * normals[r, c]


@kernel
def _summarise(
    first: int, last: int, upstream: np.ndarray, out: np.ndarray, expected: np.ndarray, active: np.ndarray
) -> None:
    """g_i·o_i for the softmax's gradient, and which rows have any gradient: the others are skipped."""
    for i in range(first, last):
        active[i] = dot(upstream, i, upstream, i) != 0
        expected[i] = dot(upstream, i, out, i) if active[i] else 0


@kernel
def _backward(
    first: int,
    last: int,
    index: Index,
    kinds: np.ndarray,
    strength: np.float32,
    states: np.ndarray,
    normals: np.ndarray,
    v: np.ndarray,
    tilt: np.ndarray,
    kept: np.ndarray,
    upstream: np.ndarray,
    expected: np.ndarray,
    active: np.ndarray,
    d_states: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    start, receiver, edge = index
    d_normals, d_v = np.zeros(normals.shape, np.float32), np.zeros(v.shape, np.float32)
    d_tilt, d_bias = np.zeros(len(tilt), np.float32), np.zeros(len(tilt), np.float32)
    for j in range(first, last):
        clear(d_states, j)
        d_logits = np.float32(0)
        for slot in range(start[j], start[j + 1]):
            if active[receiver[min(slot + 4, len(receiver) - 1)]]:
                prefetch(upstream, receiver, slot)
                prefetch(kept, edge, slot)
            i, r = receiver[slot], kinds[slot]
            if not active[i]:
                continue
            share, s = kept[edge[slot], SHARE], kept[edge[slot], PROJECTION]
            on_state, on_normal = np.float32(0), np.float32(0)
            for c in range(states.shape[1]):
                on_state += upstream[i, c] * states[j, c]
                on_normal += upstream[i, c] * normals[r, c]
            d_logit = share * (on_state - strength * s * on_normal - expected[i])
            d_s, along = -strength * (share * on_normal + tilt[r] * d_logit), strength * share * s
            for c in range(states.shape[1]):
                d_states[j, c] += share * upstream[i, c] + d_s * normals[r, c]
            for c in range(states.shape[1]):
                d_normals[r, c] += d_s * states[j, c] - along * upstream[i, c]
            d_tilt[r] -= strength * s * d_logit
            d_bias[r] += d_logit
            d_logits += d_logit
        add_scaled(d_states, j, d_logits, v, 0)
        add_scaled(d_v, 0, d_logits, states, j)
    return d_normals, d_v, d_tilt, d_bias
