"""Gives each sample a random generator of its own: repeatable from a seed, and different in each worker and epoch."""

import os
import secrets
import sys
import threading
import weakref
from typing import Any

_REMEMBERED = 4096  # indices of an epoch. Any of them that comes again shows that the next has begun

_streams: "weakref.WeakSet[Stream]" = weakref.WeakSet()


class Stream:
    """A loader copies its transform into new workers for each epoch, so the copies must not go on alike. The original
    counts the copies that it hands to other processes, by fork or by pickle, and each copy adds its number to its name.
    """

    def __init__(self, seed: int | None) -> None:
        self._seeded = seed is not None
        self._name, self._inherited = str(seed if self._seeded else secrets.randbits(128)), False
        self._copies = self._calls = self._epoch = 0
        self._seen: set[int] = set()
        self._enlist()

    def next_seed(self, index: int | None) -> str:
        """With the sample's index, it does not depend on the order in which threads come to their samples."""
        name = self._name if self._inherited else f"{self._name} {_workers_own_seed()}"
        with self._lock:
            if index is None:
                self._calls += 1
                return f"{name} call {self._calls}"
            last, views = getattr(self._latest, "sample", (None, 0))
            self._latest.sample = index, views + 1 if index == last else 0
            if index == last:  # another view of the sample that this thread is at
                return f"{name} epoch {self._epoch} index {index} view {views}"
            if index in self._seen:
                self._epoch, self._seen = self._epoch + 1, set()
            if len(self._seen) < _REMEMBERED:
                self._seen.add(index)
            return f"{name} epoch {self._epoch} index {index}"

    def __getstate__(self) -> dict[str, Any]:
        self._copies += 1
        return {name: value for name, value in vars(self).items() if name not in ("_lock", "_latest")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _seen=set(state["_seen"]))
        if not self._seeded:
            self._name = str(secrets.randbits(128))
        if self._process != os.getpid():
            self._branch()
        self._enlist()

    def _enlist(self) -> None:
        self._lock, self._latest, self._process = threading.Lock(), threading.local(), os.getpid()
        _streams.add(self)

    def _branch(self) -> None:
        self._name, self._inherited, self._copies = f"{self._name}/{self._copies}", True, 0


def _workers_own_seed() -> int | None:
    """A spawned worker makes a module's global transform afresh. Only its loader can tell it from the others."""
    data = sys.modules.get("torch.utils.data")
    worker = data.get_worker_info() if data else None
    return worker.seed if worker else None


def _before_fork() -> None:
    for stream in list(_streams):
        stream._copies += 1


def _in_child() -> None:
    for stream in list(_streams):
        stream._branch()
        stream._enlist()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_child=_in_child)
