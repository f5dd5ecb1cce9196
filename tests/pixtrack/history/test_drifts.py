import numpy as np
import pytest

from pixtrack.history import drifts
from pixtrack.model.curve import CurvePoint
from tests.pixtrack.support.cases import case

CREEP = [1.0] * 10 + [1.015**n for n in range(1, 11)] + [1.015**10] * 10


def suspected(values, noise=0.0, seed=0, standard_errors=drifts.WORTH_CHECKING):
    noisy = values * np.exp(np.random.default_rng(seed).normal(0, noise, len(values)))
    curve = [CurvePoint(place, str(place), value, 0) for place, value in enumerate(noisy)]
    return drifts.suspected(case().id, curve, [], 0.03, 0, standard_errors)


def test_ten_small_rises_are_one_drift():
    (drift,) = suspected(CREEP)
    assert (drift.previous, drift.commit, drift.after / drift.before) == ("9", "19", pytest.approx(1.16, abs=0.001))


def test_a_drift_is_found_through_noise():
    found = [suspected(CREEP, 0.01, seed) for seed in range(100)]
    assert sum(len(each) == 1 and 1.12 < each[0].after / each[0].before < 1.2 for each in found) >= 95


@pytest.mark.parametrize("noise", [0.005, 0.02, 0.05])
@pytest.mark.parametrize("values", [[1] * 50, [1] * 25 + [1.3] * 25, CREEP[::-1]], ids=["flat", "a step", "a gain"])
def test_nothing_else_is_shown_as_a_drift(values, noise):
    assert sum(bool(suspected(values, noise, seed, drifts.WORTH_SHOWING)) for seed in range(100)) <= 1


def test_a_step_beside_a_drift_is_no_part_of_it():
    (drift,) = suspected(CREEP + [2] * 5)
    assert drift.after == pytest.approx(1.015**10)


@pytest.mark.parametrize(("values", "ratios"), [(CREEP, []), (CREEP[::-1], [1.015**-10])])
def test_where_higher_is_better_a_slow_fall_is_the_drift(values, ratios):
    curve = [CurvePoint(place, str(place), value, 0) for place, value in enumerate(values)]
    found = drifts.suspected(case().id, curve, [], 0.03, 0, drifts.WORTH_CHECKING, higher_is_better=True)
    assert [drift.after / drift.before for drift in found] == pytest.approx(ratios)
