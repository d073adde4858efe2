"""The words of one entity's name that the other entity does not account for.

How seldom a true partner lacks a word is learned from the first links, for each word and each kind of word.
"""

import re
from collections.abc import Iterator
from functools import cache
from itertools import count
from typing import NamedTuple

import numpy as np
from rapidfuzz import fuzz, process

from kgzoo.arrays import distinct_numbers, grouped, objects, spans, starts, unique_rows
from kgzoo.graph.graph import described
from kgzoo.graph.pair import GraphPair, frequencies_of
from kgzoo.graph.union import OneGraph
from kgzoo.matching.comparisons import topics
from kgzoo.matching.comparisons.agreement import workers_for
from kgzoo.matching.comparisons.base import CandidatePairs, Compared, Comparison, Feature, Statistics, Values
from kgzoo.matching.comparisons.terms import names_in
from kgzoo.text.frequencies import Frequencies, keys_of
from kgzoo.text.tokens import Tokens
from kgzoo.text.words import plain_words

SHARED_WORDS = Feature(
    "wording.shared_words",
    "shared words",
    1,
    "words of one name that the other entity has too",
    topic=topics.NAMES,
)
SHARED_CODE = Feature(
    "wording.shared_code",
    "shared code",
    1,
    "a code in one name that the other entity has too",
    topic=topics.CODES,
)
ADDED = Feature(
    "wording.added",
    "added words",
    -1,
    "words of one name that the other entity lacks",
    topic=topics.NAMES,
)
REPLACED = Feature(
    "wording.replaced",
    "replaced words",
    -1,
    "words in each name that the other entity lacks",
    is_calibrated=True,
    is_suspicious=True,
    topic=topics.NAMES,
)
OTHER_NUMBER = Feature(
    "wording.other_number",
    "other number",
    -1,
    "different numbers in the names",
    topic=topics.CODES,
)
OTHER_CODE = Feature(
    "wording.other_code",
    "other code",
    -1,
    "different codes in the names",
    topic=topics.CODES,
)
SIBLINGS = Feature(
    "wording.siblings",
    "siblings",
    -1,
    "names that differ in a word which tells entities of one graph apart",
    is_calibrated=True,
    topic=topics.TELLING_WORDS,
)
NUMBERED_SIBLINGS = Feature(
    "wording.numbered_siblings",
    "numbered siblings",
    -1,
    "names that differ in a number which tells entities of one graph apart",
    topic=topics.CODES,
)
ADDED_TELLING = Feature(
    "wording.added_telling",
    "added telling word",
    -1,
    "a word of one name alone, which tells entities of its graph apart",
    topic=topics.TELLING_WORDS,
)
ADDED_NUMBER = Feature(
    "wording.added_number", "added number", -1, "a number in one name alone", topic=topics.CODES
)
CONTAINED = Feature(
    "wording.contained", "contained name", 3, "how much of one name the other entity has", topic=topics.NAMES
)
COVERED = Feature(
    "wording.covered", "covered names", 3, "how much of each name the other entity has", topic=topics.NAMES
)
NUMBER, CODE, RARE_WORD, COMMON_WORD = range(4)
KINDS = 8
"""Those four, each for a word that tells entities apart and for one that does not."""
SHORTEST_CODE = 5
"""A shorter mix of letters and digits, such as 4GB, is a number with a unit."""
RARE = 3
"""A word in no more of a graph's names than this is rare."""
SHORTEST_MISSPELT = 4
"""A shorter word must be found exactly."""
MISSPELT = 80
"""A word is found if this percentage of it lines up with the other's name."""
CHARACTERS_READ = 2_000
"""Of one value."""
PRIOR_LINKS = 3
"""What is known of a word's kind counts as much as this many links with the word itself."""
USUALLY_KEPT = 0.8
"""The share of its words that a true partner is expected to have, before any is seen."""
SAMPLED_LINKS = 20_000
"""Enough to learn the common words."""
_RUN = re.compile(r"\d+|\D+")
_ZERO_DECIMALS = re.compile(r"(?<=\d)\.0+\b")


class _Search(NamedTuple):
    """Each word of each name of some entities, looked for in other entities."""

    places: np.ndarray
    """For each name, the place of its entity."""
    names: np.ndarray
    """For each word, its name's place in `places`."""
    words: np.ndarray
    cells: np.ndarray
    found: np.ndarray


class _Account(NamedTuple):
    """Sums over the words of a name. The first five are the costs of words that the other entity lacks."""

    words: np.ndarray
    numbers: np.ndarray
    codes: np.ndarray
    telling: np.ndarray
    telling_numbers: np.ndarray
    shared_words: np.ndarray
    shared_codes: np.ndarray
    all_words: np.ndarray
    """Their rarity, of which `shared_words` is a part."""


class Wording(Comparison):
    key = "wording"
    frequencies: Frequencies
    features = (
        SHARED_WORDS,
        SHARED_CODE,
        ADDED,
        REPLACED,
        OTHER_NUMBER,
        OTHER_CODE,
        SIBLINGS,
        NUMBERED_SIBLINGS,
        ADDED_TELLING,
        ADDED_NUMBER,
        CONTAINED,
        COVERED,
    )

    @staticmethod
    def suits(pair: GraphPair) -> bool:
        return not isinstance(pair, OneGraph)

    def __init__(self, pair: GraphPair) -> None:
        sources = pair.sources if isinstance(pair, OneGraph) else pair.sides
        name_owners, pieces = names_in(pair)
        names, total = pieces.recut(_tokens), pair.entity_count
        self.name_start, self.word_start, self.words = starts(name_owners, total), names.start, names.items
        self.spellings, self.owners = objects(names.vocabulary), name_owners[names.rows]
        by_owner = grouped(name_owners, objects(names.joined("")), total)
        self.joined = objects([" ".join(spellings)[:CHARACTERS_READ] for spellings in by_owner])
        self.word_lengths, self.joined_lengths = (
            np.fromiter(map(len, texts), int) for texts in (self.spellings, self.joined)
        )
        self.source = np.repeat(np.arange(len(sources)), list(map(len, sources)))[self.owners]
        self.frequencies, self._keys = frequencies_of(pair), keys_of(names.vocabulary)
        self.source_count = self.frequencies.fact("sources", lambda: len(sources))
        in_names = self.owners * len(self.spellings) + self.words
        self.held = distinct_numbers(np.concatenate([in_names, *_in_values(pair, names.vocabulary)]))
        self.forms = np.array(list(map(_form, self.spellings)), int)
        self._weigh_words(
            self._holders(self.owners, usual=2), self.frequencies.fact("entities", lambda: total)
        )
        self.may_be_misspelt = (self.kinds != NUMBER) & (self.word_lengths >= SHORTEST_MISSPELT)
        self.is_telling = _telling(names, self.owners, self.source, self.frequencies)

    def _holders(self, owners: np.ndarray, usual: int) -> np.ndarray:
        """For each word, how many distinct `owners` have it in a name."""

        def count() -> np.ndarray:
            return np.bincount(unique_rows(np.c_[owners, self.words])[:, 1], minlength=len(self.spellings))

        return self.frequencies.counts("name words", self._keys, count, usual)

    def _weigh_words(self, holders: np.ndarray, total: int) -> None:
        self.rarity = np.log(total / holders.clip(1, total))
        self.share = 2 / holders.clip(2)
        self.kinds = np.where((self.forms == COMMON_WORD) & (holders <= RARE), RARE_WORD, self.forms)

    def compare(self, candidates: CandidatePairs, statistics: Statistics | None) -> Compared:
        counts = np.zeros((2, len(self.words))) if statistics else self._count(candidates.links)
        statistics = statistics or self._fit(counts)
        return Compared(self._values(candidates.pairs, self._costs(statistics, counts)), statistics)

    def _fit(self, counts: np.ndarray) -> Statistics:
        """For each source, how often a word, or a kind of word, was sought in a partner and was lacking."""
        by_kind, by_word = (
            np.stack([np.bincount(groups, cells, size * self.source_count) for cells in counts], axis=1)
            .astype(int)
            .reshape(size, 2 * self.source_count)
            for groups, size in zip(self._groups, (KINDS, len(self.spellings)), strict=True)
        )
        seen = np.flatnonzero(by_word.any(1))
        words = dict(zip(self.spellings[seen], by_word[seen].tolist(), strict=True))
        return {"kinds": by_kind.tolist(), "words": words}

    def _values(self, pairs: np.ndarray, costs: np.ndarray) -> Values:
        sides = [self._account(self._search(*ends), costs, pairs.shape[1]) for ends in (pairs, pairs[::-1])]
        is_named = (np.diff(self.name_start) > 0)[pairs].all(0)
        both = _Account(*np.stack(sides, axis=1) * is_named)
        shared_code = both.shared_codes.max(0).clip(0, 1)
        values = {
            SHARED_WORDS: np.log1p(both.shared_words.mean(0)),
            SHARED_CODE: shared_code,
            ADDED: np.log1p(both.words.max(0)),
            REPLACED: np.log1p(both.words.min(0)),
            OTHER_NUMBER: np.log1p(both.numbers.min(0)),
            OTHER_CODE: np.log1p(both.codes.min(0)) * (shared_code == 0),
            SIBLINGS: np.log1p(both.telling.min(0)),
            NUMBERED_SIBLINGS: both.telling_numbers.min(0) > 0,
            ADDED_TELLING: np.log1p(both.telling.max(0)),
            ADDED_NUMBER: np.log1p(both.numbers.max(0)),
            CONTAINED: _share_found(both).max(0),
            COVERED: _share_found(both).min(0),
        }
        return {feature: value.astype(np.float32) for feature, value in values.items()}

    def _search(self, entities: np.ndarray, others: np.ndarray) -> _Search:
        places, names = spans(self.name_start, entities)
        of_name, cells = spans(self.word_start, names)
        words, where = self.words[cells], others[places[of_name]]
        keys = where * len(self.spellings) + words
        found = self.held[np.searchsorted(self.held, keys) % max(1, len(self.held))] == keys
        sought = np.flatnonzero(~found & self.may_be_misspelt[words])
        texts = self.spellings[words[sought]], self.joined[where[sought]]
        scores = process.cpdist(
            *texts, scorer=fuzz.partial_ratio, score_cutoff=MISSPELT, workers=workers_for(sought)
        )
        fits = self.word_lengths[words[sought]] <= self.joined_lengths[where[sought]] + 1
        found[sought] = fits & (scores >= np.where(self.kinds[words[sought]] == CODE, 100, MISSPELT))
        return _Search(places, of_name, words, cells, found)

    @property
    def _groups(self) -> list[np.ndarray]:
        """For each word of each name, its kind and then its spelling, each numbered with its source."""
        kinds = 2 * self.kinds[self.words] + self.is_telling
        return [numbers * self.source_count + self.source for numbers in (kinds, self.words)]

    def _count(self, links: np.ndarray) -> np.ndarray:
        """[2, words of names] How often each was sought in a partner, and how often it was lacking."""
        links = links[:: 1 + len(links) // SAMPLED_LINKS].T
        named = links[:, (np.diff(self.name_start) > 0)[links].all(0)]
        search = self._search(*np.c_[named, named[::-1]])
        counts = [np.bincount(search.cells, marks, len(self.words)) for marks in (None, ~search.found)]
        return np.array(counts, np.float32)

    def _costs(self, statistics: Statistics, own_counts: np.ndarray) -> np.ndarray:
        """For each word of each name, −log of the chance that a true partner lacks it."""
        words, unseen = statistics["words"], [0] * (2 * self.source_count)
        by_word = np.array([words.get(word, unseen) for word in self.spellings])
        rate: np.ndarray | float = 1 - USUALLY_KEPT
        for groups, counts in zip(self._groups, (np.array(statistics["kinds"]), by_word), strict=True):
            # An entity's own link is left out, or it would excuse itself.
            sought, lacking = counts.reshape(-1, 2)[groups].T - own_counts
            rate = (lacking + PRIOR_LINKS * rate) / (sought + PRIOR_LINKS)
        return -np.log(np.clip(rate, 0.01, None))

    def _account(self, search: _Search, costs: np.ndarray, pair_count: int) -> np.ndarray:
        """[sums, P] for the name of each entity that is best accounted for."""

        def sum_by_name(places: np.ndarray, values: np.ndarray) -> np.ndarray:
            return np.bincount(search.names[places], values, len(search.places))

        lacked, shared = np.flatnonzero(~search.found), np.flatnonzero(search.found)
        kinds, lacking = self.kinds[search.words[lacked]], costs[search.cells[lacked]]
        telling, words = lacking * self.is_telling[search.cells[lacked]], search.words[shared]
        by_name = _Account(
            words=sum_by_name(lacked, lacking),
            numbers=sum_by_name(lacked, lacking * (kinds == NUMBER)),
            codes=sum_by_name(lacked, lacking * (kinds == CODE)),
            telling=sum_by_name(lacked, telling),
            telling_numbers=sum_by_name(lacked, telling * (kinds == NUMBER)),
            shared_words=sum_by_name(shared, self.rarity[words]),
            shared_codes=sum_by_name(shared, (self.share * (self.kinds == CODE))[words]),
            all_words=np.bincount(search.names, self.rarity[search.words], len(search.places)),
        )
        order = np.arange(len(search.places))
        if not np.diff(search.places).all():
            # The worst names come first, since later assignments win.
            order = np.lexsort((by_name.shared_words, -by_name.words))
        sums = np.zeros((len(by_name), pair_count), np.float32)
        for row, values in zip(sums, by_name, strict=True):
            row[search.places[order]] = values[order]
        return sums


def _share_found(account: _Account) -> np.ndarray:
    return (account.shared_words / account.all_words.clip(1e-3)) ** 2


def _tokens(text: str) -> list[str]:
    """Words, numbers, and codes without their punctuation."""
    tokens = []
    for chunk in _ZERO_DECIMALS.sub("", text).split():
        found = plain_words(chunk)
        bare = "".join(found)
        if not any(map(str.isdigit, bare)):
            tokens += found
        elif len(bare) >= SHORTEST_CODE:
            tokens.append(bare)
        else:
            tokens += [run.lstrip("0") or "0" for word in found for run in _RUN.findall(word)]
    return tokens


def _in_values(pair: GraphPair, vocabulary: list[str]) -> Iterator[np.ndarray]:
    """Entity · words + word, for the words of any name that an entity has in its values."""
    place = dict(zip(vocabulary, count()))
    known = cache(lambda piece: place.keys() & {*_tokens(piece), *plain_words(piece)})
    for graph, first in zip(pair.graphs, (0, len(pair.left)), strict=True):
        for whole in described(graph).values.values():
            # Most distinct values are numbers, which need no cutting to be ruled out.
            column = whole.having(
                text in place or not text.isdigit() or text[0] == "0" for text in whole.texts
            )
            pieces = Tokens.of(text[:CHARACTERS_READ].split() for text in column.texts)
            found = pieces.recut(known).take(column.values)
            words = np.array([place[word] for word in found.vocabulary], np.int64)
            yield (first + column.owners[found.rows]) * np.int64(len(place)) + words[found.items]


def _form(word: str) -> int:
    if any(map(str.isdigit, word)):
        return CODE if len(word) >= SHORTEST_CODE else NUMBER
    return COMMON_WORD


def _telling(names: Tokens, owners: np.ndarray, sources: np.ndarray, frequencies: Frequencies) -> np.ndarray:
    """For each word of each name: whether another entity's name, in its source, differs in it alone."""
    rows = names.rows
    places, lengths = np.arange(len(rows)) - names.start[rows], np.diff(names.start)[rows]
    factors = keys_of(list(map(str, range(lengths.max(initial=0) + 1)))) | np.uint64(1)
    keys = names.keys() * factors[places]
    rest_keys = names.sums(keys)[rows] - keys + factors[lengths] * (1 + sources).astype(np.uint64)
    distinct, rests = np.unique(rest_keys, return_inverse=True)

    def vary(values: np.ndarray) -> np.ndarray:
        example = np.empty(len(distinct), values.dtype)
        example[rests] = values
        return np.bincount(rests, values != example[rests]) > 0

    has_siblings = frequencies.counts("siblings", distinct, lambda: vary(names.items) & vary(owners), usual=0)
    return (lengths > 1) & (has_siblings[rests] > 0)
