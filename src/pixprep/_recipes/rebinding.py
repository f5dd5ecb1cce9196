"""Copies a library's functions so that they call substitutes, while the library itself stays as it is.

A copy has the same code as its original, and a copy of the original's global names. Among those, the library's
functions and modules are copies in turn, and whatever has a substitute is replaced by it.
"""

import copy
import functools
import sys
import threading
from collections.abc import Callable, Mapping
from types import FunctionType, MethodType, ModuleType
from typing import Any


class Rebinder:
    def __init__(self, substitutes: Mapping[str, Callable[[Any], Any]], packages: tuple[str, ...]) -> None:
        """`substitutes` goes by full name, and `packages` names the modules whose code is copied."""
        self._substitutes, self._prefixes = substitutes, tuple(f"{name}." for name in packages)
        self._copies: dict[Any, Any] = {}
        self._modules: dict[str, ModuleType] = {}
        self._unfilled: list[str] = []
        self._lock = threading.RLock()

    def covers(self, module: str | None) -> bool:
        return f"{module}.".startswith(self._prefixes)

    def rebound(self, value: Any) -> Any:
        """The substitute or the copy of a function, class or module. Anything else comes back as it is."""
        with self._lock:
            result = self._rebound(value)
            while self._unfilled:  # Modules refer to each other, so each exists before any is filled.
                name = self._unfilled.pop()
                names = {key: self._rebound(each) for key, each in vars(sys.modules[name]).copy().items()}
                vars(self._modules[name]).update(names)
            return result

    def twin(self, step: Any, **attributes: Any) -> Callable[..., Any]:
        """What calling `step` does, on a shallow copy of it that has these attributes, and whose methods are copies."""
        twin = copy.copy(step)
        state = {name: self.rebound(value) for name, value in vars(step).items()} | attributes
        for kind in type(step).__mro__:
            for name, member in vars(kind).items() if self.covers(kind.__module__) else ():
                if isinstance(member, staticmethod):
                    state.setdefault(name, self.rebound(member.__func__))
                elif isinstance(member, FunctionType):
                    state.setdefault(name, MethodType(self.rebound(member), twin))
        vars(twin).update(state)
        call: Callable[..., Any] = state.get("__call__") or state["forward"]
        return call

    def _rebound(self, value: Any) -> Any:
        if not isinstance(value, (FunctionType, ModuleType, type)):
            return value
        if value not in self._copies:
            if isinstance(value, ModuleType):
                name, result = value.__name__, self._module(value.__name__) if self.covers(value.__name__) else value
            else:
                name, result = f"{value.__module__}.{value.__qualname__}", self._function(value)
            self._copies[value] = self._substitutes[name](result) if name in self._substitutes else result
        return self._copies[value]

    def _module(self, name: str) -> ModuleType:
        if name not in self._modules:
            self._modules[name] = ModuleType(name)
            self._unfilled.append(name)
        return self._modules[name]

    def _function(self, original: Any) -> Any:
        if not isinstance(original, FunctionType) or not self.covers(module := original.__globals__.get("__name__")):
            return original
        names = vars(self._module(str(module)))
        function = FunctionType(original.__code__, names, None, original.__defaults__, original.__closure__)
        function.__kwdefaults__ = original.__kwdefaults__
        return functools.update_wrapper(function, original)


def original_of(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function that a copy was made from."""
    original = getattr(function, "__wrapped__", function)
    return original if getattr(original, "__code__", None) is function.__code__ else function
