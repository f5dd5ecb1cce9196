"""Holds contests in worker processes, in this interpreter's environment."""

import dataclasses
import itertools
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from pixtrack.errors import TrackerError, last_lines
from pixtrack.model.case import plain
from pixtrack.model.standings import Standing, entries_of
from pixtrack.paired.process import STEADY_ALLOCATOR

WORKER = Path(__file__).parents[1] / "workers" / "contest_runner.py"
THE_PROCESS = "the process"  # fails in place of a contender when it crashes or hangs

Contest = dict[str, Any]  # as the worker describes it


def find(folder: Path) -> list[Contest]:
    return list(_replies([folder], {}))


def label(contest: Contest) -> str:
    """What --bench is matched against, as in asv."""
    return f"{contest['name']}({', '.join(contest['params'].values())})"


def blank_standing(contest: Contest, threads: int) -> Standing:
    params = {name: plain(value) for name, value in contest["params"].items()}
    described = {key: contest[key] for key in ("version", "summary", "study", "units")}
    return Standing(contest["name"], params, plain(next(iter(contest["contenders"]))), [], {}, threads, **described)


def standing(contest: Contest, threads: int, processes: Sequence[Mapping[str, Any]]) -> Standing:
    entries, failures = entries_of([{plain(who): entry for who, entry in run.items()} for run in processes])
    return dataclasses.replace(blank_standing(contest, threads), entries=entries, failures=failures)


def hold(folder: Path, contests: Sequence[Contest], threads: int) -> Iterator[dict[str, Any]]:
    """Yields the results of each. A study has a process to itself, and a crash costs only its own contest."""
    for (_, is_steady), group in itertools.groupby(contests, lambda each: (each["study"], each["steady_allocator"])):
        environ = dict.fromkeys(["PIXTRACK_THREADS", "OMP_NUM_THREADS"], str(threads))
        environ |= STEADY_ALLOCATOR if is_steady else {}
        pending = list(group)
        while pending:
            with tempfile.NamedTemporaryFile("w", suffix=".json") as agenda:
                json.dump(pending, agenda)
                agenda.flush()
                try:
                    for reply in _replies([folder, Path(agenda.name)], environ):
                        del pending[0]
                        yield reply
                except TrackerError as error:
                    if pending:
                        del pending[0]
                        yield {THE_PROCESS: {"failure": str(error)}}


def _replies(arguments: list[Path], environ: Mapping[str, str]) -> Iterator[Any]:
    command: list[str | Path] = [sys.executable, "-P", WORKER, *arguments]
    with (
        tempfile.TemporaryFile("w+", errors="replace") as output,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=output, env={**os.environ, **environ}) as worker,
    ):
        try:
            yield from map(json.loads, worker.stdout or ())
            status = worker.wait()
        finally:
            worker.kill()
        if status or len(arguments) > 1:  # with an agenda, stopping early is a failure whatever the status
            output.seek(0)
            raise TrackerError(f"the benchmarks stopped with status {status}:\n{last_lines(output.read())}")
