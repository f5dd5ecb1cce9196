"""A real asv project, small enough to build and measure in a test."""

import copy
import json
import os
import subprocess
import textwrap
from pathlib import Path

from tests.pixtrack.support import commands

INSTALL = """
import py_compile, shutil, sysconfig
py_compile.compile("toy.py", doraise=True)
shutil.copy("toy.py", sysconfig.get_path("purelib"))
"""

SUITE = """
import toy

def time_work():
    toy.work()

time_work.version = "1"
time_work.rounds, time_work.repeat, time_work.number, time_work.warmup_time = 1, 9, 1, 0
"""

COUNTER_SUITE = """
import toy

def track_value():
    return toy.VALUE

track_value.version = "1"
"""


class Toy:
    """A real asv project in a git repository, whose library is one file."""

    def __init__(self, folder, env_dir):
        self.root, home = folder / "a project", folder / "home"
        # pip's own settings live in the real home, and asv's environments may need them.
        for settings in ".config/pip", ".pip":
            (home / settings).parent.mkdir(parents=True, exist_ok=True)
            (home / settings).symlink_to(Path.home() / settings)
        self.environ = os.environ | {"HOME": str(home), "PYTHONDONTWRITEBYTECODE": "1"}
        self.root.mkdir()
        self.git("init", "--initial-branch=trunk")
        self.config = {
            "version": 1,
            "project": "toy",
            "repo": ".",
            "branches": ["HEAD"],
            "environment_type": "virtualenv",
            "env_dir": str(env_dir),
            "build_command": [],
            "install_command": ["python install.py"],
            "uninstall_command": [],
            "launch_method": "forkserver",
            "plugins": [".pixtrack.asv_plugin"],
            "pixtrack": {"library": ["toy.py"]},
        }
        self.configure()
        self.write("install.py", INSTALL)
        self.write("benchmarks/__init__.py", "")
        self.write("benchmarks/suite.py", SUITE)
        self.write("html/README.md", "kept")
        self.write(".gitignore", "/results\n/html/*\n!/html/README.md\n")

    def write(self, name, text):
        (self.root / name).parent.mkdir(exist_ok=True)
        (self.root / name).write_text(textwrap.dedent(text))

    def configure(self, **changes):
        self.config |= changes
        self.write("asv.conf.json", json.dumps(self.config))

    def git(self, *arguments):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
        return subprocess.check_output(
            ["git", *identity, *arguments], cwd=self.root, env=self.environ, text=True
        ).strip()

    def commit(self, subject, library=None, *, milliseconds=1):
        """Commits everything, with `library` as toy.py, or else with work that takes that long."""
        self.write("toy.py", library or f"import time  # {subject}\ndef work(): time.sleep({milliseconds / 1000})\n")
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message", subject)
        return self.git("rev-parse", "HEAD")

    def start(self, module, *arguments):
        return commands.start(module, arguments, self.root, self.environ)

    def run(self, module, *arguments, code=0, cwd=None):
        """Runs a command, checks its exit code, and returns all that it printed."""
        return commands.run(module, arguments, cwd or self.root, self.environ, code, timeout=600)

    def gate(self, *arguments, code=0):
        """What the gate printed, and its JSON cases by name and parameter values."""
        report = self.root.parent / "gate.json"
        output = self.run("pixtrack", "gate", "--json", report, *arguments, code=code)
        cases = json.loads(report.read_text())["cases"]
        return output, {" ".join([case["name"].split(".")[-1], *case["params"].values()]): case for case in cases}

    def changes(self, status):
        changes = json.loads((self.root / "html/changes.json").read_text())["changes"]
        return [change for change in changes if change["status"] == status]

    def clone(self, folder, *options, source=None):
        """The same project in another checkout."""
        self.git("clone", "--quiet", *options, f"file://{source or self.root}", str(folder))
        other = copy.copy(self)
        other.root = folder
        return other

    def results(self):
        """commit -> benchmark -> values"""
        files = [path for path in self.root.glob("results/*/*.json") if path.name != "machine.json"]
        stored = [json.loads(path.read_text()) for path in files]
        return {each["commit_hash"]: {name: row[0] for name, row in each["results"].items()} for each in stored}


def verdicts(cases):
    return {name: case["verdict"] for name, case in cases.items()}
