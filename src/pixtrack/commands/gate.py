"""pixtrack gate: is the head slower than the base?"""

import argparse
import functools
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pixtrack.asvlink.builds import locked_build_dir
from pixtrack.asvlink.machines import this_cpu
from pixtrack.asvlink.project import Project
from pixtrack.cluster.connecting import connected
from pixtrack.cluster.parcels import Parcel
from pixtrack.commands import gate_cluster
from pixtrack.commands.arguments import add_cluster, add_shard, add_threshold, positive
from pixtrack.commands.explain import with_explanations
from pixtrack.commands.gate_reports import ReportOptions, add_report_arguments, report
from pixtrack.errors import TrackerError
from pixtrack.gate import candidates
from pixtrack.gate.accepting import acceptances_of, warn_of_unused, with_acceptance
from pixtrack.gate.candidates import Candidates, Say
from pixtrack.gate.rows import row_of
from pixtrack.gate.suites import Suite, find_suite, judge_suite
from pixtrack.model.acceptance import Acceptance
from pixtrack.model.commit import Commit
from pixtrack.model.comparison import Comparison
from pixtrack.model.exit_code import ExitCode
from pixtrack.model.shard import Shard
from pixtrack.paired import cpus, discovery
from pixtrack.report.terminal import Progress
from pixtrack.shards import splitting
from pixtrack.storage import reports
from pixtrack.storage.ledger import stored_costs

SUMMARY = "tell whether HEAD is slower than BASE"


@dataclass(frozen=True)
class Options(ReportOptions):
    base: str | None
    head: str | None
    base_python: str | None
    head_python: str | None
    threshold: float  # in percent
    budget: float | None
    shard: Shard | None
    cluster: str | None
    explain: bool


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("base", nargs="?", metavar="BASE", help="default: the merge base with the main branch")
    add("head", nargs="?", metavar="HEAD", help="default: the working tree")
    add("--base-python", metavar="PYTHON", help="compare two existing environments, in place of two commits")
    add("--head-python", metavar="PYTHON", help="the other of the two")
    add_threshold(parser)
    add("--budget", type=positive, metavar="SECONDS", help="time to spend measuring (default: by the suite's size)")
    add("--explain", action="store_true", help="profile each slower case, and show which functions gained time")
    add_shard(parser)
    add_cluster(parser)
    add_report_arguments(parser)


def execute(args: argparse.Namespace) -> ExitCode:
    options = Options.of(args)
    if options.json:
        reports.discard(options.json)
    project = options.project()
    if address := options.cluster:
        return report(lambda: _compare_on_cluster(project, options, address), options)
    return report(lambda: _compare(project, options), options)


def _compare(project: Project, options: Options) -> Comparison:
    with locked_build_dir(project) as folder, Progress() as progress:
        prepared = _prepare(project, options, folder, progress.say)
        accepted = acceptances_of(project, prepared.base.id, prepared.head.id) if prepared.environment else []
        suite = find_suite(prepared.base, prepared.head, options.bench, progress.say)
        shard, suite = _choose(project, suite, accepted, options, progress.say)
        return replace(_judge(options, accepted, project, prepared, suite, 1, progress), shard=shard)


def _compare_on_cluster(project: Project, options: Options, address: str) -> Comparison:
    if options.base_python or options.head_python:
        raise TrackerError("--cluster compares commits. Two environments exist only on this machine")
    with locked_build_dir(project), Progress() as progress:
        commits = _commits(project, options, progress.say)
        accepted = acceptances_of(project, commits[0].hash, commits[1].hash)
        parcel = Parcel.of(project, candidates.environment_for(project, options.env).name)
        asked = options.bench, options.threshold, options.budget, options.shard, options.explain
        unfinished = gate_cluster.Unfinished(project, (commits, parcel.identity, accepted, asked))
        with connected(address, project, parcel, progress.say) as machines:
            suite = gate_cluster.find_on(machines, commits, options.bench, progress)
            shard, suite = _choose(project, suite, accepted, options, progress.say)
            judge = functools.partial(_judge, options, accepted)
            return replace(gate_cluster.judge_on(machines, commits, suite, judge, unfinished, progress), shard=shard)


def _choose(
    project: Project, suite: Suite, accepted: Sequence[Acceptance], options: Options, say: Say
) -> tuple[Shard | None, Suite]:
    if not options.bench:
        warn_of_unused(accepted, [case.id for case in suite.cases], say)
    if not options.shard:
        return None, suite
    shard, cases = splitting.take(options.shard, suite.cases, stored_costs(project.results_dir), whole_benchmarks=False)
    return shard, suite.part(cases)


def _judge(
    options: Options,
    accepted: Sequence[Acceptance],
    project: Project,
    prepared: Candidates,
    suite: Suite,
    budget_share: float,
    progress: Progress,
) -> Comparison:
    base, head = prepared.base, prepared.head
    started = time.monotonic()
    outcomes = judge_suite(
        base,
        head,
        suite,
        options.threshold / 100,
        options.budget and options.budget * budget_share,
        progress.say,
        lambda trial: progress.update(f"pair {trial.pairs + 1}: {trial.case}"),
    )
    comparison = Comparison(
        base=base.id,
        head=head.id,
        base_title=base.title,
        head_title=head.title,
        environment=prepared.environment,
        base_packages=discovery.packages(base.side),
        head_packages=discovery.packages(head.side),
        cpu=this_cpu(),
        cpus=cpus.available(),
        threshold=options.threshold,
        seconds=time.monotonic() - started,
        rows=[with_acceptance(row_of(each), each.trial.case.id, accepted) for each in outcomes],
    )
    return with_explanations(comparison, outcomes, project, prepared, progress) if options.explain else comparison


def _prepare(project: Project, options: Options, folder: Path, say: Say) -> Candidates:
    if options.base_python or options.head_python:
        if not (options.base_python and options.head_python) or options.base:
            raise TrackerError("--base-python and --head-python go together, and take the place of BASE and HEAD")
        return candidates.interpreters(project, options.base_python, options.head_python, options.env, folder, say)
    base, head = _commits(project, options, say)
    return candidates.commits(candidates.builds_for(project, options.env, folder), base, head, folder, say)


def _commits(project: Project, options: Options, say: Say) -> tuple[Commit, Commit]:
    base, head = candidates.base_commit(project, options.base), candidates.head_commit(project, options.head)
    if base == head:
        say("Base and head are the same commit, so this run shows only the machine's noise")
    return base, head
