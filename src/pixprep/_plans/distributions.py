"""Draws an augmentation's parameters, as torchvision's RandomResizedCrop, RandomAffine and ColorJitter do."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, TypeAlias

from pixprep._inputs.arguments import as_stats, fraction, one_of, plain, real_number, type_name, whole_number
from pixprep._inputs.sizes import LONGEST_SIDE, Box, Sides, height_and_width
from pixprep._plans.augmentation import COLOR_CHANGES, Params

Range: TypeAlias = tuple[float, float]

_CROP_ATTEMPTS = 10
_STEEPEST_SHEAR = 80  # degrees. Towards 90, one pixel of the result would span the whole source
_LARGE = 1e6
_TO_FRACTION = 2.0**-32


@dataclass(frozen=True)
class Distributions:
    scale: Range
    ratio: Range
    flip: float
    degrees: Range
    translate: tuple[float, float]
    shear: tuple[Range, Range]
    colors: tuple[tuple[str, Range], ...]

    @classmethod
    def of(cls, scale: Any, ratio: Any, flip: Any, degrees: Any, translate: Any, shear: Any, **colors: Any) -> Self:
        shifts, slants = as_stats(translate, "translate") or (0,), as_stats(shear, "shear") or (0,)
        if len(shifts) > 2:
            raise ValueError(f"translate must be a fraction of the size, or one for x and one for y; got {translate}")
        along_x, along_y = (slants[:2], slants[2:]) if len(slants) == 4 else (slants, 0)
        ranges = {
            name: _range(value, name, 0, -0.5, 0.5) if name == "hue" else _range(value, name, 1, 0, _LARGE)
            for name, value in colors.items()
        }
        return cls(
            _range(scale, "scale", None, 1 / _LARGE, _LARGE),
            _range(ratio, "ratio", None, 1 / _LARGE, _LARGE),
            fraction(float(flip) if isinstance(flip, bool) else flip, "flip"),
            _range(degrees, "degrees", 0, -_LARGE, _LARGE),
            (fraction(shifts[0], "translate"), fraction(shifts[-1], "translate")),
            (
                _range(along_x, "shear", 0, -_STEEPEST_SHEAR, _STEEPEST_SHEAR),
                _range(along_y, "shear", 0, -_STEEPEST_SHEAR, _STEEPEST_SHEAR),
            ),
            tuple((name, each) for name, each in ranges.items() if each != ((0, 0) if name == "hue" else (1, 1))),
        )

    @cached_property
    def may_warp(self) -> bool:
        return any((*self.degrees, *self.translate, *self.shear[0], *self.shear[1]))

    @property
    def may_zoom_out(self) -> bool:
        return self.scale[1] > 1

    def draw(self, numbers: Iterator[int], source: Sides, size: Sides) -> Params:
        """It takes at most 36 of the `numbers`, which are random and of 32 bits."""
        box, flip = self._box(numbers, source[0], source[1]), next(numbers) * _TO_FRACTION < self.flip
        colors: tuple[tuple[str, float], ...] = ()
        if self.colors:
            shuffled = sorted([(next(numbers), (name, _uniform(numbers, each))) for name, each in self.colors])
            colors = tuple([change for _, change in shuffled])
        if not self.may_warp:
            return Params(box, flip, 0.0, (0, 0), (0.0, 0.0), colors)
        most_x, most_y = self.translate[0] * size[1], self.translate[1] * size[0]
        shift = round(_uniform(numbers, (-most_x, most_x))), round(_uniform(numbers, (-most_y, most_y)))
        shear = _uniform(numbers, self.shear[0]), _uniform(numbers, self.shear[1])
        return Params(box, flip, _uniform(numbers, self.degrees), shift, shear, colors)

    def _box(self, numbers: Iterator[int], height: int, width: int) -> Box:
        """Where `scale` goes past 1, a box need not fit. Along a side that it exceeds, it holds the whole image."""
        (least, most), (narrowest, widest) = self.scale, self.ratio
        for _ in range(_CROP_ATTEMPTS):
            area = height * width * (least + (most - least) * next(numbers) * _TO_FRACTION)
            ratio = narrowest * (widest / narrowest) ** (next(numbers) * _TO_FRACTION)
            rows, columns = round(math.sqrt(area / ratio)), round(math.sqrt(area * ratio))
            if rows and columns and ((rows <= height and columns <= width) or self.may_zoom_out):
                return Box(_start(numbers, height - rows), _start(numbers, width - columns), rows, columns)
        # The largest central box of an allowed shape.
        rows = max(min(height, round(width / self.ratio[0])), 1)
        columns = max(min(width, round(height * self.ratio[1])), 1)
        return Box((height - rows) // 2, (width - columns) // 2, rows, columns)


def _uniform(numbers: Iterator[int], ends: Range) -> float:
    return ends[0] + (ends[1] - ends[0]) * next(numbers) * _TO_FRACTION


def _start(numbers: Iterator[int], spare: int) -> int:
    """A whole number from 0 to `spare`, which may be negative."""
    return next(numbers) * (spare + 1) >> 32 if spare >= 0 else -_start(numbers, -spare)


def checked_params(params: Any) -> Params:
    """A caller's own, which may have been edited or have been through JSON."""
    if not isinstance(params, (tuple, list)) or len(params) != len(Params._fields):
        raise TypeError(f"params must come from Augment.draw or Sample.params, got {type_name(params)}")
    box, flip, angle, (right, down), (along_x, along_y), colors = params
    names = [one_of(name, "a change of colour", COLOR_CHANGES) for name, _ in colors]
    if len(set(names)) < len(names):
        raise ValueError(f"params may have each change of colour once, got {names}")
    numbers = plain(box, "box")
    if not isinstance(numbers, list) or len(numbers) != 4:
        raise TypeError(f"the box in params must be (top, left, height, width), got {box!r}")
    top, left = (whole_number(each, "the corner of box", -LONGEST_SIDE, LONGEST_SIDE) for each in numbers[:2])
    return Params(
        Box(top, left, *height_and_width(numbers[2:], "box")),
        bool(flip),
        _within(angle, "angle", -_LARGE, _LARGE),
        (_within(right, "translate", -_LARGE, _LARGE), _within(down, "translate", -_LARGE, _LARGE)),
        (
            _within(along_x, "shear", -_STEEPEST_SHEAR, _STEEPEST_SHEAR),
            _within(along_y, "shear", -_STEEPEST_SHEAR, _STEEPEST_SHEAR),
        ),
        tuple((name, _within(value, name, *((-0.5, 0.5) if name == "hue" else (0, _LARGE)))) for name, value in colors),
    )


def _within(value: Any, name: str, low: float, high: float) -> float:
    number = real_number(value, name)
    if not low <= number <= high:
        raise ValueError(f"{name} must be from {low:g} to {high:g}, got {value}")
    return number


def _range(value: Any, name: str, centre: float | None, low: float, high: float) -> Range:
    """From a (least, most), or where there is a `centre`, from how far to go to each side of it."""
    ends = as_stats(value, name) or (0,)
    if len(ends) == 1 and centre is not None:
        spread = _within(ends[0], name, 0, high)
        ends = max(centre - spread, low), min(centre + spread, high)
    if len(ends) != 2 or ends[0] > ends[1]:
        raise ValueError(f"{name} must be {'' if centre is None else 'a number or '}(least, most), got {value!r}")
    return _within(ends[0], name, low, high), _within(ends[1], name, low, high)
