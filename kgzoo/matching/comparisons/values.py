"""The words that two entities' values share, and those of the values near them."""

from collections.abc import Sequence

import numpy as np
import scipy.sparse as sp

from kgzoo.arrays import nth_best, spans, starts
from kgzoo.compute.kernels.consensus import Lists, propose
from kgzoo.compute.search.sharded_rows import ShardedRows
from kgzoo.compute.search.shortlist import sparse_shortlist
from kgzoo.compute.shards import Held
from kgzoo.graph.fields import Field, fields_of, read_field
from kgzoo.graph.graph import Graph, literal_columns
from kgzoo.graph.literals import GIVEN_NAME
from kgzoo.graph.pair import GraphPair, frequencies_of
from kgzoo.matching.comparisons import topics
from kgzoo.matching.comparisons.base import Feature, Round, Search, Signal, Values, distinct_pairs, no_pairs
from kgzoo.matching.comparisons.neighbourhoods import Neighbourhoods, Structure
from kgzoo.matching.comparisons.terms import SHORTLISTED, affordable
from kgzoo.progress import steps
from kgzoo.text.frequencies import keys_of
from kgzoo.text.ngrams import unit_rows, weighted, weighted_in
from kgzoo.text.roles import ORGANISATION
from kgzoo.text.scripts import romanised
from kgzoo.text.short_forms import acronym
from kgzoo.text.tokens import Tokens
from kgzoo.text.typed_values import DATE

OWN = Feature(
    "values.own",
    "values",
    10.0,
    "words that their values share",
    is_calibrated=True,
    topic=topics.VALUES,
)
NEARBY = Feature(
    "values.nearby",
    "values nearby",
    12.0,
    "words that the values around them share",
    is_calibrated=True,
    topic=topics.VALUES,
)
HOPS = 3
"""In a catalogue, a work's composer's name lies this far from the work."""
HOP_DECAY = 0.7
"""What each hop leaves of a value's weight."""
TERMS_KEPT = 96
"""An entity's weaker terms would cost time and change no cosine much."""
SHORT_VALUE = 4
"""A value of at most this many words may be one code, such as a telephone number."""
MAX_WORDS = 300
"""The start of a long text says what it is about."""
PARTLY_FOUND = 0.2
"""An entity shares text with the other graph if this much of its terms' squared weight is found there."""
PLAIN_COSINE = 0.5
"""Two records that share less of their terms' weight are no plain match."""
PLAIN_LEAD = 0.5
"""Nor are they if a third has this share of their cosine with either."""
QUICK_PRODUCTS = 100
"""For a row, in the search for plain matches, which share some rare term."""


class SharedValues(Signal):
    features = (OWN, NEARBY)
    reads_text = True

    def __init__(self, pair: GraphPair, graph: Structure) -> None:
        counts, keys = term_counts([(fields_of(side), len(side)) for side in pair.graphs])
        self.frequencies = frequencies_of(pair)
        terms = _strongest(weighted_in(self.frequencies, "values", counts, keys))
        self.coverage = self.frequencies.fact("coverage", lambda: _coverage(terms, pair))
        self.own = self.nearby = ShardedRows.whole(terms)
        self.terms_kept, self.shortlisted = affordable(TERMS_KEPT, pair), affordable(SHORTLISTED, pair)

    def spread(self, graph: Structure) -> None:
        self.own, self.has_edges = self.own.spread(), graph.has_edges
        self.nearby = _nearby(self.own, graph.lists, self.terms_kept) if self.has_edges else self.own

    def plain_matches(self, search: Search) -> np.ndarray:
        """By the rare terms, each is the other's nearest, and far nearer than any other."""
        if self.has_edges:
            return no_pairs()
        found = sparse_shortlist(self.own, search.pools, 2, QUICK_PRODUCTS)
        pairs = distinct_pairs([found], self.own.shape[0])
        cosines = self.own.products(pairs)
        is_rival = cosines >= PLAIN_LEAD * np.array([nth_best(ends, cosines, 1) for ends in pairs])
        rivals = np.bincount(pairs[is_rival], minlength=self.own.shape[0])
        return pairs[:, (cosines >= PLAIN_COSINE) & is_rival.all(0) & (rivals[pairs] == 1).all(0)]

    def shortlist(self, search: Search) -> np.ndarray:
        kinds = (self.own, self.nearby) if self.has_edges else (self.own,)
        return np.concatenate(
            [sparse_shortlist(kind, search.pools, self.shortlisted) for kind in kinds], axis=1
        )

    def measure(self, pairs: np.ndarray, so_far: Round) -> Values:
        cosines = self.own.products(pairs)
        return {OWN: cosines, NEARBY: self.nearby.products(pairs) if self.has_edges else cosines}


def _coverage(terms: sp.csr_array, pair: GraphPair) -> float:
    left, right = (terms[side] for side in pair.sides)
    return _share_found(left, right) or _share_found(right, left)


def _share_found(ours: sp.csr_array, theirs: sp.csr_array) -> float:
    return float((ours.power(2) @ (theirs.sum(0) > 0) > PARTLY_FOUND).mean())


def attribute_terms(pair: GraphPair) -> sp.csr_array:
    """[N, terms] weights of the stated values alone, with nothing of the identifiers."""

    def fields(graph: Graph) -> list[Field]:
        columns = {
            predicate: column
            for predicate, column in literal_columns(graph).items()
            if predicate != GIVEN_NAME
        }
        spelt = {
            predicate: column.respelt(list(map(romanised, column.texts)))
            for predicate, column in columns.items()
        }
        return [read_field(predicate, column, None, len(graph)) for predicate, column in spelt.items()]

    return weighted(term_counts([(fields(graph), len(graph)) for graph in pair.graphs])[0])


def term_counts(graphs: Sequence[tuple[Sequence[Field], int]]) -> tuple[sp.csr_array, np.ndarray]:
    """[N, terms] from each graph's fields and its number of entities, and the terms' keys."""
    by_value = Tokens.of(
        [*value_terms(spelling, field.kind), *_acronyms(spelling, field)]
        for fields, _ in graphs
        for field in fields
        for spelling in field.spellings
    )
    owners, values, entity_count, value_count = [by_value.items[:0]], [by_value.items[:0]], 0, 0
    for fields, count in graphs:
        for field in fields:
            owners.append((entity_count + field.owners).astype(np.int32))
            values.append((value_count + field.values).astype(np.int32))
            value_count += len(field.spellings)
        entity_count += count
    cells = np.concatenate(owners, dtype=np.int32), np.concatenate(values, dtype=np.int32)
    held = sp.csr_array((np.ones(len(cells[0]), np.float32), cells), (entity_count, value_count))
    return held @ by_value.counts(), keys_of(by_value.vocabulary)


def value_terms(spelling: str, kind: str) -> list[str]:
    """Words; a short value's whole, so that "de la Rue" meets "Delarue"; and a date's year and day."""
    found = spelling.split()
    if 1 < len(found) <= SHORT_VALUE:
        found.append("".join(found))
    elif len(found) > MAX_WORDS:
        del found[MAX_WORDS:]
    if kind == DATE:
        found += [spelling[:digits] for digits in (4, 8) if len(spelling) > digits]
    return found


def _acronyms(spelling: str, field: Field) -> list[str]:
    return [letters] if field.role == ORGANISATION and (letters := acronym(spelling.split())) else []


def _strongest(terms: sp.csr_array) -> sp.csr_array:
    """Each row's `TERMS_KEPT` largest entries, scaled to unit length."""
    long_rows = np.flatnonzero(np.diff(terms.indptr) > TERMS_KEPT)
    owners, places = spans(terms.indptr, long_rows)
    # Weights are scaled below 1, so that one key sorts by row and then by falling weight.
    weights = terms.data[places] / (terms.data.max(initial=0) + np.float64(1))
    ranked = places[np.argsort(owners - weights)]
    ranks = places - terms.indptr[long_rows][owners]
    terms.data[ranked[ranks >= TERMS_KEPT]] = 0
    terms.eliminate_zeros()
    return unit_rows(terms)


def _nearby(values: ShardedRows, graph: Held[Neighbourhoods], terms_kept: int) -> ShardedRows:
    """Values up to `HOPS` away."""
    nearby = values
    for _ in steps(range(HOPS), "Spreading values", "hop"):
        rows = values.above(nearby)
        del nearby
        nearby = ShardedRows.made(_hop, values.shape, graph, rows, terms_kept)
    return nearby


def _hop(entities: np.ndarray, graph: Neighbourhoods, rows: ShardedRows, terms_kept: int) -> sp.csr_array:
    """The strongest of values + passes · nearby, a sum too large to form. `rows` has both, in that order."""
    identity = sp.eye_array(len(entities), graph.count, k=entities[0], dtype=np.float32, format="csr")
    factors = Lists.of(sp.hstack([identity, _passes(entities, graph)]))
    gathered, places = rows.gather(factors.items)
    factors, width = factors._replace(items=places), rows.width
    best = propose(np.arange(len(entities)), factors, Lists.of(gathered), width, width, terms_kept)
    kept = best.scores > 0
    columns, start = best.positions[kept].astype(np.int32), np.r_[0, kept.sum(1)].cumsum(dtype=np.int32)
    return unit_rows(sp.csr_array((best.scores[kept], columns, start), (len(entities), width)))


def _passes(entities: np.ndarray, graph: Neighbourhoods) -> sp.csr_array:
    """[entities, N] An edge passes less on, the more entities share its kind at either end."""
    owners, slots = spans(graph.start, entities)
    passes = HOP_DECAY * graph.weight[slots] ** 2 * graph.weight[graph.reverse[slots]] ** 2
    return sp.csr_array(
        (passes, graph.other[slots], starts(owners, len(entities))), (len(entities), graph.count)
    )
