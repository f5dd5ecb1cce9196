"""Samples the native code of every thread with perf, on a software clock: no hardware counter is needed."""

import functools
import os
import re
import shutil
import signal
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from pixtrack.explain.samples import ProfilerError, tool_environment

PERIOD_SECONDS = 0.000499  # No round number, which a benchmark's own period might divide.
_DEPTH = 10  # Unwinding is most of the time that reading takes.

_HEADER = re.compile(r"\s*(\d+)/(\d+)\s+([\d.]+):")
_FRAME = re.compile(r"\s+([0-9a-f]+) (.*?) \(([/\[].*)\)")


class Address(NamedTuple):
    library: str
    offset: int  # in the library's file
    symbol: str


class Sample(NamedTuple):
    pid: int
    thread: int
    time: float  # on the monotonic clock
    stack: tuple[Address, ...]  # the outermost call first


class Region(NamedTuple):
    """Code of a library in a process's memory."""

    library: str
    addresses: range
    offset: int  # of the first, in the library's file


def regions_of(pid: int) -> list[Region]:
    regions = []
    for line in os.fsdecode(Path(f"/proc/{pid}/maps").read_bytes()).splitlines():
        addresses, permissions, offset, _, _, *name = line.split(maxsplit=5)
        if name and "x" in permissions:
            start, stop = (int(each, 16) for each in addresses.split("-"))
            regions.append(Region(name[0], range(start, stop), int(offset, 16)))
    return regions


class Perf:
    """Attaches in the background: `wait` before the calls to be sampled, and `close` in any case."""

    def __init__(self, pids: Sequence[int], output: Path) -> None:
        if not shutil.which("perf"):
            raise ProfilerError("it is not installed")
        self._pids, self._output = pids, output
        output.unlink(missing_ok=True)  # perf would keep the old one beside it.
        command = ["perf", "record", "--event=cpu-clock", f"--count={round(PERIOD_SECONDS * 1e9)}"]
        # Unwinding by DWARF works without frame pointers. The build IDs and BPF events would take a second to collect.
        command += ["--clockid=monotonic", "--call-graph=dwarf", "--user-callchains", "--no-buildid"]
        command += ["--no-buildid-cache", "--no-bpf-event", "--delay=-1", "--control=fd:0,1"]
        command += [f"--pid={','.join(map(str, pids))}", f"--output={output}"]
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0, env=tool_environment()
        )

    def wait(self) -> None:
        assert self._process.stdin and self._process.stdout
        try:
            self._process.stdin.write(b"enable\n")
            if self._process.stdout.readline() == b"ack\n":
                return
        except BrokenPipeError:
            pass
        self._process.kill()
        raise _error(self._process.communicate()[1].decode(errors="replace"))

    def stop(self) -> list[Sample]:
        self._process.send_signal(signal.SIGINT)
        self._process.wait()  # With its control pipe open: closing that makes perf 6.1 lose its data.
        command = ["perf", "script", f"--input={self._output}", "--fields=pid,tid,time,ip,sym,dso", "--no-inline"]
        done = subprocess.run(
            [*command, f"--max-stack={_DEPTH}"], capture_output=True, errors="surrogateescape", env=tool_environment()
        )
        if done.returncode:
            raise _error(done.stderr)
        return list(parse(done.stdout, {pid: regions_of(pid) for pid in self._pids}))

    def close(self) -> None:
        with self._process:
            self._process.kill()


def parse(script: str, regions: Mapping[int, Sequence[Region]]) -> Iterator[Sample]:
    """`regions` are by process. perf 6.1 prints offsets into a library's file, and 6.12 addresses in memory."""

    @functools.cache
    def offset(pid: int, library: str, printed: int) -> int:
        holding = (each for each in regions.get(pid, ()) if each.library == library and printed in each.addresses)
        return next((printed - each.addresses.start + each.offset for each in holding), printed)

    for record in script.split("\n\n"):
        first, *lines = record.strip("\n").split("\n")
        if header := _HEADER.match(first):
            frames = filter(None, map(_FRAME.fullmatch, reversed(lines)))
            pid = int(header[1])
            stack = tuple(Address(frame[3], offset(pid, frame[3], int(frame[1], 16)), frame[2]) for frame in frames)
            yield Sample(pid, int(header[2]), float(header[3]), stack)


def _error(output: str) -> ProfilerError:
    if "perf_event_paranoid" in output:
        return ProfilerError("it needs `sysctl kernel.perf_event_paranoid=2`, and in a container CAP_PERFMON")
    lines = [line for line in output.splitlines() if line.strip() not in ("", "Error:", "Events disabled")]
    return ProfilerError(lines[0].strip().rstrip(".") if lines else "it ended early")
