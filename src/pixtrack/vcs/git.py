"""The questions that the tracker asks git."""

import datetime
import os
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from pixtrack.errors import TrackerError
from pixtrack.model.acceptance import AuthoredCommit
from pixtrack.model.commit import Commit

_OUR_BRANCHES = "nightly", "benchmark-results"

# Git does not store an object that it can see already, so these commands must not see those that are soon gone.
_ADDS_TO_A_REPOSITORY = {
    *("add", "commit-tree", "hash-object", "index-pack", "mktree", "update-index", "write-tree"),
    *("clone", "fetch", "pull", "push", "submodule", "update-ref"),
}
_scratch: list[tempfile.TemporaryDirectory[str]] = []


def scratch_objects() -> Path:
    """A store for objects that last as long as this process, and that every question here can see."""
    if not _scratch:
        _scratch.append(tempfile.TemporaryDirectory(prefix="pixtrack-objects-"))
    return Path(_scratch[0].name)


def writing_to_scratch(repo: Path) -> dict[str, str]:
    """The variables under which git reads the objects of `repo`, and adds none to it."""
    objects = _quoted(git_path(repo, "objects"))
    return {"GIT_OBJECT_DIRECTORY": str(scratch_objects()), "GIT_ALTERNATE_OBJECT_DIRECTORIES": objects}


def _quoted(folder: Path) -> str:
    """A bare colon would separate two folders."""
    return '"{}"'.format(str(folder).replace("\\", "\\\\").replace('"', '\\"'))


def require_git() -> None:
    if not shutil.which("git"):
        raise TrackerError(
            "git is missing. Install it (Debian, Ubuntu: apt install git; macOS: xcode-select --install)"
        )


def git_bytes(folder: Path, *arguments: str, env: Mapping[str, str] | None = None, feed: bytes = b"") -> bytes:
    """`env` is added to the environment."""
    require_git()
    environ = dict(os.environ)
    if _scratch and _ADDS_TO_A_REPOSITORY.isdisjoint(arguments):
        environ["GIT_ALTERNATE_OBJECT_DIRECTORIES"] = _quoted(scratch_objects())
    done = subprocess.run(
        ["git", "-C", folder, *arguments], input=feed, capture_output=True, env=environ | dict(env or {})
    )
    if done.returncode:
        complaint = done.stderr.decode(errors="replace").strip()
        raise TrackerError(f"`git {shlex.join(arguments)}` failed in {folder}: {complaint}")
    return done.stdout


def git(folder: Path, *arguments: str, env: Mapping[str, str] | None = None, feed: bytes = b"") -> str:
    return git_bytes(folder, *arguments, env=env, feed=feed).decode(errors="replace").strip()


def ask(folder: Path, *arguments: str) -> str | None:
    """None where git fails."""
    require_git()
    try:
        return git(folder, *arguments)
    except TrackerError:
        return None


def git_path(folder: Path, name: str) -> Path:
    """Where .git/`name` is, in a linked worktree or a bare repository too."""
    return folder.absolute() / os.fsdecode(git_bytes(folder, "rev-parse", "--git-path", name)).removesuffix("\n")


def _log(folder: Path, *arguments: str) -> list[Commit]:
    lines = git(folder, "log", "--first-parent", "--no-show-signature", "--format=%H %s", *arguments).split("\n")
    return [Commit(*line.partition(" ")[::2]) for line in lines if line]


def commits_in(folder: Path, revisions: str) -> list[Commit]:
    """The commits of a range as asv reads it (`A..B`, `A^!`, a branch's whole history), newest first."""
    try:
        return _log(folder, *shlex.split(revisions), "--")
    except (TrackerError, ValueError) as error:
        raise TrackerError(
            f"{revisions!r} is not a range of commits in {folder}. "
            "Use A..B for the commits after A, A^! for A alone, or a branch for all its history"
        ) from error


def latest_commits(folder: Path, count: int, paths: Sequence[str]) -> list[Commit]:
    """The last commits that changed any of `paths` (or anything, given none), newest first."""
    return _log(folder, f"--max-count={count}", "HEAD", "--", *paths)


def first_parents(folder: Path, tip: str, paths: Sequence[str] = ()) -> list[str]:
    """The history of `tip`, oldest first. Given paths, only the commits that changed them."""
    return git(folder, "rev-list", "--first-parent", "--reverse", tip, "--", *paths).split()


def authored_commits(folder: Path, *arguments: str) -> list[AuthoredCommit]:
    """Those that `git log` lists for these arguments, on every side of a merge."""
    fields = iter(
        git(folder, "log", "-z", "--no-show-signature", "--format=%H%x00%s%x00%at", *arguments, "--").split("\0")
    )
    return [
        AuthoredCommit(commit, subject, datetime.datetime.fromtimestamp(int(date or 0), datetime.UTC).isoformat())
        for commit, subject, date in zip(fields, fields, fields, strict=False)
    ]


def subjects_and_authors(folder: Path) -> dict[str, tuple[str, str]]:
    """Of every commit that a ref leads to, by hash."""
    fields = iter(git(folder, "log", "-z", "--all", "--no-show-signature", "--format=%H%x00%s%x00%aN").split("\0"))
    return {commit: (subject, author) for commit, subject, author in zip(fields, fields, fields, strict=False)}


def find(folder: Path, name: str) -> str | None:
    """The hash of a revision, or of origin's branch of that name, since a CI checkout has no local ones."""
    for candidate in name, f"refs/remotes/origin/{name}":
        if found := ask(folder, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{candidate}^{{commit}}"):
            return found
    return None


def commit(folder: Path, name: str) -> Commit:
    found = find(folder, name)
    if not found:
        raise TrackerError(f"there is no commit {name!r} in {folder}. {shallow_hint(folder)}".strip())
    return _log(folder, "--max-count=1", found, "--")[0]


def is_ancestor(folder: Path, older: str, newer: str) -> bool:
    return ask(folder, "merge-base", "--is-ancestor", older, newer) is not None


def shallow_hint(folder: Path) -> str:
    if git(folder, "rev-parse", "--is-shallow-repository") == "false":
        return ""
    return "This is a shallow clone: run `git fetch --unshallow` (in GitHub Actions, check out with fetch-depth: 0)"


def has_every_branch(folder: Path) -> bool:
    """Not so in a shallow or single-branch clone."""
    refspecs = ask(folder, "config", "--get-all", "remote.origin.fetch")
    return not shallow_hint(folder) and (not refspecs or "*" in refspecs)


def main_branch(folder: Path, configured: Sequence[str | None] = ()) -> str | None:
    """The first that exists of the configured branches, origin's default and the usual names; or the only branch."""
    default = ask(folder, "symbolic-ref", "--short", "refs/remotes/origin/HEAD") or ""
    usual = [default.removeprefix("origin/"), "main", "master", "trunk", ask(folder, "config", "init.defaultBranch")]
    for name in *configured, *usual:
        if name and name != "HEAD" and find(folder, name):
            return name
    local = git(folder, "for-each-ref", "--format=%(refname:short)", "refs/heads").split()
    local = [name for name in local if name not in _OUR_BRANCHES]
    others = [name for name in local if name != git(folder, "branch", "--show-current")] or local
    return others[0] if len(others) == 1 else None


def top_level(folder: Path) -> Path | None:
    """Of the working tree that `folder` is in."""
    found = ask(folder, "rev-parse", "--show-toplevel")
    return Path(found) if found else None


def files_named(folder: Path, patterns: Sequence[str]) -> list[Path]:
    """Those under `folder`, at any depth, that git tracks or at least does not ignore."""
    globs = [f":(glob)**/{pattern}" for pattern in patterns]
    listed = git_bytes(folder, "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *globs)
    return sorted({folder / name for name in os.fsdecode(listed).split("\0")[:-1]})
