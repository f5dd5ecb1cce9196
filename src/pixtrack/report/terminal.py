"""Consoles, and progress on them."""

import sys
import time
from types import TracebackType
from typing import Any, Self

from rich.console import Console, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from pixtrack.model.quantity import duration
from pixtrack.report.text import printable, printable_lines

_PIPE_WIDTH = 200


class _Console(Console):
    """A commit's subject or a build's output may hold escape sequences, which must not reach the terminal."""

    def render_str(self, text: str, **options: Any) -> Text:
        return super().render_str(printable_lines(text), **options)


def console(*, errors: bool = False) -> Console:
    """Prints text as it is given: a commit subject or a parameter is never read as markup."""
    file = sys.stderr if errors else sys.stdout
    width = None if file.isatty() else _PIPE_WIDTH
    return _Console(file=file, width=width, markup=False, emoji=False, highlight=False)


class Progress:
    """A bar with the time left on a terminal, and plain lines in a log. Both go to standard error.

    With no total, the terminal shows only what is going on.
    """

    def __init__(self, total: float = 0) -> None:
        self.total, self.done = total, 0.0
        self._started = time.monotonic()
        self._console = console(errors=True)
        # Drawn only between measurements: a refresh thread would disturb them.
        self._live = Live(
            console=self._console, auto_refresh=False, transient=True, redirect_stdout=False, redirect_stderr=False
        )

    def __enter__(self) -> Self:
        if self._console.is_terminal:
            self._live.start()
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self._live.stop()

    def begin(self, total: float) -> None:
        """Counts from now."""
        self.total, self.done, self._started = total, 0.0, time.monotonic()

    def time_left(self) -> str:
        if not self.done or not self.total:
            return ""
        return f"about {duration((time.monotonic() - self._started) * (self.total / self.done - 1))} left"

    def expect(self, seconds_left: float) -> None:
        """For work whose steps differ in length, in place of counting them."""
        self.done = time.monotonic() - self._started
        self.total = self.done + seconds_left

    def update(self, activity: str, advance: float = 0) -> None:
        self.done = min(self.done + advance, self.total)
        row = Table.grid(padding=(0, 2))
        bar: list[RenderableType] = (
            [ProgressBar(self.total, self.done, width=24), self.time_left()] if self.total else []
        )
        row.add_row(*bar, Text(printable(activity), no_wrap=True))
        self._live.update(row, refresh=self._console.is_terminal)

    def say(self, message: str) -> None:
        self._console.print(message, soft_wrap=True)

    def log(self, message: str) -> None:
        """A milestone that a terminal does not need, since it has the bar."""
        if not self._console.is_terminal:
            self.milestone(message)

    def milestone(self, message: str) -> None:
        self.say(f"{message} ({self.time_left()})" if self.done else message)
