import json
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from pixtrack.storage.results_branch import ResultsBranch
from tests.pixtrack.storage.test_merging import B, C, Folder, begun_apart
from tests.pixtrack.support.repo import Repo

pytestmark = pytest.mark.slow

ANCHORS = "results/ci-paired/ledger/env/anchors.ledger"


@pytest.fixture
def remote(counter, tmp_path):
    bare = tmp_path / "remote.git"
    counter.git("init", "--quiet", "--bare", "--initial-branch=trunk", str(bare))
    counter.git("remote", "add", "origin", str(bare))
    return bare


def test_two_nights_of_one_job_per_environment(counter, remote, tmp_path):
    counter.configure(
        matrix={"env_nobuild": {"MODE": ["a", "b"]}},
        pixtrack={"library": ["toy.py"]},
    )
    names = [f"virtualenv-py{sys.version_info[0]}.{sys.version_info[1]}-MODE{mode}" for mode in "ab"]
    commits = []
    for night, environments in (1, names), (2, names[:1]):
        commits.append(counter.commit(f"night {night}", f"VALUE = {night}"))
        counter.git("push", "--quiet", "origin", "trunk")
        for name in environments:
            job = counter.clone(tmp_path / f"{night}-{name}", source=remote)
            assert "1 to measure" in job.run("pixtrack", "nightly", "measure", "--env", name, "--machine", "ci")
    counter.commit("not measured yet", "VALUE = 3")
    counter.git("push", "--quiet", "origin", "trunk")

    site = counter.clone(tmp_path / "site", source=remote)
    site.run("pixtrack", "nightly", "publish")
    assert counter.git("ls-remote", "origin", "nightly").split()[0] == commits[1]
    assert json.loads((site.root / "html/index.json").read_text())["params"]["env-MODE"] == ["a", "b"]
    assert [change["commit"] for change in site.changes("confirmed")] == [commits[1]]
    assert site.git("status", "--porcelain") == ""
    assert site.gate("nightly", code=1)[1]["track_value"]["ratio"] == 1.5


def test_jobs_that_push_at_once_keep_each_others_files(counter, remote, tmp_path):
    counter.commit("only")
    counter.git("push", "--quiet", "origin", "trunk")
    jobs = [counter.clone(tmp_path / name, source=remote) for name in "abc"]
    branches = [ResultsBranch(job.root, job.root / "results", "origin", "data", pytest.fail) for job in jobs]
    for night in "12":
        for job, branch in zip(jobs, branches, strict=True):
            branch.pull()
            job.write("results/benchmarks.json", "{}")
            job.write(f"results/{job.root.name}.ledger", night)
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda branch: branch.push("Record"), branches))
        assert [counter.git("-C", str(remote), "show", f"data:{name}.ledger") for name in "abc"] == [night] * 3


MEETS = """
import os, pathlib, time

def meet():
    '''Waits until both jobs are measuring, so that neither has pushed when the other starts.'''
    folder = pathlib.Path(os.environ["MEETING"])
    (folder / os.environ["JOB"]).touch()
    while len(list(folder.iterdir())) < 2:
        time.sleep(0.05)

def track_a(): return meet() or 1
def track_b(): return meet() or 2
"""


def test_two_jobs_that_share_a_machine_name_keep_each_others_benchmarks(counter, remote, tmp_path):
    counter.write("benchmarks/suite.py", MEETS)
    counter.configure(env_dir=".envs")
    commit = counter.commit("only")
    counter.git("push", "--quiet", "origin", "trunk")
    (tmp_path / "meeting").mkdir()

    def job(name):
        clone = counter.clone(tmp_path / name, source=remote)
        clone.environ = clone.environ | {"MEETING": str(tmp_path / "meeting"), "JOB": name}
        clone.run("pixtrack", "nightly", "measure", "--machine", "ci", "--bench", f"track_{name}")

    with ThreadPoolExecutor() as pool:
        list(pool.map(job, "ab"))
    ResultsBranch(counter.root, counter.root / "results", "origin", "benchmark-results", pytest.fail).pull()
    assert counter.results() == {commit: {"suite.track_a": [1], "suite.track_b": [2]}}
    (raw,) = counter.root.glob("results/ci-paired/ledger/*/raw/*")
    assert len(json.loads(raw.read_text())["rows"]) == 2


def test_only_results_are_pushed_and_they_are_pushed_as_they_are(tmp_path):
    origin = Repo.create(tmp_path / "origin")
    origin.commit({".gitattributes": "* text eol=crlf"})
    job = origin.clone(tmp_path / "job")
    job.git("tag", "--annotate", "--message", "Private", "private")
    job.git("config", "push.followTags", "true")
    job.write({"results/benchmarks.json": "{}\r\n", "results/peers.lock": "", "results/.a.partial": ""})
    ResultsBranch(job.root, job.root / "results", "origin", "data", pytest.fail).push("Record")
    assert (origin.git("tag"), origin.git("ls-tree", "-r", "--name-only", "data")) == ("", "benchmarks.json")

    blobless = origin.clone(tmp_path / "blobless", "--filter=blob:none", "--depth=1")
    ResultsBranch(blobless.root, blobless.root / "results", "origin", "data", pytest.fail).pull()
    assert (blobless.root / "results/benchmarks.json").read_bytes() == b"{}\r\n"


def test_a_results_folder_that_holds_the_project_is_not_pushed(counter, remote):
    counter.configure(results_dir=".")
    counter.commit("only", "VALUE = 1")
    assert '"results_dir"' in counter.run("pixtrack", "nightly", "measure", code=2)
    assert counter.git("ls-remote", "origin") == ""


def test_a_mirror_is_refused_before_anything_is_measured(counter, remote):
    counter.configure(repo=remote.as_uri(), dvcs="git")
    counter.commit("only", "VALUE = 1")
    counter.git("push", "--quiet", "origin", "trunk")
    assert "--repo PATH" in counter.run("pixtrack", "nightly", "measure", code=2)
    assert counter.results() == {}


def pushed_once(tmp_path, warn):
    origin = Repo.create(tmp_path / "origin")
    origin.commit({})
    job = origin.clone(tmp_path / "job")
    job.write({"results/benchmarks.json": '{"version": 2}', ANCHORS: anchors(1.0)})
    branch = ResultsBranch(job.root, job.root / "results", "origin", "data", warn)
    branch.push("Record")
    return job, branch, lambda: origin.git("show", f"data:{ANCHORS.removeprefix('results/')}")


def anchors(seconds):
    row = {"case": {"name": "time_it", "params": [], "version": "1"}, "commit": "a" * 40, "seconds": seconds}
    return json.dumps({"version": 1, "rows": [row]})


def test_results_that_were_begun_afresh_do_not_replace_the_pushed_ones(tmp_path):
    job, branch, pushed = pushed_once(tmp_path, pytest.fail)
    job.write({ANCHORS: anchors(1.1)})
    branch.push("An edit")
    shutil.rmtree(job.root / "results")
    job.write({"results/benchmarks.json": '{"version": 2}', ANCHORS: anchors(1.3)})
    branch.push("Afresh")
    assert pushed() == anchors(1.1)


def test_a_corrupt_file_is_named_kept_and_not_pushed(tmp_path):
    warnings = []
    job, branch, pushed = pushed_once(tmp_path, warnings.append)
    job.write({ANCHORS: anchors(1.0)[:20]})
    branch.push("Record")
    assert (pushed(), (job.root / ANCHORS).read_text()) == (anchors(1.0), anchors(1.0)[:20])
    assert ["anchors.ledger" in warning for warning in warnings] == [True]


def test_a_branch_called_nightly_that_holds_somebodys_work_is_not_moved(counter, remote):
    measured = counter.commit("measured", "VALUE = 1")
    counter.run("pixtrack", "nightly", "measure")
    work = counter.git("commit-tree", "-p", "HEAD", "-m", "Work", "HEAD^{tree}")
    counter.git("branch", "nightly", work)
    counter.git("push", "--quiet", "origin", "nightly")
    assert "Rename or delete it" in counter.run("pixtrack", "nightly", "publish", code=2)
    assert counter.git("ls-remote", "origin", "nightly").split()[0] == work

    counter.git("push", "--quiet", "origin", ":nightly")
    assert "local branch nightly" in counter.run("pixtrack", "nightly", "publish")
    assert (counter.git("rev-parse", "nightly"), counter.git("rev-parse", "origin/nightly")) == (work, measured)


def test_results_that_cannot_be_scaled_are_neither_pushed_nor_lost(tmp_path):
    origin = Repo.create(tmp_path / "origin")
    origin.commit({})
    jobs = [origin.clone(tmp_path / name) for name in "ab"]
    first, second = begun_apart([Folder(job.root / "results") for job in jobs])
    second.file(B).path.unlink()
    before, warnings = second.file(C).path.read_bytes(), []
    branches = [ResultsBranch(job.root, job.root / "results", "origin", "data", warnings.append) for job in jobs]
    for branch in *branches, branches[1]:
        branch.push("Record")
    assert (C[:8] in origin.git("ls-tree", "-r", "data"), second.file(C).path.read_bytes()) == (False, before)
    assert ["held back" in warning for warning in warnings] == [True, True]

    second.measure(B, time_x=2.0)
    branches[1].push("Record")
    branches[0].pull()
    assert first.values(C) == {"time_x": 1}


def test_publishing_pushes_what_was_merged_and_survives_a_token_that_may_not_move_nightly(archive, tmp_path):
    archive.benchmark("suite.time_work")
    commits = archive.commits(["Pushed", "From an artifact"])
    archive.git("clone", "--quiet", "--bare", ".", str(tmp_path / "remote"))
    archive.git("remote", "add", "origin", str(tmp_path / "remote"))
    hook = tmp_path / "remote/hooks/update"
    refusal = "refusing to allow a GitHub App to create or update workflow"
    hook.write_text(f'#!/bin/sh\n[ "$1" != refs/heads/nightly ] || {{ echo {refusal}; exit 1; }}\n')
    hook.chmod(0o755)
    for commit in commits:  # On the first night, no job may have got to push.
        archive.result(commit, {"suite.time_work": [1]})
        assert "nightly stays where it is" in archive.run("pixtrack", "nightly", "publish")
        assert commit[:8] in archive.git("-C", str(tmp_path / "remote"), "ls-tree", "-r", "benchmark-results")
