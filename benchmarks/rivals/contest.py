"""One job, done by several contenders. Each is checked for doing that job before it is timed."""

import abc
import functools
import importlib
import importlib.util
import os
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

import pixprep
from benchmarks.exact import largest_error

Call = Callable[[], Any]

THREADS = int(os.environ.get("PIXTRACK_THREADS", "1"))  # `pixtrack peers --threads` sets it

_asked_for: list[str] = []


def library(name: str) -> ModuleType:
    """A rival library, held to THREADS. The contender is skipped where it is not installed."""
    package = name.partition(".")[0]
    if not importlib.util.find_spec(package):
        raise NotImplementedError(f"{package} is not installed")
    _set_threads(package)
    _asked_for.append(package)
    return importlib.import_module(name)


@functools.cache
def _set_threads(package: str) -> None:
    os.environ["RAYON_NUM_THREADS"] = str(THREADS)  # the libraries written in Rust
    module = importlib.import_module(package)
    if package == "torch":
        module.set_num_threads(THREADS)
    elif package == "torchvision":
        _set_threads("torch")
    elif package == "cv2":
        module.setNumThreads(THREADS)
    elif package == "tensorflow":
        module.config.threading.set_intra_op_parallelism_threads(THREADS)
        module.config.threading.set_inter_op_parallelism_threads(THREADS)


def only_if(applies: bool) -> None:
    if not applies:
        raise NotImplementedError("this contender does not do this case")


class Contest(abc.ABC):
    """The last parameter is the contender. `by_<contender>` returns the call to time.

    The contender named "floor" only moves the job's bytes, on one thread, so it has no result to check.
    A contender is shown with its method's docstring, and with the versions of the library that starts its name and
    of those that it got from `library`.
    """

    version = "1"
    tolerance = 1e-5

    _params: tuple[Any, ...] | None = None

    @property
    @abc.abstractmethod
    def params(self) -> list[list[Any]]:
        """A class attribute. Without it a class is only a base, which asv passes over."""

    @abc.abstractmethod
    def prepare(self, *case: Any) -> None:
        """Keep the case's inputs on `self`."""

    @abc.abstractmethod
    def exact(self) -> NDArray: ...

    def error(self, result: Any) -> float:
        return largest_error(result, self.exact())

    def before_each_call(self) -> None:  # noqa: B027
        """Untimed. For a job that uses up its input."""

    def setup(self, *params: Any) -> None:
        if params != self._params:
            *case, contender = params
            pixprep.set_num_threads(THREADS)
            self.prepare(*case)
            _asked_for.clear()
            make_call = getattr(self, f"by_{contender}")
            self._call, self.note = make_call(), make_call.__doc__ or ""
            self.libraries = list(dict.fromkeys([contender.partition("_")[0], *_asked_for]))
            self.before_each_call()
            self._error = float("nan") if contender == "floor" else self.error(self._call())
            if self._error > self.tolerance:
                raise ValueError(f"{contender} does another job: its result is off by {self._error:g}")
            self._params = params
        self.before_each_call()

    def time_call(self, *params: Any) -> None:
        self._call()

    def track_error(self, *params: Any) -> float:
        return self._error

    track_error.unit = "largest error"


class Study(Contest):
    """Its module's docstring is a question, a blank line, and the method."""

    study = True


def filler(shape: tuple[int, ...], dtype: str = "float32") -> Call:
    """The floor for a job that has to allocate and write this much."""

    return lambda: np.empty(shape, dtype).fill(1)
