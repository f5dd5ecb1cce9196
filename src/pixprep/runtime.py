"""Threads, and what the library is running on."""

import importlib.util
import os
import sys
from typing import Any

from pixprep._backends import kernels
from pixprep._inputs.arguments import whole_number

# The kernels are bound by memory long before they fill a large machine.
_MOST_BY_DEFAULT = 8
_MOST = 1024


def set_num_threads(n: int) -> None:
    """Use up to `n` threads for large inputs. Results do not depend on it.

    The default is PIXPREP_NUM_THREADS if that is set, 1 in a worker process, and otherwise the
    number of CPUs that this process may run on, up to 8. A forked child returns to its default.
    """
    kernels.threads = whole_number(n, "the number of threads", 1, _MOST)
    if kernels.native:
        kernels.native.set_thread_count(kernels.threads)


def get_num_threads() -> int:
    """The most threads that one call may use."""
    return kernels.threads


def info() -> dict[str, Any]:
    """What pixprep runs on: "isa" ("avx2", say; "reference" is NumPy), "available_isas", "threads", "jpeg" and "png".

    The last two name a library, as in "libjpeg-turbo 2.1.5". If there is a faster one, they say how to get it.
    """
    return {
        "isa": kernels.isa,
        "threads": kernels.threads,
        "available_isas": kernels.available(),
        "jpeg": _jpeg_decoder(),
        "png": "libdeflate" if importlib.util.find_spec("deflate") else "zlib (for a faster one: pip install deflate)",
    }


def _jpeg_decoder() -> str:
    if kernels.jpeg:
        return f"libjpeg-turbo {kernels.jpeg.version()}"
    if kernels.native and kernels.isa == "reference":
        return "Pillow"
    return (
        "Pillow (for a faster decoder, install libjpeg-turbo's headers and then pixprep again. "
        "Debian: libjpeg62-turbo-dev; Ubuntu: libjpeg-turbo8-dev; macOS: brew install jpeg-turbo)"
    )


def scratch_peak(*, reset: bool = False) -> int:
    """The most heap memory, in bytes, that the native core has held at once since the last reset.

    tracemalloc sees NumPy's memory but not this; together they cover all that a call allocates.
    """
    return int(kernels.native.scratch_peak(reset)) if kernels.native else 0


def _is_worker() -> bool:
    multiprocessing = sys.modules.get("multiprocessing")
    if multiprocessing is None:
        return False
    # A worker that was not forked imports the main module before it knows its parent.
    starting = getattr(multiprocessing.current_process(), "_inheriting", False)
    return starting or multiprocessing.parent_process() is not None


def _use_default_threads(worker: bool) -> None:
    setting = os.environ.get("PIXPREP_NUM_THREADS", "").strip()
    if setting:
        if not setting.isdecimal() or not 1 <= int(setting) <= _MOST:
            raise ValueError(f"PIXPREP_NUM_THREADS must be a whole number from 1 to {_MOST}, got {setting!r}")
        set_num_threads(int(setting))
    elif worker:
        set_num_threads(1)
    else:
        cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        set_num_threads(min(cpus, _MOST_BY_DEFAULT))


_use_default_threads(_is_worker())
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: _use_default_threads(worker=True))
