import html
import json
import re
import shlex

import pytest

from pixtrack.history.tracking import spread_over
from pixtrack.storage import ledger

# The benchmark reads a clock that the library advances, so that these tests do not depend on the machine's speed.
CLOCKED_SUITE = """
import toy

def time_work():
    toy.work()

time_work.version, time_work.timer = "1", lambda: toy.now
"""

FEWEST_PAIRS = "--budget", "0.01"  # which is all that an exact clock needs


def clocked(cost, comment=""):
    return f"now = 0  # {comment}\ndef work():\n    global now\n    now += {cost}\n"


@pytest.fixture
def project(simulated):
    simulated.write("benchmarks/suite.py", CLOCKED_SUITE)
    return simulated


def ledger_of(toy):
    (folder,) = toy.root.glob("results/*/ledger/*")
    return ledger.Ledger(toy.root / "results", folder.parts[-3], folder.name)


def steps(toy, status):
    return {change["commit"]: change["ratio"] for change in toy.changes(status)}


@pytest.mark.slow
def test_steps_are_confirmed_against_a_fixed_anchor_and_plain_asv_reads_them(toy):
    toy.write("benchmarks/suite.py", CLOCKED_SUITE)
    commits = [toy.commit(f"change {n}", clocked(cost, n)) for n, cost in enumerate([10, 10, 8, 12])]
    toy.run("pixtrack", "run", commits[2], "--machine", "m", *FEWEST_PAIRS)
    output = toy.run("pixtrack", "run", "--machine", "m")
    assert f"confirmed: suite.time_work +50.0% at {commits[3][:8]} change 3; all of it remains" in output
    assert steps(toy, "confirmed") == pytest.approx({commits[2]: 0.8, commits[3]: 1.5})
    assert [toy.results()[c]["suite.time_work"][0] for c in commits] == pytest.approx([10, 10, 8, 12])

    (session,) = ledger_of(toy).sessions(commits[3])
    (reading,) = session.readings
    assert (reading.anchor, set(reading.anchor_values), set(reading.values)) == (commits[2], {8}, {12})
    assert {"python", "asv-runner"} <= set(session.context.packages)

    assert "1.5" in toy.run("asv", "compare", commits[2], commits[3], "--machine", "m-paired")
    assert "12.0" in toy.run("asv", "show", commits[3])
    assert "Skipping" not in toy.run("asv", "publish")
    assert "Checking" not in toy.run("pixtrack", "run", "--machine", "m")


def test_a_step_in_a_gap_is_bisected_past_commits_that_do_not_build_or_run(project):
    libraries = [clocked(10 if n < 6 else 20, n) for n in range(8)]
    libraries[4], libraries[3] = "def work(:", "now = 0\ndef work(): raise TimeoutError"
    commits = [project.commit(f"change {n}", library) for n, library in enumerate(libraries)]
    project.run("pixtrack", "run", f"{commits[0]}^!")
    output = project.run("pixtrack", "run", "HEAD^!", *FEWEST_PAIRS)
    assert f"Stepping over {commits[4][:8]}" in output
    assert f"Stepping over {commits[3][:8]}" in output
    assert steps(project, "confirmed") == pytest.approx({commits[6]: 2})
    assert commits[1] not in project.results()


def test_a_drift_is_confirmed_by_comparing_its_ends(project):
    commits = [project.commit(f"change {n}", clocked(10 * 1.025**n)) for n in range(4)]
    output = project.run("pixtrack", "run", *FEWEST_PAIRS)
    line = (
        f"confirmed drift: suite.time_work +7.7% from {commits[0][:8]} to {commits[3][:8]} change 3; all of it remains"
    )
    assert line in output
    document = json.loads((project.root / "html/changes.json").read_text())
    (drift,) = document["drifts"]
    assert (document["changes"], drift["since"], drift["commit"]) == ([], commits[0], commits[3])
    assert (drift["status"], drift["ratio"]) == ("confirmed", pytest.approx(1.025**3))
    assert "+7.7% suite.time_work (confirmed drift)" in (project.root / "html/regressions.xml").read_text()
    assert "Checking" not in project.run("pixtrack", "run")


def test_a_gap_that_bisects_to_no_step_is_a_drift(simulated):
    commits = [simulated.commit(f"change {n}", f"VALUE = {100 * 1.02**n}") for n in range(5)]
    simulated.run("pixtrack", "run", f"{commits[0]}^!")
    output = simulated.run("pixtrack", "run", "HEAD^!")
    assert [line.split(" from ")[0] for line in output.splitlines() if line.startswith("confirmed")] == [
        "confirmed drift: suite.track_value +8.2%"
    ]
    assert steps(simulated, "confirmed") == {}


def test_a_run_says_what_is_accepted_and_what_it_has_found_fixed(simulated):
    _, slower = (simulated.commit(f"to {value}", f"VALUE = {value}") for value in (10, 20))
    simulated.run("pixtrack", "accept", slower, "--bench", "track_value", "--reason", "Safer")
    assert f"at {slower[:8]} to 20; all of it remains; accepted: Safer" in simulated.run("pixtrack", "run")
    fix = simulated.commit("to 11", "VALUE = 11")
    assert f"at {slower[:8]} to 20; +10.0% remains; fixed by {fix[:8]}" in simulated.run("pixtrack", "run")
    assert [(each["accepted"], each["fixed_by"]) for each in simulated.changes("confirmed")] == [
        ("Safer", fix),
        (None, None),
    ]


def test_the_sites_command_runs_as_copied_when_its_environment_has_left_the_configuration(counter):
    for value in 1, 2:
        counter.commit(f"change {value}", f"VALUE = {value}")
    counter.configure(matrix={"env_nobuild": {"FLAVOUR": ["old"]}})
    counter.run("pixtrack", "run")
    counter.configure(matrix={})
    counter.run("pixtrack", "publish")
    overview = (counter.root / "html/index.html").read_text()
    assert "FLAVOURold is no longer in the configuration" in overview
    command = html.unescape(re.search("<code>(pixtrack gate .*?)</code>", overview)[1])
    assert "track_value" in counter.run(*shlex.split(command), code=1)


def test_a_step_behind_a_broken_commit_names_both(simulated):
    commits = [simulated.commit(f"change {n}", text) for n, text in enumerate(["VALUE = 0", "VALUE = (", "VALUE = 5"])]
    simulated.run("pixtrack", "run", code=2)
    (step,) = ledger_of(simulated).steps()
    assert (step.status, step.commit, step.between, step.ratio) == ("confirmed", commits[2], (commits[1],), None)


@pytest.mark.parametrize("upgrade", [False, True])
def test_a_step_that_the_commit_did_not_make_is_noise_with_its_cause(toy, tmp_path, upgrade):
    toy.write("benchmarks/suite.py", "import os\ndef track_mood(): return float(os.environ['MOOD'])")
    toy.environ["ASV_PYTHONPATH"] = str(tmp_path / "packages")
    (tmp_path / "packages/engine-0.dist-info").mkdir(parents=True)
    for mood in 1, 2:
        (tmp_path / "packages/engine-0.dist-info/METADATA").write_text(f"Name: engine\nVersion: {mood**upgrade}\n")
        toy.environ["MOOD"] = str(mood)
        commit = toy.commit(f"change {mood}")
        output = toy.run("pixtrack", "run")
    assert (list(steps(toy, "noise")), steps(toy, "confirmed")) == ([commit], {})
    assert ledger_of(toy).steps()[0].cause == (("engine 1 → 2",) if upgrade else ())
    assert ("engine 1 → 2" in output) == upgrade


def test_the_anchor_moves_when_its_commit_is_gone_and_the_curve_carries_on(project):
    kept, lost = project.commit("kept", clocked(10)), project.commit("lost", clocked(10, "lost"))
    project.run("pixtrack", "run", *FEWEST_PAIRS)
    assert [anchor.commit for anchor in ledger_of(project).anchors().values()] == [lost]
    project.git("reset", "--quiet", "--hard", kept)
    project.git("reflog", "expire", "--expire=now", "--all")
    (project.root / ".git/ORIG_HEAD").unlink()
    project.git("gc", "--quiet", "--prune=now")
    new = project.commit("new", clocked(10, "new"))
    output = project.run("pixtrack", "run", *FEWEST_PAIRS)
    assert [anchor.commit for anchor in ledger_of(project).anchors().values()] == [kept]
    assert project.results()[new]["suite.time_work"] == pytest.approx([10])
    assert f"the results of {lost[:8]} are left out: those commits were rebased away" in output


def test_a_benchmarks_own_direction_and_threshold_hold(simulated):
    suite = "import toy\ndef track_rate(): return toy.RATE\ntrack_rate.higher_is_better = True\n"
    simulated.write(
        "benchmarks/suite.py", f"{suite}def track_fine(): return toy.FINE\ndef track_rough(): return toy.ROUGH"
    )
    simulated.configure(regressions_thresholds={".*fine": 0.005, ".*rough": 0.5})
    rows = (90, 100, 100), (30, 101, 140), (60, 101, 140)
    commits = [simulated.commit("change", f"RATE, FINE, ROUGH = {row}") for row in rows]
    assert {line for line in simulated.run("pixtrack", "run").splitlines() if line.startswith("confirmed")} == {
        f"confirmed: suite.track_fine +1.0% at {commits[1][:8]} change; all of it remains",
        f"confirmed: suite.track_rate -66.7% (higher is better) at {commits[1][:8]} change; -33.3% remains",
        f"confirmed: suite.track_rate +100% (higher is better) at {commits[2][:8]} change",
    }


def test_a_sampled_history_is_bisected_by_a_later_run(simulated):
    commits = [simulated.commit(f"change {n}", f"VALUE = {1 + (n > 2)}  # {n}") for n in range(5)]
    simulated.git("tag", "--annotate", "--message=first", "v1", commits[0])
    simulated.git("tag", "v2", commits[4])
    output = simulated.run("pixtrack", "run", "--tags", "--no-bisect")
    assert f"at {commits[4][:8]} change 4 (or one of 3 before it that were not measured)" in output
    assert set(simulated.results()) == {commits[0], commits[4]}
    assert f"+100% at {commits[3][:8]} change 3; all of it" in simulated.run("pixtrack", "run", "--steps", 2)
    assert commits[1] not in simulated.results()


@pytest.mark.parametrize(("steps", "chosen"), [(1, [0]), (2, [0, 9]), (4, [0, 3, 6, 9]), (10**9, list(range(10)))])
def test_steps_are_spread_from_end_to_end(steps, chosen):
    assert spread_over(list(range(10)), steps) == chosen


def test_a_change_of_method_makes_no_step(project, monkeypatch):
    def record(commit):
        project.run("pixtrack", "run", f"{commit}^!", *FEWEST_PAIRS)
        return project.results()[commit]["suite.time_work"]

    fresh_pages = "10 + 4 * ('OLD_METHOD' not in __import__('os').environ)"
    monkeypatch.setenv("OLD_METHOD", "1")
    record(project.commit("reuses its buffer", clocked(10)))
    assert record(project.commit("takes a fresh one", clocked(fresh_pages))) == pytest.approx([10])
    anchors = ledger_of(project).folder / "anchors.ledger"
    anchors.write_text(anchors.read_text().replace(', "method": 2', ""))
    monkeypatch.delenv("OLD_METHOD")
    assert record(project.commit("changes nothing", clocked(f"0 + {fresh_pages}"))) == pytest.approx([10])
    assert not ledger_of(project).steps()
