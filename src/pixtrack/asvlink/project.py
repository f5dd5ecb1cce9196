"""An asv project: its configuration, repository and environments."""

import functools
import json
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from asv.repo import get_repo
from packaging.specifiers import SpecifierSet

from pixtrack.asvlink.calls import calling_asv
from pixtrack.asvlink.config import Settings, load_config, read_config
from pixtrack.asvlink.environments import Environment, listed_environments, runnable, with_pytest
from pixtrack.asvlink.stock_site import folders_of
from pixtrack.environments import pythons
from pixtrack.environments.survey import is_buildable, project_folder, survey
from pixtrack.errors import TrackerError
from pixtrack.model.case import Thresholds
from pixtrack.storage.documents import InvalidKeyError
from pixtrack.vcs import git

# The defaults as plain asv can run them. Its own build stops at "multiple wheels", and its install undoes the pins.
BUILD_COMMAND = "python -m pip wheel --no-deps -w {build_cache_dir} {build_dir}"
_INSTALL = "in-dir={env_dir} python -m pip install {wheel_file}"
INSTALL_COMMANDS = f"{_INSTALL} --no-deps --force-reinstall", _INSTALL  # Then any missing dependency.

_CACHE = "pixtrack"


@dataclass(frozen=True)
class Overrides:
    """What a command's options put in the place of the configuration's settings, or add to them."""

    repo: str | None = None
    python: str | None = None
    pytest: Path | None = None
    groups: Sequence[str] = ()
    extras: Sequence[str] = ()
    requirements: Sequence[str] = ()
    suite: Callable[[Path], Path] | None = None  # given a folder of ours, it makes an asv suite


_NO_OVERRIDES = Overrides()


class Project:
    def __init__(self, config: Path, conf: Any, *, pull: bool = True) -> None:
        """`conf` is asv's object for the file `config`. Without `pull`, a mirror is used as it is."""
        self.config, self.conf, self._pull = config, conf, pull
        self.root = config.parent
        self.interpreter: pythons.Python | None = None  # that of --python
        self.settings = Settings.of(conf, config)
        conf.environment_type = conf.environment_type or "virtualenv"
        if self.settings.pytest:
            conf.benchmark_dir, conf.matrix = self.settings.pytest, with_pytest(conf.matrix)
        self.benchmark_dir: Path = (self.root / self.conf.benchmark_dir).resolve()
        self.results_dir: Path = self.root / self.conf.results_dir
        self.html_dir: Path = self.root / self.conf.html_dir
        self.env_dir: Path = self.root / self.conf.env_dir

    @property
    def generated(self) -> list[Path]:
        """The folders that are no part of the user's work, even where git does not ignore them."""
        return [self.env_dir, self.results_dir, self.html_dir]

    @property
    def pytest(self) -> Path | None:
        """The tests that are the cases, from the top of their repository."""
        if not self.settings.pytest:
            return None
        return Path(os.path.relpath(self.benchmark_dir, git.top_level(self.root) or self.root))

    @property
    def folders(self) -> dict[str, Path]:
        """All but the site's."""
        return folders_of(self.conf, self.root)

    @property
    def cache_dir(self) -> Path:
        """Holds our environments and builds, apart from those of plain asv.

        It has one spelling, with no link or "..", so that the path can be found in the files that name it.
        """
        return self.env_dir.resolve() / _CACHE

    @property
    def own_folders(self) -> list[Path]:
        """Those that hold nothing of the user's, and that git should ignore."""
        is_default = not self.config.exists() and self.env_dir.parent == self.root / ".asv"
        return [self.cache_dir, self.env_dir.parent] if is_default else [self.cache_dir]

    @functools.cached_property
    def source(self) -> Path:
        """The working tree's folder with the pyproject.toml that says what the suite needs, if there is one."""
        top = git.top_level(self.root) if self.settings.pytest else None
        if top and is_buildable(folder := project_folder(self.benchmark_dir, top)):
            return folder
        return Path(self.root, self.conf.repo, self.conf.repo_subdir or "")

    @classmethod
    def load(cls, config: Path, overrides: Overrides = _NO_OVERRIDES) -> Self:
        """Where `overrides` names a suite, the file need not exist."""
        config, repo = config.absolute(), overrides.repo
        is_default = bool(overrides.pytest or overrides.suite) and not config.exists()
        conf = load_config(config, repo, _default_config(config.parent, repo) if is_default else None)
        settings = conf.pixtrack = dict(getattr(conf, "pixtrack", {}))
        if not repo and settings.get("project"):
            conf.repo = str(local_clone(config.parent / settings["project"]))
        for key, added in ("groups", overrides.groups), ("extras", overrides.extras), ("with", overrides.requirements):
            settings[key] = [*settings.get(key, []), *added]
        if overrides.suite:
            conf.benchmark_dir = str(overrides.suite(config.parent / conf.env_dir / _CACHE))
            conf.launch_method, settings["pytest"] = "auto", None
        elif overrides.pytest:
            settings["pytest"] = os.path.relpath(overrides.pytest, config.parent.resolve())
        project = cls(config, conf)
        if overrides.python:
            project._use_python(overrides.python)
        elif not is_default and "pythons" not in read_config(config):
            conf.pythons = [_default_python(project._requires_python)]
        if repo and ":" in repo and project.is_git and not Path(repo).is_dir():
            mirrored = git.ask(project.repo_dir, "config", "remote.origin.url")
            if mirrored != repo:
                raise TrackerError(
                    f"{project.repo_dir}, where asv would mirror {repo}, is a copy of {mirrored}. "
                    "Move it away, or pass it to --repo"
                )
        return project

    @functools.cached_property
    def _requires_python(self) -> SpecifierSet:
        """That of the working tree. If it cannot be read, the build will say why."""
        try:
            return survey(self.source).requires_python
        except TrackerError:
            return SpecifierSet()

    def _use_python(self, python: str) -> None:
        """A version goes to the configured tool, such as conda. An interpreter gets a virtualenv."""
        if not pythons.VERSION.fullmatch(python):
            self.interpreter = pythons.describe(pythons.find_interpreter(python))
            python, self.conf.environment_type = self.interpreter.version, "virtualenv"
        self.conf.pythons = [python]
        self.conf.include = [entry for entry in self.conf.include if entry.get("python") == python]

    @functools.cached_property
    def repo(self) -> Any:
        """asv's repository object. A remote repository is mirrored, and brought up to date."""
        if self.conf.dvcs != "hg":
            git.require_git()
        with calling_asv(self.root, f"open the git repository {self.conf.repo!r} that {self.config} names"):
            repo = get_repo(self.conf)
            if self._pull:
                repo.pull()
        return repo

    @property
    def repo_dir(self) -> Path:
        return Path(self.repo._path)

    @property
    def is_git(self) -> bool:
        """Measuring needs git. Publishing does not, so that `asv publish` works with Mercurial too."""
        return bool(self.repo.dvcs == "git")

    def environments(self, names: list[str]) -> list[Environment]:
        """Those named, by asv's name or an alias. Given none, the first alias, or else all of them."""
        listed = listed_environments(self.conf, self.root)
        if not (known := runnable(listed, self.interpreter)):
            raise TrackerError(self._no_python({env.python for env in listed}))
        aliases = self.settings.environments
        chosen: dict[str, Environment] = {}
        for name in names or list(aliases)[:1]:
            wanted = aliases.get(name)
            matches = [e for e in known if e.name == name or (wanted and wanted.items() <= e.requirements.items())]
            if not matches:
                choices = ", ".join([*(alias for alias in aliases if alias != name), *(e.name for e in known)])
                raise TrackerError(f"there is no environment {name!r} for this Python. Choose from: {choices}")
            chosen |= {match.name: match for match in matches}
        return list(chosen.values()) or known

    def environment(self, names: list[str]) -> Environment:
        """The one that a comparison runs in. Given no name, the first whose Python the project allows."""
        allowed = pythons.allowed_by(self._requires_python)
        first, *others = sorted(self.environments(names), key=lambda env: env.python not in allowed)
        if others and names:
            choices = ", ".join(env.name for env in (first, *others))
            raise TrackerError(f"one environment at a time can be compared. Choose one of: {choices}")
        return first

    def _no_python(self, wanted: set[str]) -> str:
        if not wanted:
            return f'{self.config} has no environment: its "exclude" leaves none, or its "pythons" is empty'
        usable = next(filter(pythons.installed, pythons.allowed_by(self._requires_python)), None)
        cure = f", or add --python {usable} to use one that you have" if usable else ""
        return (
            f"{self.config} asks for Python {' or '.join(sorted(wanted))}, which is not installed. "
            f"Put it on the PATH, as `uv python install {max(wanted)}` does{cure}"
        )

    @property
    def thresholds(self) -> Thresholds:
        """The benchmarks' own, on the first branch, which is the one that a change is bound for."""
        by_pattern = self.conf.regressions_thresholds
        return Thresholds(by_pattern, self.branches[0]) if by_pattern else Thresholds()

    @property
    def unknown_branches(self) -> list[str]:
        """Those of the configuration that do not exist, as far as this clone can tell."""
        if not self.is_git:
            return []
        lacking = [name for name in self.conf.branches if name and not git.find(self.repo_dir, name)]
        return lacking if lacking and git.has_every_branch(self.repo_dir) else []

    def check_branches(self) -> None:
        """One of several may have been deleted since. If none exists, nothing should stand in for them."""
        if self.unknown_branches == self.conf.branches:
            complaint = f"should name a branch of {self.repo_dir}, got {json.dumps(self.conf.branches)}"
            raise InvalidKeyError(self.config, ["branches"], complaint)

    @functools.cached_property
    def branches(self) -> list[str]:
        """The configured branches that this clone has, under names that git resolves.

        asv would look for `master` where none is configured, and crash on one that a CI checkout lacks.
        """
        if not self.is_git:
            return list(map(self.repo.get_branch_name, self.conf.branches))
        self.check_branches()
        names = [name or git.main_branch(self.repo_dir) for name in self.conf.branches]
        found = [name for name in names if name and git.find(self.repo_dir, name)]
        local = [n if git.ask(self.repo_dir, "rev-parse", "--verify", "--quiet", n) else f"origin/{n}" for n in found]
        return local or ["HEAD"]


def local_clone(path: Path) -> Path:
    """The top of the working tree that `path` is in."""
    if not (top := git.top_level(path) if path.is_dir() else None):
        raise TrackerError(f"the project's clone has to be a folder under git, and {path} is none")
    return top


def _default_python(requires: SpecifierSet) -> str:
    """The running one, as in asv, unless the project needs another."""
    allowed = pythons.allowed_by(requires) or [pythons.RUNNING]
    return allowed[0] if pythons.RUNNING in allowed else next(filter(pythons.installed, allowed), allowed[0])


def _default_config(folder: Path, repo: str | None) -> dict[str, Any]:
    """Stands in for an asv.conf.json in `folder`. The project lies there too, unless `repo` is its clone."""
    source = Path(repo) if repo else folder
    top, project = git.top_level(source) or source, survey(source)
    return {
        "project": project.name,
        "repo": os.path.relpath(top, folder),
        "repo_subdir": "" if source == top else str(source.relative_to(top)),
        "pythons": [_default_python(project.requires_python)],
        **{f"{name}_dir": f".asv/{name}" for name in ("env", "results", "html")},
    }
