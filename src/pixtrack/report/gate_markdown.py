"""The gate's report for a pull request. All text from the project stands in code spans, where it stays text."""

import re
from collections.abc import Sequence

from pixtrack.model.comparison import Comparison, Row
from pixtrack.model.verdict import Verdict
from pixtrack.report import explain, markdown
from pixtrack.report.gate_wording import Cells, cells, condition, error_lines, footer, header, reason, tally, title
from pixtrack.report.markdown import block, code
from pixtrack.report.text import printable, printable_lines

_LONGEST_COMMENT = 65_000  # GitHub's limit is 65,536 characters.
_SHORTEST_ERROR = 400
# Outside code, GitHub would also make links of www.example.org, GH-1, a tracker's KEY-1 and a commit's hash.
_UNSAFE = re.compile(r"[^a-z0-9µ±%.,+ -]|www\.|[a-z]-|[0-9a-f]{7}", re.IGNORECASE)


def _line(row: Row) -> str:
    label, name, params, *figures = cells(row)
    line = [f"**{label}**" if row.exit_code() else label, code(name), code(params)]
    line += [code(cell) if _UNSAFE.search(cell) else cell for cell in figures]
    return markdown.row(line)


def _table(rows: Sequence[Row], limit: int) -> str:
    lines = ["| " + " | ".join(Cells._fields) + " |", "|---|---|---|--:|--:|--:|---|---|", *map(_line, rows[:limit])]
    return "\n".join(lines) + (f"\n\n{len(rows) - limit} more are in the JSON report." if len(rows) > limit else "")


def _cut(text: str, room: int) -> str:
    return text if len(text) <= room else f"{text[: room // 2]}\n[...]\n{text[-room // 2 :]}"


def _errors(failed: Sequence[Row], room: int) -> list[str]:
    """Each in an equal share of `room` characters. Some are left out before any gets too short to help."""
    shown = failed[: room // _SHORTEST_ERROR]
    parts = []
    for row in shown:
        cut = _cut("\n".join(error_lines(row)), room // len(shown))
        parts.append(f"Error on head in {code(title(row))}:\n\n{block(cut)}")
    return parts + [f"The JSON report has the errors of {len(failed) - len(shown)} more."] * (len(shown) < len(failed))


def _render(comparison: Comparison, limit: int, error_room: int) -> str:
    shown = [row for row in comparison.ordered() if row.verdict is not Verdict.UNCHANGED and not row.accepted]
    folded = [row for row in comparison.rows if row.verdict is Verdict.UNCHANGED]
    parts = [f"### Benchmarks: {tally(comparison)}"]
    if shown:
        parts.append(_table(shown, limit))
    for text, rows in list(comparison.accepted().items())[:limit]:
        parts += [f"Accepted: {code(reason(text))}", _table(rows, limit)]
    for pattern in list(comparison.patterns())[:limit]:
        name = code(printable(pattern.benchmark))
        parts.append(f"{name} is {pattern.verdict.label} only with {code(condition(pattern))}.")
    parts += explain.sections(comparison.explanations(), limit)
    failed = [row for row in shown[:limit] if row.verdict is Verdict.FAILED]
    parts += _errors(failed, error_room)
    if folded:
        parts.append(f"<details><summary>{len(folded)} unchanged</summary>\n\n{_table(folded, limit)}\n\n</details>")
    parts.append(" ".join(footer(comparison)))
    parts.append("\n".join(f"- {label}: {code(text)}" for label, text in header(comparison).items()))
    return "\n\n".join(parts) + "\n"


def render(comparison: Comparison) -> str:
    """To fit a comment, the errors' texts are cut first, and only then the tables."""
    limit, error_room = len(comparison.rows), _LONGEST_COMMENT // 2
    while len(text := _render(comparison, limit, error_room)) > _LONGEST_COMMENT and limit:
        if error_room > _LONGEST_COMMENT // 10:
            error_room //= 2
        else:
            limit = limit * 3 // 4
    return text


def render_error(message: str) -> str:
    return (
        f"### Benchmarks: nothing could be compared\n\n{block(_cut(printable_lines(message), _LONGEST_COMMENT // 4))}\n"
    )
