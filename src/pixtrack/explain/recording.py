"""Profiles a pair of processes while they take turns, so that a change in the machine's speed reaches both."""

import bisect
import contextlib
import os
import re
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pixtrack.explain import perf, py_spy
from pixtrack.explain.line_tables import LineTables
from pixtrack.explain.locating import Locator
from pixtrack.explain.samples import Frame, ProfilerError, Samples, Stack, clumping
from pixtrack.paired.engine import Running
from pixtrack.workers.fork_profiling import SIGNAL_SECONDS

_TURN_SECONDS = 0.02
_MOST_OVERHEAD = 3  # times the usual time of a call
_LEAST_YIELD = 0.7  # of the samples asked for
_MOSTLY = 0.8
_TIMED_LINES = 5, 6  # of timeit's template: its loop, and the call
_HARNESS = re.compile("/(asv_runner|pixtrack/workers)/")


class SideFailedError(Exception):
    """The benchmark raised, crashed or hung."""


def ask(process: Running, request: str, **arguments: Any) -> dict[str, Any]:
    process.send(profile=request, **arguments)
    if not (reply := process.receive()):
        problem = process.readings.problem
        raise SideFailedError(problem.text.strip().rpartition("\n")[2] if problem else "")
    return reply


def allow_profilers(process: Running) -> int:
    """Returns the ID of the process."""
    return int(ask(process, "allow", tracer=os.getpid())["pid"])


def elapsed_per_call(process: Running) -> float:
    reply = ask(process, "repeat", seconds=0, sample=False)
    return _elapsed(reply["edges"]) / int(reply["calls"])


def _elapsed(edges: list[float]) -> float:
    return sum(edges[1::2]) - sum(edges[::2])


@dataclass
class _Recording:
    pid: int
    samples: Samples = field(default_factory=Samples)
    edges: list[float] = field(default_factory=list)
    python_threads: set[int] = field(default_factory=set)


class Profiler:
    """A tool that has failed is not tried again, and `failures` says why. `used` names those that gave samples."""

    def __init__(self, locators: Mapping[str, Locator], scratch: Path) -> None:
        self._locators, self._scratch = locators, scratch
        self._line_tables = {side: LineTables(locator.owns) for side, locator in locators.items()}
        self.failures: dict[str, str] = {}
        self.used: dict[str, None] = {}
        self._mode, self._threaded, self._native_share = py_spy.USUAL, False, 0.0
        self._needs_perf: bool | None = None  # It takes a second for each pair.

    def record(self, processes: Mapping[str, Running], seconds: float) -> dict[str, Samples]:
        """Each side's samples, over `seconds` for both."""
        sides = {side: _Recording(allow_profilers(process)) for side, process in processes.items()}
        self._threaded = any(process.readings.threads > 1 for process in processes.values())
        with contextlib.ExitStack() as stack:
            spies, native = self._attach(stack, sides)
            end = time.monotonic() + seconds
            waited = {side: _waited(recording.pid) for side, recording in sides.items()}
            while time.monotonic() < end:
                for side, process in processes.items():
                    _take_turn(process, sides[side], by_signal=not spies)
            for side, recording in sides.items():
                recording.samples.waited = _waited(recording.pid) - waited[side]
            try:
                for side, spy in spies.items():
                    _add_python_threads(sides[side], spy.stop())
                self.used["py-spy" if spies else "signal"] = None
            except ProfilerError as error:
                self.failures["py-spy"] = str(error)
                return {side: Samples() for side in sides}
            if native:
                with self._trying("perf"):
                    self._add_native(sides, native.stop())
        return {side: recording.samples for side, recording in sides.items()}

    def adapt(self, samples: Samples, usual_seconds: float) -> None:
        """With deep stacks, or no core to spare, py-spy falls behind, and holds the process up to catch up."""
        is_held_up = samples.seconds > _MOST_OVERHEAD * samples.calls * usual_seconds
        is_behind = samples.main.total() < _LEAST_YIELD * samples.seconds * self._mode.rate
        if self._needs_perf or self._threaded:
            # Where the time is nearly all native, perf does the work, and py-spy would only be in its way.
            mostly_native = self._native_share > _MOSTLY
            self._mode = py_spy.SPARSE if is_held_up or mostly_native else self._mode
        elif is_held_up or is_behind:
            self._mode = py_spy.NONBLOCKING

    def _attach(
        self, stack: contextlib.ExitStack, sides: Mapping[str, _Recording]
    ) -> tuple[dict[str, py_spy.PySpy], perf.Perf | None]:
        """They start side by side. perf is of no use without py-spy, which tells how much of the time is native."""
        spies, native = {}, None
        if "py-spy" not in self.failures:
            with self._trying("py-spy"):
                for side, recording in sides.items():
                    spies[side] = py_spy.PySpy(recording.pid, self._scratch / f"{side}.speedscope", self._mode)
                    stack.callback(spies[side].close)
        if self._needs_perf is None:
            self._needs_perf = any(self._has_native_code(side, sides[side].pid) for side in sides)
        if not self.failures and (self._threaded or self._needs_perf):
            with self._trying("perf"):
                native = perf.Perf([recording.pid for recording in sides.values()], self._scratch / "perf.data")
                stack.callback(native.close)
                native.wait()
        with self._trying("py-spy"):
            for spy in spies.values():
                spy.wait()
        return {} if "py-spy" in self.failures else spies, None if self.failures else native

    @contextlib.contextmanager
    def _trying(self, tool: str) -> Iterator[None]:
        try:
            yield
        except ProfilerError as error:
            self.failures[tool] = str(error)

    def _has_native_code(self, side: str, pid: int) -> bool:
        try:
            return any(self._locators[side].owns(region.library) for region in perf.regions_of(pid))
        except OSError:
            return True  # It may have, so the user is to hear that perf is missing.

    def _add_native(self, sides: Mapping[str, _Recording], found: list[perf.Sample]) -> None:
        in_project: list[bool] = []
        for side, recording in sides.items():
            timed = [s for s in found if s.pid == recording.pid and bisect.bisect(recording.edges, s.time) % 2]
            tables, samples = self._line_tables[side], recording.samples
            in_project += (any(self._locators[side].owns(each.library) for each in s.stack) for s in timed)
            tables.read(address for sample in timed for address in sample.stack)
            for sample in timed:
                others = samples.perf_others if sample.thread in recording.python_threads else samples.perf_native
                (samples.perf_main if sample.thread == recording.pid else others)[tables.stack(sample.stack)] += 1
        self._needs_perf, self._native_share = any(in_project), sum(in_project) / max(len(in_project), 1)
        self.used["perf"] = None


def _waited(pid: int) -> float:
    """The seconds that a process has spent in the queue for a CPU so far, where the system tells."""
    try:
        return int(Path(f"/proc/{pid}/schedstat").read_bytes().split()[1]) / 1e9
    except OSError:
        return 0


def _take_turn(process: Running, recording: _Recording, *, by_signal: bool) -> None:
    reply = ask(process, "repeat", seconds=_TURN_SECONDS, sample=by_signal)
    recording.samples.calls += reply["calls"]
    recording.samples.seconds += _elapsed(reply["edges"])
    recording.edges += reply["edges"]
    for frames, seconds in reply["stacks"]:
        if (stack := timed_part(tuple(Frame(*frame) for frame in frames))) is not None:
            recording.samples.main[stack] += round(seconds / SIGNAL_SECONDS)


def _add_python_threads(recording: _Recording, threads: Mapping[int, list[Stack]]) -> None:
    recording.python_threads, samples = set(threads), recording.samples
    for stacks in threads.values():
        if any(frame.file.endswith("fork_profiling.py") for stack in stacks for frame in stack):
            timed = [stack for stack in map(timed_part, stacks) if stack is not None]
            samples.main.update(timed)
            samples.clumping = clumping(timed, samples.calls)
        else:
            samples.others.update(stacks)


def timed_part(stack: Stack) -> Stack | None:
    """What timeit's loop has called. None during setup, or the other side's turn."""
    depth = next((depth for depth, frame in enumerate(stack) if frame.file == "<timeit-src>"), None)
    if depth is None or stack[depth].line not in _TIMED_LINES:
        return None
    if any(frame.name == "redo_setup" for frame in stack[depth:]):
        return None  # Where py-spy does not pause the process, the loop's line may be newer than the frames above it.
    return tuple(frame for frame in stack[depth + 1 :] if not _HARNESS.search(frame.file))
