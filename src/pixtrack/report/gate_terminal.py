"""The gate's report for a terminal."""

from rich import box
from rich.console import Console
from rich.table import Table

from pixtrack.model.comparison import Comparison, Row
from pixtrack.model.verdict import Verdict
from pixtrack.report import explain
from pixtrack.report.gate_wording import Cells, cells, condition, error_lines, footer, header, reason, tally, title
from pixtrack.report.terminal import console
from pixtrack.report.text import printable

_STYLES = {Verdict.FASTER: "green", Verdict.UNCHANGED: "dim"}
_FIGURES = ("base", "head", "ratio")
_ANY_WIDTH = 10_000


def _style(row: Row) -> str | None:
    return "bold red" if row.exit_code() else _STYLES.get(row.verdict)


def _table(rows: list[Row]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for heading in Cells._fields:
        table.add_column(heading, justify="right" if heading in _FIGURES else "left")
    for row in rows:
        table.add_row(*cells(row), style=_style(row))
    return table


def _figures(row: Row) -> str:
    """A row's second line, where the table is too wide."""
    texts = cells(row)
    ratio = f"{texts.ratio} ({texts.interval})" if texts.interval else texts.ratio
    return "  ".join(filter(None, [f"{texts.base or '-'} → {texts.head or '-'}", ratio, texts.change]))


def _show_rows(out: Console, rows: list[Row]) -> None:
    table = _table(rows)
    if rows and out.measure(table, options=out.options.update_width(_ANY_WIDTH)).maximum <= out.width:
        out.print(table)
    else:
        for row in rows:
            out.print(f"\n{row.verdict.label}: {title(row)}", style=_style(row), soft_wrap=True)
            out.print(f"  {_figures(row)}", soft_wrap=True)
        out.print()


def show(comparison: Comparison, *, unfold: bool) -> None:
    out = console()
    for label, text in header(comparison).items():
        out.print(f"{label}: {text}", soft_wrap=True)
    rows = [row for row in comparison.ordered() if unfold or row.verdict is not Verdict.UNCHANGED]
    _show_rows(out, [row for row in rows if not row.accepted])
    for text, accepted in comparison.accepted().items():
        out.print(f"Accepted: {reason(text)}", soft_wrap=True)
        _show_rows(out, accepted)
    for row in rows:
        if row.verdict is Verdict.FAILED:
            error = "\n".join(error_lines(row))
            out.print(f"{title(row)} failed on head:\n{error}\n", soft_wrap=True)
    for explanation in comparison.explanations():
        explain.show_one(explanation)
    for pattern in comparison.patterns():
        name = printable(pattern.benchmark)
        out.print(f"{name} is {pattern.verdict.label} only with {condition(pattern)}.", soft_wrap=True)
    folded = " (--all lists them)" if len(rows) < len(comparison.rows) else ""
    out.print(tally(comparison) + folded, style="bold")
    out.print("\n".join(footer(comparison)), soft_wrap=True)
