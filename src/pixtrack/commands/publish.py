"""pixtrack publish: write the site from the stored results."""

import argparse
import os
import shlex
import shutil
import sys
from pathlib import Path

from pixtrack.asvlink.project import Project
from pixtrack.commands.arguments import CommonOptions
from pixtrack.model.exit_code import ExitCode
from pixtrack.publishing.pipeline import publish
from pixtrack.report.terminal import console

SUMMARY = "write the site from the stored results"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It has only the common ones."""


def execute(args: argparse.Namespace) -> ExitCode:
    publish_and_report(CommonOptions.of(args).project())
    return ExitCode.OK


def publish_and_report(project: Project) -> None:
    for warning in publish(project):
        console(errors=True).print(f"warning: {warning}", soft_wrap=True)
    is_default = project.config == Path.cwd() / "asv.conf.json"
    option = "" if is_default else f" --config {shlex.quote(str(project.config))}"
    if not project.config.exists():
        option = f" --pytest {shlex.quote(os.path.relpath(project.benchmark_dir))}"
    console().print(f"The site is in {project.html_dir}\nOpen it with: {_command()} serve{option}", soft_wrap=True)


def _command() -> str:
    """How to call pixtrack from the user's shell, where its environment may not be active."""
    return "pixtrack" if shutil.which("pixtrack") else f"{shlex.quote(sys.executable)} -m pixtrack"
