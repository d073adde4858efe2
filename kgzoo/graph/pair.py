"""A pair of graphs in one numbering, with its known links and their splits."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np

from kgzoo.arrays import fingerprint, unique_rows
from kgzoo.errors import KgzooError, unknown
from kgzoo.graph.graph import Graph, subgraph
from kgzoo.text.frequencies import Fitted, Frequencies

Candidates = Literal["test", "all"]
Entities = Sequence[int] | np.ndarray
Pools = tuple[np.ndarray, np.ndarray]
"""The sorted numbers of the left and of the right entities that may be matched."""
PROTOCOL = ("few_seeds", "wrong_seeds", "dangling")
"""The arguments of `load_dataset` that make a benchmark harder."""


def no_links() -> np.ndarray:
    return np.empty((0, 2), np.int64)


@dataclass(frozen=True)
class Source:
    """The arguments of `load_dataset` that gave a pair, so that a run can load it again."""

    dataset: str
    seed: int = 0
    train_ratio: float | None = None
    fold: int = 1
    holdout: float | None = None
    validation: bool = False
    few_seeds: float | None = None
    wrong_seeds: float | None = None
    dangling: float | None = None

    def split_arguments(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if key != "dataset"}


@dataclass(frozen=True, eq=False)
class GraphPair:
    """Two graphs in one numbering: left entities first, then right ones, and relations likewise.

    Args:
        name: what results call the data.
        left: one graph.
        right: the other.
        train: the seed links, as a sorted [links, 2] array of entity numbers. `number` makes one.
        valid: the links to tune on.
        test: the links to score.
        source: how `load_dataset` made the pair, if it did.
        relation_links: [links, 2] relations that are known to be the same.
        distractors: entities that are test candidates too, though they have no test link.
        whole: if the graphs are only a part of a task, how often terms occur in all of it. `align` sets it.
        dangling: test candidates that are known to have no partner. If it is given, answers may abstain.

    Example:
        >>> left = kgzoo.Graph.from_triples("left", [("ada", "knows", "charles")])
        >>> right = kgzoo.Graph.from_triples("right", [("p1", "met", "p2")])
        >>> pair = kgzoo.GraphPair("mine", left, right)
        >>> pair = kgzoo.GraphPair("mine", left, right, train=pair.number([("ada", "p1")]))
        >>> [pair.entities[end] for end in pair.train[0]]
        ['ada', 'p1']
    """

    name: str
    left: Graph
    right: Graph
    train: np.ndarray = field(default_factory=no_links, repr=False)
    valid: np.ndarray = field(default_factory=no_links, repr=False)
    test: np.ndarray = field(default_factory=no_links, repr=False)
    source: Source | None = None
    relation_links: np.ndarray = field(default_factory=no_links, repr=False)
    distractors: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64), repr=False)
    whole: Fitted | None = field(default=None, repr=False, kw_only=True)
    dangling: np.ndarray | None = field(default=None, repr=False, kw_only=True)

    @property
    def graphs(self) -> tuple[Graph, Graph]:
        return self.left, self.right

    @property
    def entity_count(self) -> int:
        return len(self.left) + len(self.right)

    @property
    def relation_count(self) -> int:
        return len(self.left.relations) + len(self.right.relations)

    @cached_property
    def entities(self) -> list[str]:
        return self.left.entities + self.right.entities

    @cached_property
    def relations(self) -> list[str]:
        return self.left.relations + self.right.relations

    @property
    def triples(self) -> np.ndarray:
        """[T, 3] sorted rows of head, relation and tail."""
        shift = np.array([len(self.left), len(self.left.relations), len(self.left)])
        return np.concatenate([self.left.triples, self.right.triples + shift])

    @property
    def times(self) -> np.ndarray:
        """[M, 5] sorted rows of head, relation, tail, start and end, for the edges that have a time."""
        shift = np.array([len(self.left), len(self.left.relations), len(self.left), 0, 0])
        return np.concatenate([self.left.times, self.right.times + shift])

    @cached_property
    def edges(self) -> np.ndarray:
        """[2T, 3] sorted rows of receiver, sender and relation.

        A triple (h, r, t) sends t to h by r, and h to t by its inverse, r + `relation_count`.
        """
        return edges_of(self)

    @property
    def sides(self) -> tuple[np.ndarray, np.ndarray]:
        """The numbers of all left and of all right entities."""
        return np.arange(len(self.left)), np.arange(len(self.left), self.entity_count)

    def number(self, links: Iterable[Sequence[str]]) -> np.ndarray:
        """Turn (left, right) identifiers into sorted, distinct [links, 2] entity numbers."""
        try:
            rows = [(self.left.position[a], len(self.left) + self.right.position[b]) for a, b in links]
        except KeyError as error:
            raise KgzooError(f"A link names {error}, which is not in its graph. Remove the link.") from None
        return unique_rows(np.array(rows, np.int64).reshape(-1, 2))

    def choose_candidates(self, candidates: str | None) -> Candidates:
        """Check a protocol's name. The default is `test` where there are test links."""
        if candidates not in (None, "test", "all"):
            raise unknown("candidates", str(candidates), ["test", "all"])
        if candidates == "test" and not len(self.test):
            raise KgzooError(f"{self.name} has no test links to take candidates from. Use --candidates all.")
        return "all" if candidates == "all" or not len(self.test) else "test"

    def pools(self, candidates: Candidates) -> tuple[np.ndarray, np.ndarray]:
        """The left and the right entities that are open to matching under a protocol."""
        if candidates == "test":
            others = self.distractors if self.dangling is None else np.r_[self.distractors, self.dangling]
            entities = np.union1d(self.test, others)
            return entities[entities < len(self.left)], entities[entities >= len(self.left)]
        left, right = self.sides
        return np.setdiff1d(left, self.train), np.setdiff1d(right, self.train)

    def resplit(self, train_ratio: float, seed: int) -> Self:
        """Pool all links and split them at random into training and test links."""
        links = unique_rows(np.concatenate([self.train, self.valid, self.test]))
        train, test = split_links(links, train_ratio, seed)
        return replace(self, train=train, valid=no_links(), test=test, distractors=self.distractors[:0])

    def hold_out(self, share: float, seed: int) -> "GraphPair":
        """A pair to tune on: a share of the training links replaces the test links, which are dropped."""
        held, kept = split_links(self.train, share, seed)
        return scored_on(held, replace(self, train=kept))

    def without_seeds(self) -> Self:
        return replace(self, train=no_links(), valid=no_links())

    def fingerprints(self) -> dict[str, str]:
        graphs = [part for graph in self.graphs for part in (graph.entities, graph.relations, graph.triples)]
        times = {"times": fingerprint(self.times)} if has_times(self) else {}
        return {
            "data": fingerprint(*graphs),
            "split": fingerprint(self.train, self.valid, self.test),
            **times,
        }


def has_times(pair: GraphPair) -> bool:
    """Times are evidence only if both graphs have some."""
    return all(len(graph.times) for graph in pair.graphs)


def frequencies_of(pair: GraphPair) -> Frequencies:
    """Those of the whole task, or else new ones that count the pair's own records."""
    return pair.whole or Frequencies()


def edges_of(pair: GraphPair) -> np.ndarray:
    """`pair.edges`, but not kept, since a million entities a side have half a gigabyte of them."""
    head, relation, tail = pair.triples.astype(np.int32).T
    return unique_rows(
        np.c_[np.r_[head, tail], np.r_[tail, head], np.r_[relation, relation + pair.relation_count]]
    )


def edges_alone(pair: GraphPair) -> GraphPair:
    """The same edges between nameless entities, which are cheap to send to a worker."""
    left, right = (Graph([""] * len(graph), graph.relations, graph.triples) for graph in pair.graphs)
    return GraphPair(pair.name, left, right)


def without_entities(pair: GraphPair, entities: np.ndarray) -> GraphPair:
    """The pair less these entities, with their edges and their links."""
    is_kept = ~np.isin(np.arange(pair.entity_count), entities)
    left, right = (
        subgraph(g, np.flatnonzero(is_kept[side])) for g, side in zip(pair.graphs, pair.sides, strict=True)
    )
    numbers = np.cumsum(is_kept) - 1
    renumbered = {
        name: numbers[rows[is_kept[rows] if rows.ndim == 1 else is_kept[rows].all(1)]]
        for name in ("train", "valid", "test", "distractors", "dangling")
        if (rows := getattr(pair, name)) is not None
    }
    return replace(pair, left=left, right=right, **renumbered)


def without_links(links: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Those of the [n, 2] links that are not among the [m, 2] others."""
    key = [2**32, 1]
    return links[~np.isin(links @ key, others @ key)]


def split_links(links: np.ndarray, share: float, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """A random `share` of the links and the rest, both in their given order."""
    if not 0 <= share <= 1:
        raise KgzooError(f"A share of the links must lie between 0 and 1, not {share}.")
    chosen = np.random.default_rng(seed).permutation(len(links)) < round(share * len(links))
    return links[chosen], links[~chosen]


def scored_on(links: np.ndarray, pair: GraphPair) -> GraphPair:
    """The pair with other [links, 2] in place of its test links, among as many candidates as those had.

    Fewer candidates would flatter the score. The test candidates fill the gap, and their links are dropped.
    """
    distractors = []
    for candidates, ends in zip(pair.pools("test"), links.T, strict=True):
        missing = max(0, len(candidates) - len(np.unique(ends)))
        distractors.append(np.setdiff1d(candidates, ends)[:missing])
    return replace(pair, test=links, distractors=np.concatenate(distractors))
