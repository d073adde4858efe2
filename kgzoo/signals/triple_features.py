"""What surrounds an entity, as products of relation and entity vectors. LightEA and DATTI share it."""

import numpy as np
import scipy.sparse as sp

from kgzoo.graph.arrays import unique_rows
from kgzoo.kernels.edges import index_by, weighted_sum
from kgzoo.search.embeddings import unit

COORDINATES_AT_ONCE = 64
"""One wide product with the entities is much faster than many narrow ones."""


def triple_features(
    edges: np.ndarray, entities: np.ndarray, relations: np.ndarray, block: int, rng: np.random.Generator
) -> np.ndarray:
    """[N, k·block]: for each coordinate c, F_i^c = Σ r_c · e_j·P_c over the edges (i, j, r).

    `edges` is [E, 3], `entities` [N, d] and `relations` [R, k]. Each P_c is a random [d, block] projection.
    """
    receivers, senders, kinds = edges.T
    index, coordinates = index_by(receivers, senders, len(entities)), np.ascontiguousarray(relations.T)
    features = np.empty((len(entities), len(coordinates), block), np.float32)
    for first in range(0, len(coordinates), COORDINATES_AT_ONCE):
        some = coordinates[first : first + COORDINATES_AT_ONCE]
        projected = entities @ np.hstack([projection(entities.shape[1], block, rng) for _ in some])
        for place, (weights, own) in enumerate(
            zip(some, np.hsplit(projected, len(some)), strict=True), first
        ):
            features[:, place] = weighted_sum(index, weights[kinds], np.ascontiguousarray(own))
    return features.reshape(len(entities), -1)


def projection(rows: int, width: int, rng: np.random.Generator) -> np.ndarray:
    """[rows, width] random unit vectors."""
    return unit(rng.standard_normal((rows, width), np.float32), in_place=True)


def incidence(cells: np.ndarray, shape: tuple[int, int]) -> sp.csr_array:
    """A one at each of the [n, 2] cells, however often it is listed."""
    distinct = unique_rows(cells)
    return sp.csr_array((np.ones(len(distinct), np.float32), tuple(distinct.T)), shape)
