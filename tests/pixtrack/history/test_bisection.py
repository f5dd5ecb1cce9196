import json
import math

import pytest

from pixtrack.history.measuring import Probe
from pixtrack.model.verdict import Judgement, Verdict
from pixtrack.paired.compare import Outcome
from pixtrack.paired.trial import Trial
from tests.pixtrack.support.cases import case


def history(toy, values):
    return [toy.commit(f"change {n}", f"VALUE = {value}  # {n}") for n, value in enumerate(values)]


def bisect(toy, *arguments, code=0):
    """What it printed, and each cause's commit and ratio."""
    report = toy.root.parent / "bisect.json"
    output = toy.run("pixtrack", "bisect", *arguments, "--json", report, code=code)
    (found,) = json.loads(report.read_text())["cases"]
    return output, [(cause["commit"], cause["ratio"]) for cause in found["causes"]]


def test_each_step_is_named_with_the_largest_first_past_a_commit_that_does_not_build(simulated):
    commits = history(simulated, [10, 15, 15, "(", 15, 60, 60])
    output, _ = bisect(simulated, commits[0], "HEAD")
    assert json.loads((simulated.root.parent / "bisect.json").read_text()) == {
        "version": 1,
        "cases": [
            {
                "name": "suite.track_value",
                "params": {},
                "ratio": 6,
                "causes": [
                    {"commit": commits[5], "package": None, "ratio": 4, "low": 4, "high": 4},
                    {"commit": commits[1], "package": None, "ratio": 1.5, "low": 1.5, "high": 1.5},
                ],
            }
        ],
    }
    assert f"Stepping over {commits[3][:8]}" in output
    assert f"is 6.00x higher, 10 → 60:\n\n- 4.00x higher at {commits[5][:8]} `change 5`" in output
    assert not (simulated.root / "results").exists()


def test_it_goes_into_a_merged_branch_from_either_end(simulated):
    (root,) = history(simulated, [10])
    simulated.git("checkout", "--quiet", "-b", "side")
    _, gain = history(simulated, ["10 ", 5])
    simulated.git("checkout", "--quiet", "trunk")
    simulated.git("merge", "--quiet", "--no-ff", "--no-edit", "side")
    assert bisect(simulated, root, "trunk")[1] == [(gain, 0.5)]
    output, causes = bisect(simulated, "trunk", root)
    assert causes == [(gain, 2)]
    assert f"2.00x higher without {gain[:8]}" in output


def test_a_commit_that_seemed_to_change_nothing_is_still_found(simulated):
    simulated.configure(pixtrack={"library": ["elsewhere.py"]})
    commits = history(simulated, [1, 2, 2, 2])
    assert bisect(simulated, commits[0], "HEAD")[1] == [(commits[1], 2)]


def test_commits_that_leave_the_library_alone_are_passed_over(simulated):
    first = simulated.commit("first", "VALUE = 1")
    *_, before, culprit, _, _, last = [simulated.commit("docs", f"VALUE = {value}") for value in [1] * 8 + [2] * 4]
    assert bisect(simulated, first, last)[1] == [(culprit, 2)]
    assert set(simulated.pairs) == {before, culprit, last}


def test_a_small_slowdown_is_found_through_noise(simulated):
    simulated.write("benchmarks/suite.py", "import toy\ndef time_work(): pass\ntime_work.timer = lambda: toy.VALUE")
    commits = history(simulated, [1] * 6 + [1.1] * 10)
    simulated.noise = 0.03
    for _ in range(3):
        ((commit, ratio),) = bisect(simulated, commits[0], "HEAD")[1]
        assert (commit, ratio) == (commits[6], pytest.approx(1.1, abs=0.04))


@pytest.mark.parametrize(
    ("values", "code", "words"),
    [([1, 1], 1, "do not differ"), ([1, "(", 2], 2, "could not be measured apart"), ([1, "None"], 2, "does not run")],
)
def test_it_names_no_commit_that_it_has_not_shown_to_be_the_cause(simulated, values, code, words):
    output, causes = bisect(simulated, history(simulated, values)[0], "HEAD", code=code)
    assert words in output
    assert not any(commit for commit, _ in causes)


def test_an_interrupted_search_goes_on_where_it_stopped(counter, tmp_path):
    commits = history(counter, [1, 1, 2, 2, 2])
    wait = "import os, time\nif os.path.exists({!r}) and '# 1' in open(toy.__file__).read(): time.sleep(600)\n"
    counter.write(
        "benchmarks/suite.py",
        f"import toy\n{wait.format(str(stop := tmp_path / 'stop'))}def track_value(): return toy.VALUE",
    )
    stop.touch()
    with counter.start("pixtrack", "bisect", commits[0], "HEAD") as search:
        assert any(f"Bisecting: {commits[1][:8]}" in line for line in search.stdout)
        search.terminate()
        assert search.wait() == 130
    stop.unlink()
    output, causes = bisect(counter, commits[0], "HEAD")
    assert causes == [(commits[2], 2)]
    assert (output.count("Bisecting"), output.count("Comparing the two ends")) == (1, 0)


@pytest.mark.parametrize(("ratio", "noise", "pairs"), [(12, 0.02, 2), (1.1, 0.01, 5), (1.1, 0.03, 22), (1.04, 0.2, 60)])
def test_a_probe_gets_the_pairs_that_the_steps_size_and_noise_need(ratio, noise, pairs):
    logs = [math.log(ratio) + noise * sign for sign in (-1, 1)] * 5
    assert Probe.for_step(Outcome(Trial(case(), typical=logs), Judgement(Verdict.SLOWER, ratio))) == Probe(pairs, False)


def test_a_step_in_a_few_slow_calls_is_probed_by_the_mean():
    ends = Outcome(Trial(case(), typical=[0] * 10, mean=[math.log(2)] * 10), Judgement(Verdict.SLOWER, 2))
    assert Probe.for_step(ends).by_mean
