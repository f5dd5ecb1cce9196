import json
import os
import subprocess
import sys

import pytest

from pixtrack.asvlink.snippets import Snippet
from pixtrack.cli import main


def call(snippet, folder, **variables):
    """Calls the one benchmark twice, where `measured` is installed with the value "built"."""
    (installed := folder / "site-packages").mkdir()
    (installed / "measured.py").write_text("VALUE = 'built'\nopen('imports', 'a').write('.')")
    (folder / "measured.py").write_text("VALUE = 'working tree'")
    (folder / "helper.py").touch()
    suite = snippet.write_suite(folder / "cache")
    code = f"""
import pydoc
suite = pydoc.importfile({str(suite / "__init__.py")!r})
(case,) = [each for name, each in vars(suite).items() if name.startswith("time_")]
case(), case()
"""
    environ = os.environ | {"PYTHONPATH": f"{installed}"} | variables
    subprocess.run([sys.executable, "-P", "-c", code], env=environ, check=True)
    return (folder / "seen").read_text()


def test_the_setup_runs_once_and_the_statement_may_rebind_its_names(tmp_path):
    setup = "from itertools import *\nimport measured, helper\nn = 0"
    stmt = "for _ in repeat(0, 2):\n  n += 1\nwith open('seen', 'a') as file: file.write(f'{n} {measured.VALUE};')"
    assert call(Snippet(stmt, setup, None, tmp_path), tmp_path) == "2 built;4 built;"


@pytest.mark.parametrize("profiling", ["", "1"], ids=["timed", "profiled"])
def test_a_script_runs_whole_each_time_on_the_build_and_not_on_the_working_tree(tmp_path, profiling):
    script = tmp_path / "a script.py"
    script.write_text("import measured, helper\nwith open('seen', 'a') as f: f.write(f'{__name__} {measured.VALUE};')")
    assert call(Snippet("", "", script, tmp_path), tmp_path, PIXTRACK_PROFILING=profiling) == "__main__ built;" * 2
    assert (tmp_path / "imports").read_text() == ".."


def test_two_environments_need_no_project(tmp_path, monkeypatch):
    """The statement fails, which takes no timing to tell."""
    monkeypatch.chdir(tmp_path)
    pythons = "--base-python", sys.executable, "--head-python", sys.executable
    assert main(["gate", *pythons, "--setup", "zero = 0", "--stmt", "1 / zero", "--json", "gate.json"]) == 2
    (case,) = json.loads((tmp_path / "gate.json").read_text())["cases"]
    assert (case["name"], case["verdict"], "ZeroDivisionError" in case["note"]) == ("time_stmt", "failed", True)
    assert [path.name for path in tmp_path.iterdir()] == ["gate.json"]
