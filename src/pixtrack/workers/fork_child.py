"""What a freshly forked child of fork_server.py does. Each action returns its last reply."""

from __future__ import annotations

import contextlib
import functools
import gc
import math
import os
import pickle
import resource
import shutil
import statistics
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pixtrack.workers import case_keys, fork_profiling, heap, lazy
    from pixtrack.workers.fork_server import Channel
else:
    import case_keys
    import fork_profiling
    import heap
    import lazy

WARM_UP_SECONDS = 0.002
BATCH_SECONDS = 0.0001  # Many hundred times the cost of reading the clock.
LONG_CALL_SECONDS = 0.02
RETRIES, RETRIED_SECONDS = 3, 0.005  # A longer batch would be interrupted every time.
THREADED_SHARE = 0.05
REHEARSALS = 9  # Python specialises a function on its eighth call.
CACHE = "cache.pickle"


@functools.lru_cache(maxsize=None)
def rehearse() -> None:
    """For the server: fills the caches and the heap's holes once, which saves each child a tenth of its overhead."""
    from asv_runner.benchmarks.time import TimeBenchmark

    with _without_source():
        for _ in range(REHEARSALS):
            _Clock(_finishing(TimeBenchmark("rehearsal", _preemptions, []))).turn(2, 0)
    heap.fill_holes()


def discover(root: str, request: dict[str, Any], channel: Channel) -> dict[str, Any]:
    """Each benchmark as asv describes it, the keys to fall back on for its parameters, and why any is left out.

    A "lenient" request passes over the modules that cannot be imported. The files "left_out" are not imported.
    """
    from asv_runner import discovery

    described, positions, skipped = {}, {}, {}
    get_benchmark, disc_modules = discovery._get_benchmark, discovery.disc_modules

    def get_or_note(name: str, module: Any, owner: Any, function: Any) -> Any:
        if getattr(function, "skip_benchmark", False):
            path = [*module.__name__.split(".")[1:], *([owner.__name__] if owner else []), name]
            skipped[getattr(function, "benchmark_name", ".".join(path))] = "it is marked with skip_benchmark"
        return get_benchmark(name, module, owner, function)

    def modules_unless_left_out(name: str, ignore_import_errors: bool = False) -> Any:
        file = Path(root, *name.split(".")[1:]).with_suffix(".py")
        return () if str(file) in request["left_out"] else disc_modules(name, ignore_import_errors)

    discovery._get_benchmark, discovery.disc_modules = get_or_note, modules_unless_left_out
    for benchmark in discovery.disc_benchmarks(root, request["lenient"]):  # A name that comes twice is one benchmark.
        public = {key: value for key, value in vars(benchmark).items() if not key.startswith("_")}
        public.pop("higher_is_better", None)
        described[benchmark.name] = {
            "type": "track",
            "unit": "unit",
            **{key: value for key, value in public.items() if isinstance(value, (str, int, float, list, dict))},
            **case_keys.direction(benchmark),
            "version": case_keys.version(benchmark),
            "params": list(map(case_keys.by_repr, benchmark._params)),
        }
        positions[benchmark.name] = list(map(case_keys.by_position, benchmark._params))
    return {"benchmarks": described, "positions": positions, "skipped": skipped}


def list_packages(root: str, request: dict[str, Any], channel: Channel) -> dict[str, Any]:
    from asv_runner.benchmarks import distributions  # A backport on Python 3.7.

    # Where a package is on the path twice, the first is the one that gets imported.
    found = {each.metadata["Name"]: each.version for each in reversed(list(distributions()))}
    return {"packages": {"Python": sys.version.split()[0], **{name: found[name] for name in found if name}}}


def fill_cache(root: str, request: dict[str, Any], channel: Channel) -> dict[str, Any]:
    folder = Path(request["folder"])
    shutil.rmtree(folder)  # An attempt that failed may have left some of its files.
    folder.mkdir()
    os.chdir(folder)
    try:
        benchmark = _find(root, request, channel)
        benchmark._setups = list(filter(benchmark._is_parameter_free_setup, benchmark._setups))
        (folder / CACHE).write_bytes(pickle.dumps(lazy.awaited(_finishing(benchmark).do_setup_cache())))
    except NotImplementedError as error:
        return {"skipped": _reason(error)}
    return {}


def run(root: str, request: dict[str, Any], channel: Channel) -> dict[str, Any]:
    """A "timed" case takes turns. Any other is run by asv_runner, and gives one value."""
    from asv_runner.benchmarks.mark import SkipNotImplemented

    _link_files(Path(request["folder"]), Path.cwd())
    benchmark = _finishing(_find(root, request, channel))
    if benchmark.setup_cache_key is not None:
        benchmark.set_cache(pickle.loads(Path(request["folder"], CACHE).read_bytes()))
    if request["timed"]:
        if not _can_take_turns(benchmark):
            return {"error": "it cannot take turns"}
        heap.lay_out(request["seed"])
    else:
        gc.unfreeze()  # A benchmark may count the objects.
    skipped = benchmark.do_setup()
    try:
        if skipped:
            return {"skipped": benchmark.skip_reason}
        if request["timed"]:
            _take_turns(benchmark, channel)
            return {}
        if request.get("traced") and _can_take_turns(benchmark):
            benchmark.samples.append(sys.modules["fork_tracing"].call_often(benchmark))
            return {}
        benchmark.samples.append(_number(benchmark.do_run(), benchmark.name))
        return {"value": benchmark.samples[-1]}
    except SkipNotImplemented as error:
        return {"skipped": _reason(error)}
    finally:
        benchmark.do_teardown()


ACTIONS = {"discover": discover, "list_packages": list_packages, "fill_cache": fill_cache, "run": run}


@contextlib.contextmanager
def _without_source() -> Iterator[None]:
    """Only the version needs a benchmark's source, and parsing it would be a sixth of a pair's cost."""
    from asv_runner.benchmarks import _base

    original, _base.get_source_code = _base.get_source_code, lambda functions: ""
    try:
        yield
    finally:
        _base.get_source_code = original


def _find(root: str, request: dict[str, Any], channel: Channel) -> Any:
    from asv_runner.discovery import get_benchmark_from_name

    with _without_source():
        benchmark = request.get("benchmark") or get_benchmark_from_name(root, request["name"])
    case_keys.choose(benchmark, request["params"])
    channel.say(loaded=True)
    return benchmark


def _reason(error: NotImplementedError) -> str:
    return str(error) or f"it raised {type(error).__name__}"


def _finishing(benchmark: Any) -> Any:
    """Has the benchmark await its hooks and finish a lazy result. It also keeps its `samples` and its `skip_reason`."""
    from asv_runner.benchmarks.time import TimeBenchmark

    def hook(function: Any, *params: Any) -> None:
        try:
            lazy.awaited(function(*params))
        except NotImplementedError as error:
            benchmark.skip_reason = _reason(error)
            raise

    def timer(*params: Any) -> lazy.Timer:
        call = (lambda: benchmark.func(*params)) if params else benchmark.func  # asv's own drops the result.
        return lazy.Timer(call, benchmark.redo_setup, benchmark.timer)

    def interleaved_timer(*params: Any) -> Any:
        each = timer(*params)
        return SimpleNamespace(timeit=lambda number: sum(each.timeit(1) for _ in range(number)))

    benchmark.samples, benchmark.skip_reason = [], "its parameters are marked to be skipped"
    benchmark._setups = [functools.partial(hook, each) for each in benchmark._setups]
    benchmark._teardowns = [functools.partial(hook, each) for each in benchmark._teardowns]
    if getattr(type(benchmark), "_get_timer", None) is TimeBenchmark._get_timer:
        benchmark._get_timer, benchmark._get_interleaved_timer = timer, interleaved_timer
    else:
        function, finish = benchmark.func, lazy.finished if benchmark.type == "peakmemory" else lazy.awaited
        benchmark.func = functools.wraps(function)(lambda *args, **kwargs: finish(function(*args, **kwargs)))
    return benchmark


def _link_files(source: Path, target: Path) -> None:
    """What `setup_cache` made is there for every process, and what a process adds is gone for the next."""
    for entry in source.iterdir():
        if entry.is_dir() and not entry.is_symlink():
            (target / entry.name).mkdir(exist_ok=True)
            _link_files(entry, target / entry.name)
        else:
            os.link(entry, target / entry.name, follow_symlinks=False)


def _can_take_turns(benchmark: Any) -> bool:
    """Not if it asks for the time of a process's first call, or is of a plugin's type with its own way to run."""
    from asv_runner.benchmarks.time import TimeBenchmark

    most_samples = benchmark.repeat[1] if isinstance(benchmark.repeat, (tuple, list)) else benchmark.repeat
    is_cold = most_samples == 1 and benchmark.warmup_time == 0 and bool(benchmark.number or benchmark._setups)
    return type(benchmark).run is TimeBenchmark.run and not is_cold


def _number(result: Any, name: str) -> float:
    if isinstance(result, dict) and "number" in result and result.get("samples"):
        result = statistics.median(result["samples"])
    if not hasattr(result, "__float__"):
        raise TypeError(f'{name} must return a number, or its "samples" and their "number", got {result!r}')
    return float(result)


def _other_threads_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    # An interrupt between the two readings makes their difference too small.
    return max(time.process_time() - time.thread_time() for _ in range(3)) + children.ru_utime + children.ru_stime


class _Clock:
    """Times calls as asv does: setup runs again, untimed, before each. Without a setup, short calls are batched."""

    def __init__(self, benchmark: Any) -> None:
        self._timer = benchmark._get_timer(*benchmark._build_params())
        has_setup = benchmark._setups and benchmark._setup_isolates_timed_calls
        self._grows = not has_setup and not benchmark.number
        self._number = 1 if has_setup else benchmark.number or 1

    def warm_up(self, seconds: float) -> float:
        """Returns about how long a batch takes, its setup included."""
        self._timer.timeit(self._number)
        end = time.perf_counter() + seconds
        costs: list[float] = []
        # One batch may have been interrupted, so a short one is tried several times.
        while time.perf_counter() < end or not costs or (len(costs) < 3 and sum(costs) < LONG_CALL_SECONDS):
            start = time.perf_counter()
            self._timer.timeit(self._number)
            costs.append(time.perf_counter() - start)
            if self._grows and costs[-1] < BATCH_SECONDS:
                self._number *= 2
                costs.clear()
        return min(costs)

    def turn(self, batches: int, retries: int) -> dict[str, float]:
        """The time of a typical call, and the mean.

        A batch during which another program had the CPU counts for neither. The first refills the caches, so it
        counts only for the mean.
        """
        times: list[float] = []
        undisturbed: list[float] = []
        while len(times) < batches or (not undisturbed and len(times) < batches + retries):
            before = _preemptions()
            times.append(self._timer.timeit(self._number) / self._number)
            if _preemptions() == before:
                undisturbed.append(times[-1])
        counted = undisturbed or [min(times)]
        return {"median": statistics.median(counted[1:] or counted), "mean": math.fsum(counted) / len(counted)}

    def answer(self, profile: str, **arguments: Any) -> dict[str, Any]:
        """A profiler's request."""
        return fork_profiling.REQUESTS[profile](self._timer, self._number, **arguments)


def _preemptions() -> int:
    return resource.getrusage(getattr(resource, "RUSAGE_THREAD", resource.RUSAGE_SELF)).ru_nivcsw


def _take_turns(benchmark: Any, channel: Channel) -> None:
    clock = _Clock(benchmark)
    default = 1.0 if sys.implementation.name != "cpython" else WARM_UP_SECONDS
    others, start = _other_threads_seconds(), time.perf_counter()
    cost = clock.warm_up(benchmark.warmup_time if benchmark.warmup_time >= 0 else default)
    threaded = _other_threads_seconds() - others > THREADED_SHARE * (time.perf_counter() - start)
    request = channel.ask(cost=cost, threaded=threaded, threads=thread_count())
    if request.get("cpu") is not None:
        os.sched_setaffinity(0, {request["cpu"]})  # This thread only.
    while "batches" in request:
        turn = clock.turn(request["batches"], RETRIES if cost < RETRIED_SECONDS else 0)
        benchmark.samples.append(turn["median"])
        request = channel.ask(**turn)
    while "profile" in request:
        request = channel.ask(**clock.answer(**request))


def thread_count() -> int | None:
    with contextlib.suppress(OSError):
        return len(list(Path("/proc/self/task").iterdir()))
    return None
