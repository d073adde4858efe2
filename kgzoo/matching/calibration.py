"""From a consensus to probabilities, fitted on trials in which some answers are known.

In a trial, some seeds are hidden. A hidden seed whose right end is also taken out of play is a decoy:
whatever its left end is matched with is wrong. docs/linking.md has the likelihood.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from kgzoo.matching.consensus import WEIGHTS, Consensus

UNKNOWN, WRONG, RIGHT = range(3)
MAX_UNKNOWN, CEILING = 50_000, 0.9999
PAIRS_PER_BLOCK = 1 << 21
SIGNALS = (
    "similar names",
    "same name",
    "unlike names",
    "values",
    "values nearby",
    "contradictions",
    "embeddings",
    "degree gap",
)
"""These get a weight of their own besides their part in the text's or the structure's points."""
PRIOR = np.array([0, 0, 0.5, 0.1, 0.1, *[0] * len(SIGNALS)])
PRIOR_SPREAD = np.array([5, 0.5, 0.5, 0.5, 0.5, *[0.3] * len(SIGNALS)])


class Outcomes(NamedTuple):
    """Each open left entity's best candidate in a trial: its features, its share, and its verdict."""

    features: np.ndarray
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
        order = np.lexsort((found.beliefs, found.pairs[0]))
        best = np.full(found.graph.count, -1)
        best[found.pairs[0, order]] = order
        verdicts = np.full(found.graph.count, UNKNOWN)
        is_right = np.r_[found.pairs[1], -2][best[hidden[:, 0]]] == hidden[:, 1]
        verdicts[hidden[:, 0]] = np.where(is_right, RIGHT, WRONG)
        verdicts[decoys] = WRONG
        left = left[(verdicts[left] != UNKNOWN) | (np.arange(len(left)) < MAX_UNKNOWN)]
        features, listed = np.zeros((len(left), len(PRIOR))), best[left] >= 0
        features[listed] = _features(found, best[left][listed])
        return cls(features, np.r_[_shares(found, one_to_one), 0][best[left]], verdicts[left])


@dataclass(frozen=True, eq=False)
class Calibration:
    """p = share · σ(weights · features): that this candidate beats its rivals, and that it is real."""

    weights: np.ndarray

    @classmethod
    def fit(cls, trials: list[Outcomes]) -> Self:
        """An entity is unknown, known wrong or known right with odds 1 : k₀(1 − p) : k₁p."""
        if not trials:
            return cls(PRIOR)
        features, shares, verdicts = map(np.concatenate, zip(*trials, strict=True))
        wrong, right = verdicts == WRONG, verdicts == RIGHT

        def cost(parameters: np.ndarray) -> tuple[float, np.ndarray]:
            weights, (k0, k1) = parameters[:-2], np.exp(parameters[-2:]) * [1, right.any()]
            real = expit(features @ weights)
            p = (shares * real).clip(1e-9, 1 - 1e-9)
            total, offsets = 1 + k0 * (1 - p) + k1 * p, (weights - PRIOR) / PRIOR_SPREAD
            value = np.log(total).sum() - np.log(k0 * (1 - p[wrong])).sum() - np.log(k1 * p[right]).sum()
            slopes = ((k1 - k0) / total + wrong / (1 - p) - right / p) * p * (1 - real)
            rates = [(k0 * (1 - p) / total).sum() - wrong.sum(), (k1 * p / total).sum() - right.sum()]
            return value + offsets @ offsets / 2, np.r_[slopes @ features + offsets / PRIOR_SPREAD, rates]

        # More evidence must never lower a probability.
        bounds = [(None, None), *[(0, None)] * (len(PRIOR) - 1), (-20, 20), (-20, 20)]
        return cls(minimize(cost, np.r_[PRIOR, -1, -1], jac=True, bounds=bounds).x[:-2])

    def probabilities(self, found: Consensus, one_to_one: bool) -> np.ndarray:
        """[P], for the candidate pairs. Only a seed is ever certain."""
        blocks = np.array_split(np.arange(len(found.beliefs)), 1 + len(found.beliefs) // PAIRS_PER_BLOCK)
        odds = np.concatenate([_features(found, block) @ self.weights for block in blocks])
        return CEILING * _shares(found, one_to_one) * expit(odds)


def _features(found: Consensus, chosen: np.ndarray) -> np.ndarray:
    """For the `chosen` pairs: one; the log-odds against no match and against all else; points by source."""
    beliefs = found.beliefs[chosen].clip(1e-9, 1 - 1e-9)
    unmatched = (1 - np.bincount(found.pairs[0], found.beliefs)[found.pairs[0, chosen]]).clip(1e-9)
    odds = np.log([beliefs / unmatched, beliefs / (1 - beliefs)]).clip(-10, 10)
    points = {name: values[chosen] for name, values in found.points.items()}
    text = sum((points[name] for name in points if name not in WEIGHTS), np.zeros(len(beliefs)))
    return np.c_[
        np.ones(len(beliefs)),
        odds.T,
        found.scores[chosen] - text - 5,
        text,
        np.array([points.get(name, 0 * text) for name in SIGNALS]).T,
    ]


def _shares(found: Consensus, one_to_one: bool) -> np.ndarray:
    """A pair's part of the squared beliefs of its row and its column. An entity's sum to at most 1."""
    squares = found.beliefs**2 + 1e-300
    rivals = [np.bincount(ends, squares)[ends] for ends in found.pairs[: 1 + one_to_one]]
    return squares / np.max(rivals, axis=0)
