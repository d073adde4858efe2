"""Label propagation in the manner of LightEA: each match gives its two ends one random vector."""

from collections.abc import Iterator

import numpy as np
import scipy.sparse as sp

from kgzoo.arrays import distinct_numbers, unit
from kgzoo.compute.kernels.edges import index_by, weighted_sum
from kgzoo.matching.comparisons.neighbourhoods import Neighbourhoods

ROWS_AT_ONCE = 4096
"""So many stay in the cache."""


class _Product:
    """A fixed sparse matrix that multiplies tables on all cores."""

    def __init__(self, rows: np.ndarray, columns: np.ndarray, values: np.ndarray, count: int) -> None:
        self.index, self.values = index_by(rows, columns, count), values.astype(np.float32)

    def __matmul__(self, table: np.ndarray) -> np.ndarray:
        return weighted_sum(self.index, self.values, table)

    def through(self, owners: np.ndarray, codes: np.ndarray) -> np.ndarray:
        """The product with `codes[owners]`, which is never formed."""
        return weighted_sum(self.index._replace(other=owners[self.index.other]), self.values, codes)


class Propagation:
    def __init__(self, graph: Neighbourhoods) -> None:
        self.count, self.own = graph.count, graph.own
        self.spread = _Product(
            graph.own, graph.other, graph.weight / np.log(2 + graph.degree[graph.other]), graph.count
        )
        self.round_trip = self.spread.values * self.spread.values[graph.reverse]
        profiles = sp.coo_array(graph.profiles)
        entity, relation = profiles.coords
        rarity = np.log(graph.count / np.bincount(relation)[relation]) * np.sqrt(1 + np.log(profiles.data))
        self.to_relations = _Product(relation, entity, np.ones(len(entity)), graph.relation_count)
        self.to_entities = _Product(entity, relation, rarity, graph.count)

    def views(self, links: np.ndarray, width: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
        """[N, width] rows of at most unit length: the profile, and the matches one and two hops away.

        An entity's profile sums its relations' labels, each made of the labels of those that have it.
        The views come one at a time, since each takes gigabytes on a large graph.
        """
        count, spread = self.count, self.spread
        codes = np.zeros((len(links) + 1, width), np.float32)
        rng.random(dtype=np.float32, out=codes[:-1])
        codes[:-1] -= np.float32(0.5)
        unit(codes, in_place=True)
        owners = np.full(count, len(links), np.int32)
        owners[links] = np.arange(len(links))[:, None]
        yield unit(self.to_entities @ unit(self.to_relations.through(owners, codes)), in_place=True)
        one = spread.through(owners, codes)
        lengths = np.sqrt(np.einsum("ij,ij->i", one, one))
        scale = np.divide(1, lengths, np.zeros_like(lengths), where=lengths > 0)
        one *= scale[:, None]
        yield one
        two = spread @ one
        del one
        # An entity's own label returns after two hops, and would let a match confirm itself.
        echo = np.bincount(self.own, self.round_trip * scale[spread.index.other], count).astype(np.float32)
        for ends in np.array_split(distinct_numbers(links), 1 + links.size // ROWS_AT_ONCE):
            two[ends] -= echo[ends, None] * codes[owners[ends]]
        two /= np.sqrt(np.einsum("ij,ij->i", two, two) + np.float32(1e-4))[:, None]
        yield two
