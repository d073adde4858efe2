"""Training on graphs too large for one step: a model for each part, as in LargeEA (Ge et al., PVLDB 2021)."""

import logging
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import scipy.sparse as sp

from kgzoo.arrays import unique_rows, unit
from kgzoo.compute.search.embeddings import Embeddings
from kgzoo.errors import KgzooError
from kgzoo.graph.graph import subgraph
from kgzoo.graph.pair import GraphPair
from kgzoo.matching.consensus import Consensus
from kgzoo.matching.rounds import reach_consensus
from kgzoo.text import ngrams
from kgzoo.zoo.models.concord.spec import LiteSettings, propagate
from kgzoo.zoo.spec import Settings, Task

logger = logging.getLogger(__name__)
WIDTH = 256
"""A part's vectors, and its names', are projected to this many columns each."""


def embed_in_parts(
    task: Task, settings: Settings, parts: int, embed: Callable[[int, Task], Embeddings]
) -> Embeddings:
    """Join what `embed` gives for each part's number and task.

    Each part's vectors lie in a space of their own, so entities of two parts have a cosine near zero.
    """
    logger.info("Cutting the graphs into %d parts.", parts)
    found = _first_consensus(task)
    owners = partition(task.pair, found.links, parts)
    seeds = np.r_[task.pair.train, found.surest] if "self-training" in settings.uses() else task.pair.train
    del found
    name_width, trusts = WIDTH if task.names or task.attributes is not None else 0, []
    vectors = np.zeros((len(owners), WIDTH + name_width), np.float32)
    for number in range(parts):
        members = np.flatnonzero(owners == number)
        part = _restrict(task, members, seeds, seed=(task.seed + number) % 2**31)
        has_edges = all(len(graph.triples) for graph in part.pair.graphs)
        if not has_edges or (settings.needs_seeds() and not len(part.pair.train)):
            logger.warning("Warning: part %d has no seeds or no edges, and stays untrained.", number + 1)
            continue
        logger.info("Part %d of %d: %s entities.", number + 1, parts, f"{len(members):,}")
        of_part = embed(number, part)
        structure, names = np.split(
            unit(of_part.vectors), [of_part.vectors.shape[1] - of_part.name_width], axis=1
        )
        vectors[members, :WIDTH] = _project(structure - structure.mean(0), seed=1 + number)
        if of_part.name_width:
            vectors[members, WIDTH:] = _project(names, seed=0)
            trusts.append(of_part.name_trust)
    if not (trusts or task.names):
        return Embeddings(np.ascontiguousarray(vectors[:, :WIDTH]))
    return Embeddings(vectors, name_width=name_width, name_trust=float(np.mean(trusts or 1)))


def partition(pair: GraphPair, links: np.ndarray, parts: int) -> np.ndarray:
    """[N] part numbers by METIS, which cuts few edges. The ends of the [links, 2] stay together."""
    try:
        import pymetis
    except ImportError:
        raise KgzooError(
            "Training in parts needs pymetis, which has no wheel for this platform. Build it with "
            "`pip install pymetis`, or give --parts 1."
        ) from None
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
        untrained = Embeddings(ngrams.encode(task.names, WIDTH, task.ngram_version), name_width=WIDTH)
    else:
        untrained = propagate(task, LiteSettings())
    return reach_consensus(untrained, task.pair, replace(task, candidates="all").pools)


def _restrict(task: Task, members: np.ndarray, seeds: np.ndarray, seed: int) -> Task:
    """The task on the sorted `members` alone, numbered anew. It has no test links."""
    pair, place = task.pair, np.full(task.pair.entity_count, -1)
    place[members] = np.arange(len(members))
    graphs = [
        subgraph(g, np.flatnonzero(place[side] >= 0)) for g, side in zip(pair.graphs, pair.sides, strict=True)
    ]
    train = unique_rows(place[seeds][(place[seeds] >= 0).all(1)])
    names = task.names and [task.names[i] for i in members]
    attributes = task.attributes
    if attributes is not None:
        attributes = np.c_[place[attributes[:, 0]], attributes[:, 1]]
        attributes = attributes[attributes[:, 0] >= 0]
    withheld = np.flatnonzero(np.isin(members, task.withheld)).tolist()
    part = GraphPair(pair.name, graphs[0], graphs[1], train, relation_links=pair.relation_links)
    return Task(part, "all", seed, names, attributes, withheld, task.ngram_version)


def _project(vectors: np.ndarray, seed: int) -> np.ndarray:
    directions = np.random.default_rng(seed).standard_normal((vectors.shape[1], WIDTH), np.float32)
    return vectors @ directions / WIDTH**0.5
