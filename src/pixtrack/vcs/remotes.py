"""Clones a URL, and fetches or pushes one branch and nothing with it, whatever git is set to take along."""

from pathlib import Path

from pixtrack.errors import TrackerError
from pixtrack.vcs.git import ask, git

_MARK = "pixtrack.cloned"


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


def working_copy(source: str) -> Path:
    """The folder `source`, or else an up-to-date clone of that URL in the current folder."""
    if Path(source).is_dir():
        return Path(source)
    if ":" not in source:
        raise TrackerError(f"--repo {source} is neither a folder nor a URL")
    clone = Path(source.rstrip("/").replace(":", "/").rpartition("/")[2].removesuffix(".git")).absolute()
    if not clone.exists():
        git(Path.cwd(), "clone", "--quiet", f"--config={_MARK}=true", "--", source, str(clone))
    elif not (clone / ".git").exists() or git(clone, "config", "--default=", "remote.origin.url") != source:
        raise TrackerError(f"cannot clone {source}: {clone} exists and is no clone of it. Run from another folder")
    elif ask(clone, "config", _MARK):
        git(clone, "pull", "--quiet", "--ff-only")
    else:
        raise TrackerError(
            f"{clone} is a clone of {source} that pixtrack did not make, so it will not pull into it. "
            f"To use it as it is, pass --repo {clone}. For a fresh clone, run from another folder"
        )
    return clone
