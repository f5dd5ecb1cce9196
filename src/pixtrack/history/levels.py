"""Finds the steps in stored values that nobody has measured again, by fitting levels to them. Pure functions."""

import itertools
import math
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from pixtrack.model.case import CaseId
from pixtrack.model.curve import Curve
from pixtrack.model.step import Step

Logs = NDArray[np.float64]

MAD_TO_DEVIATION = 1.4826  # for a normal distribution
_PENALTY = 3.0  # for each step, times the logarithm of the curve's length
_FREEDOM = 4  # the degrees of the noise's distribution
_BLIP = 2  # times the highest spike of one commit: up to there, a brief level is noise too
_LASTING = 3  # points, from which a level is no spike
_SHORT_CURVE = 8  # points, under which their scatter does not show the noise
_NOISE_WINDOW = 21
_LEAST_NOISE = 1e-3
_Z_99 = statistics.NormalDist().inv_cdf(0.995)


@dataclass(frozen=True)
class Level:
    """The points from `start` up to `stop` hold one value."""

    start: int
    stop: int
    value: float

    @property
    def lasts(self) -> bool:
        return self.stop - self.start >= _LASTING


def fitted_steps(case: CaseId, curve: Curve, threshold: float, tolerance: float) -> list[Step]:
    """Unchecked steps, oldest first. Each runs from the median of one level to that of the next."""
    if len({point.value for point in curve}) < 2:
        return []
    logs = _logs([point.value for point in curve])
    is_short = len(curve) < _SHORT_CURVE
    noise = np.full(len(logs), _LEAST_NOISE) if is_short else _noise(logs)
    spikes = _spikes(logs)
    reach = 0 if is_short else _BLIP * float(abs(spikes).max())
    starts = _partition(logs - spikes if is_short else logs, noise, _PENALTY * math.log(len(logs)))
    levels = _without_blips(levels_from(curve, _centred(starts, logs, noise)), logs, reach)
    return list(steps_between(case, curve, levels, threshold, tolerance))


def levels_from(curve: Curve, starts: Sequence[int]) -> list[Level]:
    """`starts` has the first point of each."""
    return [
        Level(start, stop, statistics.median(point.value for point in curve[start:stop]))
        for start, stop in itertools.pairwise([*starts, len(curve)])
    ]


def steps_between(
    case: CaseId, curve: Curve, levels: Sequence[Level], threshold: float, tolerance: float
) -> Iterator[Step]:
    """Where neighbours differ by more than both limits and, if one is brief, than the points' intervals."""
    for old, new in itertools.pairwise(levels):
        last, first = curve[old.stop - 1], curve[new.start]
        least = max(tolerance, threshold * min(abs(old.value), abs(new.value)))
        if not (old.lasts and new.lasts):
            least = max(least, _Z_99 * (last.error * abs(last.value) + first.error * abs(first.value)))
        if abs(new.value - old.value) > least:
            yield Step(case, last.commit, first.commit, "unchecked", old.value, new.value, None, None, None)


def running_median(logs: Logs, width: int = 3, ends: Literal["edge", "constant", "symmetric"] = "edge") -> Logs:
    """It removes a spike and keeps an edge. `ends` is how NumPy pads."""
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(logs, width // 2, mode=ends), width)
    return np.asarray(np.median(windows, axis=1))


def _logs(values: Sequence[float]) -> Logs:
    """Noise is relative to the value. This is the logarithm, but for a constant, and also takes 0 and less."""
    smallest = max(min(abs(value) for value in values if value), 1e-100)
    return np.asarray(np.arcsinh(np.clip(values, -1e100, 1e100) / smallest * 100))


def _noise(logs: Logs) -> Logs:
    """At each point. A machine's mood lasts, so it is taken from points two apart, where those differ more."""
    near, far = (abs(logs[lag:] - logs[:-lag]) * MAD_TO_DEVIATION / math.sqrt(2) for lag in (1, 2))
    overall = max(np.median(near), np.median(far) if len(far) >= _NOISE_WINDOW else 0, _LEAST_NOISE)
    return np.maximum(running_median(np.append(near, near[-1]), _NOISE_WINDOW, "symmetric"), overall)


def _spikes(logs: Logs) -> Logs:
    """How far each point stands out from two neighbours that agree with each other."""
    height = logs - running_median(logs)
    gap = np.pad(abs(logs[2:] - logs[:-2]), 1)
    return np.where(abs(height) > gap, height, 0)


def _partition(logs: Logs, noise: Logs, penalty: float) -> list[int]:
    """The starts of the likeliest levels, given noise with heavy tails and `penalty` for each step (Viterbi)."""
    grain = noise.min() / 3
    heights = np.unique(np.round(logs / grain)) * grain
    cost, since, starts_of_last = np.zeros(len(heights)), np.zeros(len(heights), int), []
    stepping = penalty
    for at, misfit in enumerate(_misfit(logs[:, None], heights, noise[:, None])):
        since[cost > stepping] = at
        cost = np.minimum(cost, stepping) + misfit
        best = cost.argmin()
        stepping = cost[best] + penalty
        starts_of_last.append(int(since[best]))
    starts = [len(logs)]
    while starts[-1]:
        starts.append(starts_of_last[starts[-1] - 1])
    return starts[:0:-1]


def _centred(starts: Sequence[int], logs: Logs, noise: Logs) -> list[int]:
    """Moves each step between lasting levels to the median of where it may lie, which is nearer on average."""
    bounds = [*starts, len(logs)]
    for at in range(1, len(starts)):
        start, step, stop = bounds[at - 1 : at + 2]
        if min(step - start, stop - step) >= _LASTING:
            heights = np.array([[np.median(logs[start:step])], [np.median(logs[step:stop])]])
            old, new = _misfit(logs[start:stop], heights, noise[start:stop])
            costs = np.cumsum(old - new)[_LASTING - 1 : -_LASTING]
            chances = np.cumsum(np.exp((costs.min() - costs) / 2))
            bounds[at] = start + _LASTING + int(np.searchsorted(chances, chances[-1] / 2))
    return bounds[:-1]


def _misfit(logs: Logs, height: Logs, noise: Logs) -> Logs:
    """Minus twice the log likelihood under Student's t, but for a constant. An outlier costs little."""
    return (_FREEDOM + 1) * np.log1p(((logs - height) / noise) ** 2 / _FREEDOM)


def _without_blips(levels: Sequence[Level], logs: Logs, reach: float) -> list[Level]:
    """A brief level counts only if it stands out beyond `reach`, or lies between two others."""
    heights = [float(np.median(logs[level.start : level.stop])) for level in levels]
    kept = []
    for at, level in enumerate(levels):
        rises = [heights[at] - heights[other] for other in (at - 1, at + 1) if 0 <= other < len(levels)]
        is_between = len(rises) == 2 and rises[0] * rises[1] < 0
        if level.lasts or is_between or min(map(abs, rises), default=0) > reach:
            kept.append(level)
    return kept
