"""Grid sampling and affine warps."""

from collections.abc import Sequence
from dataclasses import replace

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
    in_native_order,
    is_channels_last,
    new_array,
)
from pixprep._inputs.pillow import is_pil
from pixprep._inputs.sizes import LONGEST_SIDE
from pixprep._plans.sampling import Sampling, check_input_shape, check_map_shape, result_size, sampling_for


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
    input: ImageLike, grid: ArrayLike, mode: str, padding_mode: str, align_corners: bool, fill: float, *, out: Out
) -> Array:
    source, points = _as_nchw(input), in_native_order(as_numbers(grid, "grid"))
    check_map_shape("grid", points.shape, len(source))
    if points.dtype.char not in "fd":
        points = points.astype(np.float64)
    if points.ndim == 3:
        points = points[None]
    sampling = sampling_for(source.dtype, mode, padding_mode, align_corners, fill)
    return _sample(source, points, False, points.shape[1:3], sampling, out)


def affine_sample(
    input: ImageLike,
    theta: ArrayLike,
    size: Sequence[int] | None,
    mode: str,
    padding_mode: str,
    align_corners: bool,
    fill: float,
    *,
    out: Out,
) -> Array:
    source, matrices = _as_nchw(input), as_numbers(theta, "theta")
    check_map_shape("theta", matrices.shape, len(source))
    sides = source.shape[2:] if size is None else result_size(size, source.shape)[1:]
    sampling = sampling_for(source.dtype, mode, padding_mode, align_corners, fill)
    return _sample(source, matrices.astype(np.float64).reshape(-1, 2, 3), True, sides, sampling, out)


def _as_nchw(input: ImageLike) -> Array:
    source = in_native_order(as_array(input, "input"))
    if is_pil(input):
        source = np.atleast_3d(source).transpose(2, 0, 1)[None]
    check_input_shape(source.shape)
    whole_number(max(source.shape[2:]), "the input's longer side", 1, LONGEST_SIDE)
    return source


def _sample(
    source: Array, places: Array, affine: bool, sides: tuple[int, ...], sampling: Sampling, out: Array | None
) -> Array:
    count, channels = source.shape[:2]
    if out is not None:
        target = checked_out(out, (count, channels, *sides), source.dtype)
        source, places = apart_from(source, target), apart_from(places, target)
    elif is_channels_last(source.shape, source.strides):
        target = new_array((count, *sides, channels), source.dtype).transpose(0, 3, 1, 2)
    else:
        target = new_array((count, channels, *sides), source.dtype)
    if source.dtype.char == "e" and sampling.taps > 1:
        wide = replace(sampling, fill=np.frombuffer(sampling.fill, np.float16).astype(np.float32).tobytes())
        target[...] = _sample(source.astype(np.float32), places, affine, sides, wide, None)
    elif target.size:
        kernels.active.sample(source, places, affine, target, sampling)
    return target if out is None else out
