"""Intervals and looks, held to SciPy's tests."""

import math

import numpy as np
import pytest
from scipy.stats import binomtest, wilcoxon

from pixtrack.paired import stats


@pytest.mark.parametrize("cases", [1, 20, 500])
def test_the_looks_share_the_error_rate_and_the_first_can_decide(cases):
    plan = stats.plan(cases)
    assert 1.5 * cases * sum(map(plan.alpha, plan.looks)) == pytest.approx(stats.FALSE_ALARM_RATE)
    assert stats.estimate(range(1, plan.looks[0] + 1), plan.alpha(plan.looks[0])).low >= 1


@pytest.mark.parametrize("count", [13, 25, 40, 99])
@pytest.mark.parametrize("tails", [1, 30], ids=["heavy tails", "normal"])
def test_the_interval_ends_where_one_of_scipys_tests_starts_to_reject(count, tails):
    samples = np.random.default_rng(count).standard_t(tails, size=count)
    _, low, high = stats.estimate(samples.tolist(), 0.01)

    def p_value(shift):
        by_sign = binomtest(int((samples > shift).sum()), count).pvalue
        return min(wilcoxon(samples - shift, method="exact").pvalue, by_sign)

    shifts = low - 1e-9, low + 1e-9, high - 1e-9, high + 1e-9
    assert [p_value(shift) <= 0.005 for shift in shifts] == [True, False, False, True]


def test_the_fewest_samples_that_give_bounds_give_their_extremes():
    assert stats.estimate(range(8), 0.01) == (3.5, 0, 7)
    assert stats.estimate(range(7), 0.01) == (3, -math.inf, math.inf)


def test_the_standard_error_matches_the_scatter_of_the_center():
    draws = np.random.default_rng(5).normal(size=(400, 30)).tolist()
    scatter = np.std([stats.center(draw) for draw in draws])
    assert np.mean([stats.standard_error(draw) for draw in draws]) == pytest.approx(scatter, rel=0.12)


def test_an_interval_after_every_pair_seldom_clears_a_case_at_the_threshold():
    samples = np.random.default_rng(6).normal(size=(10_000, stats.plan(500).looks[-1]))
    rank_sums, cleared, alpha = 0, False, stats.EQUIVALENCE_ALPHA
    for count in range(1, samples.shape[1] + 1):
        seen = samples[:, :count]
        rank_sums += (seen > -seen[:, -1:]).sum(axis=1)  # The rank sum counts the pairwise averages above 0.
        by_rank, by_sign = stats._critical_rank_sum(count, alpha / 2), stats._critical_sign_count(count, alpha / 2)
        now = (rank_sums <= max(by_rank, 0 if count >= stats.FEWEST_PAIRS else -1)) | (
            (seen > 0).sum(axis=1) <= by_sign
        )
        assert now[:3].tolist() == [stats.estimate(each, alpha).high < 0 for each in seen[:3]]
        cleared |= now
    assert 0.04 < cleared.mean() < 0.05
