"""Fitting a frame into a detector's input, and taking boxes back to the frame."""

from __future__ import annotations

from typing import Any

from numpy.typing import ArrayLike, DTypeLike

from pixprep import _dispatch
from pixprep._inputs.arguments import as_stats
from pixprep._inputs.arrays import Images, Out
from pixprep._inputs.sizes import Size, as_size
from pixprep._plans.detection import PlacementFields
from pixprep._plans.geometry import letterbox_of
from pixprep._plans.pipeline import request_of
from pixprep._plans.scaling import values_of


class Placement(PlacementFields):
    """Where the scaled picture lies within the result of `letterbox`, and its size over the frame's.

    A named tuple of top, left, height, width, scale_y and scale_x.
    """

    __slots__ = ()

    def restore(self, boxes: ArrayLike) -> Any:
        """Take xyxy boxes from the letterboxed picture to the frame, and clip them to it.

        >>> Placement(top=140, left=0, height=360, width=640, scale_y=0.5, scale_x=0.5).restore([10, 140, 20, 600])
        array([ 20.,   0.,  40., 720.])

        Columns after the fourth, such as score and class, are kept. The result is a new float array.
        """
        return _dispatch.restore(self, boxes)


def letterbox(
    image: Images,
    size: Size = 640,
    *,
    stride: int | None = None,
    scale_up: bool = True,
    fill: ArrayLike = 114,
    mode: str | None = "unit",
    mean: ArrayLike | None = None,
    std: ArrayLike | None = None,
    max_value: float | None = None,
    bgr: bool = False,
    dtype: DTypeLike = "float32",
    layout: str | None = None,
    out_layout: str = "chw",
    device: Any = None,
    out: Out = None,
) -> tuple[Any, Placement]:
    """Scale a frame to fit, centre it in padding and make it a tensor, in one pass, as YOLO models expect.

    >>> import numpy as np
    >>> tensor, placement = letterbox(np.zeros((720, 1280, 3), np.uint8), bgr=True)
    >>> tensor.shape, placement.top, placement.height
    ((3, 640, 640), 140, 360)

    Scaling is bilinear with no antialiasing. An odd pixel of padding goes to the bottom or right.

    Args:
        image: An image, a batch, or a list of one shape.
        size: (height, width), or an int for a square.
        stride: Pad only to the next multiple of this.
        scale_up: False leaves a small image at its own size.
        fill: The padding, as a level in 0..255 whatever the dtype, or one for each channel of the image.

    The other arguments are those of `to_tensor`.
    """
    values = values_of(mode, mean, std, max_value, bgr, dtype)
    fitting = letterbox_of(as_size(size), stride, scale_up, as_stats(fill, "fill") or ())
    tensor, plan = _dispatch.pipeline_on(device, image, request_of(layout, out_layout, values, fitting), out)
    assert plan.geometry
    picture, (height, width) = plan.geometry.picture, plan.geometry.source
    return tensor, Placement(*picture, picture.height / height, picture.width / width)
