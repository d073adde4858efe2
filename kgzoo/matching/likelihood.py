"""The one likelihood through which seeds and answers correct the network.

A row is a left entity with its candidates. It takes candidate j with odds exp(w · xⱼ + oⱼ), or none with
odds 1. docs/evidence.md has the whole formula.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import minimize

UNKNOWN, ALONE, PAIRED, ASKED = range(4)
"""Why a row is an example: it is any entity, it has no partner, its partner is known, or it was judged."""
CERTAIN = 20
"""An offset that rules out no match, so that a row bears only on the order of its candidates."""
LARGEST_EXPONENT = 200
"""Keeps a sum of odds finite."""


class Examples(NamedTuple):
    """The first four have an entry for each candidate, and the others one for each row."""

    inputs: np.ndarray
    offsets: np.ndarray
    rows: np.ndarray
    possible: np.ndarray
    """Whether what is known allows this candidate to be the partner."""
    may_be_alone: np.ndarray
    kinds: np.ndarray
    counts: np.ndarray
    """How much the row counts."""

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        firsts = np.cumsum([0, *(len(part.kinds) for part in parts)])
        moved = (part._replace(rows=part.rows + first) for part, first in zip(parts, firsts, strict=False))
        return cls(*map(np.concatenate, zip(*moved, strict=True)))


def maximise(examples: Examples, means: np.ndarray, spreads: np.ndarray, least: np.ndarray) -> np.ndarray:
    """The likeliest weights of at least `least`, under normal priors.

    An entity is unknown, known to be alone or known to be paired with odds 1 : k₀q : k₁(1 − q), where q is
    its chance to be alone. The rates k₀ and k₁ are fitted too, so the mix of rows biases nothing.
    """
    inputs, offsets, rows, possible, may_be_alone, kinds, counts = examples
    sampled = counts * (kinds != ASKED)
    known = np.array([counts[kinds == kind].sum() for kind in (ALONE, PAIRED)])

    def cost(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        shifts, log_rates = parameters[:-2], parameters[-2:]
        k0, k1 = np.exp(log_rates) * (known > 0)
        exponents = inputs @ (means + spreads * shifts) + offsets
        odds = np.exp(exponents.clip(-LARGEST_EXPONENT, LARGEST_EXPONENT))
        alone = 1 / (1 + np.bincount(rows, odds, len(kinds)))
        allowed = may_be_alone + np.bincount(rows, odds * possible, len(kinds))
        total = 1 + k0 * alone + k1 * (1 - alone)
        value = sampled @ np.log(total) - counts @ np.log(allowed * alone) - known @ log_rates
        pull = alone * (counts + sampled * (k1 - k0) * alone / total)
        slopes = odds * (pull[rows] - possible * (counts / allowed)[rows])
        rates = np.array([k0 * alone, k1 * (1 - alone)]) @ (sampled / total) - known
        return value + shifts @ shifts / 2, np.r_[slopes @ inputs * spreads + shifts, rates]

    bounds = [*((bound, None) for bound in (least - means) / spreads), (-10, 10), (-10, 10)]
    return means + spreads * minimize(cost, np.zeros(len(bounds)), jac=True, bounds=bounds).x[:-2]
