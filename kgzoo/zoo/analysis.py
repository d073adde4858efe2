"""What `kgzoo analyze` says of a run: its mistakes, and the shape of its vectors."""

from itertools import pairwise
from typing import Any

import numpy as np

from kgzoo.arrays import unit
from kgzoo.compute.search.score_matrix import ScoreMatrix
from kgzoo.graph.pair import GraphPair
from kgzoo.matching.ranks import Ranks, checked_test_links, rank

DEGREE_BOUNDS = (0, 2, 4, 8, 16, 32)
SAMPLED_LINKS = 2000


def by_degree(matrix: ScoreMatrix, pair: GraphPair) -> list[dict[str, Any]]:
    """Scores of the test links, grouped by how many triples their sparser end has."""
    ranks, groups = rank(matrix, pair.test), []
    degrees = np.bincount(pair.edges[:, 0], minlength=pair.entity_count)[pair.test].min(1)
    for least, beyond in pairwise([*DEGREE_BOUNDS, np.inf]):
        if (inside := (least <= degrees) & (degrees < beyond)).any():
            part = Ranks(ranks.ahead[inside], ranks.tied[inside])
            name = f"{least} or more" if beyond == np.inf else f"{least} to {beyond - 1}"
            groups.append({"degree": name, "queries": len(part.ahead), **part.scores()})
    return groups


def worst_mistakes(
    matrix: ScoreMatrix, pair: GraphPair, names: list[str], count: int
) -> list[dict[str, Any]]:
    """The test links whose true partner has the most candidates ahead of it, with the one chosen."""
    ahead = rank(matrix, pair.test).ahead
    worst = np.argsort(-ahead, kind="stable")[: min(count, np.count_nonzero(ahead))]
    best = matrix.best_of(np.searchsorted(matrix.pools[0], pair.test[worst, 0]), 1).positions[:, 0]
    mistakes = []
    for link, chosen in zip(worst, matrix.pools[1][best], strict=True):
        mistake: dict[str, Any] = {"rank": int(ahead[link]) + 1}
        for role, entity in zip(("entity", "partner", "chosen"), (*pair.test[link], chosen), strict=True):
            mistake |= {role: pair.entities[entity], f"{role}_name": names[entity] or pair.entities[entity]}
        mistakes.append(mistake)
    return mistakes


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
