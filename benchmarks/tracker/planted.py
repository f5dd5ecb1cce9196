"""A throw-away asv project whose commits have known slowdowns, for the scripts that test the tracker's claims."""

import contextlib
import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

WORKLOADS = Path(__file__).with_name("workloads.py")

SUITE = """\
import workloads


class Work:
    version = "1"
    param_names = ["workload"]
    params = {names!r}
    call = None

    def setup(self, name):
        self.call = self.call or workloads.prepare(name)

    def time_call(self, name):
        self.call()
"""

INSTALL = """\
import shutil, sysconfig
shutil.copy("workloads.py", sysconfig.get_path("purelib"))
"""

CONFIG = {
    "version": 1,
    "project": "workloads",
    "repo": ".",
    "branches": ["main"],
    "environment_type": "virtualenv",
    "matrix": {"req": {"numpy": [""]}},
    "build_command": [],
    "install_command": ["python install.py"],
    "uninstall_command": [],
    "env_dir": "../env",
    "plugins": [".pixtrack.asv_plugin"],
}


def git(folder: Path, *arguments: str) -> str:
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    return subprocess.check_output(["git", *identity, *arguments], cwd=folder, text=True)


class Planted:
    """Made once in `folder`, and then reused. `commits` holds each commit's EXTRA, oldest first."""

    def __init__(self, folder: Path, names: Sequence[str], commits: Sequence[Mapping[str, float]]) -> None:
        self.root = folder.resolve()
        self.environ = os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
        if not self.root.exists():
            self._create(names, commits)
        self.commits = git(self.root, "rev-list", "--reverse", "main").split()

    def suite(self, names: Sequence[str]) -> Iterator[tuple[str, str]]:
        """The name and the text of each file."""
        yield "benchmarks/suite.py", SUITE.format(names=list(names))

    def library(self, number: int, extra: Mapping[str, float]) -> str:
        source = WORKLOADS.read_text().replace("EXTRA = {}", f"EXTRA = {dict(extra)!r}")
        return source + f"\nCOMMIT = {'x' * 37 * number!r}\n"

    def _create(self, names: Sequence[str], commits: Sequence[Mapping[str, float]]) -> None:
        (self.root / "benchmarks").mkdir(parents=True)
        files = {
            "benchmarks/__init__.py": "",
            **dict(self.suite(names)),
            "install.py": INSTALL,
            "asv.conf.json": json.dumps(CONFIG),
            ".gitignore": "/results\n/html\n",
        }
        for name, text in files.items():
            (self.root / name).write_text(text)
        git(self.root, "init", "--quiet", "--initial-branch=main")
        for number, extra in enumerate(commits):
            (self.root / "workloads.py").write_text(self.library(number, extra))
            git(self.root, "add", "--all")
            git(self.root, "commit", "--quiet", "--message", f"Commit {number}")
        # The environment is made now, so that no measured run pays for it.
        self.run("pixtrack", "gate", "main", "main", "--budget", "0.1")
        self.run("asv", "machine", "--yes")

    def run(self, module: str, *arguments: str) -> tuple[str, float]:
        """The output and the wall time. asv's machine file goes into the project, not into the user's home."""
        home = {"HOME": str(self.root.parent)} if module == "asv" else {}
        command = [sys.executable, "-m", module, *arguments]
        started = time.monotonic()
        done = subprocess.run(command, cwd=self.root, env=self.environ | home, capture_output=True, text=True)
        is_undecided = done.returncode == 2 and "Raise --budget" in done.stdout
        if (done.returncode not in (0, 1) and not is_undecided) or "Traceback" in done.stderr:
            sys.exit(f"{' '.join(command)} failed:\n{done.stdout}\n{done.stderr}")
        return done.stdout, time.monotonic() - started


def foreign_seconds() -> float:
    """The CPU time of everything on the machine, less that of this script's finished children."""
    user, nice, system = map(int, Path("/proc/stat").read_text().split()[1:4])
    return (user + nice + system) / os.sysconf("SC_CLK_TCK") - os.times().children_user - os.times().children_system


HOG = """
import numpy, os
parent, block = os.getppid(), numpy.ones(1 << 23)
while os.getppid() == parent:
    block *= 1.0
    sum(range(100_000))
"""


@contextlib.contextmanager
def busy_core(busy: bool) -> Iterator[None]:
    """Keeps the last core at work, by turns in the interpreter and on 64 MB of memory."""
    if not busy:
        yield
        return
    with subprocess.Popen([sys.executable, "-c", HOG]) as hog:
        try:
            os.sched_setaffinity(hog.pid, {max(os.sched_getaffinity(0))})
            yield
        finally:
            hog.kill()
