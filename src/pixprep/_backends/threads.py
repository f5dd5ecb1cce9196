"""Python threads that prepare samples. They are kept between calls.

Each call has threads to itself. So a call never queues behind another's work, a sample may start a call of its own, and
a read that blocks for good costs only its own thread.
"""

import atexit
import os
import threading
import time
from collections.abc import Callable
from queue import SimpleQueue
from typing import TypeAlias

from pixprep._backends import kernels

_PATIENCE = 1.0  # seconds that `close` waits for tasks that have begun
_NAME = "pixprep-loader"

_Inbox: TypeAlias = SimpleQueue[tuple["Workers", threading.Event]]

_idle: list[_Inbox] = []  # of each thread that no call has
_busy: set["Workers"] = set()


class Workers:
    """Up to `count` threads that run tasks in the order of submission, until `close`. A task must not raise."""

    def __init__(self, count: int) -> None:
        self._count, self._closed = count, False
        self._tasks: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self._leaving: list[threading.Event] = []  # one for each thread, set when it has become idle
        self._process = os.getpid()

    @property
    def forked(self) -> bool:
        """Whether this process is a child of the one that has the threads."""
        return self._process != os.getpid()

    def submit(self, task: Callable[[], None]) -> None:
        self._tasks.put(task)
        if len(self._leaving) < self._count:
            _busy.add(self)
            self._leaving.append(left := threading.Event())
            try:
                inbox = _idle.pop()
            except IndexError:
                inbox = SimpleQueue()
                threading.Thread(target=_serve, args=(inbox,), name=_NAME, daemon=True).start()
            inbox.put((self, left))

    def close(self, wait: bool = True) -> None:
        """Drops the tasks that have not begun."""
        self._closed = True
        if self.forked:
            return
        for _ in self._leaving:
            self._tasks.put(None)
        # The garbage collector may close an abandoned iterator from one of its own threads.
        if wait and threading.current_thread().name != _NAME:
            deadline = time.monotonic() + _PATIENCE
            for left in self._leaving:
                left.wait(max(deadline - time.monotonic(), 0))

    def work(self, inbox: _Inbox, left: threading.Event) -> None:
        """What one thread does until it is idle again."""
        while task := self._tasks.get():
            if not self._closed:
                task()
            del task  # or it would keep its batch alive while this thread waits
        _idle.append(inbox)
        left.set()
        if all(each.is_set() for each in self._leaving):
            _busy.discard(self)


def _serve(inbox: _Inbox) -> None:
    if kernels.native:
        kernels.native.work_alone()  # The samples keep every thread busy, so the kernels' own pool would only compete.
    while True:
        workers, left = inbox.get()
        workers.work(inbox, left)


@atexit.register
def _close_all() -> None:
    """A daemon thread that comes back from native code while the interpreter shuts down can abort the process."""
    for workers in list(_busy):
        workers.close()


def _forget_all() -> None:
    _idle.clear()
    _busy.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_all)
