"""Writes that leave either the old file or the whole new one.

The plugin uses this where pixtrack is not installed, so it imports only the standard library.
"""

import os
import shutil
from pathlib import Path

PARTIAL = ".partial"


def write(path: Path, data: bytes) -> None:
    """A link stays a link, a file keeps its permissions, and a pipe or a device is simply written to."""
    try:
        if path.exists() and not path.is_file():
            path.write_bytes(data)
        else:
            _replace(path.resolve(), data)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error


def _replace(path: Path, data: bytes) -> None:
    """asv reads every *.json among the results, so the unfinished file has another suffix."""
    partial = path.with_name(f".{path.name}{PARTIAL}")
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
