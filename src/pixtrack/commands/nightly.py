"""pixtrack nightly: the two halves of a scheduled run, which keeps its results on a branch."""

from typing import Literal

from pixtrack.commands.options import HistoryOptions, option, positional
from pixtrack.history.nightly import Nightly
from pixtrack.model.exit_code import ExitCode
from pixtrack.publishing.pipeline import publish_and_report

SUMMARY = "measure or publish on a schedule, with the results on a branch"


class Options(HistoryOptions):
    stage: Literal["measure", "publish"] = positional(
        None, "measure and push; or publish all, and move the ref `nightly`", choices=["measure", "publish"]
    )
    remote: str = option("REMOTE", "default: origin", default="origin")
    branch: str = option(
        "BRANCH", "where the results are kept (default: benchmark-results)", default="benchmark-results"
    )


def execute(options: Options) -> ExitCode:
    project = options.project()
    nightly = Nightly(project, options.remote, options.branch)
    if options.stage == "measure":
        return nightly.measure(options.request())
    nightly.gather()
    publish_and_report(project)
    nightly.mark_newest()
    return ExitCode.OK
