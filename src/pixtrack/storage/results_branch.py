"""Keeps the results folder on a branch of its own, which several jobs may push to at once."""

import contextlib
import io
import os
import random
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from urllib.parse import quote

from pixtrack.errors import TrackerError
from pixtrack.storage import atomic, merging
from pixtrack.vcs import remotes, trees
from pixtrack.vcs.git import ask, find, git, git_bytes

_ATTEMPTS = 6


class ResultsBranch:
    """Never deletes. Where two jobs measured the same case, the one that pushed first wins: others may build on it."""

    def __init__(self, repo: Path, folder: Path, remote: str, branch: str, warn: Callable[[str], None]) -> None:
        if not ask(repo, "check-ref-format", f"refs/heads/{branch}") == "" or remote.startswith("-"):
            raise TrackerError(f"{branch!r} on {remote!r} cannot name a git branch")
        self._repo, self._folder, self._remote, self._warn = repo, folder.absolute(), remote, warn
        self._ref = f"refs/heads/{branch}"
        # The tip that the folder last took in. It lies there, so that a folder which is begun afresh has none.
        self._merged = self._folder / f".{quote(branch, safe='')}{merging.UNSHARED}"
        self._corrupt: set[str] = set()
        self._held_back: set[str] = set()

    def pull(self) -> str | None:
        """Merges the branch into the folder. Returns its tip, if it exists yet."""
        tip = remotes.fetch(self._repo, self._remote, self._ref)
        if not tip:
            return None
        theirs = self._blobs_in(tip)
        if "benchmarks.json" not in theirs:
            raise TrackerError(
                f"{self._ref} on {self._remote} holds something other than results. Choose another --branch"
            )
        merged = find(self._repo, self._merged.read_text(errors="replace")) if self._merged.exists() else None
        tree = self._tree(None)
        before, ours = self._blobs_in(merged) if merged else {}, self._blobs_in(tree)
        differing = {name for name in theirs | ours if theirs.get(name) != ours.get(name)}
        git(self._repo, "diff-tree", "--shortstat", tree, tip)  # Has a partial clone fetch the files in one request.
        pushed, local, old = (
            self._read({name: blobs[name] for name in differing & blobs.keys()}) for blobs in (theirs, ours, before)
        )
        self._corrupt = merging.corrupt(local)
        for name in sorted(self._corrupt):
            self._warn(f"{self._folder / name} is corrupt, and is not pushed. Move it away to get the branch's")
        withheld = self._corrupt | merging.corrupt(pushed)
        result = merging.merge({name: pushed[name] for name in pushed.keys() - withheld}, local, old, withheld)
        self._held_back = set().union(*result.held_back.values())
        for reason in result.held_back:
            self._warn(reason)
        for name, data in result.files.items():
            if data != local.get(name):
                atomic.write(self._folder / name, data)
        for name in result.conflicts:
            self._warn(f"cannot merge {self._folder / name}, so it stays as it is. The other version is in {tip[:8]}")
        self._taken_in(tip)
        return tip

    def push(self, message: str) -> None:
        for attempt in range(1, _ATTEMPTS):
            tip = self.pull()
            with contextlib.suppress(TrackerError):
                return self._push_onto(tip, message)
            time.sleep(random.random() * attempt)
        self._push_onto(self.pull(), message)

    def _push_onto(self, tip: str | None, message: str) -> None:
        tree = self._tree(tip)
        if not tip or tree != git(self._repo, "rev-parse", f"{tip}^{{tree}}"):
            parent = ["-p", tip] if tip else []
            commit = git(self._repo, "commit-tree", "--no-gpg-sign", *parent, "-m", message, tree, env=trees.IDENTITY)
            remotes.push(self._repo, self._remote, commit, self._ref)
            self._taken_in(commit)

    def _taken_in(self, commit: str) -> None:
        """Not while results are held back: the next merge would take their anchors for an edit of the branch's."""
        if not self._held_back:
            atomic.write(self._merged, commit.encode())

    def _tree(self, beneath: str | None) -> str:
        """The folder as a git tree, byte for byte, laid over the commit `beneath`."""
        left_out = self._corrupt | self._held_back if beneath else ()
        files = {name: path for name, path in merging.files_of(self._folder).items() if name not in left_out}
        paths = b"".join(bytes(path) + b"\n" for path in files.values())
        blobs = git(self._repo, "hash-object", "-w", "--no-filters", "--stdin-paths", feed=paths).split()
        entries = b"".join(os.fsencode(f"100644 {blob}\t{name}\0") for name, blob in zip(files, blobs, strict=True))
        with trees.spare_index() as env:
            git(self._repo, *trees.UNCONFIGURED, "read-tree", beneath or "--empty", env=env)
            git(self._repo, *trees.UNCONFIGURED, "update-index", "-z", "--index-info", env=env, feed=entries)
            return git(self._repo, *trees.UNCONFIGURED, "write-tree", "--missing-ok", env=env)

    def _blobs_in(self, revision: str) -> dict[str, str]:
        """By file name."""
        entries = os.fsdecode(git_bytes(self._repo, "ls-tree", "-rz", "--full-tree", revision)).split("\0")[:-1]
        listed = {name: info.split() for info, _, name in (entry.partition("\t") for entry in entries)}
        return {
            name: blob
            for name, (_, kind, blob) in listed.items()
            if kind == "blob" and not {"", "..", ".git"} & set(name.lower().split("/"))
        }

    def _read(self, blobs: Mapping[str, str]) -> dict[str, bytes]:
        feed = "".join(f"{blob}\n" for blob in blobs.values()).encode()
        stream = io.BytesIO(git_bytes(self._repo, "cat-file", "--batch=%(objectsize)", feed=feed))
        return {name: stream.read(int(stream.readline()) + 1)[:-1] for name in blobs}
