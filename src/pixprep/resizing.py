"""Resizing, alone and fused with cropping and `to_tensor`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Unpack, overload

from numpy.typing import ArrayLike

from pixprep import _dispatch
from pixprep._dispatch import kernel
from pixprep._inputs.arrays import Array, Images, Out, Pixels, TensorT
from pixprep._inputs.sizes import Size, as_box, as_size
from pixprep._plans.filters import Exact, Interpolation
from pixprep._plans.geometry import resize_of
from pixprep._plans.options import (
    ColorSpace,
    Device,
    Dtype,
    LayoutName,
    Mode,
    PixelFormat,
    ResizeOptions,
    ResizeToTensorOptions,
)
from pixprep._plans.pipeline import request_of
from pixprep._plans.scaling import values_of

if TYPE_CHECKING:
    import torch


@overload
def resize(
    image: Pixels | Sequence[Pixels], size: Size, interpolation: Interpolation = ..., **options: Unpack[ResizeOptions]
) -> Array: ...
@overload
def resize(
    image: TensorT | Sequence[TensorT], size: Size, interpolation: Interpolation = ..., **options: Unpack[ResizeOptions]
) -> TensorT: ...
@kernel("image", composite=True)
def resize(
    image: Images,
    size: Size,
    interpolation: Interpolation = "bilinear",
    *,
    box: Sequence[int] | None = None,
    flip: bool = False,
    antialias: bool = True,
    exact: Exact = False,
    layout: LayoutName | None = None,
    out: Out = None,
) -> Any:
    """Resize an image, keeping its layout and dtype. Each channel is resized by itself, as in OpenCV and torch.

    >>> import numpy as np
    >>> resize(np.array([[1.0, 2.0], [3.0, 4.0]]), (1, 1))
    array([[2.5]])
    >>> resize(np.arange(5)[None], (1, 3), "nearest")
    array([[0, 2, 4]])

    Args:
        image: An image, a batch, or a list of images whose results have one shape.
        size: (height, width), or an int for the shorter side, with the longer rounded down as in torchvision.
        interpolation: "nearest" (the pixel under the centre; any dtype), or for uint8, uint16 and floats
            "box", "bilinear", "hamming", "bicubic" or "lanczos". Integers are rounded and saturated. Pillow's enums
            and integers and torchvision's InterpolationMode name them too.
        box: (top, left, height, width). Only this part of the image is resized, as if cut out first.
        flip: Mirror the result left to right.
        antialias: True follows Pillow, and widens the filter when shrinking. False follows OpenCV and torch.
        exact: True gives the installed Pillow's result bit for bit, for grey or RGB uint8. "torchvision" gives
            that of its `v2.functional.resize` on a uint8 tensor on the CPU. Without it, a pixel is nearer its
            true value.
        layout: "hwc", "chw" or "hw", as in `to_tensor`.
        out: An array to hold the result.
    """
    resizing = resize_of(as_size(size), interpolation, antialias, None, as_box(box), flip, exact)
    return _dispatch.pipeline(image, request_of(layout, None, None, resizing), None, out)[0]


@overload
def resize_to_tensor(
    image: Images,
    size: Size,
    interpolation: Interpolation = ...,
    *,
    device: Device,
    **options: Unpack[ResizeToTensorOptions],
) -> torch.Tensor: ...
@overload
def resize_to_tensor(
    image: Pixels | Sequence[Pixels],
    size: Size,
    interpolation: Interpolation = ...,
    *,
    device: None = None,
    **options: Unpack[ResizeToTensorOptions],
) -> Array: ...
@overload
def resize_to_tensor(
    image: TensorT | Sequence[TensorT],
    size: Size,
    interpolation: Interpolation = ...,
    *,
    device: None = None,
    **options: Unpack[ResizeToTensorOptions],
) -> TensorT: ...
@overload
def resize_to_tensor(
    image: Images,
    size: Size,
    interpolation: Interpolation = ...,
    *,
    device: Device | None,
    **options: Unpack[ResizeToTensorOptions],
) -> Any: ...
@kernel("image", composite=True)
def resize_to_tensor(
    image: Images,
    size: Size,
    interpolation: Interpolation = "bilinear",
    *,
    crop: Size | None = None,
    box: Sequence[int] | None = None,
    flip: bool = False,
    antialias: bool = True,
    exact: Exact = False,
    mode: Mode | None = "unit",
    mean: ArrayLike | None = None,
    std: ArrayLike | None = None,
    max_value: float | None = None,
    bgr: bool = False,
    pixel_format: PixelFormat | None = None,
    color_space: ColorSpace = "bt601",
    dtype: Dtype = "float32",
    layout: LayoutName | None = None,
    out_layout: LayoutName = "chw",
    device: Device | None = None,
    out: Out = None,
) -> Any:
    """`resize`, a centre crop and `to_tensor` in one pass, which computes only the pixels that it keeps.

    >>> import numpy as np
    >>> resize_to_tensor(np.zeros((375, 500, 3), np.uint8), 256, crop=224, mode="imagenet").shape
    (3, 224, 224)

    The result equals that of the three steps, bit for bit. `crop` is (height, width), or an int for a
    square, placed as torchvision places it. `flip` mirrors what the crop keeps.
    The other arguments are those of `resize` and `to_tensor`.
    """
    values = values_of(mode, mean, std, max_value, bgr, dtype)
    resizing = resize_of(as_size(size), interpolation, antialias, as_size(crop), as_box(box), flip, exact)
    request = request_of(layout, out_layout, values, resizing, pixel_format, color_space)
    return _dispatch.pipeline(image, request, device, out)[0]
