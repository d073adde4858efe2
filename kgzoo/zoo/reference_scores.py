"""The scores that stand beside a result, so that its protocol and its names cannot flatter it unseen."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from kgzoo.compute.search.embeddings import Embeddings
from kgzoo.compute.search.score_matrix import ScoreMatrix
from kgzoo.graph.pair import Candidates, GraphPair
from kgzoo.matching.ranks import DIRECTIONS, measure

Comparisons = dict[str, dict[str, Any]]
_KEPT = ("hits@1", "hits@10", "mrr", "candidate_count")


def other_candidates(
    embeddings: Embeddings,
    pair: GraphPair,
    decoder: str,
    candidates: Candidates,
    direction: str = DIRECTIONS[0],
    whole: ScoreMatrix | None = None,
) -> Comparisons:
    """The scores among all candidates if the result has the test ones, and the reverse."""
    other: Candidates = "all" if candidates == "test" else "test"
    scores = measure(embeddings, pair, decoder, other, direction, whole)
    return {f"{other}_candidates": _noted(scores, "the same vectors, ranked again")}


def names_only(
    name_vectors: np.ndarray, pair: GraphPair, candidates: Candidates, direction: str = DIRECTIONS[0]
) -> Comparisons:
    scores = measure(Embeddings(name_vectors), pair, "nearest", candidates, direction)
    return {"names_only": _noted(scores, "the untrained name vectors, ranked by cosine")}


def _noted(scores: Mapping[str, float], note: str) -> dict[str, Any]:
    return {key: scores[key] for key in _KEPT} | {"note": note}
