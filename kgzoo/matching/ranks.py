"""Hits@k, MRR and mean rank, in which a tie earns its expected credit."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from kgzoo.compute.search.embeddings import Embeddings
from kgzoo.compute.search.score_matrix import ScoreMatrix, is_approximate
from kgzoo.errors import KgzooError, unknown
from kgzoo.graph.pair import Candidates, GraphPair, without_links
from kgzoo.matching.consensus import MAJORITY
from kgzoo.matching.decoders import BY_CONSENSUS, decode

Direction = Literal["left-to-right", "right-to-left"]
DIRECTIONS: tuple[Direction, Direction] = ("left-to-right", "right-to-left")
TIE_TOLERANCE = 1e-6
"""Relative to the terms of a score, since a matrix product may round equal rows differently."""


@dataclass(frozen=True)
class Ranks:
    """For each query, how many candidates beat the true one, and how many tie, itself included."""

    ahead: np.ndarray
    tied: np.ndarray

    def hits(self, k: int) -> float:
        return float(np.clip((k - self.ahead) / self.tied, 0, 1).mean())

    def mrr(self) -> float:
        last = self.ahead + self.tied
        harmonic = np.r_[0, np.cumsum(1 / np.arange(1, last.max() + 1))]
        return float(((harmonic[last] - harmonic[self.ahead]) / self.tied).mean())

    def mean_rank(self) -> float:
        return float((self.ahead + (self.tied + 1) / 2).mean())

    def scores(self) -> dict[str, float]:
        hits = {f"hits@{k}": self.hits(k) for k in (1, 10)}
        return hits | {"mrr": self.mrr(), "mean_rank": self.mean_rank()}


def rank(matrix: ScoreMatrix, links: np.ndarray) -> Ranks:
    """Where each link's second entity stands among the candidates for its first."""
    rows, truths = (np.searchsorted(pool, ends) for pool, ends in zip(matrix.pools, links.T, strict=True))
    ahead, tied = np.zeros((2, len(links)), np.int64)

    # A listed pair can be beaten only by another, which spares its row the matrix product.
    listed = matrix.formula.listing()[rows].tocoo()
    queries, is_true = listed.row, listed.col == truths[listed.row]
    true = np.full(len(links), np.nan)
    true[queries[is_true]] = listed.data[is_true]
    gaps = listed.data / true[queries] - 1
    ahead += np.bincount(queries[gaps > TIE_TOLERANCE], minlength=len(links))
    tied += np.bincount(queries[np.abs(gaps) <= TIE_TOLERANCE], minlength=len(links))

    rest = np.flatnonzero(np.isnan(true))
    offsets = np.abs(matrix.formula.left_offsets[rows]) + np.abs(matrix.formula.right_offsets[truths])
    for top, block in matrix.blocks(rows[rest]):
        span = rest[top : top + len(block)]
        score = np.take_along_axis(block, truths[span, None], axis=1)
        slack = TIE_TOLERANCE * (np.abs(score) + offsets[span, None])
        ahead[span] = np.count_nonzero(block > score + slack, axis=1)
        tied[span] = np.count_nonzero(block >= score - slack, axis=1) - ahead[span]
    return Ranks(ahead, tied)


def checked_test_links(pair: GraphPair) -> np.ndarray:
    if not len(pair.test):
        raise KgzooError(f"{pair.name} has no test links to score. Use `kgzoo predict` to see matches.")
    return pair.test


def decode_for_test(
    embeddings: Embeddings,
    pair: GraphPair,
    decoder: str,
    candidates: Candidates,
    whole: ScoreMatrix | None = None,
) -> ScoreMatrix:
    """`whole` is that decoder's result for both whole graphs. If it is at hand, it may spare the work."""
    # Where links are not one to one, a seeded entity can have a test link too.
    ends = checked_test_links(pair).T
    left, right = (np.union1d(*both) for both in zip(pair.pools(candidates), ends, strict=True))
    if whole and candidates == "all" and decoder in BY_CONSENSUS:
        return whole.within((left, right))
    return decode(decoder, embeddings, pair, (left, right))


def measure(
    embeddings: Embeddings,
    pair: GraphPair,
    decoder: str,
    candidates: Candidates,
    direction: str = DIRECTIONS[0],
    whole: ScoreMatrix | None = None,
) -> dict[str, float]:
    """Score embeddings on the pair's test links."""
    if direction not in DIRECTIONS:
        raise unknown("direction", direction, DIRECTIONS)
    matrix, links = decode_for_test(embeddings, pair, decoder, candidates, whole), pair.test
    if direction == "right-to-left":
        matrix, links = matrix.transposed(), links[:, ::-1]
    sizes = {"queries": len(links), "candidate_count": matrix.shape[1]}
    scores = rank(matrix, links).scores()
    if pair.dangling is not None:
        scores |= with_abstention(matrix, links, pair.dangling, has_beliefs=decoder in BY_CONSENSUS)
    return {**sizes, **scores, "approximate": int(is_approximate(matrix.pools))}


def with_abstention(
    matrix: ScoreMatrix, links: np.ndarray, dangling: np.ndarray, has_beliefs: bool
) -> dict[str, float]:
    """Precision, recall and F1 of the answers for the links' first ends and for the dangling entities.

    An answer is a belief above one half or, from a decoder without beliefs, a mutual best match.
    """
    if has_beliefs:
        rows, columns = matrix.formula.listed[:, matrix.formula.listed_scores > MAJORITY]
        answers = np.c_[matrix.pools[0][rows], matrix.pools[1][columns]]
    else:
        answers = matrix.mutual_best()
    answers = answers[np.isin(answers[:, 0], np.r_[links[:, 0], dangling])]
    right = len(answers) - len(without_links(answers, links))
    return {
        "precision": right / max(1, len(answers)),
        "recall": right / len(links),
        "f1": 2 * right / (len(answers) + len(links)),
    }
