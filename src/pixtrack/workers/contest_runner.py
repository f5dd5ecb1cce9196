"""Times the contenders of each contest in turns, in this one process.

A contest is one case of a `time_` benchmark whose last parameter is named "contender".

    contest_runner.py BENCHMARK_DIR         prints a JSON line for each contest
    contest_runner.py BENCHMARK_DIR FILE    runs those that FILE lists, and prints a JSON line with the results of each
"""

import faulthandler
import gc
import inspect
import itertools
import json
import math
import os
import random
import statistics
import sys
import time
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from asv_runner._aux import update_sys_path
from asv_runner.benchmarks.mark import SkipNotImplemented
from asv_runner.discovery import disc_benchmarks, get_benchmark_from_name

# A thread pool spins for some milliseconds after its last job, on the CPU that the next contender needs.
TURN_SECONDS = 0.004 if os.environ.get("PIXTRACK_THREADS", "1") == "1" else 0.025
CONTEST_SECONDS = 0.5
FEWEST_ROUNDS = 5
USUAL_TIMEOUT = 180


def owner_of(benchmark: Any) -> Any:
    return getattr(benchmark.func, "__self__", benchmark.func)


def trackers(owner: Any) -> dict[str, Any]:
    return {name.removeprefix("track_"): getattr(owner, name) for name in dir(owner) if name.startswith("track_")}


def find_contests(root: str) -> Iterator[dict[str, Any]]:
    update_sys_path(root)
    for benchmark in disc_benchmarks(root):
        if benchmark.type != "time" or benchmark.param_names[-1:] != ["contender"]:
            continue
        owner = owner_of(benchmark)
        *axes, contenders = benchmark.params
        study = inspect.getdoc(sys.modules[owner.__module__]) or owner.__module__
        for number, case in enumerate(itertools.product(*axes)):
            yield {
                "name": benchmark.name,
                "version": benchmark.version,
                "params": dict(zip(benchmark.param_names, case, strict=False)),
                "contenders": dict(zip(contenders, itertools.count(number * len(contenders)))),
                "summary": inspect.cleandoc(owner.__doc__ or ""),
                "study": study if getattr(owner, "study", False) else None,
                "units": {name: getattr(track, "unit", "") for name, track in trackers(owner).items()},
                "steady_allocator": getattr(owner, "steady_allocator", True),
                "timeout": benchmark.timeout or USUAL_TIMEOUT,
            }


def take_turn(benchmark: Any) -> float:
    """The median time of a call. As in asv, setup runs before each. The first call only warms the caches."""
    params = benchmark._build_params()
    times: list[float] = []
    end = time.perf_counter() + TURN_SECONDS
    while len(times) < 2 or time.perf_counter() < end:
        benchmark.redo_setup()
        start = time.perf_counter()
        benchmark.func(*params)
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def try_contender(benchmark: Any) -> dict[str, Any]:
    """Tries a contender once, and reads its `track_` values."""
    take_turn(benchmark)
    owner, tracked = owner_of(benchmark), {}
    for name, track in trackers(owner).items():
        benchmark.redo_setup()
        tracked[name] = float(track(*benchmark._build_params()))
    return {
        "times": [],
        "tracked": {name: value for name, value in tracked.items() if not math.isnan(value)},
        "libraries": list(getattr(owner, "libraries", [])),
        "note": getattr(owner, "note", ""),
    }


def run_contest(root: str, contest: dict[str, Any]) -> dict[str, Any]:
    """For each contender that is not skipped: its time in each round, or its failure."""
    entries: dict[str, Any] = {}
    ready = {}
    for contender, index in contest["contenders"].items():
        try:
            benchmark = get_benchmark_from_name(root, f"{contest['name']}-{index}")
            if not benchmark.do_setup():
                entries[contender] = try_contender(benchmark)
                ready[contender] = benchmark
        except SkipNotImplemented:
            continue
        except Exception:
            entries[contender] = {"failure": traceback.format_exc()}
    order = list(ready)
    gc.collect()
    gc.disable()
    end, rounds = time.perf_counter() + CONTEST_SECONDS, 0
    while order and (rounds < FEWEST_ROUNDS or time.perf_counter() < end):
        random.Random(rounds).shuffle(order)
        for contender in order:
            entries[contender]["times"].append(take_turn(ready[contender]))
        rounds += 1
    gc.enable()
    for benchmark in ready.values():
        benchmark.do_teardown()
    return entries


def main(root: str, agenda: str | None = None) -> None:
    # Whatever the benchmarks print goes to standard error, clear of the replies.
    replies = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    faulthandler.enable()
    if agenda is None:
        for contest in find_contests(root):
            print(json.dumps(contest), file=replies)
        return
    for contest in json.loads(Path(agenda).read_bytes()):
        faulthandler.dump_traceback_later(contest["timeout"], exit=True)
        print(json.dumps(run_contest(root, contest)), file=replies)


if __name__ == "__main__":
    main(*sys.argv[1:])
