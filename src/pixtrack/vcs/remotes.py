"""Fetches and pushes one branch, and nothing with it, whatever the user's git is set to take along."""

from pathlib import Path

from pixtrack.vcs.git import git


def tip(repo: Path, remote: str, ref: str) -> str | None:
    listed = dict(line.split("\t")[::-1] for line in git(repo, "ls-remote", remote, ref).splitlines())
    return listed.get(ref)


def fetch(repo: Path, remote: str, ref: str) -> str | None:
    """The commit at `ref`, if the remote has that. No ref of the user's moves, not even FETCH_HEAD."""
    commit = tip(repo, remote, ref)
    if commit:
        # The branch may have moved on by now. It then brings `commit` as an ancestor.
        alone = "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--no-auto-gc", "--refmap="
        git(repo, "fetch", "--quiet", *alone, remote, ref)
    return commit


def push(repo: Path, remote: str, commit: str, ref: str, replacing: str | None = None) -> None:
    """Only forward, unless the remote is at the commit `replacing`."""
    lease = [f"--force-with-lease={ref}:{replacing}"] if replacing else []
    git(repo, "push", "--quiet", "--no-follow-tags", "--recurse-submodules=no", *lease, remote, f"{commit}:{ref}")
