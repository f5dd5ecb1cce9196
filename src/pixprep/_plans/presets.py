"""What a pretrained model's preprocessing computes: its geometry, its values, and how it lays out a batch."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from pixprep._inputs.arguments import Stats
from pixprep._inputs.arrays import Array
from pixprep._inputs.sizes import LONGEST_SIDE, Box, Sides
from pixprep._plans.geometry import Arithmetic, Geometry, Resizing
from pixprep._plans.pipeline import Plan, Request
from pixprep._plans.scaling import Values

Resampler: TypeAlias = Literal["pillow", "torch-uint8", "torch-float32"]  # whose pixels a resize gives

# What processors that can cut an image into tiles say of one that they leave whole.
_OF_AN_UNCUT_IMAGE = {"num_crops": 0, "num_patches": 1, "grids": (1, 1)}


class Crop(NamedTuple):
    """About the centre. Where the picture is too small, it is padded."""

    sides: Sides
    rounds: bool  # a margin of half a pixel, as torchvision does. transformers floors it
    pads_after: bool = False  # an odd pixel of padding, where it does not round. Otherwise that comes before

    def start(self, axis: int, length: int) -> int:
        spare = length - self.sides[axis]
        if not self.rounds:
            return int(spare / 2) if self.pads_after else spare // 2
        return round(spare / 2) if spare >= 0 else -(-spare // 2)


@dataclass(frozen=True, eq=False)
class ResizeAndCrop:
    """A `Reshaping` with Pillow's pixels, or torchvision's."""

    resized: Callable[[Sides], Sides] | None  # None keeps the size
    filter: str
    crops: tuple[Crop, ...]
    fill: Stats = (0.0,)
    resampler: Resampler = "pillow"

    def check_pixels(self, dtype: np.dtype[Any], channels: int) -> None:
        if dtype != np.uint8:
            raise TypeError(f"a model's preprocessing takes uint8 pixels of 0..255, but the image is {dtype.name}")

    def geometry(self, source: Sides, numbers: Arithmetic) -> Geometry:
        whole = self.resized(source) if self.resized else source
        if not 0 < min(whole) <= max(whole) <= LONGEST_SIDE:
            raise ValueError(f"an image of height and width {source} is too thin: it would be resized to {whole}")
        (top, above, height), (left, before, width) = (self._kept(axis, whole[axis]) for axis in (0, 1))
        resizing = Resizing(self.filter, True, *whole, top, left, True)
        if self.resampler == "pillow":
            resizing = replace(resizing, rows_first=numbers.rows_first(source, whole))
        elif whole != source:
            in_floats = self.resampler == "torch-float32"
            resizing = replace(resizing, exact=not in_floats, as_torch=not in_floats, in_floats=in_floats)
        sides = self.crops[-1].sides if self.crops else whole
        return Geometry(source, resizing, sides, Box(above, before, height, width))

    def _kept(self, axis: int, length: int) -> tuple[int, int, int]:
        """The first resized pixel that is kept, its place in the result, and how many are."""
        origin, first, end = 0, 0, length
        for crop in self.crops:
            origin, length = origin + crop.start(axis, length), crop.sides[axis]
            first, end = max(first, origin), min(end, origin + length)
        return first, first - origin, end - first


class Padding(NamedTuple):
    """Zeros below and to the right, after normalising."""

    sides: Sides | None  # None pads to the batch's greatest height and width

    def frame(self, pictures: Sequence[Sides]) -> Sides:
        height, width = (max(sides) for sides in zip(*pictures, strict=True))
        return self.sides or (height, width)


class Patches(NamedTuple):
    """A row for each square patch, with the batch's images end to end.

    The patches of each `merge` x `merge` block follow one another. A row is (C, frames, side, side), all frames alike.
    """

    side: int
    merge: int
    frames: int

    def blocks(self, sides: Sequence[int]) -> Sides:
        return sides[0] // (self.side * self.merge), sides[1] // (self.side * self.merge)


@dataclass(frozen=True, eq=False)
class Recipe:
    reshaping: ResizeAndCrop
    values: Values
    channels: int | None  # that the model takes. None leaves a grey image grey
    on_white: bool = False  # what is transparent is laid over white. Otherwise alpha is dropped
    packing: Padding | Patches | None = None  # None stacks
    keys: tuple[str, ...] = ()  # of a batch, after "pixel_values"
    orient: bool = True

    @cached_property
    def request(self) -> Request:
        """For one (H, W, C) image."""
        return Request("hwc", "chw", self.values, self.reshaping)

    def check_fits(self, plan: Plan) -> None:
        """Raises unless the plan's result can go into a batch."""
        packing, sides = self.packing, plan.shape[1:]
        if isinstance(packing, Patches) and any(side % (block := packing.side * packing.merge) for side in sides):
            raise ValueError(f"without do_resize, the height and width must be multiples of {block}, got {sides}")
        if isinstance(packing, Padding) and packing.sides and min(np.subtract(packing.sides, sides)) < 0:
            raise ValueError(f"the image comes to a height and width of {sides}, past pad_size, {packing.sides}")

    def frame(self, plans: Sequence[Plan]) -> tuple[int, ...]:
        """The (C, H, W) that each item of a stacked or padded batch has."""
        shapes = [plan.shape for plan in plans]
        if isinstance(self.packing, Padding):
            sides = self.packing.frame([(height, width) for _, height, width in shapes])
            shapes = [(shape[0], *sides) for shape in shapes]
        for index, shape in enumerate(shapes):
            if shape != shapes[0]:
                raise ValueError(f"item 0 gives {shapes[0]} and item {index} gives {shape}, which make no batch")
        return shapes[0]

    def table(self, key: str, plans: Sequence[Plan]) -> Array:
        """One of the batch's entries that have a row of sizes or a count for each image."""
        if key in _OF_AN_UNCUT_IMAGE:
            return np.array([_OF_AN_UNCUT_IMAGE[key]] * len(plans), np.int64)
        geometries = [plan.geometry for plan in plans if plan.geometry]
        if key == "original_sizes":
            return np.array([geometry.source for geometry in geometries], np.int64)
        resized = np.array([(geometry.resizing.height, geometry.resizing.width) for geometry in geometries], np.int64)
        if key == "reshaped_input_sizes":
            return resized
        assert key == "image_grid_thw" and isinstance(self.packing, Patches)
        return np.insert(resized // self.packing.side, 0, 1, axis=1)

    def check_channels(self, channels: int) -> None:
        """Raises unless an array or a tensor with this many can be given the model's."""
        if self.channels == 1 and channels != 1:
            raise ValueError(f"this model takes grey images, but the image has {channels} channels")
        if channels not in (1, 3, 4 if self.on_white else 3):
            raise ValueError(f"this model takes grey or RGB images, but the image has {channels} channels")


def over_white(colours: Any, alpha: Any) -> Any:
    """Of levels as int32 arrays or tensors. It equals Pillow's alpha_composite."""
    return (colours * alpha + 255 * (255 - alpha) + 127) // 255
