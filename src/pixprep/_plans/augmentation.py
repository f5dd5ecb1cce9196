"""What one random augmentation does to an image: its parameters, and the plans of the kernels that follow from them."""

import ctypes
import math
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Self, TypeAlias

import numpy as np

from pixprep._inputs.arrays import Array
from pixprep._inputs.sizes import Box, Sides
from pixprep._plans.geometry import Resizing

COLOR_CHANGES = ("brightness", "contrast", "saturation", "hue")
WARP_FILTERS = ("nearest", "bilinear", "bicubic")
_UNMOVED = 0, (0, 0), (0, 0)  # the angle, translate and shear of Params

# Whose whole levels a step gives: Pillow's, or those of torchvision v2 on uint8 tensors.
Rounding: TypeAlias = Literal["none", "pillow", "torchvision"]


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
        return self[2:5] != _UNMOVED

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
    """Changes of colour, in order, on levels from 0 to 255. Each is clipped to those, and then rounded."""

    changes: tuple[tuple[str, float], ...]  # at most one of each of COLOR_CHANGES
    bgr: bool
    rounding: Rounding = "none"


class BoxBlur(NamedTuple):
    """A mean over a window whose two end pixels count for less. The weights add up to 2**24, or just under."""

    radius: int  # without the ends. At most 127, so that a window's sum fits 16 bits
    inner: int
    outer: int

    @classmethod
    def like_gaussian(cls, sigma: float) -> Self:
        """The box of which three passes have this deviation, in single precision as Pillow works it out."""
        variance = _single(_single(_single(sigma) ** 2) / 3)
        whole = math.floor((_single(math.sqrt(12 * variance + 1)) - 1) / 2)
        lacking = _single((2 * whole + 1) * _single(whole * (whole + 1) - _single(3 * variance)))
        radius = _single(whole + _single(lacking / _single(6 * _single(variance - (whole + 1) ** 2))))
        inner = int(_single(2**24 / _single(2 * radius + 1)))
        return cls(int(radius), inner, (2**24 - (2 * int(radius) + 1) * inner) % 2**32 // 2)


def _single(value: float) -> float:
    return ctypes.c_float(value).value


def gaussian_weights(size: int, sigma: float) -> Array:
    """Half of a kernel of this odd size, from its centre on, less the weights that are too small to show."""
    weights = [math.exp(-0.5 * (distance / sigma) ** 2) for distance in range(size // 2 + 1)]
    total = 2 * sum(weights) - 1
    return np.array([weight / total for weight in weights if weight > 1e-9], np.float32)
