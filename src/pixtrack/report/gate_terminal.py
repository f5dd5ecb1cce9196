"""The gate's report for a terminal."""

from rich import box
from rich.table import Table

from pixtrack.report.comparison import HEADINGS, Comparison
from pixtrack.report.names import printable
from pixtrack.report.terminal import console

_STYLES = {"slower": "bold red", "failed": "bold red", "faster": "green", "unchanged": "dim"}
_FIGURES = ("base", "head", "ratio")
_WIDE = 160


def show(comparison: Comparison, *, unfold: bool) -> None:
    out = console()
    for label, text in comparison.header():
        out.print(f"{label}: {text}", soft_wrap=True)
    rows = [row for row in comparison.ordered() if unfold or row.verdict != "unchanged"]
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=out.width < _WIDE)
    for heading in HEADINGS:
        table.add_column(heading, justify="right" if heading in _FIGURES else "left", overflow="fold")
    for row in rows:
        table.add_row(*row.cells(), style=_STYLES.get(row.verdict))
    out.print(table if rows else "")
    for row in rows:
        if row.verdict == "failed":
            error = "\n".join(map(printable, row.note.splitlines()))
            out.print(f"{row.title} failed on head:\n{error}\n", soft_wrap=True)
    for name, verdict, where in comparison.patterns():
        out.print(f"{name} is {verdict} only with {where}.", soft_wrap=True)
    folded = " (--all lists them)" if len(rows) < len(comparison.rows) else ""
    out.print(comparison.tally() + folded, style="bold")
    out.print("\n".join(comparison.footer()), soft_wrap=True)
