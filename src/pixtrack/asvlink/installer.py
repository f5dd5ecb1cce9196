"""Makes an environment, and builds and installs one commit after another in it.

Every commit goes into the same environment, so a package that nothing pins keeps its version, and its files, on both
sides of a comparison. A config's own commands run as under asv. uv does the rest.
"""

import contextlib
import copy
import errno
import os
import shutil
import subprocess
import tempfile
import uuid
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import Path

from asv import util
from asv.build_cache import BuildCache

from pixtrack.asvlink.calls import calling_asv, run_tool
from pixtrack.asvlink.environments import Environment
from pixtrack.asvlink.project import BUILD_COMMAND, INSTALL_COMMANDS, Project
from pixtrack.environments import conda, pythons, uv
from pixtrack.environments.dependencies import FOR_TESTS, Declared, Wheel, any_version, extras_of, name_of
from pixtrack.environments.locks import Lock, export_options, exported, find_lock, read_lock
from pixtrack.environments.snapshot import CHECKOUT
from pixtrack.environments.survey import survey
from pixtrack.errors import BuildError, TrackerError
from pixtrack.model.context import package_key
from pixtrack.storage.caches import fingerprint, keep_newest
from pixtrack.vcs import git, trees
from pixtrack.vcs.checkout import check_out

_COMPILER_VARIABLES = "CC", "CXX", "CFLAGS", "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "RUSTFLAGS"
_EXPORT = "export", "--no-default-groups", "--no-emit-project", "--no-editable", "--no-hashes", "--emit-index-url"
_KEPT_MEMBERS = 3  # builds of each member of a workspace
_KEPT_VARIANTS = 3  # of one environment, which differ in their packages or their interpreter


@contextlib.contextmanager
def _without_stale_bytecode(prefix: Path) -> Iterator[None]:
    """uv leaves the bytecode of a module that is in no package. Python trusts it if its size and second agree."""

    def written(pattern: str) -> set[tuple[Path, int]]:
        return {(file, file.stat().st_ctime_ns) for file in prefix.glob(f"lib/*/site-packages/{pattern}")}

    sources, compiled = written("*.py"), written("__pycache__/*.pyc")
    try:
        yield
    finally:
        kept = {file.name.partition(".")[0] for file, _ in compiled & written("__pycache__/*.pyc")}
        if stale := [file for file, _ in written("*.py") - sources if file.stem in kept]:
            subprocess.run([prefix / "bin/python", "-Im", "compileall", "-fqq", *stale], check=False)


class Uv:
    """uv's commands for the environment at `prefix`. They raise BuildError."""

    def __init__(self, prefix: Path, environ: Mapping[str, str], timeout: float | None) -> None:
        self._python, self._environ, self._timeout = prefix / "bin/python", environ, timeout

    def run(self, arguments: Sequence[str | Path], doing: str, cwd: Path, codes: Collection[int] | None = (0,)) -> str:
        """In `cwd`, where a project may have settings for uv. Returns its output, or else its report."""
        python = [] if "--python" in arguments else ["--python", str(self._python)]
        command, environ = uv.command([*arguments, *python], self._environ)
        try:
            output, report = run_tool(command, doing, cwd=cwd, environ=environ, timeout=self._timeout, codes=codes)
            return output or report
        except BuildError as error:
            if "Required uv version" not in str(error) or "--no-config" in arguments:
                raise
            return self.run([*arguments, "--no-config"], doing, cwd, codes)

    def install(self, lines: Sequence[str], doing: str, cwd: Path, *options: str, **files: Sequence[str]) -> None:
        """`lines` are those of a requirements file. Each of `files` holds the lines for the option of its name.

        Python would compile a module on its first import, which one side would pay for in time and in memory.
        """
        with tempfile.TemporaryDirectory() as folder, _without_stale_bytecode(self._python.parents[1]):
            arguments = ["pip", "install", "--compile-bytecode", *options]
            for option, content in {"requirements": lines, **files}.items():
                Path(folder, option).write_text("\n".join(content), encoding="utf-8")
                arguments.append(f"--{option}={folder}/{option}")
            self.run(arguments, doing, cwd)


class Installer:
    def __init__(self, project: Project, env: Environment, say: Callable[[str], None]) -> None:
        self._project, self._env, self._say = project, env, say
        conf, settings = project.conf, project.settings
        # `init` spells the defaults out, for plain asv's sake.
        self._build_command = None if conf.build_command in ([BUILD_COMMAND], BUILD_COMMAND) else conf.build_command
        self._install_command = None if conf.install_command == list(INSTALL_COMMANDS) else conf.install_command
        self._has_commands = (self._build_command, self._install_command) != (None, None)
        self._interpreter = None if env.brings_python else project.interpreter or pythons.installed(env.python)
        self._conda = self._conda_packages()
        self._tools = self._asv_tools()

        declared = Declared(project.source)
        self._groups = sorted(
            {*map(package_key, settings.groups), *(declared.groups_for_tests * bool(settings.pytest))}
        )
        self._extras = sorted(map(package_key, settings.extras))
        if declared.extras and (unknown := [name for name in self._extras if name not in declared.extras]):
            raise TrackerError(f"{declared.path} has no extra {unknown[0]!r}. It has: {', '.join(declared.extras)}")
        test_extras = filter(FOR_TESTS.fullmatch, declared.extras if settings.pytest else ())
        # The suite is the working tree's, so that says what it needs.
        self._for_suite = declared.requirements(self._groups, test_extras)
        self._asked = [*env.pip_requirements, *settings.with_, *self._conda.pip]
        if not env.brings_python:
            self._asked += conda.from_pypi(self._conda.specs)

        family = fingerprint(env.tool, env.python, env.requirements, env.build_env_vars)
        source = self._interpreter or env.conda_tool
        packages = self._asked, self._tools, self._for_suite, self._extras, self._conda
        self.folder = project.cache_dir / f"{family}-{fingerprint(project.cache_dir, source, packages)}"
        self.prefix = self.folder / "env"
        self._checkout = self.prefix / CHECKOUT
        self._source = self._checkout / (conf.repo_subdir or "")
        self._state = self.prefix / "pixtrack.json"  # what was last installed; it exists once the environment is whole
        self._siblings = f"{family}-*"
        commands = self._build_command, self._install_command, conf.uninstall_command
        self._recipe = fingerprint(commands, conf.repo_subdir, conf.project, list(map(os.getenv, _COMPILER_VARIABLES)))
        self._wheels = BuildCache(conf, str(self.folder))
        self._broken_members: dict[Path, BuildError] = {}
        self._uv = Uv(self.prefix, self._environ(), conf.install_timeout)

    def key(self, commit: str) -> str:
        """Equal for two builds that were made from the same files in the same way."""
        return fingerprint(commit, self._recipe)

    def variables(self, commit: str | None = None) -> dict[str, str]:
        """Those that asv gives to commands and benchmarks."""
        project, env = self._project, self._env
        values = {"PROJECT": project.conf.project, "CONF_DIR": project.root, "ENV_DIR": self.prefix}
        values |= {"ENV_NAME": env.name, "ENV_TYPE": env.tool}
        if commit:
            wheels = self._wheels._get_cache_dir(self.key(commit))[0]
            values |= {"COMMIT": commit, "BUILD_DIR": self._source, "BUILD_CACHE_DIR": wheels}
        # Unlike a virtualenv, conda puts the user's own packages ahead of the build.
        isolated = {"PYTHONNOUSERSITE": "True", "PIP_USER": "false", "PYTHONPATH": os.getenv("ASV_PYTHONPATH", "")}
        return {"ASV": "true"} | {f"ASV_{name}": str(value) for name, value in values.items()} | isolated

    def _environ(self, commit: str | None = None) -> dict[str, str]:
        environ = os.environ | self._env.build_env_vars | self.variables(commit)
        environ["PATH"] = f"{self.prefix / 'bin'}{os.pathsep}{environ.get('PATH', '')}"
        environ.pop("VIRTUAL_ENV", None)
        return environ | ({"VIRTUAL_ENV": str(self.prefix)} if self._interpreter else {})

    def _conda_packages(self) -> conda.CondaPackages:
        conf, root = self._project.conf, self._project.root
        file = root / (conf.conda_environment_file or "environment.yml")
        has_file = self._env.tool in conda.TYPES and conf.conda_environment_file != "IGNORE" and file.is_file()
        return conda.packages(conf.conda_channels or [], self._env.conda_specs, file if has_file else None)

    def _asv_tools(self) -> list[str]:
        """What asv puts into every environment, which its suites and a config's commands may count on."""
        if not self._has_commands and (self._project.settings.pytest or not self._project.config.exists()):
            return []
        tools = [key.removeprefix("pip+") for key, version in self._env.tool_requirements.items() if not version]
        pinned = set(map(name_of, [*self._env.pip_requirements, *self._env.conda_specs]))
        return [each for each in ("pip", "setuptools", "wheel", *tools) if name_of(each) not in pinned]

    def create(self) -> None:
        """Unless it exists."""
        env, root, doing = self._env, self._project.root, f"create the environment {self._env.name}"
        if env.tool in conda.TYPES and not env.brings_python:
            self._say(f"warning: {env.tool} is not installed, so the packages of {env.name} come from PyPI")
            doing += f" from PyPI. For conda's own packages, install {env.tool} or micromamba"
        if not (self._state.exists() and (self.prefix / "bin/python").exists()):
            self._say(f"Creating the environment {env.name}")
            shutil.rmtree(self.prefix, ignore_errors=True)
            self.folder.mkdir(parents=True, exist_ok=True)
            try:
                self._create_prefix(doing)
                # A tool may need a release of the project, which the first commit's build then replaces.
                self._uv.install([*self._tools, *self._asked], doing, root)
            except BuildError as error:  # No commit is to blame.
                raise TrackerError(str(error)) from error
            self._state.write_text("", encoding="utf-8")
        keep_newest(self.folder.parent.glob(self._siblings), _KEPT_VARIANTS, self.folder)

    def forget_versions(self) -> None:
        """The next `create` starts anew, and takes the newest of each package that nothing pins."""
        self._state.unlink(missing_ok=True)

    def _create_prefix(self, doing: str) -> None:
        env, conf, root = self._env, self._project.conf, self._project.root
        if self._interpreter:
            self._uv.run(["venv", "--no-project", "--python", self._interpreter.executable, self.prefix], doing, root)
        elif tool := env.conda_tool:
            command = conda.create_command(tool, self.prefix, env.python, self._conda)
            run_tool(command, doing, cwd=root, environ=self._environ(), timeout=conf.install_timeout)
        else:
            own = {key: version for key, version in env.requirements.items() if not key.startswith("pip+")}
            with calling_asv(root, doing):
                plugin = env.plugin(copy.deepcopy(conf), env.python, own, env.tagged_variables)
                plugin._path, plugin._base_requirements = str(self.prefix), {}  # asv would mangle those.
                plugin._setup()

    def install(self, commit: str) -> dict[str, str]:
        """Raises BuildError. Returns git's hash of each workspace member that a release stood in for, by its pin."""
        try:
            check_out(self._project.repo_dir, commit, self._checkout)
            declared = Declared(self._source)
        except TrackerError as error:
            raise BuildError(f"could not check out {commit[:8]}: {error}") from error
        key, stand_ins = self.key(commit), dict[str, str]()
        self._uninstall(commit)
        if not (wheels := self._wheels.get_cache_dir(key)):
            self._build(commit, Path(wheels := self._wheels.create_cache_dir(key)))
        if self._install_command is not None:
            self._require(declared.requirements(extras=self._extras), None, [], commit)
            self._run_commands(self._install_command, commit, self._source)
        elif len(built := list(Path(wheels).glob("*.whl"))) == 1:
            stand_ins = self._install_wheel(Wheel(built[0]), declared, commit)
        else:
            raise BuildError(f'"build_command" has to leave one wheel in {{build_cache_dir}}, and left {len(built)}')
        self._wheels.finalize_cache_dir(key)
        return stand_ins

    def _uninstall(self, commit: str) -> None:
        if (command := self._project.conf.uninstall_command) is not None:
            self._run_commands(command, commit, self.folder)
        elif self._install_command is not None and (names := self._own_names([])):
            self._uv.run(["pip", "uninstall", *names], f"uninstall {names[0]}", self.folder, codes=None)

    def _build(self, commit: str, wheels: Path) -> None:
        if self._build_command is not None:
            return self._run_commands(self._build_command, commit, self._source)
        builder, doing = (
            Uv(self.prefix, self._environ(commit), self._project.conf.install_timeout),
            f"build {commit[:8]}",
        )
        if self._install_command is None:
            builder.run(["build", "--wheel", "--out-dir", wheels], doing, self._source)
        else:  # The command may expect what asv's own build leaves in dist/.
            builder.run(["build", "--sdist", "--wheel", "--out-dir", "dist"], doing, self._source)
            for wheel in self._source.glob("dist/*.whl"):
                shutil.copy(wheel, wheels)

    def _run_commands(self, commands: list[str] | str, commit: str, folder: Path) -> None:
        doing, environ = f"build {commit[:8]}", self._environ(commit)
        fields = {name[4:].lower(): value for name, value in self.variables(commit).items() if name.startswith("ASV_")}
        if len(wheels := list(Path(fields["build_cache_dir"]).glob("*.whl"))) == 1:
            fields["wheel_file"] = str(wheels[0])
        for text in filter(None, [commands] if isinstance(commands, str) else commands):
            with calling_asv(folder, doing, BuildError):
                command, variables, codes, cwd = util.interpolate_command(text, fields)
            if not (cwd := self._project.root / cwd if cwd else folder).is_dir():
                raise BuildError(f"could not {doing}: there is no folder {cwd} to run `{text}` in")
            timeout = self._project.conf.install_timeout
            run_tool(command, doing, cwd=cwd, environ=environ | variables, timeout=timeout, codes=codes)

    def _install_wheel(self, wheel: Wheel, declared: Declared, commit: str) -> dict[str, str]:
        """With what it needs, at the versions of its commit's lock, and with the members of its workspace."""
        markers = pythons.describe(self.prefix / "bin/python").markers
        for extra in set(self._extras) - set(wheel.extras):
            self._say(f"warning: {wheel.name} has no extra {extra!r} at {commit[:8]}")
        for_tests = bool(self._project.settings.pytest)
        extras = [each for each in wheel.extras if each in self._extras or (for_tests and FOR_TESTS.fullmatch(each))]
        needs = wheel.requirements(extras, markers)
        lock = self._lock(wheel, declared, extras, commit)
        own, stand_ins = [wheel], dict[str, str]()
        for folder in lock.members(markers) if lock else ():
            try:
                own.append(member := self._build_member(folder, wheel, commit))
                needs += member.requirements(extras_of(member.name, [*needs, *self._for_suite]), markers)
            except BuildError as error:
                stand_ins |= self._stand_in(folder, needs, error)
        self._require(needs, lock, own, commit)
        # With its cache, uv would keep a copy of every commit's build for good.
        options = "--no-deps", "--no-cache", "--reinstall"
        self._uv.install([each.path.as_uri() for each in own], f"install {commit[:8]}", self.folder, *options)
        return stand_ins

    def _lock(self, wheel: Wheel, declared: Declared, extras: list[str], commit: str) -> Lock | None:
        """None in a conda environment, whose packages are conda's."""
        if self._env.brings_python:
            return None
        path = find_lock(self._source, self._checkout, wheel.name)
        if path and path.name != "uv.lock":
            return read_lock(path)
        if not path and not declared.has_sources:
            return None
        if not path:
            # Only a lock can say where the sources lead. It is kept, so that each commit has the same versions.
            path, kept = self._source / "uv.lock", self.folder / "uv.lock"
            if kept.exists():
                shutil.copy(kept, path)
            self._uv.run(["lock"], f"resolve the sources of {commit[:8]}", self._source)
            path = find_lock(self._source, self._checkout, wheel.name) or path
            shutil.copy(path, kept)
        options = ["--frozen", *export_options(path, wheel.name, self._groups, extras)]
        return exported(path, self._uv.run([*_EXPORT, *options], f"read {path.name} at {commit[:8]}", self._source))

    def _build_member(self, folder: Path, main: Wheel, commit: str) -> Wheel:
        """One build serves the commits that differ only in the modules of the `main` project, which depends on it.

        Any other file may be read by its build. So may any file at all, if it lies outside the repository.
        """
        checkout, home = self._checkout.resolve(), self.folder / "members" / fingerprint(folder)
        entries = [
            each
            for each in trees.index_entries(checkout)
            if (checkout / each.path).is_relative_to(folder) or not main.ships(each.path)
        ]
        wheels = home / fingerprint(self._recipe, entries if folder.is_relative_to(checkout) else uuid.uuid4())
        if wheels in self._broken_members:
            raise self._broken_members[wheels]
        if not wheels.exists():
            shutil.rmtree(unfinished := home / "unfinished", ignore_errors=True)
            self._say(f"Building {folder.name}, which {main.name} depends on")
            command = "build", "--wheel", "--out-dir", str(unfinished), str(folder)
            try:
                self._uv.run(command, f"build {folder.name} at {commit[:8]}", self._source)
            except BuildError as error:
                self._broken_members[wheels] = error
                raise
            unfinished.rename(wheels)
        keep_newest(home.iterdir(), _KEPT_MEMBERS, wheels)
        return Wheel(next(wheels.glob("*.whl")))

    def _stand_in(self, folder: Path, needs: list[str], error: BuildError) -> dict[str, str]:
        """A member that needs a compiler which is missing here may be taken from the index, as pip would take it."""
        name = package_key(survey(folder).name)
        pins = [each for each in needs if name_of(each) == name and "==" in each]
        if not pins or not folder.is_relative_to(self._checkout.resolve()) or os.strerror(errno.ENOSPC) in str(error):
            raise error
        return {pins[0]: git.git(folder, "rev-parse", "HEAD:./")}

    def _require(self, needs: list[str], lock: Lock | None, own: list[Wheel], commit: str) -> None:
        """First the lock's versions. Then any that the config, the options or the suite rule out are replaced."""
        excludes, doing = self._own_names(own), f"install what {commit[:8]} needs"
        needs = [*self._for_suite, *needs]
        state = fingerprint(needs, lock and lock.lines, excludes, self._has_commands)
        if self._state.read_text(encoding="utf-8") == state and not (lock and lock.builds_folders):
            return
        self._state.write_text("", encoding="utf-8")
        if lock:
            self._install_locked(lock, needs, excludes, f"install the packages of {lock.path.name} at {commit[:8]}")
            needs += [line for line in lock.lines if " @ " in line and name_of(line) not in map(name_of, self._asked)]
        # A package that the commit has dropped must be gone, unless a command or conda may have put it there.
        exact = ["--exact"] if self._interpreter and not self._has_commands else []
        wanted = [*map(any_version, self._tools), *self._asked, *needs]
        self._uv.install(wanted, doing, self._source if own else self._project.root, *exact, excludes=excludes)
        self._state.write_text(state, encoding="utf-8")

    def _install_locked(self, lock: Lock, needs: list[str], excludes: list[str], doing: str) -> None:
        pinned = [name_of(line) for line in self._asked if name_of(line) != package_key(line)]
        excludes = [*excludes, *filter(None, pinned)]
        try:
            if lock.path.name == "pylock.toml":
                self._uv.run(["pip", "install", "--compile-bytecode", "-r", lock.path], doing, self._source)
            elif lock.path.name == "uv.lock":
                options = "--no-deps", "--index-strategy=unsafe-first-match"
                self._uv.install(lock.packages, doing, self._source, *options, excludes=excludes)
            else:
                self._uv.install(
                    list(map(any_version, needs)), doing, self._source, constraints=lock.lines, excludes=excludes
                )
        except BuildError as error:
            if lock.is_binding:
                raise
            self._say(f"warning: going on without its pins, because pixtrack {error}")

    def _own_names(self, own: list[Wheel]) -> list[str]:
        """No release of these may take the place of the commit's build."""
        return [each.name for each in own] or list(filter(None, [name_of(self._project.conf.project)]))
