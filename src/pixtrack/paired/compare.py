"""Spends pairs on the cases that are still undecided."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from pixtrack.model.case import Case
from pixtrack.model.side import Side
from pixtrack.model.verdict import Judgement, Verdict
from pixtrack.paired import stats
from pixtrack.paired.engine import OnPair, Rounds
from pixtrack.paired.judging import EXACT_AFTER, is_exact, judge
from pixtrack.paired.trial import Trial

# With no budget, the time is a multiple of what the first look took, within these bounds. Only a case that seems to
# be slower is worth the overtime.
_USUAL, _OVERTIME = 1.1, 2.1
_SHORTEST_BUDGET, _LONGEST_BUDGET = 15.0, 140.0


@dataclass(frozen=True)
class Outcome:
    """What was measured of a case, and what that shows."""

    trial: Trial
    judgement: Judgement


class AddPairs(Protocol):
    """Measures each trial once more, as `Rounds.add_pairs` does."""

    def __call__(self, trials: Sequence[Trial], *, deadline: float, revisit: bool) -> None: ...


def decide(
    trials: Sequence[Trial],
    add_pairs: AddPairs,
    threshold: float,
    budget: float | None,
    longest: float = _LONGEST_BUDGET,
    share: float = 1,
) -> list[Judgement]:
    """The stopping rule. Every case gets one pair and, unless `budget` says otherwise, reaches its first look.

    Without a budget, the later looks end `longest` seconds after the start, at the latest.
    Trials that are one part of a report may spend only their `share` of its false alarms.
    """

    def needs_statistics(trial: Trial) -> bool:
        return not trial.stopped and not is_exact(trial)

    def bring(active: Sequence[Trial], pairs: int, deadline: float, revisit: bool = False) -> None:
        while (due := [t for t in active if t.pairs < pairs and needs_statistics(t)]) and time.monotonic() < deadline:
            add_pairs(due, deadline=deadline, revisit=revisit)

    def judged(trial: Trial) -> Judgement:
        return judge(trial, threshold, plan.alpha(trial.pairs))

    started = time.monotonic()
    deadline = math.inf if budget is None else started + budget
    bring(trials, 1, math.inf)
    bring(trials, EXACT_AFTER, deadline)
    active = list(filter(needs_statistics, trials))
    plan = stats.plan(math.ceil(max(len(active), 1) / share))
    bring(active, plan.looks[0], deadline)
    usual = overtime = deadline
    if budget is None:
        first = max(time.monotonic() - started, _SHORTEST_BUDGET / _USUAL)
        usual, overtime = (started + min(multiple * first, longest) for multiple in (_USUAL, _OVERTIME))
    for look in plan.looks[1:]:
        active = [trial for trial in active if judged(trial).verdict is Verdict.INCONCLUSIVE]
        bring(active, look, usual, revisit=True)
        if time.monotonic() >= usual:
            active = [trial for trial in active if _seems_slower(trial, threshold)]
            bring(active, look, overtime, revisit=True)
    return list(map(judged, trials))


def _seems_slower(trial: Trial, threshold: float) -> bool:
    return not trial.typical or stats.center(trial.typical) >= math.log1p(threshold) * 0.8


def compare(
    base: Side,
    head: Side,
    cases: Sequence[Case],
    threshold: float,
    budget: float | None,
    on_pair: OnPair,
    longest: float = _LONGEST_BUDGET,
    share: float = 1,
) -> list[Outcome]:
    trials = [Trial(case) for case in cases]
    with Rounds(base, head, on_pair) as rounds:
        return list(map(Outcome, trials, decide(trials, rounds.add_pairs, threshold, budget, longest, share)))
