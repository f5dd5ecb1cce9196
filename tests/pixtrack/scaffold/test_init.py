import json
import shutil
import sysconfig
from pathlib import Path

import pytest

from pixtrack.asvlink.project import Project
from pixtrack.cli import main
from tests.pixtrack.support.repo import Repo
from tests.pixtrack.support.state import files_in

PYTHON = sysconfig.get_python_version()
PYPROJECT = '[project]\nname = "My-Library"\n'


@pytest.fixture
def repo(tmp_path, monkeypatch):
    repo = Repo.create(tmp_path / "a project")
    monkeypatch.chdir(repo.root)
    return repo


def init(*arguments):
    """The configuration, as the other commands load it."""
    assert main(["init", *arguments]) == 0
    return Project.load(Path("asv.conf.json"))


def test_two_commands_give_a_first_verdict_even_with_no_packaging(toy):
    shutil.rmtree(toy.root)
    toy.root.mkdir()
    toy.git("init", "--initial-branch=trunk")
    toy.write("library/__init__.py", "import time; time.sleep(0.05)")
    toy.commit("only", "raise SystemExit('a script, which nothing may import')")
    assert "`pixtrack gate`" in toy.run("pixtrack", "init")
    toy.write("library/__init__.py", "# No longer waits.")
    case = toy.gate()[1]["timeraw_import"]
    assert (case["base"] > 0.05, case["head"] > 0) == (True, True)
    new = ".asv/.gitignore", "asv.conf.json", "benchmarks/__init__.py", "benchmarks/bench_import.py"
    assert tuple(toy.git("ls-files", "--others", "--exclude-standard").split()) == new


@pytest.mark.parametrize(
    ("files", "name", "module"),
    [
        (
            {"pyproject.toml": PYPROJECT, "src/aaa/__init__.py": "", "src/my_library/__init__.py": ""},
            "My-Library",
            "my_library",
        ),
        (
            {"pyproject.toml": f"\ufeff{PYPROJECT}".replace("\n", "\r\n"), "one.py": "", "noxfile.py": ""},
            "My-Library",
            "one",
        ),
        ({"pyproject.toml": '[tool.poetry]\nname = "verse"', "verse.py": "", "other.py": ""}, "verse", "verse"),
        (
            {"setup.py": "setup()", "setup.cfg": "[metadata]\nname = PyThing", "lib/thing/__init__.py": ""},
            "PyThing",
            "thing",
        ),
        (
            {"setup.py": "Extension(name='c')\nsetup(name='old',\n)", "tests/__init__.py": "", "zed/__init__.py": ""},
            "old",
            "zed",
        ),
    ],
)
def test_the_name_and_the_package_are_read_from_the_build_files(repo, files, name, module):
    repo.commit(files)
    project = init()
    assert (project.conf.project, "pip wheel --no-deps" in project.conf.build_command[0]) == (name, True)
    assert f'return "import {module}"' in (project.benchmark_dir / "bench_import.py").read_text()


def test_tests_for_pytest_take_the_place_of_a_first_benchmark(repo):
    repo.commit({"pyproject.toml": PYPROJECT, "tests/test_speed.py": ""})
    assert init("--pytest", "tests").pytest == Path("tests")
    assert not Path("benchmarks").exists()


def test_a_loose_script_is_not_taken_for_the_library(repo, capsys):
    repo.commit({"deploy.py": "", "pyproject.toml": "[tool.ruff]"})
    assert init().conf.build_command == []
    assert "deploy" not in Path("benchmarks/bench_import.py").read_text()
    assert "found no package" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("remote", "link"),
    [
        ("git@github.com:example/sample.git", "https://github.com/example/sample/commit/"),
        ("git@github.com-work:example/sample", "https://github.com/example/sample/commit/"),
        (
            "https://user:secret@gitlab.example.invalid:8443/a/b/c.git/",
            "https://gitlab.example.invalid:8443/a/b/c/-/commit/",
        ),
        ("ssh://git@bitbucket.org:22/example/sample.git", "https://bitbucket.org/example/sample/commits/"),
        ("alias:example/sample", "#"),
        ("/srv/git/sample.git", "#"),
    ],
)
def test_commits_link_to_the_forge_without_a_password(repo, remote, link):
    repo.git("remote", "add", "origin", remote)
    assert init().conf.show_commit_url == link
    assert "secret" not in Path("asv.conf.json").read_text()


def test_the_branch_is_the_main_one_and_not_the_one_in_hand(repo):
    repo.commit({})
    repo.git("branch", "--move", "develop")
    repo.git("switch", "--create", "feature")
    assert init().conf.branches == ["develop"]


@pytest.mark.parametrize(
    ("requires", "pinned", "installed", "chosen"),
    [
        (">=3.8", "", ["3.9"], PYTHON),
        (">=3.8", "3.9.18\n", ["3.9"], "3.9"),
        (">=3.8", "3.9.18\n", [], PYTHON),
        (">=3.8.1,<3.11", "", ["3.7", "3.8"], "3.8"),
        (">=3.19", "", [], "3.19"),
    ],
)
def test_the_python_is_one_that_the_project_allows(repo, monkeypatch, requires, pinned, installed, chosen):
    monkeypatch.setattr("pixtrack.environments.pythons.installed", [*installed, PYTHON].__contains__)
    repo.commit({"pyproject.toml": f'{PYPROJECT}requires-python = "{requires}"', ".python-version": pinned})
    assert init().conf.pythons == [chosen]


def test_a_project_in_a_folder_of_a_larger_repository(repo, monkeypatch):
    repo.commit({"parts/one/pyproject.toml": PYPROJECT})
    monkeypatch.chdir("parts/one")
    project = init("--workflows")
    assert (project.repo_dir, project.conf.repo_subdir) == (repo.root, "parts/one")
    assert "parts/one/asv.conf.json" in (repo.root / ".github/workflows/pixtrack-gate.yml").read_text()


@pytest.mark.parametrize(
    ("files", "suite", "added"),
    [
        ({"benchmarks/__init__.py": "", "benchmarks/own.py": "def time_it(): pass"}, "benchmarks", 5),
        ({"benchmarks/plot.py": "plot()", ".gitignore": ".asv/"}, "benchmarks/tracked", 6),
        ({".github/workflows/pixtrack-gate.yml": "mine", ".asv/.gitignore": "mine"}, "benchmarks", 5),
        ({"bench/asv.conf.json": json.dumps({"version": 1})}, None, 3),
    ],
)
def test_nothing_is_overwritten(repo, files, suite, added):
    repo.commit(files)
    before = files_in(repo.root)
    assert main(["init", "--workflows"]) == 0
    after = files_in(repo.root)
    assert (after.items() >= before.items(), len(after) - len(before)) == (True, added)
    assert json.loads(after.get("asv.conf.json", "{}")).get("benchmark_dir") == suite
    assert (main(["init", "--workflows", "--shards", "2"]), files_in(repo.root)) == (0, after)


@pytest.mark.parametrize(
    ("files", "arguments", "message"),
    [
        ({"pyproject.toml": "[project"}, [], "is not valid TOML"),
        ({"pyproject.toml": f'{PYPROJECT}requires-python = "new"'}, [], "no range of versions"),
        ({"pyproject.toml": f'{PYPROJECT}requires-python = "<3"'}, [], "Name one with --python"),
        ({"benchmarks": "a file"}, [], "is taken"),
        ({"a/asv.conf.json": "", "b/asv.conf.json": ""}, [], "several configurations"),
        ({}, ["--python", "gone"], "neither a Python"),
        ({}, ["--pytest", "gone"], "there is no"),
        ({}, ["--shards", "2"], "go with --workflows"),
        ({}, ["--repo", ".."], "not a git repository"),
    ],
)
def test_a_refusal_writes_nothing(repo, capsys, files, arguments, message):
    repo.commit(files)
    before = files_in(repo.root)
    assert (main(["init", *arguments]), files_in(repo.root)) == (2, before)
    assert message in capsys.readouterr().err


def test_the_other_commands_point_to_init(repo, capsys):
    assert main(["gate"]) == 2
    assert "pixtrack init" in capsys.readouterr().err


@pytest.mark.parametrize("option", [["--python", "3.12"], ["--pytest", "."]])
def test_an_option_that_cannot_reach_an_existing_configuration_is_refused(repo, capsys, option):
    init()
    assert main(["init", "--workflows", *option]) == 2
    assert "is for a new configuration" in capsys.readouterr().err
    assert not (repo.root / ".github").exists()


@pytest.mark.parametrize(("other", "chosen"), [("nightly", "develop"), ("stable", "stable")])
def test_a_guess_at_the_main_branch_is_said_and_is_never_one_of_ours(repo, capsys, other, chosen):
    repo.commit({})
    repo.git("branch", "--move", "develop")
    repo.git("branch", other)
    assert init().conf.branches == [chosen]
    assert f"{chosen} is taken to be the main branch" in capsys.readouterr().err
