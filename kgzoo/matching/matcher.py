"""The `Matcher`: all that was learned about a task, and the log-odds that it gives to measured pairs."""

from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np

from kgzoo.matching.comparisons import topics
from kgzoo.matching.comparisons.agreement import DIFFERENT, NEAR, ONE_MISSING, SAME
from kgzoo.matching.comparisons.base import Feature, Statistics, Values
from kgzoo.matching.comparisons.registry import all_features
from kgzoo.matching.measures import Measures
from kgzoo.matching.network import Pass, pretrained, resolve
from kgzoo.matching.summary import Summariser, Summary
from kgzoo.text.frequencies import Fitted

VERSION = 5
"""Raise it when a feature or a statistic changes its meaning. A store's matcher is then fitted anew."""
DISPUTED = 0.5
"""The points of a conflict in a field that agrees in about seven links of ten."""
START = Feature(
    "start", "start", 1, "what the task and the rivals say of any such pair", topic=topics.BACKGROUND
)
MISSING = Feature(
    "missing", "missing values", -1, "values that one has and the other lacks", topic=topics.GAPS
)
EQUAL = Feature("equal", "equal", 1, "a value that is equal, and the rarer the better")
AGREEING = Feature("agreeing", "agreeing", 1, "values that nearly agree")
DIFFERING = Feature("differing", "differing", -1, "values that differ")
CONFLICT = Feature(
    "conflict",
    "conflicting",
    -1,
    "a conflict in a field that usually agrees",
    is_calibrated=True,
    is_suspicious=True,
)


class NotFitted(Exception):
    """The records bring out a field or a feature that the matcher has not met."""


def version() -> str:
    """That of the code and of the network's weights."""
    return f"{VERSION} {pretrained().fingerprint[:16]}"


@dataclass(frozen=True, eq=False)
class Scores:
    """The network's `last` pass over some pairs, with the corrections that seeds and answers have taught."""

    measures: Measures
    last: Pass
    scales: Mapping[str, float] = field(default_factory=dict)
    extras: Mapping[str, float] = field(default_factory=dict)

    def parts(self) -> Iterator[tuple[Feature, np.ndarray, np.ndarray]]:
        """Each feature, with its [P] points and the [P] log-odds that the network gives for them."""
        measures, weighing, features = self.measures, self.last.weighing, all_features()
        for key, points, gates in zip(
            measures.features, measures.points, weighing.gates.mean(0), strict=False
        ):
            yield features[key], points, gates * points
        levels, worth = measures.outcomes[:, 0], weighing.worth.mean(0)
        conflicts = (
            (levels > NEAR) * (levels <= DIFFERENT) * self.last.summary.agreement[*measures.owners] ** 2
        )
        is_unequal = (levels > SAME) & (levels <= DIFFERENT)
        kinds = {
            EQUAL: (levels == SAME, levels == SAME),
            AGREEING: (levels == NEAR, is_unequal & (worth >= 0)),
            DIFFERING: (is_unequal & (levels > NEAR), is_unequal & (worth < 0) & (conflicts <= DISPUTED)),
            CONFLICT: (conflicts, (worth < 0) & (conflicts > DISPUTED)),
        }
        missing = np.zeros((2, measures.pair_count), np.float32)
        for (_, title, heading), places in zip(measures.fields.T.tolist(), measures.places, strict=True):
            points = weighing.worth[:, places]
            log_odds = (np.where(points > 0, weighing.gates[:, -2], weighing.gates[:, -1]) * points).mean(0)
            for kind, (points, marks) in kinds.items():
                signed = (kind.weight * points).astype(np.float32)
                yield _of_field(kind, title, heading), signed[places], log_odds * marks[places]
            missing += (levels == ONE_MISSING)[places] * np.array([0 * log_odds - 1, log_odds])
        if len(measures.places):
            yield MISSING, missing[0], missing[1]
        yield START, np.ones(measures.pair_count, np.float32), weighing.rest

    @cached_property
    def log_odds(self) -> Values:
        """What each feature adds to the [P] pairs. With the `overlaps`, that is their whole log-odds."""
        added = Values()
        for feature, points, log_odds in self.parts():
            if self.scales:
                log_odds = (
                    self.scales.get(feature.key, 1) * log_odds + self.extras.get(feature.key, 0) * points
                )
            added[feature] = added[feature] + log_odds if feature in added else log_odds
        return added

    @property
    def overlaps(self) -> np.ndarray:
        return self.last.overlaps

    @cached_property
    def total(self) -> np.ndarray:
        """[P] The log-odds before rivals compete."""
        return self.overlaps + (sum(self.log_odds.values()) if self.scales else self.last.weighing.evidence)

    @cached_property
    def resolved(self) -> tuple[np.ndarray, np.ndarray]:
        """As `resolve` gives them."""
        return (
            resolve(self.measures, self.total)
            if self.scales
            else (self.last.probabilities, self.last.log_free)
        )

    @property
    def probabilities(self) -> np.ndarray:
        return self.resolved[0]

    @cached_property
    def conflicts(self) -> np.ndarray:
        """[kinds, P] marks on the pairs that conflict where likely links do not."""
        marks = [np.abs(points) > DISPUTED for feature, points, _ in self.parts() if feature.is_suspicious]
        return np.array(marks, bool).reshape(len(marks), self.measures.pair_count)

    def mean_weights(self) -> dict[str, float]:
        """By key, the log-odds that a point of each feature has been worth on average."""
        sizes = {feature: np.abs(points).sum() for feature, points, _ in self.parts()}
        return {f.key: round(float(np.abs(self.log_odds[f]).sum() / (sizes[f] or 1)), 4) for f in sizes}


@dataclass(frozen=True)
class Matcher:
    """Its state is plain data, so a store can keep it and apply it to other records.

    Attributes:
        statistics: by a comparison's key: which fields correspond, and which words a true partner may lack.
        features: the keys of the task's features.
        fields: those of its fields.
        summaries: how the task behaved, as each pass of the network was told.
        frequencies: how often its terms and values occur.
        scales: by a feature's key, the factor by which seeds and answers have changed its log-odds.
        extras: likewise, the log-odds that they have added for each of its points.
    """

    statistics: dict[str, Statistics]
    features: list[str]
    fields: list[str]
    summaries: list[Summary]
    frequencies: Fitted = field(default_factory=lambda: Fitted.of([]))
    scales: Mapping[str, float] = field(default_factory=dict)
    extras: Mapping[str, float] = field(default_factory=dict)

    @classmethod
    def fit(
        cls, measures: Measures, statistics: dict[str, Statistics], known: np.ndarray | None = None
    ) -> tuple[Self, Scores]:
        """The matcher of these pairs' task, and its scores for them. `known` is as in `Network.passes`."""
        summaries = []
        for last in pretrained().passes(Summariser(measures), known=known):
            summaries.append(last.summary)
        matcher = cls(statistics, measures.features.tolist(), measures.fields[0].tolist(), summaries)
        return matcher, Scores(measures, last)

    def score(self, measures: Measures) -> Scores:
        """It reads only its state, the pairs and their rivals. Raises `NotFitted` for unknown evidence."""
        if not {*measures.features, *measures.fields[0]} <= {*self.features, *self.fields}:
            raise NotFitted
        places = list(map(self.fields.index, measures.fields[0]))
        summaries = [summary.of_fields(places) for summary in self.summaries]
        (last,) = deque(pretrained().passes(Summariser(measures), summaries), maxlen=1)
        return Scores(measures, last, self.scales, self.extras)

    def to_state(self) -> dict[str, Any]:
        """As JSON, but for the entries of the frequencies."""
        summaries = [summary.to_state() for summary in self.summaries]
        return vars(self) | {"summaries": summaries, "frequencies": self.frequencies.plain_facts()}

    @classmethod
    def from_state(cls, state: Mapping[str, Any], entries: np.ndarray) -> Self:
        summaries = list(map(Summary.from_state, state["summaries"]))
        return cls(**{**state, "summaries": summaries, "frequencies": Fitted(state["frequencies"], entries)})


@lru_cache(1024)
def _of_field(kind: Feature, title: str, heading: str) -> Feature:
    topic = topics.of_field(heading, kind is EQUAL) if heading else topics.NAMES
    return replace(kind, key=f"{kind.key} {title}", name=f"{kind.name} {title}", topic=topic)
