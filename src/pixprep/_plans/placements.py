"""Where a letterboxed picture lies, and how boxes, points and masks go between it and the frame."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pixprep._inputs.arguments import type_name
from pixprep._inputs.sizes import Box, Sides

_TIE = 1e-3  # of a pixel, so that the nearest of two is the later one, as in `resize`


class PlacementFields(NamedTuple):
    """All that the back ends need of the public Placement, which adds the methods."""

    top: int
    left: int
    height: int
    width: int
    scale_y: float
    scale_x: float


@dataclass(frozen=True)
class Move:
    """What happens to the coordinates that begin each row."""

    name: str  # of the argument
    columns: tuple[str, ...]
    to_frame: bool
    clips: bool

    def check(self, placement: PlacementFields, shape: tuple[int, ...]) -> None:
        _check_single(placement)
        if not shape or shape[-1] < len(self.columns):
            raise ValueError(
                f"{self.name} must have {', '.join(self.columns)} along their last axis, got shape {shape}"
            )


BOXES_TO_FRAME = Move("boxes", ("x1", "y1", "x2", "y2"), to_frame=True, clips=True)
BOXES_TO_PICTURE = Move("boxes", ("x1", "y1", "x2", "y2"), to_frame=False, clips=False)
POINTS_TO_FRAME = Move("points", ("x", "y"), to_frame=True, clips=False)


@dataclass(frozen=True)
class MaskRestoring:
    window: Box  # the part of the mask that is not padding
    matrix: list[list[float]]  # from the window's pixels to the frame's
    sides: Sides  # of the frame
    mode: str

    @staticmethod
    def of(placement: PlacementFields, shape: tuple[Any, ...], dtype: np.dtype[Any]) -> "MaskRestoring":
        _check_single(placement)
        if len(shape) not in (2, 3, 4) or not all(shape[-2:]):
            raise ValueError(f"mask must be (H, W), (K, H, W) or (N, K, H, W), with known sides; got shape {shape}")
        mode = "bilinear" if dtype.kind == "f" else "nearest"
        top, left, height, width, scale_y, scale_x = map(float, placement)
        axes = []
        for start, length, scale, given in (top, height, scale_y, shape[-2]), (left, width, scale_x, shape[-1]):
            padded = 2 * start + length  # or one more
            factor = round(padded / given)
            if factor * given - padded not in (0, 1):
                raise ValueError(
                    f"a mask must cover the letterboxed picture, which is about {2 * top + height:.0f} by "
                    f"{2 * left + width:.0f}, at that size or smaller by a whole factor; got shape {shape}"
                )
            first, slope = math.floor(start / factor), factor / scale
            shift = ((first + 0.5 - _TIE * (mode == "nearest")) * factor - start) / scale - 0.5
            axes.append((first, math.ceil((start + length) / factor) - first, round(length / scale), slope, shift))
        corner, lengths, sides, slopes, shifts = zip(*axes, strict=True)
        matrix = [[slopes[1], 0.0, shifts[1]], [0.0, slopes[0], shifts[0]]]
        return MaskRestoring(Box(*corner, *lengths), matrix, sides, mode)


def picture_corners(placement: PlacementFields | None) -> tuple[Any, ...]:
    """x1, y1, x2, y2 of what is not padding."""
    if placement is None:
        return -math.inf, -math.inf, math.inf, math.inf
    return placement.left, placement.top, placement.left + placement.width, placement.top + placement.height


def input_sides(placement: PlacementFields) -> tuple[Any, Any]:
    """The height and width of the letterboxed picture. They are taken to be even, as a detector's strides make them."""
    height, width = 2 * placement.top + placement.height, 2 * placement.left + placement.width
    return height + height % 2, width + width % 2


def overlapping(boxes: Any, corners: Any) -> Any:
    """Of an array's or a tensor's rows. One with a NaN overlaps nothing."""
    left, top, right, bottom = corners
    return (boxes[:, 2] > left) & (boxes[:, 3] > top) & (boxes[:, 0] < right) & (boxes[:, 1] < bottom)


def placements(placement: Any, count: int | None) -> Callable[[Any], PlacementFields | None]:
    """What gives the placement for an image's index."""
    fields: Any = placement
    if isinstance(placement, PlacementFields) and len(getattr(fields.top, "shape", ())):  # as a loader collates them
        given, at = fields.top.shape[0], lambda index: PlacementFields(*(field[index] for field in fields))
    elif placement is None or isinstance(placement, PlacementFields):
        return lambda index: placement
    elif isinstance(placement, (list, tuple)) and all(isinstance(one, PlacementFields) for one in placement):
        if count is None:
            raise ValueError("a list of placements needs a known batch size; batch them into one Placement of vectors")
        given, at = len(placement), placement.__getitem__
    else:
        raise TypeError(f"placement must be a Placement from letterbox, or a list of them; got {type_name(placement)}")
    if None not in (given, count) and given != count:
        raise ValueError(f"there are {given} placements for {count} images")
    return at


def _check_single(placement: PlacementFields) -> None:
    if len(getattr(placement.top, "shape", ())):
        raise ValueError("this Placement is a batch of them, and its methods take one; decode_detections takes either")
