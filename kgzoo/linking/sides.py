"""The one place where the sides are swapped, so that the order of the inputs changes nothing."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from kgzoo.arrays import fingerprint, unique_rows
from kgzoo.graph.graph import LEFT, RIGHT, Graph, moved_to, new_places, spelt_edges
from kgzoo.graph.pair import GraphPair, edges_alone
from kgzoo.linking.problem import Problem
from kgzoo.linking.rules import Rule
from kgzoo.linking.solver import Solution
from kgzoo.matching.comparisons.base import FieldPair
from kgzoo.matching.comparisons.neighbourhoods import Structure


def solve_smaller_first(problem: Problem, solve: Callable[[Problem], Solution]) -> Solution:
    """Solve with the smaller graph on the left, and give the solution in the problem's own numbers."""
    if not (problem.one_to_one and _left_is_larger(problem.pair)):
        return solve(problem)
    pair = problem.pair
    left, right = moved_to(LEFT, pair.right), moved_to(RIGHT, pair.left)
    inward = np.r_[
        len(left) + new_places(pair.left.entities, right.entities),
        new_places(pair.right.entities, left.entities),
    ]
    outward = np.argsort(inward)

    def swapped(links: np.ndarray) -> np.ndarray:
        return unique_rows(inward[links[:, ::-1]])

    solution = solve(
        Problem(
            GraphPair(pair.name, left, right, swapped(pair.train)),
            swapped(problem.seeds),
            swapped(problem.rejected),
            problem.wanted[outward],
            problem.one_to_one,
            tuple(Rule(*rule[::-1]) for rule in problem.rules),
        )
    )
    pairs = outward[solution.found.pairs[::-1]]
    found = replace(solution.found, graph=Structure.of(edges_alone(pair)), seeds=pair.train, pairs=pairs)
    fields = [FieldPair(own.right, own.left, own.equal) for own in solution.fields]
    duplicates: dict[str, int] = {LEFT: solution.duplicates[RIGHT], RIGHT: solution.duplicates[LEFT]}
    return replace(solution, found=found, fields=fields, duplicates=duplicates)


def _left_is_larger(pair: GraphPair) -> bool:
    """By size, else by content, which takes time and is seldom needed, else by the seeds."""
    for key in (_sizes, lambda graph: sorted(graph.entities), _content):
        if (left := key(pair.left)) != (right := key(pair.right)):
            return left > right
    seeds = [(pair.entities[a], pair.entities[b]) for a, b in pair.train.tolist()]
    return sorted(seeds) > sorted((b, a) for a, b in seeds)


def _sizes(graph: Graph) -> list[Any]:
    return [len(part) for part in (graph, graph.triples, graph.literals, graph.types)]


def _content(graph: Graph) -> list[Any]:
    parts = spelt_edges(graph), (literal[:3] for literal in graph.literals), graph.types
    return [fingerprint(*(sorted({"\t".join(statement) for statement in part}) for part in parts))]
