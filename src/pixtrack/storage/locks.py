"""Keeps two runs out of each other's files."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import filelock

from ..errors import TrackerError  # Relative, for the plugin: see site_folder.


@contextlib.contextmanager
def exclusive(path: Path, if_taken: str) -> Iterator[None]:
    """Holds the lock at `path`, or fails at once with the message `if_taken`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        held = filelock.FileLock(path).acquire(blocking=False)
    except filelock.Timeout:
        raise TrackerError(f"{if_taken}. Wait for it to finish") from None
    with held:
        yield
