"""Fills a batch: with images, with zeros, or with scattered sums."""

from typing import Any

import numpy as np

from pixprep._inputs.arrays import Array


def clear(target: Array) -> None:
    """`target` is a run of bytes."""
    target.fill(0)


def stack(images: list[Any], target: Array) -> bool:
    """False, with nothing written, unless each image is an array like the target's items and apart from it.

    The extension also declines whatever is not contiguous.
    """
    item = target.shape[1:], target.dtype
    if any(type(x) is not np.ndarray or (x.shape, x.dtype) != item or np.may_share_memory(x, target) for x in images):
        return False
    np.stack(images, out=target)
    return True


def scatter_add(indices: Array, sizes: Array, values: Array, target: Array, write: bool) -> int:
    """Returns the first row with an index out of range, or -1. Without `write`, it only finds that out."""
    bad = np.flatnonzero(((indices < 0) | (indices >= sizes)).any(axis=1))
    if len(bad):
        return int(bad[0])
    if write and len(indices):
        steps = np.cumprod([1, *sizes[:0:-1]])[::-1][: len(sizes)]
        np.add.at(target, indices @ steps, values)
    return -1
