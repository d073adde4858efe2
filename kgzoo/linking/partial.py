"""Updating large tables: only the changed records and their look-alikes are matched again."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components

from kgzoo.graph.graph import SIDES, Graph, with_name_roles
from kgzoo.graph.languages import in_one_script, languages_differ
from kgzoo.graph.pair import GraphPair
from kgzoo.linking.duplicates import with_duplicates
from kgzoo.linking.lookalikes import lookalikes
from kgzoo.linking.problem import Problem
from kgzoo.linking.request import Request
from kgzoo.linking.sides import solve_smaller_first
from kgzoo.linking.storing import candidates_of
from kgzoo.linking.verdicts import Verdicts
from kgzoo.store.evidence import Candidates

logger = logging.getLogger(__name__)

LEAST_ENTITIES = 20_000
"""Fewer are linked anew in seconds."""
MOST_CHANGED = 0.05
"""With a greater share of changed records, their look-alikes would be most of the rest."""
RIVALRY = 0.01
"""Entities that are candidates with this probability are matched together."""
CONTEXT = 1_000
"""So many further entities take part, with their partners, to show what is usual in the tables."""


class Known(NamedTuple):
    """What a store knew, in the problem's numbers, with −1 for an entity that has gone."""

    pairs: np.ndarray
    probabilities: np.ndarray
    decided: np.ndarray
    """[2, D] seeds and answers."""
    answered: np.ndarray
    """The present entities whose answers are new."""
    weights: Mapping[str, float]


@dataclass(frozen=True, eq=False)
class Part:
    """`new` candidates take the place of the known pairs that are `outdated`."""

    pair: GraphPair
    new: Candidates
    outdated: np.ndarray

    @classmethod
    def relink(cls, problem: Problem, request: Request, known: Known, changed: np.ndarray) -> Self:
        count = problem.pair.entity_count
        bonds = np.c_[known.pairs[:, known.probabilities >= RIVALRY], known.decided]
        is_broken = (bonds < 0).any(0)
        touched = np.setdiff1d(np.r_[changed, bonds[:, is_broken].ravel()], -1)
        bonds = bonds[:, ~is_broken]
        # Entities are in the order of a hash, so those at even steps are a random sample.
        context = np.arange(0, count, max(1, count // CONTEXT))
        is_inside = _bound_to(
            np.r_[touched, lookalikes(in_one_script(problem.pair), touched), context], bonds, count
        )
        logger.info("Matching %s of the %s entities again.", f"{is_inside.sum():,}", f"{count:,}")

        part, outward = _restricted(problem, is_inside)
        solution = solve_smaller_first(
            part, lambda posed: with_duplicates(posed, request.solver(posed).apply(known.weights))
        )
        found = candidates_of(Verdicts(part, solution.found.pairs, solution.probabilities, 0), solution)
        found = found._replace(pairs=outward[found.pairs])

        is_renewed = _bound_to(touched, np.c_[bonds, found.pairs[:, found.probabilities >= RIVALRY]], count)
        outdated = is_renewed[known.pairs].any(0) & is_inside[known.pairs].all(0)
        outdated |= np.isin(known.pairs, np.r_[changed, -1]).any(0)
        return cls(part.pair, found.among(is_renewed[found.pairs].any(0)), outdated)


def can_be_partial(problem: Problem, request: Request, changed: int) -> bool:
    """An edge carries a change to entities that look nothing like it, so graphs are linked whole.

    So are tables in two languages, where all matches together teach what translates what.
    """
    count, graphs = problem.pair.entity_count, problem.pair.graphs
    are_tables = not any(len(graph.triples) for graph in graphs) and all(graph.name_roles for graph in graphs)
    is_small_change = count >= LEAST_ENTITIES and changed <= MOST_CHANGED * count
    if not (are_tables and is_small_change) or request.model or request.encoder:
        return False
    return not languages_differ(problem.pair)


def _bound_to(entities: np.ndarray, bonds: np.ndarray, count: int) -> np.ndarray:
    """[N] marks on the entities, and on all that [2, B] bonds lead to from them."""
    _, groups = connected_components(
        sp.coo_array((np.ones(bonds.shape[1]), tuple(bonds)), (count, count)), False
    )
    return np.isin(groups, groups[entities])


def _restricted(problem: Problem, is_inside: np.ndarray) -> tuple[Problem, np.ndarray]:
    """The problem of the marked entities alone, and their numbers in the whole, whose order they keep."""
    graphs = []
    for side, graph, numbers in zip(SIDES, problem.pair.graphs, problem.pair.sides, strict=True):
        kept = {graph.entities[place] for place in np.flatnonzero(is_inside[numbers])}
        literals = [literal for literal in graph.literals if literal.entity in kept]
        types = [stated for stated in graph.types if stated[0] in kept]
        part = Graph.from_triples(side, [], kept, literals=literals, types=types, is_table=graph.is_table)
        graphs.append(with_name_roles(part, graph.name_roles))
    inward = np.cumsum(is_inside) - 1

    def inside(links: np.ndarray) -> np.ndarray:
        return inward[links[is_inside[links].all(1)]]

    part_problem = replace(
        problem,
        pair=GraphPair(problem.pair.name, graphs[0], graphs[1], inside(problem.pair.train)),
        seeds=inside(problem.seeds),
        rejected=inside(problem.rejected),
        wanted=problem.wanted[is_inside],
    )
    return part_problem, np.flatnonzero(is_inside)
