"""Joins the steps that a fit of the stored values shows with what `pixtrack run` learnt by measuring steps again."""

import collections
import dataclasses
import math
from collections.abc import Iterator, Mapping

from pixtrack.asvlink.regressions import RegressionFilter
from pixtrack.history.levels import fitted_steps
from pixtrack.model.result import SourceId
from pixtrack.model.step import Step
from pixtrack.publishing.loading import LedgerSummary
from pixtrack.site.content import Change, History, Series, ratio_of


def with_steps(history: History, ledgers: Mapping[SourceId, LedgerSummary], wanted: RegressionFilter) -> History:
    """The `wanted` checked steps, and the fitted ones that no checked one covers."""
    known: dict[Series, list[Change]] = collections.defaultdict(list)
    shown = []
    for number, source in enumerate(history.sources):
        ledger = ledgers[SourceId(source.machine, source.env)]
        for step in ledger.steps:
            if change := _checked(history, number, step):
                known[change.series].append(change)
                if wanted.shows(step.case, step.previous, step.commit, change.ratio):
                    shown.append(dataclasses.replace(change, explanation=ledger.explanations.get(step.id)))
    for series in history.all_series():
        for branch in history.branches:
            # Each once, though several branches hold it.
            fitted = _fitted(history, series, branch, wanted)
            new = [each for each in fitted if not any(_overlap(history, each, other) for other in known[series])]
            known[series] += new
            shown += new
    return dataclasses.replace(history, changes=shown)


def _overlap(history: History, one: Change, other: Change) -> bool:
    return one.base < other.commit and other.base < one.commit and bool(history.branch_with(one.commit, other.commit))


def _fitted(history: History, series: Series, branch: str, wanted: RegressionFilter) -> Iterator[Change]:
    case, curve = history.case_id(series), history.curve(series, history.branches[branch])
    for step in fitted_steps(case, curve, wanted.threshold(case, branch), history.benchmarks[series.name].tolerance):
        base, commit, ratio = (
            history.index[step.previous],
            history.index[step.commit],
            ratio_of(step.before, step.after),
        )
        if wanted.shows(case, step.previous, step.commit, ratio):
            yield Change(
                *series,
                base,
                commit,
                step.before,
                step.after,
                ratio,
                "unchecked",
                span=history.span(base, commit),
                cause=tuple(history.sources[series.source].differences(base, commit)),
                basis="fitted",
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
    after = step.before * step.ratio
    return dataclasses.replace(
        recorded, after=after, ratio=step.ratio, low=step.low, high=step.high, basis="measured again"
    )
