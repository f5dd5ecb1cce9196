"""Adds what has become of each regression: how much of it is left, and whether it was accepted."""

import dataclasses
from collections.abc import Mapping

from pixtrack.model.acceptance import accepted_reason
from pixtrack.model.curve import Remainder, remainder_of
from pixtrack.site.content import Change, History
from pixtrack.storage.acceptances import Acceptances


def with_outcomes(history: History, acceptances: Mapping[str, Acceptances]) -> History:
    """`acceptances` are by branch."""
    changes = [
        dataclasses.replace(each, remainder=_remainder(history, each), accepted=_reason(history, each, acceptances))
        if each.is_regression
        else each
        for each in history.changes
    ]
    return dataclasses.replace(history, changes=changes)


def _remainder(history: History, change: Change) -> Remainder | None:
    """Where several branches hold a regression, the one that has the most of it left counts."""
    real = [each for each in history.changes_by_series[change.series] if each.status != "noise" or each.cause]
    found = []
    for branch in history.branches.values():
        if change.commit in branch:
            levels = {each.commit: each.after for each in real if each.commit in branch}
            curve = history.curve(change.series, branch)
            found.append(remainder_of(curve, change.commit, change.before, change.after, levels))
    return max(found, key=lambda each: each.value, default=None)


def _reason(history: History, change: Change, acceptances: Mapping[str, Acceptances]) -> str | None:
    """An acceptance is for one change, and a drift is made of many."""
    branch = history.branch_with(change.commit) or ""
    if change.is_drift or branch not in acceptances:
        return None
    covering = acceptances[branch].covering(history.commits[change.base].hash, history.commits[change.commit].hash)
    return accepted_reason(covering, history.case_id(change.series), change.ratio)
