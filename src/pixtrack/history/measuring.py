"""The part of recording that needs builds, and so may run on another machine. It stores nothing."""

import math
import statistics
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

from pixtrack.asvlink.builds import Builds
from pixtrack.asvlink.machines import this_cpu
from pixtrack.cluster.tasks import Host
from pixtrack.errors import BuildError, stop_if_disk_is_full
from pixtrack.model.case import Case, CaseId
from pixtrack.model.context import Context, package_key
from pixtrack.model.result import Result
from pixtrack.model.verdict import Judgement, Verdict
from pixtrack.paired import discovery, stats
from pixtrack.paired.compare import Outcome, compare
from pixtrack.paired.engine import Rounds
from pixtrack.paired.trial import Trial
from pixtrack.paired.turns import PAIR_SECONDS
from pixtrack.reach.selection import are_the_same
from pixtrack.storage.ledger import METHOD, Anchor, Reading
from pixtrack.vcs import git

FEWEST_PAIRS, STEADY_PAIRS, MOST_PAIRS = 5, 10, 60
STEADY_ERROR = 0.005
ANCHOR_PROCESSES = 3
_PROBE_ERRORS = 10  # standard errors of a probe, in the step that it helps to find
_FEWEST_PROBE_PAIRS, _LEAST_NOISE = 2, 0.02


@dataclass(frozen=True)
class Probe:
    """How to measure a commit that only has to be placed on one side of a known step."""

    pairs: int
    by_mean: bool  # for a step in a few slow calls, which the typical call does not show

    @classmethod
    def for_step(cls, ends: Outcome, effort: int = 1) -> Self:
        """The step's size and noise say how many pairs it needs. `effort` multiplies those."""
        trial, ratio = ends.trial, ends.judgement.ratio
        if not trial.case.timed or not ratio:
            return cls(1, False)
        by_mean = _is_in_the_mean(ends)
        noise = max(stats.deviation(trial.mean if by_mean else trial.typical), _LEAST_NOISE)
        pairs = math.ceil((_PROBE_ERRORS * noise / math.log(ratio)) ** 2)
        return cls(min(effort * max(pairs, _FEWEST_PROBE_PAIRS), MOST_PAIRS), by_mean)


def _is_in_the_mean(ends: Outcome) -> bool:
    typical, ratio = ends.trial.typical, ends.judgement.ratio
    return bool(typical and ratio and stats.center(typical) / math.log(ratio) < 0.5)


@dataclass(frozen=True)
class Measurement:
    """`anchor` is None for a case that did not run, and for a returned value that counts as it is."""

    trial: Trial
    anchor: Anchor | None = None

    @property
    def is_first(self) -> bool:
        """Whether it is its own anchor."""
        return bool(self.anchor and not self.trial.base.values and not self.trial.head.problem)

    def reading(self) -> Reading:
        trial, commit = self.trial, self.anchor.commit if self.anchor else None
        return Reading(trial.case.id, tuple(trial.head.values), commit, tuple(trial.base.values))

    def result(self) -> Result:
        trial, anchor = self.trial, self.anchor
        if trial.head.problem:
            return Result(math.nan if trial.head.problem.skipped else None)
        if not trial.case.timed or not anchor:
            scale = anchor.seconds / trial.base.values[0] if anchor and 0 < trial.base.values[0] < math.inf else 1
            return Result(trial.head.values[0] * scale)
        if not trial.typical:
            return Result(anchor.seconds, 0.0, [anchor.seconds])
        samples = [anchor.seconds * math.exp(each) for each in trial.typical]
        return Result(
            anchor.seconds * math.exp(stats.center(trial.typical)), stats.standard_error(trial.typical), samples
        )


@dataclass(frozen=True)
class Recording:
    measurements: list[Measurement]
    context: Context

    def failures(self) -> list[str]:
        return [failure for each in self.measurements if (failure := each.trial.head_failure())]


def is_steady(trial: Trial) -> bool:
    precise = trial.pairs >= STEADY_PAIRS and stats.standard_error(trial.typical) <= STEADY_ERROR
    return precise or trial.pairs >= MOST_PAIRS


def record(
    host: Host, commit: str, anchors: Mapping[Case, Sequence[Anchor]], budget: float, probes: Mapping[CaseId, Probe]
) -> Recording | BuildError:
    """Each case against the first of its `anchors` that runs. After `budget`, none gets more than the fewest pairs."""
    builds = host.builds
    try:
        builds.side(commit)
    except BuildError as error:
        return error
    measurements = []
    untried = {case: list(each) for case, each in anchors.items()}
    timed = sum(case.timed for case in anchors)
    while untried:
        groups: dict[tuple[str, bool], dict[Case, Anchor | None]] = defaultdict(dict)
        for case, candidates in untried.items():
            anchor = candidates.pop(0) if candidates else None
            groups[anchor.commit if anchor else commit, case.timed][case] = anchor
        for (base, _), group in groups.items():
            share = budget * len(group) / max(timed, 1)
            for trial in _against(host, base, commit, list(group), share, probes):
                if trial.head.problem or not trial.base.problem:
                    measurements.append(Measurement(trial, group[trial.case] or _first_anchor(trial, commit)))
                    del untried[trial.case]
    recording = Recording(measurements, context_of(builds, commit))
    stop_if_disk_is_full("\n".join(recording.failures()))
    return recording


def context_of(builds: Builds, commit: str) -> Context:
    packages = discovery.packages(builds.side(commit))
    packages.pop(package_key(builds.project.conf.project), None)
    return Context(this_cpu(), packages)


def ends(outcomes: Iterable[Outcome], base: str, context: Context) -> tuple[Recording, Recording]:
    """A direct comparison as the two points of a curve, whose anchor is the commit `base`."""
    first, last = [], []
    for each in outcomes:
        alone = Trial(each.trial.case, head=each.trial.base)
        first.append(Measurement(alone, anchor := _first_anchor(alone, base)))
        last.append(Measurement(_by_mean(each.trial) if _is_in_the_mean(each) else each.trial, anchor))
    return Recording(first, context), Recording(last, context)


def _by_mean(trial: Trial) -> Trial:
    return replace(trial, typical=trial.mean)


def _against(
    host: Host, base: str, commit: str, cases: list[Case], budget: float, probes: Mapping[CaseId, Probe]
) -> list[Trial]:
    """The cases are all timed, or none is. Nothing, if `base` is gone or no longer builds."""
    builds, on_pair = host.builds, host.on_pair
    trials, timed = [Trial(case) for case in cases], cases[0].timed
    if base == commit:
        with Rounds(None, builds.side(commit), on_pair) as rounds:
            _add_pairs(rounds, trials, ANCHOR_PROCESSES if timed else 1)
        return trials
    if not git.find(builds.project.repo_dir, base):
        return []
    try:
        sides = builds.side(base), builds.side(commit)
    except BuildError:
        return []
    if probes:
        with Rounds(*sides, on_pair) as rounds:
            while due := [t for t in trials if not t.stopped and t.pairs < probes[t.case.id].pairs]:
                rounds.add_pairs(due)
        return [_by_mean(trial) if probes[trial.case.id].by_mean else trial for trial in trials]
    deadline = time.monotonic() + budget if timed else 0
    pair_seconds = min(budget / (FEWEST_PAIRS * len(cases)), PAIR_SECONDS)
    with Rounds(*sides, on_pair, pair_seconds) as rounds:
        _add_pairs(rounds, trials, FEWEST_PAIRS if timed else 1)
        while time.monotonic() < deadline and (due := [t for t in trials if not t.stopped and not is_steady(t)]):
            rounds.add_pairs(due, deadline=deadline, revisit=all(trial.pairs >= STEADY_PAIRS for trial in due))
    return trials


def _add_pairs(rounds: Rounds, trials: list[Trial], count: int) -> None:
    for _ in range(count):
        if due := [trial for trial in trials if not trial.stopped]:
            rounds.add_pairs(due)


def _first_anchor(trial: Trial, commit: str) -> Anchor | None:
    if trial.stopped or not trial.case.timed:
        return None
    return Anchor(trial.case.id, commit, statistics.median(trial.head.values), METHOD)


def judge(
    host: Host,
    commits: tuple[str, str],
    cases: Sequence[Case],
    threshold: float,
    longest: float,
    share: float,
) -> list[Judgement] | BuildError:
    """The direct comparison of two commits."""
    try:
        base, head = map(host.builds.side, commits)
    except BuildError as error:
        return error
    if are_the_same(base, head):
        return [Judgement(Verdict.UNREACHED)] * len(cases)
    return [each.judgement for each in compare(base, head, cases, threshold, None, host.on_pair, longest, share)]
