"""Grid sampling and affine warps."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pixprep._backends import kernels
from pixprep._inputs.arguments import whole_number
from pixprep._inputs.arrays import (
    Array,
    ImageLike,
    Out,
    apart_from,
    as_array,
    as_numbers,
    checked_out,
    coordinate_type,
    copied,
    in_native_order,
    is_channels_last,
    new_array,
)
from pixprep._inputs.layouts import Layout
from pixprep._inputs.pillow import is_pil
from pixprep._inputs.sizes import LONGEST_SIDE
from pixprep._plans.sampling import Sampling, check_input_shape, check_map_shape, inverted, result_size, sampling_for


def affine_grid(theta: ArrayLike, size: Sequence[int], align_corners: bool) -> Array:
    matrices = as_numbers(theta, "theta")
    count, height, width = result_size(size, None)
    check_map_shape("theta", matrices.shape, count)
    dtype = np.dtype(coordinate_type(matrices.dtype))
    matrices = matrices.astype(np.float64).reshape(-1, 2, 3)
    grid = new_array((len(matrices) if count is None else count, height, width, 2), dtype)
    kernels.active.affine_grid(matrices, grid, bool(align_corners))
    return grid


def grid_sample(
    input: ImageLike,
    grid: ArrayLike,
    mode: str,
    padding_mode: str,
    align_corners: bool,
    fill: Any,
    layout: str | None,
    *,
    out: Out,
) -> Array:
    (source, axes), points = _as_nchw(input, layout), in_native_order(as_numbers(grid, "grid"))
    check_map_shape("grid", points.shape, len(source))
    if points.dtype.char not in "fd":
        points = points.astype(np.float64)
    if points.ndim == 3:
        points = points[None]
    sampling = sampling_for(source.dtype, source.shape[1], mode, padding_mode, align_corners, fill)
    return _sample(source, axes, points, False, points.shape[1:3], sampling, out)


def affine_sample(
    input: ImageLike,
    theta: ArrayLike,
    size: Sequence[int] | None,
    mode: str,
    padding_mode: str,
    align_corners: bool,
    fill: Any,
    layout: str | None,
    pixels: bool,
    *,
    out: Out,
) -> Array:
    (source, axes), matrices = _as_nchw(input, layout), as_numbers(theta, "theta")
    check_map_shape("theta", matrices.shape, len(source))
    sides = source.shape[2:] if size is None else result_size(size, source.shape)[1:]
    sampling = sampling_for(source.dtype, source.shape[1], mode, padding_mode, align_corners, fill, pixels)
    matrices = matrices.astype(np.float64).reshape(-1, 2, 3)
    return _sample(source, axes, _inverted(matrices) if pixels else matrices, True, sides, sampling, out)


def _inverted(matrices: Array) -> Array:
    with np.errstate(all="ignore"):
        inverses: Array = inverted(matrices, np.stack)
    if not (finite := np.isfinite(inverses).all((1, 2))).all():
        raise ValueError(f"with pixels=True, theta must have an inverse; got {matrices[finite.argmin()].tolist()}")
    return inverses


def _as_nchw(input: ImageLike, layout: str | None) -> tuple[Array, Layout | None]:
    source = in_native_order(as_array(input, "input"))
    if axes := layout if layout is None else Layout.of(source.shape, layout):
        source = axes.nchw(source)
    elif is_pil(input):
        source = np.atleast_3d(source).transpose(2, 0, 1)[None]
    check_input_shape(source.shape, layout)
    whole_number(max(source.shape[2:]), "the input's longer side", 1, LONGEST_SIDE)
    return source, axes


def _sample(
    source: Array,
    axes: Layout | None,
    places: Array,
    affine: bool,
    sides: tuple[int, ...],
    sampling: Sampling,
    out: Array | None,
) -> Array:
    count, channels = source.shape[:2]
    shape = axes.shape(count, channels, *sides) if axes else (count, channels, *sides)
    if out is not None:
        result = checked_out(out, shape, source.dtype)
        source, places = apart_from(source, result), apart_from(places, result)
    elif axes in (None, ("chw", True)) and is_channels_last(source.shape, source.strides):
        result = new_array((count, *sides, channels), source.dtype).transpose(0, 3, 1, 2)
    else:
        result = new_array(shape, source.dtype)
    target = axes.nchw(result) if axes else result
    if source.dtype.char == "e" and sampling.taps > 1:
        fill = np.frombuffer(sampling.fill, np.float16).astype(np.float32).tobytes()
        wide = replace(sampling, fill=fill, fill_step=2 * sampling.fill_step)
        target[...] = _sample(copied(source, np.dtype(np.float32)), None, places, affine, sides, wide, None)
    elif target.size:
        kernels.active.sample(source, places, affine, target, sampling)
    return result if out is None else out
