"""A vector for each entity."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

Metric = Literal["cosine", "l1"]


def unit(rows: np.ndarray, in_place: bool = False) -> np.ndarray:
    """Rows scaled to length 1. A zero row stays zero."""
    lengths = np.maximum(np.sqrt(np.einsum("ij,ij->i", rows, rows)), np.float32(1e-12))
    return np.divide(rows, lengths[:, None], out=rows if in_place else None)


@dataclass(frozen=True, eq=False)
class Embeddings:
    """One float32 row for each entity of a pair, and the distance that the model was published with."""

    vectors: np.ndarray
    metric: Metric = "cosine"
    name_width: int = 0
    """How many of the last columns come from names alone."""
    trust: float = 1.0
    """Scales the say that the other columns have in a consensus."""
