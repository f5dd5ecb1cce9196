"""Fitting a frame into a detector's input, and taking boxes back to the frame."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from pixprep._arrays import Array, Out, as_numbers, coordinate_type
from pixprep._frameworks import accepts_tensors
from pixprep._pipeline import Images, run_for
from pixprep._plans import value_options
from pixprep._resizer import as_size, letterboxed
from pixprep._scaling import as_stats
from pixprep.resizing import Size


class Placement(NamedTuple):
    """Where the scaled picture lies within the result of `letterbox`, and its size over the frame's."""

    top: int
    left: int
    height: int
    width: int
    scale_y: float
    scale_x: float

    @accepts_tensors("detection", leaders=(1,))
    def restore(self, boxes: ArrayLike) -> Array:
        """Take xyxy boxes from the letterboxed picture to the frame, and clip them to it.

        >>> Placement(top=140, left=0, height=360, width=640, scale_y=0.5, scale_x=0.5).restore([10, 140, 20, 600])
        array([ 20.,   0.,  40., 720.])

        Columns after the fourth, such as score and class, are kept. The result is a new float array.
        """
        given = as_numbers(boxes, "boxes")
        if given.shape == (0,):
            given = given.reshape(0, 4)
        check_restorable(self, given.shape)
        result = given.astype(coordinate_type(given.dtype))
        top, left, height, width, scale_y, scale_x = map(float, self)
        frame = round(width / scale_x), round(height / scale_y)
        offset, scale, limit = np.array([(left, top) * 2, (scale_x, scale_y) * 2, frame * 2], result.dtype)
        result[..., :4] = np.minimum(np.maximum((result[..., :4] - offset) / scale, 0), limit)
        return result


def check_restorable(placement: Placement, shape: tuple[int, ...]) -> None:
    if len(getattr(placement.top, "shape", ())):
        raise ValueError("this Placement is a batch of them, and restore takes one; decode_detections takes either")
    if not shape or shape[-1] < 4:
        raise ValueError(f"boxes must have x1, y1, x2, y2 along their last axis, got shape {shape}")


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
    options, levels = value_options(mode, mean, std, max_value, bgr, dtype), as_stats(fill, "fill") or ()
    tensor, plan = run_for(
        device, image, (layout, out_layout, options, levels, letterboxed, as_size(size), stride, scale_up), out
    )
    assert plan.geometry
    (*_, height, width), sides = plan.geometry.box, plan.source_sides
    return tensor, Placement(*plan.geometry.box, height / sides[0], width / sides[1])
