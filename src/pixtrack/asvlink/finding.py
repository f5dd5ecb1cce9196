"""Finds the project that a command's options point to."""

import contextlib
from dataclasses import replace
from pathlib import Path

from pixtrack.asvlink.config import CONFIG_NAMES, find_config, read_config
from pixtrack.asvlink.project import Overrides, Project, local_clone
from pixtrack.environments.survey import benchmark_tests, is_buildable, project_folder
from pixtrack.errors import NoConfigError, TrackerError
from pixtrack.vcs import git
from pixtrack.vcs.remotes import working_copy


def find_project(config: Path | None, clone: Path | None, overrides: Overrides) -> Project:
    """`clone` holds the code, for a suite that has a repository of its own.

    `overrides.repo` is that of --repo, and so is where to look, unless `config` is given.
    """
    repo, tests, start = overrides.repo, overrides.pytest, Path.cwd()
    if config:
        read_config(config.absolute())  # One that is named has to exist, with --pytest too.
        repo = str(Path(repo).resolve()) if repo and Path(repo).is_dir() else repo
    elif repo:
        start, repo = working_copy(repo).resolve(), None
    if tests and not (tests := (start / tests).resolve()).exists():
        raise TrackerError(f"--pytest takes a file or a folder, and there is no {tests}. To choose tests, add --bench")
    if not config and tests:
        config = _config_for(tests, has_clone=bool(clone))
    elif not (config := config or _config_near(start, anywhere_above=not overrides.repo)):
        config, tests = _without_config(start, needs_suite=not overrides.suite, has_clone=bool(clone))
    repo = str(local_clone(clone)) if clone else repo
    return Project.load(config, replace(overrides, repo=repo, pytest=tests))


def _config_for(tests: Path, *, has_clone: bool) -> Path:
    """The nearest in their repository, or else where one would lie."""
    folder = tests if tests.is_dir() else tests.parent
    if not (top := git.top_level(folder)):
        raise TrackerError(f"{tests} is not in a git repository")
    with contextlib.suppress(NoConfigError):
        if git.top_level((nearest := find_config(folder)).parent) == top:
            return nearest
    if not is_buildable(home := project_folder(folder, top)) and not has_clone:
        raise TrackerError(f"there is no pyproject.toml or setup.py above {tests} in {top}, so it cannot be built")
    return home / CONFIG_NAMES[0]


def _config_near(folder: Path, *, anywhere_above: bool) -> Path | None:
    """The nearest above, or else the repository's own, however deep it lies.

    One that lies outside the repository has to name it, unless `anywhere_above` is set and the repository has none.
    """
    top, nearest = git.top_level(folder), None
    if not top:
        return find_config(folder)
    with contextlib.suppress(TrackerError):
        nearest = find_config(folder)
        if nearest.is_relative_to(top) or (nearest.parent / read_config(nearest).get("repo", "")).resolve() == top:
            return nearest
    for searched in project_folder(folder, top), top:
        found = [path for path in git.files_named(searched, CONFIG_NAMES) if path.is_file()]
        shallowest = [path for path in found if len(path.parts) == min(len(each.parts) for each in found)]
        if len(shallowest) > 1:
            raise TrackerError(
                "\n  ".join([f"{top} has more than one asv.conf.json. Name one with --config", *map(str, found)])
            )
        if shallowest:
            return shallowest[0]
    return nearest if anywhere_above else None


def _without_config(folder: Path, *, needs_suite: bool, has_clone: bool) -> tuple[Path, Path | None]:
    """Where the configuration would lie, and the tests that are the cases."""
    top = local_clone(folder)
    home = project_folder(folder, top)
    tests = benchmark_tests(home, top) if needs_suite else None
    if needs_suite and not tests:
        raise NoConfigError(
            f"{top} has no asv.conf.json, and no tests that use the `benchmark` fixture. "
            "Run `pixtrack init`, or name a configuration with --config"
        )
    if not is_buildable(home) and not has_clone:
        raise NoConfigError(f"there is no pyproject.toml or setup.py to build in {home}. Run `pixtrack init`")
    return home / CONFIG_NAMES[0], tests
