"""Draws an augmentation's parameters, as torchvision's RandomResizedCrop, RandomAffine and ColorJitter do."""

import math
import random
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

from pixprep._inputs.arguments import as_stats, fraction, one_of, real_number, type_name
from pixprep._inputs.sizes import Box, Sides, as_box
from pixprep._plans.augmentation import COLOR_CHANGES, Params

Range: TypeAlias = tuple[float, float]

_CROP_ATTEMPTS = 10
_STEEPEST_SHEAR = 80  # degrees. Towards 90, one pixel of the result would span the whole source
_LARGE = 1e6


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

    @property
    def may_warp(self) -> bool:
        return any((*self.degrees, *self.translate, *self.shear[0], *self.shear[1]))

    def draw(self, rng: random.Random, source: Sides, size: Sides) -> Params:
        box, flip = self._box(rng, *source), rng.random() < self.flip
        colors = [(name, rng.uniform(*each)) for name, each in self.colors]
        rng.shuffle(colors)
        if not self.may_warp:
            return Params(box, flip, colors=tuple(colors))
        most_x, most_y = self.translate[0] * size[1], self.translate[1] * size[0]
        shift = round(rng.uniform(-most_x, most_x)), round(rng.uniform(-most_y, most_y))
        shear = rng.uniform(*self.shear[0]), rng.uniform(*self.shear[1])
        return Params(box, flip, rng.uniform(*self.degrees), shift, shear, tuple(colors))

    def _box(self, rng: random.Random, height: int, width: int) -> Box:
        for _ in range(_CROP_ATTEMPTS):
            area = height * width * rng.uniform(*self.scale)
            ratio = math.exp(rng.uniform(math.log(self.ratio[0]), math.log(self.ratio[1])))
            rows, columns = round(math.sqrt(area / ratio)), round(math.sqrt(area * ratio))
            if 0 < rows <= height and 0 < columns <= width:
                return Box(rng.randrange(height - rows + 1), rng.randrange(width - columns + 1), rows, columns)
        # The largest central box of an allowed shape.
        rows = max(min(height, round(width / self.ratio[0])), 1)
        columns = max(min(width, round(height * self.ratio[1])), 1)
        return Box((height - rows) // 2, (width - columns) // 2, rows, columns)


def checked_params(params: Any) -> Params:
    """A caller's own, which may have been edited or have been through JSON."""
    if not isinstance(params, (tuple, list)) or len(params) != len(Params._fields):
        raise TypeError(f"params must come from Augment.draw or Sample.params, got {type_name(params)}")
    box, flip, angle, (right, down), (along_x, along_y), colors = params
    names = [one_of(name, "a change of colour", COLOR_CHANGES) for name, _ in colors]
    if len(set(names)) < len(names):
        raise ValueError(f"params may have each change of colour once, got {names}")
    window = as_box(box or ())
    assert window
    return Params(
        window,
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
