"""Measures the commits that are not yet measured, checks the steps, and says what it found."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from pixtrack import shards
from pixtrack.asvlink.builds import locked_build_dir
from pixtrack.asvlink.machines import describe_machine
from pixtrack.asvlink.project import Project
from pixtrack.asvlink.regressions import RegressionFilter
from pixtrack.asvlink.repository import Repository
from pixtrack.asvlink.store import Store, save_benchmarks, save_machine
from pixtrack.cluster.connecting import machines_for
from pixtrack.cluster.tasks import Host, Machines, Task, run_one
from pixtrack.errors import CorruptFileError, TrackerError
from pixtrack.explain.steps import explain_steps
from pixtrack.history.findings import check_history
from pixtrack.history.recorder import Recorder
from pixtrack.model.case import Case, cases_of, require_some
from pixtrack.model.commit import Commit
from pixtrack.model.context import context_changes
from pixtrack.model.exit_code import ExitCode
from pixtrack.model.shard import Shard
from pixtrack.paired import discovery
from pixtrack.report.history import describe_context_change, describe_finding
from pixtrack.report.terminal import Progress, console
from pixtrack.report.text import count, printable
from pixtrack.storage.ledger import PAIRED, Ledger, stored_costs
from pixtrack.vcs import git

DEFAULT_COMMITS = 5
_DISCOVERY_ATTEMPTS = 5


@dataclass(frozen=True)
class Request:
    """What to measure at each commit, and where. The fields are named as the options of `pixtrack run`."""

    bench: list[str]
    env: list[str]
    machine: str | None
    retry_failed: bool
    budget: float  # seconds for each commit
    threshold: float  # in percent
    shard: Shard | None
    cluster: str | None


def choose_commits(project: Project, revisions: str | None) -> list[Commit]:
    if revisions is None:
        library = project.settings.library
        commits = git.latest_commits(project.repo_dir, DEFAULT_COMMITS, library)
        empty = f"no commit has changed {' or '.join(library)}"
    else:
        commits = git.commits_in(project.repo_dir, revisions)
        empty = f"the range {revisions} holds no commits (A..B leaves out A; A^! is A alone)"
    if not commits:
        raise TrackerError(empty)
    return commits


def measure(project: Project, commits: list[Commit], request: Request) -> ExitCode:
    """`commits` come newest first."""
    shown = RegressionFilter(project, Repository(project))  # First, since it finds slips in the configuration.
    environments = project.environments(request.env)
    machine = describe_machine(project, request.machine, PAIRED)
    failed = False
    with locked_build_dir(project) as folder:
        for env in environments:
            progress = Progress()
            if not request.cluster:
                progress.say(f"Preparing {env.name}")
            with machines_for(Host(project, [env.name], folder, progress), request.cluster) as machines:
                cases = _find_cases(project, machines, commits, request, progress)
                save_machine(project.results_dir, machine)
                store, ledger = Store(project, machine, env), Ledger(project.results_dir, machine["machine"], env.name)
                sharded_at = commits[0].hash if request.shard else None
                recorder = Recorder(project, machines, store, ledger, request.budget, sharded_at)
                try:
                    failed |= _measure_with(recorder, machine["machine"], commits, cases, request, shown, progress)
                except CorruptFileError as error:
                    progress.say(f"Stopped measuring in {env.name}: {error}")
                    failed = True
    return ExitCode.FAILURE if failed else ExitCode.OK


def _find_cases(
    project: Project, machines: Machines, commits: list[Commit], request: Request, progress: Progress
) -> list[Case]:
    """Stores the list of benchmarks too."""
    newest, *older = (commit.hash for commit in commits)
    tried = list(dict.fromkeys([newest, git.commit(project.repo_dir, "HEAD").hash, *older]))[:_DISCOVERY_ATTEMPTS]
    task = Task(functools.partial(_discover, commits=tried), frozenset([newest]), frozenset(tried))
    benchmarks = run_one(machines, task, everywhere=True)
    matching = require_some(cases_of(benchmarks, request.bench), request.bench, project.benchmark_dir)
    # All of a benchmark's cases: asv would store one that was left out as skipped, never to be measured.
    cases = cases_of({case.name: case.benchmark for case in matching}.values())
    if request.shard:
        costs = stored_costs(project.results_dir, newest)
        shard, cases = shards.take(request.shard, cases, costs, whole_benchmarks=True)
        progress.say(f"Shard {shard} of the split {shard.split} has {count(len(cases), 'case')}")
    save_benchmarks(project.results_dir, benchmarks, project.pytest)
    return cases


def _discover(host: Host, commits: list[str]) -> list[dict[str, Any]]:
    """The working tree's suite, imported under the first commit that builds and can."""
    errors = []
    for commit in commits:
        try:
            return discovery.benchmarks(host.builds.side(commit))
        except TrackerError as error:
            errors.append(error)
    raise errors[0]


def _record(recorder: Recorder, pending: dict[Commit, list[Case]], progress: Progress) -> int:
    """Returns how many commits had failures."""
    titles = {commit.hash: f"[{number}/{len(pending)}] {commit}" for number, commit in enumerate(pending, 1)}
    problems: dict[tuple[str, str], None] = {}  # Each task of a commit that does not build says so.
    for batch in recorder.batches({commit.hash: cases for commit, cases in pending.items()}):
        left = {commit: len(cases) for commit, cases in batch.items()}
        if len(batch) == 1:
            progress.milestone(printable(titles[next(iter(batch))]))
        progress.update("building")
        for recorded in recorder.record(batch):
            progress.update("", recorded.cases)
            left[recorded.commit] -= recorded.cases
            if len(batch) > 1 and not left[recorded.commit]:
                progress.milestone(printable(titles[recorded.commit]))
            for problem in recorded.problems:
                if (recorded.commit, problem) not in problems:
                    progress.say(f"At {recorded.commit[:8]}, {problem}" if len(batch) > 1 else problem)
                problems[recorded.commit, problem] = None
    return len({commit for commit, _ in problems})


def _measure_with(
    recorder: Recorder,
    machine: str,
    commits: list[Commit],
    cases: Sequence[Case],
    request: Request,
    shown: RegressionFilter,
    progress: Progress,
) -> bool:
    """Returns whether anything failed."""
    project, store, ledger = recorder.project, recorder.store, recorder.ledger
    pending = {c: missing for c in commits if (missing := recorder.missing(c.hash, cases, request.retry_failed))}
    known = ledger.contexts()
    with progress:
        progress.begin(sum(map(len, pending.values())))
        progress.say(f"{len(pending)} to measure on {machine}, {len(commits) - len(pending)} already done")
        failures = _record(recorder, pending, progress)
        progress.total = 0
        tips = [*project.branches, commits[0].hash]
        findings = check_history(recorder, cases, tips, request.threshold / 100, request.retry_failed, progress.say)
        stepped = {*(commit.hash for commit in commits), *(finding.step.commit for finding in findings)}
        explain_steps(project, recorder.machines, ledger, cases, stepped, request.budget, progress.say)
    for change in context_changes(ledger.contexts(), git.first_parents(project.repo_dir, commits[0].hash)):
        if change.previous not in known or change.commit not in known:
            console().print(describe_context_change(change), soft_wrap=True)
    for finding in findings:
        step = finding.step
        if shown.shows(step.case, step.previous, step.commit, step.ratio):
            console().print(describe_finding(finding, git.commit(project.repo_dir, step.commit)), soft_wrap=True)
    if failures:
        progress.say(f"{failures} of {len(pending)} had failures, shown above. To try them again, add --retry-failed")
    return bool(failures) or any(store.is_corrupt(commit.hash) for commit in commits)
