import json
import re
import signal
import socket
import urllib.request

import filelock
import pytest

from pixtrack.cli import main

PARAMETERISED = """
def track_square(n):
    if n == 13:
        raise ValueError("unlucky [bold]number")
    return n * n

track_square.version = "1"
track_square.params = {}
"""


def test_the_default_is_the_last_five_commits_that_changed_the_library(toy, counter):
    commits = [toy.commit(f"change [red]{n}", f"VALUE = 1  # {n}") for n in range(6)]
    toy.git("commit", "--allow-empty", "--message", "docs only")
    output = toy.run("pixtrack", "run")
    assert set(toy.results()) == set(commits[1:])
    assert re.search(r"\[2/5\] \w{8} change \[red\]4 \(about \d+ s left\)", output)
    assert f"The site is in {toy.root / 'html'}" in output
    assert "suite.track_value" in (toy.root / "html/index.json").read_text()
    assert toy.git("status", "--porcelain") == ""

    measured = toy.results()
    assert "0 to measure" in toy.run("pixtrack", "run")
    assert toy.results() == measured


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


def test_another_folder_a_detached_head_and_a_machine_name(toy, tmp_path):
    toy.git("checkout", "--quiet", toy.commit("only"))
    toy.run("pixtrack", "run", "--repo", toy.root, "--machine", "bench-1", cwd=tmp_path)
    assert list(json.loads((toy.root / "html/index.json").read_text())["machines"]) == ["bench-1-paired"]


def test_a_url_is_cloned_and_kept_up_to_date(toy, tmp_path):
    elsewhere = tmp_path / "elsewhere"
    elsewhere.mkdir()
    for count in 1, 2:
        toy.commit(f"change {count}")
        toy.run("pixtrack", "run", "--repo", f"file://{toy.root}", cwd=elsewhere)
        index = json.loads((elsewhere / toy.root.name / "html/index.json").read_text())
        assert len(index["revision_to_hash"]) == count


def test_a_second_run_is_held_off(toy, env_dir):
    toy.commit("only")
    with filelock.FileLock(env_dir / "pixtrack.lock"):
        assert "another pixtrack is using" in toy.run("pixtrack", "run", code=2)


def test_serve_listens_on_loopback(toy):
    toy.write("html/index.html", "the site")
    with toy.start("pixtrack", "serve", "--port", "0") as server:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())[0]
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            assert direct.open(url, timeout=10).read() == b"the site"
        finally:
            server.send_signal(signal.SIGTERM)


def test_serve_names_a_port_that_is_taken(toy):
    toy.write("html/index.html", "the site")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"cannot listen on port {port}" in toy.run("pixtrack", "serve", "--port", port, code=2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "nope..HEAD"], "is not a range of commits"),
        (["run", "HEAD..HEAD"], "holds no commits"),
        (["run", "--env", "gpu"], "no environment 'gpu'"),
        (["run", "--bench", "("], "not a regular expression"),
        (["run", "--bench", "absent"], "no benchmarks that match absent"),
        (["run", "--machine", "../up"], "cannot be the name of a folder"),
        (["run", "--repo", "missing"], "neither a folder nor a URL"),
        (["--config", "gone.json", "run"], "cannot read"),
        (["gate", "nope"], "no commit 'nope'"),
        (["gate", "--threshold", "-1"], "a number above 0"),
        (["gate", "--budget", "nan"], "a number above 0"),
        (["gate", "--json", "gone/report.json"], "cannot write a file"),
        (["gate", "--base-python", "python3"], "go together"),
        (["gate", "--base-python", "gone", "--head-python", "gone"], "neither a Python interpreter"),
        (["nightly", "publish", "--remote", "."], "has no branch benchmark-results"),
        (["nightly", "measure", "--remote", ".", "--branch", "trunk"], "something other than results"),
        (["publish"], "no results"),
        (["serve"], "no site"),
    ],
)
def test_bad_usage_is_explained(toy, arguments, message):
    toy.commit("only")
    output = toy.run("pixtrack", *arguments, code=2)
    assert message in output
    assert "Traceback" not in output


def test_a_config_as_windows_saves_it_works(counter):
    counter.commit("only", "VALUE = 7")
    text = "// a comment\n" + json.dumps(counter.config, indent=1).replace("{\n", "{ /* another */\n", 1)
    (counter.root / "asv.conf.json").write_text(text, encoding="utf-8-sig", newline="\r\n")
    counter.run("pixtrack", "run")
    assert list(counter.results().values()) == [{"suite.track_value": [7]}]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b'{\n"version": 1\n"repo": "."}', "line 3"),
        (b'{\r\n"version": 1,\r\n\r\n"repo": }', "line 4"),
        (b"", "not valid JSON"),
        (b"[1]", "not an asv configuration"),
        (b'{"version": 1}', "No repo"),
        (b'{"version": 1, "repo": ".", "branches": "main"}', '"branches" in'),
        (b'{"version": 1, "repo": ".", "html_dir": null}', '"html_dir" in'),
        (b'{"version": 1, "repo": ".", "pixtrack": {"environments": {"core": "numpy"}}}', "alias 'core'"),
    ],
)
def test_a_broken_config_is_explained(tmp_path, capsys, text, message):
    (tmp_path / "asv.conf.json").write_bytes(text)
    assert main(["serve", "--config", str(tmp_path / "asv.conf.json")]) == 2
    assert message in capsys.readouterr().err


def test_missing_git_says_what_to_install(toy):
    toy.commit("only")
    toy.environ["PATH"] = str(toy.root)
    assert "apt install git" in toy.run("pixtrack", "run", code=2)
