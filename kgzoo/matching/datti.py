"""DATTI's views of an entity (Mao et al., ACL 2022): its vector, its triples, and those of its neighbours."""

import numpy as np
import scipy.sparse as sp

from kgzoo.arrays import unique_rows, unit
from kgzoo.compute.kernels.edges import index_by, weighted_sum
from kgzoo.compute.search.embeddings import Embeddings
from kgzoo.errors import KgzooError
from kgzoo.graph.pair import GraphPair, Pools

COORDINATES_AT_ONCE = 64
"""One wide product with the entities is much faster than many narrow ones."""
KEPT_SHARE = 0.02
"""The share of the entities' width that each coordinate of the relations gets, as in the release."""
MOST_BLOCK = 16
"""The release's is 15, for Dual-AMN's 768 columns. This bounds the cost for wider vectors."""
ROWS_PER_COLUMN = 8
"""With nearly as many columns as entities, whitening would make every entity unlike every other."""
SMOOTHINGS = 3
"""As in the release."""
RELATION_WIDTH = 128
"""For a model without relation vectors. It is that of Dual-AMN's."""
LEAST_VARIANCE = 1e-7
"""A direction with a smaller share of the greatest variance is rounding, which whitening would magnify."""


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


def views(embeddings: Embeddings, pair: GraphPair, pools: Pools) -> np.ndarray:
    """A row for each entity of the pools, the left first. A cosine is the mean of the five views'."""
    rng, entities, count = np.random.default_rng(0), embeddings.vectors, pair.entity_count
    relations = _relation_vectors(embeddings, pair, rng)
    # Each entity is its own neighbour, by a relation that is as untrained as in the release.
    own = relations.std() * rng.standard_normal((1, relations.shape[1]), np.float32)
    edges = np.r_[pair.edges, np.c_[np.arange(count), np.arange(count), np.full(count, len(relations))]]
    widest = min(MOST_BLOCK, count // (ROWS_PER_COLUMN * relations.shape[1]))
    block = max(1, min(widest, int(KEPT_SHARE * entities.shape[1])))
    features = triple_features(edges, entities, np.r_[relations, own], block, rng)
    features = whitened(features / np.bincount(edges[:, 0]).astype(np.float32)[:, None])

    neighbours, wanted = incidence(edges[:, :2], (count, count)), np.concatenate(pools)
    mean = sp.diags_array(1 / neighbours.sum(1)) @ neighbours
    found = [unit(entities[wanted]), unit(features[wanted])]
    for _ in range(SMOOTHINGS):
        features = mean @ features
        found.append(unit(features[wanted]))
    return np.hstack(found)


def whitened(features: np.ndarray) -> np.ndarray:
    """The left singular vectors of [N, d] features, from the [d, d] product with themselves."""
    variances, directions = np.linalg.eigh((features.T @ features).astype(np.float64))
    kept = variances > LEAST_VARIANCE * variances.max()
    return features @ (directions[:, kept] / np.sqrt(variances[kept])).astype(np.float32)


def _relation_vectors(embeddings: Embeddings, pair: GraphPair, rng: np.random.Generator) -> np.ndarray:
    """[2R, k]: the model's own, else the directions of the summed vectors of each relation's heads."""
    if embeddings.relations is not None:
        relations = np.asarray(embeddings.relations, np.float32)
        if relations.ndim != 2 or len(relations) != 2 * pair.relation_count:
            raise KgzooError(
                f"The relations' vectors must have the shape [{2 * pair.relation_count}, d], not "
                f"{list(relations.shape)}: a row for each of `pair.relations`, and then one for each inverse."
            )
        return relations
    heads = incidence(pair.edges[:, [2, 0]], (2 * pair.relation_count, pair.entity_count))
    return unit(heads @ unit(embeddings.vectors)) @ projection(
        embeddings.vectors.shape[1], RELATION_WIDTH, rng
    )
