"""The interface between the matcher and whatever speaks for or against a pair."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Self, TypeVar

import numpy as np
import scipy.sparse as sp

from kgzoo.graph.pair import GraphPair, Pools
from kgzoo.search.effort import Effort
from kgzoo.search.embeddings import Embeddings
from kgzoo.signals.neighbourhoods import Neighbourhoods

T = TypeVar("T")


@dataclass(frozen=True)
class Feature:
    """One named value that a signal gives each pair. The pair earns `weight` times the value in points."""

    name: str
    weight: float
    meaning: str
    """What it measures, in words that fit after "points for"."""
    is_calibrated: bool = False
    """Whether the probabilities may weigh it anew, besides its part in the score."""


Values = dict[Feature, np.ndarray]
"""Each feature's [P] values."""


class _Memo:
    def once(self, work: Callable[[Self], T]) -> T:
        """`work(self)`, which is done on the first call and kept for as long as this object."""
        done = vars(self).setdefault("_done", {})
        if work not in done:
            done[work] = work(self)
        return done[work]


@dataclass(frozen=True, eq=False)
class Search(_Memo):
    """One attempt at matching: the entities that are still open, and a model's vectors."""

    graph: Neighbourhoods
    pools: Pools
    embeddings: Embeddings
    effort: Effort
    rng: np.random.Generator


@dataclass(frozen=True, eq=False)
class Round(_Memo):
    """What is believed so far: a symmetric [N, N] matrix, and its one-to-one [links, 2] above one half."""

    search: Search
    beliefs: sp.csr_array
    sure: np.ndarray


class Signal:
    """Proposes candidates and measures pairs. It is made once for a pair of graphs, and reads no link.

    Pairs are [2, P] entity numbers, the left ones first.
    """

    features: ClassVar[tuple[Feature, ...]]
    reads_text: ClassVar[bool] = False
    coverage: float = 0
    """The share of left entities for which it finds text in the right graph."""

    def __init__(self, pair: GraphPair, graph: Neighbourhoods) -> None:
        pass

    def shortlist(self, search: Search) -> np.ndarray:
        """The pairs that are candidates in every round."""
        return no_pairs()

    def propose(self, so_far: Round) -> np.ndarray:
        """Further candidates for this round."""
        return no_pairs()

    def measure(self, pairs: np.ndarray, so_far: Round) -> Values:
        """The values of those of its features that it has data for."""
        raise NotImplementedError


def no_pairs() -> np.ndarray:
    return np.zeros((2, 0), np.int64)
