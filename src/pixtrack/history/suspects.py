"""Finds where a recorded curve seems to step. Pure functions."""

import itertools
import math
import statistics
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from pixtrack.model.case import Case, CaseId
from pixtrack.model.result import Result
from pixtrack.paired.judging import margins

_STANDARD_ERRORS = 2  # Low on purpose: a false suspect costs a few seconds, and a missed one is lost.
_NEIGHBOURS = 3


class Suspect(NamedTuple):
    """`between` holds the commits, oldest first, that could have made the step in place of `commit`."""

    case: Case
    previous: str
    commit: str
    before: float
    after: float
    between: tuple[str, ...]


def _is_step(case: Case, earlier: Sequence[float], later: Sequence[float], error: float, threshold: float) -> bool:
    """A time that moves by less than its uncertainty still counts if the points around it moved the same way."""
    before, after = earlier[-1], later[0]
    below, above = margins(before, threshold, case.tolerance)
    if before == after or below < after - before < above:
        return False
    if not case.timed or abs(math.log(after / before)) > _STANDARD_ERRORS * error:
        return True
    shift = statistics.median(later) - statistics.median(earlier)
    return min(len(earlier), len(later)) == _NEIGHBOURS and (shift >= above if after > before else shift <= below)


def suspects(
    line: Sequence[str],
    library: Collection[str],
    points: Mapping[str, Mapping[CaseId, Result]],
    cases: Sequence[Case],
    threshold: float,
) -> Iterator[Suspect]:
    """`line` is a branch's commits, oldest first. If any in a gap changed the `library`, the rest are cleared."""
    measured = [(index, points[commit]) for index, commit in enumerate(line) if commit in points]
    for case in cases:
        found = ((index, *stored.get(case.id, Result(None))[:2]) for index, stored in measured)
        curve = [(index, value, error) for index, value, error in found if value is not None and not math.isnan(value)]
        values = [value for _, value, _ in curve]
        for at, ((first, before, error), (last, after, next_error)) in enumerate(itertools.pairwise(curve), 1):
            earlier, later = values[max(at - _NEIGHBOURS, 0) : at], values[at : at + _NEIGHBOURS]
            if _is_step(case, earlier, later, math.hypot(error, next_error), threshold):
                gap = line[first + 1 : last + 1]
                possible = [commit for commit in gap if commit in library] or gap
                yield Suspect(
                    case, line[first], line[last], before, after, tuple(c for c in possible if c != line[last])
                )
