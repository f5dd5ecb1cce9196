"""How long a pair's turns are, when there have been enough, and what they say. Pure functions."""

import math
import statistics
from collections.abc import Sequence

from pixtrack.paired import stats

Turn = dict[str, float]  # the "median" and the "mean" time of a call

TURN_SECONDS = 0.0005  # A shared machine changes its speed from one millisecond to the next.
THREADED_TURN_SECONDS = 0.008  # A pool takes a while to wake.
PAIR_SECONDS = 0.1
FEWEST_TURNS, USUAL_TURNS, MOST_TURNS = 2, 12, 32  # for each side
SETTLED_ERROR = 0.018
SHORTEST = 1e-12  # A coarse timer can read zero.


def batches(costs: Sequence[float], threaded: bool) -> int:
    """How many fill a turn. Both sides get the same number, or one would run on warmer caches.

    A short batch is much slowed by coming first in its turn, so it never comes alone.
    """
    seconds = THREADED_TURN_SECONDS if threaded else TURN_SECONDS
    return max(round(seconds / max(costs)), 2 if min(costs) < TURN_SECONDS else 1)


def enough(sides: Sequence[Sequence[Turn]], spent: float) -> bool:
    """`spent` is the share of the pair's time that has passed.

    This looks at the scatter of the ratios and never at their sign, so stopping favours neither side.
    """
    taken = max(map(len, sides), default=USUAL_TURNS)
    if taken >= MOST_TURNS or (taken >= FEWEST_TURNS and spent > 1):
        return True
    if taken < USUAL_TURNS or taken % 4:
        return False
    if len(sides) < 2:
        return True
    ratios = _neighbours(*sides)
    return stats.deviation(ratios) <= SETTLED_ERROR * math.sqrt(len(ratios) / 2)


def log_ratios(base: Sequence[Turn], head: Sequence[Turn], base_first: bool) -> tuple[float, float]:
    """Of head's time over base's: for a typical call, and for the mean."""
    typical = statistics.median(_neighbours(base, head)) if base_first else -statistics.median(_neighbours(head, base))
    return typical, _log_ratio(sum(turn["mean"] for turn in base), sum(turn["mean"] for turn in head))


def _neighbours(first: Sequence[Turn], second: Sequence[Turn]) -> list[float]:
    """Each turn is held against the one before it and the one after it, which cancels a drift.

    The first turns are left out: until then, the side that set up last still has more of the shared cache.
    """
    first, second = (side[min(len(side) // 4, 2) :] for side in (first, second))
    pairs = [*zip(first, second, strict=True), *zip(first[1:], second, strict=False)]
    return [_log_ratio(a["median"], b["median"]) for a, b in pairs]


def _log_ratio(below: float, above: float) -> float:
    return math.log(max(above, SHORTEST) / max(below, SHORTEST))
