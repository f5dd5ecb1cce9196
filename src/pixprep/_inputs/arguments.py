"""Checks for plain arguments. Each error says what was received and what is accepted."""

import contextlib
import math
import numbers
import operator
import sys
import warnings
from collections.abc import Collection
from types import FrameType
from typing import Any

import numpy as np

from pixprep._inputs.frameworks import in_graph

Stats = tuple[float, ...]


def type_name(value: object) -> str:
    kind = type(value)
    return kind.__qualname__ if kind.__module__ == "builtins" else f"{kind.__module__}.{kind.__qualname__}"


def plain(value: Any, name: str) -> Any:
    """An array or a tensor, alone or in a list, as Python numbers."""
    if type(value) in (int, float):
        return value
    if isinstance(value, (list, tuple)):
        return [plain(item, name) for item in value]
    if getattr(value, "requires_grad", False) or getattr(value, "trainable", False) or in_graph(value):
        raise TypeError(f"{name} must be constant: plain numbers, not a tensor in a graph or with a gradient")
    if not hasattr(value, "tolist") and hasattr(value, "numpy"):
        value = value.numpy()
    return value.tolist() if hasattr(value, "tolist") else value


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


def real_number(value: Any, name: str) -> float:
    if type(value) in (float, int):
        return float(value)
    value = plain(value, name)
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a number, got {value!r}")
    return float(value)


def fraction(value: object, name: str) -> float:
    number = real_number(value, name)
    if not 0 <= number <= 1:
        raise ValueError(f"{name} must be from 0 to 1, got {value}")
    return number


def numpy_dtype(value: Any) -> np.dtype[Any]:
    """Of anything that NumPy takes for a dtype, or of torch's or TensorFlow's."""
    if type(value).__module__.startswith(("torch", "tensorflow")):
        value = getattr(value, "name", None) or str(value).removeprefix("torch.")
    dtype: np.dtype[Any] = np.dtype(value)
    return dtype


def dtype_among(value: Any, choices: Collection[str]) -> np.dtype[Any]:
    with contextlib.suppress(TypeError):
        dtype = numpy_dtype(value)
        if value is not None and dtype.name in choices and dtype.isnative:
            return dtype
    raise TypeError(f"dtype must be one of {', '.join(choices)}; got {value!r}")


def item_of(dtype: np.dtype[Any], value: object, name: str) -> np.generic:
    """`value` as a scalar of this dtype, which must be able to hold it."""
    number = plain(value, name)
    if not isinstance(number, (int, float)):
        raise TypeError(f"{name} must be a number, got {value!r}")
    if dtype.kind == "f":
        if math.isfinite(number) and abs(float(number)) > float(np.finfo(dtype).max):
            raise ValueError(f"{name}={value} is too large for {dtype.name}")
    else:
        low, high = (0, 1) if dtype.kind == "b" else ((limits := np.iinfo(dtype)).min, limits.max)
        if not math.isfinite(number) or number != math.floor(number) or not low <= int(number) <= high:
            raise ValueError(f"{name} must be a whole number from {low} to {high} for {dtype.name}, got {value}")
    item: np.generic = dtype.type(number)
    return item


def as_stats(value: Any, name: str) -> Stats | None:
    """A mean or a std as a tuple, which a cache can take as a key."""
    if value is None:
        return None
    if type(value) in (int, float):
        return (float(value),)
    if type(value) in (tuple, list) and all(type(item) is float for item in value):
        return tuple(value)
    numbers = plain(value, name)
    try:
        return tuple(np.asarray(numbers, np.float64).ravel().tolist())
    except (TypeError, ValueError):
        raise TypeError(f"{name} must be a number, or one number per channel; got {value!r}") from None


def warn(message: str) -> None:
    """Warns, at the first line outside pixprep, of what is valid but probably not what the caller meant."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").startswith("pixprep."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, UserWarning, stacklevel=level)
