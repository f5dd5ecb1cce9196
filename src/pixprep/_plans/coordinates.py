"""How boxes are written, and the checks that tell pixels from coordinates in 0..1."""

import math
from typing import Literal, NamedTuple, Self, TypeAlias, get_args

import numpy as np

from pixprep._inputs.arguments import one_of
from pixprep._inputs.arrays import Array, coordinate_type
from pixprep._inputs.sizes import Sides

BoxFormatName: TypeAlias = Literal["xyxy", "xywh", "cxcywh", "xyxy-unit", "xywh-unit", "cxcywh-unit"]

UNIT_REACH = 1.5  # Coordinates in 0..1 overshoot where an object leaves the picture.
_FEW_BOXES = 32  # Python goes through these sooner than NumPy sets up its operations.
_SHORTEST_SIDE = 8  # In a smaller picture, everything may well lie within the first pixel.


def look_like_unit(coordinates: Array) -> bool:
    """Whether they are floats that all lie about 0..1. Zeros and negative numbers alone are only padding."""
    if coordinates.dtype.kind != "f" or not coordinates.size or coordinates.item(-1) >= UNIT_REACH:
        return False
    return bool(0 < np.fmax.reduce(coordinates, None) < UNIT_REACH and np.fmin.reduce(coordinates, None) > -UNIT_REACH)


def check_pixels(coordinates: Array, name: str, sides: Sides, advice: str = "") -> None:
    """Raises for coordinates in 0..1 where the pixels of a picture of these sides are meant."""
    if max(sides) >= _SHORTEST_SIDE and look_like_unit(coordinates):
        raise ValueError(
            f"{name} must be in pixels, but none lies past {np.nanmax(coordinates):g} in a picture {sides[1]} wide and "
            f"{sides[0]} high; if they are in 0..1, {advice or 'multiply x by the width and y by the height'}"
        )


def check_corners(boxes: Array, advice: str) -> None:
    """Raises unless each row begins with the finite corners of a box, the top left one first."""
    if (
        boxes.ndim == 2
        and len(boxes) <= _FEW_BOXES
        and all(0 <= x2 - x1 < math.inf and 0 <= y2 - y1 < math.inf for x1, y1, x2, y2 in boxes[:, :4].tolist())
    ):
        return
    with np.errstate(invalid="ignore"):
        sides = boxes[..., 2:4] - boxes[..., :2]
    if sides.size and not 0 <= sides.min() <= sides.max() < np.inf:
        index = int(((sides >= 0) & (sides < np.inf)).all(-1).argmin())
        raise ValueError(
            f"boxes must be finite, with x1 <= x2 and y1 <= y2, but box {index} has the corners "
            f"{boxes[..., :4].reshape(-1, 4)[index].tolist()}; {advice}"
        )


def check_mostly_corners(boxes: Array) -> None:
    """Raises if (K, 4) boxes seem to end in a width and a height. A model may well predict a few that are inverted."""
    # A few boxes settle nearly every call, in less time than one of NumPy's operations takes.
    for x1, y1, x2, y2 in boxes[:: len(boxes) // 12 + 1].tolist():
        if x2 < x1 or y2 < y1:
            break
    else:
        return
    with np.errstate(invalid="ignore"):
        count = int((boxes[:, 2:] < boxes[:, :2] - np.abs(boxes[:, :2]) / 20).any(1).sum())
    if 3 * count > len(boxes):
        raise ValueError(
            f"boxes must be x1, y1, x2, y2, but {count} of {len(boxes)} end before they begin; if they are x, y, "
            "width, height or begin with their centre, convert them to corners first"
        )


class BoxFormat(NamedTuple):
    """What the first four columns of a box mean."""

    columns: str
    unit: bool  # they are fractions of the picture's width and height

    @classmethod
    def named(cls, name: str) -> Self:
        columns, _, unit = one_of(name, "box_format", get_args(BoxFormatName)).partition("-")
        return cls(columns, bool(unit))

    def corners(self, boxes: Array, sides: Sides) -> Array:
        """The (K, 4) checked x1, y1, x2, y2 in pixels, as float64, of boxes in a picture of these sides."""
        if boxes.ndim != 2 or boxes.shape[1] < 4:
            raise ValueError(f"boxes must be (K, 4), with any more columns after; got shape {boxes.shape}")
        corners = boxes[:, :4].astype(np.float64)
        if self.columns == "cxcywh":
            corners[:, :2] -= corners[:, 2:] / 2
        if self.columns != "xyxy":
            corners[:, 2:] += corners[:, :2]
        check_corners(corners, f"they were read as {self.columns!r}, and box_format= names another way")
        if not self.unit:
            check_pixels(boxes[:, :4], "boxes", sides, f"pass box_format='{self.columns}-unit'")
        elif corners.size and corners.max() > 2 * UNIT_REACH:
            raise ValueError(
                f"box_format='{self.columns}-unit' takes coordinates in 0..1, but the boxes reach {corners.max():g}; "
                f"for pixels, pass box_format={self.columns!r}"
            )
        else:
            corners *= sides[::-1] * 2
        return corners

    def written(self, corners: Array, like: Array, sides: Sides) -> Array:
        """Undoes `corners`, which it changes. Any columns after the fourth are those of `like`."""
        if self.unit:
            corners /= sides[::-1] * 2
        if self.columns != "xyxy":
            corners[:, 2:] -= corners[:, :2]
        if self.columns == "cxcywh":
            corners[:, :2] += corners[:, 2:] / 2
        boxes = like.astype(coordinate_type(like.dtype))
        boxes[:, :4] = corners
        return boxes
