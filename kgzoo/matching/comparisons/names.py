"""How alike two entities' names are."""

from collections import defaultdict

import numpy as np
import scipy.sparse as sp

from kgzoo.arrays import spans, starts
from kgzoo.compute.kernels.sparse_rows import row_products
from kgzoo.compute.search.sharded_rows import ShardedRows
from kgzoo.compute.search.shortlist import sparse_shortlist
from kgzoo.compute.shards import PAIRS_PER_ROW, sharded
from kgzoo.graph.columns import tagged
from kgzoo.graph.fields import usable_names
from kgzoo.graph.languages import main_language
from kgzoo.graph.pair import GraphPair, frequencies_of
from kgzoo.matching.comparisons import topics
from kgzoo.matching.comparisons.base import Feature, Round, Search, Signal, Values, no_pairs
from kgzoo.matching.comparisons.neighbourhoods import Structure
from kgzoo.matching.comparisons.terms import SHORTLISTED, affordable, every_combination, indicators, names_in
from kgzoo.text.frequencies import Frequencies, keys_of
from kgzoo.text.ngrams import weighted_in
from kgzoo.text.words import plain_words

SIMILAR = Feature(
    "names.similar",
    "similar names",
    10.0,
    "names that are spelt alike",
    is_calibrated=True,
    topic=topics.NAMES,
)
SAME = Feature(
    "names.same",
    "same name",
    3.0,
    "one name that few others have",
    is_calibrated=True,
    topic=topics.NAMES,
)
UNLIKE = Feature(
    "names.unlike",
    "unlike names",
    -10.0,
    "names that differ, where those of sure links agree",
    is_calibrated=True,
    topic=topics.NAMES,
)
FALSE_FRIENDS = Feature(
    "names.false_friends",
    "false friends",
    -10.0,
    "names that are alike only across languages, and differ in one that both state",
    topic=topics.NAMES,
)
OTHER_NUMBERS = 0.8
"""What is left of the similarity of names with other numbers: "Rib 3" is not "Rib 4"."""
NAMES_CROSSED = 16
"""So many names of one entity meet as many of the other. Further ones meet those found alike."""
SAMPLED_LINKS = 5_000
"""Enough to tell how often the names of true pairs are alike."""


class Names(Signal):
    features = (SIMILAR, SAME, UNLIKE, FALSE_FRIENDS)
    reads_text = True
    frequencies: Frequencies

    def __init__(self, pair: GraphPair, graph: Structure) -> None:
        self.owners, pieces = names_in(pair)
        self.start, words = starts(self.owners, pair.entity_count), pieces.recut(plain_words)
        self.frequencies, terms = frequencies_of(pair), words.recut(word_terms)
        self.terms = ShardedRows.whole(
            weighted_in(self.frequencies, "names", terms.counts(), keys_of(terms.vocabulary))
        )
        keys, is_number = words.keys(), np.array(list(map(str.isdigit, words.vocabulary)), bool)
        self.numbers = words.sums(keys * is_number[words.items])
        self.whole_names = _rare_matches(self.owners, words.sums(keys), pair, self.frequencies)
        self.languages = _languages(pair)
        self.shortlisted = affordable(SHORTLISTED, pair)
        self.alike = no_pairs()

    def spread(self, graph: Structure) -> None:
        self.terms = self.terms.spread()

    def shortlist(self, search: Search) -> np.ndarray:
        left, right = (spans(self.start, pool)[1] for pool in search.pools)
        found = sparse_shortlist(self.terms, (left, right), self.shortlisted)
        self.alike = found[:, (found - self.start[self.owners[found]] >= NAMES_CROSSED).any(0)]
        return self.owners[found]

    def measure(self, pairs: np.ndarray, so_far: Round) -> Values:
        (in_any_language, similarity), is_named = self._compare(pairs), np.diff(self.start) > 0
        named_links = so_far.sure[is_named[so_far.sure].all(1)]
        reliability = np.float32(
            self.frequencies.fact("reliable names", lambda: self._reliability(named_links))
        )
        values = {
            SIMILAR: similarity**2,
            SAME: row_products(self.whole_names, pairs).clip(0, 1),
            UNLIKE: reliability * is_named[pairs].all(0) * (1 - similarity),
        }
        if self.languages.nnz:
            values[FALSE_FRIENDS] = (in_any_language - similarity) ** 2
        return values

    def _reliability(self, links: np.ndarray) -> float:
        """Unlike names count only as far as true pairs have like ones; across scripts they have not."""
        are_alike = self._compare(links[:SAMPLED_LINKS].T)[1] > 0.5
        return ((are_alike.sum() + 1) / (len(are_alike) + 1)) ** 2

    def _compare(self, pairs: np.ndarray) -> np.ndarray:
        """[2, P] The best cosines."""
        found = sharded(lambda shard, names: names._best_cosines(shard.T), pairs.T, self, scale=PAIRS_PER_ROW)
        return np.concatenate(found, axis=1)

    def _best_cosines(self, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The highest cosine between two entities' names: of any, and of those in one language.

        Where the two have no language in common, or a name has no tag, any names count.
        """
        places, names = every_combination(self.start, pairs, NAMES_CROSSED)
        if self.alike.size and pairs.size:
            keys, alike_keys = (
                ends[0] * len(self.start) + ends[1] for ends in (pairs, self.owners[self.alike])
            )
            order = np.argsort(keys)
            found = order[np.searchsorted(keys, alike_keys, sorter=order).clip(0, len(keys) - 1)]
            is_asked = keys[found] == alike_keys
            places, names = np.r_[places, found[is_asked]], np.c_[names, self.alike[:, is_asked]]
        discount = np.where(np.equal(*self.numbers[names]), 1, OTHER_NUMBERS).astype(np.float32)
        cosines, best = discount * self.terms.products(names), np.zeros(pairs.shape[1], np.float32)
        np.maximum.at(best, places, cosines)
        if not self.languages.nnz:
            return best, best
        are_like, has_tag = row_products(self.languages, names) > 0, np.diff(self.languages.indptr) > 0
        has_like = np.bincount(places, are_like, len(best)) > 0
        counts = are_like | ~has_like[places] | ~has_tag[names].all(0)
        best_like = np.zeros_like(best)
        np.maximum.at(best_like, places, cosines * counts)
        return best, best_like


def word_terms(word: str) -> list[str]:
    """The word, padded so that it is no trigram, and its trigrams."""
    marked = f" {word} "
    return [f"{word}  ", *(marked[start : start + 3] for start in range(len(word)))]


def _languages(pair: GraphPair) -> sp.csr_array:
    """[names, languages] ones. It is empty unless the tags tell several languages apart."""
    tags = defaultdict(set)
    for graph, first in zip(pair.graphs, (0, len(pair.left)), strict=True):
        for literal in tagged(graph.literals):
            tags[first + graph.position[literal.entity], literal.text.strip()].add(
                main_language(literal.language)
            )
    if len(set().union(*tags.values())) < 2:
        return indicators([])
    names = (entity_names for graph in pair.graphs for entity_names in usable_names(graph))
    return indicators(
        [tags[entity, name] for entity, entity_names in enumerate(names) for name in entity_names]
    )


def _rare_matches(
    owners: np.ndarray, keys: np.ndarray, pair: GraphPair, frequencies: Frequencies
) -> sp.csr_array:
    """Rows whose product is 1 for a key that two entities alone share, and less the commoner it is."""
    distinct, columns = np.unique(keys, return_inverse=True)
    shape = pair.entity_count, columns.max(initial=0) + 1
    members = sp.csr_array((np.ones(len(owners), np.float32), (owners, columns)), shape).sign()
    sharers = frequencies.counts(
        "whole names", distinct, lambda: np.maximum(*(members[side].sum(0) for side in pair.sides)), usual=1
    )
    members.data /= np.sqrt(sharers[members.indices])
    return members
