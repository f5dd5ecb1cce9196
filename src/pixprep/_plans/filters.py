"""The names of the resizing filters, and how the installed Pillow applies them."""

import enum
import functools
from typing import Any, Literal, TypeAlias, get_args

from pixprep._inputs.arguments import one_of
from pixprep._inputs.sizes import Sides

Filter: TypeAlias = Literal["nearest", "box", "bilinear", "hamming", "bicubic", "lanczos"]
Interpolation: TypeAlias = Filter | int | enum.Enum
Exact: TypeAlias = bool | Literal["torchvision"]

FILTERS = get_args(Filter)
TORCH_FILTERS = ("bilinear", "bicubic", "lanczos")  # those that torch has a kernel for uint8 with

PILLOW_NUMBERS = ("nearest", "lanczos", "bilinear", "bicubic", "box", "hamming")


def filter_named(interpolation: Any) -> str:
    """From our name, Pillow's enum or integer, or torchvision's InterpolationMode."""
    if isinstance(interpolation, enum.Enum):
        interpolation = interpolation.name.lower().removesuffix("_exact")
    elif type(interpolation) is int and 0 <= interpolation < len(PILLOW_NUMBERS):
        interpolation = PILLOW_NUMBERS[interpolation]
    return one_of(interpolation, "interpolation", FILTERS)


def pillow_sums_rows_first(source: Sides, result: Sides) -> bool:
    """Whether it changes the height before the width. It rounds between the two, so the order shows."""
    rows_lost, columns_lost = source[0] - result[0], source[1] - result[1]
    if _pillow_release() >= (13, 0):
        return rows_lost > max(2 * columns_lost, 0)
    return _pillow_release() >= (12, 2) and rows_lost > 0 and source[0] > 100 * source[1]


@functools.cache
def _pillow_release() -> tuple[int, ...]:
    import PIL

    return tuple(map(int, PIL.__version__.split(".")[:2]))
