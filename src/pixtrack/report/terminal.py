"""Consoles, and progress on them."""

import sys
import threading
import time
from types import TracebackType
from typing import Any, Self

from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from pixtrack.model.quantity import duration
from pixtrack.report.text import printable, printable_lines

LONGEST_SILENCE = 10.0  # seconds, in a log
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
    """Says what is going on and how long it will take, on standard error. Use it as a context manager.

    A terminal gets one line that is redrawn, with a bar if there is a total. A log gets a line whenever it has been
    silent for a while, even if a build or a case hangs.
    """

    def __init__(self) -> None:
        self._total = self._done = 0.0
        self._started = self._last_line = time.monotonic()
        self._activity = ""
        self._end: float | None = None  # of the work in hand, on the monotonic clock
        self._console = console(errors=True)
        # Drawn only between measurements: a thread that redraws all the time would disturb them.
        self._live = Live(
            console=self._console, auto_refresh=False, transient=True, redirect_stdout=False, redirect_stderr=False
        )

    def __enter__(self) -> Self:
        self._stopped = threading.Event()
        if self._console.is_terminal:
            self._live.start()
        else:
            threading.Thread(target=self._break_silence, args=[self._stopped], daemon=True).start()
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        self._stopped.set()
        self._live.stop()

    def begin(self, total: float) -> None:
        """Counts up to `total` from now. With 0, nothing is counted."""
        self._total, self._done, self._started = total, 0.0, time.monotonic()

    def expect(self, seconds_left: float) -> None:
        """For work whose steps differ in length, in place of counting them."""
        self._done = time.monotonic() - self._started
        self._total = self._done + seconds_left

    def update(self, activity: str, advance: float = 0, *, seconds_left: float | None = None) -> None:
        """`seconds_left` is for the work in hand, and is shown until a total gives a better figure."""
        self._activity, self._done = printable(activity), min(self._done + advance, self._total)
        self._end = None if seconds_left is None else time.monotonic() + seconds_left
        if self._console.is_terminal:
            row = Table.grid(padding=(0, 2))
            bar = [ProgressBar(self._total, self._done, width=24)] if self._total else []
            row.add_row(*bar, *filter(None, [self._time_left()]), Text(self._activity, no_wrap=True))
            self._live.update(row, refresh=True)

    def say(self, message: str) -> None:
        """A line that stays, such as the start of a phase."""
        self._last_line = time.monotonic()
        self._console.print(message, soft_wrap=True)
        self.update("")

    def log(self, message: str) -> None:
        """A milestone that a terminal does not need, since it has the bar."""
        if not self._console.is_terminal:
            self.milestone(message)

    def milestone(self, message: str) -> None:
        self.say(self._with_time_left(message))

    def _time_left(self) -> str:
        now = time.monotonic()
        if self._done:
            return f"about {duration((now - self._started) * (self._total / self._done - 1))} left"
        return f"about {duration(self._end - now)} left" if self._end and self._end > now else ""

    def _with_time_left(self, message: str) -> str:
        return f"{message} ({left})" if (left := self._time_left()) else message

    def _break_silence(self, stopped: threading.Event) -> None:
        while not stopped.wait(self._last_line + LONGEST_SILENCE - time.monotonic()):
            if time.monotonic() >= self._last_line + LONGEST_SILENCE:
                self._last_line = time.monotonic()
                self._console.print(f"  {self._with_time_left(self._activity or 'still at work')}", soft_wrap=True)
