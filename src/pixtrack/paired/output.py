"""Keeps the end of what a process prints, however much that is."""

import os
import select
import threading
from typing import Self

_KEPT_BYTES = 1 << 16


class OutputTail:
    """A pipe that a thread keeps empty. Give `descriptor` to a process within the `with` block.

    The thread ends when the last process that holds the pipe has ended.
    """

    def __init__(self) -> None:
        self._source, self.descriptor = os.pipe()
        os.set_blocking(self._source, False)
        self._tail, self._is_open, self._lock = b"", True, threading.Lock()
        threading.Thread(target=self._follow, daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        os.close(self.descriptor)

    def take(self) -> str:
        """The end of what was printed since the last call."""
        with self._lock:
            self._read()
            tail, self._tail = self._tail, b""
        return tail.decode(errors="replace")

    def _follow(self) -> None:
        waiting = select.poll()
        waiting.register(self._source, select.POLLIN)
        while self._is_open:
            waiting.poll()
            with self._lock:
                self._read()
        os.close(self._source)

    def _read(self) -> None:
        """One read empties a pipe."""
        try:
            data = os.read(self._source, 16 * _KEPT_BYTES) if self._is_open else b""
        except BlockingIOError:
            return
        self._tail, self._is_open = (self._tail + data)[-_KEPT_BYTES:], bool(data)
