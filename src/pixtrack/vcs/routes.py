"""The way from one commit to another, as a line on which each commit is the parent or the child of the next."""

import itertools
from collections.abc import Sequence
from pathlib import Path

from pixtrack.errors import TrackerError
from pixtrack.vcs import git

# git's patterns for the files that are seldom part of a build.
_BYSTANDERS = "**/*.md", "**/*.rst", "doc*/**", "**/tests/**", "bench*/**", "changelog*/**", ".*", ".*/**", "tox.ini"


def route(repo: Path, start: str, end: str) -> list[str]:
    """Back from `start` to where the two forked, which is usually `start` itself, and on from there to `end`."""
    if not (fork := git.ask(repo, "merge-base", start, end)):
        raise TrackerError(f"{start[:8]} and {end[:8]} have no commit in common. {git.shallow_hint(repo)}".strip())
    return [*reversed(_descent(repo, fork, start)), *_descent(repo, fork, end)[1:]]


def merged_between(repo: Path, one: str, other: str) -> list[list[str]]:
    """The branches that came in between two neighbours of a route, each from its fork, and in the route's direction."""
    child, parent = (other, one) if is_parent(repo, one, other) else (one, other)
    tips = [each for each in _parents(repo, child) if each != parent]
    lines = [_descent(repo, fork, tip) for tip in tips if (fork := git.ask(repo, "merge-base", parent, tip))]
    return [line if child == other else line[::-1] for line in lines]


def is_parent(repo: Path, parent: str, child: str) -> bool:
    return parent in _parents(repo, child)


def likely_causes(repo: Path, line: Sequence[str], library: Sequence[str]) -> set[str]:
    """The commits that differ from the one before them in `library`, or given none, in more than docs and tests."""
    paths = library or [".", *(f":(exclude,glob){pattern}" for pattern in _BYSTANDERS)]
    pairs = "".join(f"{commit} {previous}\n" for previous, commit in itertools.pairwise(line))
    listed = git.git(repo, "diff-tree", "--stdin", "-r", "--no-patch", "--", *paths, feed=pairs.encode())
    return set(listed.split())


def _parents(repo: Path, commit: str) -> list[str]:
    return git.git(repo, "rev-parse", f"{commit}^@").split()


def _descent(repo: Path, ancestor: str, tip: str) -> list[str]:
    """Oldest first, along the first parents wherever those descend from `ancestor`."""
    listed = git.git(repo, "rev-list", "--ancestry-path", "--parents", f"{ancestor}..{tip}").splitlines()
    parents = {commit: others for commit, *others in map(str.split, listed)}
    line = [tip]
    while line[-1] != ancestor:
        line.append(next(each for each in parents[line[-1]] if each in parents or each == ancestor))
    return line[::-1]
