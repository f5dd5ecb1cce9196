"""What is left out, what is said of the rest, and which traces are kept."""

import pytest

from pixtrack.model.case import cases_of
from pixtrack.paired import discovery
from pixtrack.reach.selection import unreached
from tests.pixtrack.reach.support import COMMITS, build, selection, write

LIBRARY = """
class Parser:
    def __init__(self): pass
    def parse(self): return {}
class Printer:
    def __init__(self): pass
    def show(self): return {}
def unused(): return {}
"""
SUITE = """
import lib
def time_parse(): lib.Parser().parse()
def time_show(): lib.Printer().show()
"""


@pytest.fixture
def side(tmp_path):
    write(tmp_path / "benchmarks", {"__init__.py": SUITE})
    return lambda role, *values, more="": build(tmp_path, role, {"lib.py": LIBRARY.format(*values) + more})


def test_comments_docstrings_and_a_version_that_names_the_commit_are_no_difference(tmp_path):
    def files(role, number, comment):
        version = f"1.1.dev{number}+g{COMMITS[role][:9]}"
        return {
            "lib.py": f'"""{role}"""\n{comment}def f():\n    """{role}"""\n    return ( 1 )',
            "lib.pyi": role,
            "_version.py": f"version = '{version}'\nparts = (1, 1, 'dev{number}', 'g{COMMITS[role][:9]}')",
            f"lib-{version}.dist-info/METADATA": f"Name: lib\nVersion: {version}\n\n{role}'s README",
            f"lib-{version}.dist-info/RECORD": role,
        }

    write(tmp_path / "benchmarks", {"__init__.py": "def time_it(): pass"})
    sides = build(tmp_path, "base", files("base", 9, "")), build(tmp_path, "head", files("head", 10, "# New\n\n"))
    _, unreached, traced, found = selection(*sides)
    assert (unreached, traced, *found.unreached.values()) == ({"time_it"}, 0, "the two builds do not differ")


def test_a_case_is_told_the_changed_functions_that_it_runs_and_the_others_are_named(side):
    _, unreached, _, found = selection(side("base", 1, 1, 1), side("head", 2, 1, 2, more="def added(): pass"))
    assert unreached == {"time_show"}
    assert {str(case): names for case, names in found.runs.items() if names} == {"time_parse": ["lib.Parser.parse"]}
    assert found.never_run == ["lib.added", "lib.unused"]


def test_a_later_gate_traces_only_what_the_kept_traces_no_longer_cover(side, tmp_path):
    base, head = side("base", 1, 1, 1), side("head", 2, 1, 1)
    assert selection(base, head)[1:3] == ({"time_show"}, 2)
    assert selection(base, head)[1:3] == ({"time_show"}, 0)
    assert selection(base, side("next", 1, 2, 1))[1:3] == ({"time_parse"}, 1)
    write(tmp_path / "benchmarks", {"__init__.py": SUITE.replace("Printer().show", "Parser().parse")})
    assert selection(base, head)[1:3] == (set(), 2)
    base.environ["MODE"] = "other"
    assert selection(base, head)[2] == 2


def test_an_environment_that_pixtrack_has_not_built_is_measured_whole(side):
    base, head = side("base", 1, 1, 1), side("head", 1, 1, 1)
    del base.environ["ASV_ENV_DIR"]
    assert selection(base, head)[1] == set()


@pytest.mark.parametrize(("version", "unreached"), [("1.1.dev71", {"time_it"}), ("1.2.dev70", set())])
def test_a_count_of_commits_in_a_version_is_no_difference(tmp_path, version, unreached):
    def files(text):
        return {f"lib-{text}.dist-info/METADATA": f"Version: {text}", "lib/_version.py": f"version = {text!r}"}

    write(tmp_path / "benchmarks", {"__init__.py": "import lib._version\ndef time_it(): pass"})
    base, head = build(tmp_path, "base", files("1.1.dev70")), build(tmp_path, "head", files(version))
    assert selection(base, head)[1] == unreached


def test_a_function_added_to_a_module_that_no_case_imports_reaches_none(tmp_path):
    write(tmp_path / "benchmarks", {"__init__.py": "def time_it(): getattr(int, 'real')"})
    base, head = build(tmp_path, "base", {"tests.py": ""}), build(tmp_path, "head", {"tests.py": "def test(): pass"})
    assert selection(base, head)[1] == {"time_it"}


def test_a_packages_own_tests_and_their_data_reach_no_case(tmp_path):
    write(tmp_path / "benchmarks", {"__init__.py": "import lib\ndef time_it(): lib.check()"})
    library = "import ctypes\ndef check(): ctypes.CDLL(None).getpid(), 'the tests say it exists'"
    base, head = (
        build(
            tmp_path,
            role,
            {
                "lib/__init__.py": library,
                "lib/tests/__init__.py": "",
                "lib/tests/test_it.py": f"def check(): return {role!r}",
                "lib/tests/pictures/expected.png": role,
                f"lib/tests/test_{role}.py": "",
            },
        )
        for role in ("base", "head")
    )
    assert selection(base, head)[1] == {"time_it"}


def test_a_new_private_function_reaches_no_code_that_looks_into_other_things(tmp_path):
    write(
        tmp_path / "benchmarks", {"__init__.py": "import lib, shapes\ndef time_it(): lib.look('real'), shapes.area()"}
    )
    files = {"lib.py": "def look(name): getattr(int, name)", "shapes.py": "def area(): hasattr(int, 'real')\n"}
    base = build(tmp_path, "base", files)
    head = build(tmp_path, "head", files | {"shapes.py": files["shapes.py"] + "def _side(): pass"})
    assert selection(base, head)[1] == {"time_it"}


def test_a_history_traces_one_case_of_a_module_whose_imports_reach_the_change(side):
    base, head, visits = side("base", 1, 1, 1), side("head", 1, 1, 1, more="N = 1"), []
    assert unreached(base, head, cases_of(discovery.benchmarks(head)), visits.append) == []
    assert len(visits) == 1


def test_a_history_traces_a_reached_case_only_when_the_next_change_needs_it(side):
    base, head, last = side("base", 1, 1, 1), side("head", 2, 1, 1), side("next", 2, 1, 2)
    (parse, show), visits = cases_of(discovery.benchmarks(base)), []
    assert (unreached(base, head, [parse, show], visits.append), len(visits)) == ([show], 2)
    assert (unreached(head, last, [parse, show], visits.append), len(visits)) == ([parse, show], 3)
