"""Real shards, on returned values, which need no time to measure."""

import json

import pytest

pytestmark = pytest.mark.slow

SUITE = """
import toy

def track_sizes(size): return toy.VALUE * size
track_sizes.params = [1, 2]

class Cached:
    def setup_cache(self): return 1
    def track_one(self, cache): return cache
    def track_two(self, cache): return cache + 1
"""


def test_the_gates_shards_join_into_one_verdict(toy, tmp_path):
    toy.write("benchmarks/suite.py", f"{SUITE}\ndef track_gone(): return 1")
    toy.commit("base", "VALUE = 1")
    toy.write("benchmarks/suite.py", SUITE)
    toy.write("toy.py", "VALUE = 2")
    (tmp_path / "reports").mkdir()
    for index in 1, 2:
        toy.run("pixtrack", "gate", "--shard", f"{index}/2", "--json", tmp_path / f"reports/{index}.json", code=1)
    assert "2 slower, 1 removed, 2 unchanged" in toy.run("pixtrack", "merge", tmp_path / "reports", code=1)
    cases = [json.loads((tmp_path / f"reports/{index}.json").read_text())["cases"] for index in (1, 2)]
    assert [sum("Cached" in case["name"] for case in each) for each in cases] == [2, 0]

    toy.run("pixtrack", "gate", "no-such-commit", "--shard", "1/2", "--json", tmp_path / "reports/1.json", code=2)
    assert "missing" in toy.run("pixtrack", "merge", tmp_path / "reports", code=2)


def test_the_shards_of_a_history_join_into_one_site(toy, tmp_path):
    """The third has nothing to do. The second starts from what the first has stored, as in a nightly run."""
    toy.write("benchmarks/suite.py", SUITE)
    old, new = toy.commit("old", "VALUE = 1"), toy.commit("new", "VALUE = 2")
    busy, idle = toy.clone(tmp_path / "busy"), toy.clone(tmp_path / "idle")
    outputs = [job.run("pixtrack", "run", "--shard", f"{i}/3") for i, job in enumerate([busy, busy, idle], 1)]
    assert len({output.partition("of the split ")[2].split()[0] for output in outputs}) == 1
    toy.run("pixtrack", "merge", idle.root / "results", busy.root / "results")
    cached = {"suite.Cached.track_one": [1], "suite.Cached.track_two": [2]}
    assert toy.results() == {old: cached | {"suite.track_sizes": [1, 2]}, new: cached | {"suite.track_sizes": [2, 4]}}
    toy.run("pixtrack", "publish")
    assert [change["commit"] for change in toy.changes("confirmed")] == [new, new]
