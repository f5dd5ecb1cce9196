"""Making batches without copies that nobody asked for."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, overload

from pixprep._backends import arrays, tensors
from pixprep._dispatch import kernel
from pixprep._inputs.arguments import type_name
from pixprep._inputs.arrays import Array, Numbers, Out, Pixels, Tensor, TensorT
from pixprep._plans.options import Dtype

if TYPE_CHECKING:
    from typing_extensions import Buffer


@overload
def as_batch(buffer: Array | Buffer, shape: Sequence[int], *, dtype: Dtype | None = ..., copy: bool = ...) -> Array: ...
@overload
def as_batch(buffer: TensorT, shape: Sequence[int], *, dtype: Dtype | None = ..., copy: bool = ...) -> TensorT: ...
@kernel("buffer", on_tensors=tensors.batch.as_batch, gives="view")
def as_batch(buffer: Any, shape: Sequence[int], *, dtype: Dtype | None = None, copy: bool = False) -> Any:
    """View a buffer in another shape. Where that would take a copy, raise a ValueError that says why.

    >>> as_batch(bytes(96), (-1, 3, 2, 2), dtype="float32").shape
    (2, 3, 2, 2)

    Args:
        buffer: An array, or anything with the buffer protocol: bytes, a memoryview, an mmap.
        shape: One axis may be -1, for whatever fits.
        dtype: What a buffer of bytes holds. Values are never converted.
        copy: Return a contiguous copy, whatever the strides.
    """
    return arrays.batch.as_batch(buffer, shape, dtype, copy)


@overload
def stack(images: Iterable[Pixels], *, out: Out = ...) -> Array: ...
@overload
def stack(images: Iterable[TensorT], *, out: Out = ...) -> TensorT: ...
@kernel("images", on_tensors=tensors.batch.stack)
def stack(images: Iterable[Any], *, out: Out = None) -> Any:
    """Copy images of one shape and dtype into a batch, along a new first axis.

    >>> import numpy as np
    >>> stack([np.zeros((3, 4, 4)), np.ones((3, 4, 4))]).shape
    (2, 3, 4, 4)

    `out` is a batch to fill again. An item that differs raises an error that names it, before
    anything is written.
    """
    if not isinstance(images, (list, tuple)):
        if not isinstance(images, Iterable):
            raise TypeError(f"images must be a list of images, got {type_name(images)}")
        return stack(list(images), out=out)  # an iterator may hold tensors
    return arrays.batch.stack(list(images), out=out)


@overload
def densify(indices: Numbers, values: Numbers | float, shape: Sequence[int], *, out: Out = ...) -> Array: ...
@overload
def densify(indices: Numbers | Tensor, values: TensorT, shape: Sequence[int], *, out: Out = ...) -> TensorT: ...
@overload
def densify(indices: TensorT, values: Numbers | float, shape: Sequence[int], *, out: Out = ...) -> TensorT: ...
@kernel("values", "indices", on_tensors=tensors.batch.densify)
def densify(indices: Any, values: Any, shape: Sequence[int], *, out: Out = None) -> Any:
    """An array of zeros with `values` added at `indices`. Values that share an index add up.

    >>> densify([[0, 1], [1, 0], [0, 1]], [1.0, 2.0, 3.0], (2, 2))
    array([[0., 4.],
           [2., 0.]])

    Args:
        indices: (K,) into the flattened result, or (K, ndim). One that is negative or too large
            raises a ValueError.
        values: (K,), or one number for all. The result has their dtype, and a sum of integers that it
            cannot hold raises a ValueError.
        shape: The result's.
        out: An array to clear and fill. After an error it is unchanged. Values given as Python
            numbers take its dtype.
    """
    return arrays.batch.densify(indices, values, shape, out=out)
