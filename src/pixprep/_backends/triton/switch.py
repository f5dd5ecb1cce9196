"""Whether the kernels are used: where Triton is installed, unless they are turned off or have once failed."""

import functools
import importlib.util
import os
from typing import Any

from pixprep._inputs.arguments import warn

_failures: list[object] = []


class CannotRunError(Exception):
    """A kernel could not be compiled or started, and wrote nothing. Its cause is Triton's own error."""


def kernels() -> Any:
    """The module that starts them, or None."""
    return None if _failures else _imported()


def give_up(cause: BaseException | None) -> None:
    """For the rest of the process: a compile that failed takes seconds to fail again."""
    _failures.append(mine := object())
    if _failures[0] is mine:
        reason = str(cause).strip().rpartition("\n")[2][:300]
        warn(
            f"pixprep's Triton kernels cannot run here ({type(cause).__name__}: {reason}), so CUDA tensors take "
            "torch's own operations, which are slower. They need a recent Triton and a C compiler. "
            "PIXPREP_TRITON=0 turns them off, and this warning with them."
        )


@functools.cache
def _imported() -> Any:
    setting = os.environ.get("PIXPREP_TRITON", "").strip() or "1"
    if setting not in ("0", "1"):
        raise ValueError(f"PIXPREP_TRITON must be 0 or 1, got {setting!r}")
    if setting == "0" or not importlib.util.find_spec("triton"):
        return None
    try:
        return importlib.import_module("pixprep._backends.triton.launch")
    except Exception as error:
        return give_up(error)
