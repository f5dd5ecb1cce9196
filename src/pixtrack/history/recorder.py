"""Measures one commit against each case's anchor, and stores it."""

import datetime
import itertools
import math
import statistics
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from pixtrack.asvlink.builds import Builds
from pixtrack.asvlink.machines import this_cpu
from pixtrack.asvlink.store import Store
from pixtrack.errors import BuildError, stop_if_disk_is_full
from pixtrack.model.case import Case
from pixtrack.model.context import Context, package_key
from pixtrack.model.result import Result
from pixtrack.paired import discovery, stats
from pixtrack.paired.engine import OnPair, Rounds
from pixtrack.paired.trial import Trial
from pixtrack.paired.turns import PAIR_SECONDS
from pixtrack.storage.ledger import Anchor, Cost, Ledger, Reading, Session
from pixtrack.vcs import git

FEWEST_PAIRS, STEADY_PAIRS, MOST_PAIRS = 5, 10, 60
STEADY_ERROR = 0.005
ANCHOR_PROCESSES = 3
SPARE_ANCHORS = 3


@dataclass(frozen=True)
class _Measurement:
    """`anchor` is None for a returned value, and for a case that did not run."""

    trial: Trial
    anchor: Anchor | None = None

    def reading(self) -> Reading:
        trial, commit = self.trial, self.anchor.commit if self.anchor else None
        return Reading(trial.case.id, tuple(trial.head.values), commit, tuple(trial.base.values))

    def result(self) -> Result:
        trial, anchor = self.trial, self.anchor
        if trial.head.problem:
            return Result(math.nan if trial.head.problem.skipped else None)
        if not anchor:
            return Result(trial.head.values[0])
        if not trial.typical:
            return Result(anchor.seconds, 0.0, [anchor.seconds])
        samples = [anchor.seconds * math.exp(each) for each in trial.typical]
        return Result(
            anchor.seconds * math.exp(stats.center(trial.typical)), stats.standard_error(trial.typical), samples
        )


def is_steady(trial: Trial) -> bool:
    precise = trial.pairs >= STEADY_PAIRS and stats.standard_error(trial.typical) <= STEADY_ERROR
    return precise or trial.pairs >= MOST_PAIRS


class Recorder:
    """`budget` is the time for one commit, after which no case gets more than the fewest pairs.

    For a shard, `sharded_at` is the newest commit of its run.
    """

    def __init__(
        self,
        builds: Builds,
        store: Store,
        ledger: Ledger,
        budget: float,
        on_pair: OnPair,
        sharded_at: str | None = None,
    ) -> None:
        self.builds, self.store, self.ledger, self.on_pair = builds, store, ledger, on_pair
        self.budget, self._sharded_at = budget, sharded_at

    def missing(self, commit: str, cases: Sequence[Case], retry_failed: bool = False) -> list[Case]:
        if self.store.is_corrupt(commit):
            return []
        stored = self.store.results.get(commit, {})
        return [case for case in cases if case.id not in stored or (retry_failed and stored[case.id].value is None)]

    def record(self, commit: str, cases: Sequence[Case]) -> list[str]:
        """Returns a message for each failure. The ledger is written first, so a result always has its raw timings."""
        self.ledger.sessions(commit)  # Raises now, not after the measurement, if the file is corrupt.
        try:
            head = self.builds.side(commit)
        except BuildError as error:
            self.store.save(commit, dict.fromkeys(cases, Result(None)))
            return [str(error)]
        values = [Trial(case) for case in cases if not case.timed]
        if values:
            with Rounds(None, head, self.on_pair) as rounds:
                rounds.add_pairs(values)
        measured = self._time(commit, [case for case in cases if case.timed])
        measured += map(_Measurement, values)
        failures = [failure for each in measured if (failure := each.trial.head_failure())]
        stop_if_disk_is_full("\n".join(failures))
        readings = tuple(each.reading() for each in measured if not each.trial.head.problem)
        now = datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds")
        self.ledger.add_session(commit, Session(now, self._context(commit), readings))
        self.store.save(commit, {each.trial.case: each.result() for each in measured})
        ran = (each.trial for each in measured if each.trial.pairs and not each.trial.stopped)
        self.ledger.add_costs(Cost(trial.case.id, round(trial.cost, 4), self._sharded_at) for trial in ran)
        return failures

    def _context(self, commit: str) -> Context:
        packages = discovery.packages(self.builds.side(commit))
        packages.pop(package_key(self.builds.project.conf.project), None)
        return Context(this_cpu(), packages)

    def _time(self, commit: str, cases: Sequence[Case]) -> list[_Measurement]:
        measured: list[_Measurement] = []
        stored = self.ledger.anchors()
        candidates = {case: self._anchors(case, stored.get(case.id)) for case in cases}
        while candidates:
            groups: dict[str, dict[Case, Anchor | None]] = defaultdict(dict)
            for case, anchors in candidates.items():
                anchor = anchors.pop(0) if anchors else None
                groups[anchor.commit if anchor else commit][case] = anchor
            for base, group in groups.items():
                share = self.budget * len(group) / len(cases)
                for trial in self._against(base, commit, list(group), share):
                    if trial.head.problem or not trial.base.problem:
                        measured.append(_Measurement(trial, group[trial.case] or _first_anchor(trial, commit)))
                        del candidates[trial.case]
        used = [each.anchor for each in measured if each.anchor and not each.trial.head.problem]
        if moved := [anchor for anchor in used if anchor != stored.get(anchor.case)]:
            self.ledger.set_anchors(moved)
        return measured

    def _anchors(self, case: Case, usual: Anchor | None) -> list[Anchor]:
        """Should the usual anchor fail, a measured commit takes over at its stored value, so the curve carries on."""
        spares = (
            Anchor(case.id, commit, result.value)
            for commit in self.store.newest_first()
            if (result := self.store.results[commit].get(case.id)) and result.value and result.value > 0
        )
        return [*filter(None, [usual]), *itertools.islice((spare for spare in spares if spare != usual), SPARE_ANCHORS)]

    def _against(self, base: str, commit: str, cases: list[Case], budget: float) -> list[Trial]:
        """Nothing, if `base` is gone or no longer builds."""
        trials = [Trial(case) for case in cases]
        if base == commit:
            with Rounds(None, self.builds.side(commit), self.on_pair) as rounds:
                _add_pairs(rounds, trials, ANCHOR_PROCESSES)
            return trials
        if not git.find(self.builds.project.repo_dir, base):
            return []
        try:
            sides = self.builds.side(base), self.builds.side(commit)
        except BuildError:
            return []
        deadline = time.monotonic() + budget
        pair_seconds = min(budget / (FEWEST_PAIRS * len(cases)), PAIR_SECONDS)
        with Rounds(*sides, self.on_pair, pair_seconds) as rounds:
            _add_pairs(rounds, trials, FEWEST_PAIRS)
            while (due := [t for t in trials if not t.stopped and not is_steady(t)]) and time.monotonic() < deadline:
                rounds.add_pairs(due, deadline=deadline, revisit=all(trial.pairs >= STEADY_PAIRS for trial in due))
        return trials


def _add_pairs(rounds: Rounds, trials: list[Trial], count: int) -> None:
    for _ in range(count):
        if due := [trial for trial in trials if not trial.stopped]:
            rounds.add_pairs(due)


def _first_anchor(trial: Trial, commit: str) -> Anchor | None:
    return None if trial.stopped else Anchor(trial.case.id, commit, statistics.median(trial.head.values))
