import json
import subprocess
import sys
import sysconfig
from pathlib import Path

from tests.pixtrack.support.toy import verdicts

VALUES = """
import toy

def track_error(): return toy.ERROR
def track_rounding(): return toy.ROUNDING
def track_copied(): return toy.COPIED
track_copied.unit = "bytes"
"""

TROUBLE = """
import os, signal, time, toy

def time_raises():
    if toy.NEW: raise ValueError("bad [bold]head")
def time_hangs():
    if toy.NEW: time.sleep(600)
time_hangs.timeout = 2 if toy.NEW else 600
def time_crashes():
    if toy.NEW: os.kill(os.getpid(), signal.SIGSEGV)
def track_fine():
    print("noise on standard output")
    return 1
"""

INSTALL_DISTRIBUTION = r"""
import pathlib, sysconfig
packages = pathlib.Path(sysconfig.get_path("purelib"))
(packages / "packaged.py").write_text("from engine import COST")
(packages / "packaged-1.dist-info").mkdir()
(packages / "packaged-1.dist-info/RECORD").write_text("packaged.py,,")
(packages / "packaged-1.dist-info/METADATA").write_text("Name: packaged\nVersion: 1")
"""

INSTALL_EDITABLE = """
import os, pathlib, sysconfig
pathlib.Path(sysconfig.get_path("purelib"), "toy.pth").write_text(os.getcwd())
"""

OLD_SUITE = """
import toy

def track_dropped(): return 1
def track_fixed(): return 1 / toy.NEW

class Skips:
    def setup(self):
        if toy.NEW: raise NotImplementedError
    def track_skipped(self): return 1
"""


def test_uncommitted_work_is_held_against_the_merge_base_and_nothing_is_touched(toy):
    fork = toy.commit("fork", milliseconds=2)
    toy.commit("the main branch moves on", milliseconds=50)
    toy.git("checkout", "--quiet", "-b", "feature", fork)
    toy.write("toy.py", "import time\ndef work(): time.sleep(0.008)\n")
    toy.write("untracked.txt", "")
    toy.write("results/kept.json", "history")
    toy.environ.pop("PYTHONDONTWRITEBYTECODE")

    def state():
        files = [path for path in toy.root.rglob("*") if path.is_file() and "objects" not in path.parts]
        return {path: path.read_bytes() for path in files}

    before = state()
    output, cases = toy.gate("--markdown", toy.root.parent / "gate.md", code=1)
    assert state() == before
    case = cases["time_work"]
    assert (case["verdict"], case["unit"]) == ("slower", "seconds")
    assert 1 < case["low"] <= case["ratio"] <= case["high"]
    assert case["base"] < case["head"]
    assert json.loads((toy.root.parent / "gate.json").read_text())["base"] == fork
    assert "x slower" in output
    assert "**slower**" in (toy.root.parent / "gate.md").read_text()


def test_only_what_the_change_reaches_is_measured_unless_everything_is_asked_for(toy):
    toy.write("benchmarks/suite.py", "import toy\ndef track_a(): return toy.a()\ndef track_b(): return toy.b()")
    library = "def a(): return {0}\ndef b(): return 1\ndef c(): return {0}"
    toy.commit("base", library.format(1))
    toy.write("toy.py", library.format(2))
    output, cases = toy.gate("--markdown", toy.root.parent / "gate.md", code=1)
    assert verdicts(cases) == {"track_a": "slower", "track_b": "unreached"}
    assert (cases["track_a"]["changed_functions"], cases["track_b"]["pairs"]) == (["toy.a"], 0)
    assert "Changed, and run by suite.track_a: toy.a." in output
    assert "not seen to run in any case: `toy.c`." in (toy.root.parent / "gate.md").read_text()
    assert verdicts(toy.gate("--everything", code=1)[1])["track_b"] == "unchanged"
    toy.write("toy.py", "# Only a comment.\n" + library.format(1))
    assert {case["note"] for case in toy.gate()[1].values()} == {"the two builds do not differ"}


def test_builds_are_alike_however_their_folder_is_spelled(counter, tmp_path):
    (tmp_path / "link").symlink_to(tmp_path)
    counter.configure(env_dir="../link/elsewhere")
    counter.commit("only", "VALUE = 1")
    counter.write("README.md", "An edit")
    assert counter.gate()[1]["track_value"]["note"] == "the two builds do not differ"


def test_unreached_cases_are_no_pass_if_the_change_is_for_one_that_is_skipped(toy):
    suite = """
        import toy
        def track_cpu(): return 1
        class Gpu:
            def setup(self): raise NotImplementedError("no GPU")
            def track_gpu(self): return toy.on_gpu()
    """
    toy.write("benchmarks/suite.py", suite)
    library = "def on_gpu(): return {}\ndef unused(): return {}"
    toy.commit("base", library.format(1, 1))
    for values, code in ((1, 2), 0), ((2, 1), 2):
        toy.write("toy.py", library.format(*values))
        output, cases = toy.gate(code=code)
        assert verdicts(cases) == {"track_cpu": "unreached", "track_gpu": "skipped"}
        assert ("Nothing was measured" in output) == bool(code)


def test_a_wrong_answer_or_a_copy_fails_and_rounding_does_not(toy):
    toy.write("benchmarks/suite.py", VALUES)
    base = toy.commit("base", "ERROR, ROUNDING, COPIED = 1e-7, 3e-8, 0")
    toy.commit("head", "ERROR, ROUNDING, COPIED = 0.1, 6e-8, 50000")
    _, cases = toy.gate(base, "HEAD", code=1)
    assert verdicts(cases) == {"track_error": "slower", "track_copied": "slower", "track_rounding": "unchanged"}
    assert cases["track_copied"]["ratio"] is None


def test_errors_hangs_and_crashes_on_the_head_fail_and_the_rest_is_reported(toy):
    toy.write("benchmarks/suite.py", TROUBLE)
    base = toy.commit("base", "NEW = False")
    toy.commit("head", "NEW = True")
    output, cases = toy.gate(base, "HEAD", code=2)
    failed = dict.fromkeys(["time_raises", "time_hangs", "time_crashes"], "failed")
    assert verdicts(cases) == failed | {"track_fine": "unchanged"}
    for message in "bad [bold]head", "timed out after 2 s", "Segmentation fault":
        assert message in output


def test_the_commits_own_suites_say_what_is_new_and_what_is_removed(toy):
    toy.write("benchmarks/suite.py", OLD_SUITE)
    base = toy.commit("base", "NEW = False")
    toy.write("benchmarks/suite.py", OLD_SUITE.replace("track_dropped(): return 1", "track_new(): return 1"))
    toy.commit("head", "NEW = True")
    expected = {"track_new": "added", "track_fixed": "added", "track_dropped": "removed", "track_skipped": "removed"}
    assert verdicts(toy.gate(base, code=1)[1]) == expected


def test_a_new_import_does_not_excuse_the_old_benchmarks_of_its_module(counter):
    base = counter.commit("base", "VALUE = 1")
    suite = counter.root / "benchmarks/suite.py"
    suite.write_text(f"from toy import NEW\n{suite.read_text()}")
    counter.commit("head", "VALUE = NEW = 2")
    assert verdicts(counter.gate(base, code=1)[1]) == {"track_value": "slower"}


def test_a_head_that_does_not_build_says_so_in_the_summary(counter):
    counter.commit("base", "VALUE = 1")
    counter.write("toy.py", "def work(:")
    assert "SyntaxError" in counter.run("pixtrack", "gate", "--markdown", "gate.md", code=2)
    assert "SyntaxError" in (counter.root / "gate.md").read_text()


def test_editable_installs_do_not_collapse_into_one_build(counter):
    counter.write("install.py", INSTALL_EDITABLE)
    counter.write("benchmarks/suite.py", "import linked\ndef track_value(): return linked.VALUE")
    counter.write("linked.py", "VALUE = 1")
    counter.commit("base")
    counter.write("linked.py", "VALUE = 22")
    try:
        case = counter.gate(code=1)[1]["track_value"]
    finally:
        for link in Path(counter.config["env_dir"]).glob("pixtrack/*/env/lib/*/site-packages/toy.pth"):
            link.unlink()
    assert (case["base"], case["head"]) == (1, 22)


def test_a_detached_checkout_finds_its_base_and_a_shallow_one_gets_the_cure(counter, tmp_path):
    counter.commit("base", "VALUE = 1")
    counter.git("branch", "nightly")
    counter.git("checkout", "--quiet", "-b", "feature")
    head = counter.commit("head", "VALUE = 2")
    counter.git("checkout", "--quiet", "trunk")
    full = counter.clone(tmp_path / "full")
    full.git("checkout", "--quiet", head)
    full.git("branch", "--delete", "trunk")
    assert full.gate(code=1)[1]["track_value"]["ratio"] == 2
    assert full.gate("nightly", code=1)[1]["track_value"]["ratio"] == 2

    shallow = counter.clone(tmp_path / "shallow", "--depth=1", "--no-single-branch", "--branch=feature")
    assert "git fetch --unshallow" in shallow.run("pixtrack", "gate", code=2)


def test_two_environments_are_compared_on_one_build_and_left_as_they_were(toy, tmp_path):
    toy.write("install.py", INSTALL_DISTRIBUTION)
    toy.write("benchmarks/suite.py", "import packaged\ndef track_cost(): return packaged.COST")
    toy.configure(project="packaged")
    toy.commit("only")
    for version in 1, 2:
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / f"v{version}"], check=True)
        packages = Path(sysconfig.get_path("purelib", "venv", {"base": tmp_path / f"v{version}"}))
        (packages / "engine.py").write_text(f"COST = {version}")
        (packages / "engine-0.dist-info").mkdir()
        (packages / "engine-0.dist-info/METADATA").write_text(f"Name: engine\nVersion: {version}.0\n")
    before = sorted(tmp_path.glob("v?/**/*"))
    output, cases = toy.gate("--base-python", tmp_path / "v1/bin/python", "--head-python", tmp_path / "v2", code=1)
    assert cases["track_cost"]["ratio"] == 2
    assert "engine 1.0 → 2.0" in output
    assert sorted(tmp_path.glob("v?/**/*")) == before


def test_calibrate_reports_the_noise(toy):
    toy.commit("only")
    output = toy.run("pixtrack", "calibrate", "--budget", "0.1", "--json", "noise.json")
    (case,) = json.loads((toy.root / "noise.json").read_text())["cases"]
    assert case["seconds"] >= 0.001
    assert case["detectable"] > case["paired"] > 0
    assert f"a change of {case['detectable']:.1%}" in output
