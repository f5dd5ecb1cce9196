"""Every way to an exit code, in `gate`, `merge` and the action. 0 means that a slowdown was ruled out or accepted.

The engine is real, and the builds and the clock are made up: the head's library has NEW set.
"""

import json
import os
import textwrap
from dataclasses import dataclass, field, replace
from pathlib import Path

import pytest

from pixtrack import action
from pixtrack.cli import main
from pixtrack.gate import comparing
from pixtrack.gate.candidates import Candidate, Candidates
from pixtrack.model.shard import Shard
from pixtrack.model.side import Side
from pixtrack.report import gate as gate_report
from pixtrack.storage import reports
from tests.pixtrack.support.reports import comparison, row
from tests.pixtrack.support.toy import Toy

HEADER = """
import os
from asv_runner.benchmarks.mark import skip_benchmark, skip_benchmark_if
NEW, now = int(os.environ["NEW"]), 0
def timer(): return now
def spend(cost):
    global now
    now += cost
def lacking(): raise NotImplementedError("no GPU")
"""
SAME = "def track_same(): return 1\n"
TENFOLD = "def track_cost(): return 1 + 9 * NEW\n"
SKIPPED = "class A:\n    def setup(self): lacking()\n    def time_it(self): pass\n"
FIFTH_SLOWER = "def time_it(): spend(10 + 2 * NEW)\n"
RATE = "def track_rate(): return {}\ntrack_rate.unit, track_rate.higher_is_better = 'ops/s', True\n"


@dataclass
class Way:
    """`suite` is the head's, and the base's too unless it has an `old` one. Every report has to hold `says`."""

    code: int
    verdicts: str
    suite: str
    old: str | None = None
    says: str = ""
    strict: int | None = None
    options: list[str] = field(default_factory=list)
    config: dict = field(default_factory=dict)
    accept: str | None = None


WAYS = {
    "unchanged": Way(0, "unchanged", SAME),
    "faster": Way(0, "faster", "def track_cost(): return 2 - NEW"),
    "slower": Way(1, "slower", TENFOLD),
    "accepted": Way(0, "slower", TENFOLD, says="(1 accepted)", accept="1000"),
    "above what is accepted": Way(1, "slower", TENFOLD, accept="10"),
    "a rate falls": Way(1, "slower", RATE.format("3 - 2 * NEW"), says="3.00x lower"),
    "a class's rate rises": Way(0, "faster", "class A:\n higher_is_better = True\n def track_it(self): return 1 + NEW"),
    "within its own threshold": Way(0, "unchanged", TENFOLD, config={"regressions_thresholds": {"track_c": 10}}),
    "beyond its own threshold": Way(
        1, "slower", "def track_it(): return 100 + NEW", says="0.5%", config={"regressions_thresholds": {".*": 0.005}}
    ),
    "fails on the head": Way(2, "failed unchanged", SAME + "def track_it(): return 1 / (1 - NEW)"),
    "NaN on the head": Way(2, "failed unchanged", SAME + "def track_it(): return float('nan') if NEW else 1"),
    "fails on the base": Way(0, "added", "def track_it(): return 1 / NEW", says="ZeroDivisionError"),
    "one is skipped": Way(0, "skipped unchanged", SAME + SKIPPED, says="no GPU"),
    "all are skipped": Way(2, "skipped", SKIPPED, says="no GPU"),
    "all are marked to be skipped": Way(2, "skipped", "@skip_benchmark\ndef time_it(): pass", says="skip_benchmark"),
    "NaN on both sides": Way(2, "skipped", "def track_it(): return float('nan')", says="Nothing was measured"),
    "only the head skips": Way(1, "removed", SKIPPED.replace("lacking()", "NEW and lacking()"), says="no GPU"),
    "only the head marks it": Way(1, "removed unchanged", f"{SAME}@skip_benchmark_if(NEW)\n{TENFOLD}"),
    "the head lacks a parameter": Way(
        1, "removed unchanged", "def track_it(n): return n\ntrack_it.params = [1, 2][NEW:]"
    ),
    "renamed": Way(1, "slower removed", TENFOLD.replace("cost", "price"), old=TENFOLD, says="new benchmark"),
    "gains a parameter": Way(1, "slower removed", TENFOLD.replace("()", "(n)") + "track_cost.params = [1]", TENFOLD),
    "renamed, and no slower": Way(0, "removed added", SAME.replace("same", "alike"), old=SAME, strict=1),
    "deleted, and slower": Way(1, "removed unchanged", SAME, old=SAME + TENFOLD, says="it is slower"),
    "deleted with its code": Way(0, "removed unchanged", SAME, SAME + "def track_it(): return 1 / (1 - NEW)", strict=1),
    "all are deleted with their code": Way(2, "removed", "", old="def track_it(): return 1 / (1 - NEW)"),
    "newly skipped, and slower": Way(
        1, "removed unchanged", SAME + TENFOLD + "track_cost.setup = lacking", old=SAME + TENFOLD
    ),
    "no time to decide": Way(2, "inconclusive", FIFTH_SLOWER, says="Nothing was decided", options=["--budget", "1e-9"]),
    "a value hides that": Way(2, "inconclusive unchanged", FIFTH_SLOWER + SAME, strict=1, options=["--budget", "1e-9"]),
    "a regression outranks that": Way(
        1,
        "slower inconclusive",
        FIFTH_SLOWER + "def track_it(): return 1e400 if NEW else 1",
        options=["--budget", "1e-9"],
    ),
}
# Noise cannot be planted in the engine, so these begin at the rows: (the rows, the exit code, that under --strict).
NOISY = {
    "an interval that decides nothing": ([row("inconclusive", 1.02)], 0, 1),
    "it seems slower": ([row(), replace(row("inconclusive", 1.2), blocking=True)], 2, 1),
    "that is accepted": ([row(), replace(row("inconclusive", 1.2), blocking=True, accepted="Why")], 0, 0),
    "a failure cannot be accepted": ([replace(row("failed"), accepted="Why")], 2, 2),
    "all are unreached": ([replace(row("unreached"), pairs=0)] * 2, 0, 0),
    "the one that is reached is not measured": (
        [replace(row("unreached"), pairs=0), replace(row("inconclusive"), low=None, high=None)],
        2,
        2,
    ),
    "no rows": ([], 2, 2),
}


@pytest.fixture
def project(tmp_path, monkeypatch):
    toy = Toy(tmp_path, tmp_path / "env")
    toy.commit("base")
    monkeypatch.chdir(toy.root)
    return toy


@pytest.fixture
def build(project, tmp_path, bare_python, monkeypatch):
    def side(role, name, source):
        suite = tmp_path / name / "benchmarks"
        suite.mkdir(parents=True, exist_ok=True)
        (suite / "__init__.py").write_text(HEADER + textwrap.dedent(source))
        (tmp_path / role).mkdir(exist_ok=True)
        return Side(bare_python, os.environ | {"NEW": str(int(role == "head"))}, suite, tmp_path / role, None, 60)

    def build(suite, old=None):
        base, head = (
            Candidate(role, role, side(role, "tree", suite), old and side(role, f"{role}-suite", own))
            for role, own in (("base", old), ("head", suite))
        )
        monkeypatch.setattr(comparing.Commits, "prepare", lambda *arguments: Candidates(base, head, "env"))

    return build


@pytest.fixture
def codes_after(tmp_path, monkeypatch):
    """The exit codes of all the ways in which a verdict is passed on. Each row is a shard, and one more is empty."""

    def run_action(command, options):
        inputs = {"COMMAND": command, "ARTIFACTS": tmp_path / command, "ARGUMENTS": " ".join(options), "CONFIG": ""}
        for name, value in (inputs | {"BASE": "HEAD", "HEAD": "HEAD", "SHARD": 1, "SHARDS": 1}).items():
            monkeypatch.setenv(f"PIXTRACK_{name}", str(value))
        monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(tmp_path / "summary"))
        return action.main()

    def codes_after(report, *options):
        shards = [replace(report, rows=rows) for rows in [*([each] for each in report.rows), [], []]]
        (tmp_path / "merge").mkdir(exist_ok=True)
        for index, shard in enumerate(shards, 1):
            shard = replace(shard, shard=Shard(index, len(shards)))
            (tmp_path / f"merge/{index}.json").write_text(gate_report.as_json(shard))
        assert shard.exit_code(strict=True) == 0
        monkeypatch.setattr(comparing, "compare_on", lambda *arguments: report)
        gated = run_action("gate", options)
        merged = [main(["merge", str(tmp_path / folder), *options]) for folder in ("gate", "merge")]
        codes = {gated, *merged, run_action("merge", options)}
        (tmp_path / f"merge/{len(shards)}.json").unlink()
        assert run_action("merge", options) == 2  # Even an empty shard may not be missing.
        return codes

    return codes_after


@pytest.mark.parametrize("way", WAYS.values(), ids=WAYS)
def test_a_measured_verdict(way, project, build, codes_after, tmp_path, capsys):
    project.configure(**way.config)
    if way.accept:
        assert main(["accept", "--bench", "cost", "--up-to", way.accept, "--reason", "Why"]) == 0
    build(way.suite, way.old)
    files = [f"--json={tmp_path / 'report'}", f"--markdown={tmp_path / 'report.md'}"]
    assert main(["gate", *files, *way.options]) == way.code
    assert " ".join(case["verdict"] for case in json.loads((tmp_path / "report").read_text())["cases"]) == way.verdicts
    assert way.says in capsys.readouterr().out
    assert way.says in (tmp_path / "report.md").read_text()
    report = reports.read(tmp_path / "report")
    assert codes_after(report) == {way.code}
    assert report.exit_code(strict=True) == (way.code if way.strict is None else way.strict)


@pytest.mark.parametrize(("rows", "code", "strict"), NOISY.values(), ids=NOISY)
def test_a_noisy_verdict(rows, code, strict, project, codes_after):
    assert (codes_after(comparison(*rows)), codes_after(comparison(*rows), "--strict")) == ({code}, {strict})


def test_an_interrupted_run_is_no_pass():
    assert replace(comparison(row()), interrupted=True).exit_code(strict=False) == 130


@pytest.mark.parametrize(("suite", "options"), [("", []), (SAME, ["--bench", "other"]), ("", ["--shard", "1/2"])])
def test_an_empty_selection_is_an_error_and_leaves_no_report(suite, options, build, capsys):
    build(suite)
    assert main(["gate", "--json", "report", *options]) == 2
    assert "there are no benchmarks" in capsys.readouterr().err
    assert not Path("report").exists()
