"""Fitting a `Matcher` to two graphs: on their clear matches, on held-out seeds and on answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from kgzoo.arrays import distinct_numbers
from kgzoo.matching.assignment import assign, overlap_log_odds
from kgzoo.matching.candidates import Candidates
from kgzoo.matching.comparisons.base import Feature, Values
from kgzoo.matching.consensus import MAJORITY
from kgzoo.matching.folds import HeldOutFold
from kgzoo.matching.likelihood import ALONE, ASKED, PAIRED, UNKNOWN, Examples, maximise
from kgzoo.matching.matcher import Matcher, conflicts_in
from kgzoo.progress import steps

Weights = Mapping[Feature, float]
"""The log-odds that a point of each feature is worth."""
CLEAR = 0.9
"""A pair that is this likely leads its runners-up rightly, even if it is no match."""
CLEAR_MATCHES = 200
"""Clear matches are the model's own opinion, so together they count as no more than this many rows."""
CERTAIN = 20
"""Log-odds that rule out no match, so that clear matches bear only on the order of the candidates."""
MOST_ROWS = 20_000
"""Of one kind. A larger sample would only slow the fit."""
MOST_PER_DECOY = 5
"""Where nearly all are alone, a few decoys would otherwise decide everything."""
SPREAD = 0.3
"""A weight's standard deviation, as a share of its prior."""
LEAST_SPREAD = 0.15
"""In log-odds for a whole value, so that a task can give weight to a feature that has none."""
WIDE_SPREAD = 5
"""That, for a feature that seeds and answers may weigh quite anew."""
NO_SPREAD = 1e-6
"""It holds a weight still."""
TURNS = 2
"""Of fitting the comparisons' statistics and the weights, each on the links that the other gives."""
TURNS_IF_MANY = 1
"""Tens of thousands of first links leave little for a second turn to add."""
LEAST_LOG_FREE = -8
"""A candidate whose right end is surely taken still counts a little."""


@dataclass(frozen=True, eq=False)
class Prediction:
    """Its arrays are [P], for the candidates. `offsets` are the log-odds that no feature gives."""

    candidates: Candidates
    points: Values
    probabilities: np.ndarray
    offsets: np.ndarray
    overlap: float

    @classmethod
    def of(
        cls, candidates: Candidates, points: Values, weights: Weights, overlap: float | None = None
    ) -> Self:
        """The `overlap` is estimated unless it is given."""
        log_odds = np.zeros(candidates.pairs.shape[1])
        for feature, values in points.items():
            log_odds += np.float32(weights[feature]) * values
        probabilities, free, overlap = assign(candidates, log_odds, overlap)
        return cls(candidates, points, probabilities, overlap + np.log(free).clip(LEAST_LOG_FREE), overlap)

    @property
    def links(self) -> np.ndarray:
        """The seeds and the likely [links, 2]."""
        return np.r_[self.candidates.found.seeds, self.candidates.pairs.T[self.probabilities > MAJORITY]]

    @cached_property
    def conflicts(self) -> np.ndarray:
        return conflicts_in(self.points, len(self.probabilities))

    def without_points(self) -> Self:
        """For a million entities, they take half a gigabyte."""
        return replace(self, points={})


def points_given(candidates: Candidates, links: np.ndarray) -> Values:
    """Each feature's [P] points, with the comparisons fitted on these [links, 2]."""
    return candidates.compared.points(candidates.compared.fit(links), links)


def fit_matcher(
    candidates: Candidates, folds: Sequence[HeldOutFold], priors: Mapping[str, float] | None = None
) -> Matcher:
    """The matcher for these candidates. `priors` take the place of the features' own, by key."""
    points, lack = points_given(candidates, candidates.first_links), candidates.lack_of_text
    start = {feature: (priors or {}).get(feature.key, feature.prior_at(lack)) for feature in points}
    features, has_rivals = list(start), np.bincount(candidates.pairs[0])[candidates.pairs[0]] > 1
    weights: Weights = start
    links = candidates.first_links
    for turn in steps(range(TURNS_IF_MANY if candidates.are_many else TURNS), "Fitting", "turn"):
        prediction = Prediction.of(candidates, points_given(candidates, links) if turn else points, weights)
        ranking = _from_clear_matches(prediction, features, (prediction.probabilities > CLEAR) & has_rivals)
        weights = _fit_weights(ranking._replace(offsets=ranking.offsets + CERTAIN), start, has_answers=False)
        links, overlap, points = prediction.links, None, {}
        del prediction
    if folds and candidates.pairs.size:
        prediction = Prediction.of(candidates, points_given(candidates, links), weights)
        links, overlap, weights = prediction.links, prediction.overlap, _on_folds(prediction, weights, folds)
    by_key = {feature.key: weight for feature, weight in weights.items()}
    return Matcher(by_key, candidates.compared.fit(links), overlap, fitted_on=links)


def _on_folds(prediction: Prediction, start: Weights, folds: Sequence[HeldOutFold]) -> Weights:
    """The overlap is held still, since the folds now say how likely a link is."""
    features, weights = list(start), start
    held_out = [_predict_fold(fold, prediction, weights) for fold in folds]
    anchors = []
    if not any(fold.hides_seeds for fold in folds):
        # A few rejections must not cast doubt on the many clear matches that share no conflict with them.
        by_fold = zip(folds, held_out, strict=True)
        doubted = np.any([on_fold.conflicts[:, fold.are_wrong].any(1) for fold, on_fold in by_fold], 0)
        is_clear = (prediction.probabilities > CLEAR) & ~prediction.conflicts[doubted].any(0)
        anchors.append(_from_clear_matches(prediction, features, is_clear))
    held_out = [on_fold.without_points() for on_fold in held_out]
    for _ in range(TURNS):
        examples = []
        for place, (fold, last) in enumerate(zip(folds, held_out, strict=True)):
            points = points_given(fold.candidates, last.links)
            on_fold = Prediction.of(fold.candidates, points, weights, last.overlap)
            examples.append(examples_of(fold, on_fold, features))
            held_out[place] = on_fold.without_points()
        weights = _fit_weights(Examples.joined(examples + anchors), start, has_answers=True)
    return weights


def _predict_fold(fold: HeldOutFold, whole: Prediction, weights: Weights) -> Prediction:
    """A fold's overlap is the task's, with the hidden links added."""
    candidates, links = fold.candidates, whole.probabilities.sum()
    gain = overlap_log_odds(links + len(fold.right), *candidates.sizes, candidates.one_to_one)
    gain -= overlap_log_odds(links, *whole.candidates.sizes, candidates.one_to_one)
    points = points_given(candidates, candidates.first_links)
    return Prediction.of(candidates, points, weights, whole.overlap + gain)


def examples_of(fold: HeldOutFold, prediction: Prediction, features: Sequence[Feature]) -> Examples:
    (left, right), count = prediction.candidates.pairs, prediction.candidates.found.graph.entity_count
    partners, kinds = np.full(count, -1), np.full(count, -1)
    partners[fold.right[:, 0]] = fold.right[:, 1]
    is_right = partners[left] == right
    is_wrong = fold.are_wrong
    if fold.others is None:
        kinds[left[is_right | is_wrong]] = ASKED
    else:
        kinds[fold.others[:: 1 + len(fold.others) // MOST_ROWS]] = UNKNOWN
        kinds[fold.right[:, 0]] = PAIRED
    # An entity whose partner is no candidate has none, as far as a prediction can tell.
    is_alone = np.isin(np.arange(count), np.r_[fold.decoys, np.setdiff1d(fold.right[:, 0], left[is_right])])
    kinds[is_alone] = ASKED if fold.others is None else ALONE
    possible = np.where(partners[left] >= 0, is_right, ~is_wrong & ~is_alone[left])
    entities = np.flatnonzero(kinds >= 0)
    may_be_alone = (is_alone | (partners < 0))[entities]
    examples = _examples(prediction, features, entities, possible, may_be_alone, kinds[entities])
    if fold.hides_seeds and fold.others is None:
        examples.counts[np.isin(entities, fold.decoys)] = _decoy_count(fold, prediction)
    return examples


def _decoy_count(fold: HeldOutFold, prediction: Prediction) -> float:
    """How much a decoy counts, so that the examples have the task's own share of entities that are alone."""
    paired = prediction.probabilities.sum() + 1
    alone_per_link = max(0, fold.candidates.sizes[0] - paired) / paired
    return min(MOST_PER_DECOY, alone_per_link * len(fold.right) / max(1, len(fold.decoys)))


def _from_clear_matches(
    prediction: Prediction, features: Sequence[Feature], is_clear: np.ndarray
) -> Examples:
    entities = distinct_numbers(prediction.candidates.pairs[0, is_clear])
    entities = entities[:: 1 + len(entities) // MOST_ROWS]
    count = len(entities)
    examples = _examples(
        prediction, features, entities, is_clear, np.zeros(count, bool), np.full(count, ASKED)
    )
    # Structure would only confirm itself, since the clear matches are its evidence too.
    share = min(1, CLEAR_MATCHES / max(1, count)) * (1 - prediction.candidates.lack_of_text)
    return examples._replace(counts=share * examples.counts)


def _examples(
    prediction: Prediction,
    features: Sequence[Feature],
    entities: np.ndarray,
    possible: np.ndarray,
    may_be_alone: np.ndarray,
    kinds: np.ndarray,
) -> Examples:
    """A row for each of the sorted left `entities`. `possible` is [P], and the others are for the rows."""
    left = prediction.candidates.pairs[0]
    places = np.flatnonzero(np.isin(left, entities))
    inputs = np.zeros((len(places), len(features)))
    for column, feature in enumerate(features):
        if feature in prediction.points:
            inputs[:, column] = prediction.points[feature][places]
    rows = np.searchsorted(entities, left[places])
    return Examples(
        inputs, prediction.offsets[places], rows, possible[places], may_be_alone, kinds, np.ones(len(kinds))
    )


def _fit_weights(examples: Examples, priors: Weights, has_answers: bool) -> Weights:
    means = np.array(list(priors.values()))
    spreads = np.array([_spread(feature, prior, has_answers) for feature, prior in priors.items()])
    return dict(
        zip(priors, maximise(examples, means, spreads, 0 * means, means + np.inf).tolist(), strict=True)
    )


def _spread(feature: Feature, prior: float, has_answers: bool) -> float:
    if feature.compares_rivals and not has_answers:
        return NO_SPREAD
    least = WIDE_SPREAD if has_answers and feature.is_calibrated else LEAST_SPREAD
    return SPREAD * prior + least / (abs(feature.weight) or 1)
