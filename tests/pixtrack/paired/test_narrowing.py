"""Discovery does no work twice, and none for the modules that --bench rules out."""

import os
import sys
from pathlib import Path

import pytest

from pixtrack.model.case import cases_of
from pixtrack.model.side import PYTEST_VARIABLE, Side
from pixtrack.paired import discovery
from pixtrack.paired.narrowing import SuiteSource
from tests.pixtrack.support.repo import Repo

SUITE = {
    "__init__.py": "",
    "base.py": "class Base:\n    def time_shared(self): pass",
    "lists.py": "def time_sort(): pass\ndef time_copy(): pass",
    "kinds.py": "ORDERS = ['sorted', 'random']",
    "trees.py": "from . import (\n    kinds,\n)\nclass Tree:\n    params = kinds.ORDERS\n    def time_walk(self, _): 0",
    "nested/__init__.py": "",
    "nested/heir.py": "from ..base import Base\nclass Heir(Base): pass",
}
NOTE = "import os; print(__name__, file=open(os.environ['LOG'], 'a'), flush=True)\n"


@pytest.fixture
def side(tmp_path):
    """Makes a side for these files, as a new command would."""

    def side(files=(), **variables):
        Repo(tmp_path / "repo/suite").write(dict(files))
        (tmp_path / "repo/.git").mkdir(exist_ok=True)
        (tmp_path / "scratch").mkdir(exist_ok=True)
        (tmp_path / "log").write_text("")
        environ = os.environ | {"LOG": os.devnull} | variables
        python, suite = Path(sys.executable), tmp_path / "repo/suite"
        return Side(python, environ, suite, tmp_path / "scratch", None, 60, cache=tmp_path / "cache")

    return side


@pytest.fixture
def processes(monkeypatch):
    """Grows by one for each that discovery starts."""
    started, worker = [], discovery.Worker
    monkeypatch.setattr(discovery, "Worker", lambda *args, **kwargs: started.append(1) or worker(*args, **kwargs))
    return started


@pytest.mark.parametrize(
    ("patterns", "kept"),
    [
        (["time_copy"], "lists"),
        (["^lists\\.time_copy$"], "lists"),
        (["Heir.time_shared"], "heir"),
        (["time_shared"], "base heir"),
        (["time_walk\\('random'\\)"], "trees"),
        (["time_copy|time_walk"], "lists trees"),
        (["time_(copy|walk)"], "lists trees"),
        (["(?i)TIME_COPY|TIME_WALK"], "lists trees"),
        (["sort"], "kinds lists trees"),  # also a parameter, which comes from another module
        (["time_.*sort"], "lists trees"),
        (["random"], None),
        (["time_copy", "float16"], None),  # which may come from a library
        (["(time_copy|Tree.*random)"], None),
        ([], None),
    ],
)
def test_a_module_is_left_out_only_if_no_case_of_its_can_match(side, patterns, kept):
    every = {"base", "heir", "kinds", "lists", "trees"}
    left_out = {path.stem for path in SuiteSource(side(SUITE)).left_out(patterns)}
    assert every - left_out == (set(kept.split()) if kept else every)


def test_a_module_that_is_not_chosen_is_not_imported(side):
    found = discovery.benchmarks(side(SUITE | {"slow.py": "raise SystemExit"}), patterns=["time_walk"])
    assert [str(case) for case in cases_of(found)] == [
        "trees.Tree.time_walk('sorted')",
        "trees.Tree.time_walk('random')",
    ]


def test_everything_is_imported_if_the_source_misleads(side):
    files = SUITE | {"decoy.py": "time_made = 1", "made.py": "def f(): pass\nf.benchmark_name = 'time_' + 'made'"}
    assert "time_made" in [each["name"] for each in discovery.benchmarks(side(files), patterns=["time_made"])]


def test_ordinary_tests_beside_the_benchmarks_are_not_collected(side):
    files = {"test_speed.py": "def test_it(benchmark): pass", "test_logic.py": "raise SystemExit"}
    found = discovery.benchmarks(side(files, **{PYTEST_VARIABLE: "1", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}))
    assert [each["name"] for each in found] == ["suite.test_speed.test_it"]


@pytest.mark.parametrize(("is_slow", "again"), [(False, ["suite.computed", "suite.plain"]), (True, ["suite.computed"])])
def test_only_a_module_whose_parameters_may_vary_is_imported_again(side, tmp_path, monkeypatch, is_slow, again):
    monkeypatch.setattr(discovery, "_SLOW_SECONDS", 0 if is_slow else float("inf"))
    params = {"bare": "[]", "computed": "[2**10]", "plain": "['a', 1]"}
    files = {f"{name}.py": f"{NOTE}def time_it(*_): pass\ntime_it.params = {each}" for name, each in params.items()}
    discovery.benchmarks(side(files | {"__init__.py": ""}, LOG=str(tmp_path / "log")))
    assert (tmp_path / "log").read_text().split()[len(params) :] == again


def test_a_later_command_imports_nothing_until_something_that_was_read_changes(side, tmp_path, processes):
    (data := tmp_path / "data").mkdir()
    source = f"import colorsys, os\ndef f(): pass\nf.benchmark_name = 'time_' + os.listdir({str(data)!r})[0]"

    def names(side):
        return sorted(each["name"] for each in discovery.benchmarks(side)), len(processes)

    (data / "a").touch()
    assert names(side({"__init__.py": source})) == (["time_a"], 1)
    assert (names(later := side()), "colorsys" in later.imports) == ((["time_a"], 1), True)
    os.utime((data / "a").rename(data / "b").parent, (0, 0))
    assert names(side()) == (["time_b"], 2)
    assert names(side({"more.py": "def time_c(): pass"})) == (["more.time_c", "time_b"], 3)
    assert names(side(MODE="other"))[1] == 4
