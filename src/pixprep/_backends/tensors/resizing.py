"""Resizing by gathering every tap at once, and the geometry of images whose size is not known yet."""

import math
from typing import Any

import numpy as np

from pixprep._arguments import height_and_width
from pixprep._backends.tensors.ops import Ops, Size, Tensor
from pixprep._plans import Plan, Request, plan_for
from pixprep._resizer import FILTERS, Geometry, Resizer, resized, square_or_pair


def resize(ops: Ops, images: Tensor, resizer: Resizer, kept: tuple[Size, ...]) -> Tensor:
    """The `kept` height and width of the resized (N, C, H, W) images, in their dtype."""
    x, name = images, FILTERS[resizer.filter]
    if name != "nearest":
        x = ops.cast(x, ops.real(x))
    for axis, size, start in (2, resizer.height, resizer.top), (3, resizer.width, resizer.left):
        source_size, wanted = ops.sizes(x)[axis], ops.arange(kept[axis - 2], np.int64) + start
        if name == "nearest" or (size == source_size) is True:
            x = ops.take(x, (2 * wanted + 1) * source_size // (2 * size), axis)
            continue
        index, weights = _taps(ops, name, resizer.antialias, source_size, size, wanted)
        weights = ops.cast(weights[..., None] if axis == 2 else weights, x.dtype)
        # Differences from the pixel under the centre are exactly 0 on a constant image.
        base = ops.take(x, ((2 * wanted + 1) * source_size // (2 * size))[:, None], axis)
        parts = ops.xp.where(weights != 0, ops.take(x, index, axis) - base, ops.cast(0, x.dtype)) * weights
        x = ops.sum(base, axis + 1) + ops.sum(parts, axis + 1)
    return x if name == "nearest" else ops.saturated(x, images)


def _taps(ops: Ops, name: str, antialias: bool, source_size: Size, size: Size, wanted: Tensor) -> tuple[Tensor, Tensor]:
    xp, one = ops.xp, ops.cast(1, np.float64)
    last = ops.cast(source_size - 1, np.float64)
    # A graph optimiser would multiply by a constant's reciprocal, which moves a box's ties. Clipping hides it.
    scale = (last + 1) / ops.clip(last, size, size)
    stretch = xp.maximum(scale, one) if antialias else one
    radius = {"box": 0.5 if antialias else (scale + 1) / 2, "bilinear": 1, "bicubic": 2, "lanczos": 4 - antialias}[name]
    reach, centres = radius * stretch, (ops.cast(wanted, np.float64)[:, None] + 0.5) * scale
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


def late_geometry(
    ops: Ops, shape: tuple[int, ...], dtype: np.dtype[Any], request: Request, sides: tuple[Size, ...]
) -> Plan:
    """The plan for a stand-in shape, with the geometry of `_resizer` worked out again in tensors."""
    xp, (*_, reshaping, size, first, second) = ops.xp, request[:8]
    exact = [ops.cast(side, np.float64) for side in sides]

    def rounded(value: Any) -> Size:
        return ops.cast(xp.round(value), np.int64)

    if reshaping is resized:
        plan, crop = plan_for(shape, dtype, *request[:-1], None), request[-1]
        shorter = ops.cast(xp.minimum(*exact), np.int64)
        whole = height_and_width(size) if hasattr(size, "__len__") else tuple(size * side // shorter for side in sides)
        kept = frame = whole if crop is None else square_or_pair(crop, "crop")
        spare = xp.stack([ops.cast(side - part, np.float64) for side, part in zip(whole, kept, strict=True)])
        ops.require(spare >= 0, f"crop={crop} does not fit in the resized image")
        start, corner = (rounded(spare[0] / 2), rounded(spare[1] / 2)), (0, 0)
    else:
        plan, stride, scale_up = plan_for(shape, dtype, *request), first, second
        frame = square_or_pair(size, "size")
        scale = ops.clip(xp.minimum(frame[0] / exact[0], frame[1] / exact[1]), 0, np.inf if scale_up else 1)
        kept = whole = tuple(rounded(ops.clip(side * scale, 1, np.inf)) for side in exact)
        frame = frame if stride is None else tuple(side + -side % stride for side in whole)
        start, corner = (0, 0), ((frame[0] - whole[0]) // 2, (frame[1] - whole[1]) // 2)
    assert plan.geometry
    resizer = plan.geometry.resizer._replace(height=whole[0], width=whole[1], top=start[0], left=start[1])
    return plan._replace(geometry=Geometry(resizer, frame, (*corner, kept[0], kept[1])), source_sides=sides)
