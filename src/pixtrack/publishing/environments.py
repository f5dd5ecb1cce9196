"""Finds what to call each environment that has results, and how to ask a command for it."""

import contextlib
import os
import sys
from collections.abc import Mapping

from pixtrack.asvlink.config import CONFIG_NAMES
from pixtrack.asvlink.environments import configured_environments
from pixtrack.asvlink.project import Project
from pixtrack.errors import TrackerError
from pixtrack.site.content import Environment
from pixtrack.vcs import git

_THIS_PYTHON = "{}.{}".format(*sys.version_info)

Requirements = Mapping[str, Mapping[str, str]]  # by environment


def describe_environments(project: Project, stored: Requirements, *, pytest: bool = False) -> dict[str, Environment]:
    """Configurations in one folder may share their results, so all count. With `pytest`, the cases are its tests."""
    projects = [project]
    for path in project.root / CONFIG_NAMES[0], *sorted(project.root.glob("asv.*.conf.json")):
        with contextlib.suppress(TrackerError):
            projects += [Project.load(path)] if path != project.config else []
    described = {}
    for env in stored:
        label = next(filter(None, (_alias(each, env, stored) for each in projects)), env)
        tried = (_options(each, env, python, pytest) for python in (None, _THIS_PYTHON) for each in projects)
        options = next(filter(None, tried), [])
        described[env] = Environment(label, tuple(options or _config_option(project)), is_configured=bool(options))
    return described


def _alias(project: Project, env: str, among: Requirements) -> str | None:
    """The first that fits this environment and no other."""
    for alias, wanted in project.settings.environments.items():
        if [name for name, held in among.items() if wanted.items() <= held.items()] == [env]:
            return alias
    return None


def _options(project: Project, env: str, python: str | None, pytest: bool) -> list[str]:
    """None at all if the configuration lacks the environment."""
    configured = configured_environments(project.conf, project.root, python, pytest=pytest and "pytest" in env)
    if env not in configured:
        return []
    version = ["--python", python] if python else []
    return [*_config_option(project), *version, "--env", _alias(project, env, configured) or env]


def _config_option(project: Project) -> list[str]:
    """For a command that is run at the top of the repository."""
    path = os.path.relpath(project.config.resolve(), git.top_level(project.root) or project.root.resolve())
    return [] if path in CONFIG_NAMES else ["--config", path]
