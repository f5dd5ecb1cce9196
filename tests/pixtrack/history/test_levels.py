import numpy as np
import pytest

from pixtrack.history.levels import fitted_steps
from pixtrack.model.curve import CurvePoint
from tests.pixtrack.support.cases import case


def steps(values):
    curve = [CurvePoint(place, str(place), value, 0) for place, value in enumerate(values)]
    return [int(step.commit) for step in fitted_steps(case().id, curve, 0.05, 0)]


@pytest.mark.parametrize(
    ("values", "found"),
    [
        ([1] * 5 + [2] + [1.01] * 4, []),
        ([1] * 20 + [2], [20]),
        ([1] * 10 + [2] * 2 + [1] * 10, [10, 12]),
        ([10, 20, 15], [1, 2]),
        ([-3] * 5 + [0] * 5 + [1e-3] * 5 + [1e300] * 5, [5, 10, 15]),
        ([1] * 10 + [1.04] * 10, []),
    ],
    ids=[
        "a spike",
        "the newest commit",
        "soon taken back",
        "three commits",
        "any sign and size",
        "under the threshold",
    ],
)
def test_exact_values(values, found):
    assert steps(values) == found


def noisy(values, seed):
    rng = np.random.default_rng(seed)
    return values * np.exp(rng.normal(0, 0.02, len(values)) + 0.3 * (rng.random(len(values)) < 0.04))


def test_lasting_steps_are_found_beside_a_large_one_and_through_spikes():
    values = np.repeat([5, 1, 1.17, 1, 1.09, 0.87], [30, 30, 13, 30, 40, 21])
    found = [steps(noisy(values, seed)) for seed in range(50)]
    assert sum(len(each) == 5 and np.allclose(each, [30, 60, 73, 103, 143], atol=2) for each in found) >= 45


def test_a_flat_history_has_none():
    assert sum(bool(steps(noisy(np.ones(50), seed))) for seed in range(100)) <= 5
