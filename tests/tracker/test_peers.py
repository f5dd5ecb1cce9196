import json

import pytest

from pixtrack.standings import standing

CONTEST = """
import time

class Wait:
    param_names = ["job", "contender"]
    params = [["[b]short"], ["ours", "slow", "absent", "floor", BROKEN]]

    def setup(self, job, contender):
        print("noise on standard output")
        if contender == "absent":
            raise NotImplementedError
        self.seconds = {"ours": 0.002, "slow": 0.02, "floor": 0}[contender]

    def time_call(self, job, contender):
        time.sleep(self.seconds)

    def track_error(self, job, contender):
        return 0.25 if contender == "slow" else 0
"""


def test_ratios_are_taken_within_rounds():
    drifting = {"ours": [1, 10, 100], "rival": [2, 20, 900], "floor": [0.5, 5, 50]}
    steady = {"ours": [1, 1, 1], "rival": [3, 3, 3], "floor": [0.5, 0.5, 0.5]}
    runs = [{who: {"times": times, "error": None} for who, times in run.items()} for run in (drifting, steady)]
    rival = standing("job", {}, runs).fastest_rival
    assert (rival.contender, rival.ratio, rival.low, rival.high) == ("rival", 2.5, 2, 3)


@pytest.mark.parametrize("broken", [False, True])
def test_the_table_and_its_json(toy, broken):
    toy.write("benchmarks/suite.py", CONTEST.replace("BROKEN", "'broken'" if broken else ""))
    toy.configure(pixtrack={"libraries": ["numpy", "no_such_library"]})
    output = toy.run("pixtrack", "peers", "--processes", 1, "--json", "peers.json", code=2 if broken else 0)
    assert "[b]short" in output
    assert "Not installed, so not measured: no_such_library" in output
    assert ("KeyError: 'broken'" in output) == broken

    (contest,) = json.loads((toy.root / "peers.json").read_text())["contests"]
    assert contest["params"] == {"job": "[b]short"}
    assert {entry["contender"]: entry["error"] for entry in contest["entries"]} == {"ours": 0, "slow": 0.25, "floor": 0}


def test_a_suite_with_no_contest_is_explained(toy):
    toy.write("benchmarks/suite.py", "def time_nothing(): pass")
    assert 'last parameter is "contender"' in toy.run("pixtrack", "peers", code=2)
