"""The geometry of a resize, a centre crop and a letterbox."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from pixprep._inputs.arguments import Stats, one_of, whole_number
from pixprep._inputs.sizes import LONGEST_SIDE, Box, Sides, height_and_width, square_or_pair
from pixprep._plans.caching import cached
from pixprep._plans.filters import TORCH_FILTERS, Exact, filter_named, pillow_sums_rows_first
from pixprep._plans.sampling import check_interpolable


@dataclass(frozen=True)
class Resizing:
    """What the resize kernel does: it fills its target with a part of the resized image."""

    filter: str
    antialias: bool
    height: int  # of the whole resized image
    width: int
    top: int  # where the target starts within it
    left: int
    exact: bool = False  # with Pillow's arithmetic, or torch's
    rows_first: bool = False  # the order of the passes, where it is exact
    as_torch: bool = False  # the exact arithmetic is that of torch's own kernel for uint8
    # Bytes are resized as torch resizes float32: with positions in single precision, and not rounded before scaling.
    in_floats: bool = False

    def passes(self) -> list[tuple[int, int, int]]:
        """In order: the axis of (N, C, H, W), its resized length, and where the target starts along it."""
        both = [(2, self.height, self.top), (3, self.width, self.left)]
        return both[::-1] if self.exact and not self.rows_first else both


@dataclass(frozen=True)
class Geometry:
    """What becomes of an image of some size."""

    source: Sides
    resizing: Resizing
    sides: Sides  # of the result
    picture: Box  # within the result. The rest is padding
    window: Box | None = None  # the part of the source that is resized, if not all
    flip: bool = False  # the result is mirrored left to right


def unchanged(sides: Sides) -> Geometry:
    return Geometry(sides, Resizing("nearest", False, *sides, 0, 0), sides, Box(0, 0, *sides))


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

    def rows_first(self, source: Sides, result: Sides) -> bool:
        return pillow_sums_rows_first(source, result)


class Reshaping(Protocol):
    """A rule that gives an image of any size its geometry."""

    @property
    def fill(self) -> Stats | None:
        """The padding as levels in 0..255, if the rule may pad."""

    def check_pixels(self, dtype: np.dtype[Any], channels: int) -> None: ...

    def geometry(self, source: Sides, numbers: Arithmetic) -> Geometry: ...


@dataclass(frozen=True, eq=False)
class ResizeRule:
    """A box of the source, resized to a size or to a shorter side, cropped about its centre and flipped."""

    size: Sides | int
    filter: str
    antialias: bool
    crop: Sides | int | None
    box: Box | None
    flip: bool
    exact: bool
    as_torch: bool = False
    fill = None

    def check_pixels(self, dtype: np.dtype[Any], channels: int) -> None:
        check_interpolable(dtype, "interpolation", self.filter)
        if self.exact:
            check_exact(dtype, 1 if self.as_torch else channels, self.filter)

    def check_crop(self) -> None:
        """Raises if the crop can fit no image."""
        if self.box or not isinstance(self.size, int):
            self.geometry((2 * LONGEST_SIDE, 2 * LONGEST_SIDE), Arithmetic())
        elif self.crop and min(square_or_pair(self.crop, "crop")) > self.size:
            raise ValueError(f"crop={self.crop} does not fit in the resized image, whose shorter side is {self.size}")

    def geometry(self, source: Sides, numbers: Arithmetic) -> Geometry:
        sides = source
        if box := self.box:
            room = numbers.least(source[0] - box.top - box.height, source[1] - box.left - box.width)
            problem = f"box={tuple(box)}, as (top, left, height, width), does not fit in the image"
            numbers.require(room >= 0, problem, lambda: f", which is {source}")
            sides = box.height, box.width
        if isinstance(self.size, int):
            shorter = numbers.least(*sides)
            whole = numbers.checked((self.size * sides[0] // shorter, self.size * sides[1] // shorter))
        else:
            whole = self.size
        kept, top, left = whole, 0, 0
        if self.crop is not None:
            kept = (self.crop, self.crop) if isinstance(self.crop, int) else self.crop
            spare = whole[0] - kept[0], whole[1] - kept[1]
            problem = f"crop={self.crop} does not fit in the resized image"
            numbers.require(numbers.least(*spare) >= 0, problem, lambda: f", which is {whole}")
            top, left = numbers.rounded(numbers.real(spare[0]) / 2), numbers.rounded(numbers.real(spare[1]) / 2)
        rows_first = self.exact and numbers.rows_first(sides, whole) and not self.as_torch
        resizing = Resizing(self.filter, self.antialias, *whole, top, left, self.exact, rows_first, self.as_torch)
        return Geometry(source, resizing, kept, Box(0, 0, *kept), box, self.flip)


@dataclass(frozen=True, eq=False)
class LetterboxRule:
    """Scaled to fit a frame, and centred in it."""

    frame: Sides
    stride: int | None
    scale_up: bool
    fill: Stats  # levels in 0..255
    filter: str
    padded: Sides | None = None  # in place of what `stride` gives

    def check_pixels(self, dtype: np.dtype[Any], channels: int) -> None:
        if dtype.char not in "BHefd":
            raise TypeError(f"letterbox takes uint8, uint16 or floats, got {dtype.name}")

    def geometry(self, source: Sides, numbers: Arithmetic) -> Geometry:
        frame, sides = self.frame, (numbers.real(source[0]), numbers.real(source[1]))
        scale = numbers.least(frame[0] / sides[0], frame[1] / sides[1])
        if not self.scale_up:
            scale = numbers.least(scale, 1.0)
        height, width = (numbers.most(numbers.rounded(side * scale), 1) for side in sides)
        if self.stride is not None:
            frame = self.padded or (height + -height % self.stride, width + -width % self.stride)
        picture = Box((frame[0] - height) // 2, (frame[1] - width) // 2, height, width)
        return Geometry(source, Resizing(self.filter, False, height, width, 0, 0), frame, picture)


@cached
def resize_of(
    size: Any, interpolation: Any, antialias: bool, crop: Any, box: Box | None, flip: bool, exact: Exact
) -> ResizeRule:
    """The sizes come through `as_size`, and the box through `as_box`."""
    filter_ = filter_named(interpolation)
    if as_torch := isinstance(exact, str):
        one_of(exact, "exact, if it is not True or False,", ["torchvision"])
        one_of(filter_, "with exact='torchvision', interpolation", TORCH_FILTERS if antialias else TORCH_FILTERS[:2])
    elif exact and not antialias and filter_ != "nearest":
        raise ValueError("exact=True gives Pillow's pixels, and Pillow always antialiases; leave out antialias=False")
    size, crop = _side_or_pair(size, "size"), None if crop is None else _side_or_pair(crop, "crop")
    return ResizeRule(size, filter_, bool(antialias), crop, box, bool(flip), bool(exact), as_torch)


@cached
def letterbox_of(size: Any, stride: int | None, scale_up: bool, fill: Stats, interpolation: Any) -> LetterboxRule:
    frame = square_or_pair(size, "size")
    if stride is not None:
        stride = whole_number(stride, "stride", 1, LONGEST_SIDE)
    return LetterboxRule(frame, stride, bool(scale_up), fill, filter_named(interpolation))


def check_exact(dtype: np.dtype[Any], channels: int, filter_: str) -> None:
    if dtype != np.uint8:
        raise TypeError(f"exact= gives a library's uint8 pixels, but the image is {dtype.name}")
    if channels in (2, 4) and filter_ != "nearest":
        raise ValueError(
            f"exact=True takes grey or RGB, but the image has {channels} channels, of which Pillow would take the "
            "last for alpha and premultiply it; drop that channel first"
        )


def _side_or_pair(size: Any, name: str) -> Sides | int:
    sides = square_or_pair(size, name)
    return sides if hasattr(size, "__len__") else sides[0]
