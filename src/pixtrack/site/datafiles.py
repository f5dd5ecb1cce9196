"""The data that the pages load. They are scripts, because a page opened from file:// cannot fetch JSON."""

import json
from pathlib import Path
from typing import Any

from pixtrack.model.case import plain
from pixtrack.model.quantity import SCALES
from pixtrack.site import cards, wording
from pixtrack.site.content import Benchmark, Change, History, Point

COMMITS_PER_FILE = 32


def write_scripts(history: History, folder: Path) -> None:
    """The results twice over: by benchmark for its chart, and by commit for comparing."""
    folder.mkdir()
    _write(folder, "site", _index(history))
    by_commit: dict[str, dict[int, dict[int, Any]]] = {}
    for source, described in enumerate(history.sources):
        by_commit |= {f"commits-{source}-{commit // COMMITS_PER_FILE}": {} for commit in described.facts}
    for number, benchmark in enumerate(history.benchmarks.values()):
        packed = {s: {c: _packed(point) for c, point in points.items()} for s, points in benchmark.points.items()}
        _write(folder, f"benchmark-{number}", {"code": benchmark.code, "points": packed})
        for source, points in packed.items():
            for commit, point in points.items():
                by_commit[f"commits-{source}-{commit // COMMITS_PER_FILE}"].setdefault(commit, {})[number] = point
    for name, data in by_commit.items():
        _write(folder, name, data)


def write_changes(history: History, path: Path) -> None:
    document = {
        "version": 1,
        "changes": [_entry(history, each, "base") for each in _in_order(history.changes)],
        "drifts": [_entry(history, each, "since") for each in _in_order(history.drifts)],
    }
    path.write_text(json.dumps(document, indent=1, allow_nan=False), encoding="utf-8")


def _in_order(changes: list[Change]) -> list[Change]:
    return sorted(changes, key=lambda each: (each.commit, each.name, each.case, each.source))


def _entry(history: History, change: Change, start: str) -> dict[str, Any]:
    """`start` is the key for the earlier of its two commits."""
    benchmark, source = history.benchmarks[change.name], history.sources[change.source]
    fixed_at = change.remainder.fixed_at if change.remainder else None
    return {
        "name": change.name,
        "params": dict(zip(benchmark.param_names, map(plain, benchmark.cases[change.case]), strict=True)),
        "commit": history.commits[change.commit].hash,
        start: history.commits[change.base].hash,
        "ratio": change.ratio,
        "low": change.low,
        "high": change.high,
        "before": change.before,
        "after": change.after,
        "latest": change.remainder and change.remainder.latest,
        "remaining": change.remaining,
        "fixed_by": None if fixed_at is None else history.commits[fixed_at].hash,
        "unit": benchmark.unit,
        "status": change.status,
        "cause": list(change.cause),
        "machine": source.machine,
        "env": source.env,
    }


def _write(folder: Path, name: str, data: object) -> None:
    text = json.dumps(data, separators=(",", ":"), allow_nan=False)
    (folder / f"{name}.js").write_text(f"received({json.dumps(name)},{text});\n", encoding="ascii")


def _packed(point: Point) -> list[Any]:
    values = [float(f"{value:.7g}") if isinstance(value, float) else value for value in point.values]
    return [values, point.lows, point.highs] if any(low is not None for low in point.lows) else [values]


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
                "envLabel": source.env_label,
                "label": str(source),
                "paired": source.paired,
                "commits": list(source.facts),
                "contextChanges": history.context_changes(source),
            }
            for source in history.sources
        ],
        "benchmarks": [_described(each) | {"family": family[name]} for name, each in history.benchmarks.items()],
        "changes": [_shown(history, each) for each in history.changes]
        + [_shown(history, each) | {"drift": True} for each in history.drifts],
    }


def _shown(history: History, change: Change) -> dict[str, Any]:
    remains = wording.remains(change, history.benchmarks[change.name].unit)
    fields = {key: value for key, value in vars(change).items() if key != "remainder"}
    return fields | {"worse": change.is_worse, "size": wording.size(change), "remains": remains}


def _described(benchmark: Benchmark) -> dict[str, Any]:
    return {
        "name": benchmark.name,
        "title": benchmark.title,
        "measure": "time" if benchmark.kind == "time" else cards.measure_name(benchmark),
        "kind": benchmark.kind,
        "unit": benchmark.unit,
        "params": [
            {"name": name, "values": values, "labels": [plain(value) for value in values]}
            for name, values in zip(benchmark.param_names, benchmark.params, strict=True)
        ],
    }
