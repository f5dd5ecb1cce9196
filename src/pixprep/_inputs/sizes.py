"""Sizes and shapes. A size is (height, width)."""

import sys
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

from pixprep._inputs.arguments import plain, whole_number

LONGEST_SIDE = 2**30

Size: TypeAlias = int | Sequence[int]  # as a caller gives it
Sides: TypeAlias = tuple[int, int]


class Box(NamedTuple):
    top: int
    left: int
    height: int
    width: int

    def of(self, images: Any) -> Any:
        """This part of the last two axes."""
        return images[..., self.top : self.top + self.height, self.left : self.left + self.width]


def as_size(size: Any) -> Any:
    """A list, an array or a tensor as plain numbers, which a cache can take as a key."""
    if (
        size is None
        or type(size) is int
        or (type(size) is tuple and len(size) == 2 and type(size[0]) is type(size[1]) is int)
    ):
        return size
    size = plain(size, "a size")
    # Anything else stays a list, which is never cached, or (7.0, 7.0) would pass once (7, 7) had.
    return tuple(size) if isinstance(size, list) and all(type(side) is int for side in size) else size


def square_or_pair(size: Any, name: str) -> Sides:
    if hasattr(size, "__len__"):
        return height_and_width(size, name)
    side = whole_number(size, name, 1, LONGEST_SIDE)
    return side, side


def height_and_width(size: Any, name: str = "size") -> tuple[int, int]:
    if not hasattr(size, "__len__") or isinstance(size, str) or len(size) != 2:
        raise TypeError(f"{name} must be (height, width), got {size!r}")
    height, width = size
    return (
        whole_number(height, f"the height in {name}", 1, LONGEST_SIDE),
        whole_number(width, f"the width in {name}", 1, LONGEST_SIDE),
    )


def shape_of(shape: Any, lowest: int = 0) -> tuple[int, ...]:
    sizes = shape if hasattr(shape, "__len__") and not isinstance(shape, str) else (shape,)
    if all(type(size) is int and lowest <= size <= sys.maxsize for size in sizes):
        return tuple(sizes)
    return tuple(whole_number(size, "each size in shape", lowest, sys.maxsize) for size in sizes)


def as_box(box: Any) -> Box | None:
    if box is None:
        return None
    numbers = list(box) if type(box) is tuple and all(type(item) is int for item in box) else plain(box, "box")
    if not isinstance(numbers, list) or len(numbers) != 4:
        raise TypeError(f"box must be (top, left, height, width), got {box!r}")
    top, left, height, width = numbers
    return Box(
        whole_number(top, "the top in box", 0, LONGEST_SIDE),
        whole_number(left, "the left in box", 0, LONGEST_SIDE),
        *height_and_width((height, width), "box"),
    )


def shrunk(sides: Sides, factor: int) -> Sides:
    """As a JPEG decoder shrinks them."""
    return -(-sides[0] // factor), -(-sides[1] // factor)
