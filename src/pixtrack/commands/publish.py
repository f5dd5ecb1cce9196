"""pixtrack publish: write the site from the stored results."""

from pixtrack.commands.options import ProjectOptions
from pixtrack.model.exit_code import ExitCode
from pixtrack.publishing.pipeline import publish_and_report

SUMMARY = "write the site from the stored results"


Options = ProjectOptions


def execute(options: Options) -> ExitCode:
    publish_and_report(options.project())
    return ExitCode.OK
