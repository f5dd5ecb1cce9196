"""The random generators that a pipeline draws from.

Ordinarily those are the global ones of torch, NumPy and Python, as for the original. The threads of `iter_batches`
would draw from them in any order, so there each sample has three of its own, made from its seed.
"""

import contextlib
import functools
import random
import threading
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from types import ModuleType
from typing import Any

import numpy as np
import torch
from torch.overrides import TorchFunctionMode

from pixprep._randomness import sample_seed

_DRAWS = frozenset(
    [
        torch.rand,
        torch.randn,
        torch.randint,
        torch.randperm,
        torch.multinomial,
        torch.Tensor.uniform_,
        torch.Tensor.normal_,
    ]
)
_globals_lock = threading.Lock()


class _Generators(TorchFunctionMode):  # type: ignore[misc]
    """Within a `with` statement, this thread's draws from torch come from the sample's generator."""

    def __init__(self, seed: int) -> None:
        super().__init__()
        self._seed = seed
        self.saved: tuple[Any, Any, Any] | None = None  # the global generators' own states, while they are borrowed

    @functools.cached_property
    def python(self) -> random.Random:
        return random.Random(f"python {self._seed}")  # torch has the same algorithm, and must not repeat its numbers

    @functools.cached_property
    def numpy(self) -> np.random.RandomState:
        return np.random.RandomState(np.random.PCG64(self._seed))

    @functools.cached_property
    def torch(self) -> Any:
        return torch.Generator().manual_seed(self._seed)

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if function in _DRAWS and not self.saved:
            return function(*args, **{"generator": self.torch, **(kwargs or {})})
        return function(*args, **(kwargs or {}))

    def borrow_globals(self) -> None:
        _globals_lock.acquire()
        self.saved = random.getstate(), np.random.get_state(), torch.get_rng_state()
        random.seed(self.python.getrandbits(64))
        np.random.seed(self.python.getrandbits(32))
        torch.default_generator.manual_seed(self.python.getrandbits(63))

    def return_globals(self) -> None:
        assert self.saved
        (of_python, of_numpy, of_torch), self.saved = self.saved, None
        random.setstate(of_python)
        np.random.set_state(of_numpy)
        torch.set_rng_state(of_torch)
        _globals_lock.release()


_current: ContextVar[_Generators | None] = ContextVar("generators", default=None)


def run_pipeline(pipeline: Callable[..., Any], inputs: tuple[Any, ...]) -> Any:
    """With the sample's own generators, if it has a seed."""
    if generators := _current.get():  # A step of another pipeline is calling this one.
        if not generators.saved:
            return pipeline(*inputs)
        with _swapped(generators.return_globals, generators.borrow_globals):
            return pipeline(*inputs)
    if (seed := sample_seed()) is None:
        return pipeline(*inputs)
    token = _current.set(generators := _Generators(seed))
    try:
        with generators:
            return pipeline(*inputs)
    finally:
        _current.reset(token)


def run_unknown(step: Callable[..., Any], inputs: tuple[Any, ...]) -> Any:
    """Code that we have no copy of can only draw from the global generators, so one thread at a time seeds those."""
    if not (generators := _current.get()):
        return step(*inputs)
    with _swapped(generators.borrow_globals, generators.return_globals):
        return step(*inputs)


@contextlib.contextmanager
def _swapped(before: Callable[[], None], after: Callable[[], None]) -> Iterator[None]:
    before()
    try:
        yield
    finally:
        after()


class _RandomModule:
    def __init__(self, module: ModuleType, name: str) -> None:
        self._module, self._name = module, name

    def __getattr__(self, name: str) -> Any:
        generators = _current.get()
        return getattr(getattr(generators, self._name) if generators else self._module, name)


def in_place_of_random(module: ModuleType) -> Any:
    return _RandomModule(module, "python")


def in_place_of_numpy(module: ModuleType) -> ModuleType:
    substitute = ModuleType(module.__name__)
    vars(substitute).update(vars(module), random=_RandomModule(np.random, "numpy"))
    return substitute
