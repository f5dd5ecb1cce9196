"""The gate's report for a terminal."""

from rich import box
from rich.table import Table

from pixtrack.report.gate_wording import HEADINGS, Comparison, Row
from pixtrack.report.terminal import console
from pixtrack.report.text import printable

_STYLES = {"slower": "bold red", "failed": "bold red", "faster": "green", "unchanged": "dim"}
_FIGURES = ("base", "head", "ratio")
_ANY_WIDTH = 10_000


def _table(rows: list[Row]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for heading in HEADINGS:
        table.add_column(heading, justify="right" if heading in _FIGURES else "left")
    for row in rows:
        table.add_row(*row.cells(), style=_STYLES.get(row.verdict))
    return table


def _figures(row: Row) -> str:
    """A row's second line, where the table is too wide."""
    *_, base, head, ratio, interval, words = row.cells()
    parts = [f"{base or '-'} → {head or '-'}", f"{ratio} ({interval})" if interval else ratio, words]
    return "  ".join(filter(None, parts))


def show(comparison: Comparison, *, unfold: bool) -> None:
    out = console()
    for label, text in comparison.header():
        out.print(f"{label}: {text}", soft_wrap=True)
    rows = [row for row in comparison.ordered() if unfold or row.verdict != "unchanged"]
    table = _table(rows)
    if rows and out.measure(table, options=out.options.update_width(_ANY_WIDTH)).maximum <= out.width:
        out.print(table)
    else:
        for row in rows:
            out.print(f"\n{row.verdict}: {row.title}", style=_STYLES.get(row.verdict), soft_wrap=True)
            out.print(f"  {_figures(row)}", soft_wrap=True)
        out.print()
    for row in rows:
        if row.verdict == "failed":
            error = "\n".join(map(printable, row.note.splitlines()))
            out.print(f"{row.title} failed on head:\n{error}\n", soft_wrap=True)
    for name, verdict, where in comparison.patterns():
        out.print(f"{name} is {verdict} only with {where}.", soft_wrap=True)
    folded = " (--all lists them)" if len(rows) < len(comparison.rows) else ""
    out.print(comparison.tally() + folded, style="bold")
    out.print("\n".join(comparison.footer()), soft_wrap=True)
