"""A contest, and how its timings become a standing. Pure functions."""

import collections
import dataclasses
import statistics
from collections.abc import Mapping, Sequence
from typing import Any

from pixtrack.model.case import plain, plain_params
from pixtrack.model.edition import PlannedJob
from pixtrack.model.standings import Entry, Standing

# One process's reply, by contender: its "failure", or its "times" in each round, "tracked", "libraries" and "note".
Timings = Mapping[str, Mapping[str, Any]]


@dataclasses.dataclass(frozen=True)
class Contest:
    """One case of a `time_` benchmark whose last parameter is "contender". Values are asv's reprs."""

    name: str
    version: str
    params: dict[str, str]
    contenders: dict[str, int]  # with the index of each among the benchmark's cases
    summary: str
    study: str | None
    units: dict[str, str]
    steady_allocator: bool
    timeout: float

    def __str__(self) -> str:
        """What --bench is matched against, as in asv."""
        return f"{self.name}({', '.join(self.params.values())})"

    def standing(self, threads: int = 1, processes: Sequence[Timings] = ()) -> Standing:
        named = [{plain(who): timing for who, timing in run.items()} for run in processes]
        return Standing(
            name=self.name,
            params=plain_params(self.params),
            subject=plain(next(iter(self.contenders))),
            entries=entries_of(named),
            failures={who: each["failure"] for run in named for who, each in run.items() if "failure" in each},
            threads=threads,
            version=self.version,
            summary=self.summary,
            study=self.study,
            units=self.units,
        )


def entries_of(processes: Sequence[Timings]) -> list[Entry]:
    """Ratios are taken within each round, so that the machine's drift cancels."""
    runs = [run for run in processes if any("times" in entry for entry in run.values())]
    timed = [who for who in (runs[0] if runs else ()) if all("times" in run.get(who, ()) for run in runs)]
    entries = []
    for who in timed:
        ratios = [
            statistics.median(a / b for a, b in zip(run[who]["times"], run[timed[0]]["times"], strict=True))
            for run in runs
        ]
        seconds = statistics.median(ratios) * statistics.median(t for run in runs for t in run[timed[0]]["times"])
        first = runs[0][who]
        tracked = {
            name: statistics.median(run[who]["tracked"].get(name, value) for run in runs)
            for name, value in first["tracked"].items()
        }
        spread = statistics.median(ratios), min(ratios), max(ratios)
        entries.append(
            Entry(who, seconds, *spread, tracked.pop("error", None), tracked, first["libraries"], first["note"])
        )
    return entries


def latest(suite: Sequence[Contest], standings: Sequence[Standing]) -> list[Standing]:
    """The last standing of each case, in the order of `suite`. Those that it has dropped or redefined are left out."""

    def key(standing: Standing) -> object:
        return standing.name, standing.version, *standing.params.items()

    place = {key(contest.standing()): number for number, contest in enumerate(suite)}
    found = {(place[key(each)], each.threads): each for each in standings if key(each) in place}
    return [found[each] for each in sorted(found)]


def planned(suite: Sequence[Contest]) -> list[PlannedJob]:
    counts = collections.Counter((contest.name, bool(contest.study)) for contest in suite)
    return [PlannedJob(name, cases, is_study) for (name, is_study), cases in counts.items()]
