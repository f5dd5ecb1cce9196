"""pixtrack init: make a repository ready. It overwrites nothing."""

import argparse
import json
import os
import re
import shlex
from pathlib import Path

from pixtrack.asvlink.config import CONFIG_NAMES, read_config
from pixtrack.commands.options import ProjectOptions, PythonOption, count, option, switch
from pixtrack.environments.survey import project_folder
from pixtrack.errors import TrackerError
from pixtrack.model.exit_code import ExitCode
from pixtrack.report.terminal import console
from pixtrack.scaffold import workflows
from pixtrack.scaffold.starter import starter_files
from pixtrack.vcs import git

SUMMARY = "write a configuration, a first benchmark and, on request, GitHub workflows"

_MOST_JOBS = 256  # of a matrix on GitHub


def _action(text: str) -> str:
    if not re.fullmatch(r"[\w.-]+/[\w./-]+@[\w./-]+", text, re.ASCII):
        raise argparse.ArgumentTypeError(f"expected OWNER/REPO@REF, got {text!r}")
    return text


class Options(PythonOption, ProjectOptions):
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
    top = Path(git.git(start, "rev-parse", "--show-toplevel"))
    folder = project_folder(start, top)

    files: dict[Path, str] = {}
    if config := _existing_config(options.config, folder, top):
        for flag, given, key in (
            ("--python", options.python, '"pythons"'),
            ("--pytest", options.pytest, '"pixtrack": "pytest"'),
        ):
            if given:
                raise TrackerError(f"{flag} is for a new configuration. Set {key} in {config}, and leave it out")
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
    flags = "" if start.is_relative_to(config.parent) and not options.repo else f" --config {_quoted(config)}"
    _say(f"For a first verdict, {step} `pixtrack gate{flags}`")
    return ExitCode.OK


def _existing_config(named: Path | None, folder: Path, top: Path) -> Path | None:
    if named:
        if not named.is_file() or not named.resolve().is_relative_to(top):
            raise TrackerError(f"--config is for a configuration that {top} has already, and {named} is none")
        return named.resolve()
    beside = [folder / name for name in CONFIG_NAMES if os.path.lexists(folder / name)]
    found = beside or [path for path in git.files_named(folder, CONFIG_NAMES) if path.exists()]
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
