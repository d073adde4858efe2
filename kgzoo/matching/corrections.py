"""What seeds and answers teach: corrections to the log-odds that the network gives for each feature."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kgzoo.matching.comparisons.base import Feature, Partners
from kgzoo.matching.folds import HeldOutFold
from kgzoo.matching.likelihood import ALONE, ASKED, PAIRED, UNKNOWN, Examples, maximise
from kgzoo.matching.matcher import START, Matcher, Scores

CLEAR = 0.9
"""A pair that is this likely is a clear match."""
CLEAR_MATCHES = 200
"""Clear matches are the network's own opinion, so together they count as no more than this many rows."""
MOST_ROWS = 20_000
"""Of one kind. A larger sample would only slow the fit."""
MOST_PER_DECOY = 5
"""Where nearly all are alone, a few decoys would otherwise decide everything."""
SPREADS = np.array([[0.3, 0.15, 0.7], [0.9, 0.7, 3.0]])
"""With text and without, the standard deviations of three corrections: of the factor on a feature's log-odds,
of the log-odds that are added for a whole value, and of those that are added for any pair."""
WIDE_SPREAD = 5
"""The second, for a feature that seeds and answers may weigh quite anew."""
TURNS = 2
"""Of fitting the corrections, and letting the rivals compete under them."""


def corrected_on_folds(scores: Scores, folds: Sequence[HeldOutFold]) -> Scores:
    """Each fold is scored as a task of its own, in which the seeds or the answers are not known.

    The corrections that the `scores` have already are where the new ones start from.
    """
    features, earlier = list(scores.log_odds), scores
    measured = (fold.candidates.measures for fold in folds)
    held_out = [
        scores if measures is scores.measures else Matcher.fit(measures, {})[1] for measures in measured
    ]
    anchors = []
    if not any(fold.hides_seeds for fold in folds):
        by_fold = zip(folds, held_out, strict=True)
        doubted = {key for fold, on_fold in by_fold for key in _conflicts_among(on_fold, fold.are_wrong)}
        anchors = _clear_matches(scores, features, doubted)
    for _ in range(TURNS):
        held_out = [replace(on_fold, scales=scores.scales, extras=scores.extras) for on_fold in held_out]
        examples = [_of_fold(fold, on_fold, features) for fold, on_fold in zip(folds, held_out, strict=True)]
        scores = _fit(earlier, features, examples + anchors)
    return scores


def corrected_on_pairs(scores: Scores, known: np.ndarray) -> Scores:
    """`known` is [P]: 1 or 0 where a person has decided, else NaN."""
    features, decided = list(scores.log_odds), np.flatnonzero(~np.isnan(known))
    decided = decided[:: 1 + len(decided) // MOST_ROWS]
    is_same, count = known[decided] == 1, len(decided)
    inputs, offsets = _inputs(scores, features, decided)
    answers = Examples(
        inputs, offsets, np.arange(count), is_same, ~is_same, np.full(count, ASKED), np.ones(count)
    )
    return _fit(
        scores, features, [answers, *_clear_matches(scores, features, _conflicts_among(scores, known == 0))]
    )


def _conflicts_among(scores: Scores, marks: np.ndarray) -> set[str]:
    keys = (feature.key for feature, _, _ in scores.parts() if feature.is_suspicious)
    return {key for key, conflicts in zip(keys, scores.conflicts, strict=True) if conflicts[marks].any()}


def _of_fold(fold: HeldOutFold, scores: Scores, features: Sequence[Feature]) -> Examples:
    (left, right), count = fold.candidates.pairs, fold.candidates.found.graph.entity_count
    partners, kinds = np.full(count, -1), np.full(count, -1)
    partners[fold.right[:, 0]] = fold.right[:, 1]
    is_right, is_wrong = partners[left] == right, fold.are_wrong
    if fold.others is None:
        kinds[left[is_right | is_wrong]] = ASKED
    else:
        kinds[fold.others[:: 1 + len(fold.others) // MOST_ROWS]] = UNKNOWN
        kinds[fold.right[:, 0]] = PAIRED
    # An entity whose partner is no candidate has none, as far as the scores can tell.
    is_alone = np.isin(np.arange(count), np.r_[fold.decoys, np.setdiff1d(fold.right[:, 0], left[is_right])])
    kinds[is_alone] = ASKED if fold.others is None else ALONE
    possible = np.where(partners[left] >= 0, is_right, ~is_wrong & ~is_alone[left])
    entities = np.flatnonzero(kinds >= 0)
    places, counts = np.flatnonzero(kinds[left] >= 0), np.ones(len(entities))
    if fold.hides_seeds and fold.others is None:
        counts[np.isin(entities, fold.decoys)] = _decoy_count(fold, scores)
    rows, may_be_alone = np.searchsorted(entities, left[places]), (is_alone | (partners < 0))[entities]
    return Examples(
        *_inputs(scores, features, places), rows, possible[places], may_be_alone, kinds[entities], counts
    )


def _decoy_count(fold: HeldOutFold, scores: Scores) -> float:
    """How much a decoy counts, so that the examples have the task's own share of entities that are alone."""
    paired = scores.probabilities.sum() + 1
    alone_per_link = max(0, fold.candidates.measures.sizes[0] - paired) / paired
    return min(MOST_PER_DECOY, alone_per_link * len(fold.right) / max(1, len(fold.decoys)))


def _clear_matches(scores: Scores, features: Sequence[Feature], doubted: set[str]) -> list[Examples]:
    """Rows that hold the clear matches where they are, but for those with one of the `doubted` conflicts.

    Each is a match and no match as much as it is believed to be, so together they teach nothing.
    """
    is_clear, measures = scores.probabilities > CLEAR, scores.measures
    keys = (feature.key for feature, _, _ in scores.parts() if feature.is_suspicious)
    for key, conflicts in zip(keys, scores.conflicts, strict=True):
        is_clear &= ~conflicts | (key not in doubted)
    clear = np.flatnonzero(is_clear)
    clear = clear[:: 1 + len(clear) // MOST_ROWS]
    beliefs, count = scores.probabilities[clear].clip(max=1 - 1e-9), len(clear)
    # Structure would only confirm itself, since the clear matches are its evidence too.
    share = min(1, CLEAR_MATCHES / max(1, count)) * (1 - measures.lack_of_text)
    inputs, offsets = _inputs(scores, features, clear)
    if measures.partners != Partners.ANY:
        offsets = np.log(beliefs / (1 - beliefs)) - inputs @ _corrections(scores, features)
    rows, yes, kinds = np.arange(count), np.ones(count, bool), np.full(count, ASKED)
    return [
        Examples(inputs, offsets, rows, yes, ~yes, kinds, share * beliefs),
        Examples(inputs, offsets, rows, ~yes, yes, kinds, share * (1 - beliefs)),
    ]


def _inputs(scores: Scores, features: Sequence[Feature], places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For the pairs at these places: [n, 2 · features] log-odds and points, and [n] offsets."""
    inputs, column = np.zeros((len(places), 2, len(features))), {f: n for n, f in enumerate(features)}
    for feature, points, log_odds in scores.parts():
        if feature in column:
            inputs[:, :, column[feature]] += np.c_[log_odds[places], points[places]]
    offsets = scores.last.weighing.evidence + scores.overlaps + scores.resolved[1]
    return inputs.reshape(len(places), 2 * len(features)), offsets[places]


def _corrections(scores: Scores, features: Sequence[Feature]) -> np.ndarray:
    """[2 · features] Those that the scores have, in the order of the inputs."""
    return np.array(
        [
            *(scores.scales.get(f.key, 1) - 1 for f in features),
            *(scores.extras.get(f.key, 0) for f in features),
        ]
    )


def _fit(scores: Scores, features: Sequence[Feature], examples: Sequence[Examples]) -> Scores:
    """No correction turns evidence for a pair into evidence against it."""
    is_start = np.array([feature is START for feature in features])
    for_scales, for_extras, for_start = SPREADS[0] + scores.measures.lack_of_text * (SPREADS[1] - SPREADS[0])
    widths = [(WIDE_SPREAD if f.is_calibrated else for_extras) / abs(f.weight) for f in features]
    spreads = np.r_[np.full(len(features), for_scales), np.where(is_start, for_start, widths)]
    least = np.r_[np.full(len(features), -1), np.where(is_start, -np.inf, 0)]
    scales, extras = np.split(
        maximise(Examples.joined(examples), _corrections(scores, features), spreads, least), 2
    )
    keys = [feature.key for feature in features]
    return replace(
        scores,
        scales=dict(zip(keys, (1 + scales).tolist(), strict=True)),
        extras=dict(zip(keys, extras.tolist(), strict=True)),
    )
