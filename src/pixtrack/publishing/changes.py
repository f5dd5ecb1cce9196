"""Joins the steps that asv's fit shows with what `pixtrack run` learnt by measuring steps again."""

import collections
import dataclasses
import math
from collections.abc import Iterable, Iterator, Mapping

from pixtrack.asvlink.regressions import RegressionFilter
from pixtrack.model.fit import Fit
from pixtrack.model.result import SourceId
from pixtrack.model.step import Step
from pixtrack.publishing import levels
from pixtrack.publishing.loading import LedgerSummary
from pixtrack.site.content import Change, History, Series, ratio_of


def changes_in(
    history: History, fits: Iterable[Fit], ledgers: Mapping[SourceId, LedgerSummary], wanted: RegressionFilter
) -> list[Change]:
    """The `wanted` checked steps, and those of the fits that no checked one covers."""
    numbers = {SourceId(source.machine, source.env): number for number, source in enumerate(history.sources)}
    checked: dict[Series, list[Change]] = collections.defaultdict(list)
    shown = []
    for source, number in numbers.items():
        for step in ledgers[source].steps:
            if change := _checked(history, number, step):
                checked[change.series].append(change)
                if wanted.shows(step.case, step.previous, step.commit, change.ratio):
                    shown.append(change)
    # Each once, though several branches hold it.
    fitted = {(each.series, each.commit): each for fit in fits for each in _fitted(history, numbers[fit.source], fit)}
    uncovered = [
        change
        for change in fitted.values()
        if not any(other.base < change.commit and change.base < other.commit for other in checked[change.series])
    ]
    return shown + uncovered


def _fitted(history: History, source: int, fit: Fit) -> Iterator[Change]:
    benchmark = history.benchmarks[fit.name]
    for old, new in levels.between(fit.levels, fit.threshold, benchmark.tolerance):
        if levels.stands_out(old, new, benchmark.points.get(source, {}), fit.case, history.index):
            base, commit = history.index[old.last], history.index[new.first]
            yield Change(
                fit.name,
                fit.case,
                source,
                base,
                commit,
                old.value,
                new.value,
                ratio_of(old.value, new.value),
                "unchecked",
                span=history.span(base, commit),
                cause=tuple(history.sources[source].differences(base, commit)),
            )


def _is_finite(step: Step) -> bool:
    return all(math.isfinite(figure or 0) for figure in (step.ratio, step.low, step.high))


def _checked(history: History, source: int, step: Step) -> Change | None:
    """None if the case has been redefined, or the commits have left the history."""
    benchmark = history.benchmarks.get(step.case.name)
    if not benchmark or benchmark.version != step.case.version or step.case.params not in benchmark.cases:
        return None
    base, commit = history.index.get(step.previous), history.index.get(step.commit)
    if base is None or commit is None or history.branch_with(commit) is None:
        return None
    if not math.isfinite(step.before + step.after):
        return None  # shown as a failure
    case = benchmark.cases.index(step.case.params)
    recorded = Change(
        benchmark.name,
        case,
        source,
        base,
        commit,
        step.before,
        step.after,
        ratio_of(step.before, step.after),
        step.status,
        span=len(step.between) + 1,
        cause=step.cause,
    )
    if step.status == "unchecked" or step.cause or step.ratio is None or not _is_finite(step):
        return recorded
    # Measuring the two commits against each other gives the better figure, so the new value follows from it.
    return dataclasses.replace(recorded, after=step.before * step.ratio, ratio=step.ratio, low=step.low, high=step.high)
