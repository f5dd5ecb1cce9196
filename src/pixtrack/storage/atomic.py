"""Writes that leave either the old file or the whole new one."""

import os
from pathlib import Path

PARTIAL = ".partial"


def write(path: Path, data: bytes) -> None:
    """asv reads every *.json among the results, so the unfinished file has another suffix."""
    partial = path.with_name(f".{path.name}{PARTIAL}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        if partial.exists():
            partial.unlink()
