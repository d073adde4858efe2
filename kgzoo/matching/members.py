"""Pairs among the members of clusters, in a number that grows with the members and not with their square."""

import numpy as np
import scipy.sparse as sp

from kgzoo.arrays import numbered, starts
from kgzoo.graph.fields import NAME, fields_of, has_subject
from kgzoo.graph.graph import described
from kgzoo.graph.union import OneGraph
from kgzoo.matching.comparisons.base import distinct_pairs, no_pairs
from kgzoo.matching.comparisons.neighbourhoods import Neighbourhoods

FULLY_BELIEVED = 32
"""In a larger cluster, only some of the pairs are evidence for their neighbours."""


def shuffled(count: int) -> np.ndarray:
    """[N] The one random order by which ties are broken."""
    return np.random.default_rng(0).permutation(count)


def by_first_member(labels: np.ndarray) -> np.ndarray:
    """The same clusters, each named by its first member."""
    _, first, places = np.unique(labels, return_index=True, return_inverse=True)
    return first[places]


def ring_pairs(labels: np.ndarray, steps: int = 1) -> np.ndarray:
    """[2, P] Each entity with the next few of its cluster, when that stands in a shuffled ring."""
    ring = np.lexsort((shuffled(len(labels)), labels))
    first, sizes = starts(labels, len(labels))[labels[ring]], np.bincount(labels)[labels[ring]]
    found = [no_pairs()]
    for step in range(1, steps + 1):
        places = np.flatnonzero(sizes >= 2 * step)
        later = first[places] + (places - first[places] + step) % sizes[places]
        found.append(np.sort(ring[np.array([places, later])], axis=0))
    return distinct_pairs(found, len(labels))


def equal_records(union: OneGraph) -> np.ndarray:
    """[2, P] Pairs that connect the entities with the same values, types and edges, or with the same subject.

    Records of nothing but placeholders are not equal.
    """
    graph, rng = union.left, np.random.default_rng(0)
    sums, says_something = np.zeros(len(graph), np.uint64), np.zeros(len(graph), bool)
    statements = [(column.owners, column.values) for column in described(graph).values.values()]
    statements.append((union.edges[:, 0], np.unique(union.edges[:, 1:], axis=0, return_inverse=True)[1]))
    typed = np.array([graph.position[entity] for entity, _ in graph.types], int)
    statements.append((typed, numbered([kind for _, kind in graph.types])[0]))
    if has_subject(graph):
        statements = [(field.owners, field.values) for field in fields_of(graph) if field.predicate == NAME]
    for owners, items in statements:
        # A sum of random numbers identifies a set.
        np.add.at(sums, owners, rng.integers(2**64, size=items.max(initial=0) + 1, dtype=np.uint64)[items])
    for field in fields_of(graph):
        says_something[field.owners] |= field.predicate == NAME or not has_subject(graph)
    pairs = np.array([by_first_member(sums), np.arange(len(graph))])
    return pairs[:, says_something & np.not_equal(*pairs)]


def beliefs_of(labels: np.ndarray, weighed: np.ndarray, graph: Neighbourhoods) -> sp.csr_array:
    """[N, N] Each entity is itself and others of its cluster, at least those it was `weighed` with."""
    entities, inside = np.arange(graph.count), [weighed[:, np.equal(*labels[weighed])]]
    if len(graph.own):
        inside.append(ring_pairs(labels, FULLY_BELIEVED // 2))
    pairs = distinct_pairs(inside, graph.count)
    ends = np.c_[pairs, pairs[::-1], np.array([entities, entities])]
    return sp.csr_array((np.ones(ends.shape[1], np.float32), tuple(ends)), (graph.count, graph.count))


def couples_of(labels: np.ndarray, graph: Neighbourhoods) -> np.ndarray:
    """One-to-one [links, 2] within clusters. What both of a couple point to is its own partner."""
    order = np.argsort(labels, kind="stable")
    first, sizes = starts(labels, graph.count)[labels[order]], np.bincount(labels)[labels[order]]
    places = np.flatnonzero(np.arange(graph.count) - first < sizes // 2)
    couples = np.c_[order[places], order[places + (sizes[places] + 1) // 2]]
    partners = np.full(graph.count, -1)
    partners[couples] = couples[:, ::-1]
    slots = np.flatnonzero((partners[graph.own] >= 0) & (partners[graph.other] < 0))
    is_shared = graph.find(partners[graph.own[slots]], graph.other[slots]) >= 0
    shared = np.unique(graph.other[slots[is_shared]])
    return np.r_[couples, np.c_[shared, shared]]
