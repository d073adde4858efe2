"""How far two entities agree in one field, and how often strangers would agree as far."""

from collections.abc import Callable, Sized
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np
import scipy.sparse as sp
from rapidfuzz import fuzz, process
from rapidfuzz.distance import OSA

from kgzoo.arrays import numbered_as_met, objects, spans
from kgzoo.compute.kernels.sparse_rows import row_products
from kgzoo.matching.comparisons.correspondence import Correspondence
from kgzoo.matching.comparisons.terms import every_combination
from kgzoo.text.dates import dates_agree
from kgzoo.text.frequencies import Frequencies, keys_of
from kgzoo.text.ngrams import weighted_in
from kgzoo.text.tokens import Tokens
from kgzoo.text.typed_values import DATE, LOOSELY_EQUAL, NUMBER, TEXT, loose_equality

T = TypeVar("T")
SAME, NEAR, DIFFERENT, ONE_MISSING, BOTH_MISSING = 0, 1, 5, 6, 7
"""The levels of agreement. Those between NEAR and DIFFERENT are ever less alike."""
LEAST_LIKENESS = (1.0, 0.79, 0.6, 0.4, 0.2)
"""For each level from SAME on. One slip in five characters is still NEAR."""
ALMOST = 0.9
"""The likeness of values that are equal as far as both are stated."""
SHORT_TEXT = 3
"""Values of up to this many words are compared letter by letter, and longer ones word by word."""
LETTERS_COMPARED = 200
"""An edit distance takes the product of the lengths."""
SHORTEST_CODE = 4
"""Whole numbers of this many digits may be codes, in which a slip of one digit is a near miss."""
DECADES = 3
"""Numbers are wholly unlike if all others lie between them, and alike if one in 10³ does."""
VALUES_COMPARED = 8
"""Of an entity's further values in one field, only an equal one is noticed."""
STRANGERS = 10_000
"""Random pairs, on which the chance of each level is counted."""
QUANTILES = 10_000
"""Of a field's numbers. They tell a share of one in 10³ well enough."""
THREADED = 2_000
"""Fewer texts are compared sooner than a thread starts."""
RAREST = 0.02
"""However unique the values seem, one in fifty is taken to have a chance twin."""
_NEXT_DIGIT = dict(zip("0123456789", "1234567890", strict=True))


class Closest(NamedTuple):
    """For the n pairs at `places`, which have the field at both ends: their [2, n] closest values."""

    places: np.ndarray
    values: np.ndarray
    likeness: np.ndarray
    equal_counts: np.ndarray
    """How many of their values are equal."""


class Agreement:
    """Pairs are [2, P] positions in the two graphs."""

    def __init__(self, fields: Correspondence, frequencies: Frequencies) -> None:
        self.frequencies, self.key = frequencies, repr(fields.predicates)
        self.fields, self.sides = fields, (fields.left, fields.right)
        self.spellings = objects(fields.left.spellings + fields.right.spellings)
        self.offset = len(fields.left.spellings)
        self.identity, distinct = numbered_as_met(fields.left.spellings + fields.right.spellings)
        self._keys = keys_of(distinct)
        self._values = np.concatenate([fields.left.values, self.offset + fields.right.values])
        self.counts = np.array([np.bincount(self.identity[c], minlength=len(distinct)) for c in self.cells])
        self._start = np.concatenate([fields.left.start[:-1], len(fields.left.values) + fields.right.start])
        most = np.diff(self._start).max()
        self.has_several_values, self._has_further_values = most > 1, most > VALUES_COMPARED

    def fact(self, name: str, measure: Callable[[], T]) -> T:
        """What holds for this field in the whole task."""
        return self.frequencies.fact(f"{self.key} {name}", measure)

    def _counts(self, kind: str, count: Callable[[], np.ndarray], usual: int) -> np.ndarray:
        """For each distinct value, in the whole task."""
        return self.frequencies.counts(f"{self.key} {kind}", self._keys, count, usual)

    @property
    def cells(self) -> list[np.ndarray]:
        """Each side's values, as places in `spellings`."""
        return [self._values[: len(self.sides[0].values)], self._values[len(self.sides[0].values) :]]

    def levels(self, pairs: np.ndarray) -> np.ndarray:
        """[P] The level of each pair's closest values."""
        levels, closest = self.missing(pairs), self.closest(pairs)
        levels[closest.places] = np.digitize(closest.likeness, LEAST_LIKENESS)
        return levels

    def missing(self, pairs: np.ndarray) -> np.ndarray:
        """[P] The level of the pairs that lack the field, and DIFFERENT for the others."""
        left, right = (field.has(ends) for field, ends in zip(self.sides, pairs, strict=True))
        return BOTH_MISSING - np.add(left, right, dtype=np.int8)

    def closest(self, pairs: np.ndarray) -> Closest:
        """Of several equal values, the rarest counts."""
        places, values = self._combinations(pairs)
        likeness, differ = np.ones(len(places)), np.not_equal(*self.identity[values])
        keys, repeats = np.unique([len(self.spellings), 1] @ values[:, differ], return_inverse=True)
        if len(keys):
            likeness[differ] = self._with_short_forms(*np.divmod(keys, len(self.spellings)))[repeats]
        if not self.has_several_values:
            return Closest(places, values, likeness, likeness == 1)
        order = np.lexsort((self._chances[values[self.fields.part or 0]], -likeness, places))
        first = order[np.diff(places[order], prepend=-1) > 0]
        equal_counts = np.bincount(places, likeness == 1)[places[first]]
        return Closest(places[first], values[:, first], likeness[first], equal_counts)

    def chance_of(self, values: np.ndarray, pairs: np.ndarray) -> np.ndarray:
        """The chance that a stranger has the [n] values that the [2, n] pairs share."""
        return self._chances[values]

    def other_holders(self, values: np.ndarray) -> np.ndarray:
        """How many entities besides one have each of these values."""
        return self._counts("holders", lambda: self.counts.sum(0), usual=1)[self.identity[values]] - 1

    def among_strangers(self) -> np.ndarray:
        """The share of each level, down to DIFFERENT, in random pairs that have the field."""
        return shares_of(self.levels(self._random_pairs()))

    def _random_pairs(self) -> np.ndarray:
        rng = np.random.default_rng(0)
        count = min(STRANGERS, 4 * len(self.sides[0].owners) * len(self.sides[1].owners))
        return np.array([rng.choice(field.owners, count) for field in self.sides])

    def decisiveness(self) -> float:
        """The log of how many times more values the sides share than chance explains.

        Chance shows in the values that repeat within a side, and in serial numbers that run on in the other.
        """
        sizes = self.counts.sum(1)
        repeats = (self.counts * (self.counts - 1)).sum() / max(1, sizes @ (sizes - 1))
        by_chance = repeats * sizes.prod() + self._serial_count
        return float(np.log((self.counts.prod(0).sum() + 1) / (by_chance + 1)).clip(0))

    @cached_property
    def _serial_count(self) -> int:
        ours, theirs = (field.spellings for field in self.sides)
        following = {text[:-1] + _NEXT_DIGIT[text[-1]] for text in ours if text[-1] in _NEXT_DIGIT}
        return len(following.intersection(theirs)) if following else 0

    def _combinations(self, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The place of a pair, and [2, n] values: the first few of each end, and those that both have."""
        left, right = self.sides
        ends = np.array([pairs[0], left.entity_count + pairs[1]])
        places, cells = every_combination(self._start, ends, VALUES_COMPARED)
        values = self._values[cells]
        if self._has_further_values:
            outer, ours = spans(left.start, pairs[0])
            held, left_values = (
                right.owners * len(self.spellings) + self.identity[self.cells[1]],
                self.cells[0][ours],
            )
            both = np.isin(pairs[1, outer] * len(self.spellings) + self.identity[left_values], held)
            return np.r_[places, outer[both]], np.c_[values, [left_values[both], left_values[both]]]
        return places, values

    def _with_short_forms(self, ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
        """Their likeness, which is high for a nickname, an initial or an acronym and its long form."""
        likeness = self._likeness(ours, theirs)
        loosely = max(loose_equality(TEXT, field.role) for field in self.sides)
        if loosely and self.fields.part is None:
            unlike = np.flatnonzero(likeness < LEAST_LIKENESS[NEAR])
            agree = map(LOOSELY_EQUAL[loosely], self.spellings[ours[unlike]], self.spellings[theirs[unlike]])
            likeness[unlike[np.fromiter(agree, bool, len(unlike))]] = ALMOST
        return likeness

    def _likeness(self, ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
        """Of values that are spelt differently. Only their spaces or their words' order may differ at 1."""
        kinds = {field.kind for field in self.sides}
        if self.fields.part is not None:
            part, whole = (theirs, ours) if self.fields.part else (ours, theirs)
            return process.cpdist(self._padded[part], self._padded[whole], scorer=fuzz.partial_ratio) / 100
        if kinds <= {NUMBER, DATE}:
            return self._of_quantities(ours, theirs).clip(0, ALMOST)
        if (
            kinds == {TEXT}
            and self.fact("words", lambda: max(f.usual_words for f in self.sides)) > SHORT_TEXT
        ):
            return row_products(self._word_weights, np.array([ours, theirs])).clip(0, ALMOST)
        return np.max([_by_letters(form[ours], form[theirs]) for form in self.letters], axis=0)

    def _of_quantities(self, ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
        kinds, (a, b) = {field.kind for field in self.sides}, self.spellings[np.array([ours, theirs])]
        likeness = np.zeros(len(ours))
        if len(kinds) == 1:
            between = np.abs(self._ranks[ours] - self._ranks[theirs]) + 1 / self.fact(
                "cells", self.counts.sum
            )
            likeness = np.nan_to_num(-np.log10(between) / DECADES)
        if self._may_be_codes:
            likeness = np.maximum(likeness, _by_letters(a, b))
        if DATE in kinds:
            likeness[np.fromiter(map(dates_agree, a, b), bool, len(a))] = ALMOST
        return likeness

    @cached_property
    def magnitudes(self) -> np.ndarray:
        return np.concatenate([field.magnitudes for field in self.sides])

    @cached_property
    def _ranks(self) -> np.ndarray:
        """For each value, the share of the cells below it."""
        magnitudes, step = self.magnitudes, 1 + len(self._values) // QUANTILES
        ordered = self.fact("quantiles", lambda: np.sort(magnitudes[self._values])[::step])
        middle = (ordered.searchsorted(magnitudes, "left") + ordered.searchsorted(magnitudes, "right")) / 2
        return np.where(np.isnan(magnitudes), np.nan, middle / len(ordered))

    @cached_property
    def _may_be_codes(self) -> bool:
        sample = self.spellings[:: 1 + len(self.spellings) // STRANGERS]
        are_codes = (text.isdigit() and len(text) >= SHORTEST_CODE for text in sample)
        return self.fact("codes", lambda: sum(are_codes) > len(sample) / 2)

    @cached_property
    def letters(self) -> list[np.ndarray]:
        """Each value without spaces; for text also with its words sorted."""
        forms = [[text.replace(" ", "")[:LETTERS_COMPARED] for text in self.spellings]]
        if self.fact("spaces", lambda: any(" " in text for text in self.spellings)):
            forms.append([" ".join(sorted(text[:LETTERS_COMPARED].split())) for text in self.spellings])
        return [np.array(form, object) for form in forms]

    @cached_property
    def _padded(self) -> np.ndarray:
        return np.array([f" {text[:LETTERS_COMPARED]} " for text in self.spellings], object)

    @cached_property
    def words(self) -> Tokens:
        return Tokens.of(map(str.split, self.spellings))

    @cached_property
    def _word_weights(self) -> sp.csr_array:
        return weighted_in(
            self.frequencies, f"{self.key} word", self.words.counts(), keys_of(self.words.vocabulary)
        )

    @cached_property
    def _chances(self) -> np.ndarray:
        """For each value, the share of others that have it."""
        others = self._counts("others", lambda: (self.counts - 1).clip(0).sum(0), usual=0)
        twins = self.fact("twins", lambda: unseen_twins(self.counts))
        sides = self.sides if self.fields.part is None else [self.sides[self.fields.part]]
        among = self.fact("among", lambda: sum(np.count_nonzero(np.diff(field.start)) for field in sides))
        return np.minimum((others + 2 * twins) / among, 1).astype(np.float32)[self.identity]


def shares_of(levels: np.ndarray) -> np.ndarray:
    seen = np.bincount(levels, minlength=DIFFERENT + 1) + 0.5
    return seen / seen.sum()


def unseen_twins(counts: np.ndarray) -> float:
    """How many others are expected to have a value that is seen once, after Good and Turing."""
    once, twice = ((counts == times).sum() for times in (1, 2))
    return float(np.clip((2 * twice + 0.5) / (once + 1), RAREST, 1))


def workers_for(texts: Sized) -> int:
    """As RapidFuzz takes it."""
    return -1 if len(texts) >= THREADED else 1


def _by_letters(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    return process.cpdist(ours, theirs, scorer=OSA.normalized_similarity, workers=workers_for(ours))
