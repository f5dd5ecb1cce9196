"""The real profilers, on two builds of a project with Python and C in which every case has one cause."""

import shutil
import subprocess
import sys

import pytest

from pixtrack.asvlink.builds import Builds
from pixtrack.asvlink.project import Project
from pixtrack.explain import py_spy
from pixtrack.explain.explainer import Explainer, Timing, load_note
from pixtrack.explain.samples import Samples
from pixtrack.model.case import cases_of
from pixtrack.model.explanation import Explanation
from pixtrack.paired import discovery
from pixtrack.report.explain import findings
from tests.pixtrack.support.toy import INSTALL, Toy
from tests.tools import lacking

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="elsewhere py-spy needs root, and there is no perf")

LIBRARY = """\
import ctypes, json, pathlib

native = ctypes.CDLL(str(pathlib.Path(__file__).with_name("libtoy.so")))


def count():
    for _ in range(5_000):
        pass


def prepare():
    sum(range({terms}))


class Report:
    def write(self):
        return json.dumps([0.1] * {floats})
"""

NATIVE = """\
#include <pthread.h>
#include <time.h>
static volatile long sink;

static long microseconds(void);

/* These two work for a set CPU time, so that no machine is too fast or too slow for them. */
static void grown(void) {
    for (long end = microseconds() + %d; microseconds() < end;)
        for (int i = 0; i < 20000; ++i) sink -= i;
}

static void steady(void) {
    for (long end = microseconds() + 200; microseconds() < end;)
        for (int i = 0; i < 20000; ++i) sink += i;
}

static long microseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

void counted(void) {
    for (int i = 0; i < %d; ++i) sink += i;
}

static void* work(void* unused) {
    grown();
    return 0;
}

void here(void) {
    steady();
    grown();
}

void in_thread(void) {
    pthread_t thread;
    steady();
    pthread_create(&thread, 0, work, 0);
    pthread_join(thread, 0);
}
"""

COMPILE = """
import subprocess
target = sysconfig.get_path("purelib") + "/libtoy.so"
subprocess.run(["cc", "-O2", "-g", "-shared", "-fPIC", "-pthread", "native.c", "-o", target], check=True)
"""

SUITE = """
import toy

class Python:
    def setup(self): toy.prepare()
    def time_it(self):
        toy.count()
        toy.Report().write()

def time_native(): toy.native.here()
def time_counted(): toy.native.counted()
def time_thread(): toy.native.in_thread()

def time_cold(): toy.count()
time_cold.repeat, time_cold.number, time_cold.warmup_time = 1, 1, 0
"""


@pytest.fixture(scope="module")
def built(tmp_path_factory, env_dir):
    """The explainer, and the cases by name."""
    folder = tmp_path_factory.mktemp("explain")
    toy = Toy(folder, env_dir)
    toy.write("install.py", INSTALL + COMPILE)
    toy.write("benchmarks/suite.py", SUITE)
    commits = []
    for terms, floats, steps in (0, 10, (0, 101_000)), (50_000, 10_000, (1800, 2_100_000)):
        toy.write("native.c", NATIVE % steps)
        commits.append(toy.commit("change", LIBRARY.format(terms=terms, floats=floats)))
    project = Project.load(toy.root / "asv.conf.json")
    base, head = map(Builds(project, project.environments([])[0], folder).side, commits)
    cases = {case.name.removeprefix("suite."): case for case in cases_of(discovery.benchmarks(head))}
    return Explainer(project, base, head, tuple(commits)), cases


@pytest.fixture
def explain(built):
    """With one pair, and a timing of about the right size."""
    explainer, cases = built
    return lambda name: explainer.explain(cases[name], Timing(0.0002, 10, 9.9, 10.1), budget=1)


@pytest.fixture(scope="module")
def perf(tmp_path_factory):
    if not shutil.which("perf"):
        lacking("perf is not installed (Debian: apt install linux-perf)")
    probe = ["perf", "record", "-e", "cpu-clock", "-N", "-B", "--no-bpf-event", "true"]
    if subprocess.run(probe, cwd=tmp_path_factory.mktemp("perf"), capture_output=True).returncode:
        pytest.skip("this machine does not let perf run")


def first(explanation):
    function = explanation.functions[0]
    return function.function, function.file, function.line, function.changed


def test_time_in_a_dependency_counts_for_its_caller_and_setup_for_nothing(explain):
    explanation = explain("Python.time_it")
    assert (first(explanation), explanation.functions[0].callee) == (("Report.write", "toy.py", 16, True), "dumps")
    functions = {function.function: function for function in explanation.functions}
    assert not functions["count"].changed
    # On a busy machine py-spy does not pause the process, and may read a stray stack while it changes.
    assert "prepare" not in functions or functions["prepare"].head < 0.02 * 0.002
    assert sum(function.head for function in explanation.functions) == pytest.approx(0.002)


@pytest.mark.parametrize("name", ["time_native", "time_thread"])
def test_an_inlined_c_function_is_found_on_any_thread(explain, perf, name):
    explanation = explain(name)
    assert first(explanation) == ("grown", "native.c", 8, True)
    assert [note for note in explanation.notes if "busy" not in note] == []
    assert explanation.profilers == ("py-spy", "perf")


def test_without_perf_the_main_threads_native_code_is_still_seen(explain, monkeypatch):
    which = shutil.which
    monkeypatch.setattr(shutil, "which", lambda name, **more: None if name == "perf" else which(name, **more))
    explanation = explain("time_native")
    assert first(explanation) == ("grown", "native.c", 8, True)
    assert explanation.notes[0].endswith("were not sampled, because perf could not run: it is not installed.")


def test_where_py_spy_is_refused_python_frames_remain(explain, monkeypatch, tmp_path):
    refusing = tmp_path / "py-spy"
    refusing.write_text("#!/bin/sh\necho 'Error: Permission Denied' >&2\nexit 1\n")
    refusing.chmod(0o755)
    monkeypatch.setattr(py_spy.sysconfig, "get_path", lambda name: str(tmp_path))
    explanation = explain("Python.time_it")
    assert first(explanation) == ("Report.write", "toy.py", 16, True)
    assert "Python frames were sampled, because py-spy could not run: Permission Denied." in explanation.notes[0]
    assert findings(explanation)[-1].endswith("by a timer signal.")


def test_a_case_that_times_a_first_call_says_why_it_has_no_profile(explain):
    explanation = explain("time_cold")
    assert (explanation.functions, "cannot be called over and over" in explanation.notes[0]) == ((), True)


def test_callgrind_counts_the_instructions_of_one_call(built):
    if not shutil.which("valgrind"):
        lacking("valgrind is not installed")
    explainer, cases = built
    counts = explainer.with_instructions(cases["time_counted"], Explanation("native", {}))
    # A step of the loop takes the same few instructions, and the call through ctypes a few thousand.
    assert counts.instructions, counts.notes
    assert 3 < counts.instructions.base / 101_000 < 10
    assert counts.instructions.head / counts.instructions.base == pytest.approx(2_100_000 / 101_000, rel=0.2)


def test_a_wait_for_the_cpu_is_named():
    (note,) = load_note([Samples(seconds=2, waited=1.5), Samples(seconds=2, waited=0.9)])
    assert ("waited for a CPU for 60%" in note, load_note([Samples(seconds=2, waited=0.1)])) == (True, [])
