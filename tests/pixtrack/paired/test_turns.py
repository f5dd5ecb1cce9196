"""When a pair has had enough turns, what they say, and where they are taken."""

import math
import os
import sys

import numpy as np
import pytest

from pixtrack.paired import turns
from pixtrack.paired.cpus import quiet_cpu
from tests.pixtrack.support.cases import as_turns


def turns_taken(noise, seconds_each=0.001, factor=1):
    base, head = np.exp(np.random.default_rng(0).normal(0, noise, (2, 100)))
    return next(
        count
        for count in range(100)
        if turns.enough(
            [as_turns(base[:count]), as_turns(head[:count] * factor)], count * seconds_each / turns.PAIR_SECONDS
        )
    )


def test_only_a_noisy_pair_takes_more_turns():
    assert turns_taken(0.01) == turns_taken(0.01, factor=2) == turns.USUAL_TURNS
    assert turns_taken(0.5) == turns.MOST_TURNS


@pytest.mark.parametrize(
    ("costs", "batches"),
    [([5e-5, 5e-5], 10), ([5e-5, 1.25e-4], 4), ([4e-4, 4e-4], 2), ([1e-5, 1], 2), ([0.002, 0.002], 1), ([1e-4], 5)],
)
def test_the_slower_side_sets_the_length_of_a_turn_and_a_short_call_never_comes_alone(costs, batches):
    assert turns.batches(costs, threaded=False) == batches


def test_a_slow_case_takes_the_fewest_turns():
    assert turns_taken(0.5, seconds_each=1) == turns.FEWEST_TURNS


@pytest.mark.parametrize("base_first", [True, False])
def test_a_head_start_in_the_cache_does_not_count(base_first):
    base, head = as_turns([1] * 8), as_turns([0.5, 0.6, 1.0, 1.02, 1.04, 1.06, 1.08, 1.1])
    assert math.exp(turns.log_ratios(base, head, base_first)[0]) == pytest.approx(1.05, abs=0.011)


@pytest.mark.skipif(sys.platform != "linux", reason="needs CPU affinity")
def test_the_affinity_is_restored_even_after_an_error():
    allowed = os.sched_getaffinity(0)
    with pytest.raises(KeyError), quiet_cpu() as cpu:
        raise KeyError(chosen := os.sched_getaffinity(0))
    assert chosen == {cpu} <= allowed == os.sched_getaffinity(0)


@pytest.mark.skipif(sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2, reason="needs two CPUs to choose from")
def test_the_cpu_with_the_least_delay_is_chosen(monkeypatch):
    allowed = sorted(os.sched_getaffinity(0))
    for free in allowed[:2]:
        monkeypatch.setattr("pixtrack.paired.cpus._delay", lambda cpu, free=free: 0 if cpu == free else 0.003)
        with quiet_cpu() as cpu:
            assert cpu == free
