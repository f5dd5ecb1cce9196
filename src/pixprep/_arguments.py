"""Checks for plain arguments. Each error says what was received and what is accepted."""

import contextlib
import numbers
import operator
from collections.abc import Collection
from typing import Any

import numpy as np


def type_name(value: object) -> str:
    kind = type(value)
    return kind.__qualname__ if kind.__module__ == "builtins" else f"{kind.__module__}.{kind.__qualname__}"


def one_of(value: object, name: str, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}")
    return value


def whole_number(value: Any, name: str, low: int, high: int) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(f"{name} must be a whole number, got {value!r}")
    number = operator.index(value)
    if not low <= number <= high:
        raise ValueError(f"{name} must be from {low} to {high}, got {number}")
    return number


def real_number(value: object, name: str) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a number, got {value!r}")
    return float(value)


def dtype_among(value: Any, choices: Collection[str]) -> np.dtype[Any]:
    with contextlib.suppress(TypeError):
        dtype: np.dtype[Any] = np.dtype(value)
        if value is not None and dtype.name in choices and dtype.isnative:
            return dtype
    raise TypeError(f"dtype must be one of {', '.join(choices)}; got {value!r}")
