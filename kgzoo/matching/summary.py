"""How the task at hand behaves: what the network is told of it beside each pair.

How often a level of agreement occurs in a field is counted four times: among strangers, among the pairs that
the other fields single out, among those that are now believed, and among their doubted rivals.
"""

from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import expit

from kgzoo.matching.assignment import IMAGINED, TRUST, overlap_log_odds
from kgzoo.matching.comparisons.agreement import BOTH_MISSING, DIFFERENT, NEAR, ONE_MISSING, SAME
from kgzoo.matching.comparisons.base import Partners
from kgzoo.matching.comparisons.names import SIMILAR
from kgzoo.matching.comparisons.outcomes import IS_NAME, IS_PART, PARTS, REPEATS_NAME
from kgzoo.matching.comparisons.values import OWN
from kgzoo.matching.comparisons.wording import CONTAINED
from kgzoo.matching.measures import Measures
from kgzoo.matching.rivals import best_rivals

USUAL_LEVELS = np.array([0.6, 0.15, 0.07, 0.05, 0.05, 0.08])
"""What is expected of a true pair before any is seen. It counts as `IMAGINED` pairs."""
MOST_SINGLING = (-2, 12)
"""The log-odds that one field counts at least and at most, when it singles out pairs for the others."""
QUANTILES = (0.1, 0.5, 0.9, 0.99)
LARGEST_SIZE = 5_000
"""The network is told of no larger one, since it has met too few to know what that changes."""
SIZE_ALLOWANCE = 0.5
"""A candidate was singled out among all entities, which makes up for this share of their log count."""
PASSES = 3
LOG_SCALE = 4
"""Logarithms are divided by this, to be about as large as the other inputs."""
_LEVEL, _RARITY = (list(PARTS).index(part) for part in ("level", "rarity"))


class Summary(NamedTuple):
    """Each array's first axis is for pairs across sources and for pairs within one.

    Attributes:
        levels: [2, F, levels, L] the inputs for an outcome at each level of each field.
        fields: [2, F, X] those for any outcome of a field.
        task: [2, T] those for any pair.
        overlap: [2] the log-odds of a link before any evidence.
        agreement: [2, F] the share of the believed pairs that at least nearly agree.
    """

    levels: np.ndarray
    fields: np.ndarray
    task: np.ndarray
    overlap: np.ndarray
    agreement: np.ndarray

    def of_fields(self, places: list[int]) -> Self:
        return self._replace(
            levels=self.levels[:, places], fields=self.fields[:, places], agreement=self.agreement[:, places]
        )

    def to_state(self) -> list[Any]:
        return [[array.shape, array.ravel().tolist()] for array in self]

    @classmethod
    def from_state(cls, state: list[Any]) -> Self:
        return cls(*(np.array(values, np.float32).reshape(shape) for shape, values in state))


class Summariser:
    """It keeps what no belief changes."""

    def __init__(self, measures: Measures) -> None:
        self.measures = measures
        self.levels = measures.outcomes[:, _LEVEL].astype(int)
        self.groups = [np.flatnonzero(~measures.is_within), np.flatnonzero(measures.is_within)]

    def summary(self, beliefs: np.ndarray, number: int) -> Summary:
        """For the pass of this `number`, from the [P] beliefs of the one before."""
        measures = self.measures
        doubts = (1 - beliefs) * self._closeness
        counts = [
            self._singled_out,
            *(self._count([weights] * len(measures.places)) for weights in (beliefs, doubts)),
        ]
        tables = [_shares(seen) for seen in counts]
        strangers = tables[-1].copy()
        strangers[..., :ONE_MISSING] = measures.among_strangers
        shares = np.stack([strangers, *tables], axis=-1)
        this_or_worse = shares.copy()
        this_or_worse[:, :, :ONE_MISSING] = shares[:, :, DIFFERENT::-1].cumsum(2)[:, :, ::-1]
        believed = shares[..., 2]
        stated = counts[1][..., :ONE_MISSING].sum(-1, keepdims=True) + 1e-3
        # A field that alone differs now and then tells look-alikes apart. If all do, the data are dirty.
        in_others = ((believed * stated).sum(1, keepdims=True) - believed * stated + USUAL_LEVELS[SAME]) / (
            stated.sum(1, keepdims=True) - stated + 1
        )
        present = [group for group, places in enumerate(self.groups) if len(places)] or [0]
        of_groups = [self._of_group(group, beliefs, doubts, number) for group in present]
        overlap, task = zip(of_groups[0], of_groups[-1], strict=True)
        general = np.array(task)[:, None, : len(self._general(0, number))]
        by_field = [
            np.broadcast_to(measures.traits, (2, *measures.traits.shape)),
            *(np.log(shares[:, :, level]) / 4 for level in (SAME, NEAR, DIFFERENT)),
            shares[:, :, SAME],
            *(np.log1p(seen[..., :ONE_MISSING].sum(-1, keepdims=True)) / 5 for seen in counts[:2]),
            np.log(in_others[..., [SAME, NEAR, DIFFERENT]]) / 4,
            general.repeat(len(measures.traits), axis=1),
        ]
        mean_levels = (believed * stated).sum(1)[:, :ONE_MISSING] / (stated.sum(1) + 1)
        arrays = (
            np.log(np.concatenate([shares, this_or_worse], axis=-1)) / LOG_SCALE,
            np.concatenate(by_field, axis=-1),
            np.c_[task, np.sqrt(mean_levels)],
            overlap,
            believed[..., : NEAR + 1].sum(-1),
        )
        return Summary(*(np.array(array, np.float32) for array in arrays))

    def _count(self, weights: list[np.ndarray]) -> np.ndarray:
        """[2, F, levels] The sums of each field's [P] weights."""
        measures, by_outcome = self.measures, np.zeros(len(self.levels))
        for places, of_pairs in zip(measures.places, weights, strict=True):
            by_outcome += np.bincount(places, of_pairs, len(by_outcome))
        counts = np.zeros((2, len(measures.places), BOTH_MISSING + 1))
        np.add.at(counts, (*measures.owners, self.levels), by_outcome)
        return counts

    @cached_property
    def _singled_out(self) -> np.ndarray:
        """As in Splink's training, a field is judged on the pairs that the others make likely."""
        measures, levels = self.measures, self.levels.clip(max=DIFFERENT)
        fields, traits = measures.owners[1], measures.traits
        log_odds = np.log(USUAL_LEVELS[levels] / measures.among_strangers[fields, levels])
        log_odds = np.where(levels == SAME, measures.outcomes[:, _RARITY], log_odds).clip(*MOST_SINGLING)
        is_repeat = (traits[:, IS_PART] > 0) | ((traits[:, IS_NAME] > 0) & traits[:, REPEATS_NAME].any())
        log_odds = (log_odds * (self.levels <= DIFFERENT) * ~is_repeat[fields]).astype(np.float32)
        total = sum((log_odds[places] for places in measures.places), -np.log1p(measures.sizes[1]))
        return self._count([expit(total - log_odds[places]) for places in measures.places])

    @cached_property
    def _closeness(self) -> np.ndarray:
        """[P] 1 for the best pair of a seat by the signals, and less the further a pair is behind."""
        scores = self.measures.scores
        return np.exp((scores - best_rivals(self.measures.seats, scores).min(0)).clip(max=0) / 4)

    def _general(self, group: int, number: int) -> np.ndarray:
        measures = self.measures
        return np.r_[
            np.arange(PASSES) == number,
            np.arange(len(Partners)) == measures.partners,
            group,
            np.log1p(measures.sizes.clip(max=LARGEST_SIZE)) / 6 - 1,
            measures.setting,
            np.log1p(len(measures.traits)) / 2,
        ]

    def _of_group(
        self, group: int, beliefs: np.ndarray, doubts: np.ndarray, number: int
    ) -> tuple[float, np.ndarray]:
        """The overlap's log-odds, and the inputs for any pair."""
        measures, places = self.measures, self.groups[group]
        (left, right), believed = measures.sizes.clip(1), beliefs[places]
        links = believed.sum()
        if measures.partners == Partners.ANY:
            by_seat = np.bincount(measures.seats[:, places].ravel(), np.tile(believed, 2))
            share = by_seat.clip(max=1).sum() / max(1, np.count_nonzero(by_seat), left)
            overlap = TRUST * np.log((share * left + IMAGINED) / (left + IMAGINED)) - np.log(right)
        else:
            # With a third source, an entity has more than one seat.
            meetings = max(1, len(self._seats[group]) / (left + right)) ** 2 if measures.setting[-1] else 1
            is_single = measures.partners == Partners.ONE_TO_ONE
            share = min(1, links / meetings / (min(left, right) if is_single else left))
            overlap = overlap_log_odds(
                share * (min(left, right) if is_single else left), left, right, is_single
            )
        weights = np.array([beliefs, doubts], np.float32) * (measures.is_within == group)
        means = weights @ self._of_names.T / (weights.sum(1)[:, None] + 1)
        task = np.r_[
            self._general(group, number),
            share,
            np.log(share + 1 / left) / 4,
            min(1, (measures.beliefs[places] ** 4).sum() / min(left, right)),
            (overlap + np.log(right)) / 4,
            np.log1p(links / (share * left + 1)),
            believed @ (1 - believed) / (links + 1) * 4,
            self._score_quantiles[group],
            means.ravel(),
        ]
        return overlap + SIZE_ALLOWANCE * np.log(right), task

    @cached_property
    def _of_names(self) -> np.ndarray:
        """[3, P] A few features' values. With all of them, the network would learn real tasks by heart."""
        points = dict(zip(self.measures.features, self.measures.points, strict=True))
        nothing = np.zeros(self.measures.pair_count, np.float32)
        return np.array(
            [points.get(feature.key, nothing) / feature.weight for feature in (SIMILAR, CONTAINED, OWN)]
        )

    @cached_property
    def _seats(self) -> list[np.ndarray]:
        return [np.flatnonzero(np.bincount(self.measures.seats[:, places].ravel())) for places in self.groups]

    @cached_property
    def _score_quantiles(self) -> np.ndarray:
        """[2, 2 · quantiles] Of the scores of the pairs that lead at their left end, and of their leads."""
        scores, quantiles = self.measures.scores, np.zeros((2, 2 * len(QUANTILES)))
        rivals = best_rivals(self.measures.seats, scores)[0]
        for row, places in zip(quantiles, self.groups, strict=True):
            leaders = places[scores[places] >= rivals[places]]
            if len(leaders):
                both = scores[leaders] / 15, np.tanh((scores - rivals)[leaders] / 10)
                row[:] = np.quantile(both, QUANTILES, axis=1).ravel()
        return quantiles


def _shares(seen: np.ndarray) -> np.ndarray:
    """The levels' shares among the pairs that have the field, and the share in which one end lacks it."""
    shares, stated = np.ones_like(seen), seen[..., :ONE_MISSING].sum(-1, keepdims=True)
    shares[..., :ONE_MISSING] = (seen[..., :ONE_MISSING] + IMAGINED * USUAL_LEVELS) / (stated + IMAGINED)
    shares[..., ONE_MISSING] = (seen[..., ONE_MISSING] + 0.5) / (
        stated[..., 0] + seen[..., ONE_MISSING] + IMAGINED
    )
    return shares
