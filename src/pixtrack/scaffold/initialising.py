"""Writes what a repository lacks of a configuration, a first benchmark and workflows. It overwrites nothing."""

import json
import os
from pathlib import Path

from pixtrack.asvlink.config import CONFIG_NAMES, read_config
from pixtrack.environments.survey import project_folder
from pixtrack.errors import TrackerError
from pixtrack.scaffold.starter import Say, starter_files
from pixtrack.scaffold.workflows import Workflows
from pixtrack.vcs import git


def initialise(
    start: Path, config: Path | None, python: str | None, pytest: Path | None, workflows: Workflows | None, say: Say
) -> Path:
    """For the project around the folder `start`. Returns its configuration."""
    top = Path(git.git(start, "rev-parse", "--show-toplevel"))
    folder = project_folder(start, top)
    files: dict[Path, str] = {}
    if config := _existing_config(config, folder, top):
        for flag, given, key in ("--python", python, '"pythons"'), ("--pytest", pytest, '"pixtrack": "pytest"'):
            if given:
                raise TrackerError(f"{flag} is for a new configuration. Set {key} in {config}, and leave it out")
        say(f"Kept   {os.path.relpath(config)}")
        settings = read_config(config)
    else:
        files = starter_files(folder, top, python, pytest and start / pytest, say)
        config = folder / CONFIG_NAMES[0]
        settings = json.loads(files[config])
    if workflows:
        files |= workflows.files(top, config, list(map(str, settings.get("pythons") or [])), say)
    # The configuration goes last: once it exists, a second `init` would leave the rest unwritten.
    for path in sorted(files, key=lambda path: path == config):
        say(f"{'Wrote' if _create(path, files[path]) else 'Kept '}  {os.path.relpath(path)}")
    return config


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


def _create(path: Path, text: str) -> bool:
    """False if something of that name exists."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        return False
    return True
