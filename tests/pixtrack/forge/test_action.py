"""The step of action.yml that runs pixtrack, with the variables that it declares."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.tools import required

ACTION = Path(__file__).parents[3] / "action.yml"


def run_action(toy, temp, code, variables=(), **inputs):
    """Returns the step's outputs. `temp` is the runner's temporary folder."""
    action = required("yaml").safe_load(ACTION.read_text())
    (step,) = (step for step in action["runs"]["steps"] if step.get("id") == "run")
    inputs = {name: each["default"] for name, each in action["inputs"].items()} | inputs
    context = {f"inputs.{name}": value for name, value in inputs.items()} | {"runner.temp": str(temp)}
    context["steps.python.outputs.python-path"] = str(temp / "python/bin/python")
    declared = {name: text for name, text in step["env"].items() if name != "GITHUB_TOKEN"}
    environ = {name: re.sub(r"\$\{\{ (\S+) }}", lambda m: context[m[1]], text) for name, text in declared.items()}
    environ |= {"RUNNER_TEMP": temp, "GITHUB_STEP_SUMMARY": temp / "summary", "GITHUB_OUTPUT": temp / "outputs"}
    temp.mkdir(exist_ok=True)
    (temp / "outputs").write_text("")
    if not (temp / "pixtrack-venv").exists():
        (temp / "pixtrack-venv").symlink_to(sys.prefix)
    environ = toy.environ | environ | dict(variables)
    done = subprocess.run(["bash", "-ec", step["run"]], cwd=toy.root, env=environ, capture_output=True, text=True)
    assert done.returncode == code, done.stdout + done.stderr
    return dict(line.split("=", 1) for line in (temp / "outputs").read_text().splitlines())


def test_a_pull_request_is_measured_and_gets_its_comment(counter, github, tmp_path):
    counter.configure(repo=(tmp_path / "upstream.git").as_uri())  # The checkout counts, whatever this names.
    counter.commit("base", "VALUE = 1")
    counter.git("switch", "--quiet", "--create", "feature")
    head = counter.commit("head", "VALUE = 2")
    counter.git("switch", "--quiet", "--detach", "trunk")
    counter.git("merge", "--quiet", "--no-ff", "--no-edit", head)
    github.add_pull(7, head, merge=counter.git("rev-parse", "HEAD"))

    run_action(counter, tmp_path / "temp", 1, arguments="--bench 'value|no such case'")
    assert "1 slower" in (tmp_path / "temp/summary").read_text()
    run = {"head_sha": head, "head_branch": "feature", "head_repository": {"full_name": "fork/sample"}}
    (tmp_path / "event").write_text(json.dumps({"workflow_run": run}))
    variables = github.environ | {"GITHUB_EVENT_PATH": tmp_path / "event", "no_proxy": "127.0.0.1"}
    counter.configure(plugins=[".code_that_must_not_run"])
    run_action(counter, tmp_path / "temp", 0, variables, command="comment")
    assert ["2.00x higher" in each["body"] for each in github.comments] == [True]


@pytest.mark.slow
def test_a_refused_push_still_gives_a_site_with_the_new_results(counter, tmp_path):
    counter.commit("old", "VALUE = 1")
    new = counter.commit("new", "VALUE = 2")
    counter.git("clone", "--quiet", "--bare", ".", str(tmp_path / "remote.git"))
    (tmp_path / "remote.git/hooks/pre-receive").symlink_to("/bin/false")
    measuring, publishing = (counter.clone(tmp_path / name, source=tmp_path / "remote.git") for name in "ab")
    results = run_action(measuring, tmp_path / "first", 2, command="measure")["results"]
    (tmp_path / "second/pixtrack-artifacts").mkdir(parents=True)
    Path(results).rename(tmp_path / "second/pixtrack-artifacts/pixtrack-results-measure-0")
    assert run_action(publishing, tmp_path / "second", 2, command="publish") == {"site": str(publishing.root / "html")}
    assert [change["commit"] for change in publishing.changes("confirmed")] == [new]


def test_every_step_that_starts_the_actions_python_tells_it_where_its_library_is(tmp_path):
    python = tmp_path / "tool cache/x64/bin/python"
    for path in python, tmp_path / "pixtrack-venv/bin/python":
        path.parent.mkdir(parents=True)
        path.write_text('#!/bin/sh\necho "$LD_LIBRARY_PATH"\n')
        path.chmod(0o755)
    steps = required("yaml").safe_load(ACTION.read_text())["runs"]["steps"]
    script = "".join(f"({step['run']})\n" for step in steps if "bin/python" in step.get("run", ""))
    for before, expected in ("", f"{tmp_path}/tool cache/x64/lib"), ("/own", f"/own:{tmp_path}/tool cache/x64/lib"):
        environ = {"PIXTRACK_PYTHON": python, "RUNNER_TEMP": tmp_path, "LD_LIBRARY_PATH": before}
        assert subprocess.check_output(["bash", "-ec", script], env=environ, text=True).splitlines() == [expected] * 3


def test_every_upload_replaces_that_of_an_earlier_attempt():
    steps = required("yaml").safe_load(ACTION.read_text())["runs"]["steps"]
    assert {step["with"].get("overwrite") for step in steps if "upload" in step.get("uses", "")} == {True}
