"""Finds where a recorded curve seems to step. Pure functions."""

import itertools
import math
import statistics
from collections.abc import Callable, Collection, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass

from pixtrack.history.levels import MAD_TO_DEVIATION
from pixtrack.model.case import Case, CaseId
from pixtrack.model.curve import Curve, curve_of
from pixtrack.model.result import Result
from pixtrack.model.step import Step
from pixtrack.paired.judging import margins

_STANDARD_ERRORS = 2  # Low on purpose: a false suspect costs a few seconds, and a missed one is lost.
_NEIGHBOURS = 3
_MEDIAN_ERROR = 0.67  # of the median of so many points, beside that of one
_FEWEST_MOVES = 8  # that show a curve's scatter


@dataclass(frozen=True)
class Suspect:
    """`between` holds the commits, oldest first, that could have made the step in place of `commit`."""

    case: Case
    previous: str
    commit: str
    before: float
    after: float
    between: tuple[str, ...]
    spans_library: bool = True  # whether any of its commits changed the library


def _is_step(
    case: Case, earlier: Sequence[float], later: Sequence[float], error: float, scatter: float, threshold: float
) -> bool:
    """A time that moves by less than its uncertainty still counts if the points around it moved the same way."""
    before, after = earlier[-1], later[0]
    below, above = margins(before, threshold, case.tolerance)
    if before == after or below < after - before < above:
        return False
    if not case.timed or abs(math.log(after / before)) > _STANDARD_ERRORS * max(error, scatter):
        return True
    shift = statistics.median(later) - statistics.median(earlier)
    if min(len(earlier), len(later)) < _NEIGHBOURS or abs(shift) < _STANDARD_ERRORS * _MEDIAN_ERROR * scatter * before:
        return False
    return shift >= above if after > before else shift <= below


def _scatter(curve: Curve, line: Sequence[str], changes: Container[str]) -> float:
    """The standard deviation of the logarithm's move at one commit. Builds differ in ways that no pairs average out.

    Points that are several changes apart do not count, since most of them may really differ.
    """
    moves = [
        abs(math.log(new.value / old.value))
        for old, new in itertools.pairwise(curve)
        if not any(commit in changes for commit in line[old.place + 1 : new.place])
    ]
    return MAD_TO_DEVIATION * statistics.median(moves) if len(moves) >= _FEWEST_MOVES else 0


def suspects(
    line: Sequence[str],
    library: Collection[str],
    results: Mapping[str, Mapping[CaseId, Result]],
    cases: Sequence[Case],
    threshold: float,
    upgrades: Sequence[Step] = (),
    carried: Callable[[str], Container[CaseId]] = lambda commit: (),
) -> Iterator[Suspect]:
    """`line` is a branch's commits, oldest first. If any in a gap changed the `library`, the rest are cleared.

    What `upgrades` are known to have done to a curve is taken out of it. `results` lacks what a commit has `carried`.
    """
    places = {commit: place for place, commit in enumerate(line)}
    for case in cases:
        curve = curve_of(case.id, line, results)
        ratios = [(places[s.previous], s.ratio or 1) for s in upgrades if s.case == case.id and s.previous in places]
        scales = [math.prod(ratio for place, ratio in ratios if place < point.place) for point in curve]
        scatter = _scatter(curve, line, {c for c in library if case.id not in carried(c)}) if case.timed else 0
        for at, (old, new) in enumerate(itertools.pairwise(curve), 1):
            earlier, later = (
                [curve[index].value * (scales[at] / scales[index]) for index in indices]
                for indices in (range(max(at - _NEIGHBOURS, 0), at), range(at, min(at + _NEIGHBOURS, len(curve))))
            )
            error = math.hypot(old.error, new.error)
            if _is_step(case, earlier, later, error, scatter, case.threshold_or(threshold)):
                gap = line[old.place + 1 : new.place + 1]
                possible = [commit for commit in gap if commit in library]
                between = tuple(commit for commit in possible or gap if commit != gap[-1])
                yield Suspect(case, old.commit, new.commit, earlier[-1], new.value, between, bool(possible))
