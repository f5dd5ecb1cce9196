"""Adds the drifts to a history."""

import dataclasses
from collections.abc import Mapping

from pixtrack.asvlink.regressions import RegressionFilter
from pixtrack.history import drifts
from pixtrack.model.case import CaseId
from pixtrack.model.result import SourceId
from pixtrack.model.step import Step
from pixtrack.publishing.loading import LedgerSummary
from pixtrack.site.content import Basis, Change, History, Series, ratio_of


def with_drifts(history: History, ledgers: Mapping[SourceId, LedgerSummary], wanted: RegressionFilter) -> History:
    """Those that `pixtrack run` confirmed, and those that stand out unchecked. They replace the steps within them."""
    found: list[Change] = []
    absorbed: set[Change] = set()
    branches = {name: {history.commits[each].hash: each for each in on} for name, on in history.branches.items()}
    for series in history.all_series():
        benchmark, source = history.benchmarks[series.name], history.sources[series.source]
        case = history.case_id(series)
        checked = [each for each in ledgers[SourceId(source.machine, source.env)].drifts if each.case == case]
        steps = {change: _as_step(history, case, change) for change in history.changes_by_series.get(series, [])}
        for branch, places in branches.items():
            curve = history.curve(series, history.branches[branch])
            limits = wanted.threshold(case, branch), benchmark.tolerance, drifts.WORTH_SHOWING
            for drift in drifts.current(checked, drifts.suspected(case, curve, steps.values(), *limits), places):
                change = _as_change(history, series, drift)
                if change not in found and wanted.shows(case, drift.previous, drift.commit, change.ratio):
                    found.append(change)
                    absorbed |= {each for each, step in steps.items() if drifts.absorbs(drift, step, curve, places)}
    return dataclasses.replace(history, changes=[each for each in history.changes if each not in absorbed] + found)


def _as_step(history: History, case: CaseId, change: Change) -> Step:
    base, commit = (history.commits[each].hash for each in (change.base, change.commit))
    return Step(case, base, commit, change.status, change.before, change.after, change.ratio, change.low, change.high)


def _as_change(history: History, series: Series, drift: Step) -> Change:
    since, commit, after = history.index[drift.previous], history.index[drift.commit], drift.measured_after
    figures = drift.before, after, ratio_of(drift.before, after)
    basis: Basis = "measured again" if drift.status == "confirmed" else "fitted"
    span = history.span(since, commit)
    return Change(
        *series, since, commit, *figures, drift.status, drift.low, drift.high, span, is_drift=True, basis=basis
    )
