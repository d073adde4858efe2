"""RREA's reflection aggregate (Eq. 14 to 16) with no tensor of edges × width.

For an edge j → i with unit normal r, let s = h_j·r. The message is h_j − k·s·r, where k is 2 for a
reflection and 0 without. Its logit is v·h_j − k·s·(v·r) + u·r; the receiver's own term is the
same for all its edges and cancels in the softmax.
"""

import numpy as np

from kgzoo.compute.kernels.compiling import kernel
from kgzoo.compute.kernels.edges import Edges, Index
from kgzoo.compute.kernels.rows import ahead, balanced_bounds, buffer, decay, even_bounds, in_parallel
from kgzoo.compute.kernels.vectors import by_rows, fetch, load, store, total, zeros

V, U = 0, 1
"""The rows of the attention: its parts for the message and for the relation."""
SHARE, PROJECTION = 0, 1
"""The columns of what the forward pass keeps for each edge: α and s."""
TILT, BIAS, SHRINKING = 0, 1, 2
"""And for each relation: v·r, u·r, and the factor that gives it length 1."""


class Reflection:
    """Forward and backward passes over `edges`, each of which has one of `kinds`."""

    def __init__(self, edges: Edges, kinds: np.ndarray, reflect: bool) -> None:
        self.edges, self.strength = edges, np.float32(2 if reflect else 0)
        self.incoming_kinds = kinds[edges.by_receiver.edge].astype(np.int32)
        self.outgoing_kinds = kinds[edges.by_sender.edge].astype(np.int32)

    def forward(self, states: np.ndarray, relations: np.ndarray, attention: np.ndarray) -> list[np.ndarray]:
        """[N, d] states, [K, d] relations and [2, d] attention to [N, d] sums, and what `backward` needs."""
        index = self.edges.by_receiver
        out, of_edges = buffer(self.edges.shape[0], states.shape[1]), buffer(len(index.edge), 2)
        normals, of_relations = buffer(*relations.shape), buffer(len(relations), 3)
        _normalise(*map(by_rows, (relations, attention, normals)), of_relations)
        graph = (index, self.incoming_kinds, self.strength)
        tables = map(by_rows, (states, normals, attention, out))
        in_parallel(_forward, balanced_bounds(index.start), *graph, *tables, of_edges, of_relations)
        return [out, normals, of_edges, of_relations]

    def backward(
        self,
        upstream: np.ndarray,
        states: np.ndarray,
        attention: np.ndarray,
        out: np.ndarray,
        normals: np.ndarray,
        of_edges: np.ndarray,
        of_relations: np.ndarray,
    ) -> list[np.ndarray]:
        """The gradients of the three inputs of `forward`."""
        index, d_states = self.edges.by_sender, buffer(*states.shape)
        expected, active = buffer(len(out)), np.empty(len(out), np.bool_)
        in_parallel(_summarise, even_bounds(len(out)), by_rows(upstream), by_rows(out), expected, active)

        def sweep(first: int, last: int) -> list[np.ndarray]:
            """Any sender may touch any relation, so each thread has sums of its own."""
            sums = [buffer(*table.shape) for table in (normals, attention, of_relations)]
            for table in sums:
                table.fill(0)
            graph = (index, self.outgoing_kinds, self.strength)
            tables = map(by_rows, (states, normals, attention, upstream, d_states, *sums[:2]))
            _backward(first, last, *graph, *tables, sums[2], of_edges, of_relations, expected, active)
            return sums

        sums, *others = in_parallel(sweep, balanced_bounds(index.start))
        for parts in others:
            for table, part in zip(sums, parts, strict=True):
                table += part
        _through_normalising(*map(by_rows, (normals, attention, *sums[:2])), of_relations, sums[2])
        return [d_states, *sums[:2]]


@kernel
def _normalise(
    relations: np.ndarray, attention: np.ndarray, normals: np.ndarray, of_relations: np.ndarray
) -> None:
    for r in range(len(relations)):
        relation = load(relations, r)
        of_relations[r, SHRINKING] = 1 / np.sqrt(max(total(relation * relation), 1e-12))
        normal = of_relations[r, SHRINKING] * relation
        of_relations[r, TILT] = total(normal * load(attention, V))
        of_relations[r, BIAS] = total(normal * load(attention, U))
        store(normals, r, normal)


@kernel
def _forward(
    first: int,
    last: int,
    index: Index,
    kinds: np.ndarray,
    strength: np.float32,
    states: np.ndarray,
    normals: np.ndarray,
    attention: np.ndarray,
    out: np.ndarray,
    of_edges: np.ndarray,
    of_relations: np.ndarray,
) -> None:
    start, sender, edge = index
    for i in range(first, last):
        slots, highest = range(np.uint64(start[i]), np.uint64(start[i + 1])), np.float32(-np.inf)
        for slot in slots:
            fetch(states, ahead(sender, slot))
            fetch(normals, ahead(kinds, slot))
            state, r, e = load(states, sender[slot]), np.uint32(kinds[slot]), np.uint32(edge[slot])
            s = total(state * load(normals, r))
            logit = total(state * load(attention, V))
            logit += of_relations[r, BIAS] - strength * s * of_relations[r, TILT]
            of_edges[e, SHARE], of_edges[e, PROJECTION] = logit, s
            highest = max(highest, logit)
        summed, weights = zeros(out), np.float32(0)
        for slot in slots:
            e = np.uint32(edge[slot])
            weight = of_edges[e, SHARE] = decay(highest - of_edges[e, SHARE])
            weights += weight
            summed += weight * load(states, sender[slot])
            summed -= strength * weight * of_edges[e, PROJECTION] * load(normals, kinds[slot])
        scale = np.float32(1) / weights if len(slots) else np.float32(0)
        for slot in slots:
            of_edges[np.uint32(edge[slot]), SHARE] *= scale
        store(out, i, scale * summed)


@kernel
def _summarise(
    first: int, last: int, upstream: np.ndarray, out: np.ndarray, expected: np.ndarray, active: np.ndarray
) -> None:
    """g_i·o_i for the softmax's gradient, and which rows have any gradient: the others are skipped."""
    for i in range(first, last):
        gradient = load(upstream, i)
        active[i] = total(gradient * gradient) != 0
        expected[i] = total(gradient * load(out, i)) if active[i] else 0


@kernel
def _backward(
    first: int,
    last: int,
    index: Index,
    kinds: np.ndarray,
    strength: np.float32,
    states: np.ndarray,
    normals: np.ndarray,
    attention: np.ndarray,
    upstream: np.ndarray,
    d_states: np.ndarray,
    d_normals: np.ndarray,
    d_attention: np.ndarray,
    d_of_relations: np.ndarray,
    of_edges: np.ndarray,
    of_relations: np.ndarray,
    expected: np.ndarray,
    active: np.ndarray,
) -> None:
    start, receiver, edge = index
    for j in range(first, last):
        state, d_state, d_logits = load(states, j), zeros(d_states), np.float32(0)
        for slot in range(np.uint64(start[j]), np.uint64(start[j + 1])):
            if active[ahead(receiver, slot)]:
                fetch(upstream, ahead(receiver, slot))
                fetch(normals, ahead(kinds, slot))
                fetch(d_normals, ahead(kinds, slot))
            i, r, e = np.uint32(receiver[slot]), np.uint32(kinds[slot]), np.uint32(edge[slot])
            if not active[i]:
                continue
            share, s = of_edges[e, SHARE], of_edges[e, PROJECTION]
            gradient, normal = load(upstream, i), load(normals, r)
            on_normal = total(gradient * normal)
            d_logit = share * (total(gradient * state) - strength * s * on_normal - expected[i])
            d_s = -strength * (share * on_normal + of_relations[r, TILT] * d_logit)
            d_state += share * gradient + d_s * normal
            store(d_normals, r, load(d_normals, r) + d_s * state - strength * share * s * gradient)
            d_of_relations[r, TILT] -= strength * s * d_logit
            d_of_relations[r, BIAS] += d_logit
            d_logits += d_logit
        store(d_states, j, d_state + d_logits * load(attention, V))
        store(d_attention, V, load(d_attention, V) + d_logits * state)


@kernel
def _through_normalising(
    normals: np.ndarray,
    attention: np.ndarray,
    d_normals: np.ndarray,
    d_attention: np.ndarray,
    of_relations: np.ndarray,
    d_of_relations: np.ndarray,
) -> None:
    """The backward pass of `_normalise`. It turns `d_normals` into the gradient of the relations."""
    for r in range(len(normals)):
        normal, d_tilt, d_bias = load(normals, r), d_of_relations[r, TILT], d_of_relations[r, BIAS]
        store(d_attention, V, load(d_attention, V) + d_tilt * normal)
        store(d_attention, U, load(d_attention, U) + d_bias * normal)
        d_normal = load(d_normals, r) + d_tilt * load(attention, V) + d_bias * load(attention, U)
        store(d_normals, r, of_relations[r, SHRINKING] * (d_normal - total(d_normal * normal) * normal))
