"""The stopping rule and its error rates, on seeded, simulated noise."""

import math

import numpy as np
import pytest
from scipy.stats import binomtest

from pixtrack.paired import stats
from pixtrack.paired.compare import decide
from pixtrack.paired.trial import Readings, Trial
from pixtrack.paired.turns import log_ratios
from tests.pixtrack.support.cases import as_turns, case

TURNS = 12


# Each gives the log of the time of every turn of one pair, in the order in which they are taken.
def white(rng):
    return rng.normal(0, 0.03, 2 * TURNS) + np.tile(rng.normal(0, 0.015, 2), TURNS)


def drift(rng):
    return white(rng) + rng.normal(0, 0.3) + np.linspace(0, 0.4, 2 * TURNS)


def outliers(rng):
    return white(rng) + (rng.random(2 * TURNS) < 0.08) * rng.exponential(1, 2 * TURNS)


def two_modes(rng):
    return white(rng) + np.tile(rng.random(2) < 0.15, TURNS) * 0.25


NOISES = [white, drift, outliers, two_modes]


def simulate(noise, factors, rng, threshold=0.03, share=1):
    """`factors` has a function for each case, which gives the head's slowdown in each turn of a pair."""
    trials = [Trial(case()) for _ in factors]
    factor_of = dict(zip(map(id, trials), factors, strict=True))

    def add_pairs(due, *, deadline, revisit):
        for trial in due:
            base_first = rng.random() < 0.5
            base, head = np.exp(noise(rng)).reshape(TURNS, 2).T[:: 1 if base_first else -1]
            head = head * factor_of[id(trial)](rng)
            trial.add_ratios(*log_ratios(as_turns(base), as_turns(head), base_first))
            trial.base.values.append(base[0])
            trial.head.values.append(head[0])

    return trials, decide(trials, add_pairs, threshold, math.inf, share=share)


def steady(factor):
    return lambda rng: factor


@pytest.mark.parametrize("noise", NOISES)
def test_false_alarms_are_controlled_over_the_whole_report(noise):
    """With next to no threshold, every case uses all its looks, and only the test holds false alarms back."""
    rng = np.random.default_rng(1)
    reports = [simulate(noise, [steady(1)] * 4, rng, threshold=1e-6)[1] for _ in range(100)]
    alarms = sum(any(j.verdict in ("slower", "faster") for j in report) for report in reports)
    assert binomtest(alarms, len(reports), stats.FALSE_ALARM_RATE, alternative="greater").pvalue > 0.05


@pytest.mark.parametrize("noise", NOISES)
def test_five_percent_is_caught_and_the_rest_is_left_alone(noise):
    _, judgements = simulate(noise, [steady(1.05), steady(1 / 1.05), steady(1)] * 20, np.random.default_rng(2))
    slower, faster, same = ([j.verdict for j in judgements[start::3]] for start in range(3))
    assert min(slower.count("slower"), faster.count("faster")) >= 19
    assert set(same) <= {"unchanged", "inconclusive"}
    assert same.count("unchanged") >= 15
    assert all(j.low <= 1.05 <= j.high for j in judgements[::3])


def test_a_part_of_a_report_needs_the_evidence_that_the_whole_would():
    (alone,), _ = simulate(white, [steady(2)], np.random.default_rng(3))
    (in_a_shard,), _ = simulate(white, [steady(2)], np.random.default_rng(3), share=1 / 2000)
    assert alone.pairs < in_a_shard.pairs == stats.plan(2000).looks[0]


def test_further_pairs_go_only_to_undecided_cases():
    (clear, close), _ = simulate(white, [steady(2), steady(1.02)], np.random.default_rng(3))
    assert clear.pairs == stats.plan(2).looks[0] < close.pairs


@pytest.mark.parametrize(
    "factor",
    [
        lambda rng: np.where(rng.random(TURNS) < 0.25, 5, 1),
        lambda rng: np.where(rng.random() < 0.5, 3, 1),
        lambda rng: rng.uniform(0.5, 3.5, TURNS),
    ],
    ids=["some calls", "some processes", "every call"],
)
def test_a_jittery_doubling_is_slower(factor):
    _, judgements = simulate(white, [factor] * 20, np.random.default_rng(4))
    assert {judgement.verdict for judgement in judgements} == {"slower"}


def test_a_spent_budget_gives_one_pair_and_no_verdict():
    def add_pairs(due, *, deadline, revisit):
        due[0].absorb(Trial(case(), Readings([1]), Readings([2]), [math.log(2)], [math.log(2)]))

    (judgement,) = decide([Trial(case())], add_pairs, 0.03, 0)
    assert (judgement.verdict, judgement.ratio, judgement.low, judgement.high) == ("inconclusive", 2, None, None)
