"""What the site shows, as plain data. Commits and sources are referred to by their index in `History`."""

import collections
import dataclasses
import functools
import itertools
from collections.abc import Container, Iterator
from typing import Final, Literal, NamedTuple

from pixtrack.model.case import CaseId
from pixtrack.model.commit import DatedCommit
from pixtrack.model.curve import Curve, CurvePoint
from pixtrack.model.explanation import Explanation
from pixtrack.model.step import Finding, ratio_of

FAILED: Final = "failed"
SKIPPED: Final = "skipped"
Value = float | Literal["failed", "skipped"] | None  # None: not measured


@dataclasses.dataclass(frozen=True)
class Environment:
    label: str  # its alias, or else asv's name
    options: tuple[str, ...]  # those that choose it for `pixtrack gate`
    is_configured: bool  # If not, the options choose the default one.


@dataclasses.dataclass(frozen=True)
class Source:
    """One environment on one machine."""

    machine: str
    env: str
    environment: Environment
    paired: bool
    facts: dict[int, dict[str, str]]  # by measured commit, oldest first: the CPU, package versions and the like

    def __str__(self) -> str:
        return f"{self.environment.label} on {self.machine}"

    def differences(self, old: int, new: int) -> list[str]:
        """How the machine or its packages differed when these two commits were measured."""
        before, after = self.facts.get(old, {}), self.facts.get(new, {})
        return [f"{key} {before[key]} → {after[key]}" for key in after if before.get(key, after[key]) != after[key]]


@dataclasses.dataclass(frozen=True)
class Point:
    """One benchmark at one commit. Each list has an entry for each case."""

    values: list[Value]
    lows: list[float | None]
    highs: list[float | None]
    errors: list[float]  # the standard error of each value's logarithm, or 0
    carried: dict[int, int] = dataclasses.field(default_factory=dict)  # by case: where its value was measured instead


@dataclasses.dataclass(frozen=True)
class Benchmark:
    name: str
    title: str
    version: str | None
    kind: str  # asv's type: time, track, memory, peakmemory
    unit: str
    code: str
    param_names: list[str]
    params: list[list[str]]  # as asv stores them: each value's repr
    points: dict[int, dict[int, Point]]  # by source, then by commit, oldest first
    tolerance: float = 0  # the absolute difference up to which a value counts as the same
    higher_is_better: bool = False
    thresholds: tuple[float, ...] = ()  # of each case: the smallest change to report that nobody has checked
    pytest: str | None = None  # the file of a pytest test
    workload: str = ""  # the source of its class, where `code` is inherited

    @functools.cached_property
    def cases(self) -> list[tuple[str, ...]]:
        return list(itertools.product(*self.params))


class Series(NamedTuple):
    """One case of one source: a line on a chart."""

    name: str
    case: int
    source: int


@dataclasses.dataclass(frozen=True, kw_only=True)
class Change(Finding):
    """A step or a drift, with its place in the history. A place in its remainder is a commit's index."""

    series: Series
    base: int
    commit: int
    higher_is_better: bool
    span: int  # how many commits could have made it
    is_fitted: bool = False  # Its values are typical ones, and not those of two results.
    branch: str | None = None  # the one that its remainder is of
    explanation: Explanation | None = dataclasses.field(default=None, compare=False)

    @property
    def is_worse(self) -> bool:
        return self.step.is_worse(self.higher_is_better)

    @property
    def is_regression(self) -> bool:
        return self.is_worse and self.step.is_blamed

    @property
    def remaining(self) -> float | None:
        """What is left of a regression at the newest commit, as a ratio: from the step's to 1."""
        if self.remainder is None:
            return None
        is_whole = self.remainder.value == self.step.measured_after
        return self.step.measured_ratio if is_whole else ratio_of(self.step.before, self.remainder.value)

    @property
    def is_fixed(self) -> bool:
        return self.remainder is not None and self.remainder.is_fixed


@dataclasses.dataclass(frozen=True)
class History:
    project: str
    project_url: str | None
    commit_url: str | None  # a commit's hash is appended to it
    commits: list[DatedCommit]  # oldest first
    branches: dict[str, dict[int, int]]  # by branch, then by commit: its place among the library's commits
    sources: list[Source]
    benchmarks: dict[str, Benchmark]
    changes: list[Change]  # steps and drifts
    problems: list[str]  # results that were left out, and why
    anchors: dict[Series, int] = dataclasses.field(default_factory=dict)  # the commit that each is timed against

    @functools.cached_property
    def measured(self) -> list[DatedCommit]:
        """A checked step may also name a commit that has no results, and a release may have none."""
        return [self.commits[each] for each in sorted({commit for source in self.sources for commit in source.facts})]

    @functools.cached_property
    def index(self) -> dict[str, int]:
        """Of each commit, by hash."""
        return {commit.hash: number for number, commit in enumerate(self.commits)}

    def context_changes(self, source: Source) -> dict[int, list[str]]:
        """By commit: how the machine or its packages differ from those of the commit measured before it."""
        return {
            new: differences
            for branch in self.branches.values()
            for old, new in itertools.pairwise(commit for commit in source.facts if commit in branch)
            if (differences := source.differences(old, new))
        }

    def all_series(self) -> Iterator[Series]:
        for name, benchmark in self.benchmarks.items():
            for source in benchmark.points:
                yield from (Series(name, case, source) for case in range(len(benchmark.cases)))

    def case_id(self, series: Series) -> CaseId:
        benchmark = self.benchmarks[series.name]
        return CaseId(series.name, benchmark.cases[series.case], benchmark.version or "")

    def stored(self, series: Series, commit: int) -> Value:
        point = self.benchmarks[series.name].points.get(series.source, {}).get(commit)
        return point.values[series.case] if point else None

    def last_measured(self, change: Change) -> int:
        """The newest commit with a value, on the branch of a regression's remainder."""
        series, branch = change.series, self.branches.get(change.branch or "", {})
        points = self.benchmarks[series.name].points.get(series.source, {})
        measured = (
            each for each in reversed(points) if each in branch and isinstance(self.stored(series, each), float)
        )
        return next(measured, change.commit)

    def is_tip(self, commit: int) -> bool:
        """Whether it is the newest of a branch to have any results."""
        return commit in self._tips

    @functools.cached_property
    def _tips(self) -> set[int | None]:
        measured = {commit for source in self.sources for commit in source.facts}
        return {max(measured.intersection(branch), default=None) for branch in self.branches.values()}

    def curve(self, series: Series, branch: Container[int], *, with_carried: bool = False) -> Curve:
        """A point's place is its commit's index."""
        return [
            CurvePoint(commit, self.commits[commit].hash, value, point.errors[series.case])
            for commit, point in self.benchmarks[series.name].points.get(series.source, {}).items()
            if commit in branch and isinstance(value := point.values[series.case], float)
            if with_carried or series.case not in point.carried
        ]

    def branch_with(self, *commits: int) -> str | None:
        return next((name for name, on in self.branches.items() if all(each in on for each in commits)), None)

    def span(self, base: int, commit: int) -> int:
        """How many commits could have made a step between these two."""
        branch = self.branch_with(base, commit)
        return max(1, self.branches[branch][commit] - self.branches[branch][base]) if branch else 1

    @functools.cached_property
    def changes_by_series(self) -> dict[Series, list[Change]]:
        found = collections.defaultdict(list)
        for change in self.changes:
            found[change.series].append(change)
        return found
