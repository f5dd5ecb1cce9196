"""Turns what callers pass into NumPy arrays, and checks where results go."""

import math
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, Protocol, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from pixprep._inputs.arguments import type_name
from pixprep._inputs.frameworks import host_array
from pixprep._inputs.pillow import PILImage, is_pil, pixels


class Tensor(Protocol):
    """A torch or TensorFlow tensor."""

    @property
    def device(self) -> Any: ...

    def numpy(self) -> Any: ...


Array: TypeAlias = NDArray[Any]
ImageLike: TypeAlias = Array | PILImage | Tensor
Images: TypeAlias = ImageLike | Sequence[ImageLike]
# For overloads: what gives an array, and what gives a tensor of its own kind.
Pixels: TypeAlias = Array | PILImage
Numbers: TypeAlias = Array | Sequence[Any]
TensorT = TypeVar("TensorT", bound=Tensor)
Out: TypeAlias = Any  # an array or a torch tensor to hold a result, or None
Allocate: TypeAlias = Callable[[tuple[int, ...], np.dtype[Any]], Array]

_NUMERIC_CODES = frozenset("?bBhHiIlLqQefd")
_MEMORY = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") if hasattr(os, "sysconf") else sys.maxsize


def as_array(value: Any, name: str = "image") -> Array:
    """`value` as a plain array of numbers. An array is never copied."""
    if type(value) is not np.ndarray:
        if is_pil(value):
            value = pixels(value)
        elif isinstance(value := host_array(value, name), np.ndarray):
            value = np.asarray(value)
        else:
            raise TypeError(
                f"{name} must be a NumPy array, a PIL image, or a torch or TensorFlow tensor; got {type_name(value)}"
            )
    array: Array = value
    if array.dtype.char not in _NUMERIC_CODES:
        raise TypeError(f"{name} must hold integers, booleans or floats of up to 64 bits, got {array.dtype}")
    return array


def checked_out(out: object, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    """`out` as a plain array, if it can take a result of this shape and dtype."""
    if not isinstance(out, np.ndarray):
        raise TypeError(f"out must be of the same kind as the result, a NumPy array; got {type_name(out)}")
    if out.shape != shape:
        raise ValueError(f"out must have shape {shape}, got {out.shape}")
    if out.dtype != dtype:
        raise TypeError(f"out must have dtype {dtype}, the result's, got {out.dtype}")
    if not out.flags.writeable:
        raise ValueError("out is read-only; pass a writable array")
    if 0 in out.strides and out.size and any(n > 1 and not s for n, s in zip(shape, out.strides, strict=True)):
        raise ValueError(f"out is a broadcast view (strides {out.strides}); each item needs its own memory")
    return np.asarray(out)


def apart_from(source: Array, target: Array) -> Array:
    """`source`, copied if writing to `target` could change it."""
    return source.copy(order="K") if np.may_share_memory(source, target) else source


def is_same_view(a: Array, b: Array) -> bool:
    """Whether the two arrays, of one shape, have every item in the same bytes."""
    return a.dtype == b.dtype and a.strides == b.strides and a.ctypes.data == b.ctypes.data


def as_numbers(value: Any, name: str) -> Array:
    """Like `as_array`, for arguments that are no image and may be nested lists."""
    if isinstance(value, (list, tuple, range)):
        try:
            value = np.array(value)
        except ValueError:
            raise ValueError(f"{name} is a ragged list; its rows must have one length") from None
    return as_array(value, name)


def same_shaped(images: Iterable[Any]) -> list[Array]:
    """The items of a list as arrays, if there are some and they have one shape."""
    arrays = [as_array(image, f"item {index} of the list") for index, image in enumerate(images)]
    check_same_shapes([array.shape for array in arrays])
    return arrays


def check_same_shapes(shapes: Sequence[tuple[int, ...]]) -> None:
    if not shapes:
        raise ValueError("the list of images is empty")
    for index, shape in enumerate(shapes):
        if shape != shapes[0]:
            raise ValueError(f"item {index} has shape {shape}, but item 0 has {shapes[0]}")


def in_native_order(array: Array) -> Array:
    return array if array.dtype.isnative else copied(array, array.dtype.newbyteorder("="))


def copied(array: Array, dtype: np.dtype[Any], order: Literal["C", "K"] = "K") -> Array:
    """A broadcast or memory-mapped array may be far larger than the memory."""
    check_fits_memory(array.shape, dtype.itemsize)
    return array.astype(dtype, order)


def coordinate_type(dtype: np.dtype[Any]) -> type[np.floating[Any]]:
    """What positions of this dtype are worked out in. Integers get float64, which holds them exactly."""
    return np.float32 if dtype.char in "ef" else np.float64


def check_fits_memory(shape: tuple[int, ...], item_size: int) -> None:
    """The system would grant such a result, and kill the process as it was filled."""
    size = math.prod(shape) * item_size
    if size > _MEMORY:
        raise ValueError(
            f"a result of shape {shape} would take {size / 2**30:,.0f} GiB, "
            f"and this machine has {_MEMORY / 2**30:,.0f} GiB; check the size"
        )


def new_array(shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    check_fits_memory(shape, dtype.itemsize)
    return np.empty(shape, dtype)


def check_same_dtypes(dtypes: Sequence[object]) -> None:
    for index, dtype in enumerate(dtypes):
        if dtype != dtypes[0]:
            raise TypeError(f"item {index} has dtype {dtype}, but item 0 has {dtypes[0]}")


def is_channels_last(shape: Sequence[int], strides: Sequence[int]) -> bool:
    steps = [abs(step) for size, step in zip(shape[2:], strides[2:], strict=True) if size > 1]
    return shape[1] > 1 and 0 < abs(strides[1]) < min(steps, default=0)


def plain_amounts(values: Any, dtype: Any) -> Any:
    """Python numbers as an array: of `dtype`, if there is one and it holds them."""
    if not np.isscalar(values) and not isinstance(values, (list, tuple)):
        return values
    amounts = as_numbers(np.asarray(values) if np.isscalar(values) else values, "values")
    if isinstance(dtype, np.dtype) and not isinstance(values, np.generic):
        with np.errstate(all="ignore"):
            cast = amounts.astype(dtype)
        if dtype.kind == "f" or (cast == amounts).all():
            return cast
    return amounts
