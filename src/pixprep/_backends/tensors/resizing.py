"""Resizing by gathering every tap at once, padding, and arithmetic on sizes that are not known yet."""

import math
from collections.abc import Callable

import numpy as np

from pixprep._backends.reference.resizing import HAMMING, PILLOW_ONE, exact_taps
from pixprep._backends.tensors.ops import Ops, Size, Tensor
from pixprep._inputs.arrays import Array
from pixprep._inputs.sizes import Sides
from pixprep._plans.geometry import Arithmetic, Geometry, Resizing


def resize(ops: Ops, images: Tensor, geometry: Geometry) -> Tensor:
    """The picture that the geometry makes of (N, C, H, W) images, in their dtype unless it is `in_floats`."""
    if geometry.window:
        images = ops.xp.reshape(geometry.window.of(images), (*ops.sizes(images)[:2], *geometry.window[2:]))
    x = (_exactly if geometry.resizing.exact else _resize)(ops, images, geometry.resizing, geometry.picture[2:])
    return (
        ops.take(x, geometry.picture.width - 1 - ops.arange(geometry.picture.width, np.int64), 3)
        if geometry.flip
        else x
    )


def _exactly(ops: Ops, images: Tensor, resizing: Resizing, kept: tuple[int, ...]) -> Tensor:
    """The sizes are known, so the reference's weights serve as constants. The tests hold those to the libraries."""
    x = ops.cast(images, np.int32)
    for axis, size, start in resizing.passes():
        index, weights = exact_taps(resizing, ops.shape(x)[axis], size, np.arange(start, start + kept[axis - 2]))
        parts = ops.take(x, ops.constant(index), axis) * ops.constant(weights[..., None] if axis == 2 else weights)
        x = ops.clip((ops.cast(ops.sum(parts, axis + 1), np.int32) + PILLOW_ONE // 2) // PILLOW_ONE, 0, 255)
    return ops.cast(x, np.uint8)


def _resize(ops: Ops, images: Tensor, resizing: Resizing, kept: tuple[Size, ...]) -> Tensor:
    x, name = images, resizing.filter
    if name != "nearest":
        x = ops.cast(x, ops.real(x))
    for axis, size, start in resizing.passes():
        source_size, wanted = ops.sizes(x)[axis], ops.arange(kept[axis - 2], np.int64) + start
        if name == "nearest" or (size == source_size) is True:
            x = ops.take(x, (2 * wanted + 1) * source_size // (2 * size), axis)
            continue
        index, weights = _taps(ops, resizing, source_size, size, wanted)
        weights = ops.cast(weights[..., None] if axis == 2 else weights, x.dtype)
        # Differences from the pixel under the centre are exactly 0 on a constant image.
        base = ops.take(x, ((2 * wanted + 1) * source_size // (2 * size))[:, None], axis)
        parts = ops.xp.where(weights != 0, ops.take(x, index, axis) - base, ops.cast(0, x.dtype)) * weights
        x = ops.sum(base, axis + 1) + ops.sum(parts, axis + 1)
    return x if name == "nearest" or resizing.in_floats else ops.saturated(x, images)


def _taps(ops: Ops, resizing: Resizing, source_size: Size, size: Size, wanted: Tensor) -> tuple[Tensor, Tensor]:
    name, antialias, xp, one = resizing.filter, resizing.antialias, ops.xp, ops.cast(1, np.float64)

    def position(x: Tensor) -> Tensor:
        return ops.cast(ops.cast(x, np.float32), np.float64) if resizing.in_floats else x

    last = ops.cast(source_size - 1, np.float64)
    # A graph optimiser would multiply by a constant's reciprocal, which moves a box's ties. Clipping hides it.
    scale = position((last + 1) / ops.clip(last, size, size))
    stretch = xp.maximum(scale, one) if antialias else one
    radius = {"box": 0.5 if antialias else (scale + 1) / 2, "bicubic": 2, "lanczos": 4 - antialias}.get(name, 1)
    reach, centres = radius * stretch, position((ops.cast(wanted, np.float64)[:, None] + 0.5) * scale)
    # Enough for any filter, from the sizes alone: reading `reach` would wait for a GPU.
    ratio = source_size // size + 1
    count = ratio + 2 if name == "box" else 2 * radius * (ratio if antialias else 1)
    index = xp.floor(centres - reach + 0.5) + ops.arange(count, np.float64)
    x = (index - centres + 0.5) * (1 / stretch)
    d = xp.abs(x)
    if name == "box" and antialias:
        weights = ops.cast((x > -0.5) & (x <= 0.5), np.float64)
    elif name == "box":
        weights = xp.maximum(xp.minimum(x + 0.5, scale / 2) - xp.maximum(x - 0.5, -scale / 2), 0 * one)
    elif name == "bilinear":
        weights = xp.maximum(1 - d, 0 * one)
    elif name == "hamming":
        angle = xp.maximum(d, 1e-12 * one) * math.pi
        window = HAMMING[0] + HAMMING[1] * xp.cos(angle)
        weights = xp.where(d < 1, xp.sin(angle) / angle * window, 0 * one)
    elif name == "bicubic":
        a = -0.5 if antialias else -0.75
        weights = xp.where(d < 1, ((a + 2) * d - (a + 3)) * d * d + 1, (((d - 5) * d + 8) * d - 4) * a)
    else:
        angle = xp.maximum(d, 1e-12 * one) * math.pi
        weights = xp.sin(angle) * xp.sin(angle / radius) * radius / (angle * angle)
    held = ops.clip(index, 0, last)
    counted = index < xp.floor(centres + reach + 0.5)
    weights = weights * ops.cast(counted & (held == index) if antialias else counted, np.float64)
    return ops.cast(held, np.int64), weights / xp.maximum(ops.sum(weights, 1)[:, None], 1e-12 * one)


def pad(ops: Ops, x: Tensor, geometry: Geometry, items: Array) -> Tensor:
    """The picture within its frame, which has one item for each channel."""
    (top, left, height, width), sides = geometry.picture, geometry.sides
    margins = (top, sides[0] - top - height), (left, sides[1] - left - width)
    picture = ops.pad(ops.xp.ones_like(x[:1, :1]), *margins) > 0
    x = ops.xp.where(picture, ops.pad(x, *margins), ops.constant(items[:, None, None]))
    if all(isinstance(side, int) for side in sides):
        x = ops.xp.reshape(x, (*ops.sizes(x)[:2], *sides))  # tells a graph what it cannot work out
    return x


class GraphArithmetic(Arithmetic):
    """On int64 and float64 scalars, of which any may be a tensor."""

    def __init__(self, ops: Ops) -> None:
        self._ops = ops

    def real(self, value: Size) -> Tensor:
        return self._ops.cast(value, np.float64)

    def rounded(self, value: Tensor) -> Tensor:
        return self._ops.cast(self._ops.xp.round(value), np.int64)

    def least(self, a: Size, b: Size) -> Tensor:
        return self._ops.xp.minimum(*self._alike(a, b))

    def most(self, a: Size, b: Size) -> Tensor:
        return self._ops.xp.maximum(*self._alike(a, b))

    def require(self, holds: Tensor, problem: str, detail: Callable[[], str]) -> None:
        self._ops.require(holds, problem)

    def checked(self, sides: Sides) -> Sides:
        return sides

    def rows_first(self, source: Sides, result: Sides) -> bool:
        raise ValueError("exact=True needs an image whose height and width are known; set them with tf.ensure_shape")

    def _alike(self, a: Size, b: Size) -> tuple[Tensor, Tensor]:
        dtype = getattr(a, "dtype", np.int64)
        return self._ops.cast(a, dtype), self._ops.cast(b, dtype)


class SymbolArithmetic(Arithmetic):
    """On torch's symbols for sizes. They act as numbers, but each comparison ties the graph to its outcome."""

    def __init__(self, ops: Ops) -> None:
        self._xp = ops.xp

    def least(self, a: Size, b: Size) -> Size:
        return self._xp.sym_min(a, b)

    def most(self, a: Size, b: Size) -> Size:
        return self._xp.sym_max(a, b)

    def checked(self, sides: Sides) -> Sides:
        return sides
