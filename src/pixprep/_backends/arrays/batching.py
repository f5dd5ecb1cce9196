"""Prepares samples on several threads, each straight into its place in a batch."""

import collections
import contextlib
import itertools
import math
import mmap
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from pixprep._backends import kernels
from pixprep._inputs.arrays import Array, check_fits_memory
from pixprep._io.sources import BadFileError

OnError: TypeAlias = Callable[[int, Exception], object] | None

_THREAD_NAME = "pixprep-loader"
_HUGE_PAGE = 2**21


def _batch_array(shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    """A large one has pages of its own. malloc would keep some freed batches for each thread, for good."""
    check_fits_memory(shape, dtype.itemsize)
    size = math.prod(shape) * dtype.itemsize
    if size < 2 * _HUGE_PAGE or dtype.hasobject or not hasattr(mmap, "MADV_HUGEPAGE"):
        return np.empty(shape, dtype)
    pages = mmap.mmap(-1, size + -size % _HUGE_PAGE, mmap.MAP_PRIVATE)
    with contextlib.suppress(OSError):  # a kernel without huge pages
        pages.madvise(mmap.MADV_HUGEPAGE)
    return np.ndarray(shape, dtype, pages)


class Batch:
    """Its memory is allocated for the first sample that is ready.

    That one may yet turn out to be damaged. So a sample of another shape is kept apart, and judged only in `of`.
    """

    def __init__(self, start: int, count: int) -> None:
        self.start, self.count = start, count
        self._array: Array | None = None
        self._samples: dict[int, Array] = {}
        self._lock = threading.Lock()

    def place(self, index: int, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
        with self._lock:
            if self._array is None:
                self._array = _batch_array((self.count, *shape), dtype)
        fits = (self._array.shape[1:], self._array.dtype) == (shape, dtype)
        self._samples[index] = self._array[index - self.start, ...] if fits else _batch_array(shape, dtype)
        return self._samples[index]

    def of(self, indices: Sequence[int]) -> Array:
        """These samples, of which there is at least one, moved together."""
        assert self._array is not None
        samples = [self._samples[index] for index in indices]
        first = samples[0]
        for index, sample in zip(indices, samples, strict=True):
            if (sample.shape, sample.dtype) != (first.shape, first.dtype):
                raise ValueError(
                    f"item {indices[0]} gives {first.dtype} {first.shape} and item {index} gives {sample.dtype} "
                    f"{sample.shape}, which make no batch; ask for a (height, width), or for a crop"
                )
        if (first.shape, first.dtype) != (self._array.shape[1:], self._array.dtype):
            return np.stack(samples)
        for row, index in enumerate(indices):
            if row != index - self.start:
                self._array[row] = samples[row]
        return self._array if len(indices) == self.count else self._array[: len(indices)]


class Finished(NamedTuple):
    indices: list[int]  # of the samples that were not left out
    results: list[Any]  # of `work` on those
    batch: Batch


def name_item(error: BaseException, index: int) -> None:
    error.add_note(f"It was item {index} of the sources.")


def _until_error(sources: Iterable[Any], errors: list[Exception]) -> Iterator[Any]:
    """The sources are read ahead, so their error has to wait until all that came before it has been given."""
    try:
        for source in sources:  # noqa: UP028  `yield from` would close the caller's generator with this one
            yield source
    except Exception as error:
        errors.append(error)


def in_batches(
    sources: Iterable[Any], size: int, work: Callable[[int, Any, Batch], Any], prefetch: int, on_error: OnError
) -> Generator[Finished, None, None]:
    """Calls work(index, source, batch) for each source, and keeps `prefetch` batches under way beyond the one given.

    Errors are raised or reported on the caller's thread, in order. On any way out, no work starts and the threads end.
    """
    late: list[Exception] = []
    numbered = enumerate(_until_error(sources, late))
    under_way: collections.deque[tuple[Batch, list[Future[Any]]]] = collections.deque()
    # The samples keep every thread busy, so the kernels' own pool would only compete with them.
    pool = ThreadPoolExecutor(kernels.threads, _THREAD_NAME, kernels.native.work_alone if kernels.native else None)

    def start_until(count: int) -> bool:
        while len(under_way) < count and (items := list(itertools.islice(numbered, size))):
            batch = Batch(items[0][0], len(items))
            under_way.append((batch, [pool.submit(work, *item, batch) for item in items]))
        return bool(under_way)

    def finish() -> Finished:
        batch, futures = under_way.popleft()
        finished = Finished([], [], batch)
        for index, future in enumerate(futures, batch.start):
            error = future.exception()
            if on_error and isinstance(error, (OSError, BadFileError)):
                on_error(index, error)
                continue
            if error:
                name_item(error, index)
            finished.results.append(future.result())
            finished.indices.append(index)
        start_until(prefetch)
        return finished

    try:
        while start_until(1):
            yield finish()
        if late:
            raise late[0]
    finally:
        # The garbage collector may close an abandoned generator from one of these threads.
        pool.shutdown(not threading.current_thread().name.startswith(_THREAD_NAME), cancel_futures=True)
