"""TransEdge's gaps ‖h + ψ − t‖², where ψ is the relation, projected by the head and the tail.

`parts` holds what an entity adds to the projection's normal as a head, and beside that as a tail. The normal
is w = tanh(head's part + tail's part), and ψ is r − (r·w / w·w)·w at length 1.
"""

import numpy as np

from kgzoo.compute.kernels.compiling import inlined, kernel
from kgzoo.compute.kernels.rows import buffer, clear, decay, even_bounds, in_parallel, prefetch

TINY = np.float32(1e-12)
"""The least squared length that is divided by."""


def sizes(entities: np.ndarray, parts: np.ndarray, relations: np.ndarray, triples: np.ndarray) -> np.ndarray:
    """[N, d], [N, 2d], [R, d] and [3, P] heads, relations and tails to [P]."""
    out = buffer(triples.shape[1])
    in_parallel(_sizes, even_bounds(len(out)), entities, parts, relations, *triples, out)
    return out


def gradients(
    upstream: np.ndarray, entities: np.ndarray, parts: np.ndarray, relations: np.ndarray, triples: np.ndarray
) -> list[np.ndarray]:
    """The gradients of `sizes` at the three tables. Each thread writes its own entities' rows only."""
    found, bounds = [buffer(*entities.shape), buffer(*parts.shape)], even_bounds(len(entities), len(upstream))
    of_relations = in_parallel(_gradient, bounds, entities, parts, relations, *triples, upstream, *found)
    return [*found, np.sum(of_relations, axis=0)]


@inlined
def _project(
    as_head: np.ndarray, relation: np.ndarray, as_tail: np.ndarray, normal: np.ndarray, edge: np.ndarray
) -> tuple[np.float32, np.float32, np.float32]:
    """Fill in w and ψ before its scaling. Returns w·w, r·w / w·w, and that scale."""
    one, width = np.float32(1), len(relation)
    square, along, edge_square = np.float32(0), np.float32(0), np.float32(0)
    for c in range(width):
        summed = as_head[c] + as_tail[c]
        small = decay(abs(summed + summed))
        normal[c] = np.copysign((one - small) / (one + small), summed)
        square += normal[c] * normal[c]
        along += normal[c] * relation[c]
    square = max(square, TINY)
    along /= square
    for c in range(width):
        edge[c] = relation[c] - along * normal[c]
        edge_square += edge[c] * edge[c]
    return square, along, one / np.sqrt(max(edge_square, TINY))


@kernel
def _sizes(
    first: int,
    last: int,
    entities: np.ndarray,
    parts: np.ndarray,
    relations: np.ndarray,
    heads: np.ndarray,
    kinds: np.ndarray,
    tails: np.ndarray,
    out: np.ndarray,
) -> None:
    normal, edge = np.empty_like(relations[0]), np.empty_like(relations[0])
    for p in range(first, last):
        _prefetch(entities, parts, heads, tails, p)
        h, t, total = heads[p], tails[p], np.float32(0)
        _, _, scale = _project(parts[h], relations[kinds[p]], parts[t, len(edge) :], normal, edge)
        for c in range(len(edge)):
            gap = entities[h, c] + scale * edge[c] - entities[t, c]
            total += gap * gap
        out[p] = total


@kernel
def _gradient(
    first: int,
    last: int,
    entities: np.ndarray,
    parts: np.ndarray,
    relations: np.ndarray,
    heads: np.ndarray,
    kinds: np.ndarray,
    tails: np.ndarray,
    upstream: np.ndarray,
    of_entities: np.ndarray,
    of_parts: np.ndarray,
) -> np.ndarray:
    """Returns the relations' gradient from the triples whose head is this thread's."""
    width, of_relations = relations.shape[1], np.zeros_like(relations)
    normal, edge, at_gap, at_relation, at_sum = np.empty((5, width), np.float32)
    for i in range(first, last):
        clear(of_entities, i)
        clear(of_parts, i)
    for p in range(len(upstream)):
        h, r, t = heads[p], kinds[p], tails[p]
        if upstream[p] == 0 or not (first <= h < last or first <= t < last):
            continue
        square, along, scale = _project(parts[h], relations[r], parts[t, width:], normal, edge)
        on_edge, on_normal, weight = np.float32(0), np.float32(0), upstream[p] + upstream[p]
        for c in range(width):
            at_gap[c] = weight * (entities[h, c] + scale * edge[c] - entities[t, c])
            on_edge += at_gap[c] * edge[c]
            on_normal += at_gap[c] * normal[c]
        on_edge *= scale * scale
        on_normal /= square
        for c in range(width):
            at_relation[c] = scale * (at_gap[c] - on_edge * edge[c] - on_normal * normal[c])
            at_normal = -along * at_relation[c] - scale * on_normal * edge[c]
            at_sum[c] = at_normal * (np.float32(1) - normal[c] * normal[c])
        if first <= h < last:
            _add(of_entities[h], np.float32(1), at_gap)
            _add(of_parts[h], np.float32(1), at_sum)
            _add(of_relations[r], np.float32(1), at_relation)
        if first <= t < last:
            _add(of_entities[t], np.float32(-1), at_gap)
            _add(of_parts[t, width:], np.float32(1), at_sum)
    return of_relations


@inlined
def _prefetch(entities: np.ndarray, parts: np.ndarray, heads: np.ndarray, tails: np.ndarray, p: int) -> None:
    for table in (entities, parts):
        prefetch(table, heads, p)
        prefetch(table, tails, p)


@inlined
def _add(row: np.ndarray, factor: np.float32, values: np.ndarray) -> None:
    for c in range(len(values)):
        row[c] += factor * values[c]
