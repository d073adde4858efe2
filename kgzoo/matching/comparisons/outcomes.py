"""All that the matcher reads of one field: its traits, and how each pair's values compare in it.

An outcome is a few small whole numbers. Many pairs have the same one, so the network weighs each only once.
"""

import numpy as np
import scipy.sparse as sp
from rapidfuzz import process
from rapidfuzz.distance import OSA, Prefix

from kgzoo.compute.kernels.sparse_rows import row_products
from kgzoo.graph.fields import Field
from kgzoo.matching.comparisons.agreement import (
    ALMOST,
    BOTH_MISSING,
    LEAST_LIKENESS,
    Agreement,
    Closest,
    workers_for,
)
from kgzoo.text.frequencies import keys_of
from kgzoo.text.ngrams import holders_in
from kgzoo.text.roles import ROLES
from kgzoo.text.typed_values import CODE, DATE, NUMBER, TEXT

PARTS = {
    "level": BOTH_MISSING + 1,
    "likeness": 11,
    "rarity": 20,
    "shared values": 4,
    "other holders": 4,
    "edits": 4,
    "gap": 9,
    "short form": 2,
    "same start": 2,
    "contained": 2,
    "other numbers": 2,
}
"""How many values each part of an outcome can take."""
DAYS_APART = (0.03, 0.9, 2.5, 7.5, 32, 400, 4_000)
SHARES_APART = (1e-4, 1e-3, 0.01, 0.03, 0.1, 0.3, 0.6)
"""The steps of the gap between two dates, and between two numbers as a share of the larger."""
SAME_START = 3
"""Letters."""
KINDS = (TEXT, CODE, NUMBER, DATE)
SUBFIELDS = ("house number", "flat")
TRAIT_COUNT = len(ROLES) + len(KINDS) + len(SUBFIELDS) + 11
IS_NAME, REPEATS_NAME, IS_PART = range(3)
"""Places among the traits."""


def outcomes_of(agreement: Agreement, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct [C, parts] outcomes of [2, P] pairs, and each pair's place among them."""
    closest = agreement.closest(pairs)
    is_equal, spelling_count = closest.likeness == 1, len(agreement.spellings)
    codes = _code({"level": agreement.missing(pairs)})
    codes[closest.places] = _code(
        {
            "level": np.digitize(closest.likeness, LEAST_LIKENESS),
            "likeness": np.round(10 * closest.likeness),
            "short form": closest.likeness == ALMOST,
            "shared values": _shared_values(agreement, pairs, closest),
        }
    )
    shared, places = closest.values[agreement.fields.part or 0, is_equal], closest.places[is_equal]
    codes[places] += _code({"rarity": np.round(-np.log(agreement.chance_of(shared, pairs[:, places])))})
    keys, repeats = np.unique([spelling_count, 1] @ closest.values[:, ~is_equal], return_inverse=True)
    if len(keys):
        differences = _differences(agreement, np.array(np.divmod(keys, spelling_count)))
        codes[closest.places[~is_equal]] += _code(differences)[repeats]
    distinct, places = np.unique(codes, return_inverse=True)
    outcomes = np.array(np.unravel_index(distinct, list(PARTS.values())), np.int8).T
    return outcomes, places.astype(np.int32)


def traits_of(agreement: Agreement, repeats_name: bool) -> np.ndarray:
    """[TRAIT_COUNT] What the field is like, whatever the pair."""
    sides, counts = agreement.sides, agreement.counts
    shares_stated = sorted(np.count_nonzero(np.diff(field.start)) / field.entity_count for field in sides)
    lengths = sorted(np.log(field.usual_words) / 2 for field in sides)
    return np.array(
        [
            agreement.fields.are_names,
            repeats_name,
            agreement.fields.part is not None,
            agreement.has_several_values,
            agreement.decisiveness() / 4,
            *shares_stated,
            *lengths,
            np.log(np.mean([_usual_letters(field) for field in sides])) / 3,
            np.count_nonzero(counts) / counts.sum(),
            *(np.mean([field.kind == kind for field in sides]) for kind in KINDS),
            *(sides[0].predicate.endswith(name) for name in SUBFIELDS),
            *(np.mean([field.role == role for field in sides]) for role in ROLES),
        ],
        np.float32,
    )


def _code(parts: dict[str, np.ndarray]) -> np.ndarray:
    """One number for these parts of each outcome. The codes of different parts add up."""
    codes, step = np.zeros(len(next(iter(parts.values()))), np.int64), 1
    for name, count in reversed(PARTS.items()):
        if name in parts:
            codes += step * parts[name].clip(0, count - 1).astype(np.int64)
        step *= count
    return codes


def _shared_values(agreement: Agreement, pairs: np.ndarray, closest: Closest) -> np.ndarray:
    """0 if each end has one value. Else 1 if up to a third of the longer list is shared, and so on."""
    if not agreement.has_several_values:
        return np.zeros(len(closest.places))
    ends = zip(agreement.sides, pairs[:, closest.places], strict=True)
    longer = np.maximum(*(np.diff(field.start)[entities] for field, entities in ends))
    return np.ceil(3 * closest.equal_counts / longer).clip(1) * (longer > 1)


def _differences(agreement: Agreement, values: np.ndarray) -> dict[str, np.ndarray]:
    """The parts for [2, n] values that are not equal."""
    ours, theirs = agreement.letters[0][values]
    start = process.cpdist(ours, theirs, scorer=Prefix.similarity)
    shorter = np.fromiter(map(len, agreement.letters[0]), int)[values].min(0)
    parts = {
        # A slip makes a value that nobody else has.
        "other holders": np.ceil(np.log1p(agreement.other_holders(values).min(0))),
        "edits": process.cpdist(ours, theirs, scorer=OSA.distance, score_cutoff=2, workers=workers_for(ours)),
        "same start": start >= SAME_START,
        "contained": start == shorter,
    }
    kinds = {field.kind for field in agreement.sides}
    if kinds in ({DATE}, {NUMBER}):
        parts["gap"] = _gaps(agreement.magnitudes[values], DATE in kinds)
    elif len(agreement.letters) > 1:
        by_words = _shared_words(agreement, values)
        parts |= by_words | {"contained": parts["contained"] | by_words["contained"]}
    return parts


def _gaps(magnitudes: np.ndarray, are_dates: bool) -> np.ndarray:
    gaps = np.abs(magnitudes[0] - magnitudes[1])
    if are_dates:
        return 1 + np.digitize(gaps, DAYS_APART)
    return 1 + np.digitize(gaps / np.abs(magnitudes).max(0).clip(1e-9), SHARES_APART)


def _shared_words(agreement: Agreement, values: np.ndarray) -> dict[str, np.ndarray]:
    held = agreement.words.counts().sign()
    keys = keys_of(agreement.words.vocabulary)
    holders, total = holders_in(agreement.frequencies, f"{agreement.key} word", held, keys)
    rarities = np.log(total / (holders - 1).clip(1))
    is_number = np.array([not word.isalpha() for word in agreement.words.vocabulary], np.float32)

    def shared(weights: np.ndarray) -> np.ndarray:
        roots = np.sqrt(weights, dtype=np.float32)[held.indices]
        return row_products(sp.csr_array((roots, held.indices, held.indptr), held.shape), values)

    return {
        "rarity": np.round(4 * np.log1p(shared(rarities) / 2)),
        "contained": row_products(held, values) == np.diff(held.indptr)[values].min(0),
        "other numbers": shared(is_number) < (held @ is_number)[values].min(0),
    }


def _usual_letters(field: Field) -> float:
    return float(np.mean([len(text) for text in field.spellings[:: 1 + len(field.spellings) // 200]]))
