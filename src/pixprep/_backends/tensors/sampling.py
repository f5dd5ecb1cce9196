"""Grid sampling by one gather for each tap. Gradients reach both the image and the grid."""

from typing import Any

import numpy as np

from pixprep._backends.reference.sampling import blend
from pixprep._backends.tensors.layouts import from_nchw, stand_in, to_nchw
from pixprep._backends.tensors.ops import Ops, Shape, Size, Tensor, is_symbolic
from pixprep._inputs.arrays import coordinate_type, is_channels_last
from pixprep._inputs.layouts import Layout
from pixprep._plans.sampling import Sampling, check_input_shape, check_map_shape, inverted, result_size, sampling_for


def affine_grid(ops: Ops, theta: Any, size: Any, align_corners: bool) -> Tensor:
    theta, (count, *sides) = ops.tensor(theta, "theta"), _result_size(size, None)
    matrices = _batched(ops, "theta", theta, count)
    points = ops.xp.stack(_along_matrices(ops, matrices, sides, align_corners, (2, 2), (0, 0), np.float64), -1)
    if count is not None:
        points = points + 0 * ops.arange(count, np.float64)[:, None, None, None]
    return ops.cast(points, coordinate_type(ops.dtype(theta)))


def grid_sample(
    ops: Ops,
    input: Any,
    grid: Any,
    mode: str,
    padding_mode: str,
    align_corners: bool,
    fill: Any,
    layout: str | None,
    *,
    out: Tensor | None,
) -> Tensor:
    images, axes = _as_nchw(ops, input, layout)
    sampling = sampling_for(ops.dtype(images), ops.shape(images)[1], mode, padding_mode, align_corners, fill)
    grid = _batched(ops, "grid", ops.tensor(grid, "grid"), ops.shape(images)[0])
    if ops.fused and not (axes or sampling.fill_step):
        return ops.fused.sample(ops, images, grid, False, grid.shape[1:3], sampling, out)
    real, start = ops.real(images), 0 if sampling.align_corners else -0.5
    x, y = (
        (ops.cast(grid[..., axis], real) + 1) * (ops.cast(size - sampling.align_corners, real) / 2) + start
        for axis, size in enumerate(ops.sizes(images)[:1:-1])
    )
    return _sample(ops, images, axes, x, y, sampling, out)


def affine_sample(
    ops: Ops,
    input: Any,
    theta: Any,
    size: Any,
    mode: str,
    padding_mode: str,
    align_corners: bool,
    fill: Any,
    layout: str | None,
    pixels: bool,
    *,
    out: Tensor | None,
) -> Tensor:
    images, axes = _as_nchw(ops, input, layout)
    sampling = sampling_for(ops.dtype(images), ops.shape(images)[1], mode, padding_mode, align_corners, fill, pixels)
    matrices = _batched(ops, "theta", ops.tensor(theta, "theta"), ops.shape(images)[0])
    sides = ops.sizes(images)[2:] if size is None else _result_size(size, ops.shape(images))[1:]
    if pixels:
        inverses = inverted(ops.cast(matrices, np.float64), ops.xp.stack)[..., None, None]
        x, y = (_along_row(ops, [inverses[:, axis, k] for k in range(3)], sides, ops.real(images)) for axis in range(2))
        return _sample(ops, images, axes, x, y, sampling, out)
    if ops.fused and not (axes or sampling.fill_step):
        return ops.fused.sample(ops, images, matrices, True, sides, sampling, out)
    sizes = [ops.cast(size, np.float64) for size in ops.sizes(images)[:1:-1]]
    spans, centres = [size - int(sampling.align_corners) for size in sizes], [(size - 1) / 2 for size in sizes]
    x, y = _along_matrices(ops, matrices, sides, sampling.align_corners, spans, centres, ops.real(images))
    return _sample(ops, images, axes, x, y, sampling, out)


def _result_size(size: Any, input_shape: Shape | None) -> tuple[Size, ...]:
    """As `result_size`, but a graph may give sizes as tensors, and leave a batch unknown."""
    if hasattr(size, "graph") and size.shape.rank == 1:
        size = [size[axis] for axis in range(size.shape[0])]
    if hasattr(size, "as_list") and len(size) == 4 and size[0] is None:  # a TensorShape
        size = size.as_list()[2:]
    if isinstance(size, (list, tuple)) and len(size) in (2, 4) and any(map(is_symbolic, size)):
        return size[0] if len(size) == 4 else None, size[-2], size[-1]
    return result_size(size, None if input_shape is None or None in input_shape[:2] else input_shape)


def _as_nchw(ops: Ops, input: Any, layout: str | None) -> tuple[Tensor, Layout | None]:
    images = ops.tensor(input, "input")
    if axes := layout if layout is None else Layout.of(*stand_in(ops.shape(images), layout)):
        images = to_nchw(ops, images, axes)
    check_input_shape(ops.shape(images), layout)
    return images, axes


def _batched(ops: Ops, name: str, places: Tensor, count: Size) -> Tensor:
    shape = ops.shape(places)
    check_map_shape(name, shape, count if isinstance(count, int) and None not in shape[:1] else None)
    return places if len(shape) == (4 if name == "grid" else 3) else places[None]


def _along_matrices(
    ops: Ops, theta: Tensor, sides: Any, align_corners: bool, spans: Any, centres: Any, real: Any
) -> list[Tensor]:
    """x and y, each (N, H, W), where -1..1 has these spans and centres."""
    theta, positions = ops.cast(theta, np.float64)[..., None, None], []
    height, width = (ops.cast(side, np.float64) for side in sides)
    for axis in range(2):
        a, b, c = (theta[:, axis, k] * spans[axis] for k in range(3))
        # A side of one pixel has no extent under align_corners, and stays at the centre.
        a, b = (
            slope * ops.clip(extent, 0, 1) / ops.clip(extent, 1, np.inf)
            for slope, extent in ((a, width - int(align_corners)), (b, height - int(align_corners)))
        )
        origin = centres[axis] + (c - a * (width - 1) - b * (height - 1)) / 2
        positions.append(_along_row(ops, [a, b, origin], sides, real))
    return positions


def _along_row(ops: Ops, row: list[Tensor], sides: Any, real: Any) -> Tensor:
    """One row of each matrix, at every pixel."""
    per_column, per_row, origin = row
    row_starts = per_row * ops.arange(sides[0], np.float64)[:, None] + origin
    return ops.arange(sides[1], real) * ops.cast(per_column, real) + ops.cast(row_starts, real)


def _sample(
    ops: Ops, images: Tensor, axes: Layout | None, x: Tensor, y: Tensor, sampling: Sampling, out: Tensor | None
) -> Tensor:
    xp, (count, channels, height, width), (maps, *sides) = ops.xp, ops.sizes(images), ops.sizes(x)
    fill = ops.constant(np.frombuffer(sampling.fill, ops.dtype(images))[:, None])
    pixels = xp.reshape(images, (count, channels, height * width))
    if sampling.taps > 1:
        pixels = ops.cast(pixels, x.dtype)
    fill = ops.cast(fill, pixels.dtype)
    points = ops.cast(sides[0], np.int64) * ops.cast(sides[1], np.int64) if hasattr(x, "graph") else sides[0] * sides[1]
    (columns, tx), (rows, ty) = (
        _taps(ops, xp.reshape(position, (maps, points)), size, sampling) for position, size in ((x, width), (y, height))
    )

    def tap(column: tuple[Tensor, Tensor], row: tuple[Tensor, Tensor]) -> Tensor:
        values = ops.take_each(pixels, row[0] * width + column[0])
        return xp.where((row[1] & column[1])[:, None], values, fill) if sampling.padding == "zeros" else values

    if sampling.taps == 1:
        values = tap(columns[0], rows[0])
    else:
        blended = [blend([tap(column, row) for column in columns], tx[:, None]) for row in rows]
        values = ops.saturated(blend(blended, ty[:, None]), images)
    result, strides = xp.reshape(values, (count, channels, *sides)), ops.strides(images)
    if axes and axes != ("chw", True):
        return ops.deliver(from_nchw(ops, result, axes), out)
    return ops.deliver(result, out, strides is not None and is_channels_last(ops.shape(images), strides))


def _taps(ops: Ops, position: Tensor, size: Size, sampling: Sampling) -> tuple[list[tuple[Tensor, Tensor]], Tensor]:
    """Each tap's index and whether that is inside the image, and the position's fraction."""
    xp, last, mirror = ops.xp, ops.cast(size - 1, position.dtype), int(not sampling.align_corners)
    if sampling.padding == "reflection":
        period, distance = ops.clip(2 * (last + mirror), 1, np.inf), xp.abs(position + mirror / 2)
        folded = distance - xp.floor(ops.clip(distance / period, 0, 2**30)) * period
        position = xp.minimum(folded, period - folded) - mirror / 2
    beyond = 3 if sampling.padding == "zeros" else int(sampling.taps == 4)
    position = ops.clip(position, -beyond, last + beyond)
    base, taps = xp.round(position) if sampling.taps == 1 else xp.floor(position), []
    for step in range(sampling.taps):
        index = base + (step - (sampling.taps - 1) // 2)
        if sampling.padding == "reflection":
            index = xp.maximum(index, -mirror - index)
            index = xp.minimum(index, 2 * last + mirror - index)
        held = ops.clip(index, 0, last)
        taps.append((ops.cast(held, np.int64), held == index))
    return taps, position - base
