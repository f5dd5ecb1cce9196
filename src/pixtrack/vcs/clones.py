"""The clone behind `--repo URL`."""

from pathlib import Path

from pixtrack.errors import TrackerError
from pixtrack.vcs.git import ask, git

_MARK = "pixtrack.cloned"
_PULL = "pull", "--quiet", "--ff-only"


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
    elif ask(clone, "config", _MARK) or _is_unused(clone):
        git(clone, *_PULL)
    else:
        raise TrackerError(
            f"{clone} is a clone of {source} that somebody works in, so pixtrack will not pull into it. "
            f"To use it as it is, pass --repo {clone}. For a fresh clone, run from another folder"
        )
    return clone


def _is_unused(clone: Path) -> bool:
    """pixtrack 0.1.0 did not mark its clones."""
    moves = git(clone, "log", "--walk-reflogs", "--no-show-signature", "--format=%gs", "HEAD").splitlines()
    edits = git(clone, "--no-optional-locks", "status", "--porcelain", "--untracked-files=no")
    return not edits and all(move.startswith(("clone: ", f"{' '.join(_PULL)}: ")) for move in moves)
