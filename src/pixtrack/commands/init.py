"""pixtrack init: make a repository ready. It overwrites nothing."""

import argparse
import json
import os
import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from pixtrack.asvlink.config import CONFIG_NAMES, read_config
from pixtrack.commands.arguments import CommonOptions, count
from pixtrack.errors import TrackerError
from pixtrack.model.exit_code import ExitCode
from pixtrack.report.terminal import console
from pixtrack.scaffold import workflows
from pixtrack.scaffold.starter import starter_files
from pixtrack.scaffold.survey import project_folder
from pixtrack.vcs import git

SUMMARY = "write a configuration, a first benchmark and, on request, GitHub workflows"

_MOST_JOBS = 256  # of a matrix on GitHub


@dataclass(frozen=True)
class Options(CommonOptions):
    workflows: bool
    shards: int | None
    action: str | None


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--workflows", action="store_true", help="also write GitHub workflows: the gate, its comment, and a history")
    add("--shards", type=count, metavar="N", help="the jobs among which the workflows split the suite (default: 1)")
    text = "where the workflows get pixtrack (default: where it was installed from)"
    add("--action", type=_action, metavar="OWNER/REPO@REF", help=text)


def _action(text: str) -> str:
    if not re.fullmatch(r"[\w.-]+/[\w./-]+@[\w./-]+", text, re.ASCII):
        raise argparse.ArgumentTypeError(f"expected OWNER/REPO@REF, got {text!r}")
    return text


def execute(args: argparse.Namespace) -> ExitCode:
    options = Options.of(args)
    if (options.shards or options.action) and not options.workflows:
        raise TrackerError("--shards and --action go with --workflows")
    if (options.shards or 1) > _MOST_JOBS:
        raise TrackerError(f"GitHub runs at most {_MOST_JOBS} jobs of a matrix, got --shards {options.shards}")
    start = Path(options.repo or ".").resolve()
    top = Path(git.git(start, "rev-parse", "--show-toplevel"))
    folder = project_folder(start, top)

    files: dict[Path, str] = {}
    if config := _existing_config(options.config, folder, top):
        for option, given, key in (
            ("--python", options.python, '"pythons"'),
            ("--pytest", options.pytest, '"pixtrack": "pytest"'),
        ):
            if given:
                raise TrackerError(f"{option} is for a new configuration. Set {key} in {config}, and leave it out")
        _say(f"Kept   {os.path.relpath(config)}")
        settings = read_config(config)
    else:
        files = starter_files(folder, top, options.python, options.pytest and start / options.pytest, _warn)
        config = folder / CONFIG_NAMES[0]
        settings = json.loads(files[config])
    if options.workflows:
        pythons = list(map(str, settings.get("pythons") or []))
        files |= workflows.workflow_files(top, config, pythons, _action_for(options), options.shards or 1)
    # The configuration goes last: once it exists, a second `init` would leave the rest unwritten.
    for path in sorted(files, key=lambda path: path == config):
        _say(f"{'Wrote' if _create(path, files[path]) else 'Kept '}  {os.path.relpath(path)}")
    step = "run" if git.find(top, "HEAD") else "commit your code, and then run"
    option = "" if start.is_relative_to(config.parent) and not options.repo else f" --config {_quoted(config)}"
    _say(f"For a first verdict, {step} `pixtrack gate{option}`")
    return ExitCode.OK


def _existing_config(named: Path | None, folder: Path, top: Path) -> Path | None:
    if named:
        if not named.is_file() or not named.resolve().is_relative_to(top):
            raise TrackerError(f"--config is for a configuration that {top} has already, and {named} is none")
        return named.resolve()
    beside = [folder / name for name in CONFIG_NAMES if os.path.lexists(folder / name)]
    found = beside or [path for path in git.tracked_files(folder, CONFIG_NAMES) if path.exists()]
    if len(found) > 1:
        raise TrackerError("\n  ".join(["there are several configurations. Name one with --config", *map(str, found)]))
    return found[0] if found else None


def _action_for(options: Options) -> str:
    if action := options.action or workflows.installed_action():
        return action
    _warn(
        "warning: this pixtrack was not installed from GitHub, so the workflows do not know where its action is. "
        f"Replace {workflows.UNKNOWN_ACTION} in them, or delete them and add --action OWNER/REPO@REF"
    )
    return workflows.UNKNOWN_ACTION


def _create(path: Path, text: str) -> bool:
    """False if something of that name exists."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        return False
    return True


def _quoted(path: Path) -> str:
    return shlex.quote(os.path.relpath(path))


def _say(message: str) -> None:
    console().print(message, soft_wrap=True)


def _warn(message: str) -> None:
    console(errors=True).print(message, soft_wrap=True)
