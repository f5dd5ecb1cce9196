"""Making batches without copies that nobody asked for."""

from __future__ import annotations

import itertools
import math
import operator
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from pixprep import _backends
from pixprep._arguments import numpy_dtype, shape_of, type_name
from pixprep._arrays import (
    Array,
    ImageLike,
    Out,
    apart_from,
    as_array,
    as_numbers,
    check_fits_memory,
    checked_out,
    in_native_order,
    new_array,
    same_shaped,
)
from pixprep._frameworks import accepts_tensors

# The allocator clears these sizes on one thread. Larger ones get fresh pages, which cost nothing until touched.
_CLEARED_BY_US = range(2 << 20, 32 << 20)


@accepts_tensors("batch", natively=False)
def as_batch(buffer: Any, shape: Sequence[int], *, dtype: DTypeLike | None = None, copy: bool = False) -> Array:
    """View a buffer in another shape. Where that would take a copy, raise a ValueError that says why.

    >>> as_batch(bytes(96), (-1, 3, 2, 2), dtype="float32").shape
    (2, 3, 2, 2)

    Args:
        buffer: An array, or anything with the buffer protocol: bytes, a memoryview, an mmap.
        shape: One axis may be -1, for whatever fits.
        dtype: What a buffer of bytes holds. Values are never converted.
        copy: Return a contiguous copy, whatever the strides.
    """
    array = _buffer_as_array(buffer)
    if copy:
        array = array.copy(order="C")
    if dtype is not None:
        array = _reinterpreted(array, numpy_dtype(dtype))
    if array.flags.c_contiguous and type(shape) is tuple and all(type(size) is int and size >= -1 for size in shape):
        try:
            return array.reshape(shape)
        except ValueError:
            pass  # for a better message
    sizes = resolved_shape(shape, array.size)
    if not array.flags.c_contiguous and not can_view(array.shape, array.strides, sizes):
        raise would_copy(array.shape, array.strides, sizes)
    return array.reshape(sizes)


def stack(images: Iterable[ImageLike], *, out: Out = None) -> Any:
    """Copy images of one shape and dtype into a batch, along a new first axis.

    >>> stack([np.zeros((3, 4, 4)), np.ones((3, 4, 4))]).shape
    (2, 3, 4, 4)

    `out` is a batch to fill again. An item that differs raises an error that names it, before
    anything is written.
    """
    if not isinstance(images, Iterable):
        raise TypeError(f"images must be a list of images, got {type_name(images)}")
    return _stack(list(images), out=out)


@accepts_tensors("batch")
def _stack(images: list[ImageLike], *, out: Array | None) -> Array:
    if not images or type(images[0]) is not np.ndarray:
        images = list(same_shaped(images))
    first = as_array(images[0], "item 0 of the list")
    shape, dtype = (len(images), *first.shape), first.dtype.newbyteorder("=")
    batch = new_array(shape, dtype) if out is None else checked_out(out, shape, dtype)
    if not _backends.active.stack(images, batch):
        arrays = same_shaped(images)
        check_same_dtypes([array.dtype.newbyteorder("=") for array in arrays])
        np.stack([apart_from(array, batch) for array in arrays], out=batch)
    return batch if out is None else out


def check_same_dtypes(dtypes: Sequence[object]) -> None:
    for index, dtype in enumerate(dtypes):
        if dtype != dtypes[0]:
            raise TypeError(f"item {index} has dtype {dtype}, but item 0 has {dtypes[0]}")


@accepts_tensors("batch", leaders=(1, 0))
def densify(indices: ArrayLike, values: ArrayLike, shape: Sequence[int], *, out: Out = None) -> Array:
    """An array of zeros with `values` added at `indices`. Duplicates add up, in the values' dtype.

    >>> densify([[0, 1], [1, 0], [0, 1]], [1.0, 2.0, 3.0], (2, 2))
    array([[0., 4.],
           [2., 0.]])

    Args:
        indices: (K,) into the flattened result, or (K, ndim). One that is negative or too large
            raises a ValueError.
        values: (K,), or one number for all. The result has their dtype.
        shape: The result's.
        out: An array to clear and fill. After an error it is unchanged. Values given as Python
            numbers take its dtype.
    """
    sizes, places = shape_of(shape), as_numbers(indices, "indices")
    if places.dtype.kind not in "iu" and places.size:
        raise TypeError(f"indices must be integers, got {places.dtype}")
    amounts = in_native_order(as_numbers(plain_amounts(values, getattr(out, "dtype", None)), "values"))
    check_points(places.shape, amounts.shape, sizes)
    check_fits_memory(sizes, amounts.itemsize)
    limits = np.array(sizes if places.ndim == 2 else [math.prod(sizes)], np.int64)
    rows = places.astype(np.int64, copy=False).reshape(len(places), len(limits))
    if amounts.ndim == 0:
        amounts = np.broadcast_to(amounts, len(rows))

    def scatter(flat: Array, write: bool) -> None:
        backend = _backends.numpy_backend() if amounts.dtype.char in "?e" else _backends.active
        bad = backend.scatter_add(rows, limits, amounts, flat, write)
        if bad >= 0:
            raise ValueError(f"indices[{bad}] is {places[bad].tolist()}, which is out of range for shape {sizes}")

    target = None if out is None else checked_out(out, sizes, amounts.dtype)
    if target is not None and target.flags.c_contiguous:
        rows, amounts = apart_from(rows, target), apart_from(amounts, target)
        scatter(target.reshape(-1), False)
        _clear(target)
        scatter(target.reshape(-1), True)
    else:
        result = _zeros(sizes, amounts.dtype)
        scatter(result.reshape(-1), True)
        if target is not None:
            target[...] = result
    return result if out is None else out


def _zeros(shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    if math.prod(shape) * dtype.itemsize not in _CLEARED_BY_US:
        return np.zeros(shape, dtype)
    return _clear(np.empty(shape, dtype))


def _clear(target: Array) -> Array:
    _backends.active.clear(target.reshape(-1).view(np.uint8))
    return target


def check_points(indices: tuple[int, ...], values: tuple[int, ...], sizes: tuple[int, ...]) -> None:
    if not indices or indices[1:] not in ((), (len(sizes),)):
        raise ValueError(f"indices must have shape (K,) or (K, {len(sizes)}) for shape {sizes}, got {indices}")
    if values not in ((), indices[:1]):
        raise ValueError(f"there are {indices[0]} indices, but values has shape {values}")


def check_reinterpretable(source: np.dtype[Any], items: int | None, dtype: np.dtype[Any]) -> None:
    if source.itemsize != 1:
        raise TypeError(f"the buffer holds {source}, not bytes or {dtype}; as_batch converts no values")
    if dtype.kind not in "biuf":
        raise TypeError(f"dtype must be a type of number, got {dtype}")
    if items and items % dtype.itemsize:
        raise ValueError(f"the buffer has {items} bytes, which is no whole number of {dtype} items")


def resolved_shape(shape: Sequence[int], items: int) -> tuple[int, ...]:
    """`shape` with any -1 worked out, if it holds this many items."""
    sizes = shape_of(shape, lowest=-1)
    known = abs(math.prod(sizes))
    if sizes.count(-1) > 1:
        raise ValueError(f"only one axis may be -1, got shape {sizes}")
    if -1 not in sizes and known != items:
        raise ValueError(f"the buffer has {items} items, but shape {sizes} holds {known}")
    if -1 in sizes and (known == 0 or items % known):
        raise ValueError(f"the buffer has {items} items, but shape {sizes} needs a multiple of {known}")
    return tuple(items // known if size == -1 else size for size in sizes)


def can_view(shape: Sequence[int], strides: Sequence[int], new_shape: Sequence[int]) -> bool:
    """Whether the new shape starts an axis wherever the memory does not run straight on."""
    starts = set(itertools.accumulate(reversed(new_shape), operator.mul))
    items, expected = 1, None
    for size, stride in zip(reversed(shape), reversed(strides), strict=True):
        if size > 1:
            if expected not in (None, stride) and items not in starts:
                return False
            items, expected = items * size, stride * size
    return True


def would_copy(shape: Sequence[int], strides: Sequence[int], new_shape: Sequence[int]) -> ValueError:
    return ValueError(
        f"shape {tuple(shape)} with strides {tuple(strides)} cannot be viewed as {tuple(new_shape)}: it was transposed "
        "or sliced, so the axes to be joined do not lie in order in memory. Reshape before that step, or pass copy=True"
    )


def _buffer_as_array(buffer: Any) -> Array:
    if not isinstance(buffer, np.ndarray):
        try:
            buffer = np.asarray(memoryview(buffer))
        except TypeError:
            raise TypeError(f"buffer must be an array or have the buffer protocol, got {type_name(buffer)}") from None
    return as_array(buffer, "buffer")


def _reinterpreted(array: Array, dtype: np.dtype[Any]) -> Array:
    if dtype == array.dtype:
        return array
    check_reinterpretable(array.dtype, array.size, dtype)
    if not array.flags.c_contiguous and (array.strides[-1] != 1 or array.shape[-1] % dtype.itemsize):
        raise ValueError(f"bytes with strides {array.strides} cannot be viewed as {dtype}; pass copy=True")
    return (array.reshape(-1) if array.flags.c_contiguous else array).view(dtype)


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
