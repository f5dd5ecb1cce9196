"""The gate's report for a pull request. All text from the project stands in code spans, where it stays text."""

import re
from collections.abc import Sequence

from pixtrack.model.comparison import Comparison, Row
from pixtrack.model.verdict import Verdict
from pixtrack.report import markdown
from pixtrack.report.gate_wording import Cells, cells, condition, footer, header, tally, title
from pixtrack.report.markdown import block, code
from pixtrack.report.text import printable

_LONGEST_COMMENT = 65_000  # GitHub's limit is 65,536 characters.
_HARMLESS = re.compile(r"[a-zA-Z0-9µ±%.,+ -]*")


def _line(row: Row) -> str:
    label, name, params, *figures = cells(row)
    line = [f"**{label}**" if row.verdict.is_bad else label, code(name), code(params)]
    line += [cell if _HARMLESS.fullmatch(cell) and "www." not in cell else code(cell) for cell in figures]
    return markdown.row(line)


def _table(rows: Sequence[Row], limit: int) -> str:
    lines = ["| " + " | ".join(Cells._fields) + " |", "|---|---|---|--:|--:|--:|---|---|", *map(_line, rows[:limit])]
    return "\n".join(lines) + (f"\n\n{len(rows) - limit} more are in the JSON report." if len(rows) > limit else "")


def _render(comparison: Comparison, limit: int) -> str:
    shown = [row for row in comparison.ordered() if row.verdict is not Verdict.UNCHANGED]
    folded = [row for row in comparison.rows if row.verdict is Verdict.UNCHANGED]
    parts = [f"### Benchmarks: {tally(comparison)}"]
    if shown:
        parts.append(_table(shown, limit))
    for pattern in list(comparison.patterns())[:limit]:
        name = code(printable(pattern.benchmark))
        parts.append(f"{name} is {pattern.verdict.label} only with {code(condition(pattern))}.")
    failed = [row for row in shown[:limit] if row.verdict is Verdict.FAILED]
    parts += [f"Error on head in {code(title(row))}:\n\n{block(row.note)}" for row in failed]
    if folded:
        parts.append(f"<details><summary>{len(folded)} unchanged</summary>\n\n{_table(folded, limit)}\n\n</details>")
    parts.append(" ".join(footer(comparison)))
    parts.append("\n".join(f"- {label}: {code(text)}" for label, text in header(comparison).items()))
    return "\n\n".join(parts) + "\n"


def render(comparison: Comparison) -> str:
    limit = len(comparison.rows)
    while len(text := _render(comparison, limit)) > _LONGEST_COMMENT and limit:
        limit = limit * 3 // 4
    return text


def render_error(message: str) -> str:
    return f"### Benchmarks: nothing could be compared\n\n{block(message)}\n"
