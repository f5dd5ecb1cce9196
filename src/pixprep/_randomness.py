"""Where random numbers come from. A draw follows from the seed, the rank, the epoch and the sample.

Called               The epoch is                                       The sample is
under iter_batches   `set_epoch`'s, and one more for each later pass    its index
in a loader's worker `set_epoch`'s, or else the loader's seed           `index=`, or the worker and the call's number
anywhere else        `set_epoch`'s, or 0                                `index=`, or the call's number

Several draws for one sample in one epoch are numbered, so that its views differ. Without a seed, each draw takes one
from torch's global generator, or from Python's where torch has not been imported.
"""

import contextvars
import hashlib
import os
import random
import struct
import sys
import threading
from collections.abc import Callable, Iterator, MutableSequence
from typing import Any, NamedTuple

import numpy as np

_NUMBERS = struct.Struct("<42I")  # as many as one round of SHAKE-128 gives
_COUNTED_INDICES = 2**22  # indices that lie a multiple of this apart share a count of their draws
_LAUNCHERS_RANK = os.environ.get("SLURM_PROCID") or os.environ.get("OMPI_COMM_WORLD_RANK")

# The fields of a stream's clock.
_SETTINGS, _EPOCH, _LOADER = range(3)  # calls of set_epoch; the last one's epoch; the first loader's seed since then

_thread = threading.local()  # holds the tensor that torch draws into
_lock = threading.Lock()  # over every stream's counts
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release)


class Pass:
    """One run of `iter_batches` over its sources. It is made on the caller's thread, before any sample."""

    def __init__(self) -> None:
        self.seed = sample_seed() or _global_seed()
        self.epochs: dict[Stream, str] = {}  # of each stream that has drawn in it

    def run(self, index: int, function: Callable[..., Any], *arguments: Any) -> Any:
        """Calls the function, and tells whatever draws beneath it which sample this is."""
        token = _position.set(_Position(self, index, {}))
        try:
            return function(*arguments)
        finally:
            _position.reset(token)


class _Position(NamedTuple):
    within: Pass
    sample: int
    draws: dict["Stream | None", int]  # so far, for this sample

    def number_for(self, stream: "Stream | None") -> int:
        self.draws[stream] = (number := self.draws.get(stream, 0)) + 1
        return number

    def next_key(self) -> str:
        """For a draw that has no seed of its own."""
        return f"{self.within.seed} {self.sample} {self.number_for(None)}"


_position: contextvars.ContextVar[_Position | None] = contextvars.ContextVar("position", default=None)


def sample_seed() -> int | None:
    """Beneath `iter_batches`, a new 63-bit seed for the sample at hand, whichever thread has it. Elsewhere None."""
    if (position := _position.get()) is None:
        return None
    numbers = _numbers_of(f"{_known_rank(_launchers_rank()) or 0} {position.next_key()}")
    return next(numbers) << 31 ^ next(numbers)


class Stream:
    """The random numbers of one transform. Its `settings` keep it apart from other transforms with the same seed."""

    def __init__(self, seed: int | None, settings: str) -> None:
        self._seeded = seed is not None
        self._name = hashlib.shake_128(f"{seed} {settings}".encode()).hexdigest(8)
        self._clock: MutableSequence[int] = [0, 0, 0]
        self._process, self._rank = os.getpid(), 0  # of the original, for a copy that cannot tell its own rank
        self._launch: tuple[int, int | None] = 0, None  # the process that drew last, and its launcher's rank
        self._draws: Any = None  # for each index, how often it has come in this epoch
        self._restart()

    def set_epoch(self, epoch: int) -> None:
        if isinstance(self._clock, list) or self._process != os.getpid():
            from multiprocessing.sharedctypes import RawArray

            # In shared memory, so that a DataLoader's persistent workers see later epochs too.
            self._clock, self._process = RawArray("q", self._clock[:]), os.getpid()
        self._clock[_EPOCH], self._clock[_LOADER] = epoch, 0
        self._clock[_SETTINGS] += 1

    def numbers(self, index: int | None) -> Iterator[int]:
        """42 random numbers of 32 bits, for the next draw."""
        if self._launch[0] != os.getpid():  # Asking for a variable that is not set takes as long as the rest.
            self._launch = os.getpid(), _launchers_rank()
        position, rank = _position.get(), _known_rank(self._launch[1])
        if position is None:
            draw = self._next_call(index) if self._seeded else f"{self._clock[_EPOCH]} {_global_seed()} {self._copy()}"
        elif self._seeded:
            epoch = position.within.epochs.get(self) or self._join(position.within)
            draw = f"{epoch} {position.sample if index is None else index} {position.number_for(self)}"
        else:
            draw = f"{self._clock[_EPOCH]} {position.next_key()}"
        return _numbers_of(f"{self._name} {self._rank if rank is None else rank} {draw}")

    def _join(self, run: Pass) -> str:
        """Gives a pass the next epoch. In a loader's worker, it has only that worker's share of the samples."""
        with _lock:
            if self not in run.epochs:
                worker = _worker_info()
                run.epochs[self] = f"{self._epoch() + self._passes} {self._loader_seed(worker)} {worker and worker.id}"
                self._passes += 1
            return run.epochs[self]

    def _next_call(self, index: int | None) -> str:
        worker = _worker_info()
        with _lock:
            epoch, loader = self._epoch(), worker and self._loader_seed(worker)
            if index is None:
                self._calls += 1
                return f"{epoch} {loader} {worker and worker.id} call {self._calls} {self._copy()}"
            if self._draws is None:
                self._draws = np.zeros(_COUNTED_INDICES, np.uint32)  # only the pages that are used take memory
            self._draws[index % _COUNTED_INDICES] = (number := int(self._draws[index % _COUNTED_INDICES])) + 1
            return f"{epoch} {loader} None {index} {number}"  # as under iter_batches

    def _epoch(self) -> int:
        """Counting starts again after each `set_epoch`, which may have been called in another process."""
        if self._settings != self._clock[_SETTINGS]:
            self._restart()
        return self._clock[_EPOCH]

    def _restart(self) -> None:
        self._settings, self._passes, self._calls = self._clock[_SETTINGS], 0, 0
        self._draws = None

    def _loader_seed(self, worker: Any) -> int | None:
        """What tells a DataLoader's epochs apart. The first after a `set_epoch` needs nothing, so it can be resumed."""
        if worker is None:
            return None
        seed: int = worker.seed - worker.id
        if self._clock[_SETTINGS] and not self._clock[_LOADER]:
            self._clock[_LOADER] = seed  # Each of its workers would write the same.
        return None if self._clock[_LOADER] == seed else seed

    def _copy(self) -> int | None:
        """A copy in a process pool cannot know how many others there are, and must not draw as they do."""
        return None if self._process == self._launch[0] or _worker_info() else random.getrandbits(63)

    def __getstate__(self) -> dict[str, Any]:
        """Shared memory can be pickled only for a process that is being started."""
        context, rank = sys.modules.get("multiprocessing.context"), _known_rank(_launchers_rank())
        clock = self._clock if context and context.get_spawning_popen() else self._clock[:]
        fresh = {"_draws": None, "_launch": (0, None)}
        return vars(self) | fresh | {"_clock": clock, "_rank": self._rank if rank is None else rank}


def _numbers_of(key: str) -> Iterator[int]:
    """Seeding a generator for each sample would take five times as long."""
    return iter(_NUMBERS.unpack(hashlib.shake_128(key.encode()).digest(_NUMBERS.size)))


def _global_seed() -> int:
    """A new tensor for each draw would add a fifth to the time of a small picture."""
    if (torch := sys.modules.get("torch")) is None:
        return random.getrandbits(63)
    if (cell := getattr(_thread, "cell", None)) is None:
        with torch.inference_mode(False):
            cell = _thread.cell = torch.empty((), dtype=torch.int64, device="cpu")
    return int(cell.random_().item())


def _known_rank(launchers: int | None) -> int | None:
    distributed: Any = sys.modules.get("torch.distributed")
    is_in_group = hasattr(distributed, "is_initialized") and distributed.is_initialized()
    return int(distributed.get_rank()) if is_in_group else launchers


def _launchers_rank() -> int | None:
    rank = os.environ.get("RANK") or _LAUNCHERS_RANK
    return int(rank) if rank and rank.isdecimal() else None


def _worker_info() -> Any:
    data = sys.modules.get("torch.utils.data")
    return data.get_worker_info() if data else None
