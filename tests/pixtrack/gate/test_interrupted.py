import json
from pathlib import Path

import pytest

# The third call on the head signals pixtrack, whose ID is in a file, and then never returns.
SUITE = """
import os, pathlib, time, toy

def track_value(name):
    calls = pathlib.Path(os.environ["CALLS"])
    if toy.VALUE == 2:
        calls.write_text(calls.read_text() + ".")
        if len(calls.read_text()) == 3:
            os.kill(int(calls.with_suffix(".pid").read_text()), int(os.environ["SIGNAL"]))
            time.sleep(600)
    return 1
track_value.params = list("abcd")
"""


@pytest.mark.parametrize("signal", [2, 15], ids=["SIGINT", "SIGTERM"])
def test_a_stopped_gate_reports_the_verdicts_so_far_and_is_no_pass(toy, tmp_path, signal):
    toy.write("benchmarks/suite.py", SUITE)
    toy.commit("base", "VALUE = 1")
    toy.write("toy.py", "VALUE = 2")
    (calls := tmp_path / "calls").touch()
    toy.environ |= {"CALLS": str(calls), "SIGNAL": str(signal)}
    report = tmp_path / "gate.json"
    with toy.start("pixtrack", "gate", "--everything", "--json", report) as gate:
        calls.with_suffix(".pid").write_text(str(gate.pid))
        output = gate.communicate()[0]
    assert gate.returncode == 130
    assert "interrupted, and no pass: 2 inconclusive, 2 unchanged" in output
    assert [case["note"] for case in json.loads(report.read_text())["cases"]] == ["not measured"] * 2 + [""] * 2
    assert "no pass" in toy.run("pixtrack", "merge", report, code=130)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_leaves_no_report(counter, tmp_path):
    counter.commit("only", "VALUE = 1")
    (tmp_path / ".gate.json.partial").symlink_to("/dev/full")  # where the report is written first
    assert "gate.json is full. Free some space" in counter.run(
        "pixtrack", "gate", "--json", tmp_path / "gate.json", code=2
    )
    assert not list(tmp_path.glob("*gate.json*"))
