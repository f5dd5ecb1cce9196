"""The driver that makes every batch: it prepares samples on several threads, each straight into its place."""

import collections
import contextlib
import functools
import itertools
import math
import mmap
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from pixprep._backends import kernels
from pixprep._backends.threads import Workers
from pixprep._inputs.arrays import Array, check_fits_memory
from pixprep._io.sources import is_files_fault

OnError: TypeAlias = Callable[[int, Exception], object] | None

_HUGE_PAGE = 2**21


class Preparer(NamedTuple):
    """How sources become batches."""

    prepare: Callable[[Any, "Slot"], Any]  # gives a source's sample, on any thread
    collate: Callable[[Sequence["Slot"]], Any]  # gives the batch of one or more prepared slots, on the caller's thread


@functools.singledispatch
def preparer_of(transform: object) -> Preparer | None:
    """A kind of transform that lays out its own batches registers here."""
    return None


class _Block:
    """Samples that are started together, and their memory, which is allocated for the first that is ready."""

    def __init__(self, count: int) -> None:
        self.count = self.unfinished = count
        self.array: Array | None = None
        self.failed_at = count  # the first position whose error will be raised. Later ones need not be prepared
        self.lock, self.finished = threading.Lock(), threading.Event()


class Slot:
    """One sample's place in a batch."""

    __slots__ = ("array", "block", "error", "index", "position", "sample")

    def __init__(self, index: int, block: _Block, position: int) -> None:
        self.index, self.block, self.position = index, block, position  # among the sources; within the block
        self.sample: Any = None
        self.array: Any = None
        self.error: BaseException | None = None

    def allocate(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
        """The memory for this sample's array, which `stacked` then need not copy.

        The block's first sample may yet turn out to be damaged. So one of another shape is kept apart, not refused.
        """
        block = self.block
        with block.lock:
            if block.array is None:
                block.array = _batch_array((block.count, *shape), dtype)
        fits = block.array.shape[1:] == shape and block.array.dtype == dtype
        self.array = array = block.array[self.position, ...] if fits else _batch_array(shape, dtype)
        return array


def stacked(slots: Sequence[Slot]) -> Array:
    """The arrays that these slots allocated, as one."""
    first = slots[0]
    shape, dtype, whole = first.array.shape, first.array.dtype, first.block.array
    for slot in slots:
        if slot.array.shape != shape or slot.array.dtype != dtype:
            raise ValueError(
                f"item {first.index} gives {dtype} {shape} and item {slot.index} gives {slot.array.dtype} "
                f"{slot.array.shape}, which make no batch; ask for a (height, width), or for a crop"
            )
    assert whole is not None
    if slots[-1].block is not first.block or whole.shape[1:] != shape or whole.dtype != dtype:
        return np.stack([slot.array for slot in slots], out=_batch_array((len(slots), *shape), dtype))
    for row, slot in enumerate(slots):
        if row != slot.position:
            whole[row] = slot.array
    return whole if len(slots) == len(whole) else whole[: len(slots)]


def batches(
    sources: Iterable[Any],
    size: int,
    preparer: Preparer,
    *,
    prefetch: int = 0,
    on_error: OnError = None,
    drop_last: bool = False,
    threads: int | None = None,
) -> Generator[tuple[list[int], Any], None, None]:
    """Yields (indices, batch), and keeps `prefetch` batches under way beyond the one given.

    Errors are raised or reported on the caller's thread, in order. On any way out, no more samples are started. With
    `threads=0`, the caller's thread prepares them.
    """
    late: list[Exception] = []
    numbered = enumerate(_until_error(sources, late))
    under_way: collections.deque[list[Slot]] = collections.deque()
    ready: list[Slot] = []
    workers = Workers(kernels.threads if threads is None else threads)
    submit = workers.submit if threads != 0 else lambda task: task()

    def start_until(count: int) -> bool:
        while len(under_way) < count:
            # After a bad file, one short block lets the later ones be whole batches again, which need no copy.
            spare = (len(ready) + sum(map(len, under_way))) % size if drop_last else 0
            if not (items := list(itertools.islice(numbered, size - spare))):
                break
            block = _Block(len(items))
            under_way.append([Slot(index, block, position) for position, (index, _) in enumerate(items)])
            for slot, (_, source) in zip(under_way[-1], items, strict=True):
                submit(functools.partial(_prepare, preparer, source, slot, on_error is not None))
        return bool(under_way)

    def take() -> tuple[list[int], Any]:
        slots, ready[:] = ready[:size], ready[size:]
        start_until(prefetch)
        return [slot.index for slot in slots], preparer.collate(slots)

    interrupted = False
    try:
        while start_until(1):
            ready += _finished(under_way.popleft(), on_error)
            if len(ready) >= (size if drop_last else 1):
                yield take()
                if workers.forked:
                    raise RuntimeError(
                        "this iterator was started before a fork, and its threads are in the parent; "
                        "call iter_batches in the process that reads the batches"
                    )
        if late:
            raise late[0]
    except KeyboardInterrupt:
        interrupted = True
        raise
    finally:
        workers.close(wait=not interrupted)


def one_batch(sources: Sequence[Any], preparer: Preparer, on_error: OnError = None, parallel: bool = True) -> Any:
    """The batch of all the sources, or None if `on_error` was given every one."""
    threads = None if parallel and min(len(sources), kernels.threads) > 1 else 0
    made = list(batches(sources, len(sources), preparer, on_error=on_error, threads=threads))
    return made[0][1] if made else None


def _until_error(sources: Iterable[Any], errors: list[Exception]) -> Iterator[Any]:
    """The sources are read ahead, so their error has to wait until all that came before it has been given."""
    try:
        for source in sources:  # noqa: UP028  `yield from` would close the caller's generator with this one
            yield source
    except Exception as error:
        errors.append(error)


def _prepare(preparer: Preparer, source: Any, slot: Slot, skips_bad_files: bool) -> None:
    block = slot.block
    try:
        if slot.position < block.failed_at:
            slot.sample = preparer.prepare(source, slot)
    except BaseException as error:
        slot.error = error
        if skips_bad_files and is_files_fault(error):
            # A traceback holds its frames, and they hold the batch and the file's bytes.
            for each in _chain(error):
                each.__traceback__ = None
        else:
            with block.lock:
                block.failed_at = min(block.failed_at, slot.position)
    with block.lock:
        block.unfinished -= 1
        if not block.unfinished:
            block.finished.set()


def _finished(slots: list[Slot], on_error: OnError) -> list[Slot]:
    """Waits for a block, and gives those of its slots that have a sample."""
    block = slots[0].block
    block.finished.wait()
    for slot in slots:
        if slot.error is None:
            continue
        if slot.position == block.failed_at:
            slot.error.add_note(f"It was item {slot.index} of the sources.")
            raise slot.error
        assert on_error and isinstance(slot.error, Exception)
        on_error(slot.index, slot.error)
    return [slot for slot in slots if slot.error is None]


def _chain(error: BaseException) -> list[BaseException]:
    """The error, and all that led to it."""
    chain = [error]
    for each in chain:
        chain += {other for other in (each.__cause__, each.__context__) if other is not None and other not in chain}
    return chain


def _batch_array(shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    """A large one has pages of its own. malloc would keep some freed batches for each thread, for good."""
    check_fits_memory(shape, dtype.itemsize)
    size = math.prod(shape) * dtype.itemsize
    if size < 2 * _HUGE_PAGE or dtype.hasobject or not hasattr(mmap, "MADV_HUGEPAGE"):
        return np.empty(shape, dtype)
    try:
        pages = mmap.mmap(-1, size + -size % _HUGE_PAGE, mmap.MAP_PRIVATE)
    except OSError as error:
        raise MemoryError(f"cannot allocate {size / 2**20:,.0f} MiB for a batch of shape {shape}") from error
    with contextlib.suppress(OSError):  # a kernel without huge pages
        pages.madvise(mmap.MADV_HUGEPAGE)
    return np.ndarray(shape, dtype, pages)
