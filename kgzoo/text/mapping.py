"""A map between the two sides' text vectors, learned from links."""

import numpy as np

from kgzoo.arrays import unit

FOLDS = 4
"""An entity is mapped by the links of the other folds, so that no link confirms itself."""
SAMPLED_LINKS = 20_000
"""Enough for a map of a thousand columns."""
INERTIA = 2.0
"""Leaving the vectors as they are counts as this many links for each column."""
LEAST_LINKS = 100
"""Fewer would hardly move them."""


def centred(vectors: np.ndarray, *firsts: int) -> np.ndarray:
    """[N, d] unit rows, less their own side's mean, which mostly says the language. Zero rows stay so.

    The sides after the first start at the rows `firsts`.
    """
    sides = []
    for side in np.split(vectors, firsts):
        present = np.asarray(side.any(1))
        # One more row is imagined, so that a side's only text keeps its direction.
        sides.append((side - side.sum(0) / np.float32(present.sum() + 1)) * present[:, None])
    return unit(np.concatenate(sides), in_place=True)


def mapped(vectors: np.ndarray, left_count: int, links: np.ndarray) -> np.ndarray:
    """[N, d] with the left rows X turned onto their partners Y: by UVᵀ, where UΣVᵀ = XᵀY + λI."""
    if len(links) < LEAST_LINKS:
        return vectors
    links = links[:: 1 + len(links) // SAMPLED_LINKS]
    by_fold = (links[links[:, 0] % FOLDS == fold].T for fold in range(FOLDS))
    products = [vectors[left].T @ vectors[right] for left, right in by_fold]
    total, turned = sum(products, INERTIA * np.eye(vectors.shape[1], dtype=np.float32)), vectors.copy()
    for fold, product in enumerate(products):
        u, _, v_transposed = np.linalg.svd(total - product)
        turned[fold:left_count:FOLDS] = vectors[fold:left_count:FOLDS] @ (u @ v_transposed)
    return turned
