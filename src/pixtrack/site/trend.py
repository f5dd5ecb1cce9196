"""The whole suite over time: one line for each environment and branch, with its releases.

The line is a chain. At each commit it moves by the geometric mean of the moves of the cases seen so far, so a case that
arrives, fails or is no longer measured does not move it. Nor does a move that came with other packages or hardware.
"""

import bisect
import dataclasses
import itertools
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from pixtrack.model.commit import DatedCommit
from pixtrack.model.curve import Curve
from pixtrack.site.content import Benchmark, Change, History, Series, Source
from pixtrack.site.findings import chart_link, compare_link

_LEVEL = 1.01  # Within this factor, the suite is neither faster nor slower.
_SURE = 2.58  # standard errors, which 99% of noise stays within
_MOST_MOVERS = 4
_BEYOND_NOISE = 6  # times a case's median move, which is four standard deviations
_NEAR_RELEASE = 10  # A point may stand for a release that is up to so many of the library's commits later.


@dataclasses.dataclass(frozen=True)
class Release:
    name: str
    commit: DatedCommit
    at: int  # the point that stands for it: its own, or else the last one before it
    is_exact: bool  # whether the library was the same there


@dataclasses.dataclass(frozen=True)
class Mover:
    benchmark: Benchmark
    case: int
    ratio: float  # of its values
    is_worse: bool
    link: str


@dataclasses.dataclass(frozen=True)
class Trend:
    """A point is referred to by its index in `commits`."""

    source: Source
    branch: str
    commits: list[int]  # oldest first
    levels: list[float]  # at each, relative to the first. Higher is worse
    errors: list[float]  # the standard error of each level's logarithm, from the stored intervals
    releases: list[Release]  # oldest first
    reference: Release | None  # the last release before the newest point
    movers: dict[int, list[Mover]]  # by the point since which they moved: the reference's, and the first
    regressions: list[int]  # the points with a confirmed regression
    is_of_times: bool  # A suite that times nothing is followed by its other values.
    cases: int
    late: int  # the cases that have no value at the first point
    stale: int  # the cases that have no value at the newest point
    context_changes: int  # those that were left out

    @property
    def now(self) -> int:
        return len(self.commits) - 1

    @property
    def slowest(self) -> Release | None:
        """Of two or more that differ."""
        last = max(self.releases, key=lambda each: self.levels[each.at], default=None)
        return last if last and any(self.tone(each.at, last.at) == "worse" for each in self.releases) else None

    @property
    def rows(self) -> list[tuple[Release | None, int, int]]:
        """Newest first: each release, or None for what is unreleased, with its point and that of the one before."""
        stops: dict[int, Release | None] = {each.at: each for each in self.releases}
        stops.setdefault(self.now, None)
        return [(stops[at], at, before) for before, at in itertools.pairwise([0, *stops])][::-1]

    def ratio(self, old: int, new: int) -> float:
        return self.levels[new] / self.levels[old]

    def tone(self, old: int, new: int) -> Literal["level", "noise", "worse", "better"]:
        log = math.log(self.ratio(old, new))
        if abs(log) <= math.log(_LEVEL):
            return "level"
        if abs(log) <= _SURE * math.hypot(self.errors[old], self.errors[new]):
            return "noise"
        return "worse" if log > 0 else "better"


def trends(history: History) -> list[Trend]:
    """The main branch comes first, and in a branch the source with the newest results, paired ones before others."""
    found: list[Trend] = []
    for branch in history.branches:
        lines = filter(None, (_trend(history, source, branch) for source in range(len(history.sources))))
        fresh = [
            line
            for line in lines
            if not any(other.source is line.source and line.commits[-1] in other.commits for other in found)
        ]
        found += sorted(fresh, key=lambda line: (line.commits[-1], line.source.paired, line.cases), reverse=True)
    return found


def short_names(found: Sequence[Trend]) -> list[str]:
    """Of the environment, the machine and the branch, only what tells them apart."""
    names = [(each.source.environment.label, each.source.machine, each.branch) for each in found]
    differs = [len(set(column)) > 1 for column in zip(*names, strict=True)]
    return [", ".join(itertools.compress(name, differs)) for name in names]


def release_link(history: History, trend: Trend, old: int, new: int) -> str:
    return compare_link(history, trend.source, trend.commits[old], trend.commits[new])


def _trend(history: History, number: int, branch: str) -> Trend | None:
    source, on_branch = history.sources[number], history.branches[branch]
    measured = [each for each in history.benchmarks.values() if number in each.points]
    timed = [each for each in measured if each.unit == "seconds"]
    curves = {
        series: found
        for benchmark in timed or measured
        for series in (Series(benchmark.name, case, number) for case in range(len(benchmark.cases)))
        if (found := [point for point in history.curve(series, on_branch, with_carried=True) if point.value > 0])
    }
    logs = {series: {point.place: math.log(point.value) for point in each} for series, each in curves.items()}
    commits = sorted({commit for each in logs.values() for commit in each})
    if len(commits) < 2:
        return None
    # A paired time is a ratio of two sides that ran together, so packages reach it only as steps that name them.
    eras = dict.fromkeys(commits, 0) if source.paired and timed else _eras(source, commits)
    moves = np.array([_moves(history, series, each, commits, eras) for series, each in logs.items()])
    firsts = np.array([min(each) for each in logs.values()])
    seen = np.maximum((firsts[:, None] < np.array(commits)).sum(axis=0), 1)
    signs = np.array([-1 if history.benchmarks[series.name].higher_is_better else 1 for series in logs])
    releases = _releases(history, on_branch, commits)
    reference = next((each for each in reversed(releases) if each.at < len(commits) - 1), None)
    by_series = dict(zip(logs, moves, strict=True))
    movers = {at: _movers(history, by_series, commits, at) for at in (reference.at if reference else 0, 0)}
    changes = [
        change
        for series in logs
        for change in history.changes_by_series.get(series, [])
        if change.commit in on_branch and change.commit <= commits[-1]
    ]

    def points(some: Iterable[Change]) -> set[int]:
        return {bisect.bisect_left(commits, each.commit) for each in some}

    confirmed = (each for each in changes if each.is_regression and each.step.status == "confirmed")
    left_out = points(each for each in changes if each.step.cause and each.base < each.commit)
    left_out |= {at for at in range(1, len(commits)) if eras[commits[at]] != eras[commits[at - 1]]}
    return Trend(
        source=source,
        branch=branch,
        commits=commits,
        levels=np.exp(np.cumsum(signs @ moves / seen)).tolist(),
        errors=_errors(curves.values(), commits),
        releases=releases,
        reference=reference,
        movers=movers,
        regressions=sorted(points(each for each in confirmed if not each.step.package)),
        is_of_times=bool(timed),
        cases=len(logs),
        late=sum(commits[0] not in each for each in logs.values()),
        stale=sum(commits[-1] not in each for each in logs.values()),
        context_changes=len(left_out),
    )


def _errors(curves: Iterable[Curve], commits: Sequence[int]) -> list[float]:
    """Of the mean at each commit. A case keeps its last error, as it keeps its last value."""
    variances, counts = np.zeros((2, len(commits)))
    for curve in curves:
        last = np.searchsorted([point.place for point in curve], commits, side="right") - 1
        variances += np.array([point.error for point in curve])[last] ** 2 * (last >= 0)
        counts += last >= 0
    return list(np.sqrt(variances) / counts)


def _eras(source: Source, commits: Sequence[int]) -> dict[int, int]:
    """How often the machine or its packages had changed by each commit. Pairing cancels a change of CPU."""
    changed = (
        any(not (source.paired and each.startswith("CPU ")) for each in source.differences(old, new))
        for old, new in itertools.pairwise(commits)
    )
    return dict(zip(commits, itertools.accumulate(changed, initial=0), strict=True))


def _moves(
    history: History, series: Series, logs: Mapping[int, float], commits: Sequence[int], eras: Mapping[int, int]
) -> NDArray[np.float64]:
    """At each commit, the logarithm of the ratio to the case's last value, as far as the code made that."""
    changes = [each for each in history.changes_by_series.get(series, []) if not each.is_drift]
    foreign = [each for each in changes if each.step.cause]
    moves = dict.fromkeys(commits, 0.0)
    for old, new in itertools.pairwise(logs):
        if eras[old] == eras[new] and not any(each.base < new <= each.commit for each in foreign):
            moves[new] = logs[new] - logs[old]
        else:
            steps = (each.step for each in changes if old < each.commit <= new and not each.step.cause)
            moves[new] = sum(math.log(step.measured_ratio or 1) for step in steps if step.status == "confirmed")
    return np.array(list(moves.values()))


def _releases(history: History, on_branch: Mapping[int, int], commits: Sequence[int]) -> list[Release]:
    """A release is a tag with a digit. Of those that one point would stand for, the first is nearest to it."""
    found: dict[int, Release] = {}
    for commit, place in on_branch.items():
        names = [tag for tag in history.commits[commit].tags if re.search(r"\d", tag)]
        if names and commit >= commits[0]:
            at = bisect.bisect_right(commits, commit) - 1
            unmeasured = place - on_branch[commits[at]]
            if at not in found and unmeasured <= (_NEAR_RELEASE if at < len(commits) - 1 else 0):
                found[at] = Release(names[0], history.commits[commit], at, is_exact=not unmeasured)
    return list(found.values())


def _movers(
    history: History, moves: Mapping[Series, NDArray[np.float64]], commits: Sequence[int], since: int
) -> list[Mover]:
    """The largest first: of each benchmark, the case that moved most after the point `since`, unless that is noise."""
    logs = {series: float(each[since + 1 :].sum()) for series, each in moves.items()}
    found: dict[str, Mover] = {}
    for series in sorted(logs, key=lambda each: -abs(logs[each])):
        benchmark, log = history.benchmarks[series.name], logs[series]
        changes = (each for each in history.changes_by_series.get(series, []) if commits[since] < each.commit)
        statuses = {each.step.status for each in changes if each.step.is_blamed and not each.step.package}
        least = math.log(_LEVEL if "confirmed" in statuses else 1 + benchmark.thresholds[series.case])
        points = benchmark.points[series.source]
        is_measured = [commit not in points or series.case not in points[commit].carried for commit in commits[1:]]
        noise = 0 if statuses or not log else _BEYOND_NOISE * np.median(abs(moves[series][1:][is_measured]))
        if series.name not in found and abs(log) > max(least, noise):
            link = chart_link(history, benchmark, series.source, commits[-1], [series.case])
            is_worse = (log > 0) != benchmark.higher_is_better
            found[series.name] = Mover(benchmark, series.case, math.exp(log), is_worse, link)
    return list(found.values())[:_MOST_MOVERS]


@dataclasses.dataclass(frozen=True)
class Drawing:
    """A trend in percent of its chart's width and height, from the top left."""

    points: list[tuple[float, float]]
    start: float  # the height of the first point
    ticks: list[tuple[float, float]]  # each level, with its height
    dates: list[int]  # the points that have their date beneath them
    screens: dict[int, list[str]]  # by a release's point: the kinds of screen on which its name has room


_LETTERS = {"on-desktop": 110, "on-tablet": 72, "on-phone": 36}  # that fit across a chart on each kind of screen
_LEAST_SPAN = 0.12  # so that noise looks flat
_MOST_TICKS, _MOST_DATES = 6, 5


def drawing(trend: Trend) -> Drawing:
    logs = np.log(trend.levels)
    middle, reach = (logs.max() + logs.min()) / 2, 0.56 * max(logs.max() - logs.min(), _LEAST_SPAN)

    def height(level: float) -> float:
        return round(float(50 - 50 * (math.log(level) - middle) / reach), 2)

    low, high = math.exp(middle - reach), math.exp(middle + reach)
    if high < 4 * low:
        size = next(
            each * 10.0**power
            for power in itertools.count(-2)
            for each in (1, 2, 5)
            if each * 10.0**power * _MOST_TICKS > high - low
        )
        levels = [1 + size * count for count in range(math.ceil((low - 1) / size), math.floor((high - 1) / size) + 1)]
    else:
        size = 2 ** math.ceil(math.log2(high / low) / _MOST_TICKS)
        levels = [size**power for power in range(math.ceil(math.log(low, size)), math.floor(math.log(high, size)) + 1)]
    screens: dict[int, list[str]] = {}
    for screen, letters in _LETTERS.items():
        for release in _with_room(trend, letters):
            screens.setdefault(release.at, []).append(screen)
    return Drawing(
        points=[(round(100 * at / trend.now, 2), height(level)) for at, level in enumerate(trend.levels)],
        start=height(1),
        ticks=[(level, height(level)) for level in levels],
        dates=sorted({round(trend.now * count / (_MOST_DATES - 1)) for count in range(_MOST_DATES)}),
        screens=screens,
    )


def _with_room(trend: Trend, letters: int) -> list[Release]:
    """Those that the sentence names come first, then those with the roundest numbers, then the newest."""

    def rank(release: Release) -> tuple[bool, int, int]:
        zeros = re.search(r"(\.0)*$", release.name)
        return release in named, len(zeros[0]) if zeros else 0, release.at

    named = trend.reference, trend.slowest
    kept: list[Release] = []
    for release in sorted(trend.releases, key=rank, reverse=True):
        gaps = (
            letters * abs(release.at - other.at) / trend.now - (len(release.name) + len(other.name)) / 2
            for other in kept
        )
        if all(gap > 2 for gap in gaps):
            kept.append(release)
    return kept
