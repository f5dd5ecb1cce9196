"""Each trait of real projects, as a small project of our own that is built and installed for real."""

import os
import subprocess
import sys

import pytest

from pixtrack.environments import uv
from pixtrack.errors import BuildError, TrackerError
from pixtrack.paired import discovery
from tests.pixtrack.support.packages import BUILD_SYSTEM, installed, output, package_files

pytestmark = pytest.mark.slow

GROUPS = """
[project.optional-dependencies]
fast = ["rapid"]
[dependency-groups]
dev = ["faker"]
docs = ["sphinx"]
"""
WORKSPACE = '[tool.uv.workspace]\nmembers = ["core"]\n[tool.uv.sources]\ncore = {workspace = true}\n'


def run_uv(*arguments):
    command, environ = uv.command([*arguments, "--python", sys.executable], os.environ)
    subprocess.run(command, env=environ, check=True, capture_output=True)


def workspace(code, requirement="core"):
    member = {f"core/{name}": text for name, text in package_files("core", code, ["dep"]).items()}
    return member | package_files(code="from core import VALUE", dependencies=[requirement], more=WORKSPACE)


def test_build_requirements_mean_what_pep_508_says(packaged):
    packaged.release("tomli", 2)
    packaged.release("builder", 47, 80)
    requires = """requires = ["builder >= 47", "tomli; python_version < '3.0'"]"""
    packaged.configure()
    commit = packaged.commit({"pyproject.toml": package_files()["pyproject.toml"].replace("requires = []", requires)})
    assert installed(packaged.builds().side(commit)) == {"builder": "80"}


def test_the_matrix_holds_and_keeps_asvs_name(packaged):
    for name in "pinned", "ranged", "needed":
        packaged.release(name, 1, 2, 3)
    packaged.configure(matrix={"pinned": "1", "pip+ranged": "<3", "pip+pympler": "1"})
    commit = packaged.commit(package_files(dependencies=["pinned", "needed", "never; os_name == 'none'"]))
    builds = packaged.builds()
    assert installed(builds.side(commit)) == {"pinned": "1", "ranged": "2", "needed": "3"}
    assert builds.env.name == "virtualenv-py{}.{}-pinned1-pip+ranged_3".format(*sys.version_info)

    with pytest.raises(BuildError, match="pinned"):  # Any other version would be stored under the wrong name.
        builds.side(packaged.commit(package_files(dependencies=["pinned>=2"])))


@pytest.mark.parametrize("kind", ["uv.lock", "pylock.toml", "poetry.lock", "requirements.txt"])
def test_each_side_has_its_own_locks_versions(packaged, kind):
    packaged.release("dep", 1, 2, 3)
    packaged.write(package_files(dependencies=["dep"]))

    def locked(version):
        if kind == "uv.lock":
            run_uv("lock", "--upgrade-package", f"dep=={version}")
        elif kind == "pylock.toml":
            packaged.write({"pins.in": f"dep=={version}"})
            run_uv("pip", "compile", "pins.in", "--output-file", kind, "--no-index")
        elif kind == "poetry.lock":
            packaged.write({kind: f'[[package]]\nname = "dep"\nversion = "{version}"\n'})
        else:
            packaged.write({kind: f"\ufeff# pins\r\ndep=={version} \\\n  --hash=sha256:00\nunused==9  # via x\n"})
        return packaged.commit({})

    commits = locked(2), locked(1)
    builds = packaged.builds()
    assert [installed(builds.side(commit)) for commit in commits] == [{"dep": "2"}, {"dep": "1"}]


def test_a_group_and_an_extra_that_the_lock_lacks_are_installed_beside_its_versions(packaged):
    for name in "dep", "rapid", "faker":
        packaged.release(name, 1)
    packaged.write(package_files(dependencies=["dep"]))
    run_uv("lock")
    packaged.release("dep", 2)
    commit = packaged.commit(package_files(dependencies=["dep"], more=GROUPS))
    assert installed(packaged.builds("--extra", "fast").side(commit)) == {"dep": "1", "rapid": "1", "faker": "1"}


def test_poetrys_lock_wins_over_one_that_uv_left_behind(packaged):
    packaged.release("timer", 1, 2)
    run_uv("lock")
    group = '[tool.poetry.group.benchmark.dependencies]\ntimer = "*"'
    commit = packaged.commit(package_files(more=group) | {"poetry.lock": '[[package]]\nname = "timer"\nversion = "1"'})
    assert installed(packaged.builds().side(commit)) == {"timer": "1"}


def test_a_version_that_is_asked_for_wins_over_the_lock(packaged):
    packaged.release("dep", 1, 2)
    packaged.write(package_files(dependencies=["dep"]))
    run_uv("lock")
    assert installed(packaged.builds("--with", "dep==1").side(packaged.commit({}))) == {"dep": "1"}


def test_a_leftover_requirements_file_does_not_stop_the_build(packaged):
    packaged.release("dep", 2)
    commit = packaged.commit(package_files(dependencies=["dep"]) | {"requirements.txt": "dep==1"})
    assert installed(packaged.builds().side(commit)) == {"dep": "2"}
    assert "going on without its pins" in packaged.said[-1]


def test_a_dependency_that_a_commit_drops_is_gone(packaged):
    packaged.release("accelerator", 1)
    commits = [packaged.commit(package_files(dependencies=each)) for each in (["accelerator"], [])]
    builds = packaged.builds()
    assert [installed(builds.side(commit)) for commit in commits] == [{"accelerator": "1"}, {}]


def test_no_release_takes_the_place_of_the_build(packaged):
    packaged.release("toy", 1, 9)
    packaged.release("plugin", 1, needs=["toy>=9"])
    commit = packaged.commit(package_files(code="VALUE = 'ours'"))
    assert output(packaged.builds("--with", "plugin").side(commit), "import toy; print(toy.VALUE)") == "ours"


@pytest.mark.parametrize("in_config", [False, True])
def test_groups_extras_and_packages_are_added_to_the_default_group(packaged, in_config):
    for name in "rapid", "faker", "sphinx", "other":
        packaged.release(name, 1)
    commit = packaged.commit(package_files(more=GROUPS))
    options = ["--group", "docs", "--extra", "fast", "--with", "other"]
    if in_config:
        packaged.configure(pixtrack={"pytest": "tests", "groups": ["docs"], "extras": ["fast"], "with": ["other"]})
    side = packaged.builds(*([] if in_config else options)).side(commit)
    assert installed(side).keys() == {"rapid", "faker", "sphinx", "other"}
    if not in_config:
        assert installed(packaged.builds().side(commit)).keys() == {"faker"}


@pytest.mark.parametrize(("module", "option"), [("rapid", "--extra fast"), ("sphinx", "--group docs")])
def test_a_missing_import_is_named_with_the_option_that_installs_it(packaged, module, option):
    packaged.configure()
    commit = packaged.commit(package_files(more=GROUPS) | {"benchmarks/__init__.py": f"import {module}"})
    with pytest.raises(TrackerError, match=f"No module named '{module}' \\(to install it, add {option}\\)"):
        discovery.benchmarks(packaged.builds().side(commit))


@pytest.mark.parametrize(("option", "choices"), [("--group", "dev, docs"), ("--extra", "fast")])
def test_a_misspelt_group_or_extra_gets_the_choices(packaged, option, choices):
    packaged.commit(package_files(more=GROUPS))
    with pytest.raises(TrackerError, match=f"'gone'. It has: {choices}"):
        packaged.builds(option, "gone")


@pytest.mark.parametrize("is_locked", [True, False])
def test_each_side_builds_its_own_members_of_a_workspace(packaged, is_locked):
    packaged.release("dep", 1)
    packaged.release("core", 1)
    packaged.write(workspace("VALUE = 'old'"))
    if is_locked:
        run_uv("lock")
    commits = packaged.commit({}), packaged.commit(workspace("VALUE = 'new'"))
    sides = list(map(packaged.builds().side, commits))
    assert [output(side, "import dep, toy; print(toy.VALUE)") for side in sides] == ["old", "new"]


@pytest.mark.parametrize("code", ["VALUE = 1", "no compiler here"])
def test_a_member_is_not_built_again_for_a_change_in_the_projects_modules(packaged, code):
    packaged.release("dep", 1)
    packaged.release("core", 1)
    packaged.write(workspace(code, "core==1"))
    run_uv("lock")
    builds, counts = packaged.builds(), []
    for files in {}, {"toy.py": "VALUE = 2"}, {"shared.h": "int one;"}:
        builds.side(packaged.commit(files))
        counts.append(packaged.built().count("core"))
    assert counts == [1, 1, 2]


def test_a_release_stands_in_for_a_member_that_does_not_build_unless_the_change_is_in_it(packaged):
    packaged.release("dep", 1)
    packaged.release("core", 1)
    packaged.write(workspace("no compiler here", "core==1"))
    run_uv("lock")
    commits = [packaged.commit(each) for each in ({}, {"README": "new"}, {"core/core.py": "another change"})]
    builds = packaged.builds()
    assert [output(builds.side(commit), "import toy; print(toy.VALUE)") for commit in commits[:2]] == ["1", "1"]
    assert "has the release core==1" in packaged.said[-1]
    with pytest.raises(BuildError, match="cannot stand in"):
        builds.side(commits[2])
    with pytest.raises(BuildError, match="SyntaxError"):  # That name on an index could be a stranger's.
        builds.side(packaged.commit(workspace("no compiler here")))


def test_a_configs_own_commands_run_as_under_asv(packaged):
    script = "import os, sys, zipfile; zipfile.ZipFile(sys.argv[1]).extract('toy.py', sys.path[-1]); sys.exit(3)"
    check = "import os; assert os.listdir('dist') and os.environ['FLAG'] == '{commit}' and os.environ['MODE'] == 'on'"
    commands = [f'FLAG={{commit}} python -c "{check}"', f'return-code=3 python -c "{script}" {{wheel_file}}']
    packaged.configure(install_command=commands, matrix={"env": {"MODE": "on"}})
    sdist = "\ndef build_sdist(folder, config_settings=None):\n    import shutil\n"
    sdist += "    return os.path.basename(shutil.make_archive(folder + '/toy-1', 'gztar', '.', 'toy.py'))"
    commit = packaged.commit({"backend.py": package_files()["backend.py"] + sdist})
    assert output(packaged.builds().side(commit), "import toy; print(toy.VALUE)") == "1"


def test_a_project_that_pins_another_uv_still_builds(packaged):
    commit = packaged.commit(package_files(more='[tool.uv]\nrequired-version = "==0.1"'))
    assert output(packaged.builds().side(commit), "import toy; print(toy.VALUE)") == "1"


def test_a_missing_program_is_the_builds_error(packaged):
    packaged.configure(build_command="no-such-compiler")
    with pytest.raises(BuildError, match="no program no-such-compiler"):
        packaged.builds().side(packaged.commit({"pyproject.toml": BUILD_SYSTEM}))


@pytest.mark.parametrize("tool", ["conda", "mamba", "rattler"])
def test_without_conda_the_packages_come_from_pypi_and_it_says_so(packaged, monkeypatch, tool):
    monkeypatch.setattr("pixtrack.environments.conda.find_tool", lambda wanted: None)
    monkeypatch.setattr("pixtrack.asvlink.environments.Environment.plugin", None)
    for name in "array", "tables", "extra":
        packaged.release(name, 1.1, 1.2, 2)
    running = "{}.{}".format(*sys.version_info)
    packaged.configure(environment_type=tool, pythons=["3.1", running], matrix={"array": "1"})
    listed = "dependencies:\n- python=3.1\n- c-compiler\n- conda-forge::pytables<2\n- pip:\n  - extra\n  - -e ."
    commit = packaged.commit({"environment.yml": listed})
    builds = packaged.builds()
    assert installed(builds.side(commit)) == {"array": "1.2", "tables": "1.2", "extra": "2"}
    assert (builds.env.name, "come from PyPI" in packaged.said[0]) == (f"{tool}-py{running}-array1", True)


def test_conda_makes_the_environment_where_it_is_installed(packaged, monkeypatch, tmp_path):
    tool = tmp_path / "conda"
    venv = f'"{sys.executable}" -m venv --without-pip "${{3#--prefix=}}"'
    tool.write_text(
        f'#!/bin/sh\nshift 3 2>/dev/null; echo "$@" >"{tmp_path}/asked"\n'.replace("shift", f"{venv}\nshift")
    )
    tool.chmod(0o755)
    monkeypatch.setenv("CONDA_EXE", str(tool))
    packaged.release("extra", 1)
    packaged.configure(environment_type="conda", pythons=["3.99"], matrix={"array": "1", "pip+extra": ""})
    assert installed(packaged.builds().side(packaged.commit({}))) == {"extra": "1"}
    assert (tmp_path / "asked").read_text() == "--channel=conda-forge python=3.99 pip array=1\n"
