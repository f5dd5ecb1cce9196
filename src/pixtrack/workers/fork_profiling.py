"""What a child of fork_server.py does for a profiler, once its timed turns are over. Each request has one reply."""

from __future__ import annotations

import collections
import contextlib
import ctypes
import os
import signal
import sys
import time
import timeit
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Any

PR_SET_PTRACER = 0x59616D61
SIGNAL_SECONDS = 0.001


def allow(timer: timeit.Timer, number: int, tracer: int) -> dict[str, Any]:
    """Under Yama, only a process's ancestors may read it, unless it names another, whose children then may too."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PTRACER, ctypes.c_ulong(tracer), 0, 0, 0)
    return {"pid": os.getpid()}


def repeat(timer: timeit.Timer, number: int, seconds: float, sample: bool) -> dict[str, Any]:
    """`edges` holds the start and the end of each batch on the monotonic clock. Setup runs outside them."""
    edges: list[float] = []
    stacks: dict[Any, float] = collections.defaultdict(float)
    end = time.monotonic() + seconds
    with _at_edges(timer, lambda: edges.append(time.monotonic())), _sampling(stacks, SIGNAL_SECONDS * sample):
        while not edges or edges[-1] < end:
            timer.timeit(number)
    return {"calls": number * len(edges) // 2, "edges": edges, "stacks": list(stacks.items())}


def mark(timer: timeit.Timer, number: int, batches: int) -> dict[str, Any]:
    """Callgrind is told to write out its counts at each call of getpgrp."""
    with _at_edges(timer, os.getpgrp):
        for _ in range(batches):
            timer.timeit(number)
    return {"number": number}


REQUESTS: dict[str, Callable[..., dict[str, Any]]] = {"allow": allow, "repeat": repeat, "mark": mark}


@contextlib.contextmanager
def _at_edges(timer: Any, action: Callable[[], object]) -> Iterator[None]:
    """A timer reads its clock right before and right after the calls."""

    def clock() -> float:
        action()
        return 0.0

    original, timer.timer = timer.timer, clock
    try:
        yield
    finally:
        timer.timer = original


@contextlib.contextmanager
def _sampling(stacks: dict[Any, float], interval: float) -> Iterator[None]:
    """Adds the seconds spent in each stack of this thread. Signals that arrive during a native call merge into one."""
    if not interval:
        yield
        return
    last = time.monotonic()

    def handle(number: int, frame: FrameType | None) -> None:
        nonlocal last
        stack = []
        while frame:
            stack.append((frame.f_code.co_name, frame.f_code.co_filename, frame.f_lineno))
            frame = frame.f_back
        stacks[tuple(reversed(stack))] += time.monotonic() - last
        last = time.monotonic()
        signal.setitimer(signal.ITIMER_REAL, interval)

    original = signal.signal(signal.SIGALRM, handle)
    signal.setitimer(signal.ITIMER_REAL, interval)
    try:
        yield
    finally:
        interval = 0  # A handler that runs from here on does not set the timer again.
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, original)
