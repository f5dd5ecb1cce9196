"""The geometry of a resize, a centre crop and a letterbox."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from pixprep._inputs.arguments import Stats, one_of, whole_number
from pixprep._inputs.sizes import LONGEST_SIDE, Box, Sides, height_and_width, square_or_pair
from pixprep._plans.caching import cached
from pixprep._plans.sampling import check_interpolable

FILTERS = ("nearest", "box", "bilinear", "bicubic", "lanczos")


@dataclass(frozen=True)
class Resizing:
    """What the resize kernel does: it fills its target with a part of the resized image."""

    filter: str
    antialias: bool
    height: int  # of the whole resized image
    width: int
    top: int  # where the target starts within it
    left: int


@dataclass(frozen=True)
class Geometry:
    """What becomes of an image of some size."""

    source: Sides
    resizing: Resizing
    sides: Sides  # of the result
    picture: Box  # within the result. The rest is padding


class Arithmetic:
    """On sizes that are plain numbers. A TensorFlow graph, whose sizes may be tensors, has a subclass."""

    def real(self, value: Any) -> Any:
        return value

    def rounded(self, value: Any) -> Any:
        """Half to even."""
        return round(value)

    def least(self, a: Any, b: Any) -> Any:
        return min(a, b)

    def most(self, a: Any, b: Any) -> Any:
        return max(a, b)

    def require(self, holds: Any, problem: str, detail: Callable[[], str]) -> None:
        if not holds:
            raise ValueError(problem + detail())

    def checked(self, sides: Sides) -> Sides:
        """The sides of a resized image."""
        return height_and_width(sides)


@dataclass(frozen=True, eq=False)
class Resize:
    """To a size, or to a shorter side, and then a centre crop."""

    size: Sides | int
    filter: str
    antialias: bool
    crop: Sides | int | None

    def check_dtype(self, dtype: np.dtype[Any]) -> None:
        check_interpolable(dtype, "interpolation", self.filter)

    def geometry(self, source: Sides, numbers: Arithmetic) -> Geometry:
        if isinstance(self.size, int):
            shorter = numbers.least(*source)
            whole = numbers.checked((self.size * source[0] // shorter, self.size * source[1] // shorter))
        else:
            whole = self.size
        kept = whole if self.crop is None else (self.crop, self.crop) if isinstance(self.crop, int) else self.crop
        spare = whole[0] - kept[0], whole[1] - kept[1]
        problem = f"crop={self.crop} does not fit in the resized image"
        numbers.require(numbers.least(*spare) >= 0, problem, lambda: f", which is {whole}")
        top, left = numbers.rounded(numbers.real(spare[0]) / 2), numbers.rounded(numbers.real(spare[1]) / 2)
        return Geometry(source, Resizing(self.filter, self.antialias, *whole, top, left), kept, Box(0, 0, *kept))


@dataclass(frozen=True, eq=False)
class Letterbox:
    """Scaled to fit a frame, and centred in it."""

    frame: Sides
    stride: int | None
    scale_up: bool
    fill: Stats  # levels in 0..255

    def check_dtype(self, dtype: np.dtype[Any]) -> None:
        if dtype.char not in "BHefd":
            raise TypeError(f"letterbox takes uint8, uint16 or floats, got {dtype.name}")

    def geometry(self, source: Sides, numbers: Arithmetic) -> Geometry:
        frame, sides = self.frame, (numbers.real(source[0]), numbers.real(source[1]))
        scale = numbers.least(frame[0] / sides[0], frame[1] / sides[1])
        if not self.scale_up:
            scale = numbers.least(scale, 1.0)
        height, width = (numbers.most(numbers.rounded(side * scale), 1) for side in sides)
        if self.stride is not None:
            frame = height + -height % self.stride, width + -width % self.stride
        picture = Box((frame[0] - height) // 2, (frame[1] - width) // 2, height, width)
        return Geometry(source, Resizing("bilinear", False, height, width, 0, 0), frame, picture)


@cached
def resize_of(size: Any, interpolation: str, antialias: bool, crop: Any) -> Resize:
    """The sizes come through `as_size`."""
    filter_ = one_of(interpolation, "interpolation", FILTERS)
    size = _side_or_pair(size, "size")
    return Resize(size, filter_, bool(antialias), None if crop is None else _side_or_pair(crop, "crop"))


@cached
def letterbox_of(size: Any, stride: int | None, scale_up: bool, fill: Stats) -> Letterbox:
    frame = square_or_pair(size, "size")
    if stride is not None:
        stride = whole_number(stride, "stride", 1, LONGEST_SIDE)
    return Letterbox(frame, stride, bool(scale_up), fill)


def _side_or_pair(size: Any, name: str) -> Sides | int:
    sides = square_or_pair(size, name)
    return sides if hasattr(size, "__len__") else sides[0]
