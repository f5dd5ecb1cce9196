"""A real scheduler, and two worker processes that count as machines, each with a folder of its own."""

import json
import os
import signal
import subprocess
import sys
import time
from dataclasses import dataclass

import distributed
import psutil
import pytest

from pixtrack.asvlink.project import Project
from pixtrack.cli import main
from pixtrack.cluster import connecting, relay
from tests.pixtrack.support.toy import INSTALL, Toy, verdicts

pytestmark = pytest.mark.slow

LOOPBACK = "127.0.0.1"

# Machine b is three times as slow. A case can be made to hang, by a file of its name.
SUITE = """
import os, pathlib, time, toy
MACHINE, SIGNS = os.environ.get("PIXTRACK_MACHINE", "here"), pathlib.Path({signs!r})
PACE = 3 if MACHINE == "b" else 1
now = 0

def track_value(name):
    if "PIXTRACK_TRACE" in os.environ:
        return toy.COSTS[name]
    with (SIGNS / "ran").open("a") as log:
        print(MACHINE, name, file=log)
    if (SIGNS / name).exists():
        (SIGNS / f"{{os.getpid()}}.hangs").touch()
        time.sleep(500)
    return toy.COSTS[name] * PACE
track_value.params = ["same", "worse", "better"]

def time_work():
    global now
    now += toy.COSTS["worse"] * PACE
time_work.timer = lambda: now
"""
BEFORE, AFTER = "COSTS = dict(same=2, worse=2, better=2)", "COSTS = dict(same=2, worse=3, better=1)"
PLANTED = {"track_value same": "unchanged", "track_value worse": "slower", "track_value better": "faster"}


@dataclass
class Cluster:
    address: str
    workers: dict[str, subprocess.Popen]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    options = {"host": LOOPBACK, "scheduler_port": 0, "dashboard_address": f"{LOOPBACK}:0", "processes": False}
    with distributed.LocalCluster(
        n_workers=0, protocol="tcp://", scheduler_kwargs={"dashboard": False}, **options
    ) as s:
        workers = {}
        try:
            for name in "a", "b":
                (folder / name).mkdir()
                command = [sys.executable, "-m", "distributed.cli.dask_worker", s.scheduler_address, "--no-nanny"]
                command += ["--name", name, "--host", LOOPBACK, "--local-directory", folder / name]
                command += ["--no-dashboard", "--dashboard-address", f"{LOOPBACK}:0"]
                variables = {"PIXTRACK_MACHINE": name, "TMPDIR": str(folder / name)}
                variables |= {"PYTHONDONTWRITEBYTECODE": "", "DASK_LOGGING__DISTRIBUTED": "error"}
                workers[name] = subprocess.Popen(command, cwd=folder / name, env=os.environ | variables)
            s.wait_for_workers(2, timeout=120)
            yield Cluster(s.scheduler_address, workers)
        finally:
            for worker in workers.values():
                worker.kill()
                worker.wait()


@pytest.fixture
def signs(tmp_path):
    (tmp_path / "signs").mkdir()
    return tmp_path / "signs"


@pytest.fixture
def project(toy, signs):
    log = f"open({str(signs / 'built')!r}, 'a')"
    toy.write(
        "install.py", f"{INSTALL}import os\nprint(os.getenv('PIXTRACK_MACHINE'), os.getenv('ASV_COMMIT'), file={log})"
    )
    toy.write("benchmarks/suite.py", SUITE.format(signs="nowhere"))
    toy.commit("Before", BEFORE)
    toy.write("benchmarks/suite.py", SUITE.format(signs=str(signs)))  # Only in the working tree.
    return toy


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def hanging_process(signs):
    until(lambda: any(signs.glob("*.hangs")))
    return psutil.Process(int(next(signs.glob("*.hangs")).stem))


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_history_steps_where_the_code_did_and_not_where_the_machine_changed(cluster, project, signs):
    commits = [project.git("rev-parse", "HEAD"), project.commit("Same", BEFORE + " "), project.commit("After", AFTER)]
    project.run("pixtrack", "run", "--cluster", cluster.address, "--budget", 0.1, "--bench", "track", "--everything")
    values = [project.results()[commit]["suite.track_value"] for commit in commits]
    assert [[2 * value / values[0][0] for value in row] for row in values] == [[2, 2, 2], [2, 2, 2], [2, 3, 1]]
    assert [change["commit"] for change in project.changes("confirmed")] == [commits[2]] * 2
    assert {line.split()[0] for line in (signs / "ran").read_text().splitlines()} == {"a", "b"}
    built = (signs / "built").read_text().splitlines()
    assert len(built) == len(set(built))


def test_a_history_carries_values_there_too(cluster, project):
    first = project.git("rev-parse", "HEAD")
    commits = [first, *(project.commit(f"Change {n}", text) for n, text in enumerate([BEFORE + " ", AFTER, AFTER]))]
    output = project.run("pixtrack", "run", "HEAD", "--cluster", cluster.address, "--budget", 0.1, "--bench", "track")
    assert "Carried 3 of 12 values" in output
    assert project.results()[commits[1]] == project.results()[first]
    assert [change["commit"] for change in project.changes("confirmed")] == [commits[2]] * 2


def test_ctrl_c_stops_the_remote_work_and_the_next_gate_goes_on_from_there(cluster, project, signs):
    project.write("toy.py", AFTER)
    (signs / "worse").touch()
    arguments = "--cluster", cluster.address, "--bench", "track"
    with project.start("pixtrack", "gate", *arguments) as gate:
        assert any("[2/3]" in line for line in gate.stdout)
        process = hanging_process(signs)
        gate.send_signal(signal.SIGINT)
        assert "no pass: 1 faster, 1 inconclusive, 1 unchanged" in gate.communicate()[0]
    assert gate.returncode == 130
    assert has_ended(process)

    (signs / "worse").unlink()
    (signs / "ran").unlink()
    assert verdicts(project.gate(*arguments, code=1)[1]) == PLANTED
    assert {line.split()[1] for line in (signs / "ran").read_text().splitlines()} == {"worse"}


@pytest.mark.parametrize("differs", ["version", "source"])
def test_a_worker_with_another_pixtrack_is_refused_by_name(cluster, project, tmp_path, monkeypatch, capsys, differs):
    if differs == "version":
        (tmp_path / "pixprep-99.dist-info").mkdir()
        (tmp_path / "pixprep-99.dist-info/METADATA").write_text("Name: pixprep\nVersion: 99\n")
        monkeypatch.syspath_prepend(tmp_path)
    else:
        monkeypatch.setattr(relay, "source_digest", lambda: "edited")
    assert main(["gate", "--repo", str(project.root), "--cluster", cluster.address]) == 2
    refusal = capsys.readouterr().err.partition("no worker can be used")[2]
    assert "worker a at tcp://" in refusal
    assert ("and this is pixtrack 99" if differs == "version" else "other source code") in refusal


def test_the_verdicts_are_those_of_one_machine_though_a_worker_dies(cluster, project, signs, tmp_path):
    """The last test on this cluster."""
    project.write("toy.py", AFTER)
    (signs / "worse").touch()
    with project.start("pixtrack", "gate", "--cluster", cluster.address, "--json", tmp_path / "cluster.json") as gate:
        process = hanging_process(signs)
        (signs / "worse").unlink()
        cluster.workers[process.environ()["PIXTRACK_MACHINE"]].kill()
        output = gate.communicate()[0]
    assert (gate.returncode, "lost the worker" in output) == (1, True), output
    until(lambda: has_ended(process))

    cases = json.loads((tmp_path / "cluster.json").read_text())["cases"]
    assert {case["params"].get("param1", "time"): (case["verdict"], round(case["ratio"], 6)) for case in cases} == {
        "same": ("unchanged", 1),
        "worse": ("slower", 1.5),
        "better": ("faster", 0.5),
        "time": ("slower", 1.5),
    }


def test_local_listens_on_loopback_alone(tmp_path):
    def listening():
        return {each.laddr for each in psutil.Process().net_connections() if each.status == psutil.CONN_LISTEN}

    before, toy = listening(), Toy(tmp_path, tmp_path / "env")
    with connecting._client(connecting.LOCAL, Project.load(toy.root / "asv.conf.json")):
        assert {address.ip for address in listening() - before} == {LOOPBACK}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--cluster", "pigeon://127.0.0.1:1"], "cannot connect to a Dask scheduler at pigeon://"),
        (["--cluster", "local", "--base-python", "a", "--head-python", "b"], "--cluster compares commits"),
    ],
)
def test_bad_usage_is_explained(project, capsys, arguments, message):
    assert main(["gate", "--repo", str(project.root), *arguments]) == 2
    assert message in capsys.readouterr().err
