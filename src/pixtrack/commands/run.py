"""pixtrack run: measure what is not yet measured, check the steps, then publish."""

import argparse
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from pixtrack.asvlink.builds import Builds, locked_build_dir
from pixtrack.asvlink.machines import describe_machine
from pixtrack.asvlink.project import Project
from pixtrack.asvlink.regressions import RegressionFilter
from pixtrack.asvlink.repository import Repository
from pixtrack.asvlink.store import Store, save_benchmarks, save_machine
from pixtrack.commands.arguments import CommonOptions, add_shard, add_threshold, positive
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
    log = console(errors=True)
    failed = False
    with locked_build_dir(project) as folder:
        for env in environments:
            log.print(f"Preparing {env.name}")
            builds = Builds(project, env, folder)
            benchmarks = _discover(builds, commits)
            matching = require_some(cases_of(benchmarks, options.bench), options.bench, project.benchmark_dir)
            # All of a benchmark's cases: asv would store one that was left out as skipped, never to be measured.
            cases = cases_of({case.name: case.benchmark for case in matching}.values())
            if options.shard:
                costs = stored_costs(project.results_dir, commits[0].hash)
                shard, cases = splitting.take(options.shard, cases, costs, whole_benchmarks=True)
                log.print(f"Shard {shard} of the split {shard.split} has {count(len(cases), 'case')}")
            save_benchmarks(project.results_dir, benchmarks)
            save_machine(project.results_dir, machine)
            try:
                failed |= _measure_in(builds, machine, commits, cases, options, shown)
            except CorruptFileError as error:
                log.print(f"Stopped measuring in {env.name}: {error}", soft_wrap=True)
                failed = True
    return ExitCode.FAILURE if failed else ExitCode.OK


def _discover(builds: Builds, commits: list[Commit]) -> list[dict[str, Any]]:
    """The working tree's suite, imported under the newest commit that builds and can."""
    newest, *older = (commit.hash for commit in commits)
    errors = []
    for commit in list(dict.fromkeys([newest, git.commit(builds.project.repo_dir, "HEAD").hash, *older])):
        try:
            return discovery.benchmarks(builds.side(commit))
        except TrackerError as error:
            errors.append(error)
            if len(errors) == _DISCOVERY_ATTEMPTS:
                break
    raise errors[0]


def _measure_in(
    builds: Builds,
    machine: dict[str, Any],
    commits: list[Commit],
    cases: Sequence[Case],
    options: MeasureOptions,
    shown: RegressionFilter,
) -> bool:
    """Returns whether anything failed."""
    project, progress = builds.project, Progress()
    ledger = Ledger(project.results_dir, machine["machine"], builds.env.name)
    store = Store(project, machine, builds.env)
    sharded_at = commits[0].hash if options.shard else None
    recorder = Recorder(
        builds, store, ledger, options.budget, lambda trial: progress.update(str(trial.case)), sharded_at
    )
    pending = {c: missing for c in commits if (missing := recorder.missing(c.hash, cases, options.retry_failed))}
    known = ledger.contexts()
    failures = 0
    with progress:
        progress.total = sum(map(len, pending.values()))
        progress.say(f"{len(pending)} to measure on {machine['machine']}, {len(commits) - len(pending)} already done")
        for number, (commit, missing) in enumerate(pending.items(), 1):
            progress.milestone(printable(f"[{number}/{len(pending)}] {commit}"))
            progress.update("building")
            problems = recorder.record(commit.hash, missing)
            progress.update("", len(missing))
            for problem in problems:
                progress.say(problem)
            failures += bool(problems)
        progress.total = 0
        tips = [*project.branches, commits[0].hash]
        findings = check_history(recorder, cases, tips, options.threshold / 100, options.retry_failed, progress.say)
        stepped = {*(commit.hash for commit in commits), *(finding.step.commit for finding in findings)}
        explain_steps(builds, ledger, cases, stepped, options.budget, progress.say)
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
