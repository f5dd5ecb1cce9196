"""Picks the steps worth showing from asv's piecewise-constant fit."""

import itertools
from collections.abc import Mapping, Sequence

from pixtrack.model.fit import Level
from pixtrack.site.content import Point

_ENOUGH_POINTS = 3  # for a level's own scatter to show its noise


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


def stands_out(old: Level, new: Level, points: Mapping[int, Point], case: int, index: Mapping[str, int]) -> bool:
    """asv fits a short history point by point. There, a step has to exceed its two points' own intervals."""
    ends = index[old.last], index[new.first]
    if not all(commit in points for commit in ends):
        return False
    lows = [low for commit in ends if (low := points[commit].lows[case]) is not None]
    highs = [high for commit in ends if (high := points[commit].highs[case]) is not None]
    if len(lows) < 2 or max(lows) > min(highs):
        return True
    lengths = (sum(index[level.first] <= commit <= index[level.last] for commit in points) for level in (old, new))
    return min(lengths) >= _ENOUGH_POINTS
