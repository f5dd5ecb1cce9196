"""The wording that the gate's reports for a terminal and for a pull request share."""

import collections
from typing import NamedTuple

from pixtrack.model.comparison import Comparison, Pattern, Row
from pixtrack.model.quantity import duration, factor, number, quantity
from pixtrack.model.verdict import Verdict
from pixtrack.report.text import parameters, printable, some

_TOOLS = {"asv-runner", "build", "packaging", "pip", "pympler", "pyproject-hooks", "setuptools", "wheel"}
_MOST_VERSIONS = 12
_LONGEST_CELL, _LONGEST_LINE = 200, 1000


class Cells(NamedTuple):
    """A row of the table. The names of the fields are its headings."""

    verdict: str
    benchmark: str
    parameters: str
    base: str
    head: str
    ratio: str
    interval: str
    change: str


def cells(row: Row) -> Cells:
    bounds = [bound for bound in (row.low, row.high) if bound is not None]
    return Cells(
        verdict=row.verdict.label,
        benchmark=_brief(row.name, _LONGEST_LINE),
        parameters=_brief(parameters(row.params)),
        base=_figure(row.base, row.base_spread, row.unit),
        head=_figure(row.head, row.head_spread, row.unit),
        ratio="" if row.ratio is None else _ratio(row.ratio),
        interval=" to ".join(map(_ratio, bounds)) if len(set(bounds)) == 2 else "",
        change=_brief(_change(row)),
    )


def _ratio(ratio: float) -> str:
    return f"{ratio:.3f}" if 0.1 <= abs(ratio) < 9.9995 else factor(ratio) if ratio > 1 else number(ratio)


def _figure(value: float | None, spread: float | None, unit: str) -> str:
    return "" if value is None else quantity(value, unit) + (f" ±{number(round(100 * spread))}%" if spread else "")


def _change(row: Row) -> str:
    if row.verdict is Verdict.FAILED:
        return "see the error below"
    words = ""
    if row.verdict.is_change:
        rose = (row.verdict is Verdict.SLOWER) != row.higher_is_better
        words = row.verdict.label if row.timed else "higher" if rose else "lower"
        if row.ratio and row.ratio > 0:
            words = f"{factor(max(row.ratio, 1 / row.ratio))}x {words}"
    return ", ".join(filter(None, [words, row.note]))


def _brief(text: str, longest: int = _LONGEST_CELL) -> str:
    """A parameter's repr or an error's line can be of any length. The JSON has it whole."""
    shown = printable(text[: longest + 1])
    return shown if len(shown) <= longest else f"{shown[:longest]}..."


def error_lines(row: Row) -> list[str]:
    return list(map(printable, row.note.splitlines()))


def title(row: Row) -> str:
    return _brief(row.name, _LONGEST_LINE) + (f" ({_brief(parameters(row.params))})" if row.params else "")


def condition(pattern: Pattern) -> str:
    return _brief(parameters({pattern.parameter: pattern.value}))


def reason(text: str) -> str:
    return _brief(" ".join(text.split()), _LONGEST_LINE)


def tally(comparison: Comparison) -> str:
    counts = collections.Counter(row.verdict for row in comparison.rows)
    parts = {verdict: f"{counts[verdict]} {verdict.label}" for verdict in Verdict if counts[verdict]}
    if accepted := sum(row.verdict is Verdict.SLOWER and bool(row.accepted) for row in comparison.rows):
        parts[Verdict.SLOWER] += f" ({accepted} accepted)"
    return "interrupted, and no pass: " * comparison.interrupted + (", ".join(parts.values()) or "no cases")


def header(comparison: Comparison) -> dict[str, str]:
    """What was compared, and on what, by label."""
    base, head = comparison.base_packages, comparison.head_packages
    differing = [name for name in sorted(base | head) if base.get(name) != head.get(name)]
    upgraded = [f"{name} {base[name]} → {head[name]}" for name in differing if name in base and name in head]
    same = [f"{name} {base[name]}" for name in base if name not in differing and name not in _TOOLS]
    threads = max((row.threads for row in comparison.rows), default=1)
    lines = {
        "Base": comparison.base_title,
        "Head": comparison.head_title,
        "Shard": str(comparison.shard or ""),
        "Environment": comparison.environment or "",
        "Versions that differ": ", ".join(upgraded),
        "Only in base": some([f"{name} {base[name]}" for name in differing if name not in head], _MOST_VERSIONS),
        "Only in head": some([f"{name} {head[name]}" for name in differing if name not in base], _MOST_VERSIONS),
        "Versions": some(same, _MOST_VERSIONS),
        "CPU": f"{comparison.cpu}, {comparison.cpus} available",
        "Threads": "1" if threads == 1 else f"up to {threads}",
    }
    return {label: _brief(text, _LONGEST_LINE) for label, text in lines.items() if text}


def footer(comparison: Comparison) -> list[str]:
    lines = []
    if (mean := comparison.geometric_mean()) and (count := len(comparison.decided_ratios())) > 1:
        lines.append(f"Geometric mean of the {count} decided time ratios: {_ratio(mean)}.")
    took = duration(comparison.seconds)
    lines.append(f"Ratio: head over base. Threshold: {comparison.threshold:g}%. Measured in {took}.")
    if not comparison.interrupted and any(row.verdict is Verdict.INCONCLUSIVE for row in comparison.rows):
        lines.append(f"{_doubt(comparison)} Raise --budget, or narrow --bench.")
    return lines


def _doubt(comparison: Comparison) -> str:
    """Exact values and skips are decided at once, and must not hide that no time was."""
    if all(row.verdict is Verdict.INCONCLUSIVE for row in comparison.rows):
        return "Nothing was decided, so this run rules out no slowdown."
    if (
        any(row.timed and row.verdict is Verdict.INCONCLUSIVE for row in comparison.rows)
        and not comparison.decided_ratios()
    ):
        return "No time was decided, so this run rules out no slowdown."
    return "Inconclusive cases were too noisy to decide in that time."
