"""Explanations for a terminal."""

from collections.abc import Mapping, Sequence

from rich import box
from rich.table import Table

from pixtrack.model.explanation import Explanation
from pixtrack.report.explain_wording import NOTHING_CHANGED, Cells, findings, rows, times, title
from pixtrack.report.terminal import console
from pixtrack.report.text import printable

_FIGURES = "change", "base", "head"


def show(header: Mapping[str, str], explanations: Sequence[Explanation]) -> None:
    for label, text in header.items():
        console().print(f"{label}: {printable(text)}", soft_wrap=True)
    console().print()
    for explanation in explanations:
        show_one(explanation)
    if not explanations:
        console().print(NOTHING_CHANGED)


def show_one(explanation: Explanation) -> None:
    out = console()
    out.print(": ".join(filter(None, [title(explanation), times(explanation)])), style="bold", soft_wrap=True)
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for heading in Cells._fields:
        is_figure = heading in _FIGURES
        table.add_column(heading, justify="right" if is_figure else "left", no_wrap=is_figure, overflow="fold")
    for cells in rows(explanation):
        table.add_row(*cells)
    if table.rows:
        out.print(table)
    for line in *findings(explanation), *map(printable, explanation.notes):
        out.print(line, soft_wrap=True)
    out.print()
