"""One case's values along one branch, and what is left of a regression in them."""

import itertools
import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pixtrack.model.case import CaseId
from pixtrack.model.result import Result

_END_POINTS = 3
_LEAST_SCATTER = 0.05


@dataclass(frozen=True, slots=True)
class CurvePoint:
    place: int  # among the branch's commits
    commit: str
    value: float
    error: float  # the standard error of the value's logarithm


Curve = Sequence[CurvePoint]  # oldest first


def curve_of(case: CaseId, line: Sequence[str], results: Mapping[str, Mapping[CaseId, Result]]) -> Curve:
    """`line` is a branch's commits, oldest first. Those at which the case failed or was skipped are left out."""
    found = ((place, commit, results[commit].get(case)) for place, commit in enumerate(line) if commit in results)
    return [
        CurvePoint(place, commit, result.value, result.error)
        for place, commit, result in found
        if result and result.value is not None and math.isfinite(result.value)
    ]


@dataclass(frozen=True)
class Remainder:
    """What has become of a regression. A later one answers for itself, and does not bring this one back."""

    value: float  # the part that was never taken back: from the regression's old value to its new one
    latest: float  # the curve's level at its newest commit
    is_fixed: bool  # at least three quarters of it were taken back
    fixed_at: int | None  # the place of the step that did so, unless the curve slid down with none


def remainder_of(curve: Curve, place: int, before: float, after: float, steps: Mapping[int, float]) -> Remainder:
    """For a regression from `before` to `after` at `place`. `steps` has the level that each reached, by place.

    It is a fall where higher is better.
    """
    sign = math.copysign(1, after - before)
    reached = {place: after} | {at: steps[at] for at in sorted(steps) if at > place}
    scatter = _scatter(curve)
    levels: list[tuple[int | None, float]] = []
    for start, stop in itertools.pairwise([*reached, math.inf]):
        values = [point.value for point in curve if start <= point.place < stop]
        levels += [(int(start), reached[int(start)]), (None, _end_level(values, reached[int(start)], scatter))]
    fixes = [at for at, level in levels if sign * (level - before) <= abs(after - before) / 4]
    best = min(sign * level for _, level in levels)
    return Remainder(sign * max(sign * before, best), levels[-1][1], bool(fixes), fixes[0] if fixes else None)


def _scatter(curve: Curve) -> float:
    """The relative distance within which a few points say nothing new."""
    moves = [abs(new.value / old.value - 1) for old, new in itertools.pairwise(curve) if old.value]
    return max(_LEAST_SCATTER, 3 * statistics.median(moves) if len(moves) > 2 * _END_POINTS else 0)


def _end_level(values: Sequence[float], level: float, scatter: float) -> float:
    """Where a stretch with no step ends: at the `level` at which it began, unless its points have clearly left that."""
    if not values:
        return level
    first, last = statistics.median(values[:_END_POINTS]), statistics.median(values[-_END_POINTS:])
    return level if any(math.isclose(last, each, rel_tol=scatter) for each in (first, level)) else last
