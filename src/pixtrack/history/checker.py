"""Measures each suspected step again, and narrows a real one down to its commit."""

import functools
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence

from pixtrack.cluster.tasks import Task
from pixtrack.errors import BuildError
from pixtrack.history import measuring
from pixtrack.history.recorder import Recorder
from pixtrack.history.suspects import Suspect, suspects
from pixtrack.model.case import Case
from pixtrack.model.context import Context
from pixtrack.model.step import Status, Step, StepId, narrowest
from pixtrack.model.verdict import Judgement, Verdict
from pixtrack.vcs import git


class Checker:
    """All its state is in the results and the ledger, so an interrupted check carries on where it stopped."""

    def __init__(self, recorder: Recorder, cases: Sequence[Case], threshold: float, say: Callable[[str], None]) -> None:
        self._recorder, self._ledger, self._project = recorder, recorder.ledger, recorder.project
        self._cases, self._threshold, self._say = cases, threshold, say

    def check(self, tips: Sequence[str], retry_unchecked: bool) -> list[Step]:
        """Along the history of each tip. Returns the newly checked steps."""
        earlier = self._ledger.steps()
        repo, paths = self._project.repo_dir, self._project.settings.library
        stale = {step.id for step in earlier if retry_unchecked and step.status == "unchecked"}
        for tip in tips:
            line, library = git.first_parents(repo, tip), set(git.first_parents(repo, tip, paths))
            while self._advance(line, library, stale):
                pass
        return [step for step in narrowest(self._ledger.steps()) if step not in earlier]

    def _advance(self, line: list[str], library: set[str], stale: set[StepId]) -> bool:
        """Confirms before it bisects, since bisecting noise would cost many builds."""
        steps = self._ledger.steps()
        judged = {step.id for step in steps} - stale
        real = {(s.case, commit) for s in steps if s.status == "confirmed" for commit in (*s.between, s.commit)}
        to_confirm: dict[tuple[str, str], list[Suspect]] = defaultdict(list)
        to_measure: dict[str, set[str]] = defaultdict(set)
        for suspect in suspects(line, library, self._recorder.store.results, self._cases, self._threshold):
            untried = [commit for commit in suspect.between if self._recorder.missing(commit, [suspect.case])]
            if untried and (suspect.case.id, suspect.commit) in real:
                to_measure[untried[len(untried) // 2]].add(suspect.case.name)
            elif StepId(suspect.case.id, suspect.previous, suspect.commit) not in judged:
                to_confirm[suspect.previous, suspect.commit].append(suspect)
        for (_, commit), group in to_confirm.items():
            self._say(f"Checking {len(group)} suspected at {git.commit(self._project.repo_dir, commit)}")
        for group, judgements in self.measure_again(to_confirm):
            checked = list(map(self._step, group, judgements))
            self._ledger.add_steps(checked)
            stale -= {step.id for step in checked}
        pending = {}
        for commit, names in to_measure.items():
            self._say(f"Bisecting: {git.commit(self._project.repo_dir, commit)}")
            pending[commit] = self._recorder.missing(commit, [case for case in self._cases if case.name in names])
        for recorded in self._recorder.record(pending):
            for problem in recorded.problems:
                self._say(f"Stepping over {recorded.commit[:8]}: {problem}")
        return bool(to_confirm or to_measure)

    def measure_again(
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
        old, new = (self._context(suspect.case, commit) for commit in (suspect.previous, suspect.commit))
        cause = old.differences(new) if old and new and status != "confirmed" else []
        figures = suspect.before, suspect.after, judgement.ratio, judgement.low, judgement.high
        return Step(suspect.case.id, suspect.previous, suspect.commit, status, *figures, suspect.between, tuple(cause))

    def _context(self, case: Case, commit: str) -> Context | None:
        sessions = reversed(self._ledger.sessions(commit))
        return next((each.context for each in sessions if any(r.case == case.id for r in each.readings)), None)


def status_of(suspect: Suspect, judgement: Judgement) -> Status:
    """A step is noise if there is no change, or if the change that remains possible is smaller than the one seen."""
    if judgement.verdict.is_change:
        return "confirmed"
    if judgement.verdict is Verdict.UNCHANGED and not judgement.note:
        return "noise"
    low, high = judgement.low, judgement.high
    if judgement.verdict is not Verdict.INCONCLUSIVE or low is None or high is None or suspect.before <= 0:
        return "unchecked"
    return "unchecked" if low <= suspect.after / suspect.before <= high else "noise"
