"""The candidates in a store, with their probabilities and each feature's points."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np

from kgzoo.matching.comparisons.base import Feature
from kgzoo.matching.comparisons.topics import BACKGROUND, Topic
from kgzoo.store.store import Store

POINTS = np.dtype("<f4")
_ANSWERED = """
    left IN (SELECT left FROM confirmed) OR right IN (SELECT right FROM confirmed, one_to_one WHERE holds)
    OR (left, right) IN (SELECT left, right FROM answers WHERE answer = 'no')
"""


class StoredFeature(NamedTuple):
    """`weight` is the log-odds that the model has learned a point of it to be worth."""

    name: str
    meaning: str
    weight: float
    pro: str
    con: str

    @property
    def topic(self) -> Topic:
        return Topic(self.pro, self.con)

    @classmethod
    def of(cls, feature: Feature, weight: float) -> Self:
        topic = feature.topic or (
            f"there are points for {feature.meaning}",
            f"points are taken for {feature.meaning}",
        )
        return cls(feature.name, feature.meaning, weight, *topic)


OVERLAP = StoredFeature("overlap", "how many entities the sides seem to share", 1, *BACKGROUND)
"""With it, a pair's points add up to its log-odds, but for the rivals."""


class Candidates(NamedTuple):
    """[2, P] entity numbers, and [P] values. A pair that is no question has −1 as its place among them."""

    pairs: np.ndarray
    probabilities: np.ndarray
    is_chosen: np.ndarray
    questions: np.ndarray
    points: dict[StoredFeature, np.ndarray]


def features(store: Store) -> list[StoredFeature]:
    return [StoredFeature(**feature) for feature in store.fact("features") or ()]


def write_candidates(store: Store, new: Candidates, outdated: np.ndarray | None) -> None:
    """They take the place of the `outdated` [2, P] pairs, or else of all.

    Features that the store has not met are listed after the others, so that older rows stay right.
    """
    if outdated is None:
        store.rows("DELETE FROM candidates")
        store.state(features=[])
    else:
        store.for_each("DELETE FROM candidates WHERE left = ? AND right = ?", outdated.T.tolist())
    known = {feature.name: feature for feature in features(store)}
    known |= {feature.name: feature for feature in new.points if feature.name not in known}
    store.state(features=[feature._asdict() for feature in known.values()])
    order = np.lexsort(new.pairs[::-1])
    points = np.zeros((len(order), len(known)), POINTS)
    for feature, values in new.points.items():
        points[:, list(known).index(feature.name)] = values[order]
    columns = (
        column[order].tolist() for column in (*new.pairs, new.probabilities, new.is_chosen, new.questions)
    )
    store.for_each(
        "REPLACE INTO candidates VALUES (?, ?, ?, ?, nullif(?, -1), ?)",
        zip(*columns, map(np.ndarray.tobytes, points), strict=True),
    )


def answered_candidates(store: Store) -> Candidates:
    """Those that answers have put out of play. They are kept, so that an answer can be taken back."""
    rows = store.rows(
        f"SELECT *, coalesce(question, -1) FROM candidates WHERE points IS NOT NULL AND ({_ANSWERED})"
    )
    listed = features(store)
    points = np.zeros((len(listed), len(rows)), POINTS)
    for column, row in zip(points.T, rows, strict=True):
        column[: len(row[5]) // POINTS.itemsize] = np.frombuffer(row[5], POINTS)
    left, right, probabilities, is_chosen, questions = (
        np.array([row[place] for row in rows]) for place in (0, 1, 2, 3, 6)
    )
    used = {feature: values for feature, values in zip(listed, points, strict=True) if values.any()}
    return Candidates(np.array([left, right], np.int64), probabilities, is_chosen, questions, used)


def keep_answered(store: Store, kept: Candidates) -> None:
    """Put them back beside a new solution, which keeps its own pairs and its choices."""
    is_new, is_chosen = np.ones(len(kept.probabilities), bool), kept.is_chosen.copy()
    is_taken = "SELECT 1 FROM candidates WHERE is_chosen AND (left = ? OR (right = ? AND ?))"
    for place, ends in enumerate(kept.pairs.T.tolist()):
        is_new[place] = not store.value("SELECT 1 FROM candidates WHERE left = ? AND right = ?", *ends)
        is_chosen[place] &= not store.value(is_taken, *ends, store.fact("one_to_one"))
    columns = kept.probabilities, is_chosen, np.where(is_chosen, kept.questions, -1)
    points = {feature: values[is_new] for feature, values in kept.points.items()}
    probabilities, is_chosen, questions = (column[is_new] for column in columns)
    write_candidates(
        store,
        Candidates(kept.pairs[:, is_new], probabilities, is_chosen, questions, points),
        kept.pairs[:, :0],
    )


def choose(store: Store, pairs: np.ndarray) -> None:
    """Make these [2, P] pairs the chosen ones among those that were weighed."""
    new = set(zip(*pairs.tolist(), strict=True))
    old = set(store.rows("SELECT left, right FROM candidates WHERE is_chosen AND probability < 1"))
    store.for_each("UPDATE candidates SET is_chosen = NOT is_chosen WHERE left = ? AND right = ?", new ^ old)
    store.rows("UPDATE candidates SET question = NULL WHERE question IS NOT NULL AND NOT is_chosen")


def write_decided(store: Store, seeds: Sequence[Sequence[int]], answered: Iterable[Sequence[int]]) -> None:
    """The pairs that the model was told about. Answers count through the views, so they can be undone."""
    store.rows("DELETE FROM candidates WHERE points IS NULL")
    store.for_each("INSERT OR IGNORE INTO candidates VALUES (?, ?, 0, 0, NULL, NULL)", answered)
    store.for_each("REPLACE INTO candidates VALUES (?, ?, 1, 1, NULL, NULL)", seeds)


def read_candidates(store: Store) -> tuple[np.ndarray, np.ndarray]:
    """The [2, P] weighed pairs that are in play, and their [P] probabilities."""
    rows = store.rows(
        f"SELECT left, right, probability FROM candidates WHERE points IS NOT NULL AND NOT ({_ANSWERED})"
    )
    table = np.array(rows, float).reshape(-1, 3).T
    return table[:2].astype(np.int64), table[2]


def points_of(store: Store, blob: bytes) -> dict[StoredFeature, float]:
    return dict(zip(features(store), np.frombuffer(blob, POINTS).tolist(), strict=False))
