"""From readings to a verdict."""

import math

import numpy as np
import pytest

from pixtrack.model.case import Thresholds, cases_of
from pixtrack.paired.judging import judge
from pixtrack.paired.trial import Problem, Readings, Trial
from tests.pixtrack.support.cases import case


@pytest.mark.parametrize(("shift", "bounded"), [(0, True), (0.11, False)])
def test_an_inconclusive_case_shows_an_interval_unless_that_would_read_as_an_alarm(shift, bounded):
    logs = (np.linspace(-0.1, 0.1, 12) + shift).tolist()
    judgement = judge(Trial(case(), Readings([1] * 12), Readings([1] * 12), logs, logs), 0.03, 1e-4)
    assert (judgement.verdict, judgement.low is not None) == ("inconclusive", bounded)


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
        (90, 30, {"higher_is_better": True}, "slower", 1 / 3),
        (30, 90, {"higher_is_better": True}, "faster", 3),
        (30, 0, {"higher_is_better": True}, "slower", 0),
        (-5, -10, {"higher_is_better": True}, "slower", None),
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
    ("patterns", "head", "verdict"),
    [
        ({"b": 0.5}, 140, "unchanged"),
        ({"b": 0.5}, 160, "slower"),
        ({"b": 0.01}, 102, "slower"),
        ({"b": 0}, 100.1, "slower"),
        ({"b": 0.01, ".*@main": "0.5"}, 140, "unchanged"),
        ({"other": 0.5, ".*@old": 0.5}, 140, "slower"),
    ],
)
def test_a_benchmarks_own_threshold_holds(patterns, head, verdict):
    (own,) = cases_of([case("track").benchmark], thresholds=Thresholds(patterns, "origin/main"))
    assert judge(Trial(own, Readings([100] * 3), Readings([head] * 3)), 0.03, 0.01).verdict == verdict


def test_a_failure_on_both_sides_is_a_failure():
    broken = Readings(problem=Problem(False, "boom"))
    assert judge(Trial(case(), broken, broken), 0.03, 0.01).verdict == "failed"


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(("scatter", "is_change"), [(0.025, False), (0.01, True)])
def test_a_change_has_to_be_shown_to_exceed_most_of_the_threshold(sign, scatter, is_change):
    logs = (sign * (np.linspace(-scatter, scatter, 12) + 0.032)).tolist()
    judgement = judge(Trial(case(), Readings([1] * 12), Readings([1] * 12), logs, logs), 0.03, 1e-3)
    assert not judgement.low <= 1 <= judgement.high
    assert judgement.verdict.is_change == is_change


@pytest.mark.parametrize(
    ("pairs", "shift", "scatter", "blocking"),
    [(3, 0, 0.01, True), (12, 0.01, 0.1, False), (12, 0.11, 0.1, True), (12, -0.11, 0.1, False), (12, 0.2, 1, True)],
)
def test_an_inconclusive_case_blocks_if_it_has_no_interval_or_seems_slower(pairs, shift, scatter, blocking):
    logs = (np.linspace(-scatter, scatter, pairs) + shift).tolist()
    judgement = judge(Trial(case(), Readings([1] * pairs), Readings([1] * pairs), logs, logs), 0.03, 1e-4)
    assert (judgement.verdict, judgement.blocking) == ("inconclusive", blocking)
