"""Spends pairs on the cases that are still undecided."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Generic, Protocol, TypeVar

from pixtrack.model.case import Case, plain_params, worsening
from pixtrack.model.comparison import Row
from pixtrack.model.side import Side
from pixtrack.model.verdict import Judgement, Verdict
from pixtrack.paired import stats
from pixtrack.paired.engine import OnPair, Rounds
from pixtrack.paired.judging import EXACT_AFTER, is_exact, judge, middle
from pixtrack.paired.trial import Trial

# With no budget, the time is a multiple of what the first look took, within these bounds. A run that would leave many
# cases undecided goes on for longer, and one that seems to be slower is worth the overtime.
_USUAL, _EXTENDED, _OVERTIME = 1.15, 1.75, 3.5
_SHORTEST_BUDGET, _LONGEST_BUDGET = 15.0, 170.0
_FEW_UNDECIDED = 0.075  # of the cases
# A budget too short for any verdict must not pass a plain regression. So many such cases may overrun it, for so long.
_FAR_SLOWER, _MOST_OVERRUNNING, _LONGEST_OVERRUN = 1.25, 10, 60.0
_FIRST_PAIRS_OVERRUN = 30.0  # One pair of each case shows which those are.

_T = TypeVar("_T")


class Interrupted(KeyboardInterrupt, Generic[_T]):
    """Ctrl-C or SIGTERM, with what had been found `so_far`. Whoever can report that catches it."""

    def __init__(self, so_far: _T) -> None:
        super().__init__()
        self.so_far = so_far


@dataclass(frozen=True)
class Outcome:
    """What was measured of a case, and what that shows."""

    trial: Trial
    judgement: Judgement

    @property
    def worsening(self) -> float | None:
        return worsening(self.judgement.ratio, self.trial.case.higher_is_better)

    def row(self) -> Row:
        trial = self.trial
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
            **vars(self.judgement),
        )


class AddPairs(Protocol):
    """Measures each trial once more, as `Rounds.add_pairs` does."""

    def __call__(self, trials: Sequence[Trial], *, deadline: float, revisit: bool) -> None: ...


class _Doubts:
    """The trials that are still undecided, and what each looks like so far."""

    def __init__(self, trials: Sequence[Trial], add_pairs: AddPairs, threshold: float, plan: stats.Plan) -> None:
        self._add_pairs, self._threshold, self._plan = add_pairs, threshold, plan
        self._open: list[Outcome] = []
        self._review(trials)

    def judgement(self, trial: Trial) -> Judgement:
        return judge(trial, self._threshold, self._plan.alpha(trial.pairs))

    def spend(self, choose: Callable[[list[Outcome]], list[Outcome]], deadline: float) -> None:
        """Gives a round to the undecided trials that `choose` picks, again and again."""
        while (due := [each.trial for each in choose(self._open)]) and time.monotonic() < deadline:
            self._add_pairs(due, deadline=deadline, revisit=all(trial.pairs >= stats.FEWEST_PAIRS for trial in due))
            self._review([each.trial for each in self._open])

    def _review(self, trials: Sequence[Trial]) -> None:
        outcomes = (Outcome(trial, self.judgement(trial)) for trial in trials if _needs_statistics(trial))
        self._open = [each for each in outcomes if not self._is_over(each.trial.pairs, each.judgement.verdict)]

    def _is_over(self, pairs: int, verdict: Verdict) -> bool:
        """Any pair can clear a case, but an alarm counts only at a look."""
        looks = self._plan.looks
        return verdict is Verdict.UNCHANGED or (verdict.is_change and pairs in looks) or pairs >= looks[-1]


def _needs_statistics(trial: Trial) -> bool:
    return not trial.stopped and not is_exact(trial)


def _with_fewer(pairs: int, outcomes: list[Outcome]) -> list[Outcome]:
    return [each for each in outcomes if each.trial.pairs < pairs]


def _if_over(count: float, outcomes: list[Outcome]) -> list[Outcome]:
    return outcomes if len(outcomes) > count else []


def _seeming_slower(ratio: Callable[[float], float], threshold: float, outcomes: list[Outcome]) -> list[Outcome]:
    """Those that seem worse by at least the `ratio` that goes with their threshold."""
    return [
        each
        for each in outcomes
        if each.worsening is None or each.worsening >= ratio(each.trial.case.threshold_or(threshold))
    ]


def decide(
    trials: Sequence[Trial],
    add_pairs: AddPairs,
    threshold: float,
    budget: float | None,
    longest: float | None = None,
    share: float = 1,
) -> list[Judgement]:
    """The stopping rule. Unless `budget` says otherwise, every case gets a verdict or its first look.

    Without a budget, the later looks end `longest` seconds after the start, at the latest. With neither, the cases
    that seem slower may overrun the default limit, which a large or noisy suite has used up before their turn comes.
    Trials that are one part of a report may spend only their `share` of its false alarms.
    """
    started = time.monotonic()
    deadline = math.inf if budget is None else started + budget
    for pairs in range(EXACT_AFTER):
        until = deadline if pairs else deadline + _FIRST_PAIRS_OVERRUN
        if (due := list(filter(_needs_statistics, trials))) and time.monotonic() < until:
            add_pairs(due, deadline=until, revisit=False)
    count = max(sum(map(_needs_statistics, trials)), 1)
    plan = stats.plan(math.ceil(count / share))
    doubts = _Doubts(trials, add_pairs, threshold, plan)
    doubts.spend(partial(_with_fewer, plan.looks[0]), deadline)
    if budget is None:
        first = max(time.monotonic() - started, _SHORTEST_BUDGET / _USUAL)
        limit = _LONGEST_BUDGET if longest is None else longest
        doubts.spend(list, started + min(_USUAL * first, limit))
        doubts.spend(partial(_if_over, max(_FEW_UNDECIDED * count, 1)), started + min(_EXTENDED * first, limit))
        if longest is None:
            limit = max(limit, time.monotonic() - started + _LONGEST_OVERRUN)
        suspects = partial(_seeming_slower, lambda own: 1 + 0.8 * own, threshold)
        doubts.spend(suspects, started + min(_OVERTIME * first, limit))
    else:
        doubts.spend(list, deadline)
        doubts.spend(_overrunning(threshold, plan.looks[1]), time.monotonic() + _LONGEST_OVERRUN)
    return list(map(doubts.judgement, trials))


def _overrunning(threshold: float, pairs: int) -> Callable[[list[Outcome]], list[Outcome]]:
    """Picks the worst few of the cases that seem far slower, and keeps to those until they have so many pairs."""
    chosen: set[int] = set()

    def choose(outcomes: list[Outcome]) -> list[Outcome]:
        far = _with_fewer(pairs, _seeming_slower(lambda own: _FAR_SLOWER + own, threshold, outcomes))
        for each in sorted((each for each in far if each.trial.pairs), key=lambda each: -(each.worsening or 0)):
            if len(chosen) < _MOST_OVERRUNNING:
                chosen.add(id(each.trial))
        return [each for each in far if id(each.trial) in chosen]

    return choose


def compare(
    base: Side,
    head: Side,
    cases: Sequence[Case],
    threshold: float,
    budget: float | None,
    on_pair: OnPair,
    longest: float | None = None,
    share: float = 1,
) -> list[Outcome]:
    """On Ctrl-C it raises `Interrupted`, with the outcomes as they stand."""
    trials = [Trial(case) for case in cases]
    try:
        with Rounds(base, head, on_pair) as rounds:
            return list(map(Outcome, trials, decide(trials, rounds.add_pairs, threshold, budget, longest, share)))
    except KeyboardInterrupt:
        plan = stats.plan(math.ceil(max(sum(map(_needs_statistics, trials)), 1) / share))
        raise Interrupted([Outcome(each, judge(each, threshold, plan.alpha(each.pairs))) for each in trials]) from None
