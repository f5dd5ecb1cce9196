"""The overview's lists: changes gathered by commit, then by benchmark."""

import collections
import dataclasses
import hashlib
import math
import re
import shlex
import urllib.parse
from collections.abc import Iterable, Sequence

from pixtrack.model.commit import DatedCommit
from pixtrack.site import wording
from pixtrack.site.content import FAILED, Benchmark, Change, History, Source

_NOTABLE_RATIO = 1.1


@dataclasses.dataclass(frozen=True)
class Item:
    """The cases of one benchmark that changed the same way at one commit, the largest change first."""

    benchmark: Benchmark
    source: Source
    changes: list[Change]
    link: str
    command: str  # that reproduces it. An upgrade has none, since both commits would get the same packages

    @property
    def largest(self) -> Change:
        return self.changes[0]

    @property
    def affected(self) -> str:
        return wording.affected(self.benchmark, [change.series.case for change in self.changes])

    @property
    def worst(self) -> str:
        """The case whose figures stand for several."""
        word = "worst" if self.largest.is_worse else "best"
        return f"{word} at {wording.case_name(self.benchmark, self.largest.series.case)}" if self.changes[1:] else ""

    @property
    def explained(self) -> Change | None:
        return next((change for change in self.changes if change.explanation), None)


@dataclasses.dataclass(frozen=True)
class Group:
    commit: DatedCommit
    items: list[Item]
    since: DatedCommit | None  # where a drift starts

    @property
    def is_confirmed(self) -> bool:
        return any(item.largest.step.status == "confirmed" for item in self.items)

    @property
    def is_notable(self) -> bool:
        """The others are folded away beneath these."""
        return self.is_confirmed or _weight(self.items[0].largest) >= math.log(_NOTABLE_RATIO)


def sections(history: History) -> dict[str, list[Group]]:
    """Within each section, confirmed groups come first, then those of which most is left."""
    names = "regressions", "drifts", "upgrades", "accepted", "fixed", "improvements", "noise", "environmental"
    return {name: _groups(history, (each for each in history.changes if _section(each) == name)) for name in names}


def _section(change: Change) -> str:
    if not change.step.is_blamed:
        return "environmental" if change.step.cause else "noise"
    if not change.is_worse:
        return "improvements"
    if change.is_fixed:
        return "fixed"
    if change.accepted:
        return "accepted"
    if change.step.package:
        return "upgrades"
    return "drifts" if change.is_drift else "regressions"


def _magnitude(ratio: float | None) -> float:
    return abs(math.log(ratio)) if ratio and ratio > 0 else math.inf


def _weight(change: Change) -> float:
    return _magnitude(change.remaining if change.remainder and not change.is_fixed else change.step.measured_ratio)


def _groups(history: History, changes: Iterable[Change]) -> list[Group]:
    nested: dict[tuple[int, int | None, str | None], dict[object, list[Change]]] = collections.defaultdict(dict)
    for change in sorted(changes, key=lambda each: (each.step.status != "confirmed", -_weight(each), -each.commit)):
        key = (
            change.series.name,
            change.series.source,
            change.base,
            change.step.status,
            change.is_worse,
            change.accepted,
        )
        nested[change.commit, change.base if change.is_drift else None, change.step.package].setdefault(key, []).append(
            change
        )
    return [
        Group(
            history.commits[commit],
            [_item(history, each) for each in by_benchmark.values()],
            None if since is None else history.commits[since],
        )
        for (commit, since, _), by_benchmark in nested.items()
    ]


def _item(history: History, changes: list[Change]) -> Item:
    first = changes[0]
    benchmark, source = history.benchmarks[first.series.name], history.sources[first.series.source]
    hashes = [history.commits[each].hash[:10] for each in (first.base, first.commit)]
    pattern = "^" + re.escape(benchmark.name) + (r"\(" if benchmark.params else "$")
    tests = ["--pytest", benchmark.pytest] if benchmark.pytest else []
    command = shlex.join(["pixtrack", "gate", *hashes, "--bench", pattern, *tests, *source.environment.options])
    link = chart_link(history, benchmark, first.series.source, first.commit, [change.series.case for change in changes])
    return Item(benchmark, source, changes, link, "" if first.step.package else command)


def chart_link(history: History, benchmark: Benchmark, source: int, commit: int, cases: Sequence[int]) -> str:
    """The keys are those of asv's own links, so that these work here too."""
    query: dict[str, object] = {f"p-{name}": values for name, values in wording.selection(benchmark, cases).items()}
    if len(history.sources) > 1:
        query |= {"machine": history.sources[source].machine, "env": history.sources[source].env}
    if len(history.branches) > 1:
        query["branch"] = history.branch_with(commit) or ""
    query["commits"] = history.commits[commit].hash[:12]
    return f"{page_link(benchmark)}?{urllib.parse.urlencode(query, doseq=True)}"


def compare_link(history: History, source: Source, base: int, head: int) -> str:
    query = {"base": history.commits[base].hash[:12], "head": history.commits[head].hash[:12]}
    return f"compare.html#?{urllib.parse.urlencode(query | {'machine': source.machine, 'env': source.env})}"


def why_page(history: History, change: Change) -> str:
    """The page of a step's explanation. Its name stays the same from one publishing to the next."""
    source = history.sources[change.series.source]
    identity = repr(
        (str(history.case_id(change.series)), source.machine, source.env, history.commits[change.base].hash)
    )
    return f"why-{history.commits[change.commit].hash[:8]}-{hashlib.sha256(identity.encode()).hexdigest()[:8]}.html"


def page_link(benchmark: Benchmark) -> str:
    return f"benchmark.html#{urllib.parse.quote(benchmark.name, safe='')}"


@dataclasses.dataclass(frozen=True)
class ContextNote:
    """From `commit` on, the source had another CPU or other packages."""

    source: Source
    commit: DatedCommit
    differences: list[str]


def context_notes(history: History) -> list[ContextNote]:
    """Newest first."""
    notes = [
        ContextNote(source, history.commits[commit], differences)
        for source in history.sources
        for commit, differences in history.context_changes(source).items()
    ]
    return sorted(notes, key=lambda note: -history.index[note.commit.hash])


@dataclasses.dataclass(frozen=True)
class Failure:
    benchmark: Benchmark
    source: Source
    commit: DatedCommit
    affected: str
    link: str


def failures(history: History) -> list[Failure]:
    """What failed at the newest commit that it was tried on."""
    found = []
    for benchmark in history.benchmarks.values():
        for source, points in benchmark.points.items():
            tips = {next((c for c in reversed(points) if c in on), None) for on in history.branches.values()}
            for commit in sorted(tip for tip in tips if tip is not None):
                if cases := [case for case, value in enumerate(points[commit].values) if value == FAILED]:
                    link = chart_link(history, benchmark, source, commit, cases)
                    which = wording.affected(benchmark, cases)
                    found.append(Failure(benchmark, history.sources[source], history.commits[commit], which, link))
    return found
