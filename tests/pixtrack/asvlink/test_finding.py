import json
import sys

import pytest

from pixtrack.environments import pythons
from pixtrack.errors import TrackerError
from tests.pixtrack.support.packages import output, package_files
from tests.pixtrack.support.repo import Repo

CONFIG = json.dumps({"version": 1, "repo": ".."})


def test_a_config_in_a_subfolder_is_found_from_the_top(packaged):
    packaged.commit({"benchmarks/asv.conf.json": CONFIG, "vendor/other/bench/asv.conf.json": CONFIG})
    project = packaged.project()
    assert (project.config, project.pytest) == (packaged.root / "benchmarks/asv.conf.json", None)
    assert [env.name for env in project.environments([])] == [f"virtualenv-py{pythons.RUNNING}"]
    packaged.write({"more/asv.conf.json": CONFIG})
    with pytest.raises(TrackerError, match="more than one"):
        packaged.project()


@pytest.mark.parametrize(
    ("files", "suite"),
    [
        ({"tests/speed/test_a.py": "async def test_a(\n    x=f(1),\n    benchmark: Fixture,\n): ..."}, "tests/speed"),
        ({"bench/test_a.py": "@pytest.mark.benchmark()\ndef test_a(): ..."}, "bench"),
        ({"bench/a/test_a.py": "def test_a(benchmark): ...", "bench/b/b_test.py": "def test(benchmark): 0"}, "bench"),
        ({"core/pyproject.toml": "", "core/test_a.py": "def test_a(benchmark): ..."}, None),  # another project's
        ({".gitignore": "/build", "build/test_a.py": "def test_a(benchmark): ..."}, None),
        ({"tests/test_a.py": "def test_a(benchmark_data):\n    print(benchmark)"}, None),
    ],
)
def test_with_no_config_the_tests_that_use_the_fixture_are_found(packaged, files, suite):
    packaged.write({"tests/test_speed.py": "def test_logic(): pass", **files})
    if suite:
        assert packaged.project().benchmark_dir == packaged.root / suite
    else:
        with pytest.raises(TrackerError, match="no tests that use the `benchmark` fixture"):
            packaged.project()


@pytest.mark.parametrize("way", ["option", "config", "pytest"])
def test_a_suite_with_a_repository_of_its_own_measures_a_local_clone(packaged, tmp_path, monkeypatch, way):
    commit = packaged.commit(package_files(code="VALUE = 7"))
    suite = Repo.create(tmp_path / "suite")
    config = {"version": 1, "project": "toy", "repo": "https://example.invalid/toy.git"}
    config |= {"pixtrack": {"project": "../a project"}} if way == "config" else {}
    suite.commit(
        {"tests/test_a.py": "def test(benchmark): 0"} if way == "pytest" else {"asv.conf.json": json.dumps(config)}
    )
    monkeypatch.chdir(suite.root)
    builds = packaged.builds(*([] if way == "config" else ["--project", "../a project"]))
    assert (builds.project.root, output(builds.side(commit), "import toy; print(toy.VALUE)")) == (suite.root, "7")


def test_a_clone_that_is_none_is_refused(packaged):
    with pytest.raises(TrackerError, match="gone is none"):
        packaged.project("--project", "gone")


def test_of_several_pythons_one_that_is_installed_is_taken(packaged, tmp_path, monkeypatch):
    """Its shim on the PATH fails, as pyenv's does for a version that is not the chosen one."""
    (shim := tmp_path / "python3.98").write_text("#!/bin/sh\nexit 127")
    shim.chmod(0o755)
    (tmp_path / "versions/3.98.1/bin").mkdir(parents=True)
    (tmp_path / "versions/3.98.1/bin/python").symlink_to(sys.executable)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    monkeypatch.setenv("PYENV_ROOT", str(tmp_path))
    packaged.configure(pythons=["3.97", "3.98", "3.99"])
    assert [env.python for env in packaged.project().environments([])] == ["3.98"]


@pytest.mark.parametrize("listed", [{}, {"pythons": [pythons.RUNNING, "3.20"]}])
def test_a_python_that_the_project_does_not_allow_is_passed_over(packaged, tmp_path, monkeypatch, listed):
    (tmp_path / "python3.20").symlink_to(sys.executable)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    packaged.write(package_files(more='requires-python = ">=3.20"'))
    packaged.configure(**listed)
    assert packaged.project().environment([]).python == "3.20"


@pytest.mark.parametrize(("requires", "is_offered"), [(">=3.8", True), (">=3.99", False)])
def test_only_a_python_that_the_project_allows_is_offered(packaged, requires, is_offered):
    packaged.write(package_files(more=f'requires-python = "{requires}"'))
    packaged.configure(pythons=["3.99"])
    with pytest.raises(TrackerError, match=r"asks for Python 3\.99") as error:
        packaged.project().environments([])
    assert (f"--python {pythons.RUNNING}" in str(error.value)) == is_offered


@pytest.mark.parametrize(("python", "tool"), [(pythons.RUNNING, "conda"), (sys.executable, "virtualenv")])
def test_a_version_goes_to_the_configured_tool_and_an_interpreter_gets_a_virtualenv(packaged, python, tool):
    packaged.configure(environment_type="conda", pythons=["2.7"], include=[{"python": "2.7"}])
    (env,) = packaged.project("--python", python).environments([])
    assert env.name == f"{tool}-py{pythons.RUNNING}"


@pytest.mark.parametrize(("name", "message"), [("gone", "neither a Python"), ("true", "not a working Python")])
def test_anything_else_is_no_python(packaged, name, message):
    with pytest.raises(TrackerError, match=message):
        packaged.project("--python", name)


def test_an_unknown_environment_type_gets_the_choices(packaged):
    packaged.configure(environment_type="pipenv")
    with pytest.raises(TrackerError, match="should be one of virtualenv, uv, conda"):
        packaged.project().environments([])
