"""Where a model goes wrong: by the entities' degree, and link by link."""

from itertools import pairwise
from typing import Any

import numpy as np

from kgzoo.evaluation.ranks import Ranks, rank
from kgzoo.graph.pair import GraphPair
from kgzoo.search.score_matrix import ScoreMatrix

DEGREE_BOUNDS = (0, 2, 4, 8, 16, 32)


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
