import json
import re
from pathlib import Path

import filelock
from asv_runner._aux import update_sys_path
from asv_runner.discovery import disc_benchmarks

from pixtrack.asvlink.project import Project

PARAMETERISED = """
def track_square(n):
    if n == 13:
        raise ValueError("unlucky [bold]number")
    return n * n

track_square.version = "1"
track_square.params = {}
"""


def test_the_default_is_the_last_five_commits_that_changed_the_library(counter):
    commits = [counter.commit(f"change [red]{n}", f"VALUE = 1  # {n}") for n in range(6)]
    counter.git("commit", "--allow-empty", "--message", "docs only")
    output = counter.run("pixtrack", "run")
    assert set(counter.results()) == set(commits[1:])
    assert re.search(r"\[2/5\] \w{8} change \[red\]1 \(about \d+ s left\)", output)
    assert f"The site is in {counter.root / 'html'}" in output
    assert "suite.track_value" in (counter.root / "html/index.json").read_text()
    assert counter.git("status", "--porcelain") == ""

    measured = counter.results()
    assert "0 to measure" in counter.run("pixtrack", "run")
    assert counter.results() == measured


def test_only_missing_cases_are_measured(toy):
    toy.write("benchmarks/more.py", PARAMETERISED.format([1, 2]))
    commit = toy.commit("only")
    toy.run("pixtrack", "run", "--bench", r"square\(2\)")
    assert list(toy.results()[commit]) == ["more.track_square"]
    toy.run("pixtrack", "run")
    first = toy.results()[commit]
    assert first["more.track_square"] == [1, 4]

    toy.write("benchmarks/more.py", PARAMETERISED.format([1, 2, 3]))
    toy.run("pixtrack", "run")
    assert toy.results()[commit] == first | {"more.track_square": [1, 4, 9]}


def test_the_headline_is_a_default_for_bench_and_a_plain_run_adds_the_rest(counter):
    counter.write("benchmarks/more.py", PARAMETERISED.format([2]) + "def track_rest(): return 3")
    counter.configure(pixtrack={"headline": ["value"]})
    commit = counter.commit("only", "VALUE = 1")
    measured = []
    for arguments in ["--headline"], ["--headline", "--bench", "square"], []:
        counter.run("pixtrack", "run", *arguments)
        measured.append(set(counter.results()[commit]).difference(*measured))
    assert measured == [{"suite.track_value"}, {"more.track_square"}, {"more.track_rest"}]


def test_each_of_our_own_headline_patterns_names_one_class():
    project = Project.load(Path(__file__).parents[3] / "asv.conf.json")
    update_sys_path(str(project.benchmark_dir))
    names = [benchmark.name for benchmark in disc_benchmarks(str(project.benchmark_dir))]
    classes = [{n.rpartition(".")[0] for n in names if re.search(each, n)} for each in project.settings.headline]
    assert set(map(len, classes)) == {1}


def test_failures_are_shown_and_the_rest_is_published(toy):
    toy.write("benchmarks/more.py", PARAMETERISED.format([2, 13]))
    good, broken = toy.commit("good"), toy.commit("broken", "def work(:")
    output = toy.run("pixtrack", "run", code=2)
    assert f"could not build {broken[:8]}" in output
    assert "SyntaxError" in output
    assert "unlucky [bold]number" in output
    assert toy.results()[good]["more.track_square"] == [4, None]
    assert toy.results()[broken]["suite.time_work"] is None
    assert (toy.root / "html/index.html").exists()

    toy.run("pixtrack", "run")
    toy.write("benchmarks/more.py", PARAMETERISED.format([2, 13]).replace("n == 13", "False"))
    toy.run("pixtrack", "run", f"{good}^!", "--retry-failed")
    assert toy.results()[good]["more.track_square"] == [4, 169]


def test_another_folder_a_detached_head_and_a_machine_name(counter, tmp_path):
    counter.git("checkout", "--quiet", counter.commit("only", "VALUE = 1"))
    counter.run("pixtrack", "run", "--repo", counter.root, "--machine", "bench-1", cwd=tmp_path)
    assert list(json.loads((counter.root / "html/index.json").read_text())["machines"]) == ["bench-1-paired"]


def test_a_url_is_cloned_and_kept_up_to_date(counter, tmp_path):
    elsewhere = tmp_path / "elsewhere"
    elsewhere.mkdir()
    for count in 1, 2:
        counter.commit(f"change {count}", f"VALUE = 1  # {count}")
        counter.run("pixtrack", "run", "--repo", f"file://{counter.root}", cwd=elsewhere)
        index = json.loads((elsewhere / counter.root.name / "html/index.json").read_text())
        assert len(index["revision_to_hash"]) == count


def test_a_second_run_is_held_off(toy, env_dir):
    toy.commit("only")
    with filelock.FileLock(env_dir / "pixtrack/lock"):
        assert "another pixtrack is using" in toy.run("pixtrack", "run", code=2)
