"""From the odds of single pairs to probabilities, when rivals compete and some entities have no partner."""

import numpy as np

from kgzoo.compute.kernels.compiling import in_order

CEILING = 0.9999
"""Only what a person has given is ever certain."""
MESSAGE_ROUNDS = 12
"""Of belief propagation."""
LARGEST_LOG_ODDS = 600
"""Keeps a sum of odds finite."""
FIRST_OVERLAP = 0.5
"""The share of the smaller side that is expected to have a partner, before anything is known."""
TRUST = 0.5
"""The share of the way that the estimate is followed. In full, it would magnify any error of the weights."""
IMAGINED = 2
"""So many links, and so many entities without one, are added to the counts, for the smallest tables."""
LEAST_UNMATCHED = 0.05
"""This share of each side is always taken to lack a partner, so that being left over proves nothing."""


def compete(pairs: np.ndarray, log_odds: np.ndarray, one_to_one: bool) -> tuple[np.ndarray, np.ndarray]:
    """Belief propagation for matching (Williams and Lau, 2014).

    Returns the [P] probabilities, and the [P] chances that no other pair takes the right end.
    """
    odds, free = np.exp(log_odds.astype(np.float64).clip(max=LARGEST_LOG_ODDS)), np.ones(len(log_odds))
    for _ in range(MESSAGE_ROUNDS * one_to_one):
        wanted = odds / _one_plus_rivals(pairs[0], odds * free)
        free = 1 / _one_plus_rivals(pairs[1], wanted)
    claims = odds * free
    probabilities = claims / (1 + np.bincount(pairs[0], claims)[pairs[0]])
    if one_to_one:
        probabilities /= np.bincount(pairs[1], probabilities)[pairs[1]].clip(1)
    return probabilities, free


def overlap_log_odds(links: float, left: int, right: int, one_to_one: bool) -> float:
    """The log-odds of one more link before any evidence, if `links` are expected among the two counts."""
    counts = np.array([links, FIRST_OVERLAP * (min(left, right) if one_to_one else left)])
    lone_left, lone_right = (
        (size - counts).clip(LEAST_UNMATCHED * size) + IMAGINED for size in (left, right)
    )
    estimated, first = np.log(
        (counts + IMAGINED) / lone_left / (lone_right if one_to_one else right + IMAGINED)
    )
    return float(first + TRUST * (estimated - first))


@in_order
def _one_plus_rivals(ends: np.ndarray, values: np.ndarray) -> np.ndarray:
    """A leader's rivals are summed apart, since they would be lost in the rounding of the whole sum."""
    count = ends.max() + 1 if len(ends) else 0
    leaders, others, out = np.zeros(count), np.zeros(count), np.empty(len(ends))
    for p in range(len(ends)):
        others[ends[p]] += min(leaders[ends[p]], values[p])
        leaders[ends[p]] = max(leaders[ends[p]], values[p])
    for p in range(len(ends)):
        out[p] = 1 + others[ends[p]] + (leaders[ends[p]] - values[p])
    return out
