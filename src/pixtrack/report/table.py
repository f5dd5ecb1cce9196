"""The one table behind the reports, which is drawn for a terminal or written as Markdown."""

import itertools
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import rich.box
import rich.table

from pixtrack.report.text import code, printable


class Code(str):
    """A cell that holds the project's own text. Markdown puts it in a code span, where it stays text."""


class Bold(str):
    """A cell of our own words that Markdown stresses."""


@dataclass(frozen=True)
class Table:
    """`figures` has the indices of the columns that stand to the right. `styles` has rich's style for each row."""

    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    figures: Collection[int] = ()
    styles: Sequence[str | None] = ()

    def for_terminal(self, title: str = "") -> rich.table.Table:
        """A narrow terminal folds the text and leaves the figures whole."""
        table = rich.table.Table(
            title=printable(title) or None,
            title_justify="left",
            min_width=len(title),
            box=rich.box.SIMPLE_HEAD,
            pad_edge=False,
            collapse_padding=True,
        )
        for index, heading in enumerate(map(printable, self.headings)):
            is_figure = index in self.figures
            table.add_column(heading, justify="right" if is_figure else "left", no_wrap=is_figure, overflow="fold")
        for row, style in zip(self.rows, itertools.chain(self.styles, itertools.repeat(None)), strict=False):
            table.add_row(*map(printable, row), style=style)
        return table

    def as_markdown(self) -> str:
        rule = "|" + "".join("--:|" if index in self.figures else "---|" for index in range(len(self.headings)))
        return "\n".join([_markdown_row(self.headings), rule, *map(_markdown_row, self.rows)])


def _markdown_row(cells: Iterable[str]) -> str:
    return "| " + " | ".join(_markdown_cell(cell).replace("|", "\\|") for cell in cells) + " |"


def _markdown_cell(cell: str) -> str:
    text = printable(cell)
    return code(text) if isinstance(cell, Code) else f"**{text}**" if isinstance(cell, Bold) else text
