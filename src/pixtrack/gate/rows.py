"""Sums up what was measured of a case for the reports."""

from pixtrack.model.case import plain_params
from pixtrack.model.comparison import Row
from pixtrack.paired import stats
from pixtrack.paired.compare import Outcome
from pixtrack.paired.judging import middle


def row_of(outcome: Outcome) -> Row:
    trial = outcome.trial
    return Row(
        name=trial.case.name,
        params=plain_params(trial.case.params),
        unit=trial.case.unit,
        timed=trial.case.timed,
        base=middle(trial.base),
        head=middle(trial.head),
        base_spread=stats.spread(trial.base.values),
        head_spread=stats.spread(trial.head.values),
        pairs=trial.pairs,
        threads=max(trial.base.threads, trial.head.threads),
        higher_is_better=trial.case.higher_is_better,
        threshold=trial.case.threshold and round(100 * trial.case.threshold, 9),
        **vars(outcome.judgement),
    )
