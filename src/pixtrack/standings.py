"""Turns the timings of a contest into ratios. Pure functions on plain data."""

import dataclasses
import statistics
from collections.abc import Sequence
from typing import Any

FLOOR = "floor"


@dataclasses.dataclass(frozen=True)
class Entry:
    contender: str
    seconds: float
    ratio: float  # its time over the first contender's: the median over the processes
    low: float  # the lowest and highest ratio of any process
    high: float
    error: float | None


@dataclasses.dataclass(frozen=True)
class Standing:
    name: str
    params: dict[str, str]
    entries: list[Entry]  # the subject of the comparison comes first
    failures: dict[str, str]

    @property
    def fastest_rival(self) -> Entry | None:
        return min((e for e in self.entries[1:] if e.contender != FLOOR), key=lambda e: e.ratio, default=None)


def standing(name: str, params: dict[str, str], processes: Sequence[dict[str, Any]]) -> Standing:
    """Ratios are taken within each round, so that the machine's drift cancels."""
    failures = {who: entry["failure"] for run in processes for who, entry in run.items() if "failure" in entry}
    timed = [who for who in processes[0] if who not in failures]
    entries = []
    for who in timed:
        ratios = [
            statistics.median(a / b for a, b in zip(run[who]["times"], run[timed[0]]["times"], strict=True))
            for run in processes
        ]
        seconds = statistics.median(time for run in processes for time in run[who]["times"])
        error = processes[0][who]["error"]
        entries.append(Entry(who, seconds, statistics.median(ratios), min(ratios), max(ratios), error))
    return Standing(name, params, entries, failures)
