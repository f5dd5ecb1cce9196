"""An asv project: its configuration, repository and environments."""

import copy
import functools
import json
import os
import shlex
import sys
from pathlib import Path
from typing import Any, Self

from asv import environment
from asv.repo import get_repo

from pixtrack.asvlink.calls import calling_asv
from pixtrack.asvlink.config import Settings, load_config
from pixtrack.asvlink.environments import with_pytest
from pixtrack.asvlink.stock_site import folders_of
from pixtrack.environments import survey
from pixtrack.environments.pythons import use_python
from pixtrack.errors import TrackerError
from pixtrack.model.case import Thresholds
from pixtrack.storage.documents import InvalidKeyError
from pixtrack.vcs import git

BUILD_COMMAND = "python -m pip wheel --no-deps -w {build_cache_dir} {build_dir}"
_INSTALL = "in-dir={env_dir} python -m pip install {wheel_file}"
INSTALL_COMMANDS = f"{_INSTALL} --no-deps --force-reinstall", _INSTALL  # Then any missing dependency.


class Project:
    def __init__(self, config: Path, conf: Any, *, pull: bool = True) -> None:
        """`conf` is asv's object for the file `config`. Without `pull`, a mirror is used as it is."""
        self.config, self.conf, self._pull = config, conf, pull
        self.root = config.parent
        self.settings = Settings.of(conf, config)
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

    @classmethod
    def load(cls, config: Path, repo: str | None = None, python: str | None = None, pytest: Path | None = None) -> Self:
        """The arguments replace what the configuration names. Given the tests for `pytest`, it need not exist."""
        config = config.absolute()
        default = survey.default_config(config.parent) if pytest and not config.exists() else None
        conf = load_config(config, repo, default)
        if pytest:
            conf.pixtrack = getattr(conf, "pixtrack", {}) | {"pytest": os.path.relpath(pytest, config.parent.resolve())}
        project = cls(config, conf)
        if python:
            use_python(project.conf, python)
        if repo and ":" in repo and project.is_git and not Path(repo).is_dir():
            mirrored = git.ask(project.repo_dir, "config", "remote.origin.url")
            if mirrored != repo:
                raise TrackerError(
                    f"{project.repo_dir}, where asv would mirror {repo}, is a copy of {mirrored}. "
                    "Move it away, or pass it to --repo"
                )
        return project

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

    def environments(self, names: list[str]) -> list[Any]:
        """Those named, by asv's name or an alias. Given none, the first alias, or else all of them."""
        with calling_asv(self.root, "list the environments") as warnings:
            known = list(environment.get_environments(_with_default_commands(self.conf), None))
        if not known:
            cure = f"To use a Python that you have, add --python {shlex.quote(sys.executable)}"
            raise TrackerError("\n".join([f"{self.config} has no environment that can run here", *warnings, cure]))
        aliases = self.settings.environments
        chosen: dict[str, Any] = {}
        for name in names or list(aliases)[:1]:
            wanted = aliases.get(name)
            matches = [e for e in known if e.name == name or (wanted and wanted.items() <= e.requirements.items())]
            if not matches:
                choices = ", ".join([*(alias for alias in aliases if alias != name), *(e.name for e in known)])
                raise TrackerError(f"there is no environment {name!r} for this Python. Choose from: {choices}")
            chosen |= {match.name: match for match in matches}
        return list(chosen.values()) or known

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


def _with_default_commands(conf: Any) -> Any:
    """asv's own build stops at "multiple wheels" if the project has a dependency, and its install undoes the pins."""
    conf = copy.copy(conf)
    if conf.build_command is None:
        # A project's own install command may expect what asv's first step leaves in dist/.
        first = [] if conf.install_command is None else ["PIP_NO_BUILD_ISOLATION=0 python -m build"]
        conf.build_command = [*first, BUILD_COMMAND]
    if conf.install_command is None:
        conf.install_command = list(INSTALL_COMMANDS)
    return conf
