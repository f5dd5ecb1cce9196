"""Samples the threads that have Python frames with py-spy. On Linux it adds the native frames between them."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import NamedTuple

from pixtrack.explain.samples import Frame, ProfilerError, Stack, tool_environment


class Mode(NamedTuple):
    rate: int  # samples a second
    native: bool  # For native frames the process stands still, some 0.3 ms each time.


USUAL, SPARSE, NONBLOCKING = Mode(500, native=True), Mode(100, native=True), Mode(1000, native=False)

_STOP_SECONDS = 30


class PySpy:
    """Attaches in the background: `wait` before the calls to be sampled, and `close` in any case."""

    def __init__(self, pid: int, output: Path, mode: Mode) -> None:
        # An environment that was not activated has its scripts off the path.
        search = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
        if not (program := shutil.which("py-spy", path=search)):
            raise ProfilerError("it is not installed")
        self._output = output
        command = [program, "record", f"--pid={pid}", f"--rate={mode.rate}", "--idle", "--full-filenames"]
        command += [
            "--format=speedscope",
            f"--output={output}",
            "--native" if mode.native and sys.platform == "linux" else "--nonblocking",
        ]
        self._process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=tool_environment(),
            errors="replace",
        )

    def wait(self) -> None:
        assert self._process.stdout
        said = []
        for line in self._process.stdout:
            if "Sampling process" in line:
                return
            said.append(line)
        raise _error("".join(said))

    def stop(self) -> dict[int, list[Stack]]:
        """The stacks of each thread in the order of time, by its ID."""
        self._process.send_signal(signal.SIGINT)
        try:
            said = self._process.communicate(timeout=_STOP_SECONDS)[0]
        except subprocess.TimeoutExpired:
            raise ProfilerError("it did not stop") from None
        if self._process.returncode:
            raise _error(said)
        return parse(self._output.read_bytes())

    def close(self) -> None:
        with self._process:
            self._process.kill()


def parse(speedscope: bytes) -> dict[int, list[Stack]]:
    document = json.loads(speedscope)
    frames = [Frame(each["name"], each["file"], each["line"] or None) for each in document["shared"]["frames"]]
    threads: dict[int, list[Stack]] = {}
    for profile in document["profiles"]:
        # A thread whose ID py-spy could not find has the address of its pthread.
        found = re.search(r"Thread (0x[0-9A-Fa-f]+|\d+)", profile["name"])
        stacks = threads.setdefault(int(found[1], 0) if found else 0, [])
        stacks.extend(tuple(frames[index] for index in sample) for sample in profile["samples"])
    return threads


def _error(output: str) -> ProfilerError:
    return ProfilerError(output.strip().partition("\n")[0].removeprefix("Error: ").rstrip(".") or "it ended early")
