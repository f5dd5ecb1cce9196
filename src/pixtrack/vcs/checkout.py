"""Checks a commit out for a build, whole, however little of it the user's clone has on disk.

asv does that with `git clone --shared`, which cannot see a commit that no branch of a shallow clone leads to, fetch the
files that a partial clone lacks, or find a submodule's commit that was never pushed.
"""

import shutil
from pathlib import Path

from pixtrack.vcs.git import ask, git, git_bytes, git_path, scratch_objects
from pixtrack.vcs.trees import GITLINK, UNCONFIGURED, index_entries


def check_out(repo: Path, commit: str, folder: Path) -> None:
    """Makes `folder` a repository at `commit`, with its submodules, and the tags that a build derives a version from.

    `repo` only gains any objects that it has to fetch.
    """
    folder = folder.absolute()
    _empty(folder)
    _borrow_history(repo, commit, folder)
    # Git runs in the user's clone, which knows where to fetch a missing file, and has the filters, such as LFS.
    index = {"GIT_INDEX_FILE": str(folder / ".git/index")}
    read_tree = "read-tree", "--reset", "-u", "--no-recurse-submodules", commit
    git(repo, *UNCONFIGURED, f"--work-tree={folder}", *read_tree, env=index)
    for entry in index_entries(folder):
        if entry.mode == GITLINK:
            _check_out_submodule(repo, entry.path, entry.object, folder)


def _empty(folder: Path) -> None:
    """Submodules that had to be cloned are kept for the next commit."""
    modules = folder / ".git/modules"
    for entry in [*folder.glob(".git/*"), *folder.glob("*")]:
        if entry.is_symlink() or not entry.is_dir():
            entry.unlink()
        elif not modules.is_relative_to(entry):
            shutil.rmtree(entry)
    folder.mkdir(parents=True, exist_ok=True)


def _borrow_history(repo: Path, commit: str, folder: Path) -> None:
    git(folder, "init", "--quiet", "--template=", f"--object-format={git(repo, 'rev-parse', '--show-object-format')}")
    (folder / ".git/objects/info/alternates").write_bytes(
        b"%b\n%b\n" % (bytes(git_path(repo, "objects")), bytes(scratch_objects()))
    )
    if (shallow := git_path(repo, "shallow")).exists():
        shutil.copyfile(shallow, folder / ".git/shallow")
    refs = git_bytes(repo, "for-each-ref", "--format=create %(refname) %(objectname)", "refs/tags", "refs/heads")
    refs = refs.replace(b"create refs/heads/", b"create refs/remotes/origin/")
    git(folder, *UNCONFIGURED, "update-ref", "--stdin", feed=refs)
    git(folder, *UNCONFIGURED, "update-ref", "--no-deref", "HEAD", commit)
    # A submodule's URL may be relative to this one.
    git(folder, "config", "remote.origin.url", ask(repo, "remote", "get-url", "origin") or str(repo.absolute()))


def _check_out_submodule(repo: Path, path: str, commit: str, folder: Path) -> None:
    """From the user's copy if that has the commit, and otherwise from its URL."""
    # A repository that was committed into another by accident has no entry in .gitmodules.
    declared = ask(folder, "config", "--file=.gitmodules", "--fixed-value", "--get-regexp", r"\.path$", path)
    if (repo / path / ".git").exists() and ask(repo / path, "cat-file", "-t", commit) == "commit":
        check_out(repo / path, commit, folder / path)
        if declared:
            git(folder, "--literal-pathspecs", "submodule", "init", "--", path)
    elif declared:
        update = "submodule", "update", "--init", "--recursive", "--force", "--", path
        git(folder, *UNCONFIGURED, "-c", "protocol.file.allow=always", "--literal-pathspecs", *update)  # As asv does.
