"""Errors that the command shows as a message, with exit code 2."""

import errno
import os
import shutil
from pathlib import Path
from typing import Self

_LINES_SHOWN, _LONGEST_LINE = 30, 1100


def last_lines(text: str) -> str:
    lines = text.strip().splitlines()[-_LINES_SHOWN:]
    return "\n".join(line if len(line) <= _LONGEST_LINE else f"{line[:_LONGEST_LINE]} [...]" for line in lines)


class TrackerError(Exception):
    """Something that the user can put right. The message says what, and how."""


class NoConfigError(TrackerError):
    """There is no asv.conf.json in or above a folder."""


class BuildError(TrackerError):
    """A commit did not build or install."""


class ConflictError(BuildError):
    """The versions that were asked for do not meet each other's requirements. `packages` are those involved."""

    def __init__(self, message: str, packages: frozenset[str] = frozenset()) -> None:
        super().__init__(message)
        self.packages = packages


class CorruptFileError(TrackerError):
    """A stored file cannot be read. It is never overwritten."""

    @classmethod
    def at(cls, path: Path, cause: BaseException) -> Self:
        return cls(f"{path} is corrupt ({type(cause).__name__}: {cause}). Restore it, or move it away to measure again")


class OldFormatError(CorruptFileError):
    """A result file needs `asv update`."""


def describe(error: Exception) -> str:
    """As a sentence. shutil reports a tree that it could not copy as a list with a tuple for each file."""
    where = getattr(error, "filename", None)
    if isinstance(error, shutil.Error) and isinstance(error.args[0], list):
        _, where, cause = error.args[0][0]
    else:
        cause = str(error)
    if isinstance(error, OSError) and any(os.strerror(code) in cause for code in (errno.ENOSPC, errno.EDQUOT)):
        return f"the disk{f' that holds {where}' if where else ''} is full. Free some space, and run again"
    return str(cause)


def stop_if_disk_is_full(failure: str) -> None:
    """Such a failure says nothing about the commit, so it must not be stored as that commit's result."""
    if os.strerror(errno.ENOSPC) in failure:
        raise OSError(errno.ENOSPC, failure)
