"""pytest tests under the real engine. A build is a folder with a package `lib`, whose calls cost made-up time."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from pixtrack.errors import TrackerError
from pixtrack.model.case import cases_of
from pixtrack.model.side import PYTEST_VARIABLE, Side
from pixtrack.paired import discovery
from pixtrack.paired.engine import Rounds
from pixtrack.paired.trial import Trial

LIBRARY = """
import os
COST, MODE, now = {cost}, os.environ.get("MODE"), 0
def clock(): return now
def work(times=1):
    global now
    now += COST * times
    return times
"""
HEADER = "import pytest, lib\npytestmark = pytest.mark.benchmark(timer=lib.clock)\n"
SIMPLE = HEADER + "def test_it(benchmark): benchmark(lib.work)\n"


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(textwrap.dedent(text))


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    """Variables under which pytest has bytecode. Compiling it in every process would be most of a test's time."""
    folder = tmp_path_factory.mktemp("bytecode")
    variables = {
        "PYTHONPYCACHEPREFIX": str(folder),
        "PYTHONDONTWRITEBYTECODE": "",
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    }
    script = "import asv_runner.discovery, pytest, statistics, ctypes; pytest.main(['--assert=plain'])"
    subprocess.run([sys.executable, "-c", script], cwd=folder, env=os.environ | variables, check=True)
    return os.environ | variables


@pytest.fixture
def side(tmp_path, compiled):
    def side(cost, path="tests"):
        folder = tmp_path / f"side{cost}"
        write(folder, {"site-packages/lib/__init__.py": LIBRARY.format(cost=cost)})
        environ = compiled | {"PYTHONPATH": str(folder / "site-packages"), PYTEST_VARIABLE: "1"}
        return Side(Path(sys.executable), environ, tmp_path / "repo" / path, folder, None, 60)

    write(tmp_path / "repo", {".git/HEAD": "", "lib/__init__.py": LIBRARY.format(cost=1000)})
    return side


@pytest.fixture
def measure(tmp_path, side):
    """Each case's time on the base and on the head, or what stopped it on the head."""

    def measure(files, path="tests"):
        write(tmp_path / "repo", files)
        base, head = side(2, path), side(3, path)
        trials = [Trial(case) for case in cases_of(discovery.benchmarks(head))]
        with Rounds(base, head, lambda trial: None) as rounds:
            rounds.add_pairs(trials)
        return {str(t.case): t.head.problem or (*t.base.values, *t.head.values) for t in trials}

    return measure


def test_fixtures_parameters_and_classes_work_and_other_tests_are_no_cases(measure):
    source = """
        @pytest.fixture(params=[1, 10])
        def size(request):
            lib.work(500)
            yield request.param
        def test_sized(benchmark, size):
            assert benchmark(lib.work, times=size) == size
        class TestGroup:
            @pytest.mark.parametrize(("a", "b"), [(1, 2), pytest.param(2, 3, id="large")])
            def test_sum(self, benchmark, a, b):
                with open("data/unit.txt") as file:
                    benchmark(lambda: lib.work((a + b) * int(file.seek(0) or file.read())))
        def test_whole(): lib.work(7)
    """
    files = {
        "tests/v1.0/test_a.py": HEADER + textwrap.dedent(source),
        "tests/test_plain.py": "def test_plain(): assert False",
        "data/unit.txt": "1",
        "pytest.ini": "[pytest]\naddopts = --benchmark-skip --cov\nfilterwarnings = error\n",
    }
    assert measure(files) == {
        "tests.v1.0.test_a.test_sized('1')": (2, 3),
        "tests.v1.0.test_a.test_sized('10')": (20, 30),
        "tests.v1.0.test_a.TestGroup.test_sum('1-2')": (6, 9),
        "tests.v1.0.test_a.TestGroup.test_sum('large')": (10, 15),
        "tests.v1.0.test_a.test_whole": (14, 21),
    }


def test_pedantic_sets_up_every_call_untimed_and_a_single_round_is_a_single_call(measure):
    source = """
        def test_fresh(benchmark):
            def setup():
                lib.work(500)
                return ([4],), {}
            def teardown(items): lib.work(500)
            call = lambda items: lib.work(items.pop())
            assert benchmark.pedantic(call, setup=setup, teardown=teardown, rounds=50) == 4
        def test_once(benchmark):
            items = [5, 100]
            benchmark.pedantic(lambda: lib.work(items.pop()), warmup_rounds=1)
    """
    found = measure({"tests/test_a.py": HEADER + textwrap.dedent(source)}, "tests/test_a.py")
    assert found == {"tests.test_a.test_fresh": (8, 12), "tests.test_a.test_once": (10, 15)}


def test_skips_and_wrong_answers_are_told_apart(measure):
    source = """
        @pytest.mark.skip(reason="not today")
        def test_skipped(benchmark): benchmark(lib.work)
        def test_unused(benchmark): pass
        def test_wrong(benchmark):
            benchmark(lib.work)
            assert lib.COST == 2
    """
    found = measure({"tests/test_a.py": HEADER + textwrap.dedent(source)})
    assert [problem.skipped for problem in found.values()] == [True, True, False]
    assert found["tests.test_a.test_skipped"].text == "not today"
    assert "assert lib.COST == 2" in found["tests.test_a.test_wrong"].text


@pytest.mark.parametrize(
    ("files", "path"),
    [
        ({"tests/__init__.py": "", "tests/helper.py": "", "tests/test_a.py": "from . import helper\n" + SIMPLE}, "."),
        ({"tests/test_a.py": SIMPLE, "pytest.ini": "[pytest]\npythonpath = ."}, "tests"),
        ({"lib/tests/__init__.py": "", "lib/conftest.py": "", "lib/tests/test_a.py": SIMPLE}, "lib"),
    ],
    ids=["a package beside the source", "pythonpath", "inside the library"],
)
def test_the_build_is_measured_and_not_the_source_beside_the_tests(measure, files, path):
    assert list(measure(files, path).values()) == [(2, 3)]


def test_source_that_no_build_installs_is_refused(measure):
    files = {"conftest.py": "", "loose.py": "", "tests/test_a.py": "import loose\n" + SIMPLE}
    assert "loose.py, not from the build" in measure(files)["tests.test_a.test_it"].text


def test_conftest_can_configure_a_library_before_its_import(measure):
    files = {
        "tests/conftest.py": "import os\nos.environ['MODE'] = 'set'",
        "tests/test_a.py": HEADER + "def test_it(benchmark): benchmark(lib.work, len(lib.MODE))",
    }
    assert measure(files) == {"tests.test_a.test_it": (6, 9)}


def test_a_version_follows_the_function_but_not_its_parameters(tmp_path, side):
    def version(sizes, call):
        mark = f"@pytest.mark.parametrize('n', {sizes})\n"
        write(tmp_path / "repo", {"tests/test_a.py": f"{HEADER}{mark}def test_it(benchmark, n): benchmark({call})"})
        (found,) = discovery.benchmarks(side(2))
        assert (found["param_names"], found["pytest"]) == (["n"], "tests/test_a.py")
        return found["version"]

    assert version([1], "int") == version([1, 2], "int") != version([1], "str")


@pytest.mark.parametrize("file", ["tests/test_a.py", "tests/conftest.py"])
def test_a_suite_that_cannot_be_collected_says_why(tmp_path, side, file):
    write(tmp_path / "repo", {file: f"import absent_module\n{SIMPLE}"})
    with pytest.raises(TrackerError, match="No module named 'absent_module'"):
        discovery.benchmarks(side(2))


def test_a_suite_finds_what_it_expects_of_its_plugin(measure):
    conftest = """
        def pytest_addoption(parser): parser.addoption("--benchmark-skip", action="store_true")
        def pytest_benchmark_update_json(config, benchmarks, output_json): pass
        def pytest_collection_modifyitems(config, items):
            assert config.pluginmanager.hasplugin("benchmark") and config.pluginmanager.hasplugin("codspeed")
            assert config.getoption("--codspeed") and config.getoption("benchmark_only")
            assert not config.getoption("--benchmark-disable") and not config.option.benchmark_skip
    """
    source = """
        pytest.importorskip("pytest_benchmark")
        from pytest_benchmark.fixture import BenchmarkFixture
        from pytest_codspeed import BenchmarkFixture
        @pytest.mark.parametrize("n", [5])
        def test_it(benchmark, n):
            benchmark(lib.work, n)
            assert benchmark.stats.stats.mean == benchmark.stats["max"] == benchmark.stats.get("q3") == n * lib.COST
            assert (benchmark.param, benchmark.params) == ("5", {"n": 5})
    """
    found = measure({"tests/conftest.py": conftest, "tests/test_a.py": HEADER + textwrap.dedent(source)})
    assert found == {"tests.test_a.test_it('5')": (10, 15)}


def test_lazy_calls_do_their_work_and_the_test_gets_their_result(measure):
    source = """
        import asyncio
        async def later(times):
            await asyncio.sleep(0)
            return lib.work(times)
        def items(): yield lib.work(4)
        def test_coroutine(benchmark): assert benchmark(later, 4) == 4
        def test_pedantic(benchmark):
            assert benchmark.pedantic(later, [4]) == 4
            assert benchmark.stats.stats.rounds == 1
        def test_generator(benchmark): assert list(benchmark.pedantic(items, rounds=9)) == [4]
        def test_inside_a_loop(benchmark):
            async def test(): assert await benchmark(later, 4) == 4
            asyncio.run(test())
    """
    assert list(measure({"tests/test_a.py": HEADER + textwrap.dedent(source)}).values()) == [(8, 12)] * 4


def test_modules_that_cannot_run_are_named_and_the_rest_is_found(tmp_path, side):
    files = {
        "tests/test_a.py": SIMPLE,
        "tests/test_b.py": f"import pytest\npytest.skip('no GPU', allow_module_level=True)\n{SIMPLE}",
        "tests/test_c.py": f"import absent_module\n{SIMPLE}",
    }
    write(tmp_path / "repo", files)
    skipped = {}
    assert [each["name"] for each in discovery.benchmarks(side(2), skipped.__setitem__)] == ["tests.test_a.test_it"]
    assert skipped == {"tests.test_b": "no GPU", "tests.test_c": "ModuleNotFoundError: No module named 'absent_module'"}
