"""Turns files into commits, without touching git's index, a ref or the working tree."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from pixtrack.model.commit import Commit
from pixtrack.vcs.git import commit, git, git_bytes, git_path, writing_to_scratch

GITLINK = "160000"  # the mode of a submodule

IDENTITY = {
    f"GIT_{role}_{key}": value
    for role in ("AUTHOR", "COMMITTER")
    for key, value in (("NAME", "pixtrack"), ("EMAIL", ""))
}

# Options for work on an index of our own. The user's settings would leave files out, run hooks, or write into .git.
UNCONFIGURED = (
    *("-c", f"core.hooksPath={os.devnull}"),
    *("-c", "core.fsmonitor=false"),
    *("-c", "core.sparseCheckout=false"),
    *("-c", "core.splitIndex=false"),
    *("-c", "index.sparse=false"),
)
# Git LFS would keep a copy of each file in .git. Compressing one would only cost time.
_AS_IT_IS = (
    *("-c", "filter.lfs.clean=", "-c", "filter.lfs.process=", "-c", "filter.lfs.required=false"),
    *("-c", "core.looseCompression=0"),
)


@dataclass(frozen=True)
class IndexEntry:
    path: str
    mode: str
    object: str
    skip_worktree: bool  # set on the files that a sparse checkout leaves out
    assume_unchanged: bool


@contextlib.contextmanager
def spare_index() -> Iterator[dict[str, str]]:
    """An environment in which git uses an empty index of its own."""
    with tempfile.TemporaryDirectory() as folder:
        yield {"GIT_INDEX_FILE": f"{folder}/index"}


def index_entries(repo: Path, env: Mapping[str, str] | None = None) -> list[IndexEntry]:
    entries = []
    for line in _names(git_bytes(repo, *UNCONFIGURED, "ls-files", "-z", "-v", "--stage", env=env)):
        info, _, path = line.partition("\t")
        tag, mode, object_id, _ = info.split()
        entries.append(IndexEntry(path, mode, object_id, tag.upper() == "S", tag.islower()))
    return entries


def is_sparse(repo: Path, folder: Path) -> bool:
    """Whether a sparse checkout leaves out any file of `folder`."""
    left_out = (repo.resolve() / entry.path for entry in index_entries(repo) if _is_left_out(repo, entry))
    return any(path.is_relative_to(folder) for path in left_out)


def working_tree(repo: Path, left_out: Sequence[Path]) -> Commit:
    """HEAD, or a commit on top of it with all changes and all new files that git does not ignore, in submodules too.

    The commit is not stored in `repo`, and lasts as long as this process. The same content gives the same hash, so its
    build serves a second run.
    """
    head = commit(repo, "HEAD")
    if not git_path(repo, "index").exists():
        return head  # Cloned with --no-checkout.
    tree = _tree_on_disk(repo, left_out)
    if tree == git(repo, "rev-parse", f"{head.hash}^{{tree}}"):
        return head
    date = git(repo, "log", "--max-count=1", "--no-show-signature", "--format=%cI", head.hash)
    stamp = IDENTITY | {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date} | writing_to_scratch(repo)
    subject = f"uncommitted changes on top of {head.hash[:8]}"
    return Commit(git(repo, "commit-tree", "--no-gpg-sign", "-p", head.hash, "-m", subject, tree, env=stamp), subject)


def _tree_on_disk(repo: Path, left_out: Sequence[Path]) -> str:
    folders = tuple(f"{os.path.relpath(folder.resolve(), repo.resolve())}/" for folder in left_out)

    with spare_index() as index:
        env = index | writing_to_scratch(repo)

        def update(options: str, lines: Iterable[str]) -> None:
            if feed := b"".join(os.fsencode(line) + b"\0" for line in lines):
                git(repo, *UNCONFIGURED, *_AS_IT_IS, "update-index", "-z", *options.split(), env=env, feed=feed)

        shutil.copy2(git_path(repo, "index"), env["GIT_INDEX_FILE"])
        entries = index_entries(repo, env)
        entries = [each for each in entries if not each.path.startswith(folders) and not _is_left_out(repo, each)]
        others = _names(git_bytes(repo, *UNCONFIGURED, "ls-files", "-z", "--others", "--exclude-standard", env=env))
        new = [name for name in others if not name.startswith(folders) and not name.endswith("/")]
        submodules = [each.path for each in entries if each.mode == GITLINK and (repo / each.path / ".git").exists()]

        # What is on disk counts, even where git was told not to look.
        update("--no-skip-worktree --stdin", (each.path for each in entries if each.skip_worktree))
        update("--no-assume-unchanged --stdin", (each.path for each in entries if each.assume_unchanged))
        update("--add --remove --replace --stdin", [*(each.path for each in entries), *new])
        update("--index-info", (f"{GITLINK} {working_tree(repo / path, left_out).hash}\t{path}" for path in submodules))
        return git(repo, *UNCONFIGURED, *_AS_IT_IS, "write-tree", "--missing-ok", env=env)


def _is_left_out(repo: Path, entry: IndexEntry) -> bool:
    return entry.skip_worktree and not os.path.lexists(repo / entry.path)


def _names(output: bytes) -> list[str]:
    return os.fsdecode(output).split("\0")[:-1]
