"""The workflows that `init` writes, and this repository's own."""

import json
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

from pixtrack.cli import main
from pixtrack.errors import TrackerError
from pixtrack.scaffold.workflows import Workflows, installed_action
from tests.pixtrack.support.repo import Repo
from tests.tools import lacking, required

ROOT = Path(__file__).parents[3]
ACTION = "example/pixprep@v1"


@pytest.fixture(params=["ours", "1", "4"])
def root(request, tmp_path):
    """A repository whose workflows use the action as `./`, so that actionlint can check their inputs."""
    if request.param == "ours":
        return ROOT
    repo = Repo.create(tmp_path / "project")
    assert main(["init", "--repo", str(repo.root), "--workflows", "--shards", request.param, "--action", ACTION]) == 0
    shutil.copy(ROOT / "action.yml", repo.root)
    for path in repo.root.glob(".github/workflows/*"):
        path.write_text(path.read_text().replace(ACTION, "./"))
    return repo.root


def test_actionlint_finds_nothing(root):
    actionlint = shutil.which("actionlint", path=sysconfig.get_path("scripts")) or shutil.which("actionlint")
    done = subprocess.run([actionlint or lacking("actionlint is missing")], cwd=root, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_a_pull_requests_code_never_meets_a_token_that_can_write(root):
    gate, comment = (
        required("yaml").safe_load(next(root.glob(f".github/workflows/*{name}.yml")).read_text())
        for name in ("gate", "comment")
    )
    on = True  # as YAML reads that key
    assert (gate[on], gate["permissions"]) == ("pull_request", {"contents": "read"})
    assert not any("permissions" in job for job in gate["jobs"].values())
    assert comment[on]["workflow_run"]["workflows"] == [gate["name"]]
    *checkouts, action = comment["jobs"]["comment"]["steps"]
    assert action["with"] == {"command": "comment"}
    assert not any({"ref", "repository"} & step["with"].keys() for step in checkouts)


def test_the_action_is_where_pixtrack_came_from_at_a_commit_that_is_pushed(tmp_path, monkeypatch):
    def action(source):
        (tmp_path / "pixprep-1.dist-info/direct_url.json").write_text(json.dumps(source))
        return installed_action()

    (tmp_path / "pixprep-1.dist-info").mkdir()
    (tmp_path / "pixprep-1.dist-info/METADATA").write_text("Name: pixprep\nVersion: 1")
    monkeypatch.syspath_prepend(tmp_path)
    url, origin = "https://github.com/example/pixprep.git", Repo.create(tmp_path / "origin")
    pushed, clone = origin.commit({}), origin.clone(tmp_path / "a clone")
    clone.commit({})
    assert action({"url": url, "vcs_info": {"commit_id": "abc"}}) == "example/pixprep@abc"
    assert action({"url": clone.root.as_uri(), "dir_info": {}}) is None
    clone.git("remote", "set-url", "origin", url)
    assert action({"url": clone.root.as_uri(), "dir_info": {}}) == f"example/pixprep@{pushed}"


@pytest.mark.parametrize(
    ("folder", "expected"),
    [
        ("it's ${{ github.token }}", "${{ 'it''s ${{ github.token }}/asv.conf.json' }}"),
        ('a: "b" #c \N{ROCKET}', 'a: "b" #c \N{ROCKET}/asv.conf.json'),
    ],
)
def test_a_path_stays_text(tmp_path, folder, expected):
    texts = Workflows(ACTION, 1).files(tmp_path, tmp_path / folder / "asv.conf.json", [], print).values()
    jobs = [job for text in texts for job in required("yaml").safe_load(text)["jobs"].values()]
    given = [step["with"]["config"] for job in jobs for step in job["steps"] if "config" in step.get("with", {})]
    assert given == [expected] * 3


def test_a_path_that_is_no_text_is_refused(tmp_path):
    with pytest.raises(TrackerError, match="printable UTF-8"):
        Workflows(ACTION, 1).files(tmp_path, tmp_path / "caf\udce9/asv.conf.json", [], print)


def test_our_jobs_that_build_the_kernels_install_libjpeg():
    for name, job in ("gate", "gate"), ("nightly", "measure"):
        *before, _ = required("yaml").safe_load((ROOT / f".github/workflows/{name}.yml").read_text())["jobs"][job][
            "steps"
        ]
        assert any("libjpeg-turbo8-dev" in step.get("run", "") for step in before)
