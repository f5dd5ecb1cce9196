"""Grid sampling and affine warps, with the conventions of torch.nn.functional."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from pixprep import _backends
from pixprep._arguments import LONGEST_SIDE, whole_number
from pixprep._arrays import (
    Array,
    ImageLike,
    Out,
    apart_from,
    as_array,
    as_numbers,
    checked_out,
    coordinate_type,
    in_native_order,
    is_pil,
    new_array,
)
from pixprep._frameworks import accepts_tensors
from pixprep._sampler import Sampler, check_input_shape, check_map_shape, checked_sampler, is_channels_last, result_size


@accepts_tensors("sampling")
def affine_grid(theta: ArrayLike, size: Sequence[int], align_corners: bool = False) -> Array:
    """The (N, H, W, 2) grid of x, y that affine matrices describe, for `grid_sample`.

    >>> affine_grid([[1, 0, 0], [0, 1, 0]], (1, 2))
    array([[[[-0.5,  0. ],
             [ 0.5,  0. ]]]])

    To warp an image, `affine_sample` is faster: it needs no grid.

    Args:
        theta: (N, 2, 3) or (2, 3) matrices from the result's coordinates to the input's, both in -1..1.
            The grid is float32 if they are float32 or float16, and otherwise float64.
        size: (N, C, H, W) as in torch, or (H, W).
        align_corners: -1 and 1 are the centres of the corner pixels, not their outer edges.
    """
    matrices = as_numbers(theta, "theta")
    count, height, width = result_size(size, None)
    check_map_shape("theta", matrices.shape, count)
    dtype = np.dtype(coordinate_type(matrices.dtype))
    matrices = matrices.astype(np.float64).reshape(-1, 2, 3)
    grid = new_array((len(matrices) if count is None else count, height, width, 2), dtype)
    _backends.active.affine_grid(matrices, grid, bool(align_corners))
    return grid


@accepts_tensors("sampling")
def grid_sample(
    input: ImageLike,
    grid: ArrayLike,
    mode: str = "bilinear",
    padding_mode: str = "zeros",
    align_corners: bool = False,
    *,
    fill: float = 0,
    out: Out = None,
) -> Array:
    """Sample images at the places that a grid gives.

    >>> row = np.array([[[[10, 20, 30, 40]]]], np.uint8)
    >>> grid_sample(row, [[[0, 0], [0.75, 0], [2, 0]]], fill=255)
    array([[[[ 25,  40, 255]]]], dtype=uint8)

    A constant image stays exactly constant wherever every tap is inside it.

    Args:
        input: (N, C, H, W) in any memory order; the result keeps that order and the dtype. Integers
            are rounded and saturated. A PIL image is a batch of one.
        grid: (N, H, W, 2) of x, y in -1..1. One grid, with or without its batch axis, serves every image.
        mode: "nearest" (ties go to even; any dtype), "bilinear" or "bicubic" (uint8, uint16, floats).
        padding_mode: What lies outside: "zeros", "border" or "reflection".
        align_corners: -1 and 1 are the centres of the corner pixels, not their outer edges.
        fill: The value outside under "zeros", such as 255 for a mask's void.
        out: An array to hold the result.
    """
    source, points = _as_nchw(input), in_native_order(as_numbers(grid, "grid"))
    check_map_shape("grid", points.shape, len(source))
    if points.dtype.char not in "fd":
        points = points.astype(np.float64)
    if points.ndim == 3:
        points = points[None]
    sampler = checked_sampler(source.dtype, mode, padding_mode, align_corners, fill)
    return _sample(source, points, False, points.shape[1:3], sampler, out)


@accepts_tensors("sampling")
def affine_sample(
    input: ImageLike,
    theta: ArrayLike,
    size: Sequence[int] | None = None,
    mode: str = "bilinear",
    padding_mode: str = "zeros",
    align_corners: bool = False,
    *,
    fill: float = 0,
    out: Out = None,
) -> Array:
    """Warp images by affine matrices: `affine_grid` and `grid_sample` in one pass, with no grid in memory.

    >>> row = np.array([[[[10, 20, 30, 40]]]], np.uint8)
    >>> affine_sample(row, [[-1, 0, 0], [0, 1, 0]])
    array([[[[40, 30, 20, 10]]]], dtype=uint8)

    A matrix that moves pixels onto pixels, as the identity or a flip does, copies them bit for bit.
    `size` is the result's (H, W) or (N, C, H, W), and defaults to the input's. The other arguments
    are those of `affine_grid` and `grid_sample`.
    """
    source, matrices = _as_nchw(input), as_numbers(theta, "theta")
    check_map_shape("theta", matrices.shape, len(source))
    sides = source.shape[2:] if size is None else result_size(size, source.shape)[1:]
    sampler = checked_sampler(source.dtype, mode, padding_mode, align_corners, fill)
    return _sample(source, matrices.astype(np.float64).reshape(-1, 2, 3), True, sides, sampler, out)


def _as_nchw(input: ImageLike) -> Array:
    source = in_native_order(as_array(input, "input"))
    if is_pil(input):
        source = np.atleast_3d(source).transpose(2, 0, 1)[None]
    check_input_shape(source.shape)
    whole_number(max(source.shape[2:]), "the input's longer side", 1, LONGEST_SIDE)
    return source


def _sample(
    source: Array, places: Array, affine: bool, sides: tuple[int, ...], sampler: Sampler, out: Array | None
) -> Array:
    count, channels = source.shape[:2]
    if out is not None:
        target = checked_out(out, (count, channels, *sides), source.dtype)
        source, places = apart_from(source, target), apart_from(places, target)
    elif is_channels_last(source.shape, source.strides):
        target = new_array((count, *sides, channels), source.dtype).transpose(0, 3, 1, 2)
    else:
        target = new_array((count, channels, *sides), source.dtype)
    if source.dtype.char == "e" and sampler.taps > 1:
        wide = sampler._replace(fill=np.frombuffer(sampler.fill, np.float16).astype(np.float32).tobytes())
        target[...] = _sample(source.astype(np.float32), places, affine, sides, wide, None)
    elif target.size:
        _backends.active.sample(source, places, affine, target, sampler)
    return target if out is None else out
