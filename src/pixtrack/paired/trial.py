"""What has been measured of one case."""

import math
import statistics
from dataclasses import dataclass, field

from pixtrack.model.case import Case


@dataclass(frozen=True)
class Problem:
    skipped: bool  # or else failed
    text: str


@dataclass
class Readings:
    """One side's figure in each fresh process: the time of a call, or the value returned."""

    values: list[float] = field(default_factory=list)
    problem: Problem | None = None
    threads: int = 1


@dataclass
class Trial:
    """For each pair of a timed case, the log of head's time over base's: of a typical call, and of the mean."""

    case: Case
    base: Readings = field(default_factory=Readings)
    head: Readings = field(default_factory=Readings)
    typical: list[float] = field(default_factory=list)
    mean: list[float] = field(default_factory=list)
    cost: float = math.inf  # the seconds that each side took of the quickest visit, with its set-up

    @property
    def pairs(self) -> int:
        return len(self.head.values)

    @property
    def stopped(self) -> bool:
        return bool(self.base.problem or self.head.problem)

    def head_failure(self) -> str | None:
        problem = self.head.problem
        return f"{self.case} failed:\n{problem.text}" if problem and not problem.skipped else None

    def add_ratios(self, typical: float, mean: float) -> None:
        self.typical.append(typical)
        self.mean.append(mean)

    def absorb(self, visits: "Trial") -> None:
        """Count all that one pair of interpreters measured as one more pair."""
        for ours, theirs in (self.base, visits.base), (self.head, visits.head):
            ours.values += _average(theirs.values)
            ours.problem = ours.problem or theirs.problem
            ours.threads = max(ours.threads, theirs.threads)
        self.typical += [statistics.median(visits.typical)] if visits.typical else []
        self.mean += _average(visits.mean)
        self.cost = min(self.cost, visits.cost)


def _average(values: list[float]) -> list[float]:
    return [statistics.fmean(values)] if values else []
