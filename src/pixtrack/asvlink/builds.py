"""Builds commits, and keeps the newest builds ready to run, from one command to the next."""

import contextlib
import importlib.metadata
import json
import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from pixtrack.asvlink.environments import Environment
from pixtrack.asvlink.installer import Installer, Uv
from pixtrack.asvlink.project import Project
from pixtrack.environments.dependencies import Declared
from pixtrack.environments.snapshot import released_packages, snapshot
from pixtrack.errors import BuildError, ConflictError, TrackerError, stop_if_disk_is_full
from pixtrack.model.context import package_key
from pixtrack.model.side import PYTEST_VARIABLE, Side
from pixtrack.report.terminal import console
from pixtrack.storage import atomic, locks
from pixtrack.storage.caches import keep_newest
from pixtrack.vcs import git, trees
from pixtrack.vcs.checkout import check_out

_KEPT = 8  # builds of each environment
_LONGEST_WAIT = 600.0  # as in asv, for a configuration that sets no timeout
_UNMET = re.compile(r"The package `(.+?)` requires `([\w.-]+)")  # in the report of `uv pip check`


@contextlib.contextmanager
def locked_build_dir(project: Project) -> Iterator[Path]:
    """Yields an empty folder. What a killed run left there goes first.

    The lock is needed because two runs that share the environments would measure each other's commits.
    """
    folder = project.cache_dir / "scratch"
    with locks.exclusive(project.cache_dir / "lock", f"another pixtrack is using {project.env_dir}"):
        for own in project.own_folders:
            with contextlib.suppress(FileExistsError), (own / ".gitignore").open("x", encoding="utf-8") as file:
                file.write("*\n")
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
    suite, providers = _whole_suite(project, scratch.parent), Declared(project.source).providers()
    return Side(python, environ, suite, scratch, project.conf.launch_method, timeout, providers=providers)


def _whole_suite(project: Project, folder: Path) -> Path:
    """The folder of the benchmarks, or its copy in `folder` if a sparse checkout leaves some of it out."""
    repo = git.top_level(project.root)
    if not repo or not trees.is_sparse(repo, project.benchmark_dir):
        return project.benchmark_dir
    whole = Path(tempfile.mkdtemp(dir=folder))
    check_out(repo, trees.working_tree(repo, project.generated).hash, whole)
    return whole / project.benchmark_dir.relative_to(repo)


def _to_stderr(message: str) -> None:
    console(errors=True).print(message, soft_wrap=True)


class Builds:
    """The commits of one environment. `folder` comes from `locked_build_dir`."""

    def __init__(
        self,
        project: Project,
        env: Environment,
        folder: Path,
        say: Callable[[str], None] = _to_stderr,
        *,
        upgrade: bool = False,
    ) -> None:
        """With `upgrade`, the packages that nothing pins are brought up to date."""
        if env.tool == "existing":
            raise TrackerError(
                f'asv cannot install commits in an "existing" environment. Set "environment_type": "virtualenv" in '
                f"{project.config}, or compare two environments with `pixtrack gate --base-python A --head-python B`"
            )
        self.project, self.env, self._say = project, env, say
        self.folder = Path(tempfile.mkdtemp(dir=folder))
        self._installer = Installer(project, env, say)
        if upgrade:
            self._installer.forget_versions()
        self._installer.create()
        self._kept = self._installer.folder / "builds"
        self._ready: dict[str, Side] = {}
        self._broken: dict[str, BuildError] = {}
        self._stand_ins: dict[str, str] = {}

    def side(self, commit: str) -> Side:
        """Raises BuildError. A side stays valid until several others have been asked for."""
        if commit in self._broken:
            raise self._broken[commit]
        home = self._kept / self._installer.key(commit)
        if commit not in self._ready or not home.exists():
            try:
                self._ready[commit] = self._prepare(commit, home)
            except BuildError as error:
                stop_if_disk_is_full(str(error))
                self._broken[commit] = error
                raise
        keep_newest(self._kept.iterdir(), _KEPT, home)
        return self._ready[commit]

    def project_files(self, commit: str) -> list[Path]:
        """What the commit's own distribution installed at the top of site-packages."""
        path = [str(folder) for folder in self.side(commit).python.parents[1].glob("lib/*/site-packages")]
        found = importlib.metadata.distributions(name=self.project.conf.project, path=path)
        tops = {Path(str(each.locate_file(file.parts[0]))) for each in found for file in each.files or []}
        return sorted(top for top in tops if top.name not in ("..", "__pycache__"))

    def _prepare(self, commit: str, home: Path) -> Side:
        """An earlier build serves if it has the very packages that a new one would start from."""
        installer, prefix, record = self._installer, home / "env", home / "stand-ins.json"
        if not record.exists() or released_packages(prefix) != released_packages(installer.prefix):
            shutil.rmtree(home, ignore_errors=True)
            stand_ins = installer.install(commit)
            snapshot(installer.prefix, prefix)
            atomic.write(record, json.dumps(stand_ins).encode())
        for pin, tree in json.loads(record.read_bytes()).items():
            if self._stand_ins.setdefault(pin, tree) != tree:
                raise BuildError(
                    f"{commit[:8]} changes the source of {pin}, which does not build here. "
                    "Its release cannot stand in for that. To see why, run `uv build` in its folder"
                )
            self._say(f"warning: a member of the workspace does not build here, so {commit[:8]} has the release {pin}")
        variables = installer.variables(commit) | {"ASV_ENV_DIR": str(prefix)} | self.env.env_vars
        side = side_of(self.project, prefix / "bin/python", Path(tempfile.mkdtemp(dir=self.folder)), variables)
        return replace(side, cache=home / "discoveries")


def with_versions(side: Side, versions: Mapping[str, str], folder: Path, project: str = "") -> Side:
    """A copy of `side` under `folder` that has exactly these distributions.

    Python and the distribution `project` stay as they are, and the latter's own pins do not count.

    Raises ConflictError if a requirement that `side` meets is then unmet, and BuildError if one cannot be installed.
    """
    original, home = side.python.parents[1], Path(tempfile.mkdtemp(dir=folder))
    prefix, doing = home / "env", f"change the packages of a copy of {original}"
    uv = Uv(prefix, side.environ, None)
    if (original / "pyvenv.cfg").exists() or (original / "conda-meta").exists():
        snapshot(original, prefix)
    else:  # A system's Python has no folder to itself.
        uv.run(["venv", "--no-project", "--python", side.python, prefix], doing, home)

    def unmet() -> set[tuple[str, str]]:
        found = _UNMET.findall(uv.run(["pip", "check"], doing, home, codes=(0, 1)))
        return {(package, needed) for package, needed in found if package_key(package) != project}

    listed = json.loads(uv.run(["pip", "list", "--format=json"], doing, home))
    held, before = {package_key(each["name"]): each["version"] for each in listed}, unmet()
    if extra := held.keys() - versions.keys() - {project}:
        uv.run(["pip", "uninstall", *extra], doing, home)
    pins = [
        f"{name}=={version}"
        for name, version in versions.items()
        if name not in ("python", project) and held.get(name) != version
    ]
    uv.install(pins, doing, home, "--no-deps")
    if conflicts := sorted(unmet() - before):
        complaint = "; ".join(f"{package} needs another version of {needed}" for package, needed in conflicts)
        raise ConflictError(complaint, frozenset(package_key(name) for pair in conflicts for name in pair))
    environ = side.environ | {"ASV_ENV_DIR": str(prefix), "PATH": f"{prefix / 'bin'}{os.pathsep}{side.environ['PATH']}"}
    (scratch := home / "scratch").mkdir()
    return replace(side, python=prefix / "bin/python", environ=environ, scratch=scratch, imports={}, cache=None)
