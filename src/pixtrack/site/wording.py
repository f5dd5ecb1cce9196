"""Steps, dates and parameters in words."""

import datetime
import math
from collections.abc import Collection

from pixtrack.model.case import plain
from pixtrack.model.quantity import number, quantity
from pixtrack.site.content import Benchmark, Change


def size(change: Change) -> str:
    """A step: a percentage, or a factor once it has doubled."""
    ratio = change.ratio
    if ratio is None:
        return "from 0" if change.before == 0 else "up" if change.is_worse else "down"
    return _relative(ratio)


def remains(change: Change, unit: str) -> str:
    """How much of a regression is left at the newest commit."""
    remainder = change.remainder
    if remainder is None:
        return ""
    if remainder.value == change.after:
        left = "all of it remains"
    elif remainder.value == change.before:
        left = "none of it remains"
    else:
        left = f"{_relative(change.remaining) if change.remaining else 'part of it'} remains"
    return left if remainder.latest == change.after else f"{left}, now {quantity(remainder.latest, unit)}"


def _relative(ratio: float) -> str:
    if ratio >= 1.995:
        return f"{number(ratio)}\N{MULTIPLICATION SIGN}"
    percent = 100 * (ratio - 1)
    return f"{percent:+.{1 if abs(percent) < 9.95 or -100 < percent <= -99.5 else 0}f}%".replace("-", "\N{MINUS SIGN}")


def day(milliseconds: float) -> str:
    return datetime.datetime.fromtimestamp(milliseconds / 1000, datetime.UTC).strftime("%Y-%m-%d")


def selection(benchmark: Benchmark, cases: Collection[int]) -> dict[str, list[str]]:
    """The values that `cases` take, for each parameter of which they do not take every value."""
    chosen = {}
    for axis, (name, values) in enumerate(zip(benchmark.param_names, benchmark.params, strict=True)):
        taken = {benchmark.cases[case][axis] for case in cases}
        if len(taken) < len(values):
            chosen[name] = [value for value in values if value in taken]
    return chosen


def affected(benchmark: Benchmark, cases: Collection[int]) -> str:
    """Which cases these are: "all 4 cases", or "only size=640x640" when they follow a parameter."""
    total = len(benchmark.cases)
    if len(cases) == total:
        return f"all {total} cases" if total > 1 else ""
    chosen = selection(benchmark, cases)
    lengths = [len(chosen.get(name, each)) for name, each in zip(benchmark.param_names, benchmark.params, strict=True)]
    which = ", ".join(f"{name}={' or '.join(map(plain, values))}" for name, values in chosen.items())
    if math.prod(lengths) == len(cases):
        return f"only {which}"
    return f"{len(cases)} of {total} cases" + (f", within {which}" if which else "")
