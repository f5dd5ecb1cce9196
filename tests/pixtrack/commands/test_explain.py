import json

import pytest

from pixtrack.storage.ledger import Ledger

pytestmark = pytest.mark.slow

LIBRARY = "import time\n\ndef load(): time.sleep(0.001)\n\ndef save(): time.sleep({})\n\ndef work(): load(), save()\n"

SUITE = """
import toy

def time_work(): toy.work()
def track_size(): return 1
"""


@pytest.fixture
def slower(toy):
    """Its working tree has made `save` much slower."""
    toy.write("benchmarks/suite.py", SUITE)
    toy.commit("base", LIBRARY.format(0.001))
    toy.write("toy.py", LIBRARY.format(0.009))
    return toy


def cause(explanation):
    return {key: explanation["functions"][0][key] for key in ("function", "file", "line", "changed")}


SAVE = {"function": "save", "file": "toy.py", "line": 5, "changed": True}


def test_the_working_trees_slowdown_in_every_format(slower, tmp_path):
    files = {kind: tmp_path / f"report.{kind}" for kind in ("json", "html", "markdown")}
    printed = slower.run("pixtrack", "explain", "--budget=1", *(f"--{kind}={path}" for kind, path in files.items()))
    report = json.loads(files["json"].read_text())
    (case,) = report["cases"]
    assert (report["version"], case["name"], case["params"], cause(case)) == (1, "suite.time_work", {}, SAVE)
    assert sum(function["head"] for function in case["functions"]) == pytest.approx(case["base"] * case["ratio"])
    for text in printed, files["html"].read_text(), files["markdown"].read_text():
        assert "toy.py:5" in text


def test_the_gate_explains_what_is_slower(slower, tmp_path):
    printed, cases = slower.gate("--explain", "--markdown", tmp_path / "report.md", code=1)
    assert (cause(cases["time_work"]["explanation"]), cases["track_size"]["explanation"]) == (SAVE, None)
    assert "toy.py:5" in printed
    assert "`toy.py:5`" in (tmp_path / "report.md").read_text()


def test_run_stores_an_explanation_with_a_confirmed_step(slower):
    commit = slower.commit("slower", LIBRARY.format(0.009))
    assert "Profiling 1 confirmed" in slower.run("pixtrack", "run", "--budget=1", "--machine=m", "--bench=time_")
    (folder,) = slower.root.glob("results/m-paired/ledger/*")
    ledger = Ledger(slower.root / "results", "m-paired", folder.name)
    (step,) = ledger.steps()
    explanation = ledger.explanations(commit)[step.id]
    assert (explanation.functions[0].function, explanation.ratio) == ("save", step.ratio)


def test_a_failure_on_head_is_named_and_a_returned_value_refused(slower):
    slower.write("toy.py", "def work(): raise ValueError('broken')")
    assert "It failed on head: ValueError: broken" in slower.run("pixtrack", "explain", "--bench=time_", code=2)
    assert "suite.track_size is none" in slower.run("pixtrack", "explain", "--bench=track_", code=2)
