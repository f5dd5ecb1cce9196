"""Views, stacks and scattered sums."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pixprep._backends import kernels, reference
from pixprep._inputs.arguments import numpy_dtype, type_name
from pixprep._inputs.arrays import (
    Array,
    ImageLike,
    Out,
    apart_from,
    as_array,
    as_numbers,
    check_fits_memory,
    check_same_dtypes,
    checked_out,
    copied,
    in_native_order,
    new_array,
    plain_amounts,
    same_shaped,
)
from pixprep._inputs.sizes import shape_of
from pixprep._plans.batch import can_view, check_points, check_reinterpretable, resolved_shape, would_copy

# The allocator clears these sizes on one thread. Larger ones get fresh pages, which cost nothing until touched.
_CLEARED_BY_US = range(2 << 20, 32 << 20)


def as_batch(buffer: Any, shape: Sequence[int], dtype: Any, copy: bool) -> Array:
    array = _buffer_as_array(buffer)
    if copy:
        array = copied(array, array.dtype, "C")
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


def stack(images: list[ImageLike], *, out: Out) -> Array:
    if not images or type(images[0]) is not np.ndarray:
        images = list(same_shaped(images))
    first = as_array(images[0], "item 0 of the list")
    shape, dtype = (len(images), *first.shape), first.dtype.newbyteorder("=")
    batch = new_array(shape, dtype) if out is None else checked_out(out, shape, dtype)
    if not kernels.active.stack(images, batch):
        arrays = same_shaped(images)
        check_same_dtypes([array.dtype.newbyteorder("=") for array in arrays])
        np.stack([apart_from(array, batch) for array in arrays], out=batch)
    return batch if out is None else out


def densify(indices: ArrayLike, values: ArrayLike, shape: Sequence[int], *, out: Out) -> Array:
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
    if amounts.dtype.kind in "iu" and len(rows):
        _check_sums_fit(rows, limits, amounts)

    def scatter(flat: Array, write: bool) -> None:
        backend = reference if amounts.dtype.char in "?e" else kernels.active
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


def _check_sums_fit(rows: Array, limits: Array, amounts: Array) -> None:
    """Raises if integers that share an index add up to more than their dtype holds."""
    bounds, least, most = np.iinfo(amounts.dtype), int(amounts.min()), int(amounts.max())
    if bounds.min <= least * len(rows) and most * len(rows) <= bounds.max:
        return
    flat = rows[:, 0] if len(limits) == 1 else rows @ np.cumprod([1, *limits[:0:-1]])[::-1]
    order = flat.argsort()
    starts = np.flatnonzero(np.diff(flat[order], prepend=flat[order[0]] - 1))
    sums = np.add.reduceat(amounts[order].astype(object if amounts.itemsize == 8 else np.int64), starts)
    for group in np.flatnonzero((sums < bounds.min) | (sums > bounds.max))[:1]:
        raise ValueError(
            f"the values at {rows[order[starts[group]]].tolist()} add up to {sums[group]}, which {amounts.dtype} "
            "cannot hold; pass values of a wider dtype"
        )


def _zeros(shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    if math.prod(shape) * dtype.itemsize not in _CLEARED_BY_US:
        return np.zeros(shape, dtype)
    return _clear(np.empty(shape, dtype))


def _clear(target: Array) -> Array:
    kernels.active.clear(target.reshape(-1).view(np.uint8))
    return target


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
