"""Explanations for a pull request. All text from the project stands in code spans, where it stays text."""

from collections.abc import Mapping, Sequence

from pixtrack.model.explanation import Explanation
from pixtrack.report import markdown
from pixtrack.report.explain_wording import NOTHING_CHANGED, Cells, findings, rows, times, title
from pixtrack.report.markdown import code
from pixtrack.report.text import count, printable

_LONGEST_NOTE, _MOST_NOTES = 400, 3
_MOST_SECTIONS = 10


def _section(explanation: Explanation) -> str:
    parts = [": ".join(filter(None, [code(title(explanation)), times(explanation)]))]
    lines = [
        markdown.row(cells._replace(function=code(cells.function), where=code(cells.where)))
        for cells in rows(explanation)
    ]
    if lines:
        parts.append("\n".join([markdown.row(Cells._fields), "|--:|--:|--:|---|---|---|", *lines]))
    parts.append(" ".join(findings(explanation)))
    parts += [code(printable(note[:_LONGEST_NOTE])) for note in explanation.notes[:_MOST_NOTES]]
    return "\n\n".join(filter(None, parts))


def sections(explanations: Sequence[Explanation], limit: int) -> list[str]:
    """For the gate's report, which has to fit a comment."""
    shown = list(map(_section, explanations[: min(limit, _MOST_SECTIONS)]))
    left = len(explanations) - len(shown)
    return shown + [f"The JSON report has {count(left, 'more explanation')}."] * bool(left)


def render(header: Mapping[str, str], explanations: Sequence[Explanation]) -> str:
    sides = "\n".join(f"- {label}: {code(printable(text))}" for label, text in header.items())
    return (
        "\n\n".join(["### Where the time went", *(list(map(_section, explanations)) or [NOTHING_CHANGED]), sides])
        + "\n"
    )
