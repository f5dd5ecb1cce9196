"""Resizing in float64, one axis and one tap at a time."""

from typing import Any

import numpy as np

from pixprep._backends.reference.convert import convert
from pixprep._inputs.arrays import Array
from pixprep._inputs.sizes import Box
from pixprep._plans.geometry import Resizing
from pixprep._plans.scaling import Scaling

PILLOW_ONE = 2**22
HAMMING = float(np.float32(0.54)), float(np.float32(0.46))  # Pillow has them in single precision


def resize(source: Array, target: Array, resizing: Resizing, scaling: Scaling | None, write: bool) -> bool:
    """Fill `target` with its part of the resized `source`, through `convert` if there is a `scaling`."""
    values = source
    for axis, size, start in resizing.passes():
        wanted = np.arange(start, start + target.shape[axis])
        if resizing.exact:
            index, weights = exact_taps(resizing, source.shape[axis], size, wanted)
            weights = weights.T.reshape(-1, len(index), *[1] * (3 - axis))
            total = sum(values.take(tap, axis) * weight for tap, weight in zip(index.T, weights, strict=True))
            values = np.clip((total + PILLOW_ONE // 2) // PILLOW_ONE, 0, 255)
        elif resizing.filter == "nearest" or size == source.shape[axis]:
            values = values.take((2 * wanted + 1) * source.shape[axis] // (2 * size), axis)
        else:
            values = _weighted(values, axis, *taps(resizing, source.shape[axis], size, wanted))
    dtype: np.dtype[Any] = np.dtype(np.float32) if resizing.in_floats else source.dtype
    if dtype.kind == "u" and values.dtype.kind == "f":
        values = np.rint(values).clip(0, np.iinfo(dtype).max)
    if scaling is not None:
        return convert(values.astype(dtype), target, scaling, write)
    target[...] = values
    return True


def pad(target: Array, box: Box, items: Array) -> None:
    """Set the pixels outside the box to one item for each channel."""
    top, left, height, width = box
    for part in np.s_[:top, :], np.s_[top + height :, :], np.s_[:, :left], np.s_[:, left + width :]:
        target[(..., *part)] = items[:, None, None]


def taps(resizing: Resizing, source_size: int, size: int, wanted: Array) -> tuple[Array, Array]:
    """For each wanted result pixel along an axis, a row of source indices and a row of their weights."""
    name, antialias, scale = resizing.filter, resizing.antialias, source_size / size
    position = np.float32 if resizing.in_floats else np.float64
    scale = float(position(scale))
    stretch = max(scale, 1) if antialias else 1
    radius = {"box": 0.5 if antialias else (scale + 1) / 2, "bicubic": 2, "lanczos": 4 - antialias}.get(name, 1)
    centres = ((wanted[:, None] + 0.5) * scale).astype(position).astype(np.float64)
    first, end = (np.floor(centres + side * radius * stretch + 0.5).astype(np.int64) for side in (-1, 1))
    index = first + np.arange(max((end - first).max(), 1))
    x = (index - centres + 0.5) * (1 / stretch)
    if name == "box" and antialias:
        weights = ((x > -0.5) & (x <= 0.5)).astype(np.float64)
    elif name == "box":
        weights = (np.minimum(x + 0.5, scale / 2) - np.maximum(x - 0.5, -scale / 2)).clip(0)
    elif name == "bilinear":
        weights = (1 - abs(x)).clip(0)
    elif name == "hamming":
        weights = np.sinc(x) * (HAMMING[0] + HAMMING[1] * np.cos(x * np.pi)) * (abs(x) < 1)
        weights[x == 0] = 1
    elif name == "bicubic":
        a, d = -0.5 if antialias else -0.75, abs(x).clip(max=2)
        weights = np.where(d < 1, ((a + 2) * d - (a + 3)) * d * d + 1, (((d - 5) * d + 8) * d - 4) * a)
    else:
        weights = np.sinc(x) * np.sinc(x / radius)
    # Pillow leaves out what lies past an edge, and OpenCV repeats the edge.
    held = index.clip(0, source_size - 1)
    weights[(index >= end) | (antialias & (held != index))] = 0
    missed = ~weights.any(axis=1)  # a box can, by rounding. Pillow then gives black
    weights[missed, 0] = not resizing.exact
    return held, weights / np.where(missed, 1, weights.cumsum(axis=1)[:, -1])[:, None]


def exact_taps(resizing: Resizing, source_size: int, size: int, wanted: Array) -> tuple[Array, Array]:
    """As `taps`, with Pillow's or torch's whole weights, in which PILLOW_ONE stands for 1."""
    if resizing.filter == "nearest" or size == source_size:
        step = source_size / size  # Pillow adds the steps up, so its ties fall by rounding
        index = np.cumsum(np.append(step / 2, np.full(wanted[-1], step)))[wanted, None].astype(np.int64)
        return index.clip(max=source_size - 1), np.full(index.shape, PILLOW_ONE, np.int32)
    (index, weights), one = taps(resizing, source_size, size, wanted), PILLOW_ONE
    if resizing.as_torch:  # It keeps the bits with which the largest weight of the whole axis fits an int16.
        weights = _joined_at_the_edges(index, weights)
        largest = _joined_at_the_edges(*taps(resizing, source_size, size, np.arange(size))).max()
        while largest * one + 0.5 >= 2**15:
            one //= 2
    return index, np.trunc(weights * one + np.copysign(0.5, weights)).astype(np.int32) * (PILLOW_ONE // one)


def _joined_at_the_edges(index: Array, weights: Array) -> Array:
    """The weights, with those of the taps that repeat an edge added up in the last of them."""
    joined = weights.copy()
    for tap in range(1, index.shape[1]):
        repeats = index[:, tap] == index[:, tap - 1]
        joined[repeats, tap] += joined[repeats, tap - 1]
        joined[repeats, tap - 1] = 0
    return joined


def _weighted(values: Array, axis: int, index: Array, weights: Array) -> Array:
    """Weighted differences from the heaviest tap, which are exactly 0 on a constant image."""
    base = values.take(index[np.arange(len(index)), weights.argmax(axis=1)], axis).astype(np.float64)
    total = np.zeros_like(base)
    with np.errstate(all="ignore"):
        for tap, weight in zip(index.T, weights.T.reshape(-1, len(index), *[1] * (3 - axis)), strict=True):
            total += np.where(weight == 0, 0, (values.take(tap, axis) - base) * weight)
        return np.asarray(base + total)
