"""Runs the contests in one process after another, and keeps track of the time left."""

import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from pixtrack.asvlink.project import Project
from pixtrack.model.standings import Standing
from pixtrack.peers.contest import Contest, Timings
from pixtrack.peers.process import run_contests
from pixtrack.report.peers import threads
from pixtrack.report.terminal import Progress
from pixtrack.report.text import printable
from pixtrack.storage import locks


@dataclass(frozen=True)
class Heat:
    """One contest, in one process."""

    contest: int  # its index
    process: int  # from 1
    threads: int


OnHeat = Callable[[Heat, float | None], None]  # gets the heat that starts, and the seconds left if there is a guess


def measure(
    project: Project,
    chosen: list[Contest],
    processes: int,
    thread_counts: list[int],
    keep: Callable[[list[Standing]], None] | None = None,
) -> list[Standing]:
    """Runs the contests under the lock, and shows the progress. `keep` is as for `Schedule.run`."""

    def announce(heat: Heat, seconds_left: float | None) -> None:
        if seconds_left is not None:
            progress.expect(seconds_left)
        if heat.contest == 0:
            progress.milestone(f"Process {heat.process} of {processes}, on {threads(heat.threads)}")
        activity = f"[{heat.contest + 1}/{len(chosen)}] {chosen[heat.contest]}"
        progress.log(printable(activity))
        progress.update(activity)

    schedule = Schedule(chosen, processes, thread_counts)
    lock = locks.exclusive(project.results_dir / "peers.lock", "another pixtrack peers is measuring")
    with lock, Progress() as progress:
        schedule.run(project.benchmark_dir, announce, keep)
    return schedule.standings()


class Schedule:
    def __init__(self, contests: Sequence[Contest], processes: int, thread_counts: Sequence[int]) -> None:
        self._contests = contests
        self._passes = [
            [Heat(contest, process, threads) for contest in range(len(contests))]
            for process in range(1, processes + 1)
            for threads in dict.fromkeys(thread_counts)
        ]
        self._timings: dict[Heat, Timings] = {}
        self._seconds: dict[int, float] = {}  # that each contest last took

    def run(self, folder: Path, on_heat: OnHeat, keep: Callable[[list[Standing]], None] | None = None) -> None:
        """Hands the standings so far to `keep` after each pass over the contests, and when interrupted."""
        for heats in self._passes:
            replies = run_contests(folder, self._contests, heats[0].threads)
            try:
                for heat in heats:
                    left = [each.contest for some in self._passes for each in some if each not in self._timings]
                    on_heat(heat, seconds_left(left, self._seconds))
                    started = time.monotonic()
                    self._timings[heat] = next(replies)
                    self._seconds[heat.contest] = time.monotonic() - started
            finally:
                replies.close()
                if keep and self._timings:
                    keep(self.standings())

    def standings(self) -> list[Standing]:
        """Of what has run so far: by contest, then by threads."""
        runs: dict[tuple[int, int], list[Timings]] = {}
        for heat, timings in self._timings.items():
            runs.setdefault((heat.contest, heat.threads), []).append(timings)
        return [self._contests[contest].standing(threads, each) for (contest, threads), each in sorted(runs.items())]


def seconds_left(contests: Sequence[int], seconds: Mapping[int, float]) -> float | None:
    """A contest will take as long as it last did, or else as long as the others.

    The first is left out of that mean, because it also pays for importing the libraries.
    """
    later = list(seconds.values())[1:]
    if later:
        usual = statistics.fmean(later)
        return sum(seconds.get(contest, usual) for contest in contests)
    return sum(seconds[contest] for contest in contests) if seconds.keys() >= set(contests) else None
