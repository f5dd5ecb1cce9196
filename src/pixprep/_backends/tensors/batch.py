"""Views, stacks and scattered sums."""

import math
from typing import Any

import numpy as np

from pixprep._backends.tensors.ops import Ops, Tensor, is_symbolic
from pixprep._inputs.arguments import numpy_dtype
from pixprep._inputs.arrays import check_fits_memory, check_same_dtypes, check_same_shapes, plain_amounts
from pixprep._inputs.sizes import shape_of
from pixprep._plans.batch import can_view, check_points, check_reinterpretable, resolved_shape, would_copy


def as_batch(ops: Ops, buffer: Any, shape: Any, *, dtype: Any, copy: bool) -> Tensor:
    x = ops.tensor(buffer, "buffer")
    if copy and ops.strides(x) is not None:
        x = x.clone(memory_format=ops.xp.contiguous_format)
    if dtype is not None and dtype != x.dtype and numpy_dtype(dtype) != ops.dtype(x):
        check_reinterpretable(
            ops.dtype(x), None if None in ops.shape(x) else math.prod(ops.shape(x)), numpy_dtype(dtype)
        )
        if not numpy_dtype(dtype).isnative:
            raise TypeError(f"a tensor cannot hold {numpy_dtype(dtype)}, whose byte order is not this machine's")
        x = ops.reinterpret(x, numpy_dtype(dtype))
    if isinstance(shape, (list, tuple)) and any(map(is_symbolic, shape)):
        return ops.xp.reshape(x, shape)
    sizes = shape_of(shape, lowest=-1) if None in ops.shape(x) else resolved_shape(shape, math.prod(ops.shape(x)))
    _check_view(ops, x, sizes)
    return ops.xp.reshape(x, sizes)


def stack(ops: Ops, images: Any, *, out: Tensor | None) -> Tensor:
    items = [ops.tensor(item, f"item {index} of the list") for index, item in enumerate(images)]
    check_same_shapes([ops.shape(item) for item in items if None not in ops.shape(item)] or [()])
    check_same_dtypes([item.dtype for item in items])
    return ops.deliver(ops.xp.stack(items), out)


def densify(ops: Ops, indices: Any, values: Any, shape: Any, *, out: Tensor | None) -> Tensor:
    sizes, places = shape_of(shape), ops.tensor(indices, "indices")
    amounts = ops.tensor(plain_amounts(values, None if out is None else ops.dtype(ops.tensor(out, "out"))), "values")
    if ops.dtype(places).kind not in "iu" and 0 not in ops.shape(places):
        raise TypeError(f"indices must be integers, got {ops.dtype(places)}")
    given = [ops.shape(places), ops.shape(amounts)]
    if None in given[0][:1] + given[1][:1] and all(given):
        ops.require(ops.sizes(places)[0] == ops.sizes(amounts)[0], "indices and values differ in length")
        given = [(None, *shape[1:]) for shape in given]
    check_points(given[0], given[1], sizes)
    check_fits_memory(sizes, ops.dtype(amounts).itemsize)
    limits = np.array(sizes if len(places.shape) == 2 else [math.prod(sizes)], np.int64)
    rows = ops.cast(places if len(places.shape) == 2 else places[:, None], np.int64)
    inside = ops.sum(ops.cast((rows < 0) | (rows >= ops.constant(limits)), np.int32), 1) == 0
    ops.require(inside, f"an index is out of range for shape {sizes}")
    flat = ops.sum(rows * ops.constant(np.cumprod([1, *limits[:0:-1]])[::-1]), 1) * ops.cast(inside, np.int64)
    amounts = ops.xp.where(inside, amounts, ops.cast(0, amounts.dtype))  # XLA drops what it cannot refuse
    sums = ops.sum_at(flat, amounts, math.prod(sizes))
    if ops.dtype(amounts).kind in "iu":
        wide = ops.take(ops.sum_at(flat, ops.cast(amounts, np.float64), math.prod(sizes)), flat, 0)
        wrapped = ops.xp.abs(wide - ops.cast(ops.take(sums, flat, 0), np.float64)) > 2.0 ** (
            8 * ops.dtype(amounts).itemsize - 1
        )
        ops.require(~wrapped, "values that share an index add up to more than their dtype holds; pass a wider dtype")
    return ops.deliver(ops.xp.reshape(sums, sizes), out)


def _check_view(ops: Ops, x: Tensor, sizes: tuple[int, ...]) -> None:
    strides = ops.strides(x)
    if strides is not None and 0 not in x.shape and not can_view(x.shape, strides, sizes):
        raise would_copy(x.shape, strides, sizes)
