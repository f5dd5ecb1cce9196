"""Suites that pass under `asv run`, and lean on something that a paired measurement does otherwise."""

import ast
import hashlib
import os
import sys
from pathlib import Path

import pytest
from virtualenv.discovery.builtin import get_interpreter

from pixtrack import workers
from pixtrack.errors import TrackerError
from pixtrack.model.side import Side
from pixtrack.paired import discovery
from pixtrack.paired.process import OLDEST_PYTHON


def values(trials):
    return {name: trial.head.values for name, trial in trials.items()}


@pytest.mark.parametrize("line", ["from importlib.metadata import version", "from asv_runner import util as version"])
def test_an_imported_name_is_no_version(tmp_path, line):
    suite = tmp_path / "benchmarks"
    suite.mkdir()
    (suite / "__init__.py").write_text(f"{line}\ndef track_a(): return 1\ndef track_b(): return 1\ntrack_b.version = 7")
    found = discovery.benchmarks(Side(Path(sys.executable), dict(os.environ), suite, tmp_path, None, 60))
    assert [each["version"] for each in found] == [hashlib.sha256(b"def track_a(): return 1").hexdigest(), "7"]


def test_parameters_whose_repr_varies_have_steady_keys(measure):
    source = """
        import functools, os, pathlib, pympler, sys
        def double(x): return 2 * x
        PARAMS = [
            functools.partial(double, 1), {"b", "c", "a"}, frozenset([None, "x"]), [{"q", "p"}], pympler,
            pathlib.Path(sys.prefix, "data"), os.urandom(8), (lambda: 1,), (lambda: 2,),
            {10, 9, 200}, "{'b', 'a'} at 0x10", double,
        ]
        def track_which(value): return PARAMS.index(value)
        track_which.params = [PARAMS]
        def track_unordered(word): return len(word)
        track_unordered.params = {"a", "bb", "ccc"}
    """
    keys = ["functools.partial(<function double>, 1)", "{'a', 'b', 'c'}", "frozenset({'x', None})", "[{'p', 'q'}]"]
    keys += ["<module 'pympler'>", "PosixPath('{env_dir}/data')", "<bytes #6>"]
    keys += ["(<function <lambda>>,) (0)", "(<function <lambda>>,) (1)"]
    keys += [repr({10, 9, 200}), repr("{'b', 'a'} at 0x10"), "<function double>"]  # These are asv's.
    expected = {f"track_which({key})": [index] for index, key in enumerate(keys)}
    assert values(measure(source)) == expected | {f"track_unordered({w!r})": [len(w)] for w in ("a", "bb", "ccc")}


def test_a_parameter_that_one_build_lacks_is_not_paired_with_another(measure):
    source = """
        import os
        def track_backend(name): return 1
        track_backend.params = [os.environ["SIDE"]]
    """
    assert "has no case" in measure(source, problems=True)["track_backend('head')"].base.problem.text


def test_each_process_has_a_fresh_folder_with_the_files_of_setup_cache(measure):
    source = """
        import os, pathlib
        def track_files():
            os.mkdir("made")
            return len(os.listdir())
        class Cached:
            def setup_cache(self):
                os.mkdir("data")
                pathlib.Path("data/file").write_text("5")
            def setup(self): os.mkdir("data/made")
            def track_read(self): return int(pathlib.Path("data/file").read_text())
    """
    assert values(measure(source, rounds=2)) == {"track_files": [1, 1], "Cached.track_read": [5, 5]}


def test_samples_count_by_their_median(measure):
    source = 'def track_sampled(): return {"samples": [9, 1, 2, 4], "number": 1}'
    assert values(measure(source)) == {"track_sampled": [3]}


PYTHON_POOL = """
import concurrent.futures
pool = concurrent.futures.ThreadPoolExecutor(1)
pool.submit(int).result()
def track_it(): return pool.submit(abs, -3).result()
"""
NATIVE_THREAD = """
import ctypes, os
libc = ctypes.CDLL(None)
libc.pthread_create(ctypes.byref(ctypes.c_ulong()), None, libc.pause, None)
def track_it(): return 1 + len(os.listdir("/proc/self/task"))
"""
FILE = """
import os
open("made", "w").close()
def track_it(): return 3 * os.path.exists("made")
"""


@pytest.mark.parametrize(
    ("source", "launch_method"),
    [
        (PYTHON_POOL, None),
        (PYTHON_POOL, "forkserver"),
        pytest.param(NATIVE_THREAD, None, marks=pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")),
        (FILE, None),
    ],
    ids=["pool", "pool under forkserver", "native thread", "file"],
)
def test_what_a_suite_makes_when_imported_is_there_when_it_runs(measure, source, launch_method):
    assert values(measure(source, rounds=2, launch_method=launch_method)) == {"track_it": [3, 3]}


def test_a_benchmark_that_asks_for_a_cold_call_gets_one(measure):
    trial = measure("""
        import os
        now, cost = 0, 200 if os.environ["SIDE"] == "head" else 100
        def time_first():
            global now, cost
            now, cost = now + cost, 1
        time_first.number, time_first.repeat, time_first.warmup_time, time_first.timer = 1, 1, 0, lambda: now
    """)["time_first"]
    assert (trial.base.values, trial.head.values, trial.typical) == ([100], [200], [pytest.approx(0.693, abs=0.001)])


def test_a_case_that_cannot_be_paired_is_run_as_asv_runs_it(measure):
    source = """
        import os
        now, items = 0, [7, 7, 7]
        def time_three_calls():
            global now
            now += items.pop()
        time_three_calls.number, time_three_calls.repeat, time_three_calls.warmup_time = 1, 3, 0
        time_three_calls.timer = lambda: now
        class FixedPath:
            number, repeat, warmup_time = 1, 2, 0
            def setup(self): os.mkdir(os.environ["LOG"])
            def teardown(self): os.rmdir(os.environ["LOG"])
            def time_it(self): pass
    """
    trials = measure(source, rounds=2)
    assert trials["time_three_calls"].head.values == [7, 7]
    assert len(trials["FixedPath.time_it"].typical) == 2


def test_timeouts_are_as_generous_as_asvs(measure):
    source = """
        import time
        class Shared:
            def setup_cache(self): time.sleep(0.05)
            def track_brief(self): return 1
            track_brief.timeout = 0.01
            def track_patient(self): return 2
    """
    trials = measure(source, problems=True)  # The brief one may well run out of its own time.
    assert trials["Shared.track_patient"].head.values == [2]
    assert trials["Shared.track_brief"].case.benchmark["setup_cache_timeout"] == 60


def test_two_names_for_one_benchmark_make_one(tmp_path):
    suite = tmp_path / "benchmarks"
    suite.mkdir()
    (suite / "__init__.py").write_text("def track_a(): return 1\ntrack_b = track_a")
    found = discovery.benchmarks(Side(Path(sys.executable), dict(os.environ), suite, tmp_path, None, 60))
    assert [each["name"] for each in found] == ["track_a"]


@pytest.mark.parametrize("message", ["'x' * 3_000_000", "'line\\n' * 600_000"])
def test_a_long_error_keeps_its_start(measure, message):
    text = measure(f"def track_it(): raise ValueError({message})", problems=True)["track_it"].head.problem.text
    assert "ValueError: " in text
    assert text.endswith("more characters]")
    assert len(text) < 3000


def test_the_workers_use_no_newer_syntax_than_the_oldest_python_has():
    for path in Path(workers.__file__).parent.glob("[!_]*.py"):
        assert ast.parse(path.read_text(), feature_version=OLDEST_PYTHON).body


def installed(version):
    found = get_interpreter(version, list(map(str, Path.home().glob(f".pyenv/versions/{version}.*/bin/python"))))
    return Path(found.executable) if found else pytest.skip(f"there is no Python {version}")


def test_python_3_8_can_be_measured(measure):
    source = """
        import sys
        def track_minor(option): return sys.version_info[1]
        track_minor.params = [{"b", "a"}]
        def time_nothing(): pass
    """
    assert measure(source, python=installed("3.8"))["track_minor({'a', 'b'})"].head.values == [8]


def test_an_older_python_is_refused_by_name(measure):
    with pytest.raises(TrackerError, match=r"is Python 3\.6\.\d+, and measuring needs Python 3\.7 or later"):
        measure("", python=installed("3.6"))
