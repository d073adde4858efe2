"""The words that two entities' values share, and those of the values near them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np
import scipy.sparse as sp

from kgzoo.graph.arrays import spans
from kgzoo.graph.fields import Field, fields_of, read_field
from kgzoo.graph.graph import Graph
from kgzoo.graph.literals import GIVEN_NAME
from kgzoo.graph.pair import GraphPair
from kgzoo.graph.typed_values import DATE
from kgzoo.kernels.consensus import Lists, propose
from kgzoo.kernels.sparse_rows import row_products
from kgzoo.search.shortlist import sparse_shortlist
from kgzoo.signals import topics
from kgzoo.signals.neighbourhoods import Neighbourhoods
from kgzoo.signals.signal import Feature, Round, Search, Signal, Values
from kgzoo.signals.terms import SHORTLISTED, affordable
from kgzoo.text.ngrams import tf_idf, unit_rows
from kgzoo.text.scripts import romanised

OWN = Feature(
    "values", 10.0, "words that their values share", is_calibrated=True, prior=0.05, topic=topics.VALUES
)
NEARBY = Feature(
    "values nearby",
    12.0,
    "words that the values around them share",
    is_calibrated=True,
    prior=0.02,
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


class SharedValues(Signal):
    features = (OWN, NEARBY)
    reads_text = True

    def __init__(self, pair: GraphPair, graph: Neighbourhoods) -> None:
        self.own = _strongest(
            tf_idf(own for side in pair.graphs for own in _terms_by_entity(side, fields_of(side)))
        )
        self.nearby = _nearby(self.own, graph, affordable(TERMS_KEPT, pair))
        self.shortlisted = affordable(SHORTLISTED, pair)
        left, right = (self.own[side] for side in pair.sides)
        self.coverage = _share_found(left, right) or _share_found(right, left)

    def shortlist(self, search: Search) -> np.ndarray:
        found = [sparse_shortlist(terms, search.pools, self.shortlisted) for terms in (self.own, self.nearby)]
        return np.concatenate(found, axis=1)

    def measure(self, pairs: np.ndarray, so_far: Round) -> Values:
        return {OWN: row_products(self.own, pairs), NEARBY: row_products(self.nearby, pairs)}


def _share_found(ours: sp.csr_array, theirs: sp.csr_array) -> float:
    return float((ours.power(2) @ (theirs.sum(0) > 0) > PARTLY_FOUND).mean())


def attribute_terms(graph: Graph) -> list[list[str]]:
    """For each entity the terms of its stated values alone, with nothing of its identifier."""
    columns = defaultdict(list)
    for entity, predicate, text, *_ in graph.literals:
        if predicate != GIVEN_NAME:
            columns[predicate].append((graph.position[entity], romanised(text)))
    return _terms_by_entity(graph, (read_field(*column, len(graph)) for column in sorted(columns.items())))


def _terms_by_entity(graph: Graph, fields: Iterable[Field]) -> list[list[str]]:
    terms: list[list[str]] = [[] for _ in graph.entities]
    for field in fields:
        by_value = [list(value_terms(spelling, field.kind)) for spelling in field.spellings]
        for owner, value in zip(field.owners.tolist(), field.values.tolist(), strict=True):
            terms[owner] += by_value[value]
    return terms


def value_terms(spelling: str, kind: str) -> Iterator[str]:
    """Words; for a short value also its whole, so that "de la Rue" meets "Delarue"; for a date its year."""
    found = spelling.split()[:MAX_WORDS]
    yield from found
    if kind == DATE and len(spelling) > 4:
        yield spelling[:4]
    if 1 < len(found) <= SHORT_VALUE:
        yield "".join(found)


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


def _nearby(values: sp.csr_array, graph: Neighbourhoods, terms_kept: int) -> sp.csr_array:
    """Values up to `HOPS` away. An edge passes less on, the more entities share its kind at either end."""
    passes = HOP_DECAY * graph.weight**2 * graph.weight[graph.reverse] ** 2
    spread = sp.csr_array((passes, graph.other, graph.start), (graph.count, graph.count))
    own_and_spread = Lists.of(sp.hstack([sp.eye_array(graph.count, dtype=np.float32, format="csr"), spread]))
    nearby, terms = values, values.shape[1]
    for _ in range(HOPS):
        # The strongest of values + spread · nearby, a sum that is too large to form.
        rows = Lists.of(sp.vstack([values, nearby]))
        best = propose(np.arange(graph.count), own_and_spread, rows, terms, terms, terms_kept)
        kept = best.scores > 0
        columns, start = best.positions[kept].astype(np.int32), np.r_[0, kept.sum(1)].cumsum(dtype=np.int32)
        nearby = unit_rows(sp.csr_array((best.scores[kept], columns, start), values.shape))
    return nearby
