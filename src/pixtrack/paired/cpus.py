"""Chooses the CPU on which the two sides take their turns. Only Linux lets a process choose."""

import contextlib
import ctypes
import os
import time
from collections.abc import Iterator

_CANDIDATES, _YIELDS = 4, 8
_CONTENDED_SECONDS = 0.0005  # Far more than that many yields take on a free CPU, and less than one time slice.

_libc = ctypes.CDLL(None)


def available() -> int:
    """How many CPUs this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _delay(cpu: int) -> float:
    """How long other programs hold `cpu` when it is offered to them. Leaves this thread on it."""
    os.sched_setaffinity(0, {cpu})
    started = time.perf_counter()
    for _ in range(_YIELDS):
        os.sched_yield()
        if time.perf_counter() - started > _CONTENDED_SECONDS:
            break
    return time.perf_counter() - started


@contextlib.contextmanager
def quiet_cpu() -> Iterator[int | None]:
    """Moves this thread there too, so that handing over a turn never waits for another CPU to wake or come free."""
    if not hasattr(os, "sched_setaffinity"):
        yield None
        return
    allowed = os.sched_getaffinity(0)
    try:
        delays = {}
        here = _libc.sched_getcpu()
        for cpu in sorted(allowed, key=lambda cpu: cpu != here)[:_CANDIDATES]:
            delays[cpu] = _delay(cpu)
            if delays[cpu] < _CONTENDED_SECONDS:
                break
        quietest = min(delays, key=delays.__getitem__)
        os.sched_setaffinity(0, {quietest})
        yield quietest
    finally:
        os.sched_setaffinity(0, allowed)
