"""A case's history as asv's step detection sees it: constant, piece by piece."""

from dataclasses import dataclass

from pixtrack.model.result import SourceId


@dataclass(frozen=True)
class Level:
    """A stretch of commits, from `first` to `last`, over which the value holds."""

    first: str
    last: str
    value: float
    error: float


@dataclass(frozen=True)
class Fit:
    """One case of one source, along one branch."""

    name: str
    case: int  # its index among the benchmark's cases
    source: SourceId
    levels: list[Level]
    threshold: float  # the smallest step that the configuration wants reported, as a fraction
