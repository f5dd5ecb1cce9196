"""Finds where a curve gets worse in increments that are each too small to be a step. Pure functions.

A drift is described by a `Step` from its last good commit to the first that has all of it.
"""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from pixtrack.history.levels import MAD_TO_DEVIATION, Logs, running_median
from pixtrack.model.case import CaseId
from pixtrack.model.curve import Curve
from pixtrack.model.step import Step

# In standard errors. The ends are picked from many points, and most curves are flat, so both are high.
WORTH_CHECKING, WORTH_SHOWING = 3.5, 6.0
_JUMP = 5.0
_LARGEST_SHARE = 2 / 3  # of a drift, for any one increment
_LEVEL_POINTS = 5


def suspected(
    case: CaseId,
    curve: Curve,
    steps: Iterable[Step],
    threshold: float,
    tolerance: float,
    standard_errors: float,
    *,
    higher_is_better: bool = False,
) -> list[Step]:
    """Unchecked drifts, oldest first. Each lies between two steps: those of `steps` that hold, or plain jumps."""
    if len(curve) < 3 or any(point.value <= 0 for point in curve):
        return []
    sign = -1 if higher_is_better else 1  # so that worse is up
    logs = sign * np.log([point.value for point in curve])
    noise = max(_noise(logs), float(np.median([point.error for point in curve])))
    least = float(np.log1p(threshold))
    held = {(step.previous, step.commit) for step in steps if step.case == case and step.status == "confirmed"}
    is_step = [(old.commit, new.commit) in held for old, new in itertools.pairwise(curve)]
    increments = np.diff(running_median(logs))
    slope = running_median(increments, _LEVEL_POINTS, "constant")
    is_jump = np.minimum(abs(increments), abs(increments - slope)) > max(least, _JUMP * noise)
    edges = [0, *(np.flatnonzero(is_jump | is_step) + 1).tolist(), len(curve)]
    found = []
    for start, stop in itertools.pairwise(edges):
        for first, last, *levels in _rises(logs[start:stop], noise, least, standard_errors):
            old, new = curve[start + first].commit, curve[start + last].commit
            before, after = (math.exp(sign * level) for level in levels)
            found.append(Step(case, old, new, "unchecked", before, after, None, None, None))
    return [drift for drift in found if abs(drift.after - drift.before) > tolerance]


def _noise(logs: Logs) -> float:
    """From the second differences, which neither a slope nor a few steps disturb. Few of them may well be too small."""
    bends = np.abs(np.diff(logs, 2))
    return float(MAD_TO_DEVIATION * np.median(bends) / np.sqrt(6) * (1 + 2 / len(bends)))


def _rises(logs: Logs, noise: float, least: float, standard_errors: float) -> Iterator[tuple[int, int, float, float]]:
    """The largest rise and those on either side of it: the indices of its ends, and the levels there."""
    if len(logs) < 3:
        return
    smooth = running_median(logs)
    top = int(np.argmax(smooth - np.minimum.accumulate(smooth)))
    bottom = int(np.argmin(smooth[: top + 1]))
    height = smooth[top] - smooth[bottom]
    if height < least:
        return
    # The lowest and the highest point are anywhere on their levels. The drift is the climb between those.
    slack = min(1.5 * noise, height / 10)
    first = int(np.flatnonzero(smooth[: top + 1] <= smooth[bottom] + slack)[-1])
    last = first + int(np.argmax(smooth[first:] >= smooth[top] - slack))
    low, high = logs[: first + 1][-_LEVEL_POINTS:], logs[last:][:_LEVEL_POINTS]
    rise, error = np.median(high) - np.median(low), noise * np.sqrt(1 / len(low) + 1 / len(high))
    increments = np.diff(smooth[first : last + 1])
    if rise < max(least, standard_errors * error) or increments.max() > _LARGEST_SHARE * increments.sum():
        return
    if _may_be_one_step(low, logs[first + 1 : last], high, noise):
        return
    yield from _rises(logs[: first + 1], noise, least, standard_errors)
    yield first, last, float(np.median(low)), float(np.median(high))
    for start, end, *levels in _rises(logs[last:], noise, least, standard_errors):
        yield last + start, last + end, levels[0], levels[1]


def _may_be_one_step(low: Logs, climb: Logs, high: Logs, noise: float) -> bool:
    """Scatter can blur a step into a slope. So a step must fit badly, or clearly worse than a straight climb does."""
    logs = np.concatenate([low, climb, high])
    ramp = np.interp(range(len(logs)), [len(low) - 1, len(low) + len(climb)], [np.median(low), np.median(high)])
    as_step = min(sum(part.var() * len(part) for part in np.split(logs, [at])) for at in range(1, len(logs)))
    return bool(as_step < min(2 * len(logs) * noise**2, np.sum((logs - ramp) ** 2) + 4 * noise**2))


def overlap(one: Step, other: Step, places: Mapping[str, int]) -> bool:
    """Whether the two share a commit that could have made them. `places` has each commit's position on a branch."""
    if one.case != other.case or not all(c in places for c in (one.previous, one.commit, other.previous, other.commit)):
        return False
    return places[one.previous] < places[other.commit] and places[other.previous] < places[one.commit]


def current(checked: Iterable[Step], suspects: Sequence[Step], places: Mapping[str, int]) -> list[Step]:
    """The drifts to report. A drift is checked again as it grows, and the verdict that reaches furthest counts."""
    decided = [each for each in checked if each.status != "unchecked" and {each.previous, each.commit} <= places.keys()]
    kept: list[Step] = []
    for drift in *sorted(decided, key=lambda each: (-places[each.commit], places[each.previous])), *suspects:
        if not any(overlap(drift, other, places) for other in kept):
            kept.append(drift)
    return sorted((drift for drift in kept if drift.status != "noise"), key=lambda drift: places[drift.commit])


def absorbs(drift: Step, step: Step, curve: Curve, places: Mapping[str, int]) -> bool:
    """Whether the step is only a stretch of the drift: one that asv's fit saw, or that bisection broke up."""
    if (step.after - step.before) * (drift.after - drift.before) <= 0 or not overlap(drift, step, places):
        return False
    is_broken_up = any(places[step.previous] < point.place < places[step.commit] for point in curve)
    return step.status != "confirmed" or (drift.status == "confirmed" and is_broken_up)
