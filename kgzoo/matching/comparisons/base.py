"""The two kinds of evidence on a pair: a `Signal` in every round, and a `Comparison` after the last."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self, TypeVar

import numpy as np
import scipy.sparse as sp

from kgzoo.arrays import distinct_numbers
from kgzoo.compute.search.embeddings import Embeddings
from kgzoo.compute.search.index import Effort
from kgzoo.graph.pair import GraphPair, Pools
from kgzoo.matching.comparisons.neighbourhoods import Structure
from kgzoo.matching.comparisons.topics import Topic
from kgzoo.text.frequencies import Frequencies

T = TypeVar("T")
GROWTH = 1.3
"""Learning takes time, so it waits until the sure links have grown by this factor."""


@dataclass(frozen=True)
class Feature:
    """One named value that a signal gives each pair. The pair earns `weight` times the value in points."""

    key: str
    """The network and a stored matcher know it by this, so it never changes."""
    name: str
    """What a person is shown."""
    weight: float
    meaning: str
    """What it measures, in words that fit after "points for"."""
    is_calibrated: bool = False
    """Whether a few seeds or answers may weigh it quite anew."""
    is_suspicious: bool = False
    """Whether a link that has it is worth a question, however likely it is."""
    topic: Topic | None = None
    """Without one, a person is shown its meaning."""


Statistics = dict[str, Any]
"""What a comparison has learned, as JSON."""
Values = dict[Feature, np.ndarray]
"""Each feature's [P] values."""


@dataclass(frozen=True, eq=False)
class Search:
    """One attempt at matching: the entities that are still open, and a model's vectors."""

    graph: Structure
    pools: Pools
    embeddings: Embeddings
    effort: Effort
    rng: np.random.Generator

    @cached_property
    def is_open(self) -> np.ndarray:
        """[N] marks."""
        return np.bincount(np.concatenate(self.pools), minlength=self.graph.entity_count) > 0

    def once(self, work: Callable[[Self], T]) -> T:
        """`work(self)`, which is done on the first call and kept for as long as this search."""
        done = vars(self).setdefault("_done", {})
        if work not in done:
            done[work] = work(self)
        return done[work]

    def among(self, pools: Pools) -> Self:
        """With fewer open entities. What was done `once` is shared, so it must not depend on the pools."""
        narrower = replace(self, pools=pools)
        vars(narrower).update({name: vars(self).setdefault(name, {}) for name in ("_done", "_learned")})
        return narrower


@dataclass(frozen=True, eq=False)
class Round:
    """What is believed so far: a symmetric [N, N] matrix, and its one-to-one [links, 2] above one half."""

    search: Search
    beliefs: sp.csr_array
    sure: np.ndarray

    def learned(self, learn: Callable[["Round"], T]) -> T:
        """`learn(self)`, or an earlier round's result while the sure links have not grown much."""
        results = vars(self.search).setdefault("_learned", {})
        if learn not in results or len(self.sure) > GROWTH * results[learn][0]:
            results[learn] = len(self.sure), learn(self)
        return results[learn][1]


class Signal:
    """Proposes candidates and measures pairs. It is made once for a pair of graphs, and reads no link.

    Pairs are [2, P] entity numbers, the left ones first.
    """

    features: ClassVar[tuple[Feature, ...]]
    reads_text: ClassVar[bool] = False
    reads_own_script: ClassVar[bool] = False
    """If not, it is given the text of two scripts in Latin letters."""
    coverage: float = 0
    """The share of left entities for which it finds text in the right graph."""
    frequencies: Frequencies | None = None
    """What it has counted, if a pair's values depend on the other records."""

    def __init__(self, pair: GraphPair, graph: Structure) -> None:
        pass

    def spread(self, graph: Structure) -> None:
        """Make and keep in shards what is large. On a cluster, `__init__` may have run on a worker."""

    @staticmethod
    def suits(pair: GraphPair) -> bool:
        """Whether it takes part for these graphs."""
        return True

    def plain_matches(self, search: Search) -> np.ndarray:
        """Pairs that are found quickly and have no rival. Large graphs search no further for their ends."""
        return no_pairs()

    def shortlist(self, search: Search) -> np.ndarray:
        """The pairs that are candidates in every round."""
        return no_pairs()

    def propose(self, so_far: Round) -> np.ndarray:
        """Further candidates for this round."""
        return no_pairs()

    def measure(self, pairs: np.ndarray, so_far: Round) -> Values:
        """The values of those of its features that it has data for."""
        raise NotImplementedError


class Partners(IntEnum):
    """How many partners the two ends of a pair may have in each other's source."""

    ONE_TO_ONE = 0
    MANY_TO_ONE = 1
    ANY = 2


class Within(NamedTuple):
    """[N] labels, for pairs among the entities of one graph."""

    origins: np.ndarray
    """Each entity's source."""
    clusters: np.ndarray
    things: np.ndarray
    """What counts once when a value's rarity is measured. By clusters, wrong duplicates would prove right."""


class CandidatePairs(NamedTuple):
    """The [2, P] best candidates after the last round, with what the signals made of them."""

    pairs: np.ndarray
    points: Values
    scores: np.ndarray
    beliefs: np.ndarray
    links: np.ndarray
    """The first [links, 2], which the signals alone have found."""
    sizes: tuple[int, int]
    """How many entities of each side were open to a match."""
    partners: Partners
    within: Within | None = None


class FieldPair(NamedTuple):
    """Two predicates whose values are compared, and the name of the feature that says they are equal."""

    left: str
    right: str
    equal: str


class ComparedField(NamedTuple):
    """How the pairs compare in one field. `outcomes` are [C, parts], and each pair has its place in them."""

    key: str
    title: str
    heading: str
    """What a person would call it. It is empty for names."""
    traits: np.ndarray
    among_strangers: np.ndarray
    """The share of each level of agreement in random pairs."""
    outcomes: np.ndarray
    places: np.ndarray


class Compared(NamedTuple):
    """What a comparison says of the pairs, and what it has learned from their first links."""

    values: Values
    statistics: Statistics | None = None
    fields: Sequence[ComparedField] = ()


class Comparison:
    """Evidence that is too costly for every round, and so measures only the best candidates."""

    key: ClassVar[str]
    """A stored matcher keeps its statistics under this."""
    features: ClassVar[tuple[Feature, ...]]
    reads_text: ClassVar[bool] = True
    frequencies: Frequencies | None = None
    """As in `Signal`."""

    def __init__(self, pair: GraphPair) -> None:
        pass

    @staticmethod
    def suits(pair: GraphPair) -> bool:
        """Whether it takes part for these graphs."""
        return True

    def compare(self, candidates: CandidatePairs, statistics: Statistics | None) -> Compared:
        """`statistics` are a fitted matcher's. Without them, it learns its own from the first links."""
        raise NotImplementedError

    def compared_fields(self) -> list[FieldPair]:
        return []


def no_pairs() -> np.ndarray:
    return np.zeros((2, 0), np.int64)


def distinct_pairs(lists: Sequence[np.ndarray], count: int) -> np.ndarray:
    """Lists of [2, P] pairs as one, sorted and without repeats."""
    keys = np.concatenate([pairs[0] * count + pairs[1] for pairs in lists])
    return np.array(np.divmod(distinct_numbers(keys), count))
