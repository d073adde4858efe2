"""An inverted index, in which one record finds its candidates among millions."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
import scipy.sparse as sp

from kgzoo.arrays import spans
from kgzoo.graph.fields import fields_of, name_column
from kgzoo.graph.graph import Graph
from kgzoo.matching.comparisons.names import word_terms
from kgzoo.matching.comparisons.values import term_counts
from kgzoo.text.frequencies import entries_of, keys_of, numbers_in, ranges_in
from kgzoo.text.scripts import romanised
from kgzoo.text.tokens import Tokens
from kgzoo.text.words import plain_words

KINDS = ("values", "names")
"""Each has its own index, so that a long description does not outweigh a name."""
MOST_HOLDERS = 2_000
"""A commoner term singles out nobody."""
TOO_COMMON = 0
"""Such a term has one entry, with this number, which no entity has."""
LEAST_SHARE = 0.25
"""Of the best candidate's score. One with less is neither a match nor a rival."""
MOST_READ = 4_000
"""Entries for one record. Its rarest terms come first."""

Terms = tuple[sp.csr_array, np.ndarray]
"""[entities, terms] marks, and the terms' keys."""


def terms_of(graph: Graph) -> tuple[Terms, Terms]:
    """One for each of `KINDS`. Names are in Latin letters, so that any script finds them."""
    names = name_column(graph)
    words = Tokens.of(plain_words(name if name.isascii() else romanised(name)) for name in names.texts)
    terms = words.recut(word_terms).take(names.values)
    by_entity = terms._replace(start=terms.start[names.owners.searchsorted(np.arange(len(graph) + 1))])
    return term_counts([(fields_of(graph), len(graph))]), (by_entity.counts(), keys_of(terms.vocabulary))


def index_entries(graph: Graph, numbers: np.ndarray) -> Iterator[np.ndarray]:
    """The sorted entries for each of `KINDS`. An entity whose number is not positive is left out."""
    is_listed = numbers > 0
    for held, keys in terms_of(graph):
        is_common = np.bincount(held.indices, minlength=len(keys)) > MOST_HOLDERS
        owners = np.repeat(numbers.astype(np.int32), np.diff(held.indptr))
        is_kept = np.repeat(is_listed, np.diff(held.indptr)) & ~is_common[held.indices]
        entries = entries_of(keys[held.indices[is_kept]], owners[is_kept])
        yield np.sort(np.r_[entries, entries_of(keys[is_common], np.array(TOO_COMMON))])


class Index:
    """`entries` are sorted."""

    def __init__(self, entries: np.ndarray) -> None:
        self.entries = entries

    @cached_property
    def lengths(self) -> np.ndarray:
        """By number, the root of how many terms an entity has."""
        return np.sqrt(np.bincount(numbers_in(self.entries)), dtype=np.float32)

    def nearest(self, keys: np.ndarray, most: int) -> np.ndarray:
        """The numbers of the entities that share most of these terms, a rarer one counting more."""
        starts, ends = ranges_in(self.entries, keys)
        is_known = ends > starts
        is_known[is_known] = numbers_in(self.entries[starts[is_known]]) != TOO_COMMON
        order = np.flatnonzero(is_known)[np.lexsort((keys[is_known], (ends - starts)[is_known]))]
        order = order[np.cumsum((ends - starts)[order]) - (ends - starts)[order] < MOST_READ]
        terms, places = spans(np.c_[starts, ends].ravel(), 2 * order)
        numbers, owners = np.unique(numbers_in(self.entries[places]), return_inverse=True)
        rarities = np.log1p(len(self.lengths) / (ends - starts)[order])
        scores = np.bincount(owners, rarities[terms] ** 2) / self.lengths[numbers]
        best = np.argsort(-scores, kind="stable")[:most]
        return numbers[best[scores[best] >= LEAST_SHARE * scores.max(initial=0)]]


def nearest_to_each(graph: Graph, indexes: Sequence[Index], most: int) -> list[list[int]]:
    """For each of the graph's entities, the `most` nearest in each of the `indexes`."""
    found: list[dict[int, None]] = [{} for _ in range(len(graph))]
    for (held, keys), index in zip(terms_of(graph), indexes, strict=True):
        for numbers, first, last in zip(found, held.indptr, held.indptr[1:], strict=False):
            numbers |= dict.fromkeys(index.nearest(keys[held.indices[first:last]], most).tolist())
    return list(map(list, found))
