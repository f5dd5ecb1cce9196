"""Finds a history's changes: its steps, its drifts, and what has become of each regression."""

import dataclasses
import math
from collections.abc import Mapping

from pixtrack.asvlink.regressions import RegressionFilter
from pixtrack.history import drifts
from pixtrack.history.levels import fitted_steps
from pixtrack.model.acceptance import accepted_reason
from pixtrack.model.case import CaseId
from pixtrack.model.curve import Curve
from pixtrack.model.result import SourceId
from pixtrack.model.step import Step
from pixtrack.publishing.loading import LedgerSummary
from pixtrack.site.content import Change, History, Series
from pixtrack.storage.acceptances import Acceptances


def with_changes(
    history: History,
    ledgers: Mapping[SourceId, LedgerSummary],
    wanted: RegressionFilter,
    acceptances: Mapping[str, Acceptances],
) -> History:
    """`acceptances` are by branch."""
    finder = _Finder(history, wanted, acceptances)
    by_source = [ledgers[SourceId(source.machine, source.env)] for source in history.sources]
    changes = [each for series in history.all_series() for each in finder.changes(series, by_source[series.source])]
    return dataclasses.replace(history, changes=changes)


class _Finder:
    def __init__(self, history: History, wanted: RegressionFilter, acceptances: Mapping[str, Acceptances]) -> None:
        self._history, self._wanted, self._acceptances = history, wanted, acceptances
        self._places = {
            name: {history.commits[each].hash: each for each in on} for name, on in history.branches.items()
        }

    def changes(self, series: Series, ledger: LedgerSummary) -> list[Change]:
        case = self._history.case_id(series)
        curves = {name: self._history.curve(series, branch) for name, branch in self._history.branches.items()}
        steps = list(filter(self._is_wanted, self._steps(series, case, ledger, curves)))
        found = self._with_drifts(series, case, ledger, curves, steps)
        return [self._with_outcome(each, found, curves) if each.is_regression else each for each in found]

    def _is_wanted(self, change: Change) -> bool:
        step = change.step
        return self._wanted.shows(step.case, step.previous, step.commit, step.measured_ratio)

    def _placed(self, series: Series, step: Step, *, is_drift: bool = False, is_fitted: bool = False) -> Change:
        history = self._history
        base, commit = history.index[step.previous], history.index[step.commit]
        return Change(
            step,
            is_drift,
            series=series,
            base=base,
            commit=commit,
            higher_is_better=history.benchmarks[series.name].higher_is_better,
            span=history.span(base, commit) if is_drift or is_fitted else len(step.between) + 1,
            is_fitted=is_fitted,
        )

    def _steps(self, series: Series, case: CaseId, ledger: LedgerSummary, curves: Mapping[str, Curve]) -> list[Change]:
        """The checked steps, and those of a fit that no checked one covers. Each once, though branches share it."""
        history = self._history
        known = [
            dataclasses.replace(self._placed(series, step), explanation=ledger.explanations.get(step.id))
            for step in ledger.steps.get(case, [])
            if step.previous in history.index
            and any(step.commit in places for places in self._places.values())
            and math.isfinite(step.before + step.after)  # If not, it is shown as a failure.
        ]

        def overlap(one: Change, other: Change) -> bool:
            return (
                one.base < other.commit
                and other.base < one.commit
                and bool(history.branch_with(one.commit, other.commit))
            )

        for branch, curve in curves.items():
            limits = self._wanted.threshold(case, branch), history.benchmarks[series.name].tolerance
            fitted = []
            for step in fitted_steps(case, curve, *limits):
                cause = history.sources[series.source].differences(
                    history.index[step.previous], history.index[step.commit]
                )
                fitted.append(self._placed(series, dataclasses.replace(step, cause=tuple(cause)), is_fitted=True))
            known += [
                each for each in filter(self._is_wanted, fitted) if not any(overlap(each, other) for other in known)
            ]
        return known

    def _with_drifts(
        self, series: Series, case: CaseId, ledger: LedgerSummary, curves: Mapping[str, Curve], steps: list[Change]
    ) -> list[Change]:
        """Those that `pixtrack run` confirmed, and those that stand out unchecked. They replace the steps in them."""
        benchmark, kept = self._history.benchmarks[series.name], steps
        found: list[Change] = []
        for branch, curve in curves.items():
            limits = self._wanted.threshold(case, branch), benchmark.tolerance, drifts.WORTH_SHOWING
            suspected = drifts.suspected(
                case, curve, [each.step for each in steps], *limits, higher_is_better=benchmark.higher_is_better
            )
            places = self._places[branch]
            for drift in drifts.current(ledger.drifts.get(case, []), suspected, places):
                change = self._placed(series, drift, is_drift=True, is_fitted=drift.status != "confirmed")
                if change not in found and self._is_wanted(change):
                    found.append(change)
                    kept = [
                        each
                        for each in kept
                        if each.step.package or not drifts.absorbs(drift, each.step, curve, places)
                    ]
        return kept + found

    def _with_outcome(self, change: Change, others: list[Change], curves: Mapping[str, Curve]) -> Change:
        """Where several branches hold a regression, the one that has the most of it left counts."""
        step = change.step
        branches = [name for name, places in self._places.items() if step.commit in places]
        left = {on: step.remainder((each.step for each in others), curves[on], self._places[on]) for on in branches}
        branch, remainder = max(left.items(), key=lambda each: abs(each[1].value - step.before))
        fixed_by = None if remainder.fixed_at is None else self._history.commits[remainder.fixed_at].hash
        reason = None
        if not change.is_drift and branches[0] in self._acceptances:  # An acceptance is for one change, not for many.
            covering = self._acceptances[branches[0]].covering(step.previous, step.commit)
            reason = accepted_reason(covering, step.case, step.worsening(change.higher_is_better))
        return dataclasses.replace(change, remainder=remainder, branch=branch, fixed_by=fixed_by, accepted=reason)
