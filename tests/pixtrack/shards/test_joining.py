import json
from dataclasses import replace
from pathlib import Path

import pytest

from pixtrack.cli import main
from pixtrack.model.shard import Shard
from pixtrack.report import gate as gate_report
from pixtrack.storage import reports
from tests.pixtrack.support.reports import comparison, row


@pytest.fixture(autouse=True)
def shards(tmp_path, monkeypatch):
    """In a folder with no project, which merging reports does not need."""
    monkeypatch.chdir(tmp_path)
    write("1.json", 1, row(name="one"))
    write("2.json", 2, row("slower", 1.5, name="two"))
    write("3.json", 3)


def write(name, index, *rows, **changes):
    report = replace(comparison(*rows), **{"shard": Shard(index, 3, "abc")} | changes)
    Path(name).write_text(gate_report.as_json(report))


def test_the_shards_give_one_verdict_in_any_order():
    assert main(["merge", "3.json", "1.json", "2.json", "--json", "all", "--markdown", "all.md"]) == 1
    whole = comparison(row("slower", 1.5, name="two"), row(name="one"))
    assert reports.read(Path("all")) == replace(whole, seconds=36)
    assert "1 slower, 1 unchanged" in Path("all.md").read_text()
    assert main(["merge", ".", "--json", "again"]) == 1
    assert Path("again").read_text() == Path("all").read_text()


@pytest.mark.parametrize(
    ("odd", "codes"),
    [(replace(row("slower", 2), accepted="Why"), [0, 0]), (row("inconclusive"), [0, 1]), (row("failed"), [2, 2])],
)
def test_the_exit_code_is_the_gates(odd, codes):
    write("2.json", 2, odd)
    assert [main(["merge", "."]), main(["merge", ".", "--strict"])] == codes


@pytest.mark.parametrize(
    ("paths", "message"),
    [
        ("1.json", "shard 2/3, 3/3 is missing"),
        ("1.json 3.json", "shard 2/3 is missing"),
        ("1.json 2.json 3.json 3.json", "shard 3/3 is repeated"),
        ("1.json 2.json gone.json", "no report at gone.json"),
    ],
)
def test_a_missing_or_repeated_shard_is_named(capsys, paths, message):
    assert main(["merge", *paths.split(), "--json", "all", "--markdown", "all.md"]) == 2
    assert message in capsys.readouterr().err
    assert message in Path("all.md").read_text()
    assert not Path("all").exists()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"head": "ccc"}, "its head is ccc, not bbb"),
        ({"base": "ccc"}, "its base is ccc, not aaa"),
        ({"threshold": 5.0}, "its threshold is 5.0, not 3.0"),
        ({"environment": "other"}, "its environment is other, not env"),
        ({"shard": Shard(1, 4, "abc")}, "its number of shards is 4, not 3"),
        ({"shard": Shard(1, 3, "xyz")}, "same suite, --bench and results folder"),
        ({"shard": Shard(4, 3, "abc")}, "should be from 1 to 3"),
        ({"shard": None}, "is no shard"),
    ],
)
def test_a_foreign_shard_is_named(capsys, changes, message):
    write("1.json", 1, **changes)
    assert main(["merge", "."]) == 2
    error = capsys.readouterr().err
    assert message in error
    assert "1.json" in error.partition("another run")[0]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"slower"', '"fine"', '"cases"[0]."verdict" in 2.json should be'),
        ('"ratio": 1.5', '"ratio": -1.5', '"cases"[0]."ratio" in 2.json should be from 0'),
        ('"seconds": 12.0', '"seconds": NaN', '"seconds" in 2.json'),
        ('"version": 1', '"version": 2', "needs a newer pixtrack"),
        ('"cases"', '"rows"', "is not a report"),
        ("]", "", "is not valid JSON"),
    ],
)
def test_a_damaged_report_is_named(capsys, old, new, message):
    Path("2.json").write_text(Path("2.json").read_text().replace(old, new))
    assert main(["merge", "."]) == 2
    assert message in capsys.readouterr().err


def test_a_report_of_the_first_release_opens():
    document = json.loads(gate_report.as_json(comparison(row("slower", 2))))
    del document["shard"], document["cases"][0]["accepted"]
    Path("old").write_text(json.dumps(document), encoding="utf-16")
    assert reports.read(Path("old")) == comparison(row("slower", 2))


def test_a_shards_report_is_not_written_over():
    assert main(["merge", ".", "--json", "2.json"]) == 2
    assert reports.read(Path("2.json")).shard.index == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("job/results 1.json", "1.json is no results folder, as the others are"),
        ("job/results --strict", "are for gate reports"),
        ("job", "Try job/results"),
    ],
)
def test_reports_and_results_are_not_mixed_up(capsys, arguments, message):
    Path("job/results/ci").mkdir(parents=True)
    for name in "benchmarks.json", "ci/machine.json":
        Path("job/results", name).write_text("{}")
    assert main(["merge", *arguments.split()]) == 2
    assert message in capsys.readouterr().err
