"""Fills a batch: with images, or with zeros."""

from typing import Any

import numpy as np

from pixprep._arrays import Array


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
