"""What publishing says of the results that it cannot show."""

import shutil

import pytest


def test_history_hidden_by_a_version_or_a_parameter_is_explained(toy):
    suite = "def track_a(): return 1\ntrack_a.version = '{}'\ndef track_b(n): return n\ntrack_b.params = [{}]"
    toy.write("benchmarks/suite.py", suite.format(1, 1))
    toy.commit("first")
    assert "warning" not in toy.run("pixtrack", "run")
    toy.write("benchmarks/suite.py", suite.format(2, 2))
    toy.commit("second")
    output = toy.run("pixtrack", "run", "HEAD^!")
    assert "a change of version hides earlier results of suite.track_a" in output
    assert "a change of parameters hides earlier results of suite.track_b" in output
    assert "warning" not in toy.run("pixtrack", "run")


def test_a_shallow_clone_gets_the_cure(counter, tmp_path):
    counter.commit("first", "VALUE = 1")
    counter.commit("second", "VALUE = 1.0")
    counter.run("pixtrack", "run")
    shallow = counter.clone(tmp_path / "shallow", "--depth=1")
    shutil.copytree(counter.root / "results", shallow.root / "results")
    assert "git fetch --unshallow" in shallow.run("pixtrack", "publish")


@pytest.mark.parametrize("branches", [None, ["trunk"]])
def test_a_detached_head_with_no_local_main_branch(counter, tmp_path, branches):
    counter.config.pop("branches")
    counter.configure(**{"branches": branches} if branches else {})
    commit = counter.commit("only", "VALUE = 1")
    clone = counter.clone(tmp_path / "clone")
    clone.git("checkout", "--quiet", "--detach")
    clone.git("branch", "--delete", "trunk")
    assert "warning" not in clone.run("pixtrack", "run")
    assert commit in (clone.root / "html/index.json").read_text()
