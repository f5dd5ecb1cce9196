"""Carries commits to a machine that can reach neither this clone nor its remotes.

Of a commit's ancestors only the commit objects and tags travel. That is enough for a build that derives its version.
"""

import functools
import tempfile
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from pixtrack.vcs.checkout import check_out
from pixtrack.vcs.git import git, git_bytes, git_path
from pixtrack.vcs.trees import GITLINK, UNCONFIGURED, index_entries


@dataclass(frozen=True)
class Pack:
    """What one commit of a repository, or of one of its submodules, needs."""

    path: str  # of the submodule, or "."
    commit: str
    object_format: str
    objects: bytes
    tags: bytes  # as commands for `git update-ref`
    shallow: bytes


def packs(repo: Path, commit: str, sent: set[str]) -> list[Pack]:
    """Without the objects in `sent`, to which the others are added. Each submodule's keys start with its path."""
    if f"\0{GITLINK} ".encode() not in b"\0" + git_bytes(repo, "ls-tree", "-rz", commit):
        return [_pack(repo, ".", commit, sent)]
    with tempfile.TemporaryDirectory() as folder:
        check_out(repo, commit, Path(folder))  # Which finds the submodules' commits, wherever they are.
        nested = _submodules(Path(folder), ".")
        return [_pack(repo, ".", commit, sent), *(_pack(Path(folder, path), path, at, sent) for path, at in nested)]


def _submodules(top: Path, path: str) -> Iterator[tuple[str, str]]:
    for entry in index_entries(top / path):
        inner = str(Path(path, entry.path))
        if entry.mode == GITLINK and (top / inner / ".git").exists():
            yield inner, entry.object
            yield from _submodules(top, inner)


def _pack(repo: Path, path: str, commit: str, sent: set[str]) -> Pack:
    tags = git_bytes(
        repo, "for-each-ref", f"--merged={commit}", "--format=update %(refname) %(objectname)", "refs/tags"
    )
    needed = [
        *git(repo, "rev-list", commit).split(),
        *git(repo, "rev-list", "--objects", "--no-object-names", f"{commit}^{{tree}}").split(),
        *(line.split()[-1].decode() for line in tags.splitlines()),
    ]
    new = tuple(each for each in dict.fromkeys(needed) if f"{path}:{each}" not in sent)
    sent.update(f"{path}:{each}" for each in new)
    shallow = git_path(repo, "shallow")
    object_format = git(repo, "rev-parse", "--show-object-format")
    return Pack(
        path, commit, object_format, _packed(repo, new), tags, shallow.read_bytes() if shallow.exists() else b""
    )


@functools.lru_cache(maxsize=4)  # Every machine needs the same to begin with.
def _packed(repo: Path, objects: Collection[str]) -> bytes:
    return git_bytes(repo, "pack-objects", "--quiet", "--stdout", feed="".join(f"{x}\n" for x in objects).encode())


def unpack(received: Iterable[Pack], top: Path, *, with_files: bool = False) -> None:
    """Into the repository `top`, which is made if need be. `with_files` checks the commit out."""
    for pack in received:
        repo = top / pack.path
        if not (repo / ".git").exists():
            repo.mkdir(parents=True, exist_ok=True)
            git(repo, "init", "--quiet", "--template=", f"--object-format={pack.object_format}")
        git(repo, "index-pack", "--stdin", feed=pack.objects)
        if pack.shallow:
            (repo / ".git/shallow").write_bytes(pack.shallow)
        git(repo, *UNCONFIGURED, "update-ref", "--stdin", feed=pack.tags)
        if with_files or not git_path(repo, "index").exists():
            git(repo, *UNCONFIGURED, "update-ref", "--no-deref", "HEAD", pack.commit)
        if with_files:
            git(repo, *UNCONFIGURED, "read-tree", "--reset", "-u", "--no-recurse-submodules", pack.commit)
