"""Finishes the work that a call has only promised, such as a coroutine's, a generator's or a future's."""

from __future__ import annotations

import collections
import contextlib
import functools
import inspect
import io
import itertools
import sys
import timeit
import warnings
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator
from typing import Any

_NOT_LAZY = io.IOBase, itertools.count, itertools.cycle, itertools.repeat


async def _await(result: Any) -> Any:
    result = await result
    finisher = _finisher(type(result))
    if finisher in _ASYNC:
        return await finisher(result)
    return finisher(result) if finisher else result


async def _exhaust_async(result: Any) -> None:
    async for _ in result:
        pass


def _exhaust(result: Any) -> None:
    collections.deque(result, maxlen=0)


_ASYNC: tuple[Any, ...] = _await, _exhaust_async


def _finisher_of(kind: type) -> Any:
    """What does the work of a result of this type. None if it is done already."""
    futures = sys.modules.get("concurrent.futures")
    if issubclass(kind, Awaitable):
        return _await
    if issubclass(kind, AsyncGenerator):
        return _exhaust_async
    if issubclass(kind, Iterator) and not issubclass(kind, _NOT_LAZY):
        return _exhaust
    if futures and issubclass(kind, futures.Future):
        return lambda future: future.result()
    if hasattr(kind, "block_until_ready"):  # JAX computes in the background.
        return lambda array: array.block_until_ready()
    return None


_finisher: Callable[[type], Any] = functools.lru_cache(maxsize=None)(_finisher_of)


def is_loop_running() -> bool:
    return "asyncio" in sys.modules and sys.modules["asyncio"]._get_running_loop() is not None


@functools.lru_cache(maxsize=None)
def _own_loop() -> Any:
    return sys.modules["asyncio"].new_event_loop()


def _run(coroutine: Any) -> Any:
    """Runs it on the loop that the benchmark has set, or else on one that lasts as long as this process.

    An `async def` test is inside a loop already. That one stands still meanwhile, since it cannot be entered again.
    """
    import asyncio

    outer, loop = asyncio._get_running_loop(), None
    with contextlib.suppress(RuntimeError), warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)
        loop = asyncio.get_event_loop()
    if loop is None or loop.is_closed() or loop.is_running():
        loop = _own_loop()
    asyncio._set_running_loop(None)
    try:
        return loop.run_until_complete(coroutine)
    finally:
        asyncio._set_running_loop(outer)


def awaited(result: Any) -> Any:
    """The value of a coroutine. Anything else is returned as it is."""
    return _run(result) if inspect.iscoroutine(result) else result


def finished(result: Any) -> Any:
    """Does the work of any lazy result, and returns its value if it has one."""
    finisher = _finisher(type(result))
    if finisher in _ASYNC:
        return _run(finisher(result))
    return finisher(result) if finisher else result


class Timer(timeit.Timer):
    """timeit's timer, which also finishes what a call returns. Starting and stopping an event loop is not timed.

    The first call shows whether that is needed. If not, all later batches run in timeit's own loop.
    """

    def __init__(self, call: Callable[[], Any], setup: Callable[[], Any], timer: Callable[[], float]) -> None:
        super().__init__(call, setup, timer)
        self._call, self._setup = call, setup
        self.inner: Any
        self._plain_batch: Any = self.inner
        self.inner = self._first_batch

    def _first_batch(self, calls: Iterator[None], timer: Callable[[], float]) -> float:
        self._setup()
        next(calls)
        start = timer()
        result = self._call()
        seconds = timer() - start
        self._finish = _finisher(type(result))
        self.inner = self._lazy_batch if self._finish else self._plain_batch
        if self._finish:
            return seconds + self._time(itertools.chain([result], (self._call() for _ in calls)), timer)
        start = timer()
        del result
        for _ in calls:
            self._call()
        return seconds + timer() - start

    def _lazy_batch(self, calls: Iterator[None], timer: Callable[[], float]) -> float:
        self._setup()
        return self._time((self._call() for _ in calls), timer)

    def _time(self, results: Iterator[Any], timer: Callable[[], float]) -> float:
        edges = []

        def finish_all() -> None:
            edges.append(timer())
            _exhaust(map(self._finish, results))
            edges.append(timer())

        async def await_all() -> None:
            edges.append(timer())
            for result in results:
                await self._finish(result)
            edges.append(timer())

        # Through timeit, by whose frame a profile tells the calls from their setup.
        timeit.timeit((lambda: _run(await_all())) if self._finish in _ASYNC else finish_all, number=1)
        return edges[1] - edges[0]
