"""All that is measured of a task's candidates, as plain arrays. The matcher reads nothing else."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple, Self

import numpy as np

from kgzoo.matching.comparisons.agreement import DIFFERENT
from kgzoo.matching.comparisons.base import CandidatePairs, Statistics
from kgzoo.matching.comparisons.outcomes import PARTS, TRAIT_COUNT
from kgzoo.matching.comparisons.registry import Evidence, all_features, signal_features, text_features

LEAST_FOR_STRUCTURE = 8
"""Among fewer entities, the pairs would only confirm each other as neighbours, so the text decides alone."""


class Measures(NamedTuple):
    """P pairs, measured by G features and in F fields, in which they have C distinct outcomes.

    Attributes:
        pairs: [2, P] entity numbers.
        seats: [2, P] Pairs that share one are rivals. An entity has a seat for each source.
        is_within: [P] marks on the pairs of one source.
        scores: [P] the sums of the signals' points.
        beliefs: [P] what the signals alone make of the pairs.
        partners: one of `Partners`.
        sizes: how many entities of each side were open to a match.
        setting: the lack of text, and whether there is a subject, a second language and a third source.
        features: [G] their keys.
        points: [G, P]
        fields: [3, F] each one's key, title and heading.
        traits: [F, TRAIT_COUNT]
        among_strangers: [F, levels]
        outcomes: [C, parts]
        owners: [2, C] whether an outcome is of pairs within a source, and its field.
        places: [F, P] each pair's outcome in each field.
    """

    pairs: np.ndarray
    seats: np.ndarray
    is_within: np.ndarray
    scores: np.ndarray
    beliefs: np.ndarray
    partners: int
    sizes: np.ndarray
    setting: np.ndarray
    features: np.ndarray
    points: np.ndarray
    fields: np.ndarray
    traits: np.ndarray
    among_strangers: np.ndarray
    outcomes: np.ndarray
    owners: np.ndarray
    places: np.ndarray

    @classmethod
    def of(
        cls,
        candidates: CandidatePairs,
        evidence: Evidence,
        statistics: Mapping[str, Statistics] | None = None,
    ) -> tuple[Self, dict[str, Statistics]]:
        """Compare the candidates. Also returns the comparisons' statistics, given or learned."""
        compared, pairs, within = (
            evidence.compare(candidates, statistics),
            candidates.pairs,
            candidates.within,
        )
        is_within = np.equal(*within.origins[pairs]) if within else np.zeros(pairs.shape[1], bool)
        values = {feature: array for result in compared.values() for feature, array in result.values.items()}
        features = [*candidates.points, *values]
        if evidence.coverage and evidence.pair.entity_count < LEAST_FOR_STRUCTURE:
            structural = set(signal_features()) - set(text_features())
            features = [feature for feature in features if feature not in structural]
        points = np.empty((len(features), pairs.shape[1]), np.float32)
        for row, feature in zip(points, features, strict=True):
            row[:] = feature.weight * values[feature] if feature in values else candidates.points[feature]
        fields = [field for result in compared.values() for field in result.fields]
        places = np.empty((len(fields), pairs.shape[1]), np.int32)
        outcomes, owners = [np.zeros((0, len(PARTS)), np.int8)], [np.zeros((2, 0), int)]
        for number, field in enumerate(fields):
            # Duplicates agree more closely than records of two sources do, so their outcomes are kept apart.
            keys = 2 * field.places + is_within
            is_used = np.bincount(keys) > 0
            places[number] = sum(map(len, outcomes)) + is_used.cumsum()[keys] - 1
            used, are_within = np.divmod(np.flatnonzero(is_used), 2)
            outcomes.append(field.outcomes[used])
            owners.append(np.array([are_within, np.full(len(used), number)]))
        has_third_source = bool(within and within.origins.max() > 1)
        measures = cls(
            pairs,
            seats_of(pairs, within.origins) if within else pairs,
            is_within,
            candidates.scores,
            candidates.beliefs,
            candidates.partners,
            np.array(candidates.sizes),
            np.array(
                [evidence.lack_of_text, evidence.has_subject, evidence.languages_differ, has_third_source]
            ),
            np.array([feature.key for feature in features], str),
            points,
            np.array([(field.key, field.title, field.heading) for field in fields], str).reshape(-1, 3).T,
            np.reshape([field.traits for field in fields], (-1, TRAIT_COUNT)),
            np.reshape([field.among_strangers for field in fields], (-1, DIFFERENT + 1)),
            np.concatenate(outcomes),
            np.concatenate(owners, axis=1),
            places,
        )
        return measures, {key: result.statistics for key, result in compared.items() if result.statistics}

    @property
    def pair_count(self) -> int:
        return self.pairs.shape[1]

    @property
    def lack_of_text(self) -> float:
        return float(self.setting[0])


def seats_of(pairs: np.ndarray, origins: np.ndarray) -> np.ndarray:
    """[2, P] An entity has one seat for each source, and the pairs that claim one seat are rivals."""
    keys = pairs * (origins.max() + 1) + origins[pairs[::-1]]
    return np.unique(keys, return_inverse=True)[1].reshape(pairs.shape)


def scales_of(keys: Iterable[str]) -> np.ndarray:
    """[G] What turns these features' points back into their values."""
    features = all_features()
    return np.array([features[key].weight for key in keys], np.float32)
