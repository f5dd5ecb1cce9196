"""What one random augmentation does to an image: its parameters, and the plans of the kernels that follow from them."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

from pixprep._inputs.sizes import Box, Sides
from pixprep._plans.geometry import Resizing

COLOR_CHANGES = ("brightness", "contrast", "saturation", "hue")
WARP_FILTERS = ("nearest", "bilinear", "bicubic")


class Affine(NamedTuple):
    """(x, y) goes to (xx * x + xy * y + x0, yx * x + yy * y + y0). A pixel's centre lies at half a unit."""

    xx: float
    xy: float
    x0: float
    yx: float
    yy: float
    y0: float

    def point(self, x: Any, y: Any) -> tuple[Any, Any]:
        return self.xx * x + self.xy * y + self.x0, self.yx * x + self.yy * y + self.y0

    def inverse(self) -> "Affine":
        xx, xy, x0, yx, yy, y0 = self
        k = 1 / (xx * yy - xy * yx)
        return Affine(yy * k, -xy * k, (xy * y0 - yy * x0) * k, -yx * k, xx * k, (yx * x0 - xx * y0) * k)


def resizing_to(size: Sides, filter_: str) -> Resizing:
    return Resizing(filter_, True, *size, 0, 0)


class Params(NamedTuple):
    """What one call of `Augment` does: the steps in their order, with the meanings of torchvision's functions."""

    box: Box  # top, left, height, width. It is resized to the result's size, and zooms out if it leaves the image
    flip: bool = False
    angle: float = 0.0  # degrees, clockwise about the centre
    translate: tuple[float, float] = (0, 0)  # x and y, in the result's pixels
    shear: tuple[float, float] = (0.0, 0.0)  # degrees along x and y
    colors: tuple[tuple[str, float], ...] = ()  # (name, factor) for each change

    @property
    def warps(self) -> bool:
        return bool(self.angle or any(self.translate) or any(self.shear))

    def framing(self, source: Sides, size: Sides) -> "Framing":
        top, left, height, width = self.box
        if top >= 0 and left >= 0 and top + height <= source[0] and left + width <= source[1]:
            return Framing(self, source, size, self.box, self.warps)
        bottom, right = min(top + height, source[0]), min(left + width, source[1])
        top, left = max(top, 0), max(left, 0)
        return Framing(self, source, size, Box(top, left, bottom - top, right - left), True)

    def from_box(self, size: Sides) -> Affine:
        """From the box's own coordinates to the result's."""
        (height, width), sign = size, -1 if self.flip else 1
        across, down, angle = sign * width / self.box.width, height / self.box.height, math.radians(self.angle)
        cos, sin, along_x, along_y = math.cos(angle), math.sin(angle), *map(math.tan, map(math.radians, self.shear))
        # The shear and then the turn, about the centre.
        both = 1 + along_x * along_y
        xx, xy, yx, yy = (
            cos + sin * along_y,
            -cos * along_x - sin * both,
            sin - cos * along_y,
            cos * both - sin * along_x,
        )
        x0 = (width - xx * sign * width - xy * height) / 2 + self.translate[0]
        y0 = (height - yx * sign * width - yy * height) / 2 + self.translate[1]
        return Affine(xx * across, xy * down, x0, yx * across, yy * down, y0)


class Framing(NamedTuple):
    """What the parameters mean for an image of some size."""

    params: Params
    source: Sides
    size: Sides  # of the result
    window: Box  # the part of the box that lies within the image
    warps: bool  # whether it takes more than resizing the window and flipping it

    def to_result(self) -> Affine:
        """From the window's own coordinates to the result's."""
        box, (xx, xy, x0, yx, yy, y0) = self.params.box, self.params.from_box(self.size)
        x, y = self.window.left - box.left, self.window.top - box.top
        return Affine(xx, xy, x0 + xx * x + xy * y, yx, yy, y0 + yx * x + yy * y)


@dataclass(frozen=True)
class Warping:
    """What the warp kernel does: each pixel of its target is a filtered sum about one position in the source.

    Along each of the source's axes the filter is widened, as in a resize, by the source pixels that one of the target's
    spans. Taps past an edge are left out. Across the edge the picture fades into `fill` within one pixel of the target.
    """

    filter: str
    to_source: Affine
    fill: tuple[float, float, float]


@dataclass(frozen=True)
class Jitter:
    """Changes of colour, in order, on levels from 0 to 255. Each is clipped to those, and none is rounded."""

    changes: tuple[tuple[str, float], ...]  # at most one of each of COLOR_CHANGES
    bgr: bool
