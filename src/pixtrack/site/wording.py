"""Steps, dates and parameters in words."""

import datetime
import math
from collections.abc import Collection

from pixtrack.model.case import plain
from pixtrack.model.quantity import SCALES, quantity
from pixtrack.model.quantity import change as relative
from pixtrack.model.step import Step, ratio_of
from pixtrack.report.text import parameters, printable
from pixtrack.site.content import Benchmark, Change, History


def size(change: Change) -> str:
    step = change.step
    if step.measured_ratio is None:
        return "from 0" if step.before == 0 else "up" if step.after > step.before else "down"
    return relative(step.measured_ratio)


def levels(history: History, change: Change) -> str:
    return _pair(change.step.before, change.step.measured_after, history.benchmarks[change.series.name].unit)


def basis(history: History, change: Change) -> str:
    """Where a change's figures come from, if a reader of the two stored results would arrive at others."""
    if not stored(history, change):
        return ""
    if change.is_fitted:
        return "typical values before and after"
    return "measured again" if change.step.is_measured_again else "as stored when it was checked"


def stored(history: History, change: Change) -> str:
    """What those results say, if it differs."""
    old, new = (history.stored(change.series, commit) for commit in (change.base, change.commit))
    if not isinstance(old, float) or not isinstance(new, float) or change.base == change.commit:
        return ""
    pair, ratio = _pair(old, new, history.benchmarks[change.series.name].unit), ratio_of(old, new)
    if pair == levels(history, change):
        return ""
    return f"the two stored results read {pair}" + ("" if ratio is None else f", {relative(ratio)}")


def remains(history: History, change: Change) -> str:
    """How much of a regression is left at the newest commit."""
    remainder, step = change.remainder, change.step
    if remainder is None:
        return ""
    part = relative(change.remaining) if change.remaining else "part of it"
    left = {step.before: "none of it", step.measured_after: "all of it"}.get(remainder.value, part) + " remains"
    if change.branch != history.branch_with(change.commit):
        left += f" on {change.branch}"
    unit, last = history.benchmarks[change.series.name].unit, history.last_measured(change)
    newest, latest = history.stored(change.series, last), quantity(remainder.latest, unit)
    about = "" if isinstance(newest, float) and quantity(newest, unit) == latest else "about "
    if not history.is_tip(last):
        return f"{left}, {about}{latest} when last measured at {history.commits[last].hash[:8]}"
    return left if remainder.latest == step.measured_after else f"{left}, now {about}{latest}"


def upgrade(step: Step) -> str:
    """Such as "Upgrade of numpy 2.3.1 → 2.4.0", for a step that has a package."""
    names = (step.package or "").split(" and ")
    return "Upgrade of " + " and ".join(
        next((each for each in step.cause if each.startswith(f"{name} ")), name) for name in names
    )


def case_name(benchmark: Benchmark, case: int) -> str:
    return parameters(dict(zip(benchmark.param_names, map(plain, benchmark.cases[case]), strict=True)))


def _pair(old: float, new: float, unit: str) -> str:
    named = "" if unit in (*SCALES, "", "unit") else f" {printable(unit)}"  # asv's default unit is "unit".
    return f"{quantity(old, unit)} → {quantity(new, unit)}{named}"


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
