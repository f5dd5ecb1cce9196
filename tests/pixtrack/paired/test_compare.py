"""The stopping rule and its error rates, on seeded, simulated noise."""

import math
from types import SimpleNamespace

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


def simulate(noise, factors, rng, threshold=0.03, share=1, *, by_looks=False):
    """`factors` has a function for each case, which gives the head's slowdown in each turn of a pair.

    `by_looks` saves time where no case can end between looks: a later round then goes on to the next one.
    """
    looks = stats.plan(len(factors)).looks
    trials = [Trial(case()) for _ in factors]
    factor_of = dict(zip(map(id, trials), factors, strict=True))

    def add_pair(trial):
        base_first = rng.random() < 0.5
        base, head = np.exp(noise(rng)).reshape(TURNS, 2).T[:: 1 if base_first else -1]
        head = head * factor_of[id(trial)](rng)
        trial.add_ratios(*log_ratios(as_turns(base), as_turns(head), base_first))
        trial.base.values.append(base[0])
        trial.head.values.append(head[0])

    def add_pairs(due, *, deadline, revisit):
        for trial in due:
            add_pair(trial)
            while by_looks and revisit and trial.pairs not in looks:
                add_pair(trial)

    return trials, decide(trials, add_pairs, threshold, math.inf, share=share)


def steady(factor):
    return lambda rng: factor


@pytest.mark.parametrize("noise", NOISES)
def test_false_alarms_are_controlled_over_the_whole_report(noise):
    """With next to no threshold, every case uses all its looks, and only the test holds false alarms back."""
    rng = np.random.default_rng(1)
    reports = [simulate(noise, [steady(1)] * 4, rng, threshold=1e-6, by_looks=True)[1] for _ in range(100)]
    alarms = sum(any(j.verdict in ("slower", "faster") for j in report) for report in reports)
    assert binomtest(alarms, len(reports), stats.FALSE_ALARM_RATE, alternative="greater").pvalue > 0.05


@pytest.mark.parametrize("noise", NOISES)
def test_five_percent_is_caught_and_the_rest_is_left_alone(noise):
    trials, judgements = simulate(noise, [steady(1.05), steady(1 / 1.05), steady(1)] * 20, np.random.default_rng(2))
    slower, faster, same = ([j.verdict for j in judgements[start::3]] for start in range(3))
    assert min(slower.count("slower"), faster.count("faster")) >= 19
    assert set(same) <= {"unchanged", "inconclusive"}
    assert same.count("unchanged") >= 15
    assert all(j.low <= 1.05 <= j.high for j in judgements[::3])
    assert {trial.pairs for trial in trials[::3]} <= set(stats.plan(60).looks)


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


def test_a_clearly_unchanged_case_ends_before_the_first_look():
    trials, judgements = simulate(lambda rng: white(rng) / 4, [steady(1)] * 20, np.random.default_rng(5))
    assert {judgement.verdict for judgement in judgements} == {"unchanged"}
    assert {trial.pairs for trial in trials} == {stats.FEWEST_PAIRS}


def test_a_few_slow_calls_in_every_pair_do_not_pass_early():
    def spikes(rng):
        return np.where(np.arange(TURNS) == 5, 2.2, 1)

    _, judgements = simulate(lambda rng: white(rng) / 4, [spikes] * 5, np.random.default_rng(6))
    assert {judgement.verdict for judgement in judgements} == {"slower"}


@pytest.mark.parametrize("factor", [1.015, 1 / 1.015])
def test_a_bias_of_half_the_threshold_is_no_verdict(factor):
    _, judgements = simulate(lambda rng: 1.5 * white(rng), [steady(factor)] * 30, np.random.default_rng(7))
    assert not any(judgement.verdict.is_change for judgement in judgements)


def on_a_slow_machine(monkeypatch, ratios, budget, pair_seconds=0.5, longest=None):
    """Every pair of a case reads its ratio, or the next of a list of them.

    Returns the trials, their verdicts, and the time that passed.
    """
    trials = [Trial(case()) for _ in ratios]
    ratio_of, clock = dict(zip(map(id, trials), ratios, strict=True)), SimpleNamespace(now=0)
    monkeypatch.setattr("pixtrack.paired.compare.time", SimpleNamespace(monotonic=lambda: clock.now))

    def add_pairs(due, *, deadline, revisit):
        for trial in due:
            if clock.now < deadline:
                ratio = np.take(ratio_of[id(trial)], trial.pairs, mode="wrap")
                trial.absorb(Trial(case(), Readings([1]), Readings([ratio]), [math.log(ratio)], [math.log(ratio)]))
                clock.now += pair_seconds

    judgements = decide(trials, add_pairs, 0.03, budget, longest)
    return trials, [judgement.verdict for judgement in judgements], clock.now


def test_a_spent_budget_gives_one_pair_and_no_verdict(monkeypatch):
    trials, verdicts, _ = on_a_slow_machine(monkeypatch, [0.5, 1, 1.1], 0)
    assert (verdicts, [trial.pairs for trial in trials]) == (["inconclusive"] * 3, [1] * 3)


def test_a_doubled_time_is_slower_however_short_the_budget(monkeypatch):
    trials, verdicts, _ = on_a_slow_machine(monkeypatch, [1, 2], 5, pair_seconds=1.25)
    assert (verdicts, trials[0].pairs) == (["inconclusive", "slower"], 2)


def test_only_the_worst_few_cases_overrun_the_budget(monkeypatch):
    _, verdicts, _ = on_a_slow_machine(monkeypatch, range(2, 52), 1, pair_seconds=0.1)
    assert verdicts == ["inconclusive"] * 40 + ["slower"] * 10


def test_the_overrun_ends_after_a_minute(monkeypatch):
    _, verdicts, seconds = on_a_slow_machine(monkeypatch, [2], 5, pair_seconds=20)
    assert (verdicts, seconds) == (["inconclusive"], 80)


NOISY, SLOWER_AFTER_A_BAD_START = [0.8, 1.25], [0.8] * 3 + [1.15] * 200


@pytest.mark.parametrize("pair_seconds", [0.3, 2], ids=["later looks use up the time", "the first does"])
def test_a_noisy_suite_leaves_time_for_a_case_that_seems_slower(monkeypatch, pair_seconds):
    _, verdicts, _ = on_a_slow_machine(monkeypatch, [*[NOISY] * 39, SLOWER_AFTER_A_BAD_START], None, pair_seconds)
    assert verdicts == ["inconclusive"] * 39 + ["slower"]


@pytest.mark.parametrize(("longest", "overtime"), [(None, 60), (100, 0)])
def test_that_time_is_a_minute_unless_the_caller_sets_a_limit(monkeypatch, longest, overtime):
    _, verdicts, seconds = on_a_slow_machine(monkeypatch, [[0.9, 1.4]] * 40, None, 1, longest)
    assert (set(verdicts), seconds) == ({"inconclusive"}, 40 * stats.plan(40).looks[0] + overtime)


@pytest.mark.parametrize(("undecided", "multiple"), [(2, 1.15), (12, 1.75)])
def test_a_run_goes_on_for_longer_while_many_cases_are_undecided(monkeypatch, undecided, multiple):
    trials, clock = [Trial(case()) for _ in range(40)], SimpleNamespace(now=0)
    noisy = set(map(id, trials[:undecided]))
    monkeypatch.setattr("pixtrack.paired.compare.time", SimpleNamespace(monotonic=lambda: clock.now))

    def add_pairs(due, *, deadline, revisit):
        for trial in due:
            shift = (-1) ** trial.pairs * (0.3 if id(trial) in noisy else 0.001) - 1e-4
            trial.absorb(Trial(case(), Readings([1]), Readings([1]), [shift], [0]))
            clock.now += 0.2

    decide(trials, add_pairs, 0.03, None)
    first_look = 0.2 * (undecided * stats.plan(40).looks[0] + (40 - undecided) * stats.FEWEST_PAIRS)
    assert clock.now == pytest.approx(multiple * first_look, abs=3)
