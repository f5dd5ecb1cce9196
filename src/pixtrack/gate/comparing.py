"""The gate's steps: prepare both sides, find the suite, and judge it in parts. Each is a task for some machine."""

import functools
import hashlib
import math
import pickle
import shutil
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pixtrack import shards
from pixtrack.asvlink.machines import this_cpu
from pixtrack.asvlink.project import Project
from pixtrack.cluster.tasks import Host, Machines, Task, run_one
from pixtrack.gate import candidates
from pixtrack.gate.accepting import acceptances_of, warn_of_unused, with_acceptance
from pixtrack.gate.candidates import Candidates
from pixtrack.gate.explaining import with_explanations
from pixtrack.gate.suites import NOT_MEASURED, Suite, find_suite, judge_suite, narrow
from pixtrack.model.acceptance import Acceptance
from pixtrack.model.case import Case
from pixtrack.model.commit import Commit
from pixtrack.model.comparison import Comparison, Row
from pixtrack.model.shard import Shard
from pixtrack.paired import cpus, discovery
from pixtrack.paired.compare import Interrupted, Outcome
from pixtrack.paired.trial import Trial
from pixtrack.reach.selection import Selection, select
from pixtrack.report.terminal import Progress
from pixtrack.report.text import count
from pixtrack.storage import atomic
from pixtrack.storage.ledger import stored_costs

_LEAST_TRACING_SECONDS = 60.0  # under any budget


@dataclass(frozen=True)
class Commits:
    """Two commits, in one environment."""

    base: Commit
    head: Commit

    @property
    def to_build(self) -> frozenset[str]:
        return frozenset([self.base.hash, self.head.hash])

    def acceptances(self, project: Project) -> list[Acceptance]:
        return acceptances_of(project, self.base.hash, self.head.hash)

    def prepare(self, host: Host, folder: Path) -> Candidates:
        return candidates.commits(host.builds, self.base, self.head, folder, host.progress.say)


@dataclass(frozen=True)
class Interpreters:
    """Two environments that exist on this machine."""

    base: str
    head: str

    @property
    def to_build(self) -> frozenset[str]:
        return frozenset()

    def acceptances(self, project: Project) -> list[Acceptance]:
        return []

    def prepare(self, host: Host, folder: Path) -> Candidates:
        return candidates.interpreters(host.project, self.base, self.head, host.env_names, folder, host.progress.say)


Sides = Commits | Interpreters


@dataclass(frozen=True)
class Request:
    """What a gate is asked. The fields are named as the options of `pixtrack gate`."""

    sides: Sides
    bench: list[str]
    threshold: float  # in percent
    budget: float | None  # seconds, on all machines together
    shard: Shard | None
    explain: bool
    everything: bool = False


def compare_on(machines: Machines, project: Project, request: Request, progress: Progress) -> Comparison:
    sides, accepted = request.sides, request.sides.acceptances(project)
    if machines.are_remote:
        progress.say(f"Building base, {sides.base}, and head, {sides.head}")
    task = Task(functools.partial(_find, request=request), sides.to_build)
    suite, warnings = run_one(machines, task, everywhere=True)
    for warning in warnings:
        progress.say(warning)
    if not request.bench:
        warn_of_unused(accepted, [case.id for case in suite.cases], progress.say)
    shard = request.shard
    if shard:
        shard, cases = shards.take(shard, suite.cases, stored_costs(project.results_dir), whole_benchmarks=False)
        suite = suite.part(cases)
    started = time.monotonic()
    if isinstance(sides, Commits) and not request.everything:
        suite = narrow(suite, _select_on(machines, request, suite.to_trace))
    tracing, comparison = time.monotonic() - started, judge_on(machines, project, request, suite, accepted, progress)
    return replace(comparison, shard=shard, seconds=comparison.seconds + tracing)


def _select_on(machines: Machines, request: Request, cases: list[Case]) -> Selection:
    """All tracing comes first, so that the budget and the false alarms are divided among the reached cases alone."""
    tasks = [
        Task(functools.partial(_select, request=request, cases=part), request.sides.to_build, weight=len(part))
        for part in (machines.parts(cases, whole_benchmarks=False) if cases else [[]])
    ]
    return Selection.joined([selection for _, selection in machines.run(tasks)])


def judge_on(
    machines: Machines,
    project: Project,
    request: Request,
    suite: Suite,
    accepted: Sequence[Acceptance],
    progress: Progress,
) -> Comparison:
    """After Ctrl-C it returns the verdicts so far, and the next gate does not measure the finished parts again."""
    saved = _SavedParts(project, (machines.identity, request, accepted))
    earlier = saved.parts()
    done = {case for cases, _ in earlier for case in cases}
    left = [case for case in suite.cases if case not in done]
    due = [case for case in left if case not in suite.settled]
    groups = machines.parts(due, whole_benchmarks=False) if due else [[]]
    together = {*groups[0], *suite.settled}  # The settled cases take no time, so one task reports them all.
    groups[0] = [case for case in left if case in together]
    tasks, total = {}, machines.weight(suite.to_measure)
    for cases in groups:
        part = suite.part(cases)
        weight = machines.weight(part.to_measure)
        its_request = replace(request, budget=request.budget and request.budget * (weight / total if total else 1))
        work = functools.partial(_judge, request=its_request, suite=part, accepted=accepted)
        tasks[Task(work, request.sides.to_build, weight=weight)] = cases
    if machines.are_remote:
        resumed = f", after {len(done)} from the run that was cut short" * bool(done)
        progress.say(f"Measuring {count(len(due), 'case')} in {count(len(tasks), 'task')}{resumed}")
        progress.begin(len(left))
    parts = [part for _, part in earlier]
    try:
        for number, (task, comparison) in enumerate(machines.run(list(tasks)), 1):
            parts.append(comparison)
            if number < len(tasks):
                saved.add(tasks[task], comparison)
                done.update(tasks[task])
                progress.update("", len(tasks[task]))
                progress.log(f"[{number}/{len(tasks)}] {count(len(tasks[task]), 'case')} done")
    except Interrupted as interruption:
        return replace(shards.join([*parts, interruption.so_far]), interrupted=True)
    except KeyboardInterrupt:
        if not parts:
            raise
        joined = shards.join(parts)
        missing = [Outcome(Trial(c), suite.settled.get(c, NOT_MEASURED)).row() for c in left if c not in done]
        return replace(joined, rows=[*joined.rows, *missing], interrupted=True)
    saved.clear()
    return shards.join(parts)


class _SavedParts:
    """The parts that a gate has got back so far. A later gate takes them up only if it asks the same `question`."""

    def __init__(self, project: Project, question: object) -> None:
        self._top = project.cache_dir / "unfinished"
        self._folder = self._top / _digest(question)

    def parts(self) -> list[tuple[list[Case], Comparison]]:
        return [pickle.loads(path.read_bytes()) for path in sorted(self._folder.glob("*.pickle"))]

    def add(self, cases: list[Case], part: Comparison) -> None:
        atomic.write(self._folder / f"{_digest(cases)}.pickle", pickle.dumps((cases, part)))

    def clear(self) -> None:
        """Removes them, with those of any other gate that never came back."""
        shutil.rmtree(self._top, ignore_errors=True)


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:16]


@functools.lru_cache(maxsize=1)
def _prepared(host: Host, sides: Sides) -> Candidates:
    """A machine prepares the sides once, for all its tasks."""
    return sides.prepare(host, Path(tempfile.mkdtemp(dir=host.folder)))


def _find(host: Host, request: Request) -> tuple[Suite, list[str]]:
    prepared, warnings = _prepared(host, request.sides), list[str]()
    return find_suite(prepared.base, prepared.head, request.bench, host.project.thresholds, warnings.append), warnings


def _select(host: Host, request: Request, cases: Sequence[Case]) -> Selection:
    prepared, seconds = _prepared(host, request.sides), max(request.budget or math.inf, _LEAST_TRACING_SECONDS)
    return select(prepared.base.side, prepared.head.side, cases, host.on_pair, seconds)


def _judge(host: Host, request: Request, suite: Suite, accepted: Sequence[Acceptance]) -> Comparison:
    """On Ctrl-C it raises `Interrupted`, with the report as it stands."""
    prepared, progress = _prepared(host, request.sides), host.progress
    base, head = prepared.base, prepared.head
    blank = Comparison(
        base=base.id,
        head=head.id,
        base_title=base.title,
        head_title=head.title,
        environment=prepared.environment,
        base_packages=discovery.packages(base.side),
        head_packages=discovery.packages(head.side),
        cpu=this_cpu(),
        cpus=cpus.available(),
        threshold=request.threshold,
        seconds=0,
        rows=[],
        functions_not_run=tuple(suite.selection.never_run),
        reached=len(suite.reached),
    )
    started = time.monotonic()

    def row(outcome: Outcome) -> Row:
        case = outcome.trial.case
        traced = replace(outcome.row(), changed_functions=tuple(suite.selection.runs.get(case, ())))
        return with_acceptance(traced, case.id, accepted)

    def report(outcomes: Sequence[Outcome]) -> Comparison:
        return replace(blank, seconds=time.monotonic() - started, rows=list(map(row, outcomes)))

    try:
        outcomes = judge_suite(base, head, suite, request.threshold / 100, request.budget, progress.say, host.on_pair)
    except Interrupted as interruption:
        raise Interrupted(report(interruption.so_far)) from None
    comparison = report(outcomes)
    try:
        return (
            with_explanations(comparison, outcomes, host.project, prepared, progress) if request.explain else comparison
        )
    except KeyboardInterrupt:
        raise Interrupted(comparison) from None
