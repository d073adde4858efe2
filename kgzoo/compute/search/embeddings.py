"""A vector for each entity."""

from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

import numpy as np

from kgzoo.errors import KgzooError, unknown

Metric = Literal["cosine", "l1", "l2"]


@dataclass(frozen=True, eq=False)
class Embeddings:
    """Entity vectors, and how they are to be compared.

    Args:
        vectors: one float32 row for each entity of a pair, in its numbering.
        metric: `cosine`, `l1` or `l2`, the distance of the `nearest` decoder.
        name_width: how many of the last columns come from names alone.
        trust: scales the say that the other columns have in a consensus.
        relations: for the `datti` decoder, a row for each relation and then one for each inverse.
        name_trust: scales the say that the names' columns have in a consensus.
        pairs: [P, 2] left and right entities that the model scores itself. The `nearest` decoder ranks them
            by `pair_scores`, and after them all others by their cosine.
        pair_scores: their [P] scores, which must not be negative.

    Example:
        >>> pair = kgzoo.load_dataset()
        >>> constant = kgzoo.Embeddings(np.ones((pair.entity_count, 4)), "l1")
        >>> round(kgzoo.evaluate(constant, pair)["hits@1"] * len(pair.test), 6)
        1.0
    """

    vectors: np.ndarray
    metric: Metric = "cosine"
    name_width: int = 0
    trust: float = 1.0
    relations: np.ndarray | None = None
    name_trust: float = 1.0
    pairs: np.ndarray | None = None
    pair_scores: np.ndarray | None = None


def checked_embeddings(given: Any, entity_count: int, subject: str) -> Embeddings:
    """A user's vectors, or `Embeddings`, as finite float32 rows."""
    embeddings = given if isinstance(given, Embeddings) else Embeddings(given)
    try:
        vectors = np.ascontiguousarray(embeddings.vectors, np.float32)
    except (TypeError, ValueError):
        raise KgzooError(f"{subject} must be an array of numbers, not {type(given).__name__}.") from None
    if vectors.ndim != 2 or len(vectors) != entity_count or not vectors.size:
        raise KgzooError(
            f"{subject} must have the shape [{entity_count}, d], not {list(vectors.shape)}: one row for each "
            "of `pair.entities`, the left graph's first."
        )
    if not np.isfinite(vectors).all():
        raise KgzooError(f"{subject} must be finite, but there is a NaN or an infinity. Check the training.")
    if embeddings.metric not in get_args(Metric):
        raise unknown("metric", embeddings.metric, get_args(Metric))
    return replace(embeddings, vectors=vectors)
