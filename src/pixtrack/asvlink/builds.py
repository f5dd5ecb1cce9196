"""Builds commits with asv, and keeps several of them ready to run at once."""

import contextlib
import copy
import importlib.metadata
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pixtrack.asvlink import environments
from pixtrack.asvlink.calls import calling_asv
from pixtrack.asvlink.project import Project
from pixtrack.environments.snapshot import snapshot
from pixtrack.errors import BuildError, TrackerError, stop_if_disk_is_full
from pixtrack.model.side import PYTEST_VARIABLE, Side
from pixtrack.storage import locks
from pixtrack.vcs import git, trees
from pixtrack.vcs.checkout import check_out

_KEPT = 8
_LONGEST_WAIT = 600.0  # as in asv, for a configuration that sets no timeout


@contextlib.contextmanager
def locked_build_dir(project: Project) -> Iterator[Path]:
    """Yields an empty folder. What a killed run left there goes first.

    The lock is needed because two runs that share the environments would measure each other's commits.
    """
    folder = project.env_dir.absolute() / "pixtrack-builds"
    with locks.exclusive(project.env_dir / "pixtrack.lock", f"another pixtrack is using {project.env_dir}"):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def side_of(project: Project, python: Path, folder: Path, variables: dict[str, str]) -> Side:
    """The working tree's suite under `python`, with the variables that asv gives a benchmark."""
    environ = os.environ | {"ASV": "true", "ASV_PROJECT": project.conf.project, "ASV_CONF_DIR": str(project.root)}
    environ |= {"PATH": f"{python.parent}{os.pathsep}{environ.get('PATH', '')}"} | variables
    environ[PYTEST_VARIABLE] = "1" if project.settings.pytest else ""
    scratch = Path(tempfile.mkdtemp(dir=folder))
    timeout = project.conf.default_benchmark_timeout or _LONGEST_WAIT
    return Side(python, environ, _whole_suite(project, scratch.parent), scratch, project.conf.launch_method, timeout)


def _whole_suite(project: Project, folder: Path) -> Path:
    """The folder of the benchmarks, or its copy in `folder` if a sparse checkout leaves some of it out."""
    repo = git.top_level(project.root)
    if not repo or not trees.is_sparse(repo, project.benchmark_dir):
        return project.benchmark_dir
    whole = Path(tempfile.mkdtemp(dir=folder))
    check_out(repo, trees.working_tree(repo, project.generated).hash, whole)
    return whole / project.benchmark_dir.relative_to(repo)


class Builds:
    """The commits of one environment. `folder` comes from `locked_build_dir`."""

    def __init__(self, project: Project, env: Any, folder: Path) -> None:
        if not env.can_install_project():
            raise TrackerError(
                f'asv cannot install commits in an "existing" environment. Set "environment_type": "virtualenv" in '
                f"{project.config}, or compare two environments with `pixtrack gate --base-python A --head-python B`"
            )
        with calling_asv(project.root, f"create the environment {env.name}"):
            env.create()
        if project.settings.pytest:
            environments.install_requirements(env, project.benchmark_dir)
        self.project, self.env = project, env
        self.folder = Path(tempfile.mkdtemp(dir=folder))
        self._repo = copy.copy(project.repo)
        self._repo.checkout = self._check_out
        self._ready: dict[str, Side] = {}
        self._broken: dict[str, BuildError] = {}

    def side(self, commit: str) -> Side:
        """Raises BuildError. A side stays valid until several others have been asked for."""
        if commit in self._broken:
            raise self._broken[commit]
        self._ready[commit] = self._ready.pop(commit) if commit in self._ready else self._build(commit)
        for old in list(self._ready)[:-_KEPT]:
            shutil.rmtree(self.folder / old)
            del self._ready[old]
        return self._ready[commit]

    def project_files(self, commit: str) -> list[Path]:
        """What the commit's own distribution installed at the top of site-packages."""
        self.side(commit)
        path = [str(folder) for folder in (self.folder / commit).glob("env/lib/*/site-packages")]
        found = importlib.metadata.distributions(name=self.project.conf.project, path=path)
        tops = {Path(str(each.locate_file(file.parts[0]))) for each in found for file in each.files or []}
        return sorted(top for top in tops if top.name not in ("..", "__pycache__"))

    def _check_out(self, path: str, commit: str) -> None:
        """Takes the place of asv's."""
        self.env._set_installed_commit_hash(None)  # An editable install goes with its checkout.
        try:
            check_out(self.project.repo_dir, commit, Path(path))
        except TrackerError as error:
            raise BuildError(f"could not check out {commit[:8]}: {error}") from error

    def _build(self, commit: str) -> Side:
        project, env, prefix = self.project, self.env, self.folder / commit / "env"
        try:
            with calling_asv(project.root, f"build {commit[:8]}", BuildError):
                env.install_project(project.conf, self._repo, commit)
        except BuildError as error:
            stop_if_disk_is_full(str(error))
            self._broken[commit] = error
            raise
        snapshot(Path(env._path), prefix)
        # Unlike a virtualenv, conda puts the user's own packages ahead of the build.
        isolated = {"ASV_ENV_DIR": str(prefix), "PYTHONNOUSERSITE": "True", "PIP_USER": "false"}
        variables = env._global_env_vars | isolated | env.env_vars
        variables["PYTHONPATH"] = os.environ.get("ASV_PYTHONPATH", "")
        return side_of(project, prefix / "bin" / "python", prefix.parent, variables)
