from pixtrack.environments.snapshot import snapshot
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
