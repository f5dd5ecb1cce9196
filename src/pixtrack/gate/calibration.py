"""The machine's noise, from one build measured against itself."""

import math
import time
from collections.abc import Sequence

from pixtrack.model.case import plain_params
from pixtrack.model.comparison import Noise
from pixtrack.model.side import Side
from pixtrack.paired import stats
from pixtrack.paired.engine import OnPair, Rounds
from pixtrack.paired.judging import middle
from pixtrack.paired.trial import Trial


def measure_noise(side: Side, trials: Sequence[Trial], budget: float, on_pair: OnPair) -> list[Noise]:
    """Of each trial that runs. All get the pairs of the gate's first look, and within `budget` up to its last."""
    plan = stats.plan(len(trials))
    deadline = time.monotonic() + budget
    with Rounds(side, side, on_pair) as rounds:
        for pair in range(plan.looks[-1]):
            due = [trial for trial in trials if not trial.stopped]
            if due and (pair < plan.looks[0] or time.monotonic() < deadline):
                rounds.add_pairs(due)
    return [_noise(trial, plan.alpha(trial.pairs)) for trial in trials if not trial.stopped]


def _noise(trial: Trial, alpha: float) -> Noise:
    return Noise(
        name=trial.case.name,
        params=plain_params(trial.case.params),
        seconds=middle(trial.head) or 0,
        pairs=trial.pairs,
        unpaired=math.sqrt(2) * (stats.spread(trial.head.values) or 0),
        paired=stats.deviation(trial.typical),
        detectable=math.expm1(stats.detectable(trial.typical, alpha)),
    )
