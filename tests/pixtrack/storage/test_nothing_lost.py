import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

STALLS = """
import os, pathlib, subprocess, time, toy

def track_value():
    mark = pathlib.Path(os.environ["MARK"])
    if toy.VALUE == 1 and not mark.exists():
        helper = subprocess.Popen(["sleep", "600"])
        mark.with_suffix(".new").write_text(f"{os.getppid()} {os.getpid()} {helper.pid}")
        mark.with_suffix(".new").rename(mark)
        time.sleep(600)
    return toy.VALUE
"""


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout.strip()
    return state[:1] not in ("", "Z")


@pytest.mark.parametrize(("how", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 130), (signal.SIGKILL, -9)])
def test_a_stopped_run_leaves_no_worker_and_the_next_resumes(toy, tmp_path, how, code):
    toy.write("benchmarks/suite.py", STALLS)
    old, new = toy.commit("old", "VALUE = 1"), toy.commit("new", "VALUE = 2")
    mark = tmp_path / "mark"
    toy.environ["MARK"] = str(mark)
    with toy.start("pixtrack", "run") as run:
        wait_until(mark.exists)
        assert all(map(is_running, mark.read_text().split()))
        run.send_signal(how)
        assert run.wait(60) == code
    wait_until(lambda: not any(map(is_running, mark.read_text().split())))
    assert list(toy.results()) == [new]
    assert (toy.root / "html/index.html").exists() == (how != signal.SIGKILL)
    assert "1 to measure" in toy.run("pixtrack", "run")
    assert toy.results()[old] == {"suite.track_value": [1]}
    assert [change["commit"] for change in toy.changes("confirmed")] == [new]


def test_a_full_disk_loses_nothing(counter):
    """/dev/full stands where the next write lands, so that the write fails as on a full disk."""
    if not Path("/dev/full").exists():
        pytest.skip("needs /dev/full")
    commit = counter.commit("only", "VALUE = 1")
    counter.run("pixtrack", "run")
    (file,) = counter.root.glob(f"results/*/{commit[:8]}-*.json")
    before = file.read_bytes()
    file.with_name(f".{file.name}.partial").symlink_to("/dev/full")
    counter.write("benchmarks/more.py", "def track_more(): return 2")
    output = counter.run("pixtrack", "run", code=2)
    assert "is full" in output
    assert file.name in output
    assert file.read_bytes() == before
    counter.run("pixtrack", "run")
    assert counter.results()[commit] == {"suite.track_value": [1], "more.track_more": [2]}


@pytest.mark.parametrize("culprit", ["install.py", "benchmarks/suite.py"])
def test_a_build_or_benchmark_that_meets_a_full_disk_is_not_recorded_as_failed(counter, culprit):
    if not Path("/dev/full").exists():
        pytest.skip("needs /dev/full")
    write = "pathlib.Path(os.environ['TARGET']).write_text('x')"
    file = counter.root / culprit
    lines = write if culprit == "install.py" else f"def setup(): {write}"
    file.write_text(f"import os, pathlib\n{lines}\n{file.read_text()}")
    commit = counter.commit("only", "VALUE = 1")
    counter.environ["TARGET"] = "/dev/full"
    assert "the disk is full" in counter.run("pixtrack", "run", code=2)
    counter.environ["TARGET"] = "/dev/null"
    counter.run("pixtrack", "run")
    assert counter.results() == {commit: {"suite.track_value": [1]}}


def test_a_corrupt_file_is_named_and_left_and_the_rest_is_published(counter):
    bad, good = counter.commit("bad", "VALUE = 1"), counter.commit("good", "VALUE = 1.0")
    counter.run("pixtrack", "run")
    for pattern, garbage, command, code in [
        (f"{bad[:8]}-*.json", b'{"commit_hash": "', "run", 2),
        (f"{bad[:8]}-*.json", b"\xff\0\0", "publish", 0),
        (f"{bad[:8]}-*.json", b'{"version": 2, "results": []}', "publish", 0),
        ("machine.json", b"", "run", 0),
        ("ledger/*/contexts.ledger", b"[", "run", 2),
    ]:
        (file,) = counter.root.glob(f"results/*/{pattern}")
        sound = file.read_bytes()
        file.write_bytes(garbage)
        (counter.root / "html/index.json").unlink()
        named = f'"commit_hash" in {file}' if b"version" in garbage else f"{file} is corrupt"
        assert named in counter.run("pixtrack", command, code=code)
        assert file.read_bytes() == garbage
        assert good in (counter.root / "html/index.json").read_text()
        file.write_bytes(sound)


def test_a_failed_publish_leaves_the_old_site(counter):
    counter.commit("only", "VALUE = 1")
    counter.run("pixtrack", "run")

    def site():
        return {path: path.read_bytes() for path in (counter.root / "html").rglob("*") if path.is_file()}

    before = site()
    command = f"ulimit -f 8; exec {shlex.quote(sys.executable)} -m pixtrack publish"
    done = subprocess.run(["sh", "-c", command], cwd=counter.root, env=counter.environ, capture_output=True, text=True)
    assert (done.returncode, "File too large" in done.stderr) == (2, True)
    assert site() == before
    assert counter.git("status", "--porcelain") == ""
