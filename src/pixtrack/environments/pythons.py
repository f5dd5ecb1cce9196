"""Finds the Pythons that are installed."""

import hashlib
import os
import re
import shutil
import subprocess
from pathlib import Path
from typing import Any

from pixtrack.errors import TrackerError

_VERSION = re.compile(r"\d+(\.\d+)*|pypy[\d.]*")
_DESCRIBE = """
import os, sys
print(("pypy" if sys.implementation.name == "pypy" else "") + "%d.%d" % sys.version_info[:2])
print(os.path.realpath(sys.executable))
"""


def find_interpreter(name: str) -> Path:
    """Links are not followed: a venv's python is one, and means another environment than its target."""
    found = shutil.which(Path(name, "bin", "python") if Path(name).is_dir() else name)
    if not found:
        raise TrackerError(f"{name} is neither a Python interpreter nor the folder of an environment")
    return Path(found).absolute()


def use_python(conf: Any, python: str) -> None:
    """A version goes to the configured tool, such as conda. An interpreter gets a virtualenv."""
    if not _VERSION.fullmatch(python):
        python, executable = _describe(find_interpreter(python))
        conf.environment_type = "virtualenv"
        command = python if python.startswith("pypy") else f"python{python}"
        if not _runs(command, executable):
            # asv finds a Python by that command, and knows an environment by its version alone.
            if executable.with_name(command).resolve() != executable:
                raise TrackerError(f"asv needs {executable} under the name {command} too. Add that link beside it")
            os.environ["PATH"] = f"{executable.parent}{os.pathsep}{os.environ.get('PATH', '')}"
            conf.env_dir = str(Path(conf.env_dir, f"python-{hashlib.sha256(bytes(executable)).hexdigest()[:8]}"))
    conf.pythons = [python]
    conf.include = [entry for entry in conf.include if entry.get("python") == python]


def installed_version(name: str) -> str | None:
    """asv's name for the version of that interpreter, if it runs. A version manager's shim may not."""
    try:
        return _describe(find_interpreter(name))[0]
    except (TrackerError, OSError):
        return None


def _runs(command: str, executable: Path) -> bool:
    try:
        return _describe(find_interpreter(command))[1] == executable
    except (TrackerError, OSError):
        return False


def _describe(interpreter: Path) -> tuple[str, Path]:
    """asv's name for its version, and the program behind any link or shim."""
    done = subprocess.run([interpreter, "-I", "-c", _DESCRIBE], stdin=subprocess.DEVNULL, capture_output=True)
    version, _, executable = os.fsdecode(done.stdout).strip().partition("\n")
    if done.returncode or not _VERSION.fullmatch(version):
        raise TrackerError(f"{interpreter} is not a working Python 3")
    return version, Path(executable)
