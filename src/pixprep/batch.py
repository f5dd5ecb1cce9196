"""Making batches without copies that nobody asked for."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from numpy.typing import ArrayLike, DTypeLike

from pixprep import _dispatch
from pixprep._inputs.arguments import type_name
from pixprep._inputs.arrays import ImageLike, Out


def as_batch(buffer: Any, shape: Sequence[int], *, dtype: DTypeLike | None = None, copy: bool = False) -> Any:
    """View a buffer in another shape. Where that would take a copy, raise a ValueError that says why.

    >>> as_batch(bytes(96), (-1, 3, 2, 2), dtype="float32").shape
    (2, 3, 2, 2)

    Args:
        buffer: An array, or anything with the buffer protocol: bytes, a memoryview, an mmap.
        shape: One axis may be -1, for whatever fits.
        dtype: What a buffer of bytes holds. Values are never converted.
        copy: Return a contiguous copy, whatever the strides.
    """
    if _dispatch.compiling():
        return _dispatch.compiled(as_batch, locals(), buffer, gives="view")
    return _dispatch.as_batch(buffer, shape, dtype, copy)


def stack(images: Iterable[ImageLike], *, out: Out = None) -> Any:
    """Copy images of one shape and dtype into a batch, along a new first axis.

    >>> import numpy as np
    >>> stack([np.zeros((3, 4, 4)), np.ones((3, 4, 4))]).shape
    (2, 3, 4, 4)

    `out` is a batch to fill again. An item that differs raises an error that names it, before
    anything is written.
    """
    if _dispatch.compiling():
        return _dispatch.compiled(stack, locals(), images)
    if not isinstance(images, Iterable):
        raise TypeError(f"images must be a list of images, got {type_name(images)}")
    return _dispatch.stack(list(images), out=out)


def densify(indices: ArrayLike, values: ArrayLike, shape: Sequence[int], *, out: Out = None) -> Any:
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
    if _dispatch.compiling():
        return _dispatch.compiled(densify, locals(), values, indices)
    return _dispatch.densify(indices, values, shape, out=out)
