"""The candidates in a store, with their probabilities and each feature's points."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np

from kgzoo.matching.comparisons.base import Feature
from kgzoo.matching.comparisons.topics import BACKGROUND, Topic
from kgzoo.store.store import Store

POINTS = np.dtype("<f4")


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


def choose(store: Store, pairs: np.ndarray) -> None:
    """Make these [2, P] pairs the chosen ones among those that were weighed."""
    new = set(zip(*pairs.tolist(), strict=True))
    old = set(store.rows("SELECT left, right FROM candidates WHERE is_chosen AND probability < 1"))
    store.for_each("UPDATE candidates SET is_chosen = NOT is_chosen WHERE left = ? AND right = ?", new ^ old)
    store.rows("UPDATE candidates SET question = NULL WHERE question IS NOT NULL AND NOT is_chosen")


def write_decided(store: Store, seeds: Sequence[Sequence[int]], answered: Iterable[Sequence[int]]) -> None:
    """The pairs that the model was told about. Answers count through the views, so they can be undone."""
    store.rows("DELETE FROM candidates WHERE points IS NULL")
    store.for_each("REPLACE INTO candidates VALUES (?, ?, 0, 0, NULL, NULL)", answered)
    store.for_each("REPLACE INTO candidates VALUES (?, ?, 1, 1, NULL, NULL)", seeds)


def read_candidates(store: Store) -> tuple[np.ndarray, np.ndarray]:
    """The [2, P] weighed pairs and their [P] probabilities."""
    rows = store.rows("SELECT left, right, probability FROM candidates WHERE points IS NOT NULL")
    table = np.array(rows, float).reshape(-1, 3).T
    return table[:2].astype(np.int64), table[2]


def points_of(store: Store, blob: bytes) -> dict[StoredFeature, float]:
    return dict(zip(features(store), np.frombuffer(blob, POINTS).tolist(), strict=False))
