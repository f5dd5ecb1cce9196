"""An antialiased affine warp, one tap at a time, and changes of colour. Both take one RGB image of bytes."""

import math

import numpy as np

from pixprep._backends.reference.convert import convert
from pixprep._inputs.arrays import Array
from pixprep._plans.augmentation import Jitter, Warping
from pixprep._plans.scaling import Scaling

_GREY = np.array([0.2989, 0.587, 0.114])


def warp(source: Array, target: Array, warping: Warping, scaling: Scaling | None) -> None:
    """The target has three channels, or only the first. With a `scaling`, it gets the rounded levels scaled."""
    y, x = np.indices(target.shape[2:]) + 0.5
    (columns, across), (rows, down) = (
        _taps(a * x + b * y + c, math.hypot(a, b), size, warping.filter)
        for (a, b, c), size in ((warping.to_source[:3], source.shape[3]), (warping.to_source[3:], source.shape[2]))
    )
    total = sum(source[0][:, row, column] * (one * other) for row, one in rows for column, other in columns)
    fill = np.array(warping.fill)[:, None, None]
    levels = (fill + (np.clip(total, 0, 255) - fill) * across * down)[None, : target.shape[1]]
    if source.dtype == np.uint8:  # Levels that are floats keep their fractions.
        levels = np.rint(levels).astype(np.uint8)
    if scaling:
        convert(levels, target, scaling, True)
    else:
        target[...] = levels


def _taps(position: Array, span: float, size: int, filter_: str) -> tuple[list[tuple[Array, Array]], Array]:
    """Each tap's index and weight, and how much of the target's pixel the picture covers."""
    if filter_ == "nearest":
        index = np.floor(position).clip(0, size - 1).astype(np.intp)
        return [(index, np.ones_like(position))], (position >= 0) & (position < size)
    covered = (np.minimum(position, size - position) / span + 0.5).clip(0, 1)
    centre, stretch = position.clip(0.5, size - 0.5) - 0.5, max(span, 1)
    reach, taps = stretch * (1 if filter_ == "bilinear" else 2), []
    for step in range(min(math.ceil(2 * reach), size)):
        index = np.maximum(np.floor(centre - reach) + 1, 0) + step
        d = np.abs(index - centre) / stretch
        cubic = np.where(d < 1, (1.5 * d - 2.5) * d * d + 1, ((-0.5 * d + 2.5) * d - 4) * d + 2) * (d < 2)
        weight = (np.maximum(1 - d, 0) if filter_ == "bilinear" else cubic) * (index < size)
        taps.append((np.minimum(index, size - 1).astype(np.intp), weight))
    total = sum(weight for _, weight in taps)
    return [(index, weight / total) for index, weight in taps], covered


def jitter(source: Array, target: Array, changes: Jitter, scaling: Scaling) -> None:
    """The target has three channels, or only the first."""
    order = slice(None, None, -1 if changes.bgr else 1)
    rgb = source[0, order].astype(np.float64)
    for name, factor in changes.changes:
        if name == "hue":
            rgb = _with_hue_turned(rgb, factor)
            continue
        grey = np.tensordot(_GREY, rgb, 1)
        other = {"brightness": 0, "contrast": grey.mean(), "saturation": grey}[name]
        rgb = (factor * rgb + (1 - factor) * other).clip(0, 255)
    convert(rgb[None, order][:, : target.shape[1]].astype(np.float32), target, scaling, True)


def _with_hue_turned(rgb: Array, turns: float) -> Array:
    (red, green, blue), value, chroma = rgb, rgb.max(0), np.ptp(rgb, 0)
    sector = np.where(
        value == red, green - blue, np.where(value == green, blue - red + 2 * chroma, red - green + 4 * chroma)
    )
    k = (sector / np.maximum(chroma, 1e-9) + 6 * turns + np.array([5, 3, 1])[:, None, None]) % 6
    return np.asarray(value - chroma * np.minimum(k, 4 - k).clip(0, 1))
