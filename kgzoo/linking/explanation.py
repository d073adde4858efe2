"""Why two entities were or were not linked."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kgzoo.formats.link_files import ScoredLink
from kgzoo.graph.identifiers import last_part
from kgzoo.graph.words import words
from kgzoo.linking.problem import Problem
from kgzoo.signals.neighbourhoods import Neighbourhoods

HOPS, NODES_VISITED, VALUES_COMPARED, MIN_OVERLAP, MIN_EDGE_WEIGHT = 2, 12, 60, 0.5, 0.6


class SharedValue(NamedTuple):
    """Values with mostly the same words. A path is the predicates that lead from the entity to the value."""

    left_path: str
    left: str
    right_path: str
    right: str


@dataclass(frozen=True)
class Explanation:
    """`points` is what each signal adds to the pair's score; `rivals` are each end's best other candidate."""

    left: str
    right: str
    linked: bool
    probability: float
    reason: str
    points: dict[str, float]
    neighbours: list[tuple[str, str]]
    values: list[SharedValue]
    rivals: list[ScoredLink]


def shared_values(problem: Problem, graph: Neighbourhoods, left: int, right: int) -> list[SharedValue]:
    """The nearest and most alike first, each value once."""
    ours, theirs = (_values_near(problem, graph, entity) for entity in problem.orient(left, right))
    alike = sorted(
        (near + far, -overlap, path, text, other_path, other)
        for near, path, text, terms in ours
        for far, other_path, other, other_terms in theirs
        if not terms.isdisjoint(other_terms)
        and (overlap := len(terms & other_terms) / len(terms | other_terms)) >= MIN_OVERLAP
    )
    shared: list[SharedValue] = []
    for _, _, *value in alike:
        if all(value[1] != seen.left and value[3] != seen.right for seen in shared):
            shared.append(SharedValue(*value))
    return shared


def _values_near(
    problem: Problem, graph: Neighbourhoods, entity: int
) -> list[tuple[int, str, str, set[str]]]:
    pair, found = problem.pair, []
    ways: dict[int, tuple[str, ...]] = {entity: ()}
    queue = [entity]
    for node in queue:
        for predicate, text in problem.graph_of(node).values.get(pair.entities[node], ()):
            found.append(
                (len(ways[node]), " › ".join([*ways[node], _short(predicate)]), text, set(words(text)))
            )
        slots = np.arange(graph.start[node], graph.start[node + 1])
        # A hub's other neighbours say nothing about this entity, so only a first step may be one of many.
        few = graph.weight[graph.reverse[slots]] >= (1 if ways[node] else MIN_EDGE_WEIGHT)
        for slot in slots[few][:NODES_VISITED]:
            other = int(graph.other[slot])
            if len(ways[node]) < HOPS and len(ways) < NODES_VISITED and other not in ways:
                inverse, relation = divmod(graph.relation[graph.relation_start[slot]], pair.relation_count)
                ways[other] = (*ways[node], "^" * inverse + _short(pair.relations[relation]))
                queue.append(other)
    return found[:VALUES_COMPARED]


def _short(predicate: str) -> str:
    return " › ".join("^" * step.startswith("^") + last_part(step) for step in predicate.split(" › "))
