"""Times the contenders of each contest in turns, in this one process.

A contest is one case of a `time_` benchmark whose last parameter is named "contender".
Usage: peers.py BENCHMARK_DIR [REGEX...]. Prints one JSON line for the list of contests, then one for each.
"""

import gc
import itertools
import json
import math
import os
import random
import re
import statistics
import sys
import time
import traceback
from collections.abc import Iterator
from typing import Any

from asv_runner._aux import update_sys_path
from asv_runner.discovery import disc_benchmarks, get_benchmark_from_name

TURN_SECONDS = 0.004
CONTEST_SECONDS = 0.5
FEWEST_ROUNDS = 5


def find_contests(root: str, patterns: list[str]) -> Iterator[dict[str, Any]]:
    update_sys_path(root)
    for benchmark in disc_benchmarks(root):
        if benchmark.type != "time" or benchmark.param_names[-1:] != ["contender"]:
            continue
        *axes, contenders = benchmark.params
        for number, case in enumerate(itertools.product(*axes)):
            if not patterns or any(re.search(p, f"{benchmark.name}({', '.join(case)})") for p in patterns):
                yield {
                    "name": benchmark.name,
                    "params": dict(zip(benchmark.param_names, case, strict=False)),
                    "contenders": dict(zip(contenders, itertools.count(number * len(contenders)))),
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


def tracked_error(benchmark: Any) -> float | None:
    track_error = getattr(getattr(benchmark.func, "__self__", None), "track_error", None)
    error = float(track_error(*benchmark._build_params())) if track_error else math.nan
    return None if math.isnan(error) else error


def hold_contest(root: str, contest: dict[str, Any]) -> dict[str, Any]:
    """For each contender that is not skipped: its error and its time in each round, or its failure."""
    entries: dict[str, Any] = {}
    ready = {}
    for contender, index in contest["contenders"].items():
        try:
            benchmark = get_benchmark_from_name(root, f"{contest['name']}-{index}")
            if not benchmark.do_setup():
                take_turn(benchmark)
                entries[contender] = {"error": tracked_error(benchmark), "times": []}
                ready[contender] = benchmark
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


def main(root: str, *patterns: str) -> None:
    # Whatever the benchmarks print goes to standard error, clear of the replies.
    replies = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    contests = list(find_contests(root, list(patterns)))
    print(json.dumps(contests), file=replies)
    for contest in contests:
        print(json.dumps(hold_contest(root, contest)), file=replies)


if __name__ == "__main__":
    main(*sys.argv[1:])
