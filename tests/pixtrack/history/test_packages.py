"""Upgrades, from an index of the test's own. Each package's VALUE is its version."""

import json
import math
import subprocess
import sys

import pytest

from pixtrack.cli import main
from tests.pixtrack.support.packages import package_files

pytestmark = pytest.mark.slow

SUITE = """
import {0}, toy
def track_value(): return {0}.VALUE * toy.VALUE
def time_work(): time_work.now += track_value()
time_work.now, time_work.timer, time_work.version = 0, lambda: time_work.now, "1"
"""


@pytest.fixture
def packaged(packaged):
    packaged.configure(branches=["main"])
    packaged.write({"benchmarks/__init__.py": "", "benchmarks/suite.py": SUITE.format("slow")})
    packaged.write({".gitignore": "/env\n/html\n/results\n"})
    packaged.release("packaging", 1)
    return packaged


def causes(folder, *arguments):
    assert main(["bisect", *map(str, arguments), "--bench", "track", "--json", str(folder / "found.json")]) == 0
    (case,) = json.loads((folder / "found.json").read_text())["cases"]
    return [(cause["commit"], cause["package"], cause["ratio"]) for cause in case["causes"]]


def test_the_package_is_named_at_a_commit_that_moves_several_pins(packaged, tmp_path, capsys):
    names = "alpha", "slow", "zeta"
    for name in names:
        packaged.release(name, 1, 2)
    commits = [packaged.commit(package_files(dependencies=[f"{name}=={v}" for name in names])) for v in (1, 2)]
    assert causes(tmp_path, *commits) == [(commits[1], "slow", 2)]
    assert f"2.00x higher at {commits[1][:8]} `Change`, by `slow 1 → 2`" in capsys.readouterr().out


def test_packages_that_cannot_move_apart_are_named_together(packaged, tmp_path, capsys):
    packaged.commit({})
    packaged.release("other", 1, 2)
    for version in 1, 2:
        packaged.release("core", version)
        packaged.release("slow", version, needs=[f"core=={version}"])
        venv, uv = tmp_path / f"env{version}", [sys.executable, "-m", "uv", "--quiet"]
        subprocess.run([*uv, "venv", "--python", sys.executable, venv], check=True)
        pins = f"slow=={version}", f"other=={version}", "--no-index", "--find-links", packaged.index
        subprocess.run([*uv, "pip", "install", "--python", venv, *pins], check=True)
    before = sorted(tmp_path.glob("env?/lib/*/site-packages/*"))
    found = causes(tmp_path, "--base-python", tmp_path / "env1", "--head-python", tmp_path / "env2")
    assert found == [(None, "core and slow", 2)]
    assert "by `core 1 → 2` and `slow 1 → 2`, which cannot move apart" in capsys.readouterr().out
    assert sorted(tmp_path.glob("env?/lib/*/site-packages/*")) == before


def test_the_nightly_run_carries_an_upgrade_into_the_curve_as_that_packages_step(packaged, tmp_path, capsys):
    def night():
        assert main(["nightly", "measure", "--budget", "0.01", "--bench", "time"]) == main(["publish"]) == 0
        changes = json.loads((packaged.root / "html/changes.json").read_text())["changes"]
        return sorted(
            (each["package"] or "", each["commit"], each["status"], round(each["ratio"], 6)) for each in changes
        )

    def commit(value):
        return packaged.commit(package_files(code=f"VALUE = {value}", dependencies=["slow"]))

    packaged.git("init", "--bare", tmp_path / "origin")
    packaged.git("remote", "add", "origin", tmp_path / "origin")
    packaged.release("slow", 1)
    first = commit(1)
    assert night() == []
    packaged.release("slow", 2)
    assert night() == [("slow", first, "confirmed", 2)]
    assert "confirmed: suite.time_work +100% by slow 1 → 2" in capsys.readouterr().out

    second = commit(3)
    assert night() == [("", second, "confirmed", 3), ("slow", second, "confirmed", 2)]
    (stored,) = packaged.root.glob(f"results/*/{second[:8]}-*.json")
    assert math.isclose(json.loads(stored.read_text())["results"]["suite.time_work"][0][0], 6)
    assert "slow 1 → 2" in (packaged.root / "html/regressions.xml").read_text()
