"""Keeps the results folder on a branch of its own, which several jobs may push to at once."""

import contextlib
import os
import random
import time
from pathlib import Path

from pixtrack.errors import TrackerError
from pixtrack.storage import atomic
from pixtrack.vcs import trees
from pixtrack.vcs.git import ask, git, git_bytes

_ATTEMPTS = 6


class ResultsBranch:
    """Merges file by file and never deletes. Where both sides changed a file, ours wins, and git keeps theirs."""

    def __init__(self, repo: Path, folder: Path, remote: str, branch: str) -> None:
        if not ask(repo, "check-ref-format", f"refs/heads/{branch}") == "" or remote.startswith("-"):
            raise TrackerError(f"{branch!r} on {remote!r} cannot name a git branch")
        self._repo, self._folder, self._remote = repo, folder.absolute(), remote
        self._ref = f"refs/heads/{branch}"
        self._merged_ref = f"refs/pixtrack/merged/{branch}"

    def pull(self) -> str | None:
        """Returns the branch's tip, if it exists yet."""
        if not git(self._repo, "ls-remote", self._remote, self._ref):
            return None
        git(self._repo, "fetch", "--quiet", "--no-tags", self._remote, self._ref)
        tip = git(self._repo, "rev-parse", "FETCH_HEAD")
        theirs = self._files_of(tip)
        if "benchmarks.json" not in theirs:
            raise TrackerError(
                f"{self._ref} on {self._remote} holds something other than results. Choose another --branch"
            )
        merged = ask(self._repo, "rev-parse", "--verify", "--quiet", self._merged_ref)
        before, ours = self._files_of(merged) if merged else {}, self._files_of(self._tree(None))
        for name, blob in theirs.items():
            if ours.get(name) != blob and ours.get(name) in (None, before.get(name)):
                atomic.write(self._folder / name, git_bytes(self._repo, "cat-file", "blob", blob))
        git(self._repo, "update-ref", self._merged_ref, tip)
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
            git(self._repo, "push", "--quiet", self._remote, f"{commit}:{self._ref}")
            git(self._repo, "update-ref", self._merged_ref, commit)

    def _tree(self, beneath: str | None) -> str:
        """The folder as a git tree, laid over the commit `beneath`."""
        self._folder.mkdir(parents=True, exist_ok=True)
        git_dir = git(self._repo, "rev-parse", "--absolute-git-dir")
        with trees.spare_index() as index:
            env = index | {"GIT_DIR": git_dir, "GIT_WORK_TREE": str(self._folder)}
            git(self._folder, "read-tree", beneath or "--empty", env=env)
            files = [path for path in self._folder.rglob("*") if path.is_file() and path.suffix != atomic.PARTIAL]
            names = b"".join(os.fsencode(path.relative_to(self._folder)) + b"\0" for path in files)
            git(self._folder, "update-index", "--add", "-z", "--stdin", env=env, feed=names)
            return git(self._folder, "write-tree", env=env)

    def _files_of(self, revision: str) -> dict[str, str]:
        """name -> blob"""
        entries = os.fsdecode(git_bytes(self._repo, "ls-tree", "-rz", "--full-tree", revision)).split("\0")
        files = {name: info.split()[2] for info, _, name in (entry.partition("\t") for entry in entries if entry)}
        return {name: blob for name, blob in files.items() if ".." not in Path(name).parts}
