"""Measures each suspected step or drift again, and bisects a real step down to its commit."""

import functools
import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence

from pixtrack.cluster.tasks import Task
from pixtrack.errors import BuildError
from pixtrack.history import carrying, drifts, measuring
from pixtrack.history.recorder import Recorder
from pixtrack.history.suspects import Suspect, suspects
from pixtrack.model.case import Case, CaseId
from pixtrack.model.curve import curve_of
from pixtrack.model.step import Status, Step, StepId
from pixtrack.model.verdict import Judgement, Verdict
from pixtrack.vcs import git

_MOST_DRIFT_CHECKS = 5  # in one run, since each may take two builds. The largest drifts come first.


class Checker:
    """All its state is in the results and the ledger, so an interrupted check carries on where it stopped.

    A `line` is a branch's commits, oldest first. `threshold` is a fraction, for the cases that have none of their own.
    With `traces`, a probe is not timed if the case reaches nothing that has changed since the step's first side.
    """

    def __init__(
        self,
        recorder: Recorder,
        cases: Sequence[Case],
        threshold: float,
        say: Callable[[str], None],
        *,
        retry_unchecked: bool = False,
        bisects: bool = True,
        traces: bool = False,
    ) -> None:
        self._recorder, self._ledger, self._repo = recorder, recorder.ledger, recorder.project.repo_dir
        self._cases, self._threshold, self._say = cases, threshold, say
        self._retry_unchecked, self._bisects, self._traces = retry_unchecked, bisects, traces
        self._stale = {step.id for step in self._ledger.steps() if retry_unchecked and step.status == "unchecked"}

    def check_steps(self, line: Sequence[str], library: Collection[str]) -> None:
        """`library` has the commits that can have changed a result."""
        while self.advance(line, library):
            pass
        carrying.follow_measurements(self._recorder, line, self._cases)

    def check_drifts(self, line: Sequence[str]) -> None:
        """Compares the two ends of each suspected drift. The steps along `line` have been checked."""
        places, steps = {commit: place for place, commit in enumerate(line)}, self._ledger.steps()
        known = [each for each in self._ledger.drifts() if not (self._retry_unchecked and each.status == "unchecked")]
        by_ends: dict[tuple[str, str], list[Suspect]] = defaultdict(list)
        results = self._recorder.measured()
        for case in self._cases:
            curve, threshold = curve_of(case.id, line, results), case.threshold_or(self._threshold)
            limits = threshold, case.tolerance, drifts.WORTH_CHECKING
            for new in drifts.suspected(case.id, curve, steps, *limits, higher_is_better=case.higher_is_better):
                if not any(drifts.overlap(new, old, places) and _same_size(new, old, threshold) for old in known):
                    suspect = Suspect(case, new.previous, new.commit, new.before, new.after, ())
                    by_ends[new.previous, new.commit].append(suspect)
        largest = sorted(by_ends, key=lambda ends: -max(abs(math.log(s.after / s.before)) for s in by_ends[ends]))
        chosen = {ends: by_ends[ends] for ends in largest[:_MOST_DRIFT_CHECKS]}
        for (since, commit), group in chosen.items():
            self._say(f"Checking {len(group)} suspected of drifting from {since[:8]} to {commit[:8]}")
        for group, judgements in self._measure_again(chosen):
            self._ledger.add_drifts(map(_drift, group, judgements))

    def advance(self, line: Sequence[str], library: Collection[str]) -> bool:
        """Takes each suspected step one probe or one comparison further. Returns whether there was any to take.

        It confirms before it bisects, since bisecting noise would cost many builds.
        """
        steps = [step for step in self._ledger.steps() if step.id not in self._stale and not step.package]
        judged, results = {step.id: step.status for step in steps}, self._recorder.measured()
        confirmed: dict[CaseId, list[Step]] = defaultdict(list)
        for step in steps:
            if step.status == "confirmed":
                confirmed[step.case].append(step)
        to_confirm: dict[tuple[str, str], list[Suspect]] = defaultdict(list)
        to_measure: dict[str, set[str]] = defaultdict(set)
        bases, upgrades, carried = {}, self._recorder.upgrades(), self._recorder.carried
        for suspect in suspects(line, library, results, self._cases, self._threshold, upgrades, carried):
            untried = [commit for commit in suspect.between if self._recorder.unmeasured(commit, [suspect.case])]
            status = judged.get(StepId(suspect.case.id, suspect.previous, suspect.commit))
            if untried and _is_worth_bisecting(suspect, status, confirmed[suspect.case.id]):
                if self._bisects:
                    to_measure[probe := self._probe(suspect, untried)].add(suspect.case.name)
                    bases[probe] = suspect.previous
            elif not status:
                to_confirm[suspect.previous, suspect.commit].append(suspect)
        for (_, commit), group in to_confirm.items():
            self._say(f"Checking {len(group)} suspected at {git.commit(self._repo, commit)}")
        for group, judgements in self._measure_again(to_confirm):
            checked = list(map(self._step, group, judgements))
            self._ledger.add_steps(checked)
            self._stale -= {step.id for step in checked}
        pending = {}
        for commit, names in to_measure.items():
            self._say(f"Bisecting: {git.commit(self._repo, commit)}")
            pending[commit] = self._recorder.unmeasured(commit, [case for case in self._cases if case.name in names])
        for recorded in carrying.record(self._recorder, pending, bases if self._traces else {}):
            for problem in recorded.problems:
                self._say(f"Stepping over {recorded.commit[:8]}: {problem}")
        return bool(to_confirm or to_measure)

    def _probe(self, suspect: Suspect, untried: Sequence[str]) -> str:
        """The last carried value is the likeliest to be the step's first side, unless one has just proved wrong."""
        case = suspect.case.id
        carried = [commit for commit in untried if case in self._recorder.carried(commit)]
        is_trusted = carried and case not in self._recorder.carry_rows(suspect.commit)
        return carried[-1] if is_trusted else untried[len(untried) // 2]

    def _measure_again(
        self, groups: Mapping[tuple[str, str], list[Suspect]]
    ) -> Iterator[tuple[list[Suspect], list[Judgement]]]:
        """Compares each two commits directly. Yields some suspects of one group at a time, as their verdicts arrive."""
        recorder, tasks = self._recorder, {}
        for commits, group in groups.items():
            by_case = {suspect.case: suspect for suspect in group}
            # As few tasks as may be, since each that goes to another machine can cost two builds.
            for cpu, cases in recorder.parts(list(by_case), whole_benchmarks=False, concurrent=math.inf):
                work = functools.partial(
                    measuring.judge,
                    commits=commits,
                    cases=cases,
                    threshold=self._threshold,
                    longest=recorder.budget,
                    share=len(cases) / len(group),
                )
                task = Task(work, frozenset(commits), weight=recorder.machines.weight(cases), cpu=cpu)
                tasks[task] = [by_case[case] for case in cases]
        for task, judgements in recorder.machines.run(list(tasks)):
            if isinstance(judgements, BuildError):
                self._say(str(judgements))
                judgements = [Judgement(Verdict.FAILED)] * len(tasks[task])
            yield tasks[task], judgements

    def _step(self, suspect: Suspect, judgement: Judgement) -> Step:
        status = status_of(suspect, judgement)
        old, new = (
            self._recorder.contexts(commit).get(suspect.case.id) for commit in (suspect.previous, suspect.commit)
        )
        cause = old.differences(new) if old and new and status != "confirmed" else []
        figures = suspect.before, suspect.after, judgement.ratio, judgement.low, judgement.high
        return Step(suspect.case.id, suspect.previous, suspect.commit, status, *figures, suspect.between, tuple(cause))


def _is_worth_bisecting(suspect: Suspect, status: Status | None, confirmed: Sequence[Step]) -> bool:
    """The larger part of a confirmed step is taken to be real. A smaller part may be a probe's noise."""
    around = [abs(step.after - step.before) for step in confirmed if suspect.commit in (*step.between, step.commit)]
    if not around or status == "noise":
        return False
    return status is not None or 2 * abs(suspect.after - suspect.before) >= min(around)


def _drift(suspect: Suspect, judgement: Judgement) -> Step:
    status = "noise" if judgement.verdict is Verdict.FASTER else status_of(suspect, judgement)
    figures = suspect.before, suspect.after, judgement.ratio, judgement.low, judgement.high
    return Step(suspect.case.id, suspect.previous, suspect.commit, status, *figures)


def _same_size(new: Step, old: Step, threshold: float) -> bool:
    """Scatter moves a drift's ends a little with each new point, which is no reason to measure again."""
    return math.isclose(new.after * old.before, old.after * new.before, rel_tol=threshold / 3)


def status_of(suspect: Suspect, judgement: Judgement) -> Status:
    """A step is noise if there is no change, or if the change that remains possible is smaller than the one seen.

    Commits that leave the library alone are blamed only for a change that is shown.
    """
    if judgement.verdict.is_change:
        return "confirmed"
    if judgement.verdict in (Verdict.UNCHANGED, Verdict.UNREACHED):
        return "noise"
    if judgement.verdict is Verdict.INCONCLUSIVE and not suspect.spans_library:
        return "noise"
    low, high = judgement.low, judgement.high
    if judgement.verdict is not Verdict.INCONCLUSIVE or low is None or high is None or suspect.before <= 0:
        return "unchecked"
    return "unchecked" if low <= suspect.after / suspect.before <= high else "noise"
