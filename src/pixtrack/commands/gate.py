"""pixtrack gate: is the head slower than the base?"""

from pixtrack.asvlink.builds import locked_build_dir
from pixtrack.asvlink.project import Project
from pixtrack.cluster.connecting import machines_for
from pixtrack.cluster.tasks import Host
from pixtrack.commands.options import (
    CommitOptions,
    EverythingOption,
    InterpreterOptions,
    ScalingOptions,
    ThresholdOption,
    VerdictOptions,
    option,
    positive,
    switch,
)
from pixtrack.errors import TrackerError
from pixtrack.gate import candidates, comparing
from pixtrack.model.comparison import Comparison
from pixtrack.model.exit_code import ExitCode
from pixtrack.report.terminal import Progress
from pixtrack.storage import reports

SUMMARY = "tell whether HEAD is slower than BASE"


class Options(VerdictOptions, ScalingOptions, EverythingOption, ThresholdOption, CommitOptions, InterpreterOptions):
    budget: float | None = option("SECONDS", "time to spend measuring (default: by the suite's size)", type=positive)
    explain: bool = switch("profile each slower case, and show which functions gained time")


def execute(options: Options) -> ExitCode:
    if options.json:
        reports.discard(options.json)
    project = options.project()
    return options.deliver(lambda: _compare(project, options))


def _compare(project: Project, options: Options) -> Comparison:
    with locked_build_dir(project) as folder, Progress() as progress:
        sides = _sides(project, options, progress)
        request = comparing.Request(
            sides, options.bench, options.threshold, options.budget, options.shard, options.explain, options.everything
        )
        with machines_for(Host(project, options.env, folder, progress), options.cluster) as machines:
            return comparing.compare_on(machines, project, request, progress)


def _sides(project: Project, options: Options, progress: Progress) -> comparing.Sides:
    if pythons := options.interpreters(instead_of="BASE and HEAD", given=options.base):
        if options.cluster:
            raise TrackerError("--cluster compares commits. Two environments exist only on this machine")
        return comparing.Interpreters(*pythons)
    if options.cluster and options.snippet():
        raise TrackerError("--stmt and --script make one case, which --cluster cannot spread. Leave it out")
    base, head = candidates.base_commit(project, options.base), candidates.head_commit(project, options.head)
    if base == head:
        progress.say("Base and head are the same commit" + ", so this run shows only noise" * options.everything)
    return comparing.Commits(base, head)
