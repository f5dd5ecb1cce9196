"""What every kernel's benchmark measures: time, error and extra memory."""

import abc
import importlib.util
import pkgutil
import tracemalloc
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import pixprep
from benchmarks.exact import largest_error

PAGE = 4096


class Workload(NamedTuple):
    call: Callable[[], Any]
    exact: Callable[[], NDArray]
    allocates_result: bool = True


def lacks_jpeg_decoder() -> bool:
    """Whether this commit has a JPEG decoder of its own, and was built without it."""
    return (Path(pixprep.__file__).parent / "_io/jpeg.py").exists() and not importlib.util.find_spec("pixprep._jpeg")


def on_host(result: Any) -> NDArray:
    return np.asarray(result.cpu() if getattr(result, "is_cuda", False) else result)


def extra_bytes(call: Callable[[], Any], size_of: Callable[[Any], int]) -> int:
    """The most that a call holds beyond the size of its result."""
    call()  # fills caches, and does lazy imports
    pixprep.scratch_peak(reset=True)
    tracemalloc.start()
    result = call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    # Whole pages only: a few small Python objects more or less are no regression.
    return max(peak - size_of(result), 0) // PAGE * PAGE + pixprep.scratch_peak()


class Kernel(abc.ABC):
    """A subclass names its `kernel`, its `params` and its `version`, and builds the workload."""

    kernel: str
    reads_jpeg = False
    rounds = 1
    warmup_time = 0.01
    repeat = (5, 200, 0.05)

    _params: tuple[Any, ...] | None = None

    @abc.abstractmethod
    def workload(self, kernel: Callable[..., Any], *params: Any) -> Workload: ...

    def setup(self, *params: Any) -> None:
        # asv calls this before every timed call, so it has to be next to free after the first.
        if params == self._params:
            return
        if pixprep.info()["isa"] == "reference":
            raise RuntimeError("this build of pixprep runs without its extension")
        if self.reads_jpeg and lacks_jpeg_decoder():
            raise RuntimeError(
                "this build of pixprep would time Pillow's JPEG decoder in place of its own. "
                "Install libjpeg-turbo's headers (Debian: libjpeg62-turbo-dev), and delete .asv/env to build anew"
            )
        try:
            kernel = pkgutil.resolve_name(f"pixprep.{self.kernel}")
        except AttributeError:
            raise NotImplementedError(f"this commit has no {self.kernel}") from None
        pixprep.set_num_threads(1)
        self._work = self.workload(kernel, *params)
        self._params = params

    def time_call(self, *params: Any) -> None:
        self._work.call()

    def track_error(self, *params: Any) -> float:
        return largest_error(on_host(self._work.call()), self._work.exact())

    def track_extra_bytes(self, *params: Any) -> int:
        return extra_bytes(self._work.call, lambda result: on_host(result).nbytes if self._work.allocates_result else 0)

    track_error.unit = "largest error"
    track_extra_bytes.unit = "bytes"
