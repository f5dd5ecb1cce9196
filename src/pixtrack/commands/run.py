"""pixtrack run: measure what is not yet measured, check the steps, then publish."""

from dataclasses import replace

from pixtrack.asvlink.project import Project
from pixtrack.commands.options import HistoryOptions, count, option, positional, switch
from pixtrack.errors import TrackerError
from pixtrack.history import tracking
from pixtrack.model.commit import Commit
from pixtrack.model.exit_code import ExitCode
from pixtrack.publishing.pipeline import publish_and_report
from pixtrack.report.terminal import console
from pixtrack.storage import site_folder

SUMMARY = "measure what is not yet measured, check the steps, and publish"


class Options(HistoryOptions):
    range: str | None = positional(
        "RANGE", "A..B, A^! or a branch (default: the library's last five commits)", nargs="?"
    )
    steps: int | None = option("N", "only N commits, spread over RANGE or else over the history of HEAD", type=count)
    tags: bool = switch("only the commits that have a tag, in RANGE or else in the history of HEAD")
    headline: bool = switch('unless --bench is given, only the "headline" of the configuration')


def execute(options: Options) -> ExitCode:
    project, request = options.project(), options.request()
    site_folder.check(project.html_dir, project.folders)
    if options.headline and not options.bench:
        request = replace(request, bench=_headline(project))
    try:
        code = tracking.measure(project, _commits(project, options), request)
    except KeyboardInterrupt:
        if any(project.results_dir.glob("*/*-*.json")):
            console(errors=True).print("Publishing what is measured so far. The same command goes on from there")
            publish_and_report(project)
        raise
    publish_and_report(project)
    return code


def _commits(project: Project, options: Options) -> list[Commit]:
    commits = tracking.choose_commits(project, options.range or ("HEAD" if options.steps or options.tags else None))
    if options.tags:
        commits = tracking.tagged(project, commits)
    return tracking.spread_over(commits, options.steps) if options.steps else commits


def _headline(project: Project) -> list[str]:
    if not project.settings.headline:
        raise TrackerError(
            f'--headline needs a list of patterns, as for --bench, at "pixtrack": "headline" in {project.config}'
        )
    console(errors=True).print("Measuring the headline benchmarks. Without --headline, `pixtrack run` measures all")
    return project.settings.headline
