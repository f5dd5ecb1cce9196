"""Fitting a frame into a detector's input, and taking boxes back to the frame."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from pixprep._arrays import Array, as_numbers
from pixprep._pipeline import Images, check_device, run
from pixprep._plans import value_options
from pixprep._resizer import letterboxed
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

    def restore(self, boxes: ArrayLike) -> Array:
        """Take xyxy boxes from the letterboxed picture to the frame, and clip them to it.

        >>> Placement(top=140, left=0, height=360, width=640, scale_y=0.5, scale_x=0.5).restore([10, 140, 20, 600])
        array([ 20.,   0.,  40., 720.])

        Columns after the fourth, such as score and class, are kept. The result is a new float array.
        """
        given = as_numbers(boxes, "boxes")
        if given.shape == (0,):
            given = given.reshape(0, 4)
        if given.ndim == 0 or given.shape[-1] < 4:
            raise ValueError(f"boxes must have x1, y1, x2, y2 along their last axis, got shape {given.shape}")
        result = given.astype(np.float32 if given.dtype.char in "ef" else np.float64)
        offset, scale, limit = np.array(self._per_corner(), result.dtype)
        result[..., :4] = np.minimum(np.maximum((result[..., :4] - offset) / scale, 0), limit)
        return result

    def _per_corner(self) -> tuple[tuple[float, ...], ...]:
        """The offset, the scale and the frame's size, for x1, y1, x2, y2."""
        frame = round(self.width / self.scale_x), round(self.height / self.scale_y)
        return (self.left, self.top) * 2, (self.scale_x, self.scale_y) * 2, frame * 2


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
    device: None = None,
    out: Array | None = None,
) -> tuple[Array, Placement]:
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
    check_device(device)
    options, levels = value_options(mode, mean, std, max_value, bgr, dtype), as_stats(fill, "fill") or ()
    tensor, plan = run(image, out, (layout, out_layout, options, levels, letterboxed, size, stride, scale_up))
    assert plan.geometry
    (*_, height, width), sides = plan.geometry.box, plan.source_sides
    return tensor, Placement(*plan.geometry.box, height / sides[0], width / sides[1])
