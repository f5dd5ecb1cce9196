"""Pixel values: from images to tensors and back."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Unpack, overload

from numpy.typing import ArrayLike

from pixprep import _dispatch
from pixprep._dispatch import kernel
from pixprep._inputs.arrays import Array, Images, Out, Pixels, TensorT
from pixprep._plans.options import (
    ColorSpace,
    DenormalizeOptions,
    Device,
    Dtype,
    LayoutName,
    Mode,
    NormalizeOptions,
    PixelFormat,
    ToTensorOptions,
)
from pixprep._plans.pipeline import request_of
from pixprep._plans.scaling import values_of

if TYPE_CHECKING:
    import torch


@overload
def to_tensor(
    image: Images, mode: Mode | None = ..., *, device: Device, **options: Unpack[ToTensorOptions]
) -> torch.Tensor: ...
@overload
def to_tensor(
    image: Pixels | Sequence[Pixels],
    mode: Mode | None = ...,
    *,
    device: None = None,
    **options: Unpack[ToTensorOptions],
) -> Array: ...
@overload
def to_tensor(
    image: TensorT | Sequence[TensorT],
    mode: Mode | None = ...,
    *,
    device: None = None,
    **options: Unpack[ToTensorOptions],
) -> TensorT: ...
@overload
def to_tensor(
    image: Images, mode: Mode | None = ..., *, device: Device | None, **options: Unpack[ToTensorOptions]
) -> Any: ...
@kernel("image", composite=True)
def to_tensor(
    image: Images,
    mode: Mode | None = "unit",
    *,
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
    """Scale an image, cast it and put its channels first, in one pass.

    >>> import numpy as np
    >>> frame = np.array([[[255, 51, 0]]], np.uint8)
    >>> to_tensor(frame, bgr=True).ravel()
    array([0.        , 0.20000002, 1.        ], dtype=float32)
    >>> to_tensor([frame, frame], "imagenet").shape
    (2, 3, 1, 1)

    Args:
        image: A NumPy array, a PIL image, or a torch or TensorFlow tensor; or a batch, as one of those or
            a list of equal shapes. The result is of the same kind, and a NumPy array for PIL.
        mode: "unit" gives 0..1, "tf" -1..1, "imagenet" uses ImageNet's mean and std, and "caffe"
            gives BGR in 0..255 less ImageNet's mean.
        mean, std: In place of a mode: one value, or one for each channel of the result, in units of 0..1.
        max_value: The value of white. Left out, it is 65535 for uint16, 255 for other integers and 1
            for floats, and input that is plainly outside that range raises ValueError.
        bgr: The image is BGR or BGRA, as from OpenCV.
        pixel_format: "nv12" or "i420". The image is a video frame of (H * 3 / 2, W) bytes, and the result is RGB.
        color_space: The frame's: "bt601" (as OpenCV assumes), "bt709", "bt601-full" or "bt709-full".
        dtype: float32, float16 or float64; bfloat16, for a torch tensor; or uint8, for levels from 0 to 255.
        layout: The image's axes, after any batch axis: "hwc", "chw" or "hw". Left out, two axes are
            "hw", a last axis of at most 4 is "hwc", and otherwise at most 4 channels in front are "chw".
        out_layout: The result's axes.
        device: Give a torch tensor on this device. The image is uploaded as it is, and converted there.
        out: An array to hold the result.
    """
    values = values_of(mode, mean, std, max_value, bgr, dtype)
    request = request_of(layout, out_layout, values, None, pixel_format, color_space)
    return _dispatch.pipeline(image, request, device, out)[0]


@overload
def normalize(
    image: Pixels | Sequence[Pixels], mode: Mode | None = ..., **options: Unpack[NormalizeOptions]
) -> Array: ...
@overload
def normalize(
    image: TensorT | Sequence[TensorT], mode: Mode | None = ..., **options: Unpack[NormalizeOptions]
) -> TensorT: ...
@kernel("image", composite=True)
def normalize(
    image: Images,
    mode: Mode | None = None,
    *,
    mean: ArrayLike | None = None,
    std: ArrayLike | None = None,
    max_value: float | None = None,
    bgr: bool = False,
    dtype: Dtype | None = None,
    layout: LayoutName | None = None,
    out: Out = None,
) -> Any:
    """Subtract a mean and divide by a std, keeping the layout.

    >>> import numpy as np
    >>> normalize(np.array([[0, 255]], np.uint8), "tf")
    array([[-1.,  1.]], dtype=float32)

    It needs a mode ("unit", "tf", "imagenet", "caffe"), or mean and std in units of 0..1. Floats keep
    their dtype and integers give float32, unless `dtype` says otherwise. `out=image` works in place.
    The other arguments are those of `to_tensor`.
    """
    values = values_of(mode, mean, std, max_value, bgr, dtype)
    return _dispatch.pipeline(image, request_of(layout, None, values, None), None, out)[0]


@overload
def denormalize(
    x: Pixels | Sequence[Pixels], mode: Mode | None = ..., **options: Unpack[DenormalizeOptions]
) -> Array: ...
@overload
def denormalize(
    x: TensorT | Sequence[TensorT], mode: Mode | None = ..., **options: Unpack[DenormalizeOptions]
) -> TensorT: ...
@kernel("x", composite=True)
def denormalize(
    x: Images,
    mode: Mode | None = None,
    *,
    mean: ArrayLike | None = None,
    std: ArrayLike | None = None,
    max_value: float | None = None,
    bgr: bool = False,
    dtype: Dtype = "uint8",
    layout: LayoutName | None = None,
    out_layout: LayoutName | None = None,
    out: Out = None,
) -> Any:
    """Turn a normalised float tensor back into an image.

    >>> import numpy as np
    >>> tensor = to_tensor(np.array([[[255, 128, 0]]], np.uint8), "imagenet")
    >>> denormalize(tensor, "imagenet", layout="chw", out_layout="hwc")
    array([[[255, 128,   0]]], dtype=uint8)

    `mode`, `mean` and `std` are those that made the tensor. `max_value`, `bgr` and `dtype` describe the
    image to make. uint8 and uint16 are rounded half to even and saturated, and NaN gives 0; float
    results are not clipped. The layout is kept unless `out_layout` names another.
    """
    values = values_of(mode, mean, std, max_value, bgr, dtype, inverse=True)
    return _dispatch.pipeline(x, request_of(layout, out_layout, values, None), None, out)[0]
