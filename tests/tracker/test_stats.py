"""The statistics and the stopping rule, on seeded, simulated noise."""

import math

import numpy as np
import pytest
from scipy.stats import binomtest, wilcoxon

from pixtrack.history.suspects import suspects
from pixtrack.model.case import cases_of
from pixtrack.model.result import Result
from pixtrack.paired import stats
from pixtrack.paired.compare import decide
from pixtrack.paired.judging import judge
from pixtrack.paired.trial import Problem, Readings, Trial
from pixtrack.paired.turns import log_ratios

TURNS = 12


def case(kind="time", **more):
    timing = {"rounds": 2, "unit": "seconds"} if kind == "time" else {"unit": "unit"}
    return cases_of([{"name": "b", "params": [], "param_names": [], "version": "1", "type": kind} | timing | more])[0]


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


def as_turns(times):
    return [{"median": float(t), "mean": float(t)} for t in times]


def simulate(noise, factors, rng, threshold=0.03):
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

    return trials, decide(trials, add_pairs, threshold, math.inf)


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


@pytest.mark.parametrize("cases", [1, 20, 500])
def test_the_looks_share_the_error_rate_and_the_first_can_decide(cases):
    plan = stats.plan(cases)
    assert 1.5 * cases * sum(map(plan.alpha, plan.looks)) == pytest.approx(stats.FALSE_ALARM_RATE)
    assert stats.estimate(range(1, plan.looks[0] + 1), plan.alpha(plan.looks[0])).low >= 1


@pytest.mark.parametrize(("shift", "bounded"), [(0, True), (0.11, False)])
def test_an_inconclusive_case_shows_an_interval_unless_that_would_read_as_an_alarm(shift, bounded):
    logs = (np.linspace(-0.1, 0.1, 12) + shift).tolist()
    judgement = judge(Trial(case(), Readings([1] * 12), Readings([1] * 12), logs, logs), 0.03, 1e-4)
    assert (judgement.verdict, judgement.low is not None) == ("inconclusive", bounded)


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


@pytest.mark.parametrize("count", [13, 25, 40])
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


@pytest.mark.parametrize(
    ("base", "head", "attributes", "verdict", "ratio"),
    [
        (3e-8, 6e-8, {}, "unchanged", 2),
        (1e-7, 1e-3, {}, "slower", 1e4),
        (1e-5, 2e-5, {"tolerance": 1e-4}, "unchanged", 2),
        (0, 1e-7, {}, "unchanged", None),
        (0, 0.5, {}, "slower", None),
        (0, 200, {"unit": "bytes"}, "unchanged", None),
        (0, 4096, {"unit": "bytes"}, "slower", None),
        (100, 102, {}, "unchanged", 1.02),
        (100, 0, {}, "faster", 0),
        (-10, -5, {}, "slower", None),
        (1, math.inf, {}, "slower", None),
        (math.inf, math.inf, {}, "unchanged", None),
        (math.inf, 1, {}, "faster", None),
        (1, math.nan, {}, "failed", None),
        (math.nan, 1, {}, "added", None),
    ],
)
def test_exact_values(base, head, attributes, verdict, ratio):
    judgement = judge(Trial(case("track", **attributes), Readings([base] * 3), Readings([head] * 3)), 0.03, 0.01)
    assert (judgement.verdict, judgement.ratio) == (verdict, pytest.approx(ratio))


@pytest.mark.parametrize(
    ("level", "pairs", "verdict"), [(100, 3, "inconclusive"), (100, 200, "unchanged"), (120, 20, "slower")]
)
def test_a_noisy_value_needs_evidence(level, pairs, verdict):
    rng = np.random.default_rng(6)
    base, head = (Readings(rng.normal(center, 5, pairs).tolist()) for center in (100, level))
    assert judge(Trial(case("track"), base, head), 0.03, 0.01).verdict == verdict


@pytest.mark.parametrize(
    ("values", "error", "found"),
    [
        ([100, 100, 100, 100, 110], 0.005, ["4"]),
        ([100, 102, 100, 108, 110, 109], 0.04, ["3"]),
        ([100, 101, 100, 108, 100, 99, 100], 0.04, []),
        ([100, 101, 102, 101], 0.001, []),
    ],
    ids=["the newest commit", "imprecise but lasting", "an imprecise blip", "below the threshold"],
)
def test_which_steps_are_suspected(values, error, found):
    points = {str(n): {case().id: Result(value, error)} for n, value in enumerate(values)}
    assert [suspect.commit for suspect in suspects(list(points), points, points, [case()], 0.03)] == found


def test_a_failure_on_both_sides_is_a_failure():
    broken = Readings(problem=Problem(False, "boom"))
    assert judge(Trial(case(), broken, broken), 0.03, 0.01).verdict == "failed"
