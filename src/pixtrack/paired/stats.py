"""Intervals for paired samples, and the plan of when to look at them. docs/gate.md explains the method."""

import functools
import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

FALSE_ALARM_RATE = 0.05  # for a whole report
# The pairs at each look, as multiples of the first.
_GROWTH = (1, 1.4, 1.9, 2.6, 3.5, 4.7, 6.3, 9)
LOOKS = len(_GROWTH)
_FIRST_SHARE = 0.3  # of the error rate. Its size sets how soon the first look can come.
_EARLIEST_LOOK = 10
# "Unchanged" is no alarm, so it is not corrected for the other cases, and is tested after every pair. Over all those
# tests, a case at the threshold passes in under 5% of runs. A simulation in the tests holds this rate to that.
EQUIVALENCE_ALPHA = 0.016
FEWEST_PAIRS = math.ceil(math.log2(2 / EQUIVALENCE_ALPHA))  # that give an interval at that rate
_TESTS = 1.5  # at each look: a two-sided one of the typical call, and a one-sided one of the mean
_EFFICIENCY = 3 / math.pi  # of the signed-rank test beside the t test, on normal noise


class Estimate(NamedTuple):
    center: float
    low: float
    high: float


@dataclass(frozen=True)
class Plan:
    """An alarm is raised only after so many pairs. Each test may err at the rate `total` over all the looks."""

    total: float
    looks: tuple[int, ...]

    def alpha(self, pairs: int) -> float:
        """The error rate of the look that has so many pairs, or else of the next one."""
        return self.total * (_FIRST_SHARE if pairs <= self.looks[0] else (1 - _FIRST_SHARE) / (LOOKS - 1))


def plan(cases: int) -> Plan:
    """Bonferroni over the cases, tests and looks. The first look is the earliest that can decide anything."""
    total = FALSE_ALARM_RATE / (max(cases, 1) * _TESTS)
    first = max(math.ceil(math.log2(2 / (total * _FIRST_SHARE))), _EARLIEST_LOOK)
    return Plan(total, tuple(math.ceil(first * multiple) for multiple in _GROWTH))


@functools.cache
def _critical_rank_sum(count: int, alpha: float) -> int:
    """The largest sum of positive ranks that the two-sided signed-rank test rejects, or -1."""
    chances = np.ones(1)
    for rank in range(1, count + 1):  # Between equal sides, each rank is positive half of the time.
        chances = (np.pad(chances, (0, rank)) + np.pad(chances, (rank, 0))) / 2
    return _last_rejected(chances, alpha)


@functools.cache
def _critical_sign_count(count: int, alpha: float) -> int:
    """The largest number of positive samples that the two-sided sign test rejects, or -1."""
    return _last_rejected([math.comb(count, positive) / 2**count for positive in range(count + 1)], alpha)


def _last_rejected(chances: ArrayLike, alpha: float) -> int:
    """`chances` holds that of each value of a statistic, from 0 up."""
    return int(np.count_nonzero(2 * np.cumsum(chances) <= alpha)) - 1


_index_pairs = functools.cache(np.triu_indices)


def _walsh_averages(samples: Sequence[float]) -> NDArray[np.float64]:
    """In order."""
    first, second = _index_pairs(len(samples))
    values = np.asarray(samples, np.float64)
    return np.sort(values[first] + values[second]) / 2


def center(samples: Sequence[float]) -> float:
    """The Hodges-Lehmann estimate: nearly as precise as the mean, and unmoved by outliers."""
    return _median(_walsh_averages(samples))


def _median(ordered: NDArray[np.float64]) -> float:
    return sum(_inner(ordered, len(ordered) // 2)) / 2


def _inner(ordered: NDArray[np.float64], index: int) -> tuple[float, float]:
    return (float(ordered[index]), float(ordered[-1 - index])) if index >= 0 else (-math.inf, math.inf)


def estimate(samples: Sequence[float], alpha: float) -> Estimate:
    """The center, and the shifts that neither test rejects at half of `alpha`. Too few samples give no bounds.

    The signed-rank test is the stronger on even noise, and the sign test where some processes lie far out.
    """
    averages, count = _walsh_averages(samples), len(samples)
    middle = _median(averages)
    if _critical_rank_sum(count, alpha / 2) < 0:  # So few that the two would be one test.
        return Estimate(middle, *_inner(averages, _critical_rank_sum(count, alpha)))
    by_rank = _inner(averages, _critical_rank_sum(count, alpha / 2))
    by_sign = _inner(np.sort(samples), _critical_sign_count(count, alpha / 2))
    return Estimate(middle, min(max(by_rank[0], by_sign[0]), middle), max(min(by_rank[1], by_sign[1]), middle))


def standard_error(samples: Sequence[float]) -> float:
    """Of `center`, from the middle half of the pairwise averages, so that one outlier does not inflate it."""
    if len(samples) < 2:
        return math.inf
    return math.sqrt(2 / (_EFFICIENCY * len(samples))) * deviation(_walsh_averages(samples))


def deviation(samples: Sequence[float] | NDArray[np.float64]) -> float:
    """The standard deviation that normal noise with these quartiles has."""
    low, high = np.quantile(samples, [0.25, 0.75])
    return float(high - low) / (2 * statistics.NormalDist().inv_cdf(0.75))


def spread(values: Sequence[float]) -> float | None:
    """`deviation` as a share of the median."""
    if len(values) < 2 or not all(map(math.isfinite, values)) or not statistics.median(values):
        return None
    return deviation(values) / abs(statistics.median(values))


def detectable(samples: Sequence[float], alpha: float, power: float = 0.95) -> float:
    """The smallest shift whose interval leaves out 0 with the chance `power`, given as many samples as noisy."""
    normal = statistics.NormalDist()
    return (normal.inv_cdf(1 - alpha / 2) + normal.inv_cdf(power)) * standard_error(samples)
