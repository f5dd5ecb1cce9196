"""pixtrack run: measure what is not yet measured, check the steps, then publish."""

from dataclasses import replace

from pixtrack.asvlink.project import Project
from pixtrack.commands.options import HistoryOptions, positional, switch
from pixtrack.errors import TrackerError
from pixtrack.history import tracking
from pixtrack.model.exit_code import ExitCode
from pixtrack.publishing.pipeline import publish_and_report
from pixtrack.report.terminal import console
from pixtrack.storage import site_folder

SUMMARY = "measure what is not yet measured, check the steps, and publish"


class Options(HistoryOptions):
    range: str | None = positional(
        "RANGE", "A..B, A^! or a branch (default: the library's last five commits)", nargs="?"
    )
    headline: bool = switch('unless --bench is given, only the "headline" of the configuration')


def execute(options: Options) -> ExitCode:
    project, request = options.project(), options.request()
    site_folder.check(project.html_dir, project.folders)
    if options.headline and not options.bench:
        request = replace(request, bench=_headline(project))
    code = tracking.measure(project, tracking.choose_commits(project, options.range), request)
    publish_and_report(project)
    return code


def _headline(project: Project) -> list[str]:
    if not project.settings.headline:
        raise TrackerError(
            f'--headline needs a list of patterns, as for --bench, at "pixtrack": "headline" in {project.config}'
        )
    console(errors=True).print("Measuring the headline benchmarks. Without --headline, `pixtrack run` measures all")
    return project.settings.headline
