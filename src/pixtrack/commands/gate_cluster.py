"""pixtrack gate --cluster: the same steps as on one machine, each of them as tasks."""

import functools
import hashlib
import pickle
import shutil
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from pixtrack.asvlink.builds import Builds
from pixtrack.asvlink.project import Project
from pixtrack.cluster.relay import source_digest
from pixtrack.cluster.tasks import Machines, Task, run_one
from pixtrack.gate import candidates
from pixtrack.gate.candidates import Candidates
from pixtrack.gate.suites import Suite, find_suite
from pixtrack.model.case import Case
from pixtrack.model.commit import Commit
from pixtrack.model.comparison import Comparison
from pixtrack.paired.engine import OnPair
from pixtrack.report.terminal import Progress
from pixtrack.report.text import count
from pixtrack.shards.joining import join
from pixtrack.storage import atomic

Commits = tuple[Commit, Commit]
Judge = Callable[[Project, Candidates, Suite, float, Progress], Comparison]  # given the share of the budget


class Unfinished:
    """The parts that a gate has got back so far. A later gate takes them up only if it asks the same `question`."""

    def __init__(self, project: Project, question: object) -> None:
        self._top = project.env_dir / "pixtrack-unfinished"
        self._folder = self._top / hashlib.sha256(ascii((question, source_digest())).encode()).hexdigest()[:16]

    def parts(self) -> list[tuple[list[Case], Comparison]]:
        return [pickle.loads(path.read_bytes()) for path in sorted(self._folder.glob("*.pickle"))]

    def add(self, cases: list[Case], part: Comparison) -> None:
        name = hashlib.sha256(ascii(cases).encode()).hexdigest()[:16]
        atomic.write(self._folder / f"{name}.pickle", pickle.dumps((cases, part)))

    def clear(self) -> None:
        """With those of any other gate that never came back."""
        shutil.rmtree(self._top, ignore_errors=True)


def find_on(machines: Machines, commits: Commits, patterns: Sequence[str], progress: Progress) -> Suite:
    progress.say(f"Building base, {commits[0]}, and head, {commits[1]}")
    task = Task(functools.partial(_find, commits=commits, patterns=patterns), _hashes(commits))
    suite, warnings = run_one(machines, task, everywhere=True)
    for warning in warnings:
        progress.say(warning)
    return suite


def judge_on(
    machines: Machines, commits: Commits, suite: Suite, judge: Judge, unfinished: Unfinished, progress: Progress
) -> Comparison:
    earlier = unfinished.parts()
    done = {case for cases, _ in earlier for case in cases}
    left = [case for case in suite.cases if case not in done]
    tasks, total = {}, machines.weight(suite.cases)
    for cases in machines.parts(left, whole_benchmarks=False) if suite.cases else [[]]:  # A shard may be empty.
        weight, part = machines.weight(cases), suite.part(cases) if cases else suite
        work = functools.partial(_judge, commits=commits, suite=part, judge=judge, share=weight / total if total else 1)
        tasks[Task(work, _hashes(commits), weight=weight)] = cases
    resumed = f", after {len(done)} from the run that was cut short" * bool(done)
    progress.say(f"Measuring {count(len(left), 'case')} in {count(len(tasks), 'task')}{resumed}")
    parts = [part for _, part in earlier]
    progress.begin(len(left))
    for number, (task, comparison) in enumerate(machines.run(list(tasks)), 1):
        unfinished.add(tasks[task], comparison)
        parts.append(comparison)
        progress.update("", len(tasks[task]))
        progress.log(f"[{number}/{len(tasks)}] {count(len(tasks[task]), 'case')} done")
    unfinished.clear()
    return join(parts)


def _hashes(commits: Commits) -> frozenset[str]:
    return frozenset(commit.hash for commit in commits)


@functools.cache
def _prepared(builds: Builds, commits: Commits) -> Candidates:
    """Once on each machine."""
    return candidates.commits(builds, *commits, Path(tempfile.mkdtemp(dir=builds.folder)), lambda message: None)


def _find(builds: Builds, on_pair: OnPair, commits: Commits, patterns: Sequence[str]) -> tuple[Suite, list[str]]:
    prepared, warnings = _prepared(builds, commits), list[str]()
    return find_suite(prepared.base, prepared.head, patterns, warnings.append), warnings


def _judge(builds: Builds, on_pair: OnPair, commits: Commits, suite: Suite, judge: Judge, share: float) -> Comparison:
    return judge(builds.project, _prepared(builds, commits), suite, share, Progress())
