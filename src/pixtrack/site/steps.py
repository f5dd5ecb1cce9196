"""Picks the steps worth showing from asv's piecewise-constant fit."""

import itertools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from pixtrack.site.content import Point

_ENOUGH_POINTS = 3  # for a level's own scatter to show its noise


class Level(NamedTuple):
    first: int  # commits
    last: int
    value: float
    error: float


def between(levels: Sequence[Level], threshold: float, tolerance: float) -> list[tuple[Level, Level]]:
    """Neighbours that differ by more than both limits, and their noise. A spike of one commit is no step."""

    def differ(old: Level, new: Level) -> bool:
        least = threshold * min(abs(old.value), abs(new.value))
        return abs(new.value - old.value) > max(old.error, new.error, least, tolerance)

    kept: list[Level] = []
    for level, following in itertools.zip_longest(levels, levels[1:]):
        is_spike = kept and following and level.first == level.last and not differ(kept[-1], following)
        if not is_spike:
            kept.append(level)
    return [(old, new) for old, new in itertools.pairwise(kept) if differ(old, new)]


def stands_out(old: Level, new: Level, points: Mapping[int, Point], case: int) -> bool:
    """asv fits a short history point by point. There, a step has to exceed its two points' own intervals."""
    if old.last not in points or new.first not in points:
        return False
    lows = [low for commit in (old.last, new.first) if (low := points[commit].lows[case]) is not None]
    highs = [high for commit in (old.last, new.first) if (high := points[commit].highs[case]) is not None]
    if len(lows) < 2 or max(lows) > min(highs):
        return True
    return all(sum(level.first <= each <= level.last for each in points) >= _ENOUGH_POINTS for level in (old, new))
