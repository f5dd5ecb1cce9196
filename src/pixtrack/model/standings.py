"""How the contenders of each contest did."""

import dataclasses
import itertools
import statistics
from collections.abc import Iterable

FLOOR = "floor"  # the stored name of the contender that only moves a job's bytes


def label(contender: str) -> str:
    """The name that readers see. A kernel can beat a plain move of its bytes, so that is a yardstick and no floor."""
    return "yardstick" if contender == FLOOR else contender


@dataclasses.dataclass(frozen=True)
class Entry:
    contender: str
    seconds: float  # the first contender's median time, times the ratio
    ratio: float  # its time over the first contender's: the median over the processes
    low: float  # the lowest and highest ratio of any process
    high: float
    error: float | None
    tracked: dict[str, float] = dataclasses.field(default_factory=dict)  # its other `track_` values
    libraries: list[str] = dataclasses.field(default_factory=list)
    note: str = ""


@dataclasses.dataclass(frozen=True)
class Standing:
    name: str
    params: dict[str, str]
    subject: str  # the contender that the others are rivals of
    entries: list[Entry]  # in the benchmark's order
    failures: dict[str, str]
    threads: int = 1
    version: str = ""
    summary: str = ""
    study: str | None = None  # its question, a blank line, and its method
    units: dict[str, str] = dataclasses.field(default_factory=dict)  # of the `track_` values

    @property
    def case(self) -> str:
        return ", ".join([*self.params.values(), *[f"{self.threads} threads"] * (self.threads > 1)])

    def entry(self, contender: str) -> Entry | None:
        return next((entry for entry in self.entries if entry.contender == contender), None)

    def role(self, entry: Entry) -> str:
        """ours, floor or rival. A variant of the subject, such as ours_in_place, is no rival."""
        if self.subject in (entry.contender, entry.contender.partition("_")[0]):
            return "ours"
        return FLOOR if entry.contender == FLOOR else "rival"

    @property
    def fastest_rival(self) -> Entry | None:
        """None, too, where the subject has no time for the ratio to refer to."""
        rivals = [entry for entry in self.entries if self.role(entry) == "rival" and self.entry(self.subject)]
        return min(rivals, key=lambda entry: entry.ratio, default=None)

    @property
    def ranked(self) -> list[Entry]:
        """The first contender, then the others from the fastest, with the floor last. A study keeps its order."""
        if self.study:
            return self.entries
        return [*self.entries[:1], *sorted(self.entries[1:], key=lambda entry: (entry.contender == FLOOR, entry.ratio))]


@dataclasses.dataclass(frozen=True)
class Job:
    """The cases of one benchmark."""

    name: str
    cases: list[Standing]

    @property
    def title(self) -> str:
        """Its class, unless its method says more than "time_call"."""
        return self.name.removesuffix(".time_call").partition(".")[2] or self.name

    @property
    def tracked(self) -> dict[str, str]:
        """The unit of each `track_` value, besides the error, that some contender has."""
        return {name: case.units[name] for case in self.cases for entry in case.entries for name in entry.tracked}

    @property
    def rivals(self) -> list[Entry]:
        """The fastest of each case."""
        return [case.fastest_rival for case in self.cases if case.fastest_rival]

    @property
    def lead(self) -> float | None:
        return statistics.geometric_mean(rival.ratio for rival in self.rivals) if self.rivals else None


def jobs(standings: Iterable[Standing]) -> list[Job]:
    return [Job(name, list(cases)) for name, cases in itertools.groupby(standings, lambda case: case.name)]
