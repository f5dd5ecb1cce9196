"""Affine warps, one tap at a time, and changes of colour. Each takes one image of levels from 0 to 255."""

import math

import numpy as np

from pixprep._backends.reference.colors import CHANGED
from pixprep._backends.reference.convert import convert
from pixprep._inputs.arrays import Array
from pixprep._plans.augmentation import Jitter, Warping
from pixprep._plans.scaling import Scaling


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


def jitter(source: Array, target: Array, changes: Jitter, scaling: Scaling | None) -> None:
    """The target has three channels, or only the first."""
    order = slice(None, None, -1 if changes.bgr else 1)
    rgb, changed = source[0, order].astype(np.float64), CHANGED[changes.rounding]
    for name, factor in changes.changes:
        rgb = changed(rgb, name, factor)
    levels = rgb[None, order][:, : target.shape[1]].astype(np.float32)
    if scaling:
        convert(levels, target, scaling, True)
    else:
        target[...] = np.rint(levels)


def look_up(source: Array, target: Array, tables: Array) -> None:
    """`tables` is (C, 256)."""
    target[0] = tables[np.arange(len(tables))[:, None, None], source[0]]


def histogram(source: Array, counts: Array) -> None:
    """`counts` is (C, 256)."""
    counts[...] = [np.bincount(plane.ravel(), minlength=256) for plane in source[0]]


def affine(source: Array, target: Array, warping: Warping) -> None:
    """Pillow's affine transform: not antialiased, with the edge repeated, and cut down to whole levels."""
    height, width = source.shape[2:]
    y, x = list[Array](np.indices(target.shape[2:]))
    xx, xy, x0, yx, yy, y0 = warping.to_source
    if warping.filter != "nearest":
        x, y = xx * (x + 0.5) + xy * (y + 0.5) + x0, yx * (x + 0.5) + yy * (y + 0.5) + y0
    elif xy or yx:
        rows = [(xx, xy, x0 + xx * 0.5 + xy * 0.5), (yx, yy, y0 + yx * 0.5 + yy * 0.5)]
        x, y = ((a * x + b * y + c) / 65536 for a, b, c in np.floor(np.array(rows) * 65536 + 0.5))
    else:
        x, y = np.where(x, xx, x0 + xx * 0.5).cumsum(1), np.where(y, yy, y0 + yy * 0.5).cumsum(0)

    def at(row: Array, column: Array) -> Array:
        return np.asarray(
            source[0][:, row.clip(0, height - 1).astype(int), column.clip(0, width - 1).astype(int)], float
        )

    if warping.filter == "nearest":
        levels = at(y, x)
    else:
        (top, down), (left, across) = np.divmod(y - 0.5, 1), np.divmod(x - 0.5, 1)
        steps = range(2) if warping.filter == "bilinear" else range(-1, 3)
        levels = _between([_between([at(top + j, left + k) for k in steps], across) for j in steps], down)
    fill = np.array(warping.fill)[: len(levels), None, None]
    target[0] = np.where((x >= 0) & (x < width) & (y >= 0) & (y < height), levels.clip(0, 255), fill)


def _between(taps: list[Array], t: Array) -> Array:
    if len(taps) == 2:
        return np.asarray(taps[0] + (taps[1] - taps[0]) * t)
    a, b, c, d = taps
    return np.asarray(b + t * (c - a + t * (2 * (a - b) + c - d + t * (b - a - c + d))))
