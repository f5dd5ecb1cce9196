"""Starts, asks and ends the process of workers/fork_server.py."""

import contextlib
import json
import os
import select
import signal
import subprocess
import time
from pathlib import Path
from typing import Any

from pixtrack.asvlink.calls import runner_folder
from pixtrack.errors import TrackerError, last_lines
from pixtrack.model.side import Side
from pixtrack.paired.output import OutputTail

_SCRIPT = Path(__file__).parents[1] / "workers" / "fork_server.py"

OLDEST_PYTHON = 3, 7  # asv_runner's own limit
_IMPORT_SECONDS = 60.0


class WorkerError(Exception):
    """The benchmark crashed or hung, and the worker is of no more use."""


class HangError(WorkerError):
    """It ran past its timeout."""


class Worker:
    def __init__(self, side: Side, *, plain: bool = False) -> None:
        """A `plain` worker imports nothing ahead, so its child is like one of asv's."""
        self.side, self.plain = side, plain
        self._start()

    def _start(self) -> None:
        side = self.side
        self._preloaded = 0
        self._pending = b""
        self._server: int | None = None
        watched, self._lifeline = os.pipe()
        with OutputTail() as self._output, os.fdopen(watched):
            self._process = subprocess.Popen(
                [side.python, _SCRIPT, str(watched), side.suite, runner_folder(side.scratch)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._output.descriptor,
                bufsize=0,
                cwd=side.scratch,
                env=side.environ,
                pass_fds=[watched],
                process_group=0,
            )

    def begin(self, **request: Any) -> None:
        """Have a fresh child handle the request."""
        preload = [] if self.plain else list(self.side.imports)[self._preloaded :]
        self._preloaded += len(preload)
        if self._server is None:
            try:
                self._server = self._next_line(_IMPORT_SECONDS)["pid"]
            except WorkerError:
                _refuse_old_python(self.side)
                raise
        self._output.take()
        self._request, self._loading = request, True
        self.send(preload=preload, forkserver=self.side.launch_method == "forkserver", **request)

    def send(self, **request: Any) -> None:
        assert self._process.stdin
        data = json.dumps(request).encode() + b"\n"
        with contextlib.suppress(BrokenPipeError):  # The next `receive` says why.
            while data:
                data = data[self._process.stdin.write(data) :]

    def receive(self, timeout: float) -> dict[str, Any]:
        """The child's next reply. Its last one has the key "done". Imports do not count against a short timeout."""
        reply = self._next_line(max(timeout, _IMPORT_SECONDS) if self._loading else timeout)
        self._loading = False
        if "cannot_fork" in reply:
            self.side.stop_sharing_imports()
            self.close()
            self._start()
            self.begin(**self._request)
        if "cannot_fork" in reply or "loaded" in reply:
            return self.receive(timeout)
        if "exit" in reply:
            status = reply["exit"]
            raise self._error(f"crashed: {signal.strsignal(-status)}" if status < 0 else f"exited with status {status}")
        if "done" in reply:
            self._next_line(max(timeout, _IMPORT_SECONDS))
            self.side.learn_imports(reply["imported"])
        return reply

    def signal(self, number: signal.Signals) -> None:
        """To the child and to all that it started."""
        if self._server:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(self._server, number)

    def close(self) -> None:
        os.close(self._lifeline)
        with self._process:
            pass

    def _next_line(self, timeout: float) -> dict[str, Any]:
        assert self._process.stdout
        deadline = time.monotonic() + timeout
        while b"\n" not in self._pending:
            if not select.select([self._process.stdout], [], [], max(deadline - time.monotonic(), 0))[0]:
                raise self._error(f"timed out after {timeout:g} s", HangError)
            if not (data := self._process.stdout.read(1 << 16)):
                raise self._error("its process ended")
            self._pending += data
        line, _, self._pending = self._pending.partition(b"\n")
        return dict(json.loads(line))

    def _error(self, what: str, kind: type[WorkerError] = WorkerError) -> WorkerError:
        return kind(f"{what}\n{last_lines(self._output.take())}".strip())


def _refuse_old_python(side: Side) -> None:
    script = f"import sys; sys.stdout.write(sys.version.split()[0] if sys.version_info < {OLDEST_PYTHON} else '')"
    if version := subprocess.run([side.python, "-c", script], env=side.environ, capture_output=True, text=True).stdout:
        least = ".".join(map(str, OLDEST_PYTHON))
        raise TrackerError(f"{side.python} is Python {version}, and measuring needs Python {least} or later")
