"""What `run` and `bisect` carry over commits that cannot have changed it, with real builds and traces."""

import json

import pytest

from pixtrack.model.case import CaseId
from pixtrack.model.result import Result
from pixtrack.storage.ledger import Carry, carried_from
from tests.pixtrack.history.test_history import ledger_of, steps

SUITE = """
import toy
def track_parse(): return toy.parse()
def track_show(): return toy.show()
"""
# A builtin reads the file's size, which no trace sees, through a name that no search of the source finds.
HIDDEN = """
import toy
def track_size(): return 10 + 10 * (getattr(__import__("os"), "st" + "at")(toy.__file__).st_size > 1000)
"""


def library(parse=1, show=1, comment=""):
    return f"def parse(): return {parse}\ndef show(): return {show}\n# {comment}\n"


def measured(toy, commits):
    """At each commit, the benchmarks that have raw readings."""
    sessions = map(ledger_of(toy).sessions, commits)
    return [{r.case.name.partition("_")[2] for session in each for r in session.readings} for each in sessions]


def values(toy, commits, name):
    results = toy.results()
    return [results[commit][f"suite.track_{name}"][0] for commit in commits]


def test_a_value_is_carried_until_a_commit_reaches_it_and_the_newest_is_measured_whole(toy):
    toy.write("benchmarks/suite.py", SUITE)
    libraries = library(), library(comment="docs"), library(show=2), library(show=2, comment="more"), library(show=2)
    commits = [toy.commit(f"change {n}", each) for n, each in enumerate(libraries)]
    output = toy.run("pixtrack", "run", "HEAD", "--no-bisect")
    assert "Carried 5 of 10 values" in output
    assert measured(toy, commits) == [{"parse", "show"}, set(), {"show"}, set(), {"parse", "show"}]
    assert (values(toy, commits, "parse"), values(toy, commits, "show")) == ([1] * 5, [1, 1, 2, 2, 2])
    assert {row.source for row in ledger_of(toy).carries(commits[3]).values()} == {commits[0], commits[2]}

    assert "0 to measure" in toy.run("pixtrack", "run", "HEAD")
    (change,) = toy.changes("confirmed")
    assert (change["base"], change["commit"], change["ratio"]) == (commits[1], commits[2], 2)
    assert "Skipping" not in toy.run("asv", "publish")

    toy.run("pixtrack", "run", "HEAD", "--everything")
    assert measured(toy, commits) == [{"parse", "show"}] * 5
    assert "0 to measure" in toy.run("pixtrack", "run", "HEAD", "--everything")


def test_the_newest_commit_shows_what_the_traces_missed_and_the_carried_values_are_put_right(toy):
    toy.write("benchmarks/suite.py", HIDDEN)
    commits = [toy.commit(f"change {n}", library(comment=f"{n} " * (1000 if n > 1 else 1))) for n in range(7)]
    assert "Carried 5 of 7 values" in toy.run("pixtrack", "run", "HEAD")
    assert steps(toy, "confirmed") == {commits[2]: 2}
    assert values(toy, commits, "size") == [10, 10, 20, 20, 20, 20, 20]
    assert set() in measured(toy, commits)


def test_a_failure_is_not_carried_and_the_commit_after_a_broken_build_is_measured(toy):
    toy.write("benchmarks/suite.py", SUITE)
    libraries = library("1 / 0"), library("1 / 0", comment="docs"), "def (", library(), library()
    commits = [toy.commit(f"change {n}", each) for n, each in enumerate(libraries)]
    toy.run("pixtrack", "run", "HEAD", code=2)
    assert [len(ledger_of(toy).carries(commit)) for commit in commits] == [0, 1, 0, 0, 0]
    assert measured(toy, commits)[3] == {"parse", "show"}


def test_bisect_does_not_run_a_commit_that_the_case_does_not_reach(toy, tmp_path):
    log = tmp_path / "runs"
    suite = f"""
        import os, toy
        def track_show():
            if not os.environ.get("PIXTRACK_TRACE"):
                print(toy.__doc__, file=open({str(log)!r}, "a"))
            return toy.show()
    """
    toy.write("benchmarks/suite.py", suite)
    texts = [f"'{n}'\ndef parse(): return {n}\ndef show(): return {1 + (n == 7)}" for n in range(8)]
    commits = [toy.commit(f"change {n}", text) for n, text in enumerate(texts)]
    toy.run("pixtrack", "bisect", commits[0], commits[-1], "--json", tmp_path / "found.json")
    (case,) = json.loads((tmp_path / "found.json").read_text())["cases"]
    assert [cause["commit"] for cause in case["causes"]] == [commits[7]]
    assert set(log.read_text().split()) == {"0", "6", "7"}


@pytest.mark.parametrize(
    ("source", "value", "is_replaced", "is_carried"),
    [
        (1.0, 1.0, False, True),
        (float("nan"), float("nan"), False, True),
        (1.0, 1.0, True, False),
        (1.0, 1.1, False, False),
    ],
)
def test_a_value_counts_as_carried_only_while_it_is_its_sources(source, value, is_replaced, is_carried):
    case = CaseId("time_it", (), "1")
    results = {"old": {case: Result(source)}, "new": {case: Result(value)}}
    assert carried_from([Carry(case, "old", is_replaced)], "new", results) == ({case: "old"} if is_carried else {})
