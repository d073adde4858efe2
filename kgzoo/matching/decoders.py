"""Decoders: from embeddings to a ranking of the candidates."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from weakref import WeakKeyDictionary

import numpy as np
import scipy.sparse as sp

from kgzoo.arrays import unique_rows
from kgzoo.compute.kernels.best import Best
from kgzoo.compute.search.embeddings import Embeddings
from kgzoo.compute.search.index import CLUSTERS_SEARCHED
from kgzoo.compute.search.kept_cosines import keep_cosines, kept_cosines
from kgzoo.compute.search.score_matrix import ScoreFormula, ScoreMatrix, is_approximate
from kgzoo.errors import KgzooError, unknown
from kgzoo.graph.pair import GraphPair, Pools
from kgzoo.matching.comparisons.registry import Evidence
from kgzoo.matching.consensus import MAJORITY
from kgzoo.matching.datti import views
from kgzoo.matching.rounds import reach_consensus

CSLS_NEIGHBOURS = 10
"""As in the paper that introduced it."""
CSLS_CLUSTERS_SEARCHED = SINKHORN_CLUSTERS_SEARCHED = 160
"""A missed neighbour shifts an entity's every score, so on large graphs these decoders search widely."""
SINKHORN_TEMPERATURE = 0.02
"""τ. So low a one comes near the best one-to-one assignment."""
SINKHORN_KEPT = 32
"""At that temperature, an entity's further candidates hold next to no mass."""
DATTI_KEPT = 128
"""Its views are too wide to search twice, so it keeps more candidates from one search."""
SINKHORN_ROUNDS = 15
"""Scalings of all rows and columns."""
SPARE = 3
"""A search among all entities keeps this many times as many, so that enough lie in a part of them."""
_AMONG_ALL: WeakKeyDictionary[Embeddings, tuple[Pools, tuple[Best, Best]]] = WeakKeyDictionary()


def nearest(embeddings: Embeddings, pair: GraphPair, pools: Pools) -> ScoreFormula:
    """Rank by the model's own distance, or by its own scores of pairs."""
    if embeddings.pairs is None:
        return ScoreFormula.plain(embeddings.metric, pools)
    pairs, scores = _checked_pairs(embeddings, pair)
    in_pools = np.isin(pairs, np.concatenate(pools)).all(1)
    return _listing(_positions(pairs[in_pools].T, pools), scores[in_pools], pools)


def _checked_pairs(embeddings: Embeddings, pair: GraphPair) -> tuple[np.ndarray, np.ndarray]:
    pairs, scores = np.asarray(embeddings.pairs), np.asarray(embeddings.pair_scores, np.float32)
    if scores.ndim != 1 or pairs.shape != (len(scores), 2) or not (np.isfinite(scores) & (scores >= 0)).all():
        raise KgzooError("The [P, 2] pairs of Embeddings need [P] pair_scores, finite and not negative.")
    are_sided = all(np.isin(ends, side).all() for ends, side in zip(pairs.T, pair.sides, strict=True))
    if not (are_sided and pairs.dtype.kind in "iu" and len(unique_rows(pairs)) == len(pairs)):
        raise KgzooError(
            "Each of the pairs must be a left entity's number, then a right one's, and stand once."
        )
    return pairs, scores


def csls(embeddings: Embeddings, pair: GraphPair, pools: Pools) -> ScoreFormula:
    """2·cos(x, y) − m(x) − m(y), with m the mean cosine of the 10 nearest (Lample et al., ICLR 2018)."""
    rows, columns = nearest_cosines(embeddings, pools, CSLS_NEIGHBOURS, CSLS_CLUSTERS_SEARCHED)
    return ScoreFormula("cosine", rows.mean(1), columns.mean(1), scale=2)


def sinkhorn(embeddings: Embeddings, pair: GraphPair, pools: Pools) -> ScoreFormula:
    """The log of exp(cos/τ) with rows and columns scaled in turn to sum to 1; it presumes a 1:1 match.

    The sums run over each row's and each column's best candidates. Scaling moves the mass of an
    outlier away from its nearest, so the candidates are sought once more under the first scaling.
    """
    return _sinkhorn(embeddings, pools, SINKHORN_CLUSTERS_SEARCHED)[0]


def _sinkhorn(
    embeddings: Embeddings, pools: Pools, clusters_searched: int
) -> tuple[ScoreFormula, sp.csr_array]:
    """The formula, and exp(cos/τ) of the candidates."""
    formula = replace(ScoreFormula.plain("cosine", pools), scale=1 / SINKHORN_TEMPERATURE)
    kernel = sp.csr_array((len(pools[0]), len(pools[1])))
    cosines = keep_cosines(embeddings, pools)
    for _ in range(2):
        matrix = ScoreMatrix(embeddings.vectors, pools, formula, cosines)
        kernel = kernel.maximum(_best_cells(matrix, clusters_searched))
        formula = _balanced(kernel)
    return formula, kernel


def consensus(embeddings: Embeddings, pair: GraphPair, pools: Pools, with_text: bool = False) -> ScoreFormula:
    """Candidates by their belief, 1 for a seed; after them all others, by (cosine − 1) / 2."""
    found = reach_consensus(embeddings, pair, pools, Evidence(pair, with_text))
    seeds = pair.train[np.isin(pair.train, np.concatenate(pools)).all(1)]
    listed = _positions(np.c_[seeds.T, found.pairs], pools)
    return _listing(listed, np.r_[np.ones(len(seeds)), found.beliefs], pools)


def datti(embeddings: Embeddings, pair: GraphPair, pools: Pools) -> ScoreFormula:
    """The best candidates by their Sinkhorn mass under DATTI's views; after them all others, by cosine."""
    rows = np.split(np.arange(sum(map(len, pools))), [len(pools[0])])
    formula = replace(ScoreFormula.plain("cosine", pools), scale=1 / SINKHORN_TEMPERATURE)
    matrix = ScoreMatrix(views(embeddings, pair, pools), (rows[0], rows[1]), formula)
    kernel = _best_cells(matrix, SINKHORN_CLUSTERS_SEARCHED, DATTI_KEPT)
    balanced, cells = _balanced(kernel), kernel.tocoo()
    offsets = balanced.left_offsets[cells.row] + balanced.right_offsets[cells.col]
    return _listing(np.array(cells.coords, np.int64), cells.data * np.exp(-offsets, dtype=np.float64), pools)


def _positions(pairs: np.ndarray, pools: Pools) -> np.ndarray:
    return np.array([np.searchsorted(pool, ends) for pool, ends in zip(pools, pairs, strict=True)])


def _listing(listed: np.ndarray, scores: np.ndarray, pools: Pools) -> ScoreFormula:
    """The [2, P] `listed` positions by their [P] scores, and after them all others by (cosine − 1) / 2."""
    # A little over one half, so that rounding cannot lift an unlisted pair above zero.
    left, right = np.full(len(pools[0]), 0.50001, np.float32), np.zeros(len(pools[1]), np.float32)
    return ScoreFormula("cosine", left, right, 0.5, listed, scores.clip(1e-30).astype(np.float32))


DECODERS: dict[str, Callable[[Embeddings, GraphPair, Pools], ScoreFormula]] = {
    "nearest": nearest,
    "csls": csls,
    "sinkhorn": sinkhorn,
    "consensus": consensus,
    "consensus-text": partial(consensus, with_text=True),
    "datti": datti,
}
ONE_TO_ONE = {"sinkhorn", "datti", "consensus", "consensus-text"}
READS_TEXT = {"consensus-text"}
BY_CONSENSUS = {"consensus", "consensus-text"}
"""These read seeds and times, give beliefs, and score a pair alike whether the pools hold seeds or not."""


def check_decoder(name: str) -> str:
    if name not in DECODERS:
        raise unknown("decoder", name, DECODERS)
    return name


def decode(decoder: str, embeddings: Embeddings, pair: GraphPair, pools: Pools) -> ScoreMatrix:
    """Score the left pool against the right pool."""
    formula = DECODERS[check_decoder(decoder)](embeddings, pair, pools)
    cosines = kept_cosines(embeddings, pools) if formula.metric == "cosine" else None
    return ScoreMatrix(embeddings.vectors, pools, formula, cosines)


def sure_matches(decoder: str, embeddings: Embeddings, pair: GraphPair, pools: Pools) -> np.ndarray:
    """[links, 2] to self-train on: mutual best matches, or for Sinkhorn those above one half."""
    if decoder == "consensus":
        return reach_consensus(embeddings, pair, pools).surest
    if decoder == "sinkhorn":
        # Every round pays for this search, so it is narrower than the decoder's.
        formula, kernel = _sinkhorn(embeddings, pools, CLUSTERS_SEARCHED)
        cells = kernel.tocoo()
        log_mass = np.log(cells.data) - formula.left_offsets[cells.row] - formula.right_offsets[cells.col]
        links = np.c_[pools[0][cells.row], pools[1][cells.col]][log_mass > np.log(MAJORITY)]
        return links[(np.bincount(links.ravel())[links] == 1).all(1)]
    return decode(decoder, embeddings, pair, pools).mutual_best()


def _best_cells(matrix: ScoreMatrix, clusters_searched: int, kept: int = SINKHORN_KEPT) -> sp.csr_array:
    """[n, m] exp(cos/τ) where a pair is among the best of its row or of its column."""
    found, sides = [], (matrix, matrix.transposed())
    for best, side in zip(matrix.best(kept, clusters_searched), sides, strict=True):
        offsets = side.formula.left_offsets[:, None] + side.formula.right_offsets[best.positions]
        cells = np.exp(best.scores.astype(np.float64) + offsets)
        starts = np.arange(0, cells.size + 1, cells.shape[1])
        found.append(sp.csr_array((cells.ravel(), best.positions.ravel(), starts), side.shape))
    return found[0].maximum(found[1].T)


def _balanced(kernel: sp.csr_array) -> ScoreFormula:
    # Pairs left out count as if of cosine 0. At no weight, an entity that is near none becomes a hub.
    left_out = 1 - kernel.nnz / np.prod(kernel.shape)
    column_sums = np.ones(kernel.shape[1])
    for _ in range(SINKHORN_ROUNDS):
        row_sums = kernel @ (1 / column_sums) + left_out * (1 / column_sums).sum()
        column_sums = kernel.T @ (1 / row_sums) + left_out * (1 / row_sums).sum()
    left, right = (np.log(sums).astype(np.float32) for sums in (row_sums, column_sums))
    return ScoreFormula("cosine", left, right, scale=1 / SINKHORN_TEMPERATURE)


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
