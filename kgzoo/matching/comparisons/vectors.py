"""The cosines of a model's own vectors, and of the name vectors that it carries."""

import numpy as np

from kgzoo.arrays import unit
from kgzoo.compute.kernels.consensus import pair_products
from kgzoo.compute.search.shortlist import shortlist
from kgzoo.matching.comparisons import topics
from kgzoo.matching.comparisons.base import Feature, Round, Search, Signal, Values, no_pairs

EMBEDDINGS = Feature(
    "vectors.embeddings",
    "embeddings",
    5.0,
    "near vectors of the model",
    is_calibrated=True,
    topic=topics.MODEL,
)
NAME_VECTORS = Feature(
    "vectors.name_vectors",
    "names",
    12.0,
    "near name vectors",
    topic=topics.NAMES,
)


class Vectors(Signal):
    features = (EMBEDDINGS, NAME_VECTORS)

    def shortlist(self, search: Search) -> np.ndarray:
        found = [no_pairs()]
        for feature, vectors in search.once(_channels).items():
            # Trained vectors hold matches that no neighbour proposes, so a wider search pays.
            is_trained = feature is EMBEDDINGS and search.embeddings.trust >= 1
            found.append(
                shortlist(vectors, search.pools, search.effort.widened() if is_trained else search.effort)
            )
        return np.concatenate(found, axis=1)

    def measure(self, pairs: np.ndarray, so_far: Round) -> Values:
        search = so_far.search
        cosines = {
            feature: pair_products(vectors, pairs) for feature, vectors in search.once(_channels).items()
        }
        trust = {EMBEDDINGS: search.embeddings.trust, NAME_VECTORS: search.embeddings.name_trust}
        return {feature: np.float32(trust[feature]) * cosine for feature, cosine in cosines.items()}


def _channels(search: Search) -> dict[Feature, np.ndarray]:
    vectors = search.embeddings.vectors
    trained, names = np.split(vectors, [vectors.shape[1] - search.embeddings.name_width], axis=1)
    return {
        feature: _centred(part)
        for feature, part in ((EMBEDDINGS, trained), (NAME_VECTORS, names))
        if part.size
    }


def _centred(vectors: np.ndarray) -> np.ndarray:
    """Centring puts any model's cosines on one scale. A zero row stays zero."""
    present = np.asarray(vectors.any(1))
    mean = (vectors.sum(0, dtype=np.float64) / max(1, present.sum())).astype(np.float32)
    centred = np.subtract(vectors, mean, np.zeros(vectors.shape, np.float32), where=present[:, None])
    return unit(centred, in_place=True)
