import pytest

from pixtrack.asvlink.builds import with_versions
from pixtrack.environments.snapshot import snapshot
from pixtrack.errors import ConflictError
from tests.pixtrack.support.packages import installed, output, package_files
from tests.pixtrack.support.repo import Repo


def test_an_editable_install_follows_its_copy_from_behind_a_link(tmp_path):
    pointer = "lib/python3/site-packages/project.pth"
    Repo(tmp_path).write({f"scratch/env/{pointer}": f"{tmp_path}/scratch/env/project", "scratch/env/project/a.py": ""})
    (tmp_path / "link").symlink_to("scratch")
    snapshot(tmp_path / "link/env", copy := tmp_path / "link/copy")
    assert (copy / pointer).read_text() == str(copy / "project")
    assert (copy / "project/a.py").exists()


def test_the_users_own_packages_cannot_hide_the_build(counter):
    """A conda environment would put them first on the path."""
    counter.write("benchmarks/suite.py", "import sys\ndef track_isolated(): return sys.flags.no_user_site")
    counter.environ.pop("PYTHONNOUSERSITE", None)
    commit = counter.commit("only", "VALUE = 1")
    counter.run("pixtrack", "run")
    assert counter.results() == {commit: {"suite.track_isolated": [1]}}


def test_a_second_command_builds_and_installs_nothing(packaged, monkeypatch):
    commits = [packaged.commit(package_files(code=f"VALUE = {value}")) for value in range(3)]
    list(map(packaged.builds().side, commits))
    monkeypatch.setattr("pixtrack.environments.uv.find_uv_bin", pytest.fail)
    sides = map(packaged.builds().side, commits)
    assert [output(side, "import toy; print(toy.VALUE)") for side in sides] == ["0", "1", "2"]
    assert packaged.git("status", "--porcelain") == ""


def test_only_the_newest_builds_are_kept(packaged, monkeypatch):
    monkeypatch.setattr("pixtrack.asvlink.builds._KEPT", 2)
    first, second, third = (packaged.commit(package_files(code=f"VALUE = {value}")) for value in range(3))
    builds = packaged.builds()
    sides = [builds.side(commit) for commit in (first, second, first, third)]
    assert [side.python.exists() for side in sides] == [True, False, True, True]
    assert output(builds.side(second), "import toy; print(toy.VALUE)") == "1"


def test_other_compiler_flags_make_another_build(packaged, monkeypatch):
    commit = packaged.commit({})
    packaged.builds().side(commit)
    monkeypatch.setenv("CFLAGS", "-O0 -DOTHER")
    packaged.builds().side(commit)
    assert packaged.built() == ["toy", "toy"]


def test_a_new_release_reaches_both_sides_or_neither(packaged):
    packaged.release("dep", 1)
    base, head = (packaged.commit(package_files(code=f"VALUE = {n}", dependencies=["dep"])) for n in range(2))
    packaged.builds().side(base)
    packaged.release("dep", 2)
    builds = packaged.builds()
    assert [installed(builds.side(commit)) for commit in (base, head)] == [{"dep": "1"}] * 2
    packaged.builds(upgrade=True).side(head)
    assert [installed(packaged.builds().side(commit)) for commit in (base, head)] == [{"dep": "2"}] * 2


def test_a_copy_takes_other_versions_and_leaves_its_original_alone(packaged, tmp_path):
    packaged.release("low", 1, 2)
    packaged.release("high", 1, needs=["low"])
    packaged.release("high", 2, needs=["low>=2"])
    packaged.release("spare", 1)
    side = packaged.builds("--with", "spare").side(packaged.commit(package_files(dependencies=["high"])))
    held = {"python": "3", "toy": "1", "pytest": "1"}
    older = with_versions(side, held | {"high": "1", "low": "1"}, tmp_path)
    assert (installed(older), output(older, "import low, toy; print(low.VALUE)")) == ({"high": "1", "low": "1"}, "1")
    assert output(side, "import low, spare; print(low.VALUE)") == "2"
    with pytest.raises(ConflictError) as conflict:
        with_versions(side, held | {"high": "2", "low": "1"}, tmp_path)
    assert conflict.value.packages == {"high", "low"}
