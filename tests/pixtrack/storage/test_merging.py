import json
import math
from pathlib import Path

import pytest

from pixtrack.asvlink.results import read_file
from pixtrack.model.case import CaseId
from pixtrack.model.context import Context
from pixtrack.model.step import Step
from pixtrack.storage.ledger import Anchor, Ledger, Session
from pixtrack.storage.merging import merge, merge_into
from tests.pixtrack.support.state import files_in

A, B, C = (letter * 40 for letter in "abc")
CASE, OTHER = CaseId("time_x", (), "1"), CaseId("time_y", (), "1")
STORED = Path(__file__).parent / "stored/1"


class Folder:
    """One job's results, written and read by the product's own readers where it has them."""

    def __init__(self, root):
        self.root, self.ledger = root, Ledger(root, "ci-paired", "env")

    def write(self, name, document):
        (self.root / name).parent.mkdir(parents=True, exist_ok=True)
        (self.root / name).write_text(json.dumps(document))

    def measure(self, commit, cpu="one", **rows):
        """A row is a value, or (values, params, version, started_at)."""
        full = {name: row if isinstance(row, tuple) else ([row], [], "1", 0) for name, row in rows.items()}
        described = {"machine": "ci-paired", "cpu": cpu}
        self.write("ci-paired/machine.json", described | {"version": 1})
        self.write(
            f"ci-paired/{commit[:8]}-env.json",
            {"version": 2, "commit_hash": commit, "env_name": "env", "date": 0, "python": "3", "requirements": {}}
            | {"params": described, "result_columns": ["result", "params", "version", "started_at", "stats_q_25"]}
            | {"results": {name: [*row, row[0]] for name, row in full.items()}},
        )

    def file(self, commit):
        return read_file(self.root / f"ci-paired/{commit[:8]}-env.json")

    def values(self, commit):
        return {" ".join([case.name, *case.params]): each.value for case, each in self.file(commit).results.items()}


@pytest.fixture
def sides(tmp_path):
    return [Folder(tmp_path / name) for name in ("first", "second", "ancestor")]


@pytest.fixture
def merged(sides, tmp_path):
    def run():
        outcome = merge(*(files_in(side.root) for side in sides))
        assert outcome.conflicts == []
        assert merge(outcome.files, outcome.files).files == outcome.files
        for name, data in outcome.files.items():
            (tmp_path / "merged" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "merged" / name).write_bytes(data)
        return Folder(tmp_path / "merged")

    return run


def step(case, status, previous=A, commit=B, before=1, after=2):
    return Step(case, previous, commit, status, before, after, None, None, None)


def test_benchmarks_and_cases_of_one_commit_are_all_kept(sides, merged):
    first, second, _ = sides
    first.measure(A, time_x=1, time_p=([1, math.nan, None], [["1", "2", "3"]], "1", 0))
    second.measure(A, time_y=2, time_p=([40, 30, 20], [["4", "3", "2"]], "1", 0))
    result = merged()
    assert result.values(A) == {"time_x": 1, "time_y": 2, "time_p 1": 1, "time_p 2": 20, "time_p 3": 30, "time_p 4": 40}
    stored = json.loads(result.file(A).path.read_text())["results"]["time_p"]
    assert stored[-1] == stored[0]  # Each case's statistics stay with its value.


def test_where_both_measured_a_case_the_first_wins_unless_it_is_the_old_value(sides, merged):
    first, second, ancestor = sides
    ancestor.measure(A, time_x=1, time_y=1, time_z=1)
    first.measure(A, time_x=1, time_y=2, time_z=1)
    second.measure(A, time_x=3, time_y=3)
    assert merged().values(A) == {"time_x": 3, "time_y": 2, "time_z": 1}


def test_of_two_versions_of_a_benchmark_the_later_measurement_stays(sides, merged):
    sides[0].measure(A, time_x=([1], [], "1", 100))
    sides[1].measure(A, time_x=([2], [], "2", 200))
    assert {case.version: each.value for case, each in merged().file(A).results.items()} == {"2": 2}


def test_ledgers_are_merged_by_row(sides, merged):
    first, second, _ = sides
    sessions = [Session(f"2024-01-0{day}", Context(f"cpu {day}", {}), ()) for day in (1, 2, 3)]
    for side in sides:
        side.ledger.add_session(A, sessions[0])
    for side, case, session, commit in (first, CASE, sessions[2], B), (second, OTHER, sessions[1], C):
        side.ledger.set_anchors([Anchor(case, A, 1)])
        side.ledger.add_session(A, session)
        side.ledger.add_session(commit, session)
    first.ledger.add_steps([step(CASE, "unchecked")])
    second.ledger.add_steps([step(CASE, "confirmed"), step(OTHER, "noise")])
    ledger = merged().ledger
    assert ledger.anchors().keys() == {CASE, OTHER}
    assert ledger.sessions(A) == sessions
    assert {commit: each.cpu for commit, each in ledger.contexts().items()} == {A: "cpu 1", B: "cpu 3", C: "cpu 2"}
    assert ledger.steps() == [step(CASE, "confirmed"), step(OTHER, "noise")]


def test_curves_that_were_begun_apart_join_without_a_step(sides, merged):
    """The second job's machine takes twice as long, and only it has measured C, which adds a half."""
    first, second, _ = sides
    first.ledger.set_anchors([Anchor(CASE, B, 10)])
    second.ledger.set_anchors([Anchor(CASE, C, 30), Anchor(OTHER, C, 7)])
    first.measure(A, time_x=10)
    first.measure(B, time_x=10)
    second.measure(B, cpu="two", time_x=20, time_y=7)
    second.measure(C, cpu="two", time_x=30, time_y=7)
    second.ledger.add_steps([step(CASE, "confirmed", B, C, 20, 30)])
    result = merged()
    assert [result.values(commit)["time_x"] for commit in (A, B, C)] == [10, 10, 15]
    assert result.values(C)["time_y"] == 7
    assert result.ledger.anchors()[CASE] == Anchor(CASE, B, 10)
    assert result.ledger.steps() == [step(CASE, "confirmed", B, C, 10, 15)]
    assert {result.file(commit).params["cpu"] for commit in (A, B, C)} == {"one"}


def test_the_list_of_benchmarks_follows_both_suites(sides, merged):
    for side, names in zip(sides, ["kept removed one", "kept other", "kept removed"], strict=True):
        side.write("benchmarks.json", {"version": 2} | {name: {"name": name} for name in names.split()})
    assert json.loads((merged().root / "benchmarks.json").read_text()).keys() == {"version", "kept", "one", "other"}


def test_standings_are_merged_by_contest(sides, merged):
    name = "peers/ci/0.standings"
    for side, threads in zip(sides, [1, 2], strict=False):
        side.write(name, {"version": 1, "contests": [{"name": "resize", "params": {}, "threads": threads}]})
    assert [each["threads"] for each in json.loads((merged().root / name).read_text())["contests"]] == [1, 2]


def test_a_released_folder_comes_through_byte_for_byte():
    stored = files_in(STORED)
    assert merge(stored, {}).files == merge({}, stored).files == merge(stored, stored).files == stored


@pytest.mark.parametrize("bad", [b"", b"\xff", b"[]", b'{"version": 99}', b'{"version": 1}x', b'{"version": 2}'])
def test_a_file_that_cannot_be_read_is_named_and_the_rest_is_merged(bad):
    stored = files_in(STORED)
    name = "sample-paired/0e52be96-virtualenv-py3.11.json"
    outcome = merge(stored, stored | {name: bad, "notes.txt": b"mine"})
    assert outcome.conflicts == [name]
    assert outcome.files == {each: data for each, data in stored.items() if each != name} | {"notes.txt": b"mine"}


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_folders_join_in_any_order_and_twice_without_harm(sides, order):
    """The second has measured a newer version of time_y, and both have measured time_x at B."""
    for side, commits, version in (sides[0], {A: 1.0, B: 2.0}, 1), (sides[1], {B: 4.0, C: 8.0}, 2):
        side.write("benchmarks.json", {"version": 2, "time_y": {"version": str(version)}})
        side.ledger.set_anchors([Anchor(CASE, *next(iter(commits.items())))])
        for commit, value in commits.items():
            side.measure(commit, time_x=value, time_y=([value], [], str(version), version))
            side.ledger.add_session(commit, Session(f"2026-01-0{version}", Context("one", {}), ()))
    target, before = sides[2], [files_in(side.root) for side in sides[:2]]
    for index in order:
        assert merge_into(target.root, sides[index].root).conflicts == []
    times = [target.values(commit)["time_x"] for commit in (A, B, C)]
    assert [time / times[0] for time in times] == [1, 2, 4]
    assert len(target.ledger.sessions(B)) == 2
    assert json.loads((target.root / "benchmarks.json").read_text())["time_y"] == {"version": "2"}
    assert [merge_into(target.root, side.root).files for side in sides] == [{}, {}, {}]
    assert [files_in(side.root) for side in sides[:2]] == before


def begun_apart(sides):
    """A flat curve, of which the second folder's machine takes twice as long."""
    for side, commits, seconds in (sides[0], (A, B), 1.0), (sides[1], (B, C), 2.0):
        side.write("benchmarks.json", {"version": 2})
        side.ledger.set_anchors([Anchor(CASE, commits[0], seconds)])
        for commit in commits:
            side.measure(commit, time_x=seconds)
    return sides[:2]


@pytest.mark.parametrize("side", [0, 1])
@pytest.mark.parametrize("name", [f"{B[:8]}-env.json", "ledger/env/anchors.ledger"])
@pytest.mark.parametrize("damage", [lambda data: data[:40], lambda data: data.replace(b'"version": ', b'"version": 9')])
def test_what_cannot_be_scaled_is_held_back_until_the_file_is_mended(sides, side, name, damage):
    first, second = begun_apart(sides)
    path = sides[side].root / "ci-paired" / name
    sound = path.read_bytes()
    path.write_bytes(damage(sound))
    outcome = merge_into(first.root, second.root)
    assert (outcome.files, [name in reason for reason in outcome.held_back]) == ({}, [True])
    path.write_bytes(sound)
    assert merge_into(first.root, second.root).held_back == {}
    assert [first.values(commit)["time_x"] for commit in (A, B, C)] == [1, 1, 1]


def test_without_a_shared_commit_nothing_joins_until_one_is_measured(sides):
    first, second = begun_apart(sides)
    second.file(B).path.unlink()
    (reason,) = merge_into(first.root, second.root).held_back
    assert f"Measure one on both, such as {C[:8]}" in reason
    assert not list(first.root.glob(f"*/{C[:8]}-*"))
