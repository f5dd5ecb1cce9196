"""Finds the project that a command's options point to."""

import contextlib
from pathlib import Path

from pixtrack.asvlink.config import CONFIG_NAMES, find_config, read_config
from pixtrack.asvlink.project import Project
from pixtrack.environments.survey import buildable_folder
from pixtrack.errors import TrackerError
from pixtrack.vcs import git
from pixtrack.vcs.remotes import working_copy


def find_project(config: Path | None, repo: str | None, pytest: Path | None, python: str | None = None) -> Project:
    if config:
        read_config(config.absolute())  # One that is named has to exist, with --pytest too.
        repo = str(Path(repo).resolve()) if repo and Path(repo).is_dir() else repo
        return Project.load(config, repo, python, pytest and _existing(pytest))
    if pytest:
        tests = _existing(working_copy(repo) / pytest if repo else pytest)
        return Project.load(_config_for(tests), python=python, pytest=tests)
    return Project.load(_config_in(working_copy(repo)) if repo else find_config(Path.cwd()), python=python)


def _existing(tests: Path) -> Path:
    if not tests.exists():
        raise TrackerError(f"--pytest takes a file or a folder, and there is no {tests}. To choose tests, add --bench")
    return tests.resolve()


def _config_for(tests: Path) -> Path:
    """The nearest in their repository, or else where one would lie."""
    folder = tests if tests.is_dir() else tests.parent
    with contextlib.suppress(TrackerError):
        if git.top_level((nearest := find_config(folder)).parent) == git.top_level(folder):
            return nearest
    return buildable_folder(tests) / CONFIG_NAMES[0]


def _config_in(folder: Path) -> Path:
    """The repository's own configuration, however deep it lies, and never that of another project around it."""
    top = git.top_level(folder)
    if not top:
        return find_config(folder)
    with contextlib.suppress(TrackerError):
        nearest = find_config(folder)
        if nearest.is_relative_to(top) or (nearest.parent / read_config(nearest).get("repo", "")).resolve() == top:
            return nearest
    found = git.tracked_files(top, CONFIG_NAMES)
    if len(found) != 1:
        listed = "".join(f"\n  {path}" for path in found)
        raise TrackerError(
            f"{top} has {'more than one' if found else 'no'} asv.conf.json. Name one with --config{listed}"
        )
    return found[0]
