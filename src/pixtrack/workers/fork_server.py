"""One side of a paired measurement. Usage: fork_server.py LIFELINE_FD BENCHMARK_DIR ASV_RUNNER_PARENT

Three kinds of process, each forked from the one before:

    guard    waits until pixtrack closes the lifeline, or dies, and then kills the other two
    server   holds the imports, and forks once for each request
    child    sets one case up, and runs it when asked to (fork_child.py)

Requests and replies are JSON lines on standard input and output. The server answers {"exit": status} when a child
ends. This runs on the project's Python, which may be as old as 3.7.
"""

from __future__ import annotations

import contextlib
import functools
import gc
import importlib
import itertools
import json
import os
import shutil
import signal
import sys
import tempfile
import traceback
from pathlib import Path
from typing import Any

LONGEST_MESSAGE, MOST_MESSAGE_LINES = 1000, 10
RUNS_PYTEST = bool(os.environ.get("PIXTRACK_PYTEST"))
IS_TRACED = bool(os.environ.get("PIXTRACK_TRACE"))

traces: list[dict[str, Any]] = []  # of the server's imports since the last child, and of this child


class Channel:
    """Takes over standard input and output. Whatever the benchmarks print goes to standard error."""

    def __init__(self) -> None:
        self._requests, self._replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w", buffering=1)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)

    def ask(self, **reply: Any) -> Any:
        """Replies, and returns the next request."""
        self.say(**reply)
        return json.loads(self._requests.readline())

    def say(self, **reply: Any) -> None:
        self._replies.write(json.dumps(reply, skipkeys=True) + "\n")


def recording() -> Any:
    return sys.modules["fork_tracing"].recording(traces) if IS_TRACED else contextlib.nullcontext()


def importable_files(names: list[str]) -> dict[str, str]:
    specs = (getattr(sys.modules[name], "__dict__", {}).get("__spec__") for name in names)
    return {spec.name: spec.origin for spec in specs if getattr(spec, "has_location", False)}  # type: ignore[union-attr]


def describe_error() -> str:
    """The traceback, with the start of each long message: its end would not say what was raised."""
    parts = []
    for part in traceback.format_exception(*sys.exc_info()):
        start = "".join(part[:LONGEST_MESSAGE].splitlines(keepends=True)[:MOST_MESSAGE_LINES])
        parts.append(part if start == part else f"{start.rstrip()} [{len(part) - len(start):,} more characters]\n")
    return "".join(parts)


def watch_reads() -> set[str]:
    """Fills with each file and folder that this process reads from now on. Python 3.7 cannot tell."""
    read: set[str] = set()

    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if event in ("open", "os.listdir", "os.scandir") and isinstance(arguments[0], (str, os.PathLike)):
            read.add(os.fsdecode(arguments[0]))

    getattr(sys, "addaudithook", id)(note)
    return read


def handle(request: dict[str, Any], root: str, channel: Channel) -> None:
    known = len(sys.modules)
    read = watch_reads() if request["action"] == "discover" else None
    try:
        action = sys.modules["fork_child"].ACTIONS[request["action"]]
        if RUNS_PYTEST:
            action = functools.partial(sys.modules["fork_pytest"].handle, action)
        with recording():
            reply = action(root, request, channel)
    except BaseException:
        reply = {"error": describe_error()}
    if read is not None:
        reply["read"] = sorted(map(os.path.realpath, list(read)))
    # From the end: to touch the older names would copy hundreds of the server's pages.
    names = reversed(sys.modules if sys.version_info >= (3, 8) else list(sys.modules))
    new = list(itertools.islice(names, max(len(sys.modules) - known, 0)))
    channel.say(done=True, traces=traces, imported=importable_files(new[::-1]), **reply)


def can_fork(trusts_native_threads: bool) -> bool:
    """Whether a child would get all that the imports made. It gets neither their threads nor their working folder.

    A library that is ready for a fork, as OpenBLAS is, ends its threads before one.
    """
    if len(sys._current_frames()) > 1 or any(Path.cwd().iterdir()):
        return False
    thread_count = sys.modules["fork_child"].thread_count
    if trusts_native_threads or (thread_count() or 1) == 1:
        return True
    os.waitpid(os.fork() or os._exit(0), 0)
    return bool(thread_count() == 1)


def preload(names: list[str]) -> None:
    with recording():
        for name in names:
            with contextlib.suppress(Exception):  # The child that needs it will meet the error, and report it.
                importlib.import_module(name)


def serve(root: str) -> None:
    from asv_runner._aux import update_sys_path

    importlib.import_module("asv_runner.discovery")
    if not RUNS_PYTEST:
        update_sys_path(root)
    scratch = Path.cwd()
    os.chdir(tempfile.mkdtemp(dir=scratch))
    channel = Channel()
    request = channel.ask(pid=os.getpid())
    while True:
        if request["preload"]:
            preload(request["preload"])
        if request["preload"] and not can_fork(request["forkserver"]):
            channel.ask(cannot_fork=True)
        if request.get("timed"):
            sys.modules["fork_child"].rehearse()
        folder = tempfile.mkdtemp(dir=scratch)
        sys.stdout.flush()
        gc.freeze()
        child = os.fork()
        if not child:
            try:
                gc.enable()
                os.chdir(folder)
                handle(request, root, channel)
                sys.stdout.flush()
            finally:
                os._exit(0)
        status = os.waitpid(child, 0)[1]
        traces.clear()
        shutil.rmtree(folder, ignore_errors=True)
        request = channel.ask(exit=-os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status))


def main(lifeline: str, root: str, runner: str) -> None:
    gc.disable()  # Imports leave next to no garbage, and looking for it is a tenth of their time.
    sys.dont_write_bytecode = True
    # Not at the top: a benchmark's multiprocessing workers import this file again, with the path as it is left here.
    here = str(Path(__file__).resolve().parent)
    sys.path.insert(0, here)
    importlib.import_module("fork_child")
    if RUNS_PYTEST:
        sys.modules["fork_pytest"] = importlib.import_module("pytest_cases")
    if IS_TRACED:
        importlib.import_module("fork_tracing")
    for module in Path(here).glob("*.py"):  # Their names may be those of the project's own modules.
        if not module.name.startswith("fork_"):
            sys.modules.pop(module.stem, None)
    sys.path[:] = [runner, *(folder for folder in sys.path if folder != here)]
    server = os.fork()
    if not server:
        os.setpgid(0, 0)
        os.close(int(lifeline))
        serve(root)
    with contextlib.suppress(OSError):
        os.setpgid(server, server)
    os.close(0)
    os.close(1)
    os.read(int(lifeline), 1)
    with contextlib.suppress(OSError):
        os.killpg(server, signal.SIGKILL)
    os.waitpid(server, 0)
    os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
