"""From a user's two graphs to an alignment."""

import logging
import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

from kgzoo.errors import KgzooError, unknown
from kgzoo.formats.graphs import GraphInput, read_graph, source_name
from kgzoo.formats.iris import DEFAULT_BASES
from kgzoo.formats.link_files import LinkInput
from kgzoo.graph.graph import LEFT, RIGHT, Graph
from kgzoo.linking.alignment import Alignment
from kgzoo.linking.decisions import Decisions
from kgzoo.linking.problem import Problem
from kgzoo.linking.sides import solve_smaller_first
from kgzoo.linking.solver import Solver
from kgzoo.models import Model, find_model
from kgzoo.review.sheet import Review
from kgzoo.shards import on_ray

logger = logging.getLogger(__name__)


def align(
    left: GraphInput,
    right: GraphInput,
    *,
    seeds: LinkInput | None = None,
    model: Model | None = None,
    threshold: float = 0.5,
    types: str | Sequence[str] = (),
    values: str | Collection[str] = (),
    many_to_one: bool = False,
    review: str | os.PathLike[str] | None = None,
    bases: tuple[str, str] = DEFAULT_BASES,
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
    parts: int | None = None,
    ray: str | None = None,
) -> Alignment:
    """Link two graphs, and return the `Alignment`.

    Args:
        left: a file, a data frame, an rdflib graph or an iterable of triples.
        right: the other graph, likewise.
        seeds: known links, as a file or as pairs.
        model: a name from `kgzoo models`, `FILE.py:NAME` or a `ModelSpec`. By default the graphs decide.
        threshold: the least probability of a link.
        types: answer only for entities of these classes.
        values: the predicates of a table whose objects are values, not entities.
        many_to_one: let several left entities share a right one.
        review: a sheet from `Alignment.save_review`, whose answers are honoured.
        bases: what stands before plain identifiers in seeds that are given as IRIs.
        settings: changes to the settings of `model`.
        seed: seeds every random choice.
        parts: how many parts a trained model cuts the graphs into. The default depends on their size.
        ray: the address of a Ray cluster that is to search and score the candidates.

    Example:
        >>> left = [("ada", "name", "Ada Lovelace"), ("alan", "name", "Alan Turing")]
        >>> right = [("p1", "label", "Turing, Alan"), ("p2", "label", "Lovelace, Ada")]
        >>> sorted(link[:2] for link in kgzoo.align(left, right, values=["name", "label"]).links)
        [('ada', 'p2'), ('alan', 'p1')]
    """
    if not 0 <= threshold <= 1:
        raise KgzooError(f"The threshold is a probability from 0 to 1, not {threshold}.")
    if model:
        spec = find_model(model)
        spec.settings(spec.fastest_recipe, settings or {})
    elif settings:
        raise KgzooError("Settings belong to a model. Name it with --model.")
    answers = Review.read(Path(review)).answers if review else {}
    types, values = ([given] if isinstance(given, str) else list(given) for given in (types, values))
    with on_ray(ray):
        sources = source_name(left, LEFT), source_name(right, RIGHT)
        graphs = read_graph(left, LEFT, set(values)), read_graph(right, RIGHT, set(values))
        _check_predicates(values, graphs)
        for source, graph in zip(sources, graphs, strict=True):
            counts = (f"{len(part):,}" for part in (graph, graph.triples, graph.literals))
            logger.info("%s: entities %s, edges %s, values %s.", source, *counts)
        known = [graph.position for graph in graphs]
        decisions = Decisions.gather(known, seeds, answers, bases, one_to_one=not many_to_one)
        problem = Problem.pose(*graphs, decisions, types, one_to_one=not many_to_one)
        solution = solve_smaller_first(
            problem, lambda posed: Solver(posed, model, settings or {}, seed, parts).solve()
        )
    return Alignment(sources, decisions, problem, solution, threshold)


def _check_predicates(values: Sequence[str], graphs: Sequence[Graph]) -> None:
    known = {literal.predicate for graph in graphs for literal in graph.literals}
    known.update(*(graph.relations for graph in graphs))
    for predicate in values:
        if predicate not in known:
            raise unknown("predicate", predicate, sorted(known), limit=20)
