"""Stored results, as plain data."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pixtrack.model.case import CaseId


@dataclass(frozen=True, slots=True)
class Result:
    """A case at a commit. The value is None if it failed and NaN if it was skipped, as in asv."""

    value: float | None
    error: float = 0.0  # the standard error of a time's logarithm
    samples: Sequence[float] = ()  # the time that each pair gave, in a result that is yet to be stored
    low: float | None = None  # the stored 99% interval, or the quartiles where there were too few samples for one
    high: float | None = None


@dataclass(frozen=True, order=True)
class SourceId:
    """One environment on one machine, by asv's names."""

    machine: str
    env: str


@dataclass(frozen=True)
class ResultFile:
    """All that one source has measured of one commit."""

    path: Path
    source: SourceId
    commit: str
    date: int  # of the commit, in milliseconds since 1970
    params: dict[str, Any]  # the machine's description, the Python and the requirements
    requirements: dict[str, str]
    env_vars: dict[str, str]
    results: dict[CaseId, Result]  # a benchmark whose results name no version has the version ""
