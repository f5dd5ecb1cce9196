"""Stored files after a person has been at them."""

import json

import pytest

from pixtrack.asvlink.results import read_file, read_folder
from pixtrack.errors import CorruptFileError
from pixtrack.model.case import CaseId
from pixtrack.model.step import Step
from pixtrack.storage.ledger import Ledger
from tests.pixtrack.support.sample import CORE

WORK, OTHER = "suite.time_work", "suite.time_other"
GONE = object()


@pytest.fixture
def files(archive):
    """Two benchmarks that both double at the fifth of eight commits, one of them confirmed."""
    archive.benchmark(WORK, {"n": [1, 2]})
    archive.benchmark(OTHER)
    commits = archive.commits([f"Change {n}" for n in range(8)])
    for number, commit in enumerate(commits):
        level = 1 + (number >= 4)
        last = archive.result(commit, {WORK: [level, 1], OTHER: [level]}, "box-paired")
    ledger = Ledger(archive.results, "box-paired", CORE)
    ledger.add_steps([Step(CaseId(WORK, ("1",), "1"), *commits[3:5], "confirmed", 1, 2, 2, 1.9, 2.1)])
    return {
        "result": last,
        "machine": last.with_name("machine.json"),
        "benchmarks": archive.results / "benchmarks.json",
        "steps": ledger.folder / "steps.ledger",
    }


def edit(path, keys, value):
    document = holder = json.loads(path.read_text())
    for key in keys[:-1]:
        holder = holder[key]
    if value is GONE:
        del holder[keys[-1]]
    else:
        holder[keys[-1]] = value
    path.write_text(json.dumps(document))


@pytest.mark.parametrize(
    ("file", "keys", "value", "named"),
    [
        ("result", ["results", WORK, 0, 0], "0.001", f'"results"."{WORK}"."result"[0]'),
        ("result", ["results", WORK, 0, 1], GONE, f'"results"."{WORK}"."result"'),
        ("result", ["date"], "2024-01-01", '"date"'),
        ("steps", ["rows", 0, "ratio"], "2", '"rows"[0]."ratio"'),
        ("steps", ["rows", 0, "before"], None, '"rows"[0]."before"'),
        ("benchmarks", [WORK, "params"], GONE, f'"{WORK}"."params"'),
        ("machine", ["machine"], 7, '"machine"'),
    ],
)
def test_the_file_and_the_key_are_named_and_the_rest_is_published(archive, files, file, keys, value, named):
    edit(files[file], keys, value)
    edited = files[file].read_bytes()
    assert f"{named} in {files[file]}".replace(f"{archive.results}/", "") in archive.publish("pixtrack").replace(
        f"{archive.results}/", ""
    )
    assert [change["ratio"] for change in archive.changes() if change["name"] == OTHER] == [2]
    assert str(archive.root) not in (archive.html / "index.html").read_text()
    assert files[file].read_bytes() == edited


def test_an_invalid_entry_costs_only_its_benchmark_and_its_file_is_not_written_to(archive, files):
    edit(files["result"], ["results", WORK, 0], "fast")
    (file,) = (each for each in read_folder(archive.results).files if each.path == files["result"])
    assert [case.name for case in file.results] == [OTHER]
    with pytest.raises(CorruptFileError, match='should be a valid array, got "fast"'):
        read_file(files["result"])


def test_files_saved_with_a_byte_order_mark_give_the_same_site(archive, files):
    archive.publish()
    expected = archive.changes()
    for path in files.values():
        path.write_text(path.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert "warning" not in archive.publish("pixtrack")
    assert archive.changes() == expected


def test_a_machine_whose_description_was_deleted_stays_on_the_site(archive, files):
    files["machine"].unlink()
    archive.publish()
    assert {(change["machine"], change["name"]) for change in archive.changes()} == {
        ("box-paired", WORK),
        ("box-paired", OTHER),
    }
    assert json.loads((archive.html / "index.json").read_text())["machines"]["box-paired"]["cpu"] == "Test CPU"


def test_a_branch_that_is_gone_is_named_and_the_others_are_published(archive, files):
    archive.configure(branches=["main", "deleted"])
    assert "names 'deleted', which does not exist" in archive.publish("pixtrack")
    assert archive.changes()
