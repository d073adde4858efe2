"""Each entity's highest cosines. A run is scored among three sets of candidates, and searches only once."""

from weakref import WeakKeyDictionary

import numpy as np

from kgzoo.graph.pair import Pools
from kgzoo.kernels.best import Best
from kgzoo.search.embeddings import Embeddings
from kgzoo.search.score_matrix import ScoreFormula, ScoreMatrix, is_approximate

SPARE = 3
"""A search among all entities keeps this many times as many, so that enough lie in a part of them."""
_AMONG_ALL: WeakKeyDictionary[Embeddings, tuple[Pools, tuple[Best, Best]]] = WeakKeyDictionary()


def nearest_cosines(embeddings: Embeddings, pools: Pools, k: int, clusters_searched: int) -> list[np.ndarray]:
    """For each pool, [entities, k] cosines with the other pool, the highest first."""
    matrix = ScoreMatrix(embeddings.vectors, pools, ScoreFormula.plain("cosine", pools))
    if not is_approximate(pools) and sum(map(len, pools)) == len(embeddings.vectors):
        _AMONG_ALL[embeddings] = pools, matrix.best(SPARE * k)
    if embeddings not in _AMONG_ALL or min(matrix.shape) < k:
        return [best.scores for best in matrix.best(k, clusters_searched)]
    (left, right), (rows, columns) = _AMONG_ALL[embeddings]
    return [_among(matrix, (left, right), rows, k), _among(matrix.transposed(), (right, left), columns, k)]


def _among(matrix: ScoreMatrix, whole: Pools, best: Best, k: int) -> np.ndarray:
    """From the `best` of the `whole` pools. A row with too few of them in the matrix is searched again."""
    rows = np.searchsorted(whole[0], matrix.pools[0])
    is_inside = np.isin(whole[1], matrix.pools[1])[best.positions[rows]]
    scores = np.take_along_axis(best.scores[rows], np.argsort(~is_inside, 1, kind="stable")[:, :k], 1)
    if len(short := np.flatnonzero(is_inside.sum(1) < k)):
        scores[short] = matrix.best_of(short, k).scores
    return scores
