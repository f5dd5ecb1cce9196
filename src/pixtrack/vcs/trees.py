"""Turns files into commits and back, without touching git's index, a ref or the working tree."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from pixtrack.model.commit import Commit
from pixtrack.vcs.git import commit, git, git_bytes

IDENTITY = {
    f"GIT_{role}_{key}": value
    for role in ("AUTHOR", "COMMITTER")
    for key, value in (("NAME", "pixtrack"), ("EMAIL", ""))
}


@contextlib.contextmanager
def spare_index() -> Iterator[dict[str, str]]:
    """An environment in which git uses an empty index of its own."""
    with tempfile.TemporaryDirectory() as folder:
        yield {"GIT_INDEX_FILE": f"{folder}/index"}


def working_tree(repo: Path, left_out: Sequence[Path]) -> Commit:
    """HEAD, or a commit on top of it with all changes and all new files that git does not ignore.

    The same content gives the same hash, so asv's build cache serves a second run.
    """
    head = commit(repo, "HEAD")
    listed = git_bytes(repo, "ls-files", "-z", "--cached", "--others", "--exclude-standard").split(b"\0")
    folders = tuple(os.fsencode(os.path.relpath(folder.resolve(), repo.resolve())) + b"/" for folder in left_out)
    names = b"".join(
        name + b"\0" for name in listed if name and not name.startswith(folders) and not name.endswith(b"/")
    )
    with spare_index() as env:
        shutil.copy2(repo / git(repo, "rev-parse", "--git-path", "index"), env["GIT_INDEX_FILE"])
        git(repo, "update-index", "--add", "--remove", "--replace", "-z", "--stdin", env=env, feed=names)
        tree = git(repo, "write-tree", env=env)
    if tree == git(repo, "rev-parse", f"{head.hash}^{{tree}}"):
        return head
    date = git(repo, "log", "--max-count=1", "--no-show-signature", "--format=%cI", head.hash)
    stamp = IDENTITY | {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date}
    subject = f"uncommitted changes on top of {head.hash[:8]}"
    return Commit(git(repo, "commit-tree", "--no-gpg-sign", "-p", head.hash, "-m", subject, tree, env=stamp), subject)


def export(repo: Path, revision: str, folder: Path) -> None:
    folder.mkdir(parents=True)
    with spare_index() as env:
        git(repo, f"--work-tree={folder}", "read-tree", "--reset", "-u", revision, env=env)
