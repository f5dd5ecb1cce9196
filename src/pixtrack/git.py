"""The questions that the tracker asks git."""

import shlex
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from pixtrack.errors import TrackerError


class Commit(NamedTuple):
    hash: str
    subject: str

    def __str__(self) -> str:
        return f"{self.hash[:8]} {self.subject}"


def require_git() -> None:
    if not shutil.which("git"):
        raise TrackerError(
            "git is missing. Install it (Debian, Ubuntu: apt install git; macOS: xcode-select --install)"
        )


def git(folder: Path, *arguments: str, env: Mapping[str, str] | None = None) -> str:
    require_git()
    done = subprocess.run(
        ["git", "-C", folder, *arguments], capture_output=True, encoding="utf-8", errors="replace", env=env
    )
    if done.returncode:
        raise TrackerError(f"`git {shlex.join(arguments)}` failed in {folder}: {done.stderr.strip()}")
    return done.stdout.strip()


def _log(folder: Path, *arguments: str) -> list[Commit]:
    lines = git(folder, "log", "--first-parent", "--no-show-signature", "--format=%H %s", *arguments).split("\n")
    return [Commit(line[:40], line[41:]) for line in lines if line]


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


def working_copy(source: str) -> Path:
    """The folder `source`, or else an up-to-date clone of that URL in the current folder."""
    if Path(source).is_dir():
        return Path(source)
    if ":" not in source:
        raise TrackerError(f"--repo {source} is neither a folder nor a URL")
    clone = Path(source.rstrip("/").replace(":", "/").rpartition("/")[2].removesuffix(".git")).absolute()
    if not clone.exists():
        git(Path.cwd(), "clone", "--quiet", "--", source, str(clone))
    elif (clone / ".git").exists() and git(clone, "config", "--default=", "remote.origin.url") == source:
        git(clone, "pull", "--quiet", "--ff-only")
    else:
        raise TrackerError(f"cannot clone {source}: {clone} exists and is no clone of it. Run from another folder")
    return clone
