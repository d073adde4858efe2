"""Shape similarity: do two graphs' vectors keep the same distances among themselves?"""

import numpy as np

from kgzoo.evaluation.ranks import checked_test_links
from kgzoo.graph.pair import GraphPair
from kgzoo.search.embeddings import unit

SAMPLED_LINKS = 2000


def sample_links(pair: GraphPair, most: int) -> np.ndarray:
    """Test links in a fixed random order."""
    return np.random.default_rng(0).permutation(checked_test_links(pair))[:most]


def shape_similarity(vectors: np.ndarray, pair: GraphPair) -> dict[str, float | None]:
    """RREA's Eq. 7 on unit vectors, by cosine and by L2 distance: 0 for one shape, about 1 if unrelated.

    It is Σ|d(aᵢ, aⱼ) − d(bᵢ, bⱼ)| over pairs of test links (a, b), divided by the same sum with each bⱼ
    replaced by another link's end. It is None where all distances are equal.
    """
    ends = [unit(vectors[side].astype(np.float64)) for side in sample_links(pair, SAMPLED_LINKS).T]
    cosine = [(1 - rows @ rows.T).clip(0).round(12) for rows in ends]
    others = ~np.eye(len(ends[0]), dtype=bool)
    compared = others & np.roll(others, 1, axis=1)

    def ratio(left: np.ndarray, right: np.ndarray) -> float | None:
        aligned, random = (np.abs(left - b)[compared].sum() for b in (right, np.roll(right, 1, axis=1)))
        return float(aligned / random) if random else None

    return {"shape_cosine": ratio(*cosine), "shape_l2": ratio(*np.sqrt(cosine))}
