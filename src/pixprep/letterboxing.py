"""Fitting a frame into a detector's input, and taking boxes back to the frame."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Unpack, overload

from numpy.typing import ArrayLike

from pixprep import _dispatch
from pixprep._backends import arrays, tensors
from pixprep._dispatch import kernel
from pixprep._inputs.arguments import as_stats
from pixprep._inputs.arrays import Array, ImageLike, Images, Numbers, Out, Pixels, TensorT
from pixprep._inputs.sizes import Size, as_size
from pixprep._plans.filters import Interpolation
from pixprep._plans.geometry import letterbox_of
from pixprep._plans.options import (
    ColorSpace,
    Device,
    Dtype,
    LayoutName,
    LetterboxOptions,
    Mode,
    PixelFormat,
)
from pixprep._plans.pipeline import Plan, have_one_source, request_of
from pixprep._plans.placements import BOXES_TO_FRAME, BOXES_TO_PICTURE, POINTS_TO_FRAME, PlacementFields
from pixprep._plans.scaling import values_of

if TYPE_CHECKING:
    import torch


class Placement(PlacementFields):
    """Where the scaled picture lies within the result of `letterbox`, and its size over the frame's.

    A named tuple of top, left, height, width, scale_y and scale_x.
    """

    __slots__ = ()

    @overload
    def restore(self, boxes: Numbers) -> Array: ...
    @overload
    def restore(self, boxes: TensorT) -> TensorT: ...
    @kernel("boxes", on_tensors=functools.partial(tensors.placements.move, how=BOXES_TO_FRAME))
    def restore(self, boxes: Any) -> Any:
        """Take xyxy boxes from the letterboxed picture to the frame, and clip them to it.

        >>> Placement(top=140, left=0, height=360, width=640, scale_y=0.5, scale_x=0.5).restore([10, 140, 20, 600])
        array([ 20.,   0.,  40., 720.])

        Columns after the fourth, such as score and class, are kept. The result is a new float array.
        """
        return arrays.placements.move(self, boxes, BOXES_TO_FRAME)

    @overload
    def restore_points(self, points: Numbers) -> Array: ...
    @overload
    def restore_points(self, points: TensorT) -> TensorT: ...
    @kernel("points", on_tensors=functools.partial(tensors.placements.move, how=POINTS_TO_FRAME))
    def restore_points(self, points: Any) -> Any:
        """Take x, y points to the frame. They are not clipped, and columns after the second are kept.

        >>> Placement(140, 0, 360, 640, 0.5, 0.5).restore_points([[10, 150, 0.9]])
        array([[20. , 20. ,  0.9]])
        """
        return arrays.placements.move(self, points, POINTS_TO_FRAME)

    @overload
    def restore_mask(self, mask: Pixels) -> Array: ...
    @overload
    def restore_mask(self, mask: TensorT) -> TensorT: ...
    @kernel("mask", on_tensors=tensors.placements.restore_mask)
    def restore_mask(self, mask: ImageLike) -> Any:
        """Cut the padding off (H, W), (K, H, W) or (N, K, H, W) masks, and scale them to the frame.

        >>> import numpy as np
        >>> Placement(140, 0, 360, 640, 0.5, 0.5).restore_mask(np.zeros((5, 160, 160), np.float32)).shape
        (5, 720, 1280)

        A mask covers the whole letterboxed picture, at its size or smaller by a whole factor. The dtype is kept:
        floats are interpolated bilinearly, and labels and booleans take the nearest.
        """
        return arrays.placements.restore_mask(self, mask)

    @overload
    def apply(self, boxes: Numbers) -> Array: ...
    @overload
    def apply(self, boxes: TensorT) -> TensorT: ...
    @kernel("boxes", on_tensors=functools.partial(tensors.placements.move, how=BOXES_TO_PICTURE))
    def apply(self, boxes: Any) -> Any:
        """Take xyxy boxes from the frame to the letterboxed picture, such as labels for training. Undoes `restore`.

        >>> Placement(140, 0, 360, 640, 0.5, 0.5).apply([20, 0, 40, 720])
        array([ 10., 140.,  20., 500.])
        """
        return arrays.placements.move(self, boxes, BOXES_TO_PICTURE)


@overload
def letterbox(
    image: Images, size: Size = ..., *, device: Device, **options: Unpack[LetterboxOptions]
) -> tuple[torch.Tensor, Any]: ...
@overload
def letterbox(
    image: Pixels, size: Size = ..., *, device: None = None, **options: Unpack[LetterboxOptions]
) -> tuple[Array, Placement]: ...
@overload
def letterbox(
    image: TensorT, size: Size = ..., *, device: None = None, **options: Unpack[LetterboxOptions]
) -> tuple[TensorT, Placement]: ...
@overload
def letterbox(
    image: Sequence[Pixels], size: Size = ..., *, device: None = None, **options: Unpack[LetterboxOptions]
) -> tuple[Array, Any]: ...
@overload
def letterbox(
    image: Sequence[TensorT], size: Size = ..., *, device: None = None, **options: Unpack[LetterboxOptions]
) -> tuple[TensorT, Any]: ...
@overload
def letterbox(
    image: Images, size: Size = ..., *, device: Device | None, **options: Unpack[LetterboxOptions]
) -> tuple[Any, Any]: ...
@kernel("image", composite=True, gives="more")
def letterbox(
    image: Images,
    size: Size = 640,
    *,
    interpolation: Interpolation = "bilinear",
    stride: int | None = None,
    scale_up: bool = True,
    fill: ArrayLike = 114,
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
) -> tuple[Any, Any]:
    """Scale a frame to fit, centre it in padding and make it a tensor, in one pass, as YOLO models expect.

    >>> import numpy as np
    >>> tensor, placement = letterbox(np.zeros((720, 1280, 3), np.uint8), bgr=True)
    >>> tensor.shape, placement.top, placement.height
    ((3, 640, 640), 140, 360)

    An odd pixel of padding goes to the bottom or right.

    Args:
        image: An image, a batch, or a list. A list of mixed sizes gives a batch and a list of Placements;
            anything else gives one Placement.
        size: (height, width), or an int for a square.
        interpolation: As in `resize` with no antialiasing, which is OpenCV's way. "box" is its INTER_AREA.
        stride: Pad only to the next multiple of this. A list is padded to the largest of its results.
        scale_up: False leaves a small image at its own size.
        fill: The padding, as a level in 0..255 whatever the dtype, or one for each channel of the image.

    The other arguments are those of `to_tensor`.
    """
    values = values_of(mode, mean, std, max_value, bgr, dtype)
    fitting = letterbox_of(as_size(size), stride, scale_up, as_stats(fill, "fill") or (), interpolation)
    request = request_of(layout, out_layout, values, fitting, pixel_format, color_space)
    tensor, plans = _dispatch.pipeline(image, request, device, out)
    if not isinstance(plans, list):
        return tensor, _placement(plans)
    placements = [_placement(plan) for plan in plans]
    return tensor, placements[0] if have_one_source(plans) else placements


def _placement(plan: Plan) -> Placement:
    assert plan.geometry
    picture, (height, width) = plan.geometry.picture, plan.geometry.source
    return Placement(*picture, picture.height / height, picture.width / width)
