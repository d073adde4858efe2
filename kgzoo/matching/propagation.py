"""Label propagation in the manner of LightEA: each match gives its two ends one random vector."""

import numpy as np
import scipy.sparse as sp

from kgzoo.kernels.edges import index_by, weighted_sum
from kgzoo.matching.neighbourhoods import Neighbourhoods
from kgzoo.matching.scorer import unit


class _Product:
    """A fixed sparse matrix that multiplies tables on all cores."""

    def __init__(self, rows: np.ndarray, columns: np.ndarray, values: np.ndarray, count: int) -> None:
        self.index, self.values = index_by(rows, columns, count), values.astype(np.float32)

    def __matmul__(self, table: np.ndarray) -> np.ndarray:
        return weighted_sum(self.index, self.values, table)


class Propagation:
    def __init__(self, graph: Neighbourhoods) -> None:
        self.graph = graph
        self.spread = _Product(
            graph.own, graph.other, graph.weight / np.log(2 + graph.degree[graph.other]), graph.count
        )
        profiles = sp.coo_array(graph.profiles)
        entity, relation = profiles.coords
        rarity = np.log(graph.count / np.bincount(relation)[relation]) * np.sqrt(1 + np.log(profiles.data))
        self.to_relations = _Product(relation, entity, np.ones(len(entity)), graph.relation_count)
        self.to_entities = _Product(entity, relation, rarity, graph.count)

    def views(self, links: np.ndarray, width: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
        """[N, width] rows of at most unit length: the matches one and two hops away, and the profile.

        An entity's profile sums its relations' labels, each made of the labels of those that have it.
        """
        graph, spread = self.graph, self.spread
        labels = np.zeros((graph.count, width), np.float32)
        labels[links] = unit(rng.random((len(links), width), np.float32) - np.float32(0.5))[:, None]
        one = spread @ labels
        lengths = np.sqrt(np.einsum("ij,ij->i", one, one))
        scale = np.divide(1, lengths, np.zeros_like(lengths), where=lengths > 0)
        one *= scale[:, None]
        # An entity's own label returns after two hops, and would let a match confirm itself.
        echo = graph.total(spread.values * scale[graph.other] * spread.values[graph.reverse])
        two = spread @ one
        two -= echo[:, None] * labels
        two /= np.sqrt(np.einsum("ij,ij->i", two, two) + np.float32(1e-4))[:, None]
        profile = unit(self.to_entities @ unit(self.to_relations @ labels))
        return {"one hop": one, "two hops": two, "profile": profile}
