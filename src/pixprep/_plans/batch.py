"""Whether a buffer can be viewed in a shape, and whether sparse points fit one."""

import itertools
import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from pixprep._inputs.sizes import shape_of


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
    starts = list(itertools.accumulate(reversed(new_shape), operator.mul))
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
