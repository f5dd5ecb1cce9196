"""Explanations for a pull request. All text from the project stands in code spans, where it stays text."""

from collections.abc import Mapping, Sequence

from pixtrack.model.explanation import Explanation
from pixtrack.report import markdown
from pixtrack.report.explain_wording import NOTHING_CHANGED, Cells, findings, rows, times, title
from pixtrack.report.markdown import code
from pixtrack.report.text import printable

_LONGEST_NOTE = 400


def section(explanation: Explanation) -> str:
    parts = [": ".join(filter(None, [code(title(explanation)), times(explanation)]))]
    lines = [
        markdown.row(cells._replace(function=code(cells.function), where=code(cells.where)))
        for cells in rows(explanation)
    ]
    if lines:
        parts.append("\n".join([markdown.row(Cells._fields), "|--:|--:|--:|---|---|---|", *lines]))
    parts.append(" ".join(findings(explanation)))
    parts += [code(printable(note[:_LONGEST_NOTE])) for note in explanation.notes]
    return "\n\n".join(filter(None, parts))


def render(header: Mapping[str, str], explanations: Sequence[Explanation]) -> str:
    sides = "\n".join(f"- {label}: {code(printable(text))}" for label, text in header.items())
    return (
        "\n\n".join(["### Where the time went", *(list(map(section, explanations)) or [NOTHING_CHANGED]), sides]) + "\n"
    )
