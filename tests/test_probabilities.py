"""The assignment and the likelihood, against values that are known."""

import numpy as np
import pytest
from scipy.special import expit

from kgzoo.matching.assignment import compete
from kgzoo.matching.likelihood import ALONE, PAIRED, UNKNOWN, Examples, maximise


def probabilities(pairs, odds, one_to_one=True):
    return compete(np.array(pairs).T, np.log(odds), one_to_one)[0]


def test_a_pair_without_rivals_has_its_own_odds():
    assert probabilities([(0, 1)], [10]) == pytest.approx([10 / 11])


def test_a_chain_of_rivals_is_solved_exactly():
    # The matchings weigh 1, 2, 3, 5 and 2 · 5.
    assert probabilities([(0, 2), (1, 2), (1, 3)], [2, 3, 5]) == pytest.approx(np.array([12, 3, 15]) / 21)


def test_rivals_for_a_right_end_count_only_one_to_one():
    assert probabilities([(0, 2), (1, 2)], [4, 4]) == pytest.approx([4 / 9, 4 / 9])
    assert probabilities([(0, 2), (1, 2)], [4, 4], one_to_one=False) == pytest.approx([0.8, 0.8])


def test_huge_odds_keep_their_ratio():
    assert probabilities([(0, 1), (0, 2)], [3e80, 1e80]) == pytest.approx([0.75, 0.25])


@pytest.mark.parametrize("rates", [(0.1, 0.2), (0.2, 0.03)])
def test_a_known_curve_is_learned_whatever_share_of_each_verdict_comes_to_light(rates):
    rng, count = np.random.default_rng(0), 40_000
    inputs = np.c_[np.ones(count), rng.normal(0, 4, count)]
    is_paired, luck = rng.random(count) < expit(inputs @ [-2, 0.9]), rng.random(count)
    known = np.flatnonzero(luck < np.where(is_paired, *rates))
    kinds = np.r_[np.full(count, UNKNOWN), np.where(is_paired[known], PAIRED, ALONE)]
    rows = np.arange(len(kinds))
    examples = Examples(
        np.r_[inputs, inputs[known]], 0 * rows, rows, kinds != ALONE, kinds != PAIRED, kinds, 1 + 0 * rows
    )
    wide = np.full(2, 10.0)
    assert maximise(examples, 0 * wide, wide, -wide) == pytest.approx([-2, 0.9], abs=0.2)
