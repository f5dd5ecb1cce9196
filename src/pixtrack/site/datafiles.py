"""The data that the pages load. They are scripts, because a page opened from file:// cannot fetch JSON."""

import json
import posixpath
import shlex
from pathlib import Path
from typing import Any

from pixtrack.model.case import plain
from pixtrack.model.quantity import SCALES
from pixtrack.report.text import printable
from pixtrack.site import cards, wording
from pixtrack.site.content import Benchmark, Change, History, Point
from pixtrack.site.findings import why_page

COMMITS_PER_FILE = 32


def write_scripts(history: History, folder: Path, published: int) -> None:
    """The results twice over: by benchmark for its chart, and by commit for comparing.

    The files refer to each other by index, so each says when it was `published`.
    """

    def write(name: str, data: object) -> None:
        text = json.dumps(data, separators=(",", ":"), allow_nan=False)
        (folder / f"{name}.js").write_text(f"received({json.dumps(name)},{published},{text});\n", encoding="ascii")

    folder.mkdir()
    write("site", _index(history))
    by_commit: dict[str, dict[int, dict[int, Any]]] = {}
    for source, described in enumerate(history.sources):
        by_commit |= {f"commits-{source}-{commit // COMMITS_PER_FILE}": {} for commit in described.facts}
    for number, benchmark in enumerate(history.benchmarks.values()):
        packed = {s: {c: _packed(point) for c, point in points.items()} for s, points in benchmark.points.items()}
        write(f"benchmark-{number}", {"code": benchmark.code, "workload": benchmark.workload, "points": packed})
        for source, points in packed.items():
            for commit, point in points.items():
                by_commit[f"commits-{source}-{commit // COMMITS_PER_FILE}"].setdefault(commit, {})[number] = point
    for name, data in by_commit.items():
        write(name, data)


def write_changes(history: History, path: Path) -> None:
    ordered = sorted(history.changes, key=lambda each: (each.commit, each.series))
    document = {
        "version": 1,
        "changes": [_entry(history, each) for each in ordered if not each.is_drift],
        "drifts": [_entry(history, each) for each in ordered if each.is_drift],
    }
    path.write_text(json.dumps(document, indent=1, allow_nan=False), encoding="utf-8")


def _entry(history: History, change: Change) -> dict[str, Any]:
    step, benchmark, source = change.step, history.benchmarks[change.series.name], history.sources[change.series.source]
    return {
        "name": benchmark.name,
        "params": dict(zip(benchmark.param_names, map(plain, step.case.params), strict=True)),
        "commit": step.commit,
        "since" if change.is_drift else "base": step.previous,
        "ratio": step.measured_ratio,
        "low": step.low if step.is_measured_again else None,
        "high": step.high if step.is_measured_again else None,
        "before": step.before,
        "after": step.measured_after,
        "latest": change.remainder and change.remainder.latest,
        "remaining": change.remaining,
        "fixed_by": change.fixed_by,
        "accepted": change.accepted,
        "unit": benchmark.unit,
        "higher_is_better": change.higher_is_better,
        "status": step.status,
        "cause": list(step.cause),
        "package": step.package,
        "machine": source.machine,
        "env": source.env,
    }


def _packed(point: Point) -> list[Any]:
    values = [float(f"{value:.7g}") if isinstance(value, float) else value for value in point.values]
    if point.carried:
        return [values, point.lows, point.highs, point.carried]
    return [values, point.lows, point.highs] if any(low is not None for low in point.lows) else [values]


def _pytest_option(history: History, source: int) -> list[str]:
    files = [each.pytest for each in history.benchmarks.values() if each.pytest and each.points.get(source)]
    return ["--pytest", posixpath.commonpath(files) or "."] if files else []


def _index(history: History) -> dict[str, Any]:
    numbers = {name: number for number, name in enumerate(history.benchmarks)}
    family = {
        member.name: [numbers[each.name] for each in members]
        for members in cards.families(history.benchmarks.values())
        for member in members
    }
    return {
        "project": history.project,
        "commitUrl": history.commit_url,
        "commitsPerFile": COMMITS_PER_FILE,
        "scales": SCALES,
        "commits": [vars(commit) for commit in history.commits],
        "branches": [{"name": name, "commits": list(commits)} for name, commits in history.branches.items()],
        "sources": [
            {
                "machine": source.machine,
                "env": source.env,
                "envLabel": source.environment.label,
                "label": str(source),
                "options": shlex.join([*_pytest_option(history, number), *source.environment.options]),
                "paired": source.paired,
                "commits": list(source.facts),
                "contextChanges": history.context_changes(source),
            }
            for number, source in enumerate(history.sources)
        ],
        "benchmarks": [_described(each) | {"family": family[name]} for name, each in history.benchmarks.items()],
        "changes": [_shown(history, each) for each in history.changes],
        "anchors": {f"{source}.{case}.{name}": commit for (name, case, source), commit in history.anchors.items()},
    }


def _shown(history: History, change: Change) -> dict[str, Any]:
    """In the overview's words, so that no page works out a figure of its own."""
    step = change.step
    return change.series._asdict() | {
        "base": change.base,
        "commit": change.commit,
        "ratio": step.measured_ratio,
        "status": step.status,
        "span": change.span,
        "cause": step.cause,
        "upgrade": step.package and wording.upgrade(step),
        "accepted": change.accepted and printable(change.accepted),
        "drift": change.is_drift,
        "up": step.measured_after > step.before,
        "worse": change.is_worse,
        "blamed": step.is_blamed,
        "size": wording.size(change),
        "levels": wording.levels(history, change),
        "basis": wording.basis(history, change),
        "stored": wording.stored(history, change),
        "remains": wording.remains(history, change),
        "fixedBy": change.remainder and change.remainder.fixed_at,
        "why": change.explanation and why_page(history, change),
    }


def _described(benchmark: Benchmark) -> dict[str, Any]:
    return {
        "name": benchmark.name,
        "title": benchmark.title,
        "measure": "time" if benchmark.kind == "time" else cards.measure_name(benchmark),
        "kind": benchmark.kind,
        "unit": benchmark.unit,
        "tolerance": benchmark.tolerance,
        "thresholds": benchmark.thresholds,
        "higherIsBetter": benchmark.higher_is_better,
        "params": [
            {"name": name, "values": values, "labels": [printable(plain(value)) for value in values]}
            for name, values in zip(benchmark.param_names, benchmark.params, strict=True)
        ],
    }
