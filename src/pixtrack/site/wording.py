"""Steps, dates and parameters in words."""

import datetime
import math
from collections.abc import Collection

from pixtrack.model.case import plain
from pixtrack.model.explanation import Explanation
from pixtrack.model.quantity import number, quantity, seconds
from pixtrack.report.explain_wording import brief
from pixtrack.report.text import parameters
from pixtrack.site.content import Basis, Benchmark, Change, History, ratio_of

_BASES: dict[Basis, str] = {
    "stored": "as stored when it was checked",
    "measured again": "measured again",
    "fitted": "typical values before and after",
}


def size(change: Change) -> str:
    """A step: a percentage, or a factor once it has doubled."""
    ratio = change.ratio
    if ratio is None:
        return "from 0" if change.before == 0 else "up" if change.is_worse else "down"
    return _relative(ratio)


def levels(history: History, change: Change) -> str:
    return _pair(change.before, change.after, history.benchmarks[change.name].unit)


def basis(history: History, change: Change) -> str:
    """Where a change's figures come from, if a reader of the two stored results would arrive at others."""
    return _BASES[change.basis] if stored(history, change) else ""


def stored(history: History, change: Change) -> str:
    """What those results say, if it differs."""
    old, new = (history.stored(change.series, commit) for commit in (change.base, change.commit))
    if not isinstance(old, float) or not isinstance(new, float):
        return ""
    pair, ratio = _pair(old, new, history.benchmarks[change.name].unit), ratio_of(old, new)
    if pair == levels(history, change):
        return ""
    return f"the two stored results read {pair}" + ("" if ratio is None else f", {_relative(ratio)}")


def remains(history: History, change: Change) -> str:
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
    unit, last = history.benchmarks[change.name].unit, history.last_measured(change.series, change.commit)
    newest, latest = history.stored(change.series, last), quantity(remainder.latest, unit)
    about = "" if isinstance(newest, float) and quantity(newest, unit) == latest else "about "
    if not history.is_tip(last):
        return f"{left}, {about}{latest} when last measured at {history.commits[last].hash[:8]}"
    return left if remainder.latest == change.after else f"{left}, now {about}{latest}"


def why(explanation: Explanation) -> str:
    """In one line, with code in backticks."""
    if not explanation.standouts():
        return "No one function stands out in the profile." if explanation.functions else "It could not be profiled."
    function = explanation.standouts()[0]
    callee = f", in its calls to `{brief(function.callee)}`" if function.callee else ""
    touched = "The diff touches it." if function.changed else "The diff does not touch it."
    amount = f"{seconds(abs(function.gain))} {'more' if function.gain > 0 else 'less'}"
    return f"`{brief(function.function)}` ({brief(function.place)}) takes {amount}{callee}. {touched}"


def case_name(benchmark: Benchmark, case: int) -> str:
    return parameters(dict(zip(benchmark.param_names, map(plain, benchmark.cases[case]), strict=True)))


def _pair(old: float, new: float, unit: str) -> str:
    return f"{quantity(old, unit)} → {quantity(new, unit)}"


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
        return {1: "", 2: "both cases"}.get(total, f"all {total} cases")
    chosen = selection(benchmark, cases)
    lengths = [len(chosen.get(name, each)) for name, each in zip(benchmark.param_names, benchmark.params, strict=True)]
    which = ", ".join(f"{name}={' or '.join(map(plain, values))}" for name, values in chosen.items())
    if math.prod(lengths) == len(cases):
        return f"only {which}"
    return f"{len(cases)} of {total} cases" + (f", within {which}" if which else "")
