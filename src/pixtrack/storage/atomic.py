"""Writes that leave either the old file or the whole new one.

The plugin uses this where pixtrack is not installed, so it imports only the standard library.
"""

import contextlib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

PARTIAL = ".partial"
_KEPT_IN_SITE = {"README.md"}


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


@contextlib.contextmanager
def replacing_site(site: Path) -> Iterator[Path]:
    """Yields a place to build a site in. Unless that fails, it takes the place of all in `site` but README.md."""
    site = site.resolve()
    site.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{site.name}-", dir=site.parent) as folder:
        new, old = Path(folder, "new"), Path(folder, "old")
        yield new
        _move_entries(site, old)
        _move_entries(new, site)


def _move_entries(source: Path, target: Path) -> None:
    target.mkdir(exist_ok=True)
    for entry in list(source.iterdir()) if source.exists() else []:
        if entry.name not in _KEPT_IN_SITE:
            entry.rename(target / entry.name)
