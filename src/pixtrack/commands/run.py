"""pixtrack run: measure what is not yet measured, check the steps, then publish."""

import argparse
import contextlib
import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pixtrack.asvlink.builds import Builds, locked_build_dir
from pixtrack.asvlink.machines import describe_machine
from pixtrack.asvlink.project import Project
from pixtrack.asvlink.regressions import RegressionFilter
from pixtrack.asvlink.repository import Repository
from pixtrack.asvlink.store import Store, save_benchmarks, save_machine
from pixtrack.cluster.connecting import connected
from pixtrack.cluster.parcels import Parcel
from pixtrack.cluster.tasks import Machines, Task, ThisMachine, run_one
from pixtrack.commands.arguments import CommonOptions, add_cluster, add_shard, add_threshold, positive
from pixtrack.commands.publish import publish_and_report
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
from pixtrack.paired.engine import OnPair
from pixtrack.report.run_terminal import describe_context_change, describe_finding
from pixtrack.report.terminal import Progress, console
from pixtrack.report.text import count, printable
from pixtrack.shards import splitting
from pixtrack.storage import site_folder
from pixtrack.storage.ledger import PAIRED, Ledger, stored_costs
from pixtrack.vcs import git

SUMMARY = "measure what is not yet measured, check the steps, and publish"

DEFAULT_COMMITS = 5
_DISCOVERY_ATTEMPTS = 5


@dataclass(frozen=True)
class MeasureOptions(CommonOptions):
    """What `nightly` takes too."""

    retry_failed: bool
    budget: float  # seconds for each commit
    threshold: float  # in percent
    shard: Shard | None
    cluster: str | None


@dataclass(frozen=True)
class Options(MeasureOptions):
    range: str | None
    headline: bool


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("range", nargs="?", metavar="RANGE", help="A..B, A^! or a branch (default: the library's last five commits)")
    add("--headline", action="store_true", help='unless --bench is given, only the "headline" of the configuration')
    add_measure_arguments(parser)


def add_measure_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--retry-failed", action="store_true", help="measure again what failed, and steps that stayed unchecked")
    add("--budget", type=positive, default=15.0, metavar="SECONDS", help="time to spend on each commit (default: 15)")
    add_threshold(parser)
    add_shard(parser)
    add_cluster(parser)


def execute(args: argparse.Namespace) -> ExitCode:
    options = Options.of(args)
    project = options.project()
    site_folder.check(project.html_dir, project.folders)
    if options.headline and not options.bench:
        options = replace(options, bench=_headline(project))
    code = measure(project, choose_commits(project, options.range), options)
    publish_and_report(project)
    return code


def _headline(project: Project) -> list[str]:
    if not project.settings.headline:
        raise TrackerError(
            f'--headline needs a list of patterns, as for --bench, at "pixtrack": "headline" in {project.config}'
        )
    console(errors=True).print("Measuring the headline benchmarks. Without --headline, `pixtrack run` measures all")
    return project.settings.headline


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


def measure(project: Project, commits: list[Commit], options: MeasureOptions) -> ExitCode:
    """`commits` come newest first."""
    shown = RegressionFilter(
        project, Repository(project)
    )  # Finds a slip in the configuration before anything is built.
    environments = project.environments(options.env)
    machine = describe_machine(project, options.machine, PAIRED)
    failed = False
    with locked_build_dir(project) as folder:
        for env in environments:
            progress = Progress()
            with _machines(project, env, folder, options.cluster, progress) as machines:
                cases = _find_cases(project, machines, commits, options, progress)
                save_machine(project.results_dir, machine)
                store, ledger = Store(project, machine, env), Ledger(project.results_dir, machine["machine"], env.name)
                sharded_at = commits[0].hash if options.shard else None
                recorder = Recorder(project, machines, store, ledger, options.budget, sharded_at)
                try:
                    failed |= _measure_with(recorder, machine["machine"], commits, cases, options, shown, progress)
                except CorruptFileError as error:
                    progress.say(f"Stopped measuring in {env.name}: {error}")
                    failed = True
    return ExitCode.FAILURE if failed else ExitCode.OK


@contextlib.contextmanager
def _machines(project: Project, env: Any, folder: Path, cluster: str | None, progress: Progress) -> Iterator[Machines]:
    if cluster:
        with connected(cluster, project, Parcel.of(project, env.name), progress.say) as machines:
            yield machines
    else:
        progress.say(f"Preparing {env.name}")
        yield ThisMachine(Builds(project, env, folder), lambda trial: progress.update(str(trial.case)))


def _find_cases(
    project: Project, machines: Machines, commits: list[Commit], options: MeasureOptions, progress: Progress
) -> list[Case]:
    """Stores the list of benchmarks too."""
    newest, *older = (commit.hash for commit in commits)
    tried = list(dict.fromkeys([newest, git.commit(project.repo_dir, "HEAD").hash, *older]))[:_DISCOVERY_ATTEMPTS]
    task = Task(functools.partial(_discover, commits=tried), frozenset([newest]), frozenset(tried))
    benchmarks = run_one(machines, task, everywhere=True)
    matching = require_some(cases_of(benchmarks, options.bench), options.bench, project.benchmark_dir)
    # All of a benchmark's cases: asv would store one that was left out as skipped, never to be measured.
    cases = cases_of({case.name: case.benchmark for case in matching}.values())
    if options.shard:
        costs = stored_costs(project.results_dir, newest)
        shard, cases = splitting.take(options.shard, cases, costs, whole_benchmarks=True)
        progress.say(f"Shard {shard} of the split {shard.split} has {count(len(cases), 'case')}")
    save_benchmarks(project.results_dir, benchmarks, project.pytest)
    return cases


def _discover(builds: Builds, on_pair: OnPair, commits: list[str]) -> list[dict[str, Any]]:
    """The working tree's suite, imported under the first commit that builds and can."""
    errors = []
    for commit in commits:
        try:
            return discovery.benchmarks(builds.side(commit))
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
    options: MeasureOptions,
    shown: RegressionFilter,
    progress: Progress,
) -> bool:
    """Returns whether anything failed."""
    project, store, ledger = recorder.project, recorder.store, recorder.ledger
    pending = {c: missing for c in commits if (missing := recorder.missing(c.hash, cases, options.retry_failed))}
    known = ledger.contexts()
    with progress:
        progress.begin(sum(map(len, pending.values())))
        progress.say(f"{len(pending)} to measure on {machine}, {len(commits) - len(pending)} already done")
        failures = _record(recorder, pending, progress)
        progress.total = 0
        tips = [*project.branches, commits[0].hash]
        findings = check_history(recorder, cases, tips, options.threshold / 100, options.retry_failed, progress.say)
        stepped = {*(commit.hash for commit in commits), *(finding.step.commit for finding in findings)}
        explain_steps(project, recorder.machines, ledger, cases, stepped, options.budget, progress.say)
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
