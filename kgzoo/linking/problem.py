"""A user's inputs, checked and numbered: what `align` is asked to solve."""

import logging
import os
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self, TypeVar

import numpy as np

from kgzoo.errors import KgzooError, unknown
from kgzoo.formats.link_files import LinkInput, read_links
from kgzoo.graph.arrays import fingerprint
from kgzoo.graph.graph import Graph, moved_to, spelt_edges
from kgzoo.graph.identifiers import last_part
from kgzoo.graph.pair import GraphPair
from kgzoo.linking.spelling import Pair, resolve

logger = logging.getLogger(__name__)
T = TypeVar("T")


@dataclass(frozen=True)
class Decisions:
    """What the user has settled, by identifier. `confirmed` and `rejected` come from the review."""

    seeds: list[Pair]
    confirmed: list[Pair]
    rejected: list[Pair]
    conflicts: list[Pair]

    @classmethod
    def gather(
        cls,
        known: Sequence[Collection[str]],
        seeds: LinkInput | None,
        answers: Mapping[Pair, bool],
        bases: Sequence[str],
        one_to_one: bool,
    ) -> Self:
        name = os.fspath(seeds) if isinstance(seeds, str | os.PathLike) else "the seeds"
        given = [] if seeds is None else [link[:2] for link in read_links(seeds)]
        if seeds is not None and not given:
            logger.warning("Warning: there is no link in %s.", name)
        kept = sorted(set(resolve(given, known, name, bases)))
        answered = sorted(resolve(list(answers), known, "the review sheet", required=False))
        confirmed = [link for link in answered if answers.get(link)]
        rejected = [link for link in answered if not answers.get(link)]
        # An answer in the review outweighs a seed.
        conflicts = _clashing(confirmed, one_to_one) | {link for link in kept if answers.get(link) is False}
        conflicts |= _clashing({*kept, *confirmed} - conflicts, one_to_one) - set(confirmed)
        if conflicts:
            logger.warning(
                "Warning: %s seeds or answers conflict with another and are set aside, such as %s.%s",
                f"{len(conflicts):,}",
                ", ".join(f"{a} = {b}" for a, b in sorted(conflicts)[:4]),
                " If many left entities may share a right one, add --many-to-one." * one_to_one,
            )
        return cls(
            [link for link in kept if link not in conflicts and link not in answers],
            [link for link in confirmed if link not in conflicts],
            rejected,
            sorted(conflicts),
        )


@dataclass(frozen=True, eq=False)
class Problem:
    """`pair` has the smaller graph on its left, so that the order of the inputs changes nothing.

    `pair.train` holds the seeds and the confirmed links. `wanted` [N] marks the entities to answer for.
    """

    pair: GraphPair
    flipped: bool
    sources: tuple[str, str]
    decisions: Decisions
    wanted: np.ndarray
    one_to_one: bool

    @classmethod
    def pose(
        cls,
        graphs: Sequence[Graph],
        names: Sequence[str],
        decisions: Decisions,
        types: Sequence[str],
        one_to_one: bool,
    ) -> Self:
        links = decisions.seeds + decisions.confirmed
        left, right = graphs
        flipped = one_to_one and _sort_key(left, links) > _sort_key(right, [(b, a) for a, b in links])
        if flipped:
            left, right = moved_to("left", right), moved_to("right", left)
        pair = GraphPair("your graphs", left, right)
        pair = replace(pair, train=pair.number(link[::-1] if flipped else link for link in links))
        return cls(pair, flipped, (names[0], names[1]), decisions, _members(types, pair.graphs), one_to_one)

    def orient(self, first: T, second: T) -> tuple[T, T]:
        """From the user's order to the pair's, or back."""
        return (second, first) if self.flipped else (first, second)

    def number(self, links: Sequence[Pair]) -> np.ndarray:
        return self.pair.number(self.orient(*link) for link in links)

    def identify(self, left: int, right: int) -> Pair:
        return self.orient(self.pair.entities[left], self.pair.entities[right])

    def graph_of(self, entity: int) -> Graph:
        return self.pair.left if entity < len(self.pair.left) else self.pair.right

    def name(self, entity: int) -> str:
        return self.graph_of(entity).names.get(self.pair.entities[entity], [""])[0]


def _clashing(links: Collection[Pair], one_to_one: bool) -> set[Pair]:
    left, right = (Counter(link[n] for link in links) for n in range(2))
    return {(a, b) for a, b in links if left[a] > 1 or (one_to_one and right[b] > 1)}


def _sort_key(graph: Graph, links: list[Pair]) -> tuple:
    counts = [len(part) for part in (graph, graph.triples, graph.literals, graph.types)]
    return counts, sorted(graph.entities), _Content(graph), sorted(links)


class _Content:
    """Orders graphs by their every fact, which takes time and is seldom needed."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Content) and self._digest() == other._digest()

    def __gt__(self, other: "_Content") -> bool:
        return self._digest() > other._digest()

    def _digest(self) -> str:
        parts = spelt_edges(self.graph), (literal[:3] for literal in self.graph.literals), self.graph.types
        return fingerprint(*(sorted({"\t".join(fact) for fact in part}) for part in parts))


def _members(types: Sequence[str], graphs: Sequence[Graph]) -> np.ndarray:
    """Entities of the classes or their subclasses. A graph that has none of the classes is not limited."""
    masks, seen = [], set()
    for graph in graphs:
        children = defaultdict(list)
        for child, predicate, parent in spelt_edges(graph) if types else ():
            if predicate.endswith("subClassOf"):
                children[parent].append(child)
        classes = {kind for _, kind in graph.types} | set(children)
        seen |= classes | set(map(last_part, classes))
        chosen = [
            kind for kind in classes if kind in types or last_part(kind) in map(last_part, _short(types))
        ]
        for kind in chosen:
            chosen += children.pop(kind, [])
        kinds = set(chosen)
        members = {entity for entity, kind in graph.types if kind in kinds}
        masks.append([not chosen or entity in members for entity in graph.entities])
    for kind in types:
        if kind not in seen and not (_short([kind]) and last_part(kind) in seen):
            if not seen:
                raise KgzooError("Neither graph states a type, so --type selects nothing. Leave it out.")
            names = sorted({last_part(known) for known in seen})
            raise unknown("type", kind, names, limit=20)
    return np.concatenate(masks).astype(bool)


def _short(types: Sequence[str]) -> list[str]:
    """Those given by their last part alone."""
    return [kind for kind in types if "/" not in kind and "#" not in kind]
