"""Has commits measured against each case's anchor, and stores them."""

import datetime
import functools
import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from pixtrack.asvlink.project import Project
from pixtrack.asvlink.store import Store
from pixtrack.cluster.tasks import Machines, Task
from pixtrack.errors import BuildError
from pixtrack.history import measuring
from pixtrack.history.measuring import Measurement, Probe, Recording
from pixtrack.model.case import Case, CaseId
from pixtrack.model.context import Context
from pixtrack.model.result import Result
from pixtrack.model.step import Step, narrowest
from pixtrack.storage.ledger import METHOD, Anchor, Carry, Cost, Ledger, Reading, Session, carried_from
from pixtrack.vcs import git

FALLBACK_ANCHORS = 3

Pending = Mapping[str, Sequence[Case]]  # by commit


@dataclass(frozen=True)
class Recorded:
    """Some of a commit's cases have been stored. `problems` has a message for each failure."""

    commit: str
    cases: int
    problems: list[str]
    is_carried: bool = False


class Recorder:
    """`budget` is the time for one commit, on all machines together.

    For a shard, `sharded_at` is the newest commit of its run. Given `probes`, a case gets those pairs and no more.
    """

    def __init__(
        self,
        project: Project,
        machines: Machines,
        store: Store,
        ledger: Ledger,
        budget: float,
        sharded_at: str | None = None,
        probes: Mapping[CaseId, Probe] | None = None,
    ) -> None:
        self.project, self.machines, self.store, self.ledger = project, machines, store, ledger
        self.budget, self._sharded_at, self._probes = budget, sharded_at, probes or {}
        self._carry_rows: dict[str, dict[CaseId, Carry]] = {}
        self._carried: dict[str, dict[CaseId, str]] = {}

    def missing(self, commit: str, cases: Sequence[Case], retry_failed: bool = False) -> list[Case]:
        if self.store.is_corrupt(commit):
            return []
        stored = self.store.results.get(commit, {})
        return [case for case in cases if case.id not in stored or (retry_failed and stored[case.id].value is None)]

    def unmeasured(self, commit: str, cases: Sequence[Case], retry_failed: bool = False) -> list[Case]:
        """The `missing` cases, and those that have a carried value."""
        missing = set(self.missing(commit, cases, retry_failed))
        return [case for case in cases if case in missing or case.id in self.carried(commit)]

    def carry_rows(self, commit: str) -> dict[CaseId, Carry]:
        """The ledger's, with those whose value has been measured since."""
        if commit not in self._carry_rows:
            self._carry_rows[commit] = self.ledger.carries(commit)
        return self._carry_rows[commit]

    def carried(self, commit: str) -> dict[CaseId, str]:
        """The commit that each of its carried values was measured at."""
        if commit not in self._carried:
            rows = self.carry_rows(commit).values() if commit in self.store.results else ()
            self._carried[commit] = carried_from(rows, commit, self.store.results)
        return self._carried[commit]

    def measured(self) -> dict[str, dict[CaseId, Result]]:
        """The stored results, without the carried ones. Those tell nothing of a curve's steps or of its noise."""
        return {
            commit: {case: each for case, each in results.items() if case not in carried} if carried else results
            for commit, results in self.store.results.items()
            for carried in [self.carried(commit)]
        }

    def carry(self, commit: str, sources: Mapping[Case, str]) -> None:
        """A probe that is carried counts as measured, since it only has to lie on one side of a step."""
        if not self._probes:
            self._add_carries(commit, [Carry(case.id, source) for case, source in sources.items()])
        self._save(commit, {case: Result(self.store.results[at][case.id].value) for case, at in sources.items()})

    def _add_carries(self, commit: str, rows: Sequence[Carry]) -> None:
        if rows:
            self.ledger.add_carries(commit, rows)
            self._carry_rows.pop(commit, None)

    def _save(self, commit: str, results: Mapping[Case, Result]) -> None:
        self.store.save(commit, results)
        self._carried.pop(commit, None)

    def contexts(self, commit: str) -> dict[CaseId, Context]:
        """What each case last ran on at `commit`."""
        return {reading.case: each.context for each in self.ledger.sessions(commit) for reading in each.readings}

    def upgrades(self) -> list[Step]:
        """The steps that packages made."""
        return narrowest([step for step in self.ledger.steps() if step.package])

    def add_session(self, commit: str, context: Context, readings: Iterable[Reading]) -> None:
        now = datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds")
        self.ledger.add_session(commit, Session(now, context, tuple(readings)))

    def keep(self, commit: str, recording: Recording) -> None:
        """Stores what the caller has measured itself."""
        self._store(commit, recording, self.ledger.anchors())

    def batches(self, pending: Pending) -> Iterator[Pending]:
        """What to `record` at once. The first commit goes alone, since it may become the anchor of the others."""
        left = list(pending)
        while left:
            size = len(left) if self.machines.count > 1 and len(left) < len(pending) else 1
            yield {commit: pending[commit] for commit in left[:size]}
            del left[:size]

    def record(self, pending: Pending) -> Iterator[Recorded]:
        """Stores each task's results as they arrive."""
        for commit in pending:
            self.ledger.sessions(commit)  # Raises now, not after the measurement, if the file is corrupt.
        totals = {commit: sum(case.timed for case in cases) for commit, cases in pending.items()}
        while pending:
            anchors, again = self.ledger.anchors(), defaultdict[str, list[Case]](list)
            tasks = {
                self._task(commit, part, anchors, cpu, totals[commit]): (commit, part)
                for commit, cases in pending.items()
                for cpu, part in self.parts(cases, whole_benchmarks=True, concurrent=len(pending))
            }
            for task, recording in self.machines.run(list(tasks)):
                commit, cases = tasks[task]
                if isinstance(recording, BuildError):
                    self._save(commit, dict.fromkeys(cases, Result(None)))
                    yield Recorded(commit, len(cases), [str(recording)])
                    continue
                kept = self._store(commit, recording, anchors)
                if overtaken := set(cases) - {each.trial.case for each in kept.measurements}:
                    again[commit] += overtaken
                yield Recorded(commit, len(kept.measurements), kept.failures())
            pending = again

    def parts(
        self, cases: Sequence[Case], *, whole_benchmarks: bool, concurrent: float = 1
    ) -> Iterator[tuple[str | None, list[Case]]]:
        """Each with the model of CPU that measured its anchors. On another model, a ratio may really be different."""
        cpus = self._anchor_cpus() if self.machines.are_remote else {}
        groups: dict[str | None, list[Case]] = defaultdict(list)
        for case in cases:
            groups[cpus.get(case.name)].append(case)
        for cpu, group in groups.items():
            sharing = concurrent * len(cases) / len(group)
            yield from (
                (cpu, part)
                for part in self.machines.parts(group, whole_benchmarks=whole_benchmarks, concurrent=sharing)
            )

    def _anchor_cpus(self) -> dict[str, str]:
        """By benchmark."""
        anchors = self.ledger.anchors()
        return {
            reading.case.name: session.context.cpu
            for commit in sorted({anchor.commit for anchor in anchors.values()})
            for session in self.ledger.sessions(commit)
            for reading in session.readings
            if reading.case in anchors and anchors[reading.case].commit == commit
        }

    def _task(
        self, commit: str, cases: list[Case], stored: Mapping[CaseId, Anchor], cpu: str | None, timed: int
    ) -> Task[Recording | BuildError]:
        usual = {anchor.commit for anchor in stored.values()}
        newest = self.store.newest_first()
        # A returned value may depend on the machine. So a cluster pairs it too, with a commit that it builds anyway.
        for_values = [each for each in newest if each != commit and self.machines.are_remote]
        for_values.sort(key=lambda each: each not in usual)
        anchors = {
            case: self._anchors(case, stored.get(case.id), newest if case.timed else for_values) for case in cases
        }
        budget = self.budget * sum(case.timed for case in cases) / max(timed, 1)
        return Task(
            functools.partial(measuring.record, commit=commit, anchors=anchors, budget=budget, probes=self._probes),
            commits=frozenset([commit, *(each[0].commit for each in anchors.values() if each)]),
            fallbacks=frozenset(anchor.commit for each in anchors.values() for anchor in each),
            weight=self.machines.weight(cases),
            cpu=cpu,
        )

    def _anchors(self, case: Case, usual: Anchor | None, commits: Sequence[str]) -> list[Anchor]:
        """Should the usual anchor fail, a measured commit takes over at its stored value, so the curve carries on.

        Likewise after a change of method, by which the newest commit's ratio to the old anchor might be another.
        """
        usual = usual if usual and usual.method == METHOD else None
        fallbacks = (
            Anchor(case.id, commit, result.value, METHOD)
            for commit in commits
            if (result := self.store.results[commit].get(case.id)) and result.value and 0 < result.value < math.inf
            if case.id not in self.carried(commit)
        )
        return [
            *filter(None, [usual]),
            *itertools.islice((each for each in fallbacks if each != usual), FALLBACK_ANCHORS),
        ]

    def _upgraded(self, commit: str, measurements: Iterable[Measurement]) -> Iterator[Measurement]:
        """Both sides of a pair have today's packages. So the upgrades between an anchor and `commit` scale it."""
        upgrades, is_ancestor = (
            self.upgrades(),
            functools.cache(functools.partial(git.is_ancestor, self.project.repo_dir)),
        )

        def scale(case: CaseId, at: str) -> float:
            before = (s for s in upgrades if s.case == case and s.previous != at and is_ancestor(s.previous, at))
            return math.prod(step.ratio or 1 for step in before)

        for each in measurements:
            if anchor := each.anchor:
                seconds = anchor.seconds * (scale(anchor.case, commit) / scale(anchor.case, anchor.commit))
                each = replace(each, anchor=replace(anchor, seconds=seconds))
            yield each

    def _store(self, commit: str, recording: Recording, known: Mapping[CaseId, Anchor]) -> Recording:
        """Returns what was stored. `known` has the anchors as they were when the task was made.

        Of two tasks that each began a case's curve, the later one's benchmark is left to be measured again.
        The ledger is written first, so a result always has its raw timings.
        """
        stored = self.ledger.anchors()
        firsts = (each.trial.case for each in recording.measurements if each.is_first)
        overtaken = {case.name for case in firsts if stored.get(case.id) != known.get(case.id)}
        kept = [each for each in recording.measurements if each.trial.case.name not in overtaken]
        if kept:
            ran = [each for each in kept if not each.trial.head.problem]
            used = [each.anchor for each in ran if each.anchor and each.trial.case.timed]
            if moved := [anchor for anchor in used if anchor != stored.get(anchor.case)]:
                self.ledger.set_anchors(moved)
            self.add_session(commit, recording.context, (each.reading() for each in ran))
            self._save(commit, {each.trial.case: each.result() for each in self._upgraded(commit, kept)})
            rows = filter(None, (self.carry_rows(commit).get(each.trial.case.id) for each in kept))
            self._add_carries(commit, [replace(row, is_replaced=True) for row in rows])
            # A skipped case has a cost too, and it is far from typical.
            trials = (each.trial for each in kept if each.trial.cost < math.inf and not each.trial.head_failure())
            self.ledger.add_costs(Cost(trial.case.id, round(trial.cost, 4), self._sharded_at) for trial in trials)
        return Recording(kept, recording.context)
