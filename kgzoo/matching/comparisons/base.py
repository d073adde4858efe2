"""The two kinds of evidence on a pair: a `Signal` in every round, and a `Comparison` after the last."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Generic, NamedTuple, Self, TypeVar, cast

import numpy as np
import scipy.sparse as sp

from kgzoo.arrays import distinct_numbers
from kgzoo.compute.search.embeddings import Embeddings
from kgzoo.compute.search.index import Effort
from kgzoo.graph.pair import GraphPair, Pools
from kgzoo.matching.comparisons.neighbourhoods import Structure
from kgzoo.matching.comparisons.topics import Topic

T = TypeVar("T")
GROWTH = 1.3
"""Learning takes time, so it waits until the sure links have grown by this factor."""


@dataclass(frozen=True)
class Feature:
    """One named value that a signal gives each pair. The pair earns `weight` times the value in points."""

    key: str
    """A stored matcher keeps its weight under this, so it never changes."""
    name: str
    """What a person is shown."""
    weight: float
    meaning: str
    """What it measures, in words that fit after "points for"."""
    is_calibrated: bool = False
    """Whether a few seeds or answers may weigh it quite anew."""
    prior: float = 1
    """The log-odds that one point is worth, before the task has taught anything."""
    prior_alone: float | None = None
    """That, where the graphs share no text, if it differs."""
    is_suspicious: bool = False
    """Whether a link that has it is worth a question, however likely it is."""
    compares_rivals: bool = False
    """If so, clear matches cannot teach its weight, since they lead by definition."""
    family: str = ""
    """The name of the feature whose prior it takes, if it is made for one of a task's own fields."""
    topic: Topic | None = None
    """Without one, a person is shown its meaning."""
    prior_within: float | None = None
    """The prior for two records of one source, if it differs. There, most records have no true partner
    that would outscore a look-alike, so likeness must count less and differences more."""
    is_persistent: bool = False
    """If so, its points tell two large clusters apart when they run between them, and not through them."""

    def prior_at(self, lack_of_text: float) -> float:
        alone = self.prior if self.prior_alone is None else self.prior_alone
        return self.prior + lack_of_text * (alone - self.prior)

    def prior_in_one_source(self) -> float:
        return self.prior if self.prior_within is None else self.prior_within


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
    sizes: tuple[int, int]
    """How many entities of each side were open to a match."""
    seats: np.ndarray | None = None
    """[2, P] If it is given, pairs are rivals when they share one of these, and not an end."""
    within: Within | None = None

    @property
    def are_within(self) -> np.ndarray:
        """[P] marks on the pairs of one source."""
        return (
            np.equal(*self.within.origins[self.pairs]) if self.within else np.zeros(self.pairs.shape[1], bool)
        )


class FieldPair(NamedTuple):
    """Two predicates whose values are compared, and the name of the feature that says they are equal."""

    left: str
    right: str
    equal: str


class Comparison(Generic[T]):
    """Evidence that is too costly for every round. It measures the best candidates, and learns from links.

    One that learns nothing needs only `compare`, which then returns its features' `Values`.
    """

    key: ClassVar[str]
    """A stored matcher keeps its statistics under this."""
    features: ClassVar[tuple[Feature, ...]]
    reads_text: ClassVar[bool] = True

    def __init__(self, pair: GraphPair) -> None:
        pass

    @staticmethod
    def suits(pair: GraphPair) -> bool:
        """Whether it takes part for these graphs."""
        return True

    def compare(self, candidates: CandidatePairs, statistics: Statistics | None) -> T:
        """What can be measured of the pairs without links. `statistics` are a fitted matcher's, if any."""
        raise NotImplementedError

    def fit(self, compared: T, links: np.ndarray) -> Statistics:
        """What [links, 2] show of how true pairs compare."""
        return {}

    def score(self, compared: T, statistics: Statistics, fitted_on: np.ndarray) -> Values:
        """The features' values. `fitted_on` are those links, if the statistics come from these entities."""
        return dict(cast(Values, compared))

    def compared_fields(self) -> list[FieldPair]:
        return []


def no_pairs() -> np.ndarray:
    return np.zeros((2, 0), np.int64)


def distinct_pairs(lists: Sequence[np.ndarray], count: int) -> np.ndarray:
    """Lists of [2, P] pairs as one, sorted and without repeats."""
    keys = np.concatenate([pairs[0] * count + pairs[1] for pairs in lists])
    return np.array(np.divmod(distinct_numbers(keys), count))
