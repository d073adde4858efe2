"""Both graphs as lists of neighbours, and which of their relations agree."""

from operator import attrgetter
from typing import Any, NamedTuple, Self
from weakref import WeakValueDictionary

import numpy as np
import scipy.sparse as sp

from kgzoo.arrays import spans, starts
from kgzoo.compute.kernels.consensus import Lists
from kgzoo.compute.shards import Held, apart, hold
from kgzoo.graph.pair import GraphPair, edges_of

MAX_PARALLEL = 64
"""Comparing two neighbours takes the product of their relations, so no more than these are kept."""
_IN_USE: WeakValueDictionary[tuple[int, ...], "Neighbourhoods"] = WeakValueDictionary()


def has_edges(pair: GraphPair) -> bool:
    return any(len(graph.triples) for graph in pair.graphs)


class Neighbourhoods:
    """One slot for each entity (`own`) and distinct neighbour (`other`), sorted, self-loops left out.

    A slot's relations are `relation[relation_start[slot]:relation_start[slot + 1]]`. Its `weight` is
    n^−¼, where the neighbour has n edges of the rarest of them: a country says little of a citizen.
    """

    def __init__(self, pair: GraphPair) -> None:
        self.count, self.relation_count = pair.entity_count, 2 * pair.relation_count
        self.triples = [graph.triples for graph in pair.graphs]  # While they live, their ids are theirs.
        edges = edges_of(pair).astype(np.int32)
        edges = edges[edges[:, 0] != edges[:, 1]]
        is_surplus = np.zeros(len(edges), bool)
        is_surplus[MAX_PARALLEL:] = (edges[MAX_PARALLEL:, :2] == edges[:-MAX_PARALLEL, :2]).all(1)
        receiver, sender, self.relation = (column[~is_surplus] for column in edges.T)
        del edges
        keys = self.key(receiver, sender)
        first = np.flatnonzero(np.diff(keys, prepend=-1))
        self.relation_start, self.keys = np.r_[first, len(keys)].astype(np.int32), keys[first]
        self.own, self.other = receiver[first], sender[first]
        del keys, first
        self.start = starts(self.own, self.count)
        self.degree = np.diff(self.start)
        self.reverse = np.argsort(self.key(self.other, self.own)).astype(np.int32)
        sharers = self._count_edges(sender)[sender, self.relation] if len(sender) else sender
        self.weight = self.highest(sharers**-0.25)
        del sharers
        self.norm = np.sqrt(self.total(self.weight**2)).clip(1e-3)
        self.profiles = self._count_edges(receiver).astype(np.float32)
        """How many edges of each relation an entity has."""

    def _count_edges(self, ends: np.ndarray) -> sp.csr_array:
        """[N, relations] by one end of each edge."""
        ones = np.ones(len(ends), np.int32)
        return sp.csr_array((ones, (ends, self.relation)), (self.count, self.relation_count))

    def __getstate__(self) -> dict[str, Any]:
        """The triples are here only to keep their ids, which mean nothing in another process."""
        return {name: value for name, value in vars(self).items() if name != "triples"}

    def key(self, own: np.ndarray, other: np.ndarray) -> np.ndarray:
        """One number for two entities, whose own have only 32 bits."""
        return own * np.int64(self.count) + other

    @property
    def lists(self) -> Lists:
        return Lists(self.start, self.other, self.weight)

    def total(self, values: np.ndarray) -> np.ndarray:
        """Sum a value of each slot by entity."""
        return np.bincount(self.own, values, self.count).astype(np.float32)

    def highest(self, values: np.ndarray) -> np.ndarray:
        """The highest of a value of each edge, by slot."""
        return np.maximum.reduceat(values, self.relation_start[:-1]).astype(np.float32)

    def find(self, own: np.ndarray, other: np.ndarray) -> np.ndarray:
        """The slots of the given ends, or −1 where they are not neighbours."""
        keys = self.key(own, other)
        slots = np.searchsorted(self.keys, keys)
        return np.where(self.keys[slots % len(self.keys)] == keys, slots, -1) if len(self.keys) else slots - 1

    def relations_of(self, slots: np.ndarray) -> sp.csr_array:
        """[slots, relations] indicators."""
        owners, edges = spans(self.relation_start, slots)
        return sp.csr_array(
            (np.ones(len(edges), np.float32), (owners, self.relation[edges])),
            (len(slots), self.relation_count),
        )


def neighbourhoods_of(pair: GraphPair) -> Neighbourhoods:
    """Those of the same two graphs that are in use, else new ones."""
    graphs = pair.entity_count, *(id(graph.triples) for graph in pair.graphs)
    found = _IN_USE[graphs] = _IN_USE.get(graphs) or Neighbourhoods(pair)
    return found


class Structure(NamedTuple):
    """The neighbourhoods, wherever they are held, and each entity's [N] number of neighbours."""

    lists: Held[Neighbourhoods]
    degree: np.ndarray

    @classmethod
    def of(cls, pair: GraphPair) -> Self:
        lists = hold(neighbourhoods_of, pair)
        return cls(lists, apart(attrgetter("degree"), lists))

    @property
    def entity_count(self) -> int:
        return len(self.degree)

    @property
    def has_edges(self) -> bool:
        return bool(self.degree.any())


class RelationAgreement:
    """What one-to-one [links, 2] matches say about relations, inverses included. It is sparse.

    `shared[r, r′]` counts the matched pairs of edges that carry left r and right r′. `strength` is
    √(shared / (min(n_r, n_r′) + 2)), where n counts a relation's edges between matched entities.
    `mirrored[r]` is the smoothed share of those n edges that the other graph has too.
    """

    def __init__(self, graph: Neighbourhoods, links: np.ndarray) -> None:
        partner = np.full(graph.count, -1)
        partner[links] = links[:, ::-1]
        inside = (partner[graph.own] >= 0) & (partner[graph.other] >= 0)
        slots = np.flatnonzero(inside & (graph.own < partner[graph.own]))
        mirrors = graph.find(partner[graph.own[slots]], partner[graph.other[slots]])
        left, right = graph.relations_of(slots[mirrors >= 0]), graph.relations_of(mirrors[mirrors >= 0])
        self.shared = (left.T @ right).tocsr().sorted_indices()
        counts = np.bincount(
            graph.relation[np.repeat(inside, np.diff(graph.relation_start))], minlength=graph.relation_count
        )
        fewer = np.minimum(np.repeat(counts, np.diff(self.shared.indptr)), counts[self.shared.indices])
        values = np.sqrt(self.shared.data / (fewer + 2)).astype(np.float32)
        self.strength = sp.csr_array((values, self.shared.indices, self.shared.indptr), self.shared.shape)
        found = left.sum(0) + right.sum(0)
        self.mirrored = (found + 5 * found.sum() / (counts.sum() + 2)) / (counts + 5)
