"""Adds the drifts to a history."""

import dataclasses
from collections.abc import Iterator, Mapping

from pixtrack.asvlink.regressions import RegressionFilter
from pixtrack.history import drifts
from pixtrack.model.case import CaseId
from pixtrack.model.result import SourceId
from pixtrack.model.step import Step
from pixtrack.publishing.loading import LedgerSummary
from pixtrack.site.content import Change, History, Series, ratio_of

_UNCHECKED_THRESHOLD = 0.05  # asv's own, for a step


def with_drifts(history: History, ledgers: Mapping[SourceId, LedgerSummary], wanted: RegressionFilter) -> History:
    """Those that `pixtrack run` confirmed, and those that stand out unchecked. They replace the steps within them."""
    found: list[Change] = []
    absorbed: set[Change] = set()
    branches = [(on, {history.commits[each].hash: each for each in on}) for on in history.branches.values()]
    for series in _all_series(history):
        benchmark, source = history.benchmarks[series.name], history.sources[series.source]
        case = CaseId(series.name, benchmark.cases[series.case], benchmark.version or "")
        checked = [each for each in ledgers[SourceId(source.machine, source.env)].drifts if each.case == case]
        steps = {change: _as_step(history, case, change) for change in history.changes_by_series.get(series, [])}
        for branch, places in branches:
            curve = history.curve(series, branch)
            limits = _UNCHECKED_THRESHOLD, benchmark.tolerance, drifts.WORTH_SHOWING
            for drift in drifts.current(checked, drifts.suspected(case, curve, steps.values(), *limits), places):
                change = _as_change(history, series, drift)
                if change not in found and wanted.shows(case, drift.previous, drift.commit, change.ratio):
                    found.append(change)
                    absorbed |= {each for each, step in steps.items() if drifts.absorbs(drift, step, curve, places)}
    return dataclasses.replace(history, changes=[c for c in history.changes if c not in absorbed], drifts=found)


def _all_series(history: History) -> Iterator[Series]:
    for name, benchmark in history.benchmarks.items():
        for source in benchmark.points:
            yield from (Series(name, case, source) for case in range(len(benchmark.cases)))


def _as_step(history: History, case: CaseId, change: Change) -> Step:
    base, commit = (history.commits[each].hash for each in (change.base, change.commit))
    return Step(case, base, commit, change.status, change.before, change.after, change.ratio, change.low, change.high)


def _as_change(history: History, series: Series, drift: Step) -> Change:
    since, commit, after = history.index[drift.previous], history.index[drift.commit], drift.measured_after
    figures = drift.before, after, ratio_of(drift.before, after)
    return Change(*series, since, commit, *figures, drift.status, drift.low, drift.high, history.span(since, commit))
