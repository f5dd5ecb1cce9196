"""pixtrack comment: put the gate's report on its pull request.

It runs with a token that can write, so it loads no configuration, whose plugins are code.
"""

from pathlib import Path

from pixtrack.commands.options import PytestOption, count, option, positional
from pixtrack.errors import TrackerError
from pixtrack.forge import pulls
from pixtrack.forge.api import GitHub
from pixtrack.model.exit_code import ExitCode
from pixtrack.report import gate as gate_report
from pixtrack.report.terminal import console
from pixtrack.shards import join_shards
from pixtrack.storage import reports

SUMMARY = "put the gate's report on a GitHub pull request, in one comment that is kept up to date"
EPILOG = "It reads GITHUB_TOKEN, GITHUB_REPOSITORY, and if they are set GITHUB_API_URL and GITHUB_EVENT_PATH."


class Options(PytestOption):
    """It takes --pytest as every command does, so that the steps of a workflow can share their arguments."""

    reports: list[Path] = positional(
        "GATE_JSON", "the report; or its shards, or a folder of those", nargs="+", type=Path
    )
    pr: int | None = option("NUMBER", "default: the pull request that led to this workflow", type=count)


def execute(options: Options) -> ExitCode:
    github, event = GitHub.from_environ(_say), pulls.Event.from_environ()
    try:
        comparison = join_shards(reports.read_all(options.reports))
    except TrackerError as error:
        if event.workflow_run:  # Or else the verdict on an earlier commit would stand for this one.
            failure = gate_report.error_as_markdown(f"{error}\nThe log of the job that measured says why.")
            _put(github, pulls.find(github, options.pr, event), failure)
        raise
    found = pulls.find(github, options.pr, event)
    _put(github, found and pulls.owners_of(github, comparison.head, found), gate_report.as_markdown(comparison))
    return ExitCode.OK


def _put(github: GitHub, found: list[pulls.PullRequest], markdown: str) -> None:
    if not found:
        console().print("No open pull request is at the commit that was measured, so there is nothing to say")
    for pull in found:
        is_new = pulls.put_comment(github, pull, markdown)
        console().print(f"{'Wrote' if is_new else 'Updated'} the comment on pull request {pull.number}")


def _say(message: str) -> None:
    console(errors=True).print(message, soft_wrap=True)
