"""The `benchmark` fixture, with the interface that pytest-benchmark and pytest-codspeed share."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from types import SimpleNamespace
from typing import Any


class Fixture:
    """Describes the call as an asv benchmark, and has `measure` take it from there."""

    enabled, disabled = True, False
    stats = None  # A test cannot know its own result: that takes both sides, and many processes.

    def __init__(self, name: str, options: Mapping[str, Any], measure: Callable[[Any], None]) -> None:
        """`options` are those of the test's `benchmark` mark."""
        self.name = self.fullname = name
        self.group = options.get("group")
        self.extra_info: dict[str, Any] = {}
        self._timer, self._measure, self._used = options.get("timer"), measure, False

    def __call__(self, function_to_benchmark: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        call = functools.partial(function_to_benchmark, *args, **kwargs)
        self._time(call)
        return call()

    def pedantic(
        self,
        target: Callable[..., Any],
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
        setup: Callable[[], Any] | None = None,
        teardown: Callable[..., Any] | None = None,
        rounds: int = 1,
        warmup_rounds: int = 0,
        iterations: int = 1,
    ) -> Any:
        if setup and iterations > 1:
            raise ValueError("pedantic() cannot have a setup and more than 1 iteration")
        kwargs, result = kwargs or {}, None

        def before() -> None:
            nonlocal args, kwargs
            made = setup() if setup else None
            if made:
                args, kwargs = made

        def call() -> None:
            nonlocal result
            result = target(*args, **kwargs)

        def after() -> None:
            if teardown:
                teardown(*args, **kwargs)

        for _ in range(warmup_rounds):
            before()
            for _ in range(iterations):
                call()
            after()
        self._time(call, setup=setup and before, teardown=after, repeat=rounds, number=iterations, warmup_time=0)
        return result

    def weave(self, target: object, **options: Any) -> None:
        raise NotImplementedError("pixtrack cannot time benchmark.weave(). Pass the function to benchmark() itself")

    patch = weave

    def _time(self, call: Callable[[], Any], **attributes: Any) -> None:
        from asv_runner.benchmarks.time import TimeBenchmark

        if self._used:
            raise RuntimeError("the benchmark fixture can be used only once in a test")
        self._used = True
        for function in call, attributes.get("setup"):
            if function:
                vars(function)["pretty_source"] = ""  # Or asv_runner parses its file.
        self._measure(TimeBenchmark(self.name, call, [SimpleNamespace(timer=self._timer, **attributes)]))
