"""The gate's report for a pull request. All text from the project stands in code spans, where it stays text."""

import re
from collections.abc import Sequence

from pixtrack.report import markdown
from pixtrack.report.gate_wording import HEADINGS, Comparison, Row
from pixtrack.report.markdown import block, code

_LONGEST_COMMENT = 65_000  # GitHub's limit is 65,536 characters.
_OURS = re.compile(r"[a-zA-Z0-9µ±%.,+ -]*")


def _line(row: Row) -> str:
    verdict, name, params, *figures = row.cells()
    cells = [f"**{verdict}**" if verdict in ("slower", "failed") else verdict, code(name), code(params)]
    cells += [cell if _OURS.fullmatch(cell) and "www." not in cell else code(cell) for cell in figures]
    return markdown.row(cells)


def _table(rows: Sequence[Row], limit: int) -> str:
    lines = ["| " + " | ".join(HEADINGS) + " |", "|---|---|---|--:|--:|--:|---|---|", *map(_line, rows[:limit])]
    return "\n".join(lines) + (f"\n\n{len(rows) - limit} more are in the JSON report." if len(rows) > limit else "")


def _render(comparison: Comparison, limit: int) -> str:
    shown = [row for row in comparison.ordered() if row.verdict != "unchanged"]
    folded = [row for row in comparison.rows if row.verdict == "unchanged"]
    parts = [f"### Benchmarks: {comparison.tally()}"]
    if shown:
        parts.append(_table(shown, limit))
    patterns = list(comparison.patterns())[:limit]
    parts += [f"{code(name)} is {verdict} only with {code(where)}." for name, verdict, where in patterns]
    failed = [row for row in shown[:limit] if row.verdict == "failed"]
    parts += [f"Error on head in {code(row.title)}:\n\n{block(row.note)}" for row in failed]
    if folded:
        parts.append(f"<details><summary>{len(folded)} unchanged</summary>\n\n{_table(folded, limit)}\n\n</details>")
    parts.append(" ".join(comparison.footer()))
    parts.append("\n".join(f"- {label}: {code(text)}" for label, text in comparison.header()))
    return "\n\n".join(parts) + "\n"


def render(comparison: Comparison) -> str:
    limit = len(comparison.rows)
    while len(text := _render(comparison, limit)) > _LONGEST_COMMENT and limit:
        limit = limit * 3 // 4
    return text


def render_error(message: str) -> str:
    return f"### Benchmarks: nothing could be compared\n\n{block(message)}\n"
