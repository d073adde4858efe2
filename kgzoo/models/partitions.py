"""Training on graphs too large for one step: a model for each part, as in LargeEA (Ge et al., PVLDB 2021)."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import scipy.sparse as sp

from kgzoo.errors import KgzooError
from kgzoo.graph.arrays import unique_rows
from kgzoo.graph.graph import Graph
from kgzoo.graph.pair import GraphPair
from kgzoo.matching.consensus import Consensus, reach_consensus
from kgzoo.models.concord import LiteSettings, propagate
from kgzoo.models.spec import ModelSpec, Settings, Task, trained
from kgzoo.search.embeddings import Embeddings, unit
from kgzoo.text import ngrams

logger = logging.getLogger(__name__)
WHOLE_ENTITIES, PART_ENTITIES, SMALLEST_PART = 500_000, 250_000, 20
WIDTH = 256
"""A part's vectors, and its names', are projected to this many columns each."""


def count_parts(spec: ModelSpec, settings: Settings, pair: GraphPair, parts: int | None) -> int:
    """The number of parts to train in. Refuses a job that cannot fit the machine's memory."""
    count = pair.entity_count
    if parts is None:
        parts = -(-count // PART_ENTITIES) if spec.trains and count > WHOLE_ENTITIES else 1
    if parts > 1 and not spec.trains:
        raise KgzooError(f"{spec.name} trains nothing, so it needs no parts. Leave --parts out.")
    if not 1 <= parts <= (most := max(1, count // SMALLEST_PART)):
        raise KgzooError(f"--parts must be from 1 to {most:,} for these graphs, not {parts:,}.")
    needed, memory = least_bytes(spec, settings, pair, parts), psutil.virtual_memory().total
    if needed > memory:
        remedies = ["raise --parts"] * spec.trains + ["lower --set width=…"] * hasattr(settings, "width")
        raise KgzooError(
            f"{spec.name} needs at least {needed / 2**30:,.1f} GiB for {count:,} entities, and this machine "
            f"has {memory / 2**30:,.1f}. To make it fit, {' or '.join([*remedies, 'use a larger machine'])}."
        )
    return parts


def least_bytes(spec: ModelSpec, settings: Settings, pair: GraphPair, parts: int) -> int:
    """A lower bound on peak memory, from the [N, width] float32 tables that must exist at once."""
    columns = getattr(settings, "width", None) or getattr(settings, "name_width", 0)
    # Training holds weights, their gradient and the optimiser's state, and two tables a layer.
    tables = 3 + 2 * getattr(settings, "depth", 1) if spec.trains else 2
    return 4 * pair.entity_count * (columns * tables // parts + WIDTH * (parts > 1)) + pair.edges.nbytes


def embed(
    spec: ModelSpec,
    task: Task,
    settings: Settings,
    parts: int,
    checkpoint: Path | None = None,
    **options: Any,
) -> Embeddings:
    """Build and train the model, whole or in parts. `checkpoint` is a file for one, a folder for several.

    Each part's vectors lie in a space of their own, so entities of two parts have a cosine near zero.
    """
    if parts == 1:
        return trained(spec.make(task, settings), checkpoint, **options)
    logger.info("Cutting the graphs into %d parts.", parts)
    found = _first_consensus(task)
    owners = partition(task.pair, found.links, parts)
    seeds = np.r_[task.pair.train, found.surest] if "self-training" in settings.uses() else task.pair.train
    del found
    name_width = WIDTH * bool(task.names)
    vectors = np.zeros((len(owners), WIDTH + name_width), np.float32)
    for number in range(parts):
        members = np.flatnonzero(owners == number)
        part = _restrict(task, members, seeds, seed=(task.seed + number) % 2**31)
        graphs = part.pair.left, part.pair.right
        if not all(len(g.triples) for g in graphs) or (settings.needs_seeds() and not len(part.pair.train)):
            logger.warning("Warning: part %d has no seeds or no edges, and stays untrained.", number + 1)
            continue
        logger.info("Part %d of %d: %s entities.", number + 1, parts, f"{len(members):,}")
        own = trained(spec.make(part, settings), checkpoint and checkpoint / f"{number}.npz", **options)
        structure, names = np.split(unit(own.vectors), [own.vectors.shape[1] - own.name_width], axis=1)
        vectors[members, :WIDTH] = _project(structure - structure.mean(0), seed=1 + number)
        if own.name_width:
            vectors[members, WIDTH:] = _project(names, seed=0)
    return Embeddings(vectors, name_width=name_width)


def partition(pair: GraphPair, links: np.ndarray, parts: int) -> np.ndarray:
    """[N] part numbers by METIS, which cuts few edges. The ends of the [links, 2] stay together."""
    import pymetis

    nodes = np.arange(pair.entity_count)
    nodes[links[:, 1]] = links[:, 0]
    _, nodes, sizes = np.unique(nodes, return_inverse=True, return_counts=True)
    ends = nodes[pair.edges[:, :2]]
    ends = ends[ends[:, 0] != ends[:, 1]]
    joined = sp.csr_array((np.ones(len(ends), np.int64), tuple(ends.T)), (len(sizes),) * 2)
    adjacency = pymetis.CSRAdjacency(joined.indptr.astype(np.int64), joined.indices.astype(np.int64))
    found = pymetis.part_graph(parts, adjacency, vweights=sizes, eweights=joined.data, recursive=False)
    return np.asarray(found.vertex_part)[nodes]


def _first_consensus(task: Task) -> Consensus:
    """What can be matched without training, among all unseeded entities."""
    if task.names:
        untrained = Embeddings(ngrams.encode(task.names, WIDTH), name_width=WIDTH)
    else:
        untrained = propagate(task, LiteSettings())
    return reach_consensus(untrained, task.pair, replace(task, candidates="all").pools)


def _restrict(task: Task, members: np.ndarray, seeds: np.ndarray, seed: int) -> Task:
    """The task on the sorted `members` alone, numbered anew. It has no test links."""
    pair, place = task.pair, np.full(task.pair.entity_count, -1)
    place[members] = np.arange(len(members))
    graphs: list[Graph] = []
    for graph, side in zip((pair.left, pair.right), pair.sides, strict=True):
        inside = place[side] >= 0
        triples = graph.triples[inside[graph.triples[:, ::2]].all(1)]
        triples[:, ::2] = (np.cumsum(inside) - 1)[triples[:, ::2]]
        graphs.append(Graph([graph.entities[i] for i in np.flatnonzero(inside)], graph.relations, triples))
    train = unique_rows(place[seeds][(place[seeds] >= 0).all(1)])
    names = task.names and [task.names[i] for i in members]
    attributes = task.attributes
    if attributes is not None:
        attributes = np.c_[place[attributes[:, 0]], attributes[:, 1]]
        attributes = attributes[attributes[:, 0] >= 0]
    withheld = np.flatnonzero(np.isin(members, task.withheld)).tolist()
    part = GraphPair(pair.name, graphs[0], graphs[1], train, relation_links=pair.relation_links)
    return Task(part, "all", seed, names, attributes, withheld)


def _project(vectors: np.ndarray, seed: int) -> np.ndarray:
    directions = np.random.default_rng(seed).standard_normal((vectors.shape[1], WIDTH), np.float32)
    return vectors @ directions / WIDTH**0.5
