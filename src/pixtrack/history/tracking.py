"""Measures the commits that are not yet measured, checks the steps, and says what it found."""

import contextlib
import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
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
from pixtrack.history import carrying, measuring
from pixtrack.history.checker import Checker
from pixtrack.history.findings import findings_since
from pixtrack.history.recorder import Recorder
from pixtrack.history.upgrades import check_upgrades, place_upgrades
from pixtrack.model.case import Case, cases_of, require_some
from pixtrack.model.commit import Commit
from pixtrack.model.context import context_changes
from pixtrack.model.exit_code import ExitCode
from pixtrack.model.quantity import duration
from pixtrack.model.shard import Shard
from pixtrack.paired import discovery
from pixtrack.report.history import describe_context_change, describe_finding
from pixtrack.report.terminal import Progress, console
from pixtrack.report.text import count, printable
from pixtrack.storage.acceptances import Acceptances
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
    no_bisect: bool
    everything: bool
    budget: float  # seconds for each commit
    threshold: float  # in percent
    shard: Shard | None
    cluster: str | None


def choose_commits(project: Project, revisions: str | None) -> list[Commit]:
    """Those of a range, or else the library's last few, newest first."""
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


def spread_over(commits: list[Commit], steps: int) -> list[Commit]:
    """So many of them at even distances, from the first to the last."""
    steps = min(steps, len(commits))
    return [commits[step * (len(commits) - 1) // max(steps - 1, 1)] for step in range(steps)]


def tagged(project: Project, commits: list[Commit]) -> list[Commit]:
    """A tag on another branch has no place in this history's curves, so it is left out."""
    have_tags = set(git.git(project.repo_dir, "rev-list", "--no-walk", "--tags").split())
    if not (found := [commit for commit in commits if commit.hash in have_tags]):
        raise TrackerError(f"none of the {count(len(commits), 'commit')} in that range has a tag. Use --steps N")
    return found


def measure(project: Project, commits: list[Commit], request: Request, *, upgrade: bool = False) -> ExitCode:
    """`commits` come newest first. With `upgrade`, the packages that nothing pins are brought up to date first."""
    shown = RegressionFilter(project, Repository(project))  # First, since it finds slips in the configuration.
    environments = project.environments(request.env)
    machine = describe_machine(project, request.machine, PAIRED)
    failed = False
    with locked_build_dir(project) as folder, Progress() as progress:
        for env in environments:
            if not request.cluster:
                progress.say(f"Preparing {env.name}")
            with machines_for(Host(project, [env.name], folder, progress, upgrade), request.cluster) as machines:
                cases = _find_cases(project, machines, commits, request, progress)
                save_machine(project.results_dir, machine)
                store, ledger = Store(project, machine, env), Ledger(project.results_dir, machine["machine"], env.name)
                sharded_at = commits[0].hash if request.shard else None
                recorder = Recorder(project, machines, store, ledger, request.budget, sharded_at)
                try:
                    with _reporting(recorder, cases, commits[0].hash, shown, progress.say):
                        if upgrade:
                            line = git.first_parents(project.repo_dir, commits[0].hash)
                            check_upgrades(recorder, cases, line, request.threshold / 100, progress.say)
                        failed |= _measure_with(recorder, machine["machine"], commits, cases, request, progress)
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
    cases = cases_of({case.name: case.benchmark for case in matching}.values(), thresholds=project.thresholds)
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
            return discovery.benchmarks(
                host.builds.side(commit), lambda name, reason: host.progress.say(f"Skipped {name}: {reason}")
            )
        except TrackerError as error:
            errors.append(error)
    raise errors[0]


def _record(
    recorder: Recorder, pending: dict[Commit, list[Case]], previous: Mapping[str, str], progress: Progress
) -> int:
    """Returns how many commits had failures. Those in `previous` may carry values from there."""
    carried = 0
    titles = {commit.hash: f"[{number}/{len(pending)}] {commit}" for number, commit in enumerate(pending, 1)}
    problems: dict[tuple[str, str], None] = {}  # Each task of a commit that does not build says so.
    for batch in recorder.batches({commit.hash: cases for commit, cases in pending.items()}):
        left = {commit: len(cases) for commit, cases in batch.items()}
        if len(batch) == 1:
            progress.milestone(printable(titles[next(iter(batch))]))
        progress.update("building")
        for recorded in carrying.record(recorder, batch, previous):
            carried += recorded.cases * recorded.is_carried
            progress.update("", recorded.cases)
            left[recorded.commit] -= recorded.cases
            if len(batch) > 1 and not left[recorded.commit]:
                progress.milestone(printable(titles[recorded.commit]))
            for problem in recorded.problems:
                if (recorded.commit, problem) not in problems:
                    progress.say(f"At {recorded.commit[:8]}, {problem}" if len(batch) > 1 else problem)
                problems[recorded.commit, problem] = None
    if carried:
        total = count(sum(map(len, pending.values())), "value")
        progress.say(f"Carried {carried} of {total} over commits that cannot have changed them")
    return len({commit for commit, _ in problems})


def _measure_with(
    recorder: Recorder, machine: str, commits: list[Commit], cases: Sequence[Case], request: Request, progress: Progress
) -> bool:
    """Returns whether anything failed.

    The newest commit goes first, and carries nothing, so it shows any change that the traces of the others have missed.
    """
    project, ledger, (newest, *older) = recorder.project, recorder.ledger, commits
    pending = {}
    for commit in newest, *reversed(older):
        lacking = recorder.unmeasured if request.everything or commit is newest else recorder.missing
        if due := lacking(commit.hash, cases, request.retry_failed):
            pending[commit] = due
    line = [] if request.everything else git.first_parents(project.repo_dir, newest.hash)[:-1]
    previous = carrying.predecessors(line, {*recorder.store.results, *(commit.hash for commit in commits)})
    known = set(ledger.steps())
    progress.begin(sum(map(len, pending.values())))
    progress.say(f"{len(pending)} to measure on {machine}, {len(commits) - len(pending)} already done")
    if len(pending) > DEFAULT_COMMITS:
        progress.say(f"That takes up to {duration(_seconds_for(recorder, pending))}, and a build for each")
    failures = _record(recorder, pending, previous, progress)
    progress.begin(0)
    _check(recorder, cases, commits[0].hash, request, progress.say)
    stepped = {*(commit.hash for commit in commits), *(step.commit for step in set(ledger.steps()) - known)}
    explain_steps(project, recorder.machines, ledger, cases, stepped, request.budget, progress.say)
    if failures:
        progress.say(f"{failures} of {len(pending)} had failures, shown above. To try them again, add --retry-failed")
    return bool(failures) or any(recorder.store.is_corrupt(commit.hash) for commit in commits)


def _seconds_for(recorder: Recorder, pending: dict[Commit, list[Case]]) -> float:
    """Each commit takes its budget, or longer if the stored costs say that the fewest pairs do."""
    costs = stored_costs(recorder.project.results_dir)

    def fewest_pairs(cases: list[Case]) -> float:
        return 2 * sum(costs.get(case.id, 0) * (measuring.FEWEST_PAIRS if case.timed else 1) for case in cases)

    return sum(max(recorder.budget, fewest_pairs(cases)) for cases in pending.values()) / recorder.machines.count


def _check(
    recorder: Recorder, cases: Sequence[Case], newest: str, request: Request, say: Callable[[str], None]
) -> None:
    """Checks the steps and then the drifts, along each configured branch and the history of `newest`."""
    project, how = recorder.project, {"retry_unchecked": request.retry_failed, "bisects": not request.no_bisect}
    checker = Checker(recorder, cases, request.threshold / 100, say, **how)
    lines = _lines(project, newest)
    for line in lines:
        checker.check_steps(line, set(git.first_parents(project.repo_dir, line[-1], project.settings.library)))
    for line in lines:
        place_upgrades(recorder, line)
        checker.check_drifts(line)


def _lines(project: Project, newest: str) -> list[list[str]]:
    return [git.first_parents(project.repo_dir, tip) for tip in [*project.branches, newest]]


@contextlib.contextmanager
def _reporting(
    recorder: Recorder, cases: Sequence[Case], newest: str, shown: RegressionFilter, say: Callable[[str], None]
) -> Iterator[None]:
    """Prints what has been added to the ledger meanwhile, after Ctrl-C too."""
    project, ledger = recorder.project, recorder.ledger
    contexts, known = ledger.contexts(), {*ledger.steps(), *ledger.drifts()}

    def report() -> None:
        lines = _lines(project, newest)
        for change in context_changes(ledger.contexts(), lines[-1]):
            if change.previous not in contexts or change.commit not in contexts:
                console().print(describe_context_change(change), soft_wrap=True)
        acceptances = Acceptances(project.repo_dir, newest, lambda error: say(f"Left out: {error}"))
        for finding in findings_since(known, recorder, cases, lines, acceptances):
            step = finding.step
            if shown.shows(step.case, step.previous, step.commit, step.ratio):
                console().print(describe_finding(finding, git.commit(project.repo_dir, step.commit)), soft_wrap=True)

    try:
        yield
    except KeyboardInterrupt:
        report()
        raise
    report()
