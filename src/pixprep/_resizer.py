"""The geometry of a resize, a centre crop and a letterbox."""

from typing import Any, NamedTuple

import numpy as np

from pixprep._arguments import LONGEST_SIDE, height_and_width, one_of, plain, whole_number
from pixprep._sampler import check_interpolable

FILTERS = ("nearest", "box", "bilinear", "bicubic", "lanczos")

Sides = tuple[int, int]


class Resizer(NamedTuple):
    filter: int  # an index into FILTERS
    antialias: bool
    height: int  # of the whole resized image
    width: int
    top: int  # where the target starts within it
    left: int


class Geometry(NamedTuple):
    """What becomes of an image of some size."""

    resizer: Resizer
    sides: Sides  # of the result
    box: tuple[int, int, int, int]  # the picture's top, left, height and width within the result


def as_size(size: Any) -> Any:
    """A list, an array or a tensor as plain numbers, which a cache can take as a key."""
    if (
        size is None
        or type(size) is int
        or (type(size) is tuple and len(size) == 2 and type(size[0]) is type(size[1]) is int)
    ):
        return size
    size = plain(size, "a size")
    # Anything else stays a list, which is never cached, or (7.0, 7.0) would pass once (7, 7) had.
    return tuple(size) if isinstance(size, list) and all(type(side) is int for side in size) else size


def resized(sides: Sides, dtype: np.dtype[Any], size: Any, interpolation: str, antialias: bool, crop: Any) -> Geometry:
    filter_ = FILTERS.index(one_of(interpolation, "interpolation", FILTERS))
    check_interpolable(dtype, "interpolation", interpolation)
    _check_not_empty(sides)
    height, width = square_or_pair(size, "size")
    if not hasattr(size, "__len__"):
        height, width = height_and_width([height * side // min(sides) for side in sides])
    kept = (height, width) if crop is None else square_or_pair(crop, "crop")
    if kept[0] > height or kept[1] > width:
        raise ValueError(f"crop={crop} does not fit in the resized image, which is {(height, width)}")
    top, left = round((height - kept[0]) / 2), round((width - kept[1]) / 2)
    return Geometry(Resizer(filter_, bool(antialias), height, width, top, left), kept, (0, 0, *kept))


def letterboxed(sides: Sides, dtype: np.dtype[Any], size: Any, stride: int | None, scale_up: bool) -> Geometry:
    if dtype.char not in "BHefd":
        raise TypeError(f"letterbox takes uint8, uint16 or floats, got {dtype.name}")
    _check_not_empty(sides)
    frame = square_or_pair(size, "size")
    scale = min(frame[0] / sides[0], frame[1] / sides[1], np.inf if scale_up else 1)
    height, width = (max(round(side * scale), 1) for side in sides)
    if stride is not None:
        stride = whole_number(stride, "stride", 1, LONGEST_SIDE)
        frame = height + -height % stride, width + -width % stride
    resizer = Resizer(FILTERS.index("bilinear"), False, height, width, 0, 0)
    return Geometry(resizer, frame, ((frame[0] - height) // 2, (frame[1] - width) // 2, height, width))


def square_or_pair(size: Any, name: str) -> Sides:
    if hasattr(size, "__len__"):
        return height_and_width(size, name)
    side = whole_number(size, name, 1, LONGEST_SIDE)
    return side, side


def _check_not_empty(sides: Sides) -> None:
    if not 0 < min(sides) <= max(sides) <= LONGEST_SIDE:
        raise ValueError(f"an image to resize needs 1 to {LONGEST_SIDE} pixels a side, got height and width {sides}")
