import json
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from pixtrack.storage.results_branch import ResultsBranch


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
    branches = [ResultsBranch(job.root, job.root / "results", "origin", "data") for job in jobs]
    for night in "12":
        for job, branch in zip(jobs, branches, strict=True):
            branch.pull()
            job.write("results/benchmarks.json", "{}")
            job.write(f"results/{job.root.name}.ledger", night)
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda branch: branch.push("Record"), branches))
        assert [counter.git("-C", str(remote), "show", f"data:{name}.ledger") for name in "abc"] == [night] * 3
