"""What a task teaches the weights: through its clear matches, its seeds and its answers."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from kgzoo.arrays import distinct_numbers
from kgzoo.matching.assignment import overlap_log_odds
from kgzoo.matching.comparisons.base import Feature
from kgzoo.matching.finalists import Finalists
from kgzoo.matching.lessons import ALONE, ASKED, PAIRED, UNKNOWN, Lesson, learn
from kgzoo.matching.ruling import Ruling, Weights
from kgzoo.progress import steps

CLEAR = 0.9
"""A pair that is this likely leads its runners-up rightly, even if it is no match."""
CLEAR_MATCHES = 200
"""Clear matches are the model's own opinion, so together they count as no more than this many rows."""
CERTAIN = 20
"""Log-odds that rule out no match, so that clear matches teach only the order of the candidates."""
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
"""Of teaching the judges and the weights, each from the other's links."""
TURNS_IF_MANY = 1
"""Tens of thousands of first links leave little for a second turn to teach."""


class Exam(NamedTuple):
    """A matching that was kept from some of what is known."""

    finalists: Finalists
    right: np.ndarray
    """True [links, 2] that it was not given."""
    wrong: np.ndarray
    """Rejected [pairs, 2] that it was not told of."""
    decoys: np.ndarray
    """Left entities whose partners were out of play."""
    others: np.ndarray | None
    """The left entities among which those were drawn, or None if they may be no random sample."""
    is_trial: bool = False

    @property
    def are_wrong(self) -> np.ndarray:
        """[P] marks on the finalists."""
        key = [self.finalists.found.graph.entity_count, 1]
        return np.isin(key @ self.finalists.pairs, self.wrong @ key)

    @property
    def known(self) -> int:
        return len(self.right) + len(self.wrong) + len(self.decoys)


def first_ruling(finalists: Finalists, known: Mapping[str, float]) -> tuple[Ruling, Weights]:
    """Under the weights that are `known` by their features' names, and the priors of the others."""
    points, lack = finalists.points(finalists.first_links), finalists.lack_of_text
    weights = {feature: known.get(feature.name, feature.prior_at(lack)) for feature in points}
    return Ruling.from_points(finalists, points, weights), weights


def teach(finalists: Finalists, exams: Sequence[Exam], known: Mapping[str, float]) -> tuple[Ruling, Weights]:
    """The ruling on the finalists, and the weights that it has come to from those of the first."""
    ruling, priors = first_ruling(finalists, known)
    features, has_rivals = list(priors), np.bincount(finalists.pairs[0])[finalists.pairs[0]] > 1
    for _ in steps(range(TURNS_IF_MANY if finalists.are_many else TURNS), "Weighing", "turn"):
        ranking = _from_clear_matches(ruling, features, (ruling.probabilities > CLEAR) & has_rivals)
        weights = _learn(ranking._replace(offsets=ranking.offsets + CERTAIN), priors, has_answers=False)
        links = ruling.links
        del ruling  # For a million entities, its points take half a gigabyte.
        ruling = Ruling.of(finalists, links, weights)
    return _examine(ruling, weights, exams) if exams and finalists.pairs.size else (ruling, weights)


def rule_by(finalists: Finalists, known: Mapping[str, float]) -> tuple[Ruling, Weights]:
    """The ruling under weights that are not to change. Only the judges learn."""
    ruling, weights = first_ruling(finalists, known)
    for _ in range(TURNS):
        ruling = ruling.again(weights)
    return ruling, weights


def _examine(ruling: Ruling, self_taught: Weights, exams: Sequence[Exam]) -> tuple[Ruling, Weights]:
    """The overlap is held still, since the exams now say how likely a link is."""
    features, weights, overlap = list(self_taught), self_taught, ruling.overlap
    sittings = [_sit(exam, ruling, weights) for exam in exams]
    anchors = []
    if not any(exam.is_trial for exam in exams):
        # A few rejections must not cast doubt on the many clear matches that share no conflict with them.
        doubted = np.any(
            [s.conflicts[:, e.are_wrong].any(1) for e, s in zip(exams, sittings, strict=True)], 0
        )
        is_clear = (ruling.probabilities > CLEAR) & ~ruling.conflicts[doubted].any(0)
        anchors.append(_from_clear_matches(ruling, features, is_clear))
    sittings = [sitting.without_points() for sitting in sittings]
    for _ in range(TURNS):
        sittings = [sitting.again(weights, sitting.overlap) for sitting in sittings]
        lessons = [lesson_of(exam, sitting, features) for exam, sitting in zip(exams, sittings, strict=True)]
        sittings = [sitting.without_points() for sitting in sittings]
        weights = _learn(Lesson.joined(lessons + anchors), self_taught, has_answers=True)
    return ruling.again(weights, overlap), weights


def _sit(exam: Exam, ruling: Ruling, weights: Weights) -> Ruling:
    """An exam's overlap is the task's, with the hidden links added."""
    ours, theirs, links = ruling.finalists, exam.finalists, ruling.probabilities.sum()
    gain = overlap_log_odds(links + len(exam.right), *theirs.sizes, theirs.one_to_one)
    gain -= overlap_log_odds(links, *ours.sizes, ours.one_to_one)
    return Ruling.of(theirs, theirs.first_links, weights, ruling.overlap + gain)


def lesson_of(exam: Exam, ruling: Ruling, features: Sequence[Feature]) -> Lesson:
    (left, right), count = ruling.finalists.pairs, ruling.finalists.found.graph.entity_count
    partners, kinds = np.full(count, -1), np.full(count, -1)
    partners[exam.right[:, 0]] = exam.right[:, 1]
    is_right = partners[left] == right
    is_wrong = exam.are_wrong
    if exam.others is None:
        kinds[left[is_right | is_wrong]] = ASKED
    else:
        kinds[exam.others[:: 1 + len(exam.others) // MOST_ROWS]] = UNKNOWN
        kinds[exam.right[:, 0]] = PAIRED
    # An entity whose partner is no finalist has none, as far as a ruling can tell.
    is_alone = np.isin(np.arange(count), np.r_[exam.decoys, np.setdiff1d(exam.right[:, 0], left[is_right])])
    kinds[is_alone] = ASKED if exam.others is None else ALONE
    possible = np.where(partners[left] >= 0, is_right, ~is_wrong & ~is_alone[left])
    entities = np.flatnonzero(kinds >= 0)
    may_be_alone = (is_alone | (partners < 0))[entities]
    lesson = _lesson(ruling, features, entities, possible, may_be_alone, kinds[entities])
    if exam.is_trial and exam.others is None:
        lesson.counts[np.isin(entities, exam.decoys)] = _decoy_count(exam, ruling)
    return lesson


def _decoy_count(exam: Exam, ruling: Ruling) -> float:
    """How much a decoy counts, so that the lesson has the task's own share of entities that are alone."""
    paired = ruling.probabilities.sum() + 1
    alone_per_link = max(0, exam.finalists.sizes[0] - paired) / paired
    return min(MOST_PER_DECOY, alone_per_link * len(exam.right) / max(1, len(exam.decoys)))


def _from_clear_matches(ruling: Ruling, features: Sequence[Feature], is_clear: np.ndarray) -> Lesson:
    entities = distinct_numbers(ruling.finalists.pairs[0, is_clear])
    entities = entities[:: 1 + len(entities) // MOST_ROWS]
    count = len(entities)
    lesson = _lesson(ruling, features, entities, is_clear, np.zeros(count, bool), np.full(count, ASKED))
    # Structure would only confirm itself, since the clear matches are its evidence too.
    share = min(1, CLEAR_MATCHES / max(1, count)) * (1 - ruling.finalists.lack_of_text)
    return lesson._replace(counts=share * lesson.counts)


def _lesson(
    ruling: Ruling,
    features: Sequence[Feature],
    entities: np.ndarray,
    possible: np.ndarray,
    may_be_alone: np.ndarray,
    kinds: np.ndarray,
) -> Lesson:
    """A row for each of the sorted left `entities`. `possible` is [P], and the others are for the rows."""
    left = ruling.finalists.pairs[0]
    places = np.flatnonzero(np.isin(left, entities))
    inputs = np.zeros((len(places), len(features)))
    for column, feature in enumerate(features):
        if feature in ruling.points:
            inputs[:, column] = ruling.points[feature][places]
    rows = np.searchsorted(entities, left[places])
    return Lesson(
        inputs, ruling.offsets[places], rows, possible[places], may_be_alone, kinds, np.ones(len(kinds))
    )


def _learn(lesson: Lesson, priors: Weights, has_answers: bool) -> Weights:
    means = np.array(list(priors.values()))
    spreads = np.array([_spread(feature, prior, has_answers) for feature, prior in priors.items()])
    return dict(zip(priors, learn(lesson, means, spreads, 0 * means, means + np.inf).tolist(), strict=True))


def _spread(feature: Feature, prior: float, has_answers: bool) -> float:
    if feature.compares_rivals and not has_answers:
        return NO_SPREAD
    least = WIDE_SPREAD if has_answers and feature.is_calibrated else LEAST_SPREAD
    return SPREAD * prior + least / (abs(feature.weight) or 1)
