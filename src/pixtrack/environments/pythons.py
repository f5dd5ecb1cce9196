"""Finds the Pythons that are installed."""

import functools
import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from packaging.specifiers import SpecifierSet

from pixtrack.environments import uv
from pixtrack.errors import TrackerError

RUNNING = "{}.{}".format(*sys.version_info)
VERSION = re.compile(r"\d+(\.\d+)*t?|pypy[\d.]*")  # as asv names a Python

_KNOWN = [f"3.{minor}" for minor in range(20, 6, -1)]
_DESCRIBE = """
import json, os, platform, sys
print(json.dumps([os.path.realpath(sys.executable), {
    "python_version": "%d.%d" % sys.version_info[:2],
    "python_full_version": platform.python_version().rstrip("+"),
    "implementation_name": sys.implementation.name,
    "platform_python_implementation": platform.python_implementation(),
}]))
"""


@dataclass(frozen=True)
class Python:
    executable: Path  # behind any link or shim
    markers: dict[str, str]  # those of PEP 508 that differ between the Pythons of one machine

    @property
    def version(self) -> str:
        """As asv names it."""
        return "pypy" * (self.markers["implementation_name"] == "pypy") + self.markers["python_version"]


def find_interpreter(name: str) -> Path:
    """Links are not followed: a venv's python is one, and means another environment than its target."""
    found = shutil.which(Path(name, "bin", "python") if Path(name).is_dir() else name)
    if not found:
        raise TrackerError(f"{name} is neither a Python interpreter nor the folder of an environment")
    return Path(found).absolute()


def describe(interpreter: Path) -> Python:
    try:
        done = subprocess.run([interpreter, "-ISc", _DESCRIBE], stdin=subprocess.DEVNULL, capture_output=True)
        executable, markers = json.loads(done.stdout)
    except (OSError, ValueError):
        raise TrackerError(f"{interpreter} is not a working Python 3") from None
    return Python(Path(executable), markers)


def installed(version: str) -> Python | None:
    """A Python of that version that runs. A version manager's shim may not."""
    return _installed(version, os.environ.get("PATH"), Path.cwd())


@functools.cache
def _installed(version: str, *what_shims_go_by: object) -> Python | None:
    for interpreter in filter(None, _candidates(version)):
        try:
            return describe(Path(interpreter))
        except TrackerError:
            continue
    return None


def _candidates(version: str) -> Iterator[str | Path | None]:
    yield shutil.which(version if version.startswith("pypy") else f"python{version}")
    yield sys.executable if version in ("3", RUNNING) else None
    pyenv = Path(os.environ.get("PYENV_ROOT") or Path.home() / ".pyenv", "versions")
    releases = [each for each in pyenv.glob("*") if re.fullmatch(rf"{re.escape(version)}(\.\d+)?", each.name)]
    for release in sorted(releases, key=lambda each: (len(each.name), each.name), reverse=True):
        yield release / "bin/python"
    command, environ = uv.command(["python", "find", "--system", "--no-project", version], os.environ)
    yield os.fsdecode(subprocess.run(command, env=environ, capture_output=True).stdout).strip()


def allowed_by(requires: SpecifierSet, *preferred: str) -> list[str]:
    """The versions that a project can run on: the preferred ones, the running one, and then from the newest down."""
    versions = dict.fromkeys([*preferred, RUNNING, *_KNOWN])
    return [each for each in versions if any(requires.contains(f"{each}.{patch}") for patch in (0, 99))]
