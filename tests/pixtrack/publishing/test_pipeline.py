"""What `asv publish` writes through the plugin. No browser is needed."""

import json
import math
import re
import shlex
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from pixtrack.asvlink.project import Project
from pixtrack.model.case import CaseId
from pixtrack.model.step import Step
from pixtrack.publishing import timeline
from pixtrack.storage.ledger import Ledger
from tests.pixtrack.support.sample import BYTES, CORE, FASTER, MARKUP, NOISE, ODD, SLOWER, SORT, UNCHECKED, UPGRADE

ATOM = {"": "http://www.w3.org/2005/Atom"}


def record(archive, values, **where):
    """One commit for each value of a benchmark without parameters."""
    archive.benchmark("suite.time_work")
    commits = archive.commits([f"Change {n}" for n in range(len(values))])
    paths = [archive.result(c, {"suite.time_work": [v]}, **where) for c, v in zip(commits, values, strict=True)]
    return commits, paths


def test_changes_join_verdicts_with_the_steps_that_asv_found(sample):
    found = {
        (c["name"], tuple(c["params"].values()), sample.main.index(c["commit"]), c["status"], c["env"] == CORE)
        for c in sample.changes()
        if c["name"] != "files.track_objects"
    }
    assert found == {
        (SORT, ("10000", "random"), SLOWER, "confirmed", True),
        (SORT, ("10000", "sorted"), SLOWER, "confirmed", True),
        (SORT, ("10000", "random"), SLOWER, "unchecked", False),
        (SORT, ("10000", "sorted"), SLOWER, "unchecked", False),
        (SORT, ("100", "random"), NOISE, "noise", True),
        (BYTES, ("10000", "random"), SLOWER, "confirmed", True),
        ("text.time_parse", (), FASTER, "confirmed", True),
        (ODD, (MARKUP,), UNCHECKED, "unchecked", True),
    }
    assert [c["ratio"] for c in sample.changes() if c["name"] == BYTES] == [None]


def test_a_step_that_came_with_new_packages_is_not_blamed_on_its_commit(sample):
    (change,) = (c for c in sample.changes() if c["commit"] == sample.main[UPGRADE])
    assert change["cause"] == ["numpy 2.0 → 2.1"]
    assert f"Change number {UPGRADE}" not in (sample.html / "regressions.xml").read_text()


def test_the_feed_holds_the_standing_regressions_as_text(sample):
    entries = ElementTree.parse(sample.html / "regressions.xml").findall("entry", ATOM)
    titles = [entry.findtext("title", namespaces=ATOM) for entry in entries]
    assert f"+30.0% {SORT} (confirmed)" in titles
    assert not any("noise" in title or "time_parse" in title for title in titles)
    assert not any("<img" in entry.findtext("content", namespaces=ATOM) for entry in entries)
    assert len({entry.findtext("id", namespaces=ATOM) for entry in entries}) == len(entries)


def test_the_command_selects_its_benchmark_and_no_other(sample):
    content = ElementTree.parse(sample.html / "regressions.xml").findall("entry/content", ATOM)
    command = next(each.text for each in content if "2.60 ms" in each.text).split("<br>")[-1].replace("&#x27;", "'")
    _, _, base, head, _, pattern, _, env = shlex.split(command)
    assert (base, head, env) == (sample.main[SLOWER - 1][:10], sample.main[SLOWER][:10], "core")
    assert re.search(pattern, f"{SORT}(100, 'random')")
    assert not re.search(pattern, f"{SORT}_twice(100, 'random')")


def test_the_command_names_the_configuration_that_has_its_environment(archive):
    record(archive, [1] * 4 + [2] * 4, numpy="1.26")
    aliases = {"matrix": {"numpy": ["1.26"]}, "pixtrack": {"environments": {"old": {"numpy": "1.26"}}}}
    archive.write(archive.root / "asv.old.conf.json", archive.config | aliases)
    archive.publish()
    assert "--config asv.old.conf.json --env old" in (archive.html / "index.html").read_text()


def test_the_command_names_a_configuration_in_a_subfolder(archive):
    record(archive, [1] * 4 + [2] * 4)
    moved = {"repo": "..", "results_dir": "../results", "html_dir": "../html"}
    archive.write(archive.root / "asv_bench/asv.conf.json", archive.config | moved)
    archive.run("pixtrack", "publish", "--config", "asv_bench/asv.conf.json")
    assert "--config asv_bench/asv.conf.json" in (archive.html / "index.html").read_text()


def test_the_command_names_the_file_of_a_pytest_test(archive):
    record(archive, [1] * 4 + [2] * 4)
    archive.benchmark(next(iter(archive.benchmarks)), pytest="tests/test_speed.py")
    archive.publish()
    assert "--pytest tests/test_speed.py" in (archive.html / "index.html").read_text()


def test_the_command_asks_for_this_python_if_the_configuration_pins_another(archive, monkeypatch):
    monkeypatch.setattr(timeline, "_THIS_PYTHON", "3.11")
    archive.configure(pythons=["3.8"])
    described = timeline._environments(Project.load(archive.root / "asv.conf.json"), {CORE: {"numpy": ""}})
    assert described[CORE].options == ("--python", "3.11", "--env", CORE)


def test_a_regression_that_was_undone_is_set_apart(archive):
    record(archive, [1] * 6 + [2] * 6 + [1] * 6)
    archive.publish()
    assert [change["ratio"] for change in archive.changes()] == [2, 0.5]
    overview = (archive.html / "index.html").read_text()
    assert "No confirmed regressions" in overview
    assert "Fixed since" in overview


def test_a_regression_says_how_much_of_it_remains(archive):
    record(archive, [0.010, 0.020, 0.015])
    archive.publish()
    assert [(each["ratio"], each["remaining"]) for each in archive.changes()] == [(2, 1.5), (0.75, None)]
    for name in "index.html", "regressions.xml":
        assert "+50.0% remains, now 15.0 ms" in (archive.html / name).read_text()


def test_an_accepted_step_has_its_reason_and_leaves_the_feed(archive):
    commits, _ = record(archive, [1] * 4 + [2] * 4 + [4] * 4)
    archive.run("pixtrack", "accept", commits[4], "--bench", "time_work", "--reason", "Safer")
    (archive.root / ".accepted-slowdowns/broken.json").write_text("{")
    assert "broken.json" in archive.publish("pixtrack")
    assert [change["accepted"] for change in archive.changes()] == ["Safer", None]
    feed = (archive.html / "regressions.xml").read_text()
    assert ("Change 4" in feed, "Change 8" in feed) == (False, True)


def test_a_later_rise_does_not_bring_a_fixed_regression_back(archive):
    commits, _ = record(archive, [1] * 6 + [1.44] * 6 + [1.05] * 6 + [1.3] * 6)
    archive.publish()
    first, _, second = archive.changes()
    assert (first["remaining"], first["fixed_by"]) == (pytest.approx(1.05), commits[12])
    assert (second["remaining"], second["fixed_by"]) == (second["ratio"], None)
    assert ">1 unchecked<" in (archive.html / "index.html").read_text()


def test_a_drift_in_plain_asv_results_is_one_finding_that_keeps_its_feed_entry(archive):
    def published():
        archive.publish()
        (entry,) = ElementTree.parse(archive.html / "regressions.xml").findall("entry", ATOM)
        return entry.findtext("id", namespaces=ATOM), entry.findtext("title", namespaces=ATOM)

    commits, paths = record(archive, [1] * 4 + [1.015**n for n in range(1, 11)])
    identity, title = published()
    (drift,) = json.loads((archive.html / "changes.json").read_text())["drifts"]
    assert (archive.changes(), drift["since"], drift["commit"]) == ([], commits[3], commits[13])
    assert title == "+16.1% suite.time_work (unchecked drift)"
    for path in paths[-2:]:
        path.unlink()
    assert published() == (identity, "+12.6% suite.time_work (unchecked drift)")


def test_a_verdict_replaces_the_wider_step_that_it_was_bisected_from(archive):
    archive.benchmark("suite.time_work")
    commits = archive.commits([f"Change {n}" for n in range(24)])
    for number in range(0, 24, 4):
        archive.result(commits[number], {"suite.time_work": [1 + (number >= 10)]}, "box-paired")
    verdicts = [
        Step(CaseId("suite.time_work", (), version), base, commits[10], "confirmed", 1, 2, 2, 1.9, 2.1)
        for version, base in [("1", commits[9]), ("an earlier version", commits[9]), ("1", "0" * 40)]
    ]
    Ledger(archive.results, "box-paired", CORE).add_steps(verdicts)
    archive.publish()
    assert [(change["commit"], change["status"]) for change in archive.changes()] == [(commits[10], "confirmed")]


def test_a_steps_size_agrees_with_its_values(archive):
    commits, _ = record(archive, [1, 1.2, 1.44, math.inf], machine="box-paired")
    case = CaseId("suite.time_work", (), "1")
    verdicts = [
        Step(case, *commits[0:2], "confirmed", 1, 1.2, 1.25, 1.2, 1.3),
        Step(case, *commits[1:3], "unchecked", 1.2, 1.44, 0.95, 0.7, 1.3),
        Step(case, *commits[2:4], "confirmed", 1.44, math.inf, None, None, None),
    ]
    Ledger(archive.results, "box-paired", CORE).add_steps(verdicts)
    archive.publish()
    assert [(change["after"], change["ratio"]) for change in archive.changes()] == [(1.25, 1.25), (1.44, 1.2)]


def test_the_configured_threshold_is_respected(archive):
    record(archive, [1] * 6 + [1.2] * 6)
    archive.configure(regressions_thresholds={"suite": 0.5})
    archive.publish()
    assert archive.changes() == []


@pytest.mark.parametrize(
    ("settings", "shown"),
    [
        ({}, [2, 4]),
        ({"regressions_thresholds": {"suite": 0.1, "other": 9}}, [4]),
        ({"regressions_thresholds": {".*@other": 9}}, [2, 4]),
        ({"regressions_first_commits": {"suite.*@main": "main~2"}}, [4]),
        ({"regressions_first_commits": {"suite": None}}, []),
    ],
)
def test_asvs_settings_cover_confirmed_steps_too(archive, settings, shown):
    commits, _ = record(archive, [1, 1, 1.04, 1.04, 2.08, 2.08], machine="box-paired")
    case = CaseId("suite.time_work", (), "1")
    steps = [
        Step(case, *commits[n - 1 : n + 1], "confirmed", 1, size, size, None, None) for n, size in [(2, 1.04), (4, 2)]
    ]
    Ledger(archive.results, "box-paired", CORE).add_steps(steps)
    archive.configure(**settings)
    archive.publish()
    assert [commits.index(change["commit"]) for change in archive.changes()] == shown


def test_in_a_short_history_noise_and_rounding_make_no_step(archive):
    for name in "suite.time_noisy", "suite.time_doubled", "suite.track_error":
        archive.benchmark(name)
    archive.configure(regressions_thresholds={"suite": 0.01})
    for commit, (noisy, double) in zip(archive.commits(["First", "Second"]), [(1, 1), (1.03, 2)], strict=True):
        values = {"suite.time_noisy": [noisy], "suite.time_doubled": [double], "suite.track_error": [double * 1e-8]}
        archive.result(commit, values)
    archive.publish()
    assert [change["name"] for change in archive.changes()] == ["suite.time_doubled"]


def test_files_that_cannot_be_read_are_named_and_the_rest_is_published(archive):
    commits, paths = record(archive, [1] * 6 + [2] * 6, machine="box-paired")
    archive.write(paths[0], json.loads(paths[0].read_text()) | {"version": 1})
    paths[1].write_text("{")
    ledger = Ledger(archive.results, "box-paired", CORE).folder
    archive.write(ledger / "steps.ledger", "nonsense")
    assert "asv update" in archive.publish("pixtrack")
    output = " ".join(archive.publish().split())
    overview = (archive.html / "index.html").read_text()
    for text in "asv update", paths[0].name, paths[1].name, "steps.ledger":
        assert text in output
        assert text in overview
    assert str(archive.root) not in overview
    assert [(change["commit"], change["status"]) for change in archive.changes()] == [(commits[6], "unchecked")]


def test_asvs_own_options_choose_the_commits_and_the_folder(archive):
    commits, _ = record(archive, [1] * 4 + [2] * 4 + [4] * 4)
    archive.html = archive.root / "elsewhere"
    archive.publish("asv", f"{commits[3]}..main", "--html-dir", "elsewhere", "--no-pull")
    assert [change["commit"] for change in archive.changes()] == [commits[8]]
    assert not (archive.root / "html").exists()


@pytest.mark.parametrize("module", ["asv", "pixtrack"])
def test_a_result_off_the_branches_is_explained_once(archive, module):
    commits, _ = record(archive, [1])
    (stray,) = archive.commits(["Stray"], "other", parent=commits[0])
    archive.result(stray, {"suite.time_work": [1]})
    output = " ".join(archive.publish(module).split())
    assert f"the results of {stray[:8]} are left out" in output
    assert output.count(stray[:8]) == 1


@pytest.mark.parametrize("module", ["asv", "pixtrack"])
def test_asvs_own_warnings_are_shown_once(archive, module):
    commits, _ = record(archive, [1, 1])
    (unmeasured,) = archive.commits(["Unmeasured"], parent=commits[-1])
    archive.configure(regressions_first_commits={"suite": unmeasured})
    assert archive.publish(module).count("regressions_first_commits") == 1


def test_an_infinite_result_counts_as_a_failure(archive):
    record(archive, [1] * 4 + [2] * 4 + [math.inf])
    archive.publish()
    assert [change["ratio"] for change in archive.changes()] == [2]
    assert 'id="failures"' in (archive.html / "index.html").read_text()


def test_a_case_added_later_has_not_failed(archive):
    archive.benchmark("suite.time_work", {"n": [1]})
    archive.result(*archive.commits(["Only"]), {"suite.time_work": [0.5]})
    archive.benchmark("suite.time_work", {"n": [1, 2]})
    archive.publish()
    assert "[[0.5,null]," in (archive.html / "data/benchmark-0.js").read_text()


@pytest.mark.parametrize("missing", ["jinja2", "pixtrack.site"])
def test_without_our_dependencies_the_stock_site_stays_and_a_hint_is_given(archive, missing):
    record(archive, [1])
    script = f"import sys, asv.main; sys.modules[{missing!r}] = None; sys.argv = ['asv', 'publish']; asv.main.main()"
    output = subprocess.check_output([sys.executable, "-c", script], cwd=archive.root, text=True)
    assert "stock site only" in " ".join(output.split())
    assert "airspeed velocity" in (archive.html / "index.html").read_text()
