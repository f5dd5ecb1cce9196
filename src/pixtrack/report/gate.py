"""The gate's report: for a terminal, as Markdown for a pull request, and as JSON (docs/formats.md lists its keys).

In the Markdown, all text from the project stands in code spans, where it stays text.
"""

import collections
import dataclasses
import json
import math
import re
import statistics
from collections.abc import Callable, Sequence
from typing import NamedTuple

from rich.console import Console

from pixtrack.model.comparison import Comparison, Noise, Pattern, Row
from pixtrack.model.quantity import duration, factor, number, quantity, seconds
from pixtrack.model.verdict import Verdict
from pixtrack.report import explain
from pixtrack.report.table import Bold, Code, Table
from pixtrack.report.terminal import console
from pixtrack.report.text import block, code, count, parameters, printable, printable_lines, some
from pixtrack.storage.reports import VERSION

_TOOLS = {"asv-runner", "build", "packaging", "pip", "pympler", "pyproject-hooks", "setuptools", "wheel"}
_MOST_VERSIONS, _MOST_FUNCTIONS = 12, 10
_LONGEST_CELL, _LONGEST_LINE = 200, 1000
_STYLES = {Verdict.FASTER: "green", Verdict.UNCHANGED: "dim", Verdict.UNREACHED: "dim"}
_FOLDED = Verdict.UNCHANGED, Verdict.UNREACHED
_ANY_WIDTH = 10_000
_LONGEST_COMMENT = 65_000  # GitHub's limit is 65,536 characters.
_SHORTEST_ERROR = 400
# Outside code, GitHub would also make links of www.example.org, GH-1, a tracker's KEY-1 and a commit's hash.
_UNSAFE = re.compile(r"[^a-z0-9µ±%.,+ -]|www\.|[a-z]-|[0-9a-f]{7}", re.IGNORECASE)


def show(comparison: Comparison, *, unfold: bool) -> None:
    out = console()
    for label, text in _header(comparison).items():
        out.print(f"{label}: {text}", soft_wrap=True)
    _show_rows(out, _listed(comparison, () if unfold else (*_FOLDED, Verdict.SKIPPED)))
    for text, accepted in comparison.accepted().items():
        out.print(f"Accepted: {_reason(text)}", soft_wrap=True)
        _show_rows(out, accepted)
    for row in comparison.having(Verdict.FAILED):
        out.print(f"{_title(row)} failed on head:\n{_error(row)}\n", soft_wrap=True)
    for reason, names in _skips(comparison).items() if not unfold else ():
        out.print(f"Skipped: {reason}", *(f"  {name}" for name in names), "", sep="\n", soft_wrap=True)
    for explanation in comparison.explanations():
        explain.show_one(explanation)
    for pattern in comparison.patterns():
        name = printable(pattern.benchmark)
        out.print(f"{name} is {pattern.verdict.label} only with {_condition(pattern)}.", soft_wrap=True)
    for line in _changed_functions(comparison, str):
        out.print(line, soft_wrap=True)
    is_folded = not unfold and any(row.verdict in _FOLDED for row in comparison.rows)
    out.print(_tally(comparison) + " (--all lists them)" * is_folded, style="bold")
    out.print("\n".join(_footer(comparison)), soft_wrap=True)


def _show_rows(out: Console, rows: list[Row]) -> None:
    """Where the table is too wide, each row gets two lines."""
    table = _table(rows).for_terminal()
    if rows and out.measure(table, options=out.options.update_width(_ANY_WIDTH)).maximum <= out.width:
        out.print(table)
        return
    for row in rows:
        texts = _cells(row)
        ratio = f"{texts.ratio} ({texts.interval})" if texts.interval else texts.ratio
        figures = filter(None, [f"{texts.base or '-'} → {texts.head or '-'}", ratio, texts.change])
        out.print(f"\n{row.verdict.label}: {_title(row)}", style=_style(row), soft_wrap=True)
        out.print(f"  {'  '.join(figures)}", soft_wrap=True)
    out.print()


def show_noise(rows: Sequence[Noise], cpu: str) -> None:
    """The report of `pixtrack calibrate`."""
    headings = "benchmark", "parameters", "time", "pairs", "unpaired noise", "paired noise", "smallest change"
    lines = [
        [row.name, parameters(row.params), seconds(row.seconds), str(row.pairs)]
        + [f"{share:.1%}" for share in (row.unpaired, row.paired, row.detectable)]
        for row in sorted(rows, key=lambda row: -row.detectable)
    ]
    smallest = [row.detectable for row in rows]
    console().print(Table(headings, lines, figures=range(2, len(headings))).for_terminal())
    console().print(
        f"CPU: {cpu}\n"
        "Noise: the standard deviation of the ratio between two processes that run the same code.\n"
        f"With these pairs, the gate sees a change of {statistics.median(smallest):.1%} in a typical case and of "
        f"{max(smallest):.1%} in the noisiest, 19 times in 20.\n"
        "It gives noisy cases more pairs: four times as many halve the smallest change.",
        soft_wrap=True,
    )


def as_json(comparison: Comparison) -> str:
    """Strict JSON: a value that is not finite is null."""
    document = dataclasses.asdict(dataclasses.replace(comparison, rows=comparison.ordered()))
    cases = [
        {key: None if isinstance(value, float) and not math.isfinite(value) else value for key, value in row.items()}
        for row in document.pop("rows")
    ]
    summary = {"geometric_mean": comparison.geometric_mean(), "cases": cases}
    return json.dumps({"version": VERSION} | document | summary, indent=1)


def as_markdown(comparison: Comparison) -> str:
    """To fit a comment, the errors' texts are cut first, and only then the tables and lists."""
    limit, error_room = len(comparison.rows), _LONGEST_COMMENT // 2
    while len(text := _markdown(comparison, limit, error_room)) > _LONGEST_COMMENT and limit:
        if error_room > _LONGEST_COMMENT // 10:
            error_room //= 2
        else:
            limit = limit * 3 // 4
    return text


def error_as_markdown(message: str) -> str:
    shown = block(_cut(printable_lines(message), _LONGEST_COMMENT // 4))
    return f"### Benchmarks: nothing could be compared\n\n{shown}\n"


def _markdown(comparison: Comparison, limit: int, error_room: int) -> str:
    def table(rows: Sequence[Row]) -> str:
        more = f"\n\n{len(rows) - limit} more are in the JSON report." * (len(rows) > limit)
        return _table(rows[:limit]).as_markdown() + more

    shown = _listed(comparison, (*_FOLDED, Verdict.SKIPPED))
    parts = [f"### Benchmarks: {_tally(comparison)}", *([table(shown)] if shown else [])]
    for text, rows in list(comparison.accepted().items())[:limit]:
        parts += [f"Accepted: {code(_reason(text))}", table(rows)]
    for pattern in list(comparison.patterns())[:limit]:
        name = code(printable(pattern.benchmark))
        parts.append(f"{name} is {pattern.verdict.label} only with {code(_condition(pattern))}.")
    parts += _changed_functions(comparison, code)[-limit - 1 :]
    parts += explain.sections(comparison.explanations(), limit)
    parts += _errors([row for row in shown[:limit] if row.verdict is Verdict.FAILED], error_room)
    for reason, names in list(_skips(comparison).items())[:limit]:
        parts.append(f"Skipped ({code(reason)}): {some(list(map(code, names)), limit)}")
    for verdict in _FOLDED:
        if rows := comparison.having(verdict):
            parts.append(f"<details><summary>{len(rows)} {verdict.label}</summary>\n\n{table(rows)}\n\n</details>")
    parts.append(" ".join(_footer(comparison)))
    parts.append("\n".join(f"- {label}: {code(text)}" for label, text in _header(comparison).items()))
    return "\n\n".join(parts) + "\n"


def _errors(failed: Sequence[Row], room: int) -> list[str]:
    """Each in an equal share of `room` characters. Some are left out before any gets too short to help."""
    shown = failed[: room // _SHORTEST_ERROR]
    parts = [
        f"Error on head in {code(_title(row))}:\n\n{block(_cut(_error(row), room // len(shown)))}" for row in shown
    ]
    return parts + [f"The JSON report has the errors of {len(failed) - len(shown)} more."] * (len(shown) < len(failed))


def _cut(text: str, room: int) -> str:
    return text if len(text) <= room else f"{text[: room // 2]}\n[...]\n{text[-room // 2 :]}"


def _listed(comparison: Comparison, without: Sequence[Verdict]) -> list[Row]:
    return [row for row in comparison.ordered() if row.verdict not in without and not row.accepted]


def _skips(comparison: Comparison) -> dict[str, list[str]]:
    """The names of what was skipped, by reason. A benchmark whose cases all share one is named once."""
    sizes = collections.Counter(row.name for row in comparison.rows)
    groups = collections.defaultdict(list)
    for row in comparison.having(Verdict.SKIPPED):
        groups[_reason(row.note) or "no reason was given", row.name].append(row)
    names: dict[str, list[str]] = collections.defaultdict(list)
    for (reason, name), rows in groups.items():
        is_whole = 1 < len(rows) == sizes[name]
        names[reason] += [f"{_brief(name, _LONGEST_LINE)} (all {len(rows)} cases)"] if is_whole else map(_title, rows)
    return names


def _changed_functions(comparison: Comparison, quote: Callable[[str], str]) -> list[str]:
    """Which of them each slower case runs, and which no case runs."""

    def listed(names: Sequence[str]) -> str:
        return some([quote(_brief(name)) for name in names], _MOST_FUNCTIONS)

    cases = collections.defaultdict(list)
    for row in comparison.having(Verdict.SLOWER):
        cases[row.changed_functions].append(_title(row))
    lines = [f"Changed, and run by {listed(titles)}: {listed(names)}." for names, titles in cases.items() if names]
    if comparison.functions_not_run:
        lines.append(f"Changed, and not seen to run in any case: {listed(comparison.functions_not_run)}.")
    return lines


class _Cells(NamedTuple):
    """A row of the table. The names of the fields are its headings."""

    verdict: str
    benchmark: str
    parameters: str
    base: str
    head: str
    ratio: str
    interval: str
    change: str


def _table(rows: Sequence[Row]) -> Table:
    def marked(row: Row) -> list[str]:
        label, name, params, *others = _cells(row)
        figures = [Code(cell) if _UNSAFE.search(cell) else cell for cell in others]
        return [Bold(label) if _stops(row) else label, Code(name), Code(params), *figures]

    return Table(_Cells._fields, list(map(marked, rows)), figures=(3, 4, 5), styles=list(map(_style, rows)))


def _stops(row: Row) -> bool:
    return bool(row.exit_code()) or row.is_open


def _style(row: Row) -> str | None:
    return "bold red" if _stops(row) else _STYLES.get(row.verdict)


def _cells(row: Row) -> _Cells:
    bounds = [bound for bound in (row.low, row.high) if bound is not None]
    return _Cells(
        verdict=row.verdict.label,
        benchmark=_brief(row.name, _LONGEST_LINE),
        parameters=_brief(parameters(row.params)),
        base=_figure(row.base, row.base_spread, row.unit),
        head=_figure(row.head, row.head_spread, row.unit),
        ratio="" if row.ratio is None else _ratio(row.ratio),
        interval=" to ".join(map(_ratio, bounds)) if len(set(bounds)) == 2 else "",
        change=_brief(_change(row)),
    )


def _change(row: Row) -> str:
    if row.verdict is Verdict.FAILED:
        return "see the error below"
    words = ""
    if row.verdict.is_change:
        rose = (row.verdict is Verdict.SLOWER) != row.higher_is_better
        words = row.verdict.label if row.timed else "higher" if rose else "lower"
        if row.ratio and row.ratio > 0:
            words = f"{factor(max(row.ratio, 1 / row.ratio))}x {words}"
    own = "" if row.threshold is None else f"its threshold is {row.threshold:g}%"
    return ", ".join(filter(None, [words, row.note, own]))


def _ratio(ratio: float) -> str:
    return f"{ratio:.3f}" if 0.1 <= abs(ratio) < 9.9995 else factor(ratio) if ratio > 1 else number(ratio)


def _figure(value: float | None, spread: float | None, unit: str) -> str:
    return "" if value is None else quantity(value, unit) + (f" ±{number(round(100 * spread))}%" if spread else "")


def _brief(text: str, longest: int = _LONGEST_CELL) -> str:
    """A parameter's repr or an error's line can be of any length. The JSON has it whole."""
    shown = printable(text[: longest + 1])
    return shown if len(shown) <= longest else f"{shown[:longest]}..."


def _error(row: Row) -> str:
    return "\n".join(map(printable, row.note.splitlines()))


def _title(row: Row) -> str:
    return _brief(row.name, _LONGEST_LINE) + (f" ({_brief(parameters(row.params))})" if row.params else "")


def _condition(pattern: Pattern) -> str:
    return _brief(parameters({pattern.parameter: pattern.value}))


def _reason(text: str) -> str:
    return _brief(" ".join(text.split()), _LONGEST_LINE)


def _tally(comparison: Comparison) -> str:
    counts = collections.Counter(row.verdict for row in comparison.rows)
    parts = {verdict: f"{counts[verdict]} {verdict.label}" for verdict in Verdict if counts[verdict]}
    for verdict, accepted in collections.Counter(row.verdict for row in comparison.rows if row.accepted).items():
        parts[verdict] += f" ({accepted} accepted)"
    return "interrupted, and no pass: " * comparison.interrupted + (", ".join(parts.values()) or "no cases")


def _header(comparison: Comparison) -> dict[str, str]:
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


def _footer(comparison: Comparison) -> list[str]:
    lines = []
    if (mean := comparison.geometric_mean()) and (decided := len(comparison.decided_ratios())) > 1:
        lines.append(f"Geometric mean of the {decided} decided time ratios: {_ratio(mean)}.")
    took = duration(comparison.seconds)
    lines.append(f"Ratio: head over base. Threshold: {comparison.threshold:g}%. Measured in {took}.")
    if not comparison.interrupted and (doubt := _doubt(comparison)):
        lines.append(doubt)
    return lines


def _doubt(comparison: Comparison) -> str | None:
    """Exact values and skips are decided at once, and must not hide that no time was."""
    undecided, cure = comparison.having(Verdict.INCONCLUSIVE), "Raise --budget, or narrow --bench."
    if not undecided:
        return "Nothing was measured, so this run rules out no slowdown." if comparison.measured_nothing else None
    if len(undecided) == len(comparison.rows):
        return f"Nothing was decided, so this run rules out no slowdown. {cure}"
    if any(row.timed for row in undecided) and not comparison.decided_ratios():
        return f"No time was decided, so this run rules out no slowdown. {cure}"
    if still_open := sum(row.is_open for row in undecided):
        return f"This run is no pass: {count(still_open, 'inconclusive case')} may well be slower. {cure}"
    return f"Inconclusive cases were too noisy to decide in that time. {cure}"
