"""Adds to each regression how much of it is left."""

import collections
import dataclasses

from pixtrack.model.curve import remainder_of
from pixtrack.site.content import Change, History, Series


def with_remainders(history: History) -> History:
    """Where several branches hold a regression, the one that has the most of it left counts."""
    real: dict[Series, list[Change]] = collections.defaultdict(list)
    for change in *history.changes, *history.drifts:
        if change.status != "noise" or change.cause:
            real[change.series].append(change)

    def completed(change: Change) -> Change:
        if not change.is_worse or change.status == "noise" or change.cause:
            return change
        found = []
        for branch in history.branches.values():
            if change.commit in branch:
                levels = {each.commit: each.after for each in real[change.series] if each.commit in branch}
                curve = history.curve(change.series, branch)
                found.append(remainder_of(curve, change.commit, change.before, change.after, levels))
        return dataclasses.replace(change, remainder=max(found, key=lambda each: each.value, default=None))

    changes, drifts = (list(map(completed, each)) for each in (history.changes, history.drifts))
    return dataclasses.replace(history, changes=changes, drifts=drifts)
