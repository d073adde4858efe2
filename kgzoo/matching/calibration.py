"""From a consensus to probabilities, fitted on trials in which some answers are known.

In a trial, some seeds are hidden. A hidden seed whose right end is also taken out of play is a decoy:
whatever its left end is matched with is wrong. docs/linking.md has the likelihood.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from kgzoo.matching.consensus import Consensus
from kgzoo.signals.evidence import all_features, text_features
from kgzoo.signals.signal import Feature

UNKNOWN, WRONG, RIGHT = range(3)
MAX_UNKNOWN = 50_000
"""A larger sample of the entities without a verdict would only slow the fit."""
CEILING = 0.9999
"""Only a seed is ever certain."""
PAIRS_PER_BLOCK = 1 << 21
"""The inputs of all pairs at once would take gigabytes on a large graph."""
USUAL_STRUCTURE_SCORE = 5
"""It is subtracted, so that the structure's weight and the intercept can be fitted apart."""


class _Prior(NamedTuple):
    mean: float
    spread: float


GENERAL_PRIORS = (
    _Prior(0, 5),  # The intercept.
    _Prior(0, 0.5),  # The log-odds against no match.
    _Prior(0.5, 0.5),  # The log-odds against all else.
    _Prior(0.1, 0.5),  # The score without the text's points.
    _Prior(0.1, 0.5),  # The text's points.
)
FEATURE_PRIOR = _Prior(0, 0.3)
"""For each feature that gets a weight of its own, besides its part in those points."""


def priors() -> np.ndarray:
    """[2, inputs] means and spreads of the weights."""
    return np.array([*GENERAL_PRIORS, *(FEATURE_PRIOR for _ in _calibrated_features())]).T


class Outcomes(NamedTuple):
    """Each open left entity's best candidate in a trial: its inputs, its share, and its verdict."""

    inputs: np.ndarray
    shares: np.ndarray
    verdicts: np.ndarray

    @property
    def known(self) -> int:
        return int((self.verdicts != UNKNOWN).sum())

    @classmethod
    def of(
        cls, found: Consensus, left: np.ndarray, hidden: np.ndarray, decoys: np.ndarray, one_to_one: bool
    ) -> Self:
        """`hidden` holds the hidden [links, 2], and `decoys` the left entities that lost their partner."""
        # Each entity's place among the pairs, or -1. Later assignments win, so it is that of its best.
        by_belief = np.lexsort((found.beliefs, found.pairs[0]))
        best = np.full(found.graph.count, -1)
        best[found.pairs[0, by_belief]] = by_belief
        partners = np.append(found.pairs[1], -1)[best]
        shares = np.append(_shares(found, one_to_one), 0)[best]

        verdicts = np.full(found.graph.count, UNKNOWN)
        verdicts[hidden[:, 0]] = np.where(partners[hidden[:, 0]] == hidden[:, 1], RIGHT, WRONG)
        verdicts[decoys] = WRONG
        left = left[(verdicts[left] != UNKNOWN) | (np.arange(len(left)) < MAX_UNKNOWN)]
        inputs, has_candidate = np.zeros((len(left), priors().shape[1])), best[left] >= 0
        inputs[has_candidate] = _inputs(found, best[left][has_candidate])
        return cls(inputs, shares[left], verdicts[left])


@dataclass(frozen=True, eq=False)
class Calibration:
    """p = share · σ(weights · inputs): that this candidate beats its rivals, and that it is real."""

    weights: np.ndarray

    @classmethod
    def fit(cls, trials: list[Outcomes]) -> Self:
        """An entity is unknown, known wrong or known right with odds 1 : k₀(1 − p) : k₁p."""
        prior, spread = priors()
        if not trials:
            return cls(prior)
        inputs, shares, verdicts = map(np.concatenate, zip(*trials, strict=True))
        wrong, right = verdicts == WRONG, verdicts == RIGHT

        def cost(parameters: np.ndarray) -> tuple[float, np.ndarray]:
            weights, (k0, k1) = parameters[:-2], np.exp(parameters[-2:]) * [1, right.any()]
            real = expit(inputs @ weights)
            p = (shares * real).clip(1e-9, 1 - 1e-9)
            total, offsets = 1 + k0 * (1 - p) + k1 * p, (weights - prior) / spread
            value = np.log(total).sum() - np.log(k0 * (1 - p[wrong])).sum() - np.log(k1 * p[right]).sum()
            slopes = ((k1 - k0) / total + wrong / (1 - p) - right / p) * p * (1 - real)
            rates = [(k0 * (1 - p) / total).sum() - wrong.sum(), (k1 * p / total).sum() - right.sum()]
            return value + offsets @ offsets / 2, np.r_[slopes @ inputs + offsets / spread, rates]

        # More evidence must never lower a probability.
        bounds = [(None, None), *[(0, None)] * (len(prior) - 1), (-20, 20), (-20, 20)]
        return cls(minimize(cost, np.r_[prior, -1, -1], jac=True, bounds=bounds).x[:-2])

    def probabilities(self, found: Consensus, one_to_one: bool) -> np.ndarray:
        """[P], for the candidate pairs."""
        blocks = np.array_split(np.arange(len(found.beliefs)), 1 + len(found.beliefs) // PAIRS_PER_BLOCK)
        odds = np.concatenate([_inputs(found, block) @ self.weights for block in blocks])
        return CEILING * _shares(found, one_to_one) * expit(odds)


def _calibrated_features() -> list[Feature]:
    return [feature for feature in all_features() if feature.is_calibrated]


def _inputs(found: Consensus, chosen: np.ndarray) -> np.ndarray:
    """[chosen, inputs], in the order of `priors`."""
    beliefs = found.beliefs[chosen].clip(1e-9, 1 - 1e-9)
    unmatched = (1 - np.bincount(found.pairs[0], found.beliefs)[found.pairs[0, chosen]]).clip(1e-9)
    log_odds = np.log([beliefs / unmatched, beliefs / (1 - beliefs)]).clip(-10, 10)
    no_points = np.zeros(len(chosen))
    points = {feature: values[chosen] for feature, values in found.points.items()}
    text = sum((points[feature] for feature in points if feature in text_features()), no_points)
    structure = found.scores[chosen] - text - USUAL_STRUCTURE_SCORE
    own = [points.get(feature, no_points) for feature in _calibrated_features()]
    return np.column_stack([np.ones(len(chosen)), *log_odds, structure, text, *own])


def _shares(found: Consensus, one_to_one: bool) -> np.ndarray:
    """A pair's part of the squared beliefs of its row and its column. An entity's sum to at most 1."""
    squares = found.beliefs**2 + 1e-300
    rivals = [np.bincount(ends, squares)[ends] for ends in found.pairs[: 1 + one_to_one]]
    return squares / np.max(rivals, axis=0)
