"""From a user's two graphs to an alignment."""

import logging
import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from kgzoo.compute.ray_tasks import on_ray
from kgzoo.compute.shards import apart
from kgzoo.errors import KgzooError, unknown
from kgzoo.formats.draft import ReadOptions
from kgzoo.formats.graphs import GraphInput, Reading, read_side
from kgzoo.formats.iris import DEFAULT_BASES
from kgzoo.formats.link_files import LinkInput
from kgzoo.graph.graph import SIDES, Graph, predicates_of, with_name_roles
from kgzoo.graph.ontology import with_inherited_names
from kgzoo.linking import duplicates
from kgzoo.linking.alignment import Alignment
from kgzoo.linking.decisions import NO_DECISIONS, Decisions, Stated
from kgzoo.linking.name_columns import name_roles
from kgzoo.linking.request import Request
from kgzoo.linking.same_as import split_off_same_as
from kgzoo.linking.spelling import Pair
from kgzoo.linking.storing import Inputs, write_new_store
from kgzoo.linking.update import update
from kgzoo.runtime import rarer_collections
from kgzoo.store.file import created
from kgzoo.text.encoder_folder import EncoderFolder
from kgzoo.text.words import composed
from kgzoo.zoo.registry import Model, find_model

logger = logging.getLogger(__name__)

USUAL_THRESHOLD = 0.5


def align(
    left: GraphInput,
    right: GraphInput,
    *,
    seeds: LinkInput | None = None,
    model: Model | None = None,
    threshold: float | None = None,
    types: str | Sequence[str] = (),
    values: str | Collection[str] = (),
    id: str | Sequence[str] = (),
    ignore: str | Sequence[str] = (),
    must_agree: str | Sequence[str] = (),
    same_as: bool = True,
    many_to_one: bool = False,
    review: str | os.PathLike[str] | None = None,
    bases: tuple[str, str] = DEFAULT_BASES,
    settings: Mapping[str, Any] | None = None,
    seed: int = 0,
    parts: int | None = None,
    ray: str | None = None,
    store: str | os.PathLike[str] | None = None,
    encoder: str | os.PathLike[str] | None = None,
) -> Alignment:
    """Link two graphs, and return the `Alignment`.

    Args:
        left: a file, a folder, a pandas or Polars frame, a dictionary of frames by table, a graph of rdflib
            or networkx, or an iterable of triples or of dictionaries.
        right: the other graph, likewise.
        seeds: known links, as a file or as pairs. One of probability 0 is a rejection.
        model: a name from `kgzoo models`, `FILE.py:NAME` or a `ModelSpec`. By default the graphs decide.
        threshold: the least probability of a link. The default is the store's own, else 0.5.
        types: answer only for entities of these classes.
        values: the predicates of a triple table whose objects are values. By default they are found.
        id: the column of a record table that holds its ids, or one for each table that differs.
        ignore: the columns that are no evidence.
        must_agree: columns or predicates, each `NAME` or `LEFT=RIGHT`. Two entities that both have one
            are linked only if they share a value in it.
        same_as: take the graphs' `owl:sameAs` statements about each other as seeds.
        many_to_one: let several left entities share a right one.
        review: a sheet from `Alignment.save_review`, whose answers are honoured.
        bases: what stands before plain identifiers in seeds that are given as IRIs.
        settings: changes to the settings of `model`.
        seed: seeds every random choice.
        parts: how many parts a trained model cuts the graphs into. The default depends on their size.
        ray: the address of a Ray cluster that is to read the files, and search and score the candidates.
        store: the file that keeps the project. If it exists, its decisions hold and it is updated.
        encoder: a sentence encoder's Hugging Face name or folder, to compare the text by its meaning too.

    Example:
        >>> left = [("ada", "name", "Ada Lovelace"), ("alan", "name", "Alan Turing")]
        >>> right = [("p1", "label", "Turing, Alan"), ("p2", "label", "Lovelace, Ada")]
        >>> sorted(link[:2] for link in kgzoo.align(left, right, values=["name", "label"]).links)
        [('ada', 'p2'), ('alan', 'p1')]
    """
    if threshold is not None and not 0 <= threshold <= 1:
        raise KgzooError(f"The threshold is a probability from 0 to 1, not {threshold}.")
    if model:
        spec = find_model(model)
        spec.settings(spec.fastest_recipe, settings or {})
    elif settings:
        raise KgzooError("Settings belong to a model. Name it with --model.")
    request = Request(
        model,
        settings or {},
        seed,
        parts,
        texts(types),
        texts(must_agree),
        many_to_one,
        checked_encoder(encoder),
    )
    stated, path = Stated.read(seeds, review), Path(store).absolute() if store else None
    kept, threshold = _kept_in(path, threshold)
    options = ReadOptions(texts(values), texts(id), texts(ignore))
    with on_ray(ray), rarer_collections():
        readings = [
            read_side(
                source,
                side,
                replace(options, entities=stated.ends(side) | kept.ends(side)),
                worker=apart if ray else None,
            )
            for source, side in zip((left, right), SIDES, strict=True)
        ]
        check_options(options, readings)
        graphs, stated_links = prepare_graphs(readings, same_as)
        known = [graph.position.keys() | kept.ends(side) for graph, side in zip(graphs, SIDES, strict=True)]
        stated = replace(stated.respelt(known, bases), same_as=stated_links)
        if path:
            inputs = Inputs(readings, request.pose(graphs, NO_DECISIONS), request, bases)
            outcome, changes = update(path, inputs, stated, threshold)
            alignment = Alignment(readings, outcome, path, changes)
        else:
            decisions = Decisions.gather(graphs, stated, one_to_one=not many_to_one)
            inputs = Inputs(readings, request.pose(graphs, decisions), request, bases)
            outcome, solution = request.solve(inputs.problem, decisions, threshold)
            alignment = Alignment(
                readings, outcome, partial(write_new_store, inputs, stated, outcome, solution)
            )
    duplicates.report(outcome.duplicates, not many_to_one)
    if not alignment.summary["seem_to_overlap"]:
        logger.warning("Warning: the graphs seem not to overlap. If they do, give known pairs with --seeds.")
    return alignment


def _kept_in(path: Path | None, threshold: float | None) -> tuple[Stated, float]:
    """The decisions of a store, if there is one, and the threshold that is to hold."""
    kept = Stated.read(None, None)
    if path and path.exists():
        with created(path) as store:
            kept = Stated.stored(store)
            if threshold is None and store.fact("threshold") not in (None, USUAL_THRESHOLD):
                threshold = store.fact("threshold")
                logger.info("Using the store's threshold of %g. --threshold changes it.", threshold)
    return kept, USUAL_THRESHOLD if threshold is None else float(threshold)


def checked_encoder(encoder: str | os.PathLike[str] | None) -> str | None:
    """An encoder that cannot be run is refused before the graphs are read."""
    if not encoder:
        return None
    name = os.path.abspath(encoder) if Path(encoder).is_dir() else os.fspath(encoder)
    EncoderFolder.open(name)
    return name


def texts(given: str | Iterable[str]) -> list[str]:
    return [given] if isinstance(given, str) else list(given)


def check_options(options: ReadOptions, readings: Sequence[Reading]) -> None:
    """Each predicate and column that the user names must be on one side at least."""
    predicates = {""}  # `--values ""` says that none holds values.
    for graph in (reading.graph for reading in readings) if options.values else ():
        predicates |= predicates_of(graph)
    for predicate in options.values:
        if composed(predicate) not in map(composed, predicates):
            raise unknown("predicate", predicate, sorted(predicates - {""}), limit=20)
    headings = list(dict.fromkeys(heading for reading in readings for heading in reading.headings))
    for column in [*options.id, *options.ignore]:
        if composed(column).casefold() not in (composed(heading).casefold() for heading in headings):
            raise unknown("column", column, headings, limit=20)


def prepare_graphs(readings: Sequence[Reading], same_as: bool) -> tuple[list[Graph], set[Pair]]:
    """The graphs to match and the links that they state, after saying how they were read."""
    left, right, links = split_off_same_as(readings[0].graph, readings[1].graph)
    graphs = []
    for reading, graph, roles in zip(readings, (left, right), name_roles(*readings), strict=True):
        graphs.append(prepare_graph(reading, graph, roles))
    if links and same_as:
        logger.info(
            "The graphs state %s links by sameAs, which are seeds. --no-same-as ignores them.",
            f"{len(links):,}",
        )
    return graphs, links if same_as else set()


def prepare_graph(reading: Reading, graph: Graph, roles: Mapping[str, str]) -> Graph:
    for note in reading.notes:
        logger.info("%s", note)
    counts = (f"{len(part):,}" for part in (graph, graph.triples, graph.literals))
    logger.info("%s: entities %s, edges %s, values %s.", reading.source, *counts)
    graph = with_inherited_names(graph)
    return with_name_roles(graph, roles) if roles else graph
