"""What one random augmentation does to an image: its parameters, and the plans of the kernels that follow from them."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from pixprep._inputs.sizes import Box, Sides
from pixprep._plans.geometry import Geometry, Resizing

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

    def then(self, other: Self) -> "Affine":
        (a, b, c, d, e, f), (xx, xy, x0, yx, yy, y0) = other, self
        return Affine(
            a * xx + b * yx, a * xy + b * yy, a * x0 + b * y0 + c, d * xx + e * yx, d * xy + e * yy, d * x0 + e * y0 + f
        )

    def inverse(self) -> "Affine":
        xx, xy, x0, yx, yy, y0 = self
        k = 1 / (xx * yy - xy * yx)
        return Affine(yy * k, -xy * k, (xy * y0 - yy * x0) * k, -yx * k, xx * k, (yx * x0 - xx * y0) * k)


def resizing_to(size: Sides, filter_: str) -> Resizing:
    return Resizing(filter_, True, *size, 0, 0)


class Params(NamedTuple):
    """The steps in their order, with the meanings of torchvision's functions."""

    box: Box  # top, left, height, width. It is resized to the result's size
    flip: bool = False
    angle: float = 0.0  # degrees, clockwise about the centre
    translate: tuple[float, float] = (0, 0)  # x and y, in the result's pixels
    shear: tuple[float, float] = (0.0, 0.0)  # degrees along x and y
    colors: tuple[tuple[str, float], ...] = ()  # (name, factor) for each change

    @property
    def warps(self) -> bool:
        return bool(self.angle or any(self.translate) or any(self.shear))

    def geometry(self, source: Sides, size: Sides, filter_: str) -> Geometry:
        """Where it does not warp."""
        return Geometry(source, resizing_to(size, filter_), size, Box(0, 0, *size), self.box, self.flip)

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
