import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from alharness.analysis.statistics import (
    Noise,
    area_under,
    holm,
    mean_reach,
    paired,
    signed_rank_p,
    welch,
)


@given(st.integers(2, 12), st.integers(2, 12), st.integers(0, 999))
def test_welch_and_the_paired_test_equal_scipy_s(size, other_size, seed):
    rng = np.random.default_rng(seed)
    a, b, c = rng.normal(0.8, 0.01, size), rng.normal(0.79, 0.03, other_size), rng.random(size)
    for ours, theirs in (
        (welch(a, b), stats.ttest_ind(a, b, equal_var=False)),
        (paired(a - c), stats.ttest_rel(a, c)),
    ):
        assert ours.p == pytest.approx(theirs.pvalue)
        assert (ours.low, ours.high) == pytest.approx(tuple(theirs.confidence_interval()))


def test_scores_that_are_equal_up_to_rounding_give_no_evidence():
    same = np.full(10, 0.335)
    for difference in (welch(same + 1e-16, same), paired(same + 1e-16 - same)):
        assert (difference.delta, difference.p) == (0, 1)


def test_seeds_that_repeat_one_run_give_no_p():
    assert math.isnan(welch(np.full(5, 0.85), np.full(5, 0.8)).p)


def test_one_seed_gives_a_difference_but_no_p():
    for difference in (welch(np.array([0.8]), np.array([0.5, 0.7])), paired(np.array([0.2]))):
        assert difference.delta == pytest.approx(0.2)
        assert math.isnan(difference.p)


def test_holm_steps_down_and_skips_absent_tests():
    corrected = holm(np.array([0.01, 0.04, np.nan, 0.03, 0.005, 0.9]))
    np.testing.assert_allclose(corrected, [0.04, 0.09, np.nan, 0.09, 0.025, 0.9])


def test_the_area_is_the_mean_height_over_uneven_steps():
    assert area_under(np.array([0, 1, 4]), np.array([[0, 1, 1]])) == [3.5 / 4]
    assert area_under(np.array([7]), np.array([[0.5]])) == [0.5]


def test_bands_are_scipy_s_intervals():
    samples = np.random.default_rng(0).random((5, 1))
    low, high = stats.ttest_1samp(samples[:, 0], 0).confidence_interval()
    assert mean_reach(samples) == pytest.approx([(high - low) / 2])


def test_power_agrees_with_cohen_s_tables():
    """For a medium effect: 64 in each of two groups, or 34 pairs."""
    assert Noise((1, 1), (5, 5)).seeds_to_detect(0.5, 0.05) == 64
    assert Noise((1,), (5,)).seeds_to_detect(-0.5, 0.05) == 34
    assert Noise((1, 1), (5, 5)).seeds_to_detect(0, 0.05) == math.inf


def test_a_detectable_difference_is_found_four_times_in_five():
    size, rng = 10, np.random.default_rng(0)
    delta = Noise((1, 4), (size, size)).detectable(0.05)
    trials = [welch(rng.normal(delta, 1, size), rng.normal(0, 2, size)) for _ in range(3000)]
    assert np.mean([trial.p < 0.05 for trial in trials]) == pytest.approx(0.8, abs=0.025)


def test_wilcoxon_s_p_is_exact_where_a_difference_is_zero():
    """SciPy 1.13 approximates it as 0.043."""
    assert signed_rank_p(np.array([0, 0.01, 0.02, 0.03, 0.04, 0.05])) == 2 / 2**5
    assert signed_rank_p(np.zeros(6)) == 1


@given(st.lists(st.integers(-4, 4).filter(bool), min_size=1, max_size=9))
def test_wilcoxon_s_p_is_the_share_of_sign_patterns_that_are_as_extreme(steps):
    ranks = stats.rankdata(np.abs(steps))
    sums = np.array(list(itertools.product((-1, 1), repeat=len(steps)))) @ ranks
    expected = np.mean(abs(sums) >= abs(np.sign(steps) @ ranks))
    # Equal differences of scores are seldom the same to the last bit.
    rounded = np.array(
        [(0.1 * place + step / 100) - 0.1 * place for place, step in enumerate(steps)]
    )
    assert signed_rank_p(rounded) == pytest.approx(expected)
