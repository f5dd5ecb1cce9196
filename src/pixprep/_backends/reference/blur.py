"""Blurring and sharpening one image of bytes."""

from typing import Any, Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pixprep._backends.reference.colors import fused, pillow_blend
from pixprep._inputs.arrays import Array
from pixprep._plans.augmentation import BoxBlur, Rounding


def box_blur(source: Array, target: Array, blur: BoxBlur) -> None:
    weights, levels = [blur.outer, *[blur.inner] * (2 * blur.radius + 1), blur.outer], source.astype(np.int64)
    for axis in 3, 3, 3, 2, 2, 2:
        levels = (_filtered(levels, weights, axis, "edge") + 2**23) % 2**32 >> 24
    target[...] = levels


def gaussian_blur(source: Array, target: Array, across: Array, down: Array) -> None:
    """The weights go from the centre outwards."""
    levels = source.astype(np.float64)
    for axis, half in (3, across), (2, down):
        levels = _filtered(levels, np.concatenate([half[:0:-1], half]), axis, "reflect")
    target[...] = np.rint(levels)


def sharpen(source: Array, target: Array, factor: float, rounding: Rounding) -> None:
    levels = source.astype(np.float64)
    smooth = np.rint((_filtered(_filtered(levels, [1, 1, 1], 2, "edge"), [1, 1, 1], 3, "edge") + 4 * levels) / 13)
    if rounding == "pillow":
        levels = pillow_blend(levels, smooth, factor)
    else:
        levels = fused(smooth - levels, 1 - factor, levels).clip(0, 255)
    target[...] = source
    target[..., 1:-1, 1:-1] = levels[..., 1:-1, 1:-1]


def _filtered(levels: Array, weights: Any, axis: int, edges: Literal["edge", "reflect"]) -> Array:
    margins = [(len(weights) // 2,) * 2 if each == axis else (0, 0) for each in range(4)]
    return np.asarray(sliding_window_view(np.pad(levels, margins, edges), len(weights), axis) @ np.array(weights))
