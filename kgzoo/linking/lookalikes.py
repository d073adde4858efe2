"""The records that may be the partners of a few, found without setting up the signals for all."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from kgzoo.compute.search.shortlist import sparse_nearest
from kgzoo.graph.descriptions import MAX_NAME_LENGTH, role_of
from kgzoo.graph.graph import literal_columns
from kgzoo.graph.pair import GraphPair
from kgzoo.matching.comparisons.names import name_terms
from kgzoo.matching.comparisons.values import value_terms
from kgzoo.text.ngrams import tf_idf, unit_rows
from kgzoo.text.typed_values import read_column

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


def lookalikes(pair: GraphPair, entities: np.ndarray) -> np.ndarray:
    """The entities that are most like one of the given ones, on its other side."""
    columns = list(_columns(pair))
    by_values = _terms(pair, columns, value_terms)
    by_names = _terms(
        pair, [c for c in columns if c.is_name], lambda text, _: name_terms(text[:MAX_NAME_LENGTH])
    )
    found = [
        sparse_nearest(terms, queries, targets, most)
        for terms, most in ((by_values, NEAREST_BY_VALUES), (by_names, NEAREST_BY_NAMES))
        for own, targets in (pair.sides, pair.sides[::-1])
        if len(queries := np.intersect1d(entities, own))
    ]
    return np.unique(np.concatenate([entities[:0], *found]))


def _columns(pair: GraphPair) -> Iterator[_Column]:
    for graph, first in zip(pair.graphs, (0, len(pair.left)), strict=True):
        for predicate, column in literal_columns(graph).items():
            kind, spellings, _ = read_column(column.texts)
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
