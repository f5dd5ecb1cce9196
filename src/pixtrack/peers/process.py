"""Starts workers/contest_runner.py in this interpreter's environment, and reads its replies."""

import contextlib
import dataclasses
import itertools
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Generator, Mapping, Sequence
from pathlib import Path
from typing import Any

from pixtrack.errors import TrackerError, last_lines
from pixtrack.paired.output import OutputTail
from pixtrack.peers.contest import Contest, Timings

WORKER = Path(__file__).parents[1] / "workers" / "contest_runner.py"
THE_PROCESS = "the process"  # fails in place of a contender when it crashes or hangs
# Contenders share one process, where the pages that one hands back would be charged to the next. This keeps them.
STEADY_ALLOCATOR = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**40)}


def find_contests(folder: Path) -> list[Contest]:
    return [Contest(**reply) for reply in _replies([folder], {})]


def run_contests(folder: Path, contests: Sequence[Contest], threads: int) -> Generator[Timings, None, None]:
    """Yields the timings of each. A study has a process to itself, and a crash costs only its own contest."""
    for (_, is_steady), group in itertools.groupby(contests, lambda each: (each.study, each.steady_allocator)):
        environ = dict.fromkeys(["PIXTRACK_THREADS", "OMP_NUM_THREADS"], str(threads))
        environ |= STEADY_ALLOCATOR if is_steady else {}
        pending = list(group)
        while pending:
            with tempfile.NamedTemporaryFile("w", suffix=".json") as agenda:
                json.dump(list(map(dataclasses.asdict, pending)), agenda)
                agenda.flush()
                try:
                    with contextlib.closing(_replies([folder, Path(agenda.name)], environ)) as replies:
                        for reply in replies:
                            del pending[0]
                            yield reply
                except TrackerError as error:
                    if pending:
                        del pending[0]
                        yield {THE_PROCESS: {"failure": str(error)}}


def _replies(arguments: list[Path], environ: Mapping[str, str]) -> Generator[Any, None, None]:
    command: list[str | Path] = [sys.executable, "-P", WORKER, *arguments]
    with OutputTail() as output:
        variables = {**os.environ, **environ}
        worker = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=output.descriptor, env=variables)
    with worker:
        try:
            yield from map(json.loads, worker.stdout or ())
            status = worker.wait()
        finally:
            worker.kill()
        if status or len(arguments) > 1:  # with an agenda, stopping early is a failure whatever the status
            raise TrackerError(f"the benchmarks stopped with status {status}:\n{last_lines(output.take())}")
