"""A packaged project with an index of its own, which builds in a fraction of a second and needs no network."""

import json
import runpy
import subprocess
import textwrap
from pathlib import Path

from pixtrack.asvlink.builds import Builds, locked_build_dir
from pixtrack.commands import registry
from tests.pixtrack.support.repo import Repo

# A build back end that needs nothing installed. It packs the folder's one module, and notes each build in $BUILD_LOG.
BACKEND = r"""
import os, pathlib, tomllib, zipfile

def wheel(folder, name, version, code="", metadata=()):
    with zipfile.ZipFile(f"{folder}/{name}-{version}-py3-none-any.whl", "w") as file:
        info = f"{name}-{version}.dist-info"
        lines = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}", *metadata]
        files = {f"{name}.py": code, f"{info}/METADATA": "\n".join(lines) + "\n"}
        files[f"{info}/WHEEL"] = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
        files[f"{info}/RECORD"] = "".join(f"{each},,\n" for each in [*files, f"{info}/RECORD"])
        for each, text in files.items():
            file.writestr(each, text)
    return pathlib.Path(file.filename).name

def build_wheel(wheel_directory, config_settings=None, metadata_directory=None):
    project = tomllib.loads(pathlib.Path("pyproject.toml").read_text())["project"]
    metadata = [f"Requires-Dist: {each}" for each in project.get("dependencies", [])]
    for extra, listed in project.get("optional-dependencies", {}).items():
        metadata += [f"Provides-Extra: {extra}", *(f"Requires-Dist: {each}; extra == '{extra}'" for each in listed)]
    with open(os.environ.get("BUILD_LOG", os.devnull), "a") as log:
        print(project["name"], file=log)
    code = pathlib.Path(project["name"] + ".py").read_text()
    compile(code, project["name"], "exec")
    return wheel(wheel_directory, project["name"], project["version"], code, metadata)
"""
BUILD_SYSTEM = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'

_LIST = "import importlib.metadata as m, json; print(json.dumps({d.name: d.version for d in m.distributions()}))"
_TOOLS = "pytest", "asv_runner", "pympler"


def package_files(name="toy", code="VALUE = 1", dependencies=(), more=""):
    """`more` follows the keys of [project]."""
    project = f'[project]\nname = "{name}"\nversion = "1"\ndependencies = {json.dumps(list(dependencies))}\n'
    return {"pyproject.toml": BUILD_SYSTEM + project + textwrap.dedent(more), "backend.py": BACKEND, f"{name}.py": code}


class Packaged(Repo):
    """Its one pytest benchmark is found with no configuration. The index holds empty stand-ins for the tools."""

    def __init__(self, folder: Path, monkeypatch):
        super().__init__(Repo.create(folder / "a project").root)
        self.index, self._log, self.said = folder / "index", folder / "builds.log", []
        self.index.mkdir()
        self._log.touch()
        self.write({"tests/test_speed.py": "def test_speed(benchmark): pass", **package_files()})
        self._wheel = runpy.run_path(self.root / "backend.py")["wheel"]
        for name in _TOOLS:
            self.release(name, 1)
        variables = {"PIP_CONFIG_FILE": "/dev/null", "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": self.index}
        for name, value in (variables | {"UV_CACHE_DIR": folder / "cache", "BUILD_LOG": self._log}).items():
            monkeypatch.setenv(name, str(value))
        monkeypatch.chdir(self.root)

    def release(self, name, *versions, needs=()):
        for version in versions:
            self._wheel(self.index, name, version, f"VALUE = {version}", [f"Requires-Dist: {each}" for each in needs])

    def configure(self, **keys):
        self.write({"asv.conf.json": json.dumps({"version": 1, "project": "toy", "repo": ".", **keys})})

    def project(self, *arguments):
        return registry.parse(["gate", *map(str, arguments)])[1].project()

    def builds(self, *arguments, upgrade=False):
        """Those of a new command."""
        project = self.project(*arguments)
        with locked_build_dir(project):
            return Builds(project, project.environments([])[0], self.root.parent, self.said.append, upgrade=upgrade)

    def built(self):
        """The name of each wheel that was built so far."""
        return self._log.read_text().split()


def output(side, code):
    return subprocess.check_output([side.python, "-c", code], env=side.environ, cwd=side.scratch, text=True).strip()


def installed(side):
    """The versions of all but the tools and the project."""
    return {name: version for name, version in json.loads(output(side, _LIST)).items() if name not in (*_TOOLS, "toy")}
