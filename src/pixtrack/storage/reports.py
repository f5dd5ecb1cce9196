"""Reads the gate's JSON, which may have been written by a stranger's pull request."""

import contextlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from pixtrack.errors import TrackerError
from pixtrack.model.comparison import Comparison, Row
from pixtrack.storage import documents
from pixtrack.storage.documents import InvalidKeyError

VERSION = 1
_LARGEST_FILE = 64 << 20
_LARGEST_FIGURE = 1e100  # Sums and percentages of such figures stay finite.


def files_at(path: Path) -> list[Path]:
    """A folder stands for the *.json files in it, at any depth."""
    return sorted(path.rglob("*.json")) if path.is_dir() else [path] * path.exists()


def read_all(paths: Iterable[Path]) -> list[tuple[Path, Comparison]]:
    files = []
    for path in paths:
        if not (found := files_at(path)):
            raise TrackerError(f"there is no report at {path}")
        files += found
    return [(file, read(file)) for file in files]


def read(path: Path) -> Comparison:
    if path.stat().st_size > _LARGEST_FILE:
        raise TrackerError(f"{path} is over {_LARGEST_FILE >> 20} MiB, the most that a report may be")
    document = documents.loads(path.read_bytes(), path)
    if not isinstance(document, dict) or "cases" not in document:
        raise TrackerError(f"{path} is not a report of `pixtrack gate --json`")
    documents.check_version(document, path, VERSION)
    rows = documents.parse(list[Row], document["cases"], path, ["cases"])
    report = documents.parse(Comparison, document | {"rows": []}, path)
    report.rows.extend(rows)
    for keys, value, least, most in _ranges(report):
        if value is not None and not least <= value <= most:
            raise InvalidKeyError(path, keys, f"should be from {least:g} to {most:g}, got {value}")
    return report


def discard(path: Path) -> None:
    """Removes an earlier run's report, which would pass for that of a run that fails. Any other file stays."""
    with contextlib.suppress(TrackerError):
        if path.is_file() and read(path):
            path.resolve().unlink()


def _ranges(report: Comparison) -> Iterator[tuple[list[Any], float | None, float, float]]:
    """Of the figures that are computed with."""
    yield ["seconds"], report.seconds, 0, _LARGEST_FIGURE
    yield ["threshold"], report.threshold, 0, _LARGEST_FIGURE
    if report.shard:
        yield ["shard", "index"], report.shard.index, 1, report.shard.count
    for number, row in enumerate(report.rows):
        yield ["cases", number, "base_spread"], row.base_spread, 0, _LARGEST_FIGURE
        yield ["cases", number, "head_spread"], row.head_spread, 0, _LARGEST_FIGURE
        if row.timed:
            yield ["cases", number, "ratio"], row.ratio, 0, _LARGEST_FIGURE
