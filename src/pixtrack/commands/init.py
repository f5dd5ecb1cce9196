"""pixtrack init: make a repository ready. It overwrites nothing."""

import argparse
import os
import re
import shlex
from pathlib import Path

from pixtrack.commands.options import PlaceOptions, PythonOption, count, option, switch
from pixtrack.errors import TrackerError
from pixtrack.model.exit_code import ExitCode
from pixtrack.report.terminal import console
from pixtrack.scaffold.initialising import initialise
from pixtrack.scaffold.workflows import Workflows
from pixtrack.vcs import git

SUMMARY = "write a configuration, a first benchmark and, on request, GitHub workflows"

_MOST_JOBS = 256  # of a matrix on GitHub


def _action(text: str) -> str:
    if not re.fullmatch(r"[\w.-]+/[\w./-]+@[\w./-]+", text, re.ASCII):
        raise argparse.ArgumentTypeError(f"expected OWNER/REPO@REF, got {text!r}")
    return text


class Options(PythonOption, PlaceOptions):
    workflows: bool = switch("also write GitHub workflows: the gate, its comment, and a history")
    shards: int | None = option("N", "the jobs among which the workflows split the suite (default: 1)", type=count)
    action: str | None = option(
        "OWNER/REPO@REF", "where the workflows get pixtrack (default: where it was installed from)", type=_action
    )


def execute(options: Options) -> ExitCode:
    if (options.shards or options.action) and not options.workflows:
        raise TrackerError("--shards and --action go with --workflows")
    if (options.shards or 1) > _MOST_JOBS:
        raise TrackerError(f"GitHub runs at most {_MOST_JOBS} jobs of a matrix, got --shards {options.shards}")
    start = Path(options.repo or ".").resolve()
    workflows = Workflows(options.action, options.shards or 1) if options.workflows else None
    config = initialise(start, options.config, options.python, options.pytest, workflows, _say)
    step = "run" if git.find(start, "HEAD") else "commit your code, and then run"
    is_near = start.is_relative_to(config.parent) and not options.repo
    flags = "" if is_near else f" --config {shlex.quote(os.path.relpath(config))}"
    _say(f"For a first verdict, {step} `pixtrack gate{flags}`")
    return ExitCode.OK


def _say(message: str) -> None:
    console(errors=message.startswith("warning:")).print(message, soft_wrap=True)
