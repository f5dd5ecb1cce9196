import json
from pathlib import PurePath

import pytest

from pixtrack.asvlink.results import read_benchmarks, read_folder
from pixtrack.asvlink.store import save_benchmarks
from pixtrack.cli import main
from pixtrack.commands import registry
from pixtrack.environments.dependencies import Declared
from pixtrack.errors import TrackerError
from tests.pixtrack.support.packages import package_files
from tests.pixtrack.support.repo import Repo
from tests.pixtrack.support.toy import Toy

PYPROJECT = """
[project]
name = "My_Lib"
[project.optional-dependencies]
fast = ["numpy>=2", "my-lib[tests]"]
tests = ["my-lib[fast]", "hypothesis"]
docs = ["sphinx"]
[dependency-groups]
base = ["anyio"]
bench = ["pyperf<3", {include-group = "base"}]
lint = ["ruff"]
"""

LIBRARY = "now = 0\ndef work():\n    global now\n    now += 2\n"
TESTS = """
import pytest, toy

@pytest.mark.benchmark(timer=lambda: toy.now)
def test_work(benchmark):
    benchmark(toy.work)
"""


@pytest.fixture
def repo(tmp_path):
    return Repo.create(tmp_path / "repo")


def requirements(folder):
    declared = Declared(folder)
    return declared.requirements(declared.groups_for_tests, ["tests"])


def project_of(*arguments):
    return registry.parse(["run", *map(str, arguments)])[1].project()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_the_groups_and_extras_for_tests_are_installed_but_never_the_project_itself(repo, encoding):
    (repo.root / "pyproject.toml").write_text(PYPROJECT, encoding=encoding, newline="\r\n")
    assert requirements(repo.root) == ["anyio", "hypothesis", "numpy>=2", "pyperf<3"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[project", "is not valid TOML"),
        ("[dependency-groups]\ntest = 'pytest'", '"dependency-groups"."test" in'),
        ("[dependency-groups]\ntest = [{include-group = 'gone'}]", "gone"),
        ("[project.optional-dependencies]\ntest = ['--index-url x']", '"optional-dependencies"."test"'),
    ],
)
def test_a_slip_in_pyproject_is_named(repo, text, message):
    repo.write({"pyproject.toml": text})
    with pytest.raises(TrackerError, match=message):
        requirements(repo.root)


def test_a_project_in_a_subfolder_needs_no_configuration(repo):
    repo.commit({"python/pyproject.toml": PYPROJECT, "python/tests/test_a.py": ""})
    project = project_of("--repo", repo.root, "--pytest", "python/tests")
    assert (project.conf.project, project.conf.repo_subdir, project.repo_dir) == ("My_Lib", "python", repo.root)
    assert (project.results_dir, project.pytest) == (repo.root / "python/.asv/results", PurePath("python/tests"))


@pytest.mark.parametrize("matrix", [{"numpy": ""}, {"req": {"numpy": ""}}])
def test_a_configuration_can_name_the_tests_and_their_packages(repo, matrix):
    config = {"version": 1, "repo": ".", "environment_type": "virtualenv", "matrix": matrix}
    repo.commit({"asv.conf.json": json.dumps(config | {"pixtrack": {"pytest": "tests"}}), "tests/test_a.py": ""})
    project = project_of("--repo", repo.root)
    assert project.benchmark_dir == repo.root / "tests"
    assert [env.requirements for env in project.environments([])] == [{"numpy": "", "pytest": ""}]


@pytest.mark.parametrize(
    ("path", "message"), [("tests/test_a.py::test_it", "add --bench"), ("tests", "no pyproject.toml or setup.py")]
)
def test_a_path_that_cannot_be_measured_is_refused(repo, capsys, path, message):
    repo.commit({"tests/test_a.py": ""})
    assert main(["gate", "--pytest", str(repo.root / path)]) == 2
    assert message in capsys.readouterr().err


def test_a_run_replaces_only_its_own_suite_in_the_list_of_benchmarks(tmp_path):
    def save(name, file=None, tests=None):
        benchmark = {"name": name, "params": [], "param_names": []} | ({"pytest": file} if file else {})
        save_benchmarks(tmp_path, [benchmark], tests and PurePath(tests))
        return sorted(read_benchmarks(tmp_path))

    save("time_old")
    save("a.test_old", "a/test_a.py", "a")
    assert save("b.test", "b/test_b.py", "b/test_b.py") == ["a.test_old", "b.test", "time_old"]
    assert save("a.test_new", "a/test_a.py", "a") == ["a.test_new", "b.test", "time_old"]
    assert save("time_new") == ["a.test_new", "b.test", "time_new"]


def test_a_project_with_only_pytest_gets_a_history_and_a_site(tmp_path):
    toy = Toy(tmp_path, tmp_path / "unused")
    (toy.root / "asv.conf.json").unlink()
    for name, text in package_files().items():
        toy.write(name, text)
    toy.write("tests/__init__.py", "")
    toy.write("tests/test_toy.py", TESTS)
    toy.commit("First", LIBRARY)
    assert "serve --pytest tests" in toy.run("pixtrack", "run", "--pytest", "tests")
    assert "tests.test_toy.test_work" in (toy.root / ".asv/html/index.json").read_text()
    (stored,) = read_folder(toy.root / ".asv/results").files
    assert [result.value for result in stored.results.values()] == [2]
    assert toy.git("status", "--porcelain") == ""
