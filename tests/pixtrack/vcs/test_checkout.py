"""What a build gets to see of each kind of clone. Every case also holds that the clone is left as it was."""

import shutil

import pytest

from pixtrack.vcs.checkout import check_out
from pixtrack.vcs.git import git
from pixtrack.vcs.trees import working_tree
from tests.pixtrack.support.repo import Repo
from tests.pixtrack.support.state import files_in, users_state


@pytest.fixture
def build(tmp_path):
    return Repo(tmp_path / "build")


@pytest.fixture
def seen(build):
    """The files that a build of a commit sees; by default, of the working tree."""

    def files(repo, commit=None):
        before = users_state(repo.root)
        commit = commit or working_tree(repo.root, []).hash
        check_out(repo.root, commit, build.root)
        assert users_state(repo.root) == before
        assert (build.git("rev-parse", "HEAD"), build.git("status", "--porcelain")) == (commit, "")
        return {name: data.decode() for name, data in files_in(build.root).items() if ".git" not in name}

    return files


@pytest.fixture
def nested(repo, tmp_path):
    """A clone with the submodule `lib`, which has the submodule `deep`. Their URLs are relative."""
    deep, lib = Repo.create(tmp_path / "deep"), Repo.create(tmp_path / "lib")
    deep.commit({"c": "1"})
    lib.git("submodule", "add", "../deep")
    lib.commit({"b": "1"})
    repo.git("submodule", "add", "../lib")
    repo.commit({"a": "1"})
    return repo.clone(tmp_path / "clones/nested", "--recurse-submodules")


def test_a_build_starts_clean_and_can_derive_a_version_from_the_tags(repo, build, seen):
    first = repo.commit({"a": "1", "gone/b": "1"})
    repo.git("tag", "--annotate", "--message", "Release", "v1.0")
    shutil.rmtree(repo.root / "gone")
    second = repo.commit({"a": "2"})
    assert seen(repo, first) == {"a": "1", "gone/b": "1"}
    build.write({"build/a.o": "left by the build"})
    assert seen(repo, second) == {"a": "2"}
    assert build.git("describe").startswith("v1.0-1-")


def test_uncommitted_work_in_submodules_is_seen(nested, seen):
    head = nested.git("rev-parse", "HEAD")
    assert working_tree(nested.root, []).hash == head
    nested.git("config", "submodule.recurse", "true")
    nested.write({"lib/b": "2", "lib/new": "2", "lib/deep/c": "2"})
    assert seen(nested) == {"a": "1", "lib/b": "2", "lib/new": "2", "lib/deep/c": "2"}
    assert working_tree(nested.root, []) == working_tree(nested.root, [])
    assert seen(nested, head) == {"a": "1", "lib/b": "1", "lib/deep/c": "1"}


def test_a_submodules_commit_need_not_be_pushed(nested, build, seen):
    Repo(nested.root / "lib").commit({"b": "2"})
    assert seen(nested)["lib/b"] == "2"
    assert seen(nested, nested.commit({}))["lib/b"] == "2"
    assert build.git("submodule", "status")[0] not in "-+"


def test_a_submodule_that_the_user_lacks_is_cloned_once(nested, repo, tmp_path, seen):
    bare_bones = repo.clone(tmp_path / "clones/bare bones")
    assert seen(bare_bones) == {"a": "1", "lib/b": "1", "lib/deep/c": "1"}
    for name in "lib", "deep":
        shutil.rmtree(tmp_path / name)
    bare_bones.write({"a": "2"})
    assert seen(bare_bones) == {"a": "2", "lib/b": "1", "lib/deep/c": "1"}


@pytest.mark.parametrize("options", [["--cone"], ["--cone", "--sparse-index"], ["--no-cone"]], ids=" ".join)
def test_a_sparse_checkout_is_built_whole(repo, tmp_path, seen, options):
    head = repo.commit({"in/a": "1", "in/deleted": "1", "out/b": "1"})
    clone = repo.clone(tmp_path / "clone", "--filter=blob:none", "--sparse")
    clone.git("sparse-checkout", "set", *options, "in")
    assert working_tree(clone.root, []).hash == head
    clone.write({"in/a": "2"})
    (clone.root / "in/deleted").unlink()
    assert seen(clone) == {"in/a": "2", "out/b": "1"}


@pytest.mark.parametrize("flag", ["--skip-worktree", "--assume-unchanged"])
def test_a_file_that_git_is_told_not_to_look_at_is_built_as_it_is_on_disk(repo, seen, flag):
    repo.commit({"a": "1", "b": "1"})
    repo.git("update-index", flag, "a", "b")
    repo.write({"a": "22"})
    assert seen(repo) == {"a": "22", "b": "1"}


@pytest.mark.parametrize(
    "options",
    [["--filter=blob:none"], ["--filter=tree:0"], ["--depth=1", "--no-single-branch"], ["--mirror"], ["--no-checkout"]],
    ids=" ".join,
)
def test_the_clones_that_ci_makes(repo, tmp_path, seen, options):
    repo.commit({"a": "0"})
    base = repo.commit({"a": "1"})
    repo.git("switch", "--create", "feature")
    head = repo.commit({"a": "2"})
    clone = repo.clone(tmp_path / "clone", *options)
    assert (seen(clone, base), seen(clone, head)) == ({"a": "1"}, {"a": "2"})


def test_a_linked_worktree_with_a_split_index_and_hooks(repo, tmp_path, seen):
    repo.commit({"a": "1"})
    repo.git("config", "core.splitIndex", "true")
    repo.git("worktree", "add", repo.root / "linked")
    repo.write({".git/hooks/post-index-change": f"#!/bin/sh\ntouch '{repo.root}/hook ran'", "linked/a": "2"})
    (repo.root / ".git/hooks/post-index-change").chmod(0o755)
    before = users_state(repo.root)
    assert seen(Repo(repo.root / "linked")) == {"a": "2"}
    assert users_state(repo.root) == before


def test_a_merge_with_conflicts_is_seen_as_it_is_on_disk(repo, seen):
    repo.commit({"a": "1"})
    repo.write({"a": "stashed"})
    repo.git("stash")
    repo.commit({"a": "committed"})
    with pytest.raises(AssertionError):
        repo.git("stash", "pop")
    repo.write({"a": "resolved"})
    assert seen(repo) == {"a": "resolved"}


def test_the_users_git_folder_does_not_grow(repo, seen):
    """Neither with the files, nor with the copies that Git LFS keeps, here imitated by a filter of that name."""
    repo.commit({"a": "1", ".gitattributes": "*.bin filter=lfs"})
    repo.git("config", "filter.lfs.clean", "tee .git/kept-by-lfs")
    before = files_in(repo.root / ".git")
    for text in "12":
        repo.write({"a": f"edit {text}", "data.bin": text * 1000})
        assert seen(repo) == {"a": f"edit {text}", "data.bin": text * 1000}
    assert files_in(repo.root / ".git") == before


def test_an_object_that_is_written_to_the_repository_outlives_the_working_trees(repo):
    repo.commit({})
    repo.write({"new": "the same text"})
    working_tree(repo.root, [])
    assert repo.git("cat-file", "-p", git(repo.root, "hash-object", "-w", "new")) == "the same text"
