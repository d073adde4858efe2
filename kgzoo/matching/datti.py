"""DATTI's views of an entity (Mao et al., ACL 2022): its vector, its triples, and those of its neighbours."""

import numpy as np
import scipy.sparse as sp

from kgzoo.errors import KgzooError
from kgzoo.graph.pair import GraphPair, Pools
from kgzoo.search.embeddings import Embeddings, unit
from kgzoo.signals.triple_features import incidence, projection, triple_features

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
