"""What names, values and types say about candidate pairs. Everything is sparse."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import count

import numpy as np
import scipy.sparse as sp

from kgzoo.graph.arrays import spans, starts
from kgzoo.graph.identifiers import last_part
from kgzoo.graph.pair import GraphPair, Pools
from kgzoo.graph.words import words
from kgzoo.kernels.consensus import Lists, propose
from kgzoo.kernels.sparse_rows import row_products
from kgzoo.search.shortlist import sparse_shortlist
from kgzoo.signals.neighbourhoods import Neighbourhoods
from kgzoo.text.ngrams import tf_idf, unit_rows

WEIGHTS = {
    "similar names": 10.0,
    "same name": 3.0,
    "unlike names": -10.0,
    "values": 10.0,
    "values nearby": 12.0,
    "unlike types": -8.0,
}
HOPS, HOP_DECAY, TERMS_KEPT, SHORT_VALUE, MAX_WORDS, SHORTLISTED = 3, 0.7, 96, 4, 300, 8
SAMPLED, OTHER_NUMBERS = 5_000, 0.8
PLENTIFUL_UP_TO, LEAST_SHARE = 500_000, 0.25
"""Above so many entities, each keeps only a share of `TERMS_KEPT` nearby and of `SHORTLISTED`."""


class TextEvidence:
    """A `Witness` for the consensus decoder, from the descriptions of the pair's two graphs."""

    weights: Mapping[str, float] = WEIGHTS

    def __init__(self, pair: GraphPair) -> None:
        described = [(e, graph) for graph in pair.graphs for e in graph.entities]
        names = [side.names.get(entity, ()) for entity, side in described]
        self.owners = np.repeat(np.arange(len(names)), list(map(len, names)))
        self.name_start = starts(self.owners, len(names))
        spellings = [name for own in names for name in own]
        self.names = tf_idf(map(_name_terms, spellings))
        numbers = [" ".join(sorted(filter(str.isdigit, words(name)))) for name in spellings]
        self.numbers = np.unique(np.array(numbers, object), return_inverse=True)[1]
        self.same_names = _rare_matches([{" ".join(sorted(words(n))) for n in own} for own in names], pair)
        self.values = _strongest(
            tf_idf(
                [t for _, text in side.values.get(e, ()) for t in _value_terms(text)] for e, side in described
            )
        )
        in_right = self.values[pair.sides[1]].sum(0) > 0
        self.coverage = float((self.values[pair.sides[0]].power(2) @ in_right > 0.2).mean())
        """The share of left entities whose own text is partly found in the right graph."""
        share = np.clip(PLENTIFUL_UP_TO / pair.entity_count, LEAST_SHARE, 1)
        self.shortlisted = math.ceil(share * SHORTLISTED)
        self.nearby = _nearby(self.values, Neighbourhoods(pair), math.ceil(share * TERMS_KEPT))
        self.types = _Types(pair)

    def candidates(self, pools: Pools) -> np.ndarray:
        left, right = (spans(self.name_start, pool)[1] for pool in pools)
        by_name = self.owners[sparse_shortlist(self.names, (left, right), self.shortlisted)]
        by_value = (sparse_shortlist(terms, pools, self.shortlisted) for terms in (self.values, self.nearby))
        return np.concatenate([by_name, *by_value], 1)

    def signals(self, pairs: np.ndarray, sure: np.ndarray) -> dict[str, np.ndarray]:
        similarity, is_named = self._best_names(pairs), np.diff(self.name_start) > 0
        # Unlike names count only as far as true pairs have like ones; across scripts they have not.
        alike = self._best_names(sure[is_named[sure].all(1)][:SAMPLED].T) > 0.5
        reliability = np.float32((alike.sum() + 1) / (len(alike) + 1)) ** 2
        return {
            "similar names": similarity**2,
            "same name": row_products(self.same_names, pairs).clip(0, 1),
            "unlike names": reliability * is_named[pairs].all(0) * (1 - similarity),
            "values": row_products(self.values, pairs),
            "values nearby": row_products(self.nearby, pairs),
            "unlike types": self.types.mismatch(pairs, sure),
        }

    def _best_names(self, pairs: np.ndarray) -> np.ndarray:
        """The highest cosine between any name of one entity and any of the other."""
        outer, left = spans(self.name_start, pairs[0])
        inner, right = spans(self.name_start, pairs[1][outer])
        best = np.zeros(pairs.shape[1], np.float32)
        names = np.array([left[inner], right])
        # "Rib 3" is not "Rib 4", however alike they look.
        discount = np.where(np.equal(*self.numbers[names]), 1, OTHER_NUMBERS).astype(np.float32)
        np.maximum.at(best, outer[inner], discount * row_products(self.names, names))
        return best


class _Types:
    """Which types go together is learned from the sure links, starting from types of one name."""

    def __init__(self, pair: GraphPair) -> None:
        classes: list[set[str]] = [set() for _ in range(pair.entity_count)]
        for graph, numbers in zip(pair.graphs, pair.sides, strict=True):
            for entity, kind in graph.types:
                classes[numbers[graph.position[entity]]].add(last_part(kind).casefold())
        self.members = _indicators(classes)
        self.prior = sp.diags_array(np.minimum(*(self.members[side].sum(0) for side in pair.sides)))

    def mismatch(self, pairs: np.ndarray, sure: np.ndarray) -> np.ndarray:
        """From 0, where some two types go together or too little is known, to 1."""
        together = sp.coo_array(self.members[sure[:, 0]].T @ self.members[sure[:, 1]] + self.prior)
        most = [together.max(axis).toarray() for axis in (1, 0)]
        together.data = together.data / np.minimum(most[0][together.row], most[1][together.col]).clip(1)
        outer, left = spans(self.members.indptr, pairs[0])
        inner, right = spans(self.members.indptr, pairs[1][outer])
        mismatch = np.zeros(pairs.shape[1], np.float32)
        if len(inner):
            left, right, typed = self.members.indices[left[inner]], self.members.indices[right], outer[inner]
            seen = np.maximum(most[0][left], most[1][right])
            mismatch[typed] = 1
            np.minimum.at(mismatch, typed, (1 - together.tocsr()[left, right] ** 0.5) * seen / (seen + 3))
        return mismatch


def _name_terms(name: str) -> Iterator[str]:
    for word in words(name):
        yield word + "  "
        yield from _trigrams(word)


def _value_terms(text: str) -> Iterator[str]:
    """Words; for a short value also its whole, unpunctuated, so that 555-0100 meets 555 0100."""
    found = words(text)[:MAX_WORDS]
    yield from found
    if 1 < len(found) <= SHORT_VALUE:
        yield "".join(found)


def _trigrams(word: str) -> list[str]:
    padded = f" {word} "
    return [padded[i : i + 3] for i in range(len(word))]


def _indicators(sets: Sequence[set[str]]) -> sp.csr_array:
    columns: dict[str, int] = defaultdict(count().__next__)
    cells = [columns[item] for own in sets for item in sorted(own)]
    start = np.r_[0, np.cumsum(list(map(len, sets)))]
    return sp.csr_array((np.ones(len(cells), np.float32), cells, start), (len(sets), max(1, len(columns))))


def _rare_matches(sets: Sequence[set[str]], pair: GraphPair) -> sp.csr_array:
    """Rows whose product is 1 for an item that two entities alone share, and less the commoner it is."""
    members = _indicators(sets)
    sharers = np.maximum(*(members[side].sum(0) for side in pair.sides))
    members.data /= np.sqrt(sharers[members.indices])
    return members


def _strongest(terms: sp.csr_array) -> sp.csr_array:
    """Each row's `TERMS_KEPT` largest entries, scaled to unit length."""
    long = np.flatnonzero(np.diff(terms.indptr) > TERMS_KEPT)
    owners, places = spans(terms.indptr, long)
    ranked = places[np.argsort(owners - terms.data[places] / (terms.data.max(initial=0) + np.float64(1)))]
    terms.data[ranked[places - terms.indptr[long][owners] >= TERMS_KEPT]] = 0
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
