"""What a sampling mode and a padding mode mean, and the checks on a sampler's arguments."""

from dataclasses import dataclass
from typing import Any, get_args

import numpy as np

from pixprep._inputs.arguments import item_of, one_of, whole_number
from pixprep._inputs.sizes import LONGEST_SIDE, height_and_width
from pixprep._plans.caching import cached
from pixprep._plans.options import PaddingMode

MODES = {"nearest": 1, "bilinear": 2, "bicubic": 4}
PADDINGS = get_args(PaddingMode)


@dataclass(frozen=True, eq=False)
class Sampling:
    taps: int  # along each axis
    padding: str
    align_corners: bool
    fill: bytes  # items of the image's dtype: one, or one for each channel
    fill_step: int = 0  # bytes from one channel's to the next
    pixels: bool = False  # matrices go from the result's column and row to the image's, not between spans of -1..1


def sampling_for(
    dtype: np.dtype[Any],
    channels: int | None,
    mode: str,
    padding_mode: str,
    align_corners: bool,
    fill: Any,
    pixels: bool = False,
) -> Sampling:
    if type(fill) in (int, float) or not np.ndim(fill):
        items = item_of(dtype, fill, "fill").tobytes()
    elif len(fill) in (1, channels):
        items = b"".join(item_of(dtype, value, "each value of fill").tobytes() for value in fill)
    else:
        raise ValueError(f"fill must be one value, or one for each of {channels} channels; got {len(fill)} values")
    return _sampling(dtype, mode, padding_mode, bool(align_corners), items, bool(pixels))


@cached
def _sampling(
    dtype: np.dtype[Any], mode: str, padding_mode: str, align_corners: bool, fill: bytes, pixels: bool
) -> Sampling:
    taps, padding = MODES[one_of(mode, "mode", MODES)], one_of(padding_mode, "padding_mode", PADDINGS)
    check_interpolable(dtype, "mode", mode)
    return Sampling(taps, padding, align_corners, fill, dtype.itemsize * (len(fill) > dtype.itemsize), pixels)


def inverted(matrices: Any, stack: Any) -> Any:
    """Of (N, 2, 3) affine matrices, as an array or a tensor."""
    (a, b, c), (d, e, f) = ([matrices[:, row, column] for column in range(3)] for row in range(2))
    rows = stack([stack([e, -b, b * f - c * e], 1), stack([-d, a, c * d - a * f], 1)], 1)
    return rows / (a * e - b * d)[:, None, None]


def check_interpolable(dtype: np.dtype[Any], name: str, mode: str) -> None:
    if mode != "nearest" and dtype.char not in "BHefd":
        raise TypeError(
            f"{name}={mode!r} takes uint8, uint16 or floats, got {dtype.name}; use {name}='nearest' for labels"
        )


def check_input_shape(shape: tuple[Any, ...], layout: str | None) -> None:
    """Of the input as (N, C, H, W), which it is taken to be where it has no `layout`."""
    if len(shape) != 4:
        raise ValueError(f"input must have shape (N, C, H, W), got {shape}; for one HWC image, pass layout='hwc'")
    if layout is None and (shape[1] or 0) > 4 and (shape[2] or 0) > 4 and shape[3] in (1, 3, 4):
        raise ValueError(
            f"input of shape {shape} would have {shape[1]} channels as (N, C, H, W). If it is (N, H, W, C), "
            "pass layout='hwc'; if not, pass layout='chw'"
        )
    if 0 in shape[1:]:
        raise ValueError(f"input has shape {shape}, so there are no pixels to sample")


def check_map_shape(name: str, shape: tuple[int, ...], count: int | None) -> None:
    """A grid or a theta, with or without its batch axis, for `count` images."""
    axes, fits = (3, shape[-1:] == (2,)) if name == "grid" else (2, shape[-2:] == (2, 3))
    if not fits or len(shape) - axes not in (0, 1):
        one = "H, W, 2" if name == "grid" else "2, 3"
        raise ValueError(f"{name} must have shape (N, {one}), or ({one}) for the whole batch; got {shape}")
    if len(shape) > axes and count is not None and shape[0] not in (1, count):
        raise ValueError(
            f"{name} is for a batch of {shape[0]}, but there are {count} images; pass {count}, or 1 to share"
        )


def result_size(size: Any, input_shape: tuple[int, ...] | None) -> tuple[int | None, int, int]:
    """N, if `size` gives it, H and W."""
    if not hasattr(size, "__len__") or len(size) not in (2, 4):
        raise TypeError(f"size must be (H, W) or (N, C, H, W), got {size!r}")
    if len(size) == 2:
        return None, *height_and_width(size)
    if input_shape is not None and tuple(size[:2]) != input_shape[:2]:
        raise ValueError(f"size={tuple(size)} must start with the input's N and C, {input_shape[:2]}")
    return whole_number(size[0], "N in size", 0, LONGEST_SIDE), *height_and_width(size[2:])
