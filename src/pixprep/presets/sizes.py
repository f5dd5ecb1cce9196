"""The rules by which processors choose a resized image's height and width.

Each does its floating-point steps in its processor's order, since a last bit can move a side by a pixel.
"""

import math
from dataclasses import dataclass

from pixprep._inputs.sizes import Sides


def spelled(sides: Sides) -> str:
    return f"{sides[0]}x{sides[1]}"


@dataclass(frozen=True)
class Fixed:
    sides: Sides

    def __call__(self, source: Sides) -> Sides:
        return self.sides

    def __str__(self) -> str:
        return spelled(self.sides)


@dataclass(frozen=True)
class ShortestEdge:
    edge: int

    def __call__(self, source: Sides) -> Sides:
        return _turned_like(source, self.edge, int(self.edge * max(source) / min(source)))

    def __str__(self) -> str:
        return f"a shortest edge of {self.edge}"


@dataclass(frozen=True)
class BothEdges:
    """DETR's. An image whose shortest edge is right already stays as it is, even a little past the longest."""

    shortest: int
    longest: int

    def __call__(self, source: Sides) -> Sides:
        short, long = sorted(source)
        edge = self.longest * short / long if long / short * self.shortest > self.longest else self.shortest
        return source if round(edge) == short else _turned_like(source, round(edge), int(edge * long / short))

    def __str__(self) -> str:
        return f"a shortest edge of {self.shortest}, and a longest of at most {self.longest}"


@dataclass(frozen=True)
class LongestEdge:
    """SAM's."""

    edge: int

    def __call__(self, source: Sides) -> Sides:
        scale = self.edge / max(source)
        return int(source[0] * scale + 0.5), int(source[1] * scale + 0.5)

    def __str__(self) -> str:
        return f"a longest edge of {self.edge}"


@dataclass(frozen=True)
class Within:
    """transformers' max_height and max_width."""

    frame: Sides

    def __call__(self, source: Sides) -> Sides:
        scale = min(self.frame[0] / source[0], self.frame[1] / source[1])
        return int(source[0] * scale), int(source[1] * scale)

    def __str__(self) -> str:
        return f"fit in {spelled(self.frame)}"


@dataclass(frozen=True)
class KeepRatio:
    """timm's, which either covers a frame or fits in it."""

    frame: Sides
    covers: bool

    def __call__(self, source: Sides) -> Sides:
        shrink = (min if self.covers else max)(source[0] / self.frame[0], source[1] / self.frame[1])
        return round(source[0] / shrink), round(source[1] / shrink)

    def __str__(self) -> str:
        return f"{'cover' if self.covers else 'fit in'} {spelled(self.frame)}"


@dataclass(frozen=True)
class NearestScale:
    """DPT's: multiples of `block` near the frame's sides. To keep the ratio, both take the scale that is nearer 1."""

    frame: Sides
    block: int
    keeps_ratio: bool

    def __call__(self, source: Sides) -> Sides:
        down, across = self.frame[0] / source[0], self.frame[1] / source[1]
        if self.keeps_ratio:
            down = across = across if abs(1 - across) < abs(1 - down) else down
        block = self.block
        return round(down * source[0] / block) * block, round(across * source[1] / block) * block

    def __str__(self) -> str:
        ratio = ", keeping the ratio" if self.keeps_ratio else ""
        return spelled(self.frame) + ratio + (f", in multiples of {self.block}" if self.block > 1 else "")


@dataclass(frozen=True)
class PixelCount:
    """Qwen2-VL's: whole blocks, as near the image's own size as the bounds on the count allow."""

    fewest: int
    most: int
    block: int

    def __call__(self, source: Sides) -> Sides:
        if max(source) / min(source) > 200:
            raise ValueError(f"Qwen2-VL takes an aspect ratio of at most 200, got height and width {source}")
        blocks = [round(side / self.block) for side in source]
        count = math.prod(blocks) * self.block**2
        if count > self.most:
            shrink = math.sqrt(math.prod(source) / self.most)
            blocks = [max(math.floor(side / shrink / self.block), 1) for side in source]
        elif count < self.fewest:
            growth = math.sqrt(self.fewest / math.prod(source))
            blocks = [math.ceil(side * growth / self.block) for side in source]
        return blocks[0] * self.block, blocks[1] * self.block

    def __str__(self) -> str:
        return f"multiples of {self.block}, with {self.fewest} to {self.most} pixels"


def _turned_like(source: Sides, short: int, long: int) -> Sides:
    return (long, short) if source[0] > source[1] else (short, long)
