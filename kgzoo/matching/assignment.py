"""From the odds of single pairs to probabilities, when rivals compete and some entities have no partner."""

from typing import NamedTuple

import numpy as np

from kgzoo.compute.kernels.compiling import in_order
from kgzoo.matching.candidates import Candidates

CEILING = 0.9999
"""Only what a person has given is ever certain."""
MESSAGE_ROUNDS = 6
"""Of belief propagation, for each estimate of the overlap. Each goes on from the last."""
LARGEST_LOG_ODDS = 600
"""Keeps a sum of odds finite."""
OVERLAP_ROUNDS = 8
"""Steps of expectation and maximisation."""
SETTLED = 1e-4
"""They end early when a step moves less than this share of all probability."""
FIRST_OVERLAP = 0.5
"""The share of the smaller side that is expected to have a partner, before anything is known."""
OVERLAP_ALONE = np.array([0.25, 0.7])
"""Without text the estimate stays between these shares, since structural matches confirm each other."""
TRUST = 0.85
"""The share of the way that the estimate is followed. In full, it would magnify any error of the weights."""
IMAGINED = 2
"""So many links, and so many entities without one, are added to the counts, for the smallest tables."""
LEAST_UNMATCHED = 0.05
"""This share of each side is always taken to lack a partner, so that being left over proves nothing."""


class Assignment(NamedTuple):
    """For each pair: its probability, and the chance that its right end is otherwise free."""

    probabilities: np.ndarray
    free: np.ndarray
    overlap: float
    """The log-odds of a link before any evidence."""


def assign(candidates: Candidates, log_odds: np.ndarray, overlap: float | None = None) -> Assignment:
    """From the [P] log-odds of the evidence. The `overlap` is estimated unless it is given."""
    pairs, sizes, one_to_one = candidates.pairs, candidates.sizes, candidates.one_to_one
    possible, lack = min(sizes) if one_to_one else sizes[0], candidates.lack_of_text
    least, most = possible * (lack * OVERLAP_ALONE + (1 - lack) * np.array([0, 1]))
    expected, free = FIRST_OVERLAP * possible, np.ones(len(log_odds))
    probabilities = np.zeros(len(log_odds))
    for _ in range(OVERLAP_ROUNDS):
        offset = overlap_log_odds(expected, *sizes, one_to_one) if overlap is None else overlap
        earlier, (probabilities, free) = probabilities, compete(pairs, log_odds + offset, free, one_to_one)
        if np.abs(probabilities - earlier).sum() < SETTLED * earlier.sum():
            break
        expected = float(np.clip(probabilities @ candidates.stands_for, least, most))
    return Assignment(probabilities, free, offset)


def compete(
    pairs: np.ndarray, log_odds: np.ndarray, free: np.ndarray, one_to_one: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Belief propagation for matching (Williams and Lau, 2014): the probabilities, and `free` anew."""
    odds = np.exp(log_odds.clip(max=LARGEST_LOG_ODDS))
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
