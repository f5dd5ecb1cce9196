"""Picks the steps worth showing from asv's piecewise-constant fit."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple


class Level(NamedTuple):
    first: int  # commits
    last: int
    value: float
    error: float


def between(levels: Sequence[Level], threshold: float) -> list[tuple[Level, Level]]:
    """Neighbours that differ by more than `threshold` and their noise. A spike of one commit is no step."""

    def differ(old: Level, new: Level) -> bool:
        return abs(new.value - old.value) > max(old.error, new.error, threshold * min(abs(old.value), abs(new.value)))

    kept: list[Level] = []
    for level, following in itertools.zip_longest(levels, levels[1:]):
        is_spike = kept and following and level.first == level.last and not differ(kept[-1], following)
        if not is_spike:
            kept.append(level)
    return [(old, new) for old, new in itertools.pairwise(kept) if differ(old, new)]
