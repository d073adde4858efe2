"""Which field of one graph holds what a field of the other does, whole or as a part."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from kgzoo.graph.fields import NAME, Field
from kgzoo.matching.comparisons.terms import indicators
from kgzoo.text import roles
from kgzoo.text.ngrams import tf_idf
from kgzoo.text.typed_values import DATE, NUMBER
from kgzoo.text.words import words

Terms = Callable[[Field, int], list[str]]
SAMPLED = 500
"""Links, or values of a field, that are enough to tell what it holds."""
WORDS_READ = 30
"""Of one value."""
DOUBT = 2
"""So many links without agreement are imagined, so that one chance agreement pairs no fields."""
LEAST_AFFINITY = 0.15
"""Fields whose words agree less than this above chance do not correspond."""
WITHOUT_LINKS = 0.3
"""The affinity of fields with one heading or with the same values. Agreement in links outweighs it."""
TELLING_ROLES = (
    *(roles.GIVEN_NAME, roles.FAMILY_NAME, roles.PERSON, roles.BIRTH_DATE),
    *(roles.ADDRESS, roles.POSTCODE, roles.EMAIL, roles.PHONE),
)
"""Two fields with one of these correspond unless another fits better, since their conflicts must be seen."""
PART_RATIO = 1.4
"""A field is part of another if it is found there this many times as fully as the other is found in it."""
MOST_FIELDS = 32
"""Each costs time for every candidate, so the best attested are kept."""


class Correspondence(NamedTuple):
    left: Field
    right: Field
    part: int | None = None
    """The side, 0 or 1, whose value is only a part of the other's."""

    @property
    def are_names(self) -> bool:
        return self.left.predicate == self.right.predicate == NAME

    @property
    def predicates(self) -> tuple[str, str, int | None]:
        return self.left.predicate, self.right.predicate, self.part

    @property
    def title(self) -> str:
        """It does not depend on which graph is on the left."""
        return " ~ ".join(sorted({self.left.title, self.right.title}))


def likeness_of_columns(left: Sequence[Field], right: Sequence[Field]) -> np.ndarray:
    """[left, right] from 0 to 1, with no link: 1 for one heading, else the cosine of the values."""
    samples = (field.values[:: 1 + len(field.values) // SAMPLED] for field in [*left, *right])
    columns = tf_idf(
        [term for value in sample for term in _terms(field, value)]
        for field, sample in zip([*left, *right], samples, strict=True)
    )
    cosines = (columns[: len(left)] @ columns[len(left) :].T).toarray()
    ours, theirs = (np.array(["".join(words(f.title)) for f in side], object) for side in (left, right))
    return np.where(ours[:, None] == theirs, 1, 0.9 * cosines)


def find_correspondences(
    left: Sequence[Field], right: Sequence[Field], links: np.ndarray
) -> list[Correspondence]:
    """`links` are [L, 2] positions in the two graphs. The best attested come first."""
    links = links[:: 1 + len(links) // SAMPLED]
    in_right, in_left, support = _found_above_chance(left, right, links, _words)
    roughly = np.mean(_found_above_chance(left, right, links, _terms)[:2], axis=0)
    affinity = np.max(
        [(in_right + in_left) / 2, roughly, WITHOUT_LINKS * likeness_of_columns(left, right)], axis=0
    )
    of_one_role = np.array([[a.role == b.role and a.role in TELLING_ROLES for b in right] for a in left])
    affinity = np.where(of_one_role & (affinity < LEAST_AFFINITY), LEAST_AFFINITY + affinity / 100, affinity)
    found, used = [], set[Field]()
    for a, b in sorted(np.argwhere(affinity >= LEAST_AFFINITY).tolist(), key=lambda at: -affinity[*at]):
        fields = left[a], right[b]
        part = _which_is_part(fields, (in_right[a, b], in_left[a, b]))
        claimed = fields if part is None else [fields[part]]
        if used.isdisjoint(claimed) and (part is not None or _both_or_neither_name(fields)):
            used.update(claimed)
            found.append((-support[a, b] * affinity[a, b], Correspondence(*fields, part)))
    return [pairing for _, pairing in sorted(found, key=lambda ranked: ranked[0])[:MOST_FIELDS]]


def _both_or_neither_name(fields: Sequence[Field]) -> bool:
    return (fields[0].predicate == NAME) == (fields[1].predicate == NAME)


def _which_is_part(fields: Sequence[Field], found_in_other: Sequence[float]) -> int | None:
    for side, other in ((0, 1), (1, 0)):
        is_shorter = fields[side].usual_words < fields[other].usual_words
        is_within = found_in_other[side] > max(0.5, PART_RATIO * found_in_other[other])
        if is_shorter and is_within and fields[side].predicate != NAME:
            return side
    return None


def _found_above_chance(
    left: Sequence[Field], right: Sequence[Field], links: np.ndarray, terms: Terms
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each [left, right]: Cohen's κ of left terms found on the right, the reverse, and their support."""
    ours = [[_terms_of(field, entity, terms) for entity in links[:, 0]] for field in left]
    theirs = [[_terms_of(field, entity, terms) for entity in links[:, 1]] for field in right]
    (in_right, in_left), support = _shares_found(ours, theirs)
    chances, _ = _shares_found(ours, [[*column[1:], *column[:1]] for column in theirs])
    trust = support / (support + DOUBT)
    kappas = (
        trust * (share - chance) / (1 - chance).clip(0.05)
        for share, chance in zip((in_right, in_left), chances, strict=True)
    )
    return next(kappas), next(kappas), support


def _shares_found(
    ours: list[list[set[str]]], theirs: list[list[set[str]]]
) -> tuple[tuple[np.ndarray, np.ndarray], np.ndarray]:
    """From each field's terms by link: the shares of either side's that the other has, and the support."""
    marked = indicators(
        [{f"{k} {t}" for k, terms in enumerate(column) for t in terms} for column in ours + theirs]
    )
    shared = sp.csr_array(marked[: len(ours)] @ marked[len(ours) :].T).toarray()
    our_sizes, their_sizes = (np.array([list(map(len, c)) for c in side], float) for side in (ours, theirs))
    in_right = shared / (our_sizes @ np.sign(their_sizes).T).clip(1)
    in_left = shared / (np.sign(our_sizes) @ their_sizes.T).clip(1)
    return (in_right, in_left), np.sign(our_sizes) @ np.sign(their_sizes).T


def _terms_of(field: Field, entity: int, terms: Terms) -> set[str]:
    values = field.values[field.start[entity] : field.start[entity + 1]]
    return {term for value in values for term in terms(field, value)}


def _words(field: Field, value: int) -> list[str]:
    return field.spellings[value].split()[:WORDS_READ]


def _terms(field: Field, value: int) -> list[str]:
    """The words, and rounded forms by which near numbers and dates meet."""
    if field.kind == DATE:
        return [*_words(field, value), field.spellings[value][:4]]
    if field.kind == NUMBER:
        return [*_words(field, value), *(f"about {field.magnitudes[value]:.{digits}e}" for digits in (0, 1))]
    return _words(field, value)
