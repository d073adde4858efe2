"""The records of large tables that a small change bears on: its look-alikes, and their rivals."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from kgzoo.arrays import components
from kgzoo.compute.search.shortlist import sparse_nearest
from kgzoo.graph.descriptions import MAX_NAME_LENGTH, role_of
from kgzoo.graph.graph import SIDES, Graph, literal_columns, with_roles
from kgzoo.graph.languages import in_one_script, languages_differ
from kgzoo.graph.pair import GraphPair
from kgzoo.matching.comparisons.names import name_terms
from kgzoo.matching.comparisons.values import value_terms
from kgzoo.text.ngrams import tf_idf, unit_rows
from kgzoo.text.typed_values import read_column

LEAST_ENTITIES = 20_000
"""Fewer are linked anew in seconds."""
MOST_CHANGED = 0.05
"""With a greater share of changed records, their look-alikes would be most of the rest."""
RIVALRY = 0.01
"""Entities that are candidates with this probability are matched together."""
CONTEXT = 1_000
"""So many further entities take part, with their partners, to show what is usual in the tables."""
NEAREST_BY_VALUES = 3
NEAREST_BY_NAMES = 2
"""Two are enough to show that a record has namesakes."""


class _Column(NamedTuple):
    """Cell i belongs to entity `owners[i]`, and holds `spellings[values[i]]`."""

    is_name: bool
    kind: str
    owners: np.ndarray
    values: np.ndarray
    spellings: list[str]


def is_small_change(pair: GraphPair, changed: int) -> bool:
    """Whether it is enough to score the affected records again.

    An edge carries a change to entities that look nothing like it, so graphs are linked whole. So are tables
    in two languages, where all matches together show what translates what.
    """
    are_tables = all(graph.name_roles and not len(graph.triples) for graph in pair.graphs)
    is_small = pair.entity_count >= LEAST_ENTITIES and changed <= MOST_CHANGED * pair.entity_count
    return are_tables and is_small and not languages_differ(pair)


def affected(pair: GraphPair, changed: np.ndarray, rivals: np.ndarray) -> tuple[GraphPair, np.ndarray]:
    """The part of the tables to score again, and its entities' numbers in the whole, whose order they keep.

    The ends of the [2, R] `rivals` are inside together or not at all.
    """
    count = pair.entity_count
    # Entities are in the order of a hash, so those at even steps are a random sample.
    context = np.arange(0, count, max(1, count // CONTEXT))
    is_inside = connected(np.r_[changed, _lookalikes(in_one_script(pair), changed), context], rivals, count)
    graphs = []
    for side, graph, numbers in zip(SIDES, pair.graphs, pair.sides, strict=True):
        kept = {graph.entities[place] for place in np.flatnonzero(is_inside[numbers])}
        literals = [literal for literal in graph.literals if literal.entity in kept]
        types = [stated for stated in graph.types if stated[0] in kept]
        part = Graph.from_triples(side, [], kept, literals=literals, types=types, is_table=graph.is_table)
        graphs.append(with_roles(part, graph.name_roles, graph.styles))
    return GraphPair(pair.name, graphs[0], graphs[1]), np.flatnonzero(is_inside)


def connected(entities: np.ndarray, pairs: np.ndarray, count: int) -> np.ndarray:
    """[N] marks on the entities, and on all that the [2, P] pairs lead to from them."""
    groups = components(pairs, count)
    return np.isin(groups, groups[entities])


def _lookalikes(pair: GraphPair, entities: np.ndarray) -> np.ndarray:
    """The entities that are most like one of the given ones, on its other side."""
    columns = list(_columns(pair))
    by_values = _terms(pair, columns, value_terms)
    by_names = _terms(
        pair, [c for c in columns if c.is_name], lambda text, _: name_terms(text[:MAX_NAME_LENGTH])
    )
    found = [
        sparse_nearest(terms, queries, targets, most)
        for terms, most in ((by_values, NEAREST_BY_VALUES), (by_names, NEAREST_BY_NAMES))
        for pool, targets in (pair.sides, pair.sides[::-1])
        if len(queries := np.intersect1d(entities, pool))
    ]
    return np.unique(np.concatenate([entities[:0], *found]))


def _columns(pair: GraphPair) -> Iterator[_Column]:
    for graph, first in zip(pair.graphs, (0, len(pair.left)), strict=True):
        for predicate, column in literal_columns(graph).items():
            kind, spellings, _ = read_column(column.texts, graph.styles.get(predicate))
            is_name = role_of(predicate, graph.name_roles) != "value"
            yield _Column(is_name, kind, first + column.owners, column.values, spellings)


def _terms(
    pair: GraphPair, columns: list[_Column], terms: Callable[[str, str], Iterable[str]]
) -> sp.csr_array:
    """[entities, terms] in rows of unit length, a rarer term counting more."""
    by_value = tf_idf(terms(text, column.kind) for column in columns for text in column.spellings).sign()
    blocks = [
        sp.csr_array(
            (np.ones(len(c.owners), np.float32), (c.owners, c.values)), (pair.entity_count, len(c.spellings))
        )
        for c in columns
    ]
    if not blocks:
        return sp.csr_array((pair.entity_count, 1), dtype=np.float32)
    held = sp.hstack(blocks, format="csr") @ by_value
    held.data = np.log((1 + pair.entity_count) / np.bincount(held.indices)[held.indices], dtype=np.float32)
    return unit_rows(held)
