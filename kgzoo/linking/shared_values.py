"""The values that two entities, or the entities close to them, have in common."""

import itertools
from typing import NamedTuple

import numpy as np

from kgzoo.graph.identifiers import last_part
from kgzoo.graph.literals import PATH_JOINT
from kgzoo.graph.words import words
from kgzoo.linking.problem import Problem
from kgzoo.review.explanation import SharedValue
from kgzoo.signals.neighbourhoods import Neighbourhoods

HOPS = 2
"""A reader can follow a path of this length."""
NODES_VISITED = 12
"""A report explains thousands of links, so each looks at few nodes."""
VALUES_COMPARED = 60
"""Each value of one entity is compared with each of the other."""
COMPARED_LENGTH = 1_000
"""Long values are compared by their first characters, since every neighbour's link meets them again."""
MIN_OVERLAP = 0.5
"""Two values are shown together if they share this much of their words."""
MIN_EDGE_WEIGHT = 0.6
"""A first step is taken along one of at most seven like edges."""


class _NearValue(NamedTuple):
    hops: int
    path: str
    text: str
    words: set[str]


def shared_values(problem: Problem, graph: Neighbourhoods, left: int, right: int) -> list[SharedValue]:
    """The nearest and most alike first, each value once."""
    alike = []
    for ours, theirs in itertools.product(
        _values_near(problem, graph, left), _values_near(problem, graph, right)
    ):
        if not ours.words.isdisjoint(theirs.words):
            overlap = len(ours.words & theirs.words) / len(ours.words | theirs.words)
            if overlap >= MIN_OVERLAP:
                value = SharedValue(ours.path, ours.text, theirs.path, theirs.text)
                alike.append((ours.hops + theirs.hops, -overlap, value))
    shared: list[SharedValue] = []
    for _, _, value in sorted(alike):
        if all(value.left != seen.left and value.right != seen.right for seen in shared):
            shared.append(value)
    return shared


def _values_near(problem: Problem, graph: Neighbourhoods, entity: int) -> list[_NearValue]:
    pair, found = problem.pair, []
    ways: dict[int, tuple[str, ...]] = {entity: ()}
    queue = [entity]
    for node in queue:
        way = ways[node]
        for predicate, text in problem.values(node):
            found.append(
                _NearValue(
                    len(way),
                    PATH_JOINT.join([*way, _short(predicate)]),
                    text,
                    set(words(text[:COMPARED_LENGTH])),
                )
            )
        slots = np.arange(graph.start[node], graph.start[node + 1])
        # A hub's other neighbours say nothing about this entity, so only a first step may be one of many.
        is_one_of_few = graph.weight[graph.reverse[slots]] >= (1 if way else MIN_EDGE_WEIGHT)
        for slot in slots[is_one_of_few][:NODES_VISITED]:
            other = int(graph.other[slot])
            if len(way) < HOPS and len(ways) < NODES_VISITED and other not in ways:
                is_inverse, relation = divmod(graph.relation[graph.relation_start[slot]], pair.relation_count)
                step = _short(pair.relations[relation])
                ways[other] = (*way, f"^{step}" if is_inverse else step)
                queue.append(other)
    return found[:VALUES_COMPARED]


def _short(predicate: str) -> str:
    steps = predicate.split(PATH_JOINT)
    return PATH_JOINT.join(
        f"^{last_part(step)}" if step.startswith("^") else last_part(step) for step in steps
    )
