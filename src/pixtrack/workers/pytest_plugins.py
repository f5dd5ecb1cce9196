"""What a suite may expect of pytest-benchmark and pytest-codspeed: their fixture, options, hooks and modules.

Neither plugin runs, or has to be installed.
"""

from __future__ import annotations

import functools
import importlib.util
import statistics
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from importlib.machinery import ModuleSpec
from types import CoroutineType, ModuleType, SimpleNamespace
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from pixtrack.workers import lazy
else:
    import lazy

PLUGINS = "benchmark", "codspeed"
_PACKAGES = {"pytest_benchmark": ("plugin", "fixture", "stats"), "pytest_codspeed": ("plugin",)}
# The switches by which a suite tells that it is being measured, each as it would be in such a run.
_SWITCHES = {
    "--codspeed": True,
    "--benchmark-only": True,
    "--benchmark-enable": True,
    "--benchmark-disable": False,
    "--benchmark-skip": False,
}
# A conftest.py may implement these hooks of pytest-benchmark. They serve its reports, so none is called.
_HOOK_PREFIX = "pytest_benchmark_"


class Presence:
    """A pytest plugin that makes the two seem present. It is also a finder for the modules that are not installed."""

    def __init__(self) -> None:
        self._absent = [name for name in _PACKAGES if not importlib.util.find_spec(name)]
        sys.meta_path.append(self)

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        package, _, module = name.partition(".")
        if package in self._absent and module in ("", *_PACKAGES[package]):
            return ModuleSpec(name, self, is_package=not module)  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        """Asks for an ordinary module."""

    def exec_module(self, module: ModuleType) -> None:
        vars(module).update(BenchmarkFixture=Fixture, Metadata=Metadata, Stats=Stats)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_load_initial_conftests(self, early_config: Any, parser: Any) -> Iterator[None]:
        manager = early_config.pluginmanager
        for name in PLUGINS:
            manager._name2plugin.pop(name, None)  # It was blocked only to keep the real one from loading.
            manager.register(type(name, (), {})(), name)
        yield
        known = parser.parse_known_args([])
        for flag, value in _SWITCHES.items():
            if not hasattr(known, flag[2:].replace("-", "_")):  # A conftest.py may have added its own.
                parser.addoption(flag, action="store_true", default=value)

    def pytest_plugin_registered(self, plugin: object, manager: Any) -> None:
        """Makes the reports' hooks optional, since pytest refuses those that no plugin has declared."""
        for hook in manager.get_hookcallers(plugin) or ():
            for implementation in hook.get_hookimpls() if hook.name.startswith(_HOOK_PREFIX) else ():
                implementation.optionalhook = True


class Stats:
    """pytest-benchmark's figures, of the times that this one process measured."""

    def __init__(self, data: Sequence[float]) -> None:
        self.data, self.sorted_data = list(data), sorted(data)
        self.rounds, self.total, self.min, self.max = len(data), sum(data), min(data), max(data)
        self.mean, self.median = statistics.mean(data), statistics.median(data)
        self.stddev = statistics.stdev(data) if len(data) > 1 else 0
        self.ops = self.rounds / self.total if self.total else 0
        half = (self.rounds + 1) // 2
        self.q1, self.q3 = statistics.median(self.sorted_data[:half]), statistics.median(self.sorted_data[-half:])
        self.iqr = self.q3 - self.q1
        fenced = [each for each in data if self.q1 - 1.5 * self.iqr <= each <= self.q3 + 1.5 * self.iqr]
        self.ld15iqr, self.hd15iqr, self.iqr_outliers = min(fenced), max(fenced), len(data) - len(fenced)
        self.stddev_outliers = sum(abs(each - self.mean) > self.stddev for each in data)
        self.outliers = f"{self.stddev_outliers};{self.iqr_outliers}"

    def as_dict(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.endswith("data")}


class Metadata:
    """The fixture's `stats`. Its items are the figures of its own `stats`, and its attributes."""

    def __init__(self, fixture: Fixture, samples: Sequence[float], iterations: int) -> None:
        self.stats, self.iterations = Stats(samples), iterations
        for name in "name", "fullname", "group", "param", "params", "extra_info", "has_error":
            setattr(self, name, getattr(fixture, name))

    def __getitem__(self, key: str) -> Any:
        return {**vars(self), **vars(self.stats)}[key]

    def get(self, key: str, default: Any = None) -> Any:
        return {**vars(self), **vars(self.stats)}.get(key, default)

    def as_dict(self, **options: Any) -> dict[str, Any]:
        return {**vars(self), "stats": self.stats.as_dict()}


class Fixture:
    """Describes the call as an asv benchmark, and has `measure` take it from there."""

    enabled, disabled, skipped, has_error = True, False, False, False

    def __init__(self, test: Any, measure: Callable[[Any], None]) -> None:
        mark, callspec = test.get_closest_marker("benchmark"), getattr(test, "callspec", None)
        options = mark.kwargs if mark else {}
        self.name, self.fullname = test.name, test.nodeid
        self.param: str | None = callspec.id if callspec else None
        self.params: dict[str, Any] | None = callspec.params if callspec else None
        self.stats: Metadata | None = None
        self.group = options.get("group")
        self.extra_info: dict[str, Any] = {}
        self._timer, self._measure, self._used = options.get("timer"), measure, False

    def __call__(self, function_to_benchmark: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        call = functools.partial(function_to_benchmark, *args, **kwargs)
        self._time(call)
        return call() if lazy.is_loop_running() else lazy.awaited(call())  # An `async def` test awaits it itself.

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
            made = lazy.awaited(setup()) if setup else None
            if made:
                args, kwargs = made

        async def keep(coroutine: Any) -> Any:
            nonlocal result
            result = await coroutine
            return result

        def call() -> Any:
            nonlocal result
            result = target(*args, **kwargs)
            return keep(result) if type(result) is CoroutineType else result

        def after() -> None:
            if teardown:
                lazy.awaited(teardown(*args, **kwargs))

        for _ in range(warmup_rounds):
            before()
            for _ in range(iterations):
                lazy.finished(call())
            after()
        self._time(call, setup=setup and before, teardown=after, repeat=rounds, number=iterations, warmup_time=0)
        if isinstance(result, Iterator):  # The timing has used it up, and the test may want its items.
            before()
            call()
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
        benchmark = TimeBenchmark(self.name, call, [SimpleNamespace(timer=self._timer, **attributes)])
        self._measure(benchmark)
        if getattr(benchmark, "samples", None):
            self.stats = Metadata(self, benchmark.samples, attributes.get("number", 1))
