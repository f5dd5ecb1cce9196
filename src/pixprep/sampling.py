"""Grid sampling and affine warps, with the conventions of torch.nn.functional."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Unpack, overload

from numpy.typing import ArrayLike

from pixprep._backends import arrays, tensors
from pixprep._dispatch import kernel
from pixprep._inputs.arrays import Array, ImageLike, Numbers, Out, Pixels, Tensor, TensorT
from pixprep._plans.options import LayoutName, PaddingMode, SamplingMode, SamplingOptions


@overload
def affine_grid(theta: Numbers, size: Sequence[int], align_corners: bool = ...) -> Array: ...
@overload
def affine_grid(theta: TensorT, size: Sequence[int], align_corners: bool = ...) -> TensorT: ...
@kernel("theta", on_tensors=tensors.sampling.affine_grid)
def affine_grid(theta: Any, size: Sequence[int], align_corners: bool = False) -> Any:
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
    return arrays.sampling.affine_grid(theta, size, align_corners)


@overload
def grid_sample(
    input: Pixels,
    grid: Numbers | Tensor,
    mode: SamplingMode = ...,
    padding_mode: PaddingMode = ...,
    align_corners: bool = ...,
    **options: Unpack[SamplingOptions],
) -> Array: ...
@overload
def grid_sample(
    input: TensorT,
    grid: Numbers | Tensor,
    mode: SamplingMode = ...,
    padding_mode: PaddingMode = ...,
    align_corners: bool = ...,
    **options: Unpack[SamplingOptions],
) -> TensorT: ...
@kernel("input", beside=("grid",), on_tensors=tensors.sampling.grid_sample)
def grid_sample(
    input: ImageLike,
    grid: Any,
    mode: SamplingMode = "bilinear",
    padding_mode: PaddingMode = "zeros",
    align_corners: bool = False,
    *,
    fill: ArrayLike = 0,
    layout: LayoutName | None = None,
    out: Out = None,
) -> Any:
    """Sample images at the places that a grid gives.

    >>> import numpy as np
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
        fill: The value outside under "zeros", such as 255 for a mask's void; or one for each channel.
        layout: "hwc", "chw" or "hw": the axes of the input and the result, with or without a batch axis.
        out: An array to hold the result.
    """
    return arrays.sampling.grid_sample(input, grid, mode, padding_mode, align_corners, fill, layout, out=out)


@overload
def affine_sample(
    input: Pixels,
    theta: Numbers | Tensor,
    size: Sequence[int] | None = ...,
    mode: SamplingMode = ...,
    padding_mode: PaddingMode = ...,
    align_corners: bool = ...,
    *,
    pixels: bool = ...,
    **options: Unpack[SamplingOptions],
) -> Array: ...
@overload
def affine_sample(
    input: TensorT,
    theta: Numbers | Tensor,
    size: Sequence[int] | None = ...,
    mode: SamplingMode = ...,
    padding_mode: PaddingMode = ...,
    align_corners: bool = ...,
    *,
    pixels: bool = ...,
    **options: Unpack[SamplingOptions],
) -> TensorT: ...
@kernel("input", beside=("theta",), on_tensors=tensors.sampling.affine_sample)
def affine_sample(
    input: ImageLike,
    theta: Any,
    size: Sequence[int] | None = None,
    mode: SamplingMode = "bilinear",
    padding_mode: PaddingMode = "zeros",
    align_corners: bool = False,
    *,
    fill: ArrayLike = 0,
    layout: LayoutName | None = None,
    pixels: bool = False,
    out: Out = None,
) -> Any:
    """Warp images by affine matrices: `affine_grid` and `grid_sample` in one pass, with no grid in memory.

    >>> import numpy as np
    >>> row = np.array([[[[10, 20, 30, 40]]]], np.uint8)
    >>> affine_sample(row, [[-1, 0, 0], [0, 1, 0]])
    array([[[[40, 30, 20, 10]]]], dtype=uint8)

    With `pixels=True`, a matrix is as `cv2.warpAffine` takes it: from the input's column and row to the result's.

    >>> affine_sample(row[0, 0], [[1, 0, 1], [0, 1, 0]], layout="hw", pixels=True, fill=9)
    array([[ 9, 10, 20, 30]], dtype=uint8)

    A matrix that moves pixels onto pixels, as the identity or a flip does, copies them bit for bit.
    `size` is the result's (H, W) or (N, C, H, W), and defaults to the input's. The other arguments
    are those of `affine_grid` and `grid_sample`.
    """
    return arrays.sampling.affine_sample(
        input, theta, size, mode, padding_mode, align_corners, fill, layout, pixels, out=out
    )
