"""Records what a case runs, reads and loads, on every thread. reach/selection.py holds that against a change."""

from __future__ import annotations

import contextlib
import ctypes
import os
import resource
import sys
import sysconfig
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType
from typing import Any

# A case is called about as often as a process that is timed would call it.
CPU_SECONDS, LONGEST_SECONDS, FEWEST_CALLS, USUAL_CALLS = 0.02, 0.3, 4, 20
THREADED_SECONDS = 0.001
MONITORING_TOOL = 4  # Python reserves 0, 1, 2 and 5.

_DOUBTS = {
    **dict.fromkeys(["subprocess.Popen", "os.exec", "os.fork", "os.posix_spawn", "os.system"], "it starts a process"),
    **dict.fromkeys(["socket.connect", "socket.sendto"], "it talks to another process"),
    "cpython.PyInterpreterState_New": "it starts another interpreter",
}
_NATIVE_READERS = "ctypes.dlsym", "sqlite3.connect"
_IMPORTLIB = "<frozen importlib"
_OWN_FOLDER = str(Path(__file__).parent)
_STANDARD = sysconfig.get_path("stdlib") + os.sep
_monitoring: Any = getattr(sys, "monitoring", None)
_ESCAPES = () if _monitoring else ("sys.setprofile", "_thread.start_new_thread")
_recorders: list[_Recorder] = []


class _Recorder:
    """From Python 3.12 on, the interpreter reports each function once. Before that, cProfile's core does the work."""

    def __init__(self) -> None:
        self.code: list[CodeType] = []
        self.read: set[str] = set()
        self.doubt, self.is_native, self.is_repeating = "", False, False
        self.profilers: list[Any] = []
        self._children = _children_seconds()
        self._modules = set(sys.modules)

    def start(self) -> None:
        if _monitoring:
            _monitoring.use_tool_id(MONITORING_TOOL, "pixtrack")
            _monitoring.register_callback(MONITORING_TOOL, _monitoring.events.PY_START, self._note)
            _monitoring.set_events(MONITORING_TOOL, _monitoring.events.PY_START)
        else:
            threading.setprofile(self._profile_thread)
            self._profile_thread()

    def _note(self, code: CodeType, offset: int) -> object:
        self.code.append(code)
        return _monitoring.DISABLE

    def _profile_thread(self, *event: Any) -> None:
        import _lsprof

        self.profilers.append(_lsprof.Profiler())
        self.profilers[-1].enable(subcalls=False, builtins=False)

    def stop(self) -> None:
        if _monitoring:
            _monitoring.set_events(MONITORING_TOOL, 0)
            _monitoring.free_tool_id(MONITORING_TOOL)
        threading.setprofile(None)
        for profiler in self.profilers:
            profiler.disable()
            self.code += [entry.code for entry in profiler.getstats() if isinstance(entry.code, CodeType)]

    def hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        """An audit event."""
        if event in _DOUBTS:
            self.doubt = _DOUBTS[event]
        elif event in _NATIVE_READERS:
            self.is_native = True
        elif event in ("open", "os.listdir", "os.scandir"):
            # An import is no reading: the functions that it leads to are recorded one by one.
            is_import = _caller().startswith(_IMPORTLIB) and _caller(2).startswith(_IMPORTLIB)
            if not (isinstance(arguments[0], int) or is_import):
                self.read.add(os.path.realpath(os.fsdecode(arguments[0] or os.curdir)))
        elif event == "exec" and self.is_repeating and isinstance(arguments[0], CodeType):
            self.read.add(os.path.realpath(arguments[0].co_filename))  # The time of an import is being measured.
        elif event == "object.__getattr__" and arguments[1] == "__code__" and isinstance(arguments[0], FunctionType):
            # A compiler such as Numba takes a function's code and never calls it. `inspect` only wants its signature.
            if not _caller().startswith((_OWN_FOLDER, f"{_STANDARD}inspect.py")):
                self.code.append(arguments[0].__code__)
        elif event in _ESCAPES and not _caller().startswith((_OWN_FOLDER, f"{_STANDARD}threading.py")):
            self.doubt = "it runs code where the trace cannot follow"

    def trace(self) -> dict[str, Any]:
        ran: dict[str, set[str]] = {}
        for code in self.code:
            ran.setdefault(code.co_filename, set()).add(getattr(code, "co_qualname", code.co_name).split(".<")[0])
        for name in sys.modules.keys() - self._modules:  # Its code may bear another file's name.
            file = getattr(sys.modules[name], "__dict__", {}).get("__file__")
            if isinstance(file, str):
                ran.setdefault(file, set())
        if _children_seconds() > self._children or _has_children():
            self.doubt = _DOUBTS["os.fork"]
        functions: dict[str, list[str]] = {}
        for file in filter(_may_differ, ran):
            functions.setdefault(os.path.realpath(file), []).extend(ran[file])
        mapped = _mapped_files()
        return {
            "ran": functions,
            "read": list(filter(_may_differ, self.read.union(mapped or ()))),
            "is_native": self.is_native or mapped is None or any(".so" in file for file in mapped),
            "doubt": self.doubt,
        }


def _caller(depth: int = 1) -> str:
    """The file of the code that raised the audit event, or of the code that called that."""
    try:
        return sys._getframe(2 + depth).f_code.co_filename
    except ValueError:  # A thread may begin with that call.
        return ""


def _may_differ(file: str) -> bool:
    is_standard = file.startswith(_STANDARD) and "site-packages" not in file and not file.startswith(sys.prefix)
    return not (is_standard or file.startswith(("<", _OWN_FOLDER, "/proc/", "/sys/", "/dev/")))


def _mapped_files() -> set[str] | None:
    """The environment's files that are in memory, which include all its shared libraries. Only Linux tells."""
    with contextlib.suppress(OSError):
        paths = (line.split(None, 5)[-1] for line in Path("/proc/self/maps").read_text(errors="replace").splitlines())
        prefix = os.path.realpath(sys.prefix) + os.sep
        return {path for path in paths if path.startswith(prefix)}
    return None


def _children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime + usage.ru_minflt


def _has_children() -> bool:
    try:
        os.waitpid(-1, os.WNOHANG)
    except ChildProcessError:
        return False
    return True


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    for recorder in _recorders[1:]:
        recorder.hear(event, arguments)


@contextlib.contextmanager
def recording(traces: list[dict[str, Any]]) -> Iterator[None]:
    """Appends the trace of the block."""
    recorder = _Recorder()
    if not hasattr(sys, "addaudithook") or not hasattr(ctypes, "pythonapi"):
        recorder.doubt = "tracing needs CPython 3.8 or later"
    elif not _recorders:
        sys.addaudithook(_audit)  # A hook cannot be removed, so the first recorder stays as the mark of that.
        _recorders.append(recorder)
    recorder.start()
    _recorders.append(recorder)
    try:
        yield
    finally:
        _recorders.pop()
        recorder.stop()
        traces.append(recorder.trace())


def call_often(benchmark: Any) -> float:
    """Calls a timed case, so that the trace also has what only some of its calls run. Returns the time of one."""
    recorder, timer = _recorders[-1], benchmark._get_timer(*benchmark._build_params())
    seconds, calls = float(timer.timeit(1)), 1
    recorder.is_repeating = True
    start, cpu, own_cpu = time.monotonic(), time.process_time(), time.thread_time()

    def is_enough() -> bool:
        passed = time.monotonic() - start - max(benchmark.warmup_time, 0)
        is_usual = calls >= USUAL_CALLS and time.process_time() > cpu + CPU_SECONDS
        return calls >= max(FEWEST_CALLS, benchmark.number) and passed > 0 and (is_usual or passed > LONGEST_SECONDS)

    while not is_enough():
        number = 1 if benchmark._setups else 1 + calls // 4
        seconds = min(seconds, timer.timeit(number) / number)
        calls += number
    elsewhere = (time.process_time() - cpu) - (time.thread_time() - own_cpu)
    if len(recorder.profilers) == 1 and elsewhere > THREADED_SECONDS:
        recorder.doubt = "it works in native threads, which the trace cannot follow"
    return seconds
