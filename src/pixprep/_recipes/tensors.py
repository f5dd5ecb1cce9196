"""The stand-in for an image tensor, and the kernels of torchvision v2 for it.

The stand-in is a tensor on the meta device, so it has the real one's class, shape and dtype, and reading it by mistake
is an error. Its attribute `pixprep_pending` says what it holds.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from torchvision.transforms.functional import InterpolationMode, _compute_resized_output_size

from pixprep._inputs.arrays import Array
from pixprep._inputs.sizes import Box
from pixprep._inputs.torch_tensors import is_plain
from pixprep._plans.filters import filter_named
from pixprep._plans.geometry import Resizing
from pixprep._plans.scaling import Scaling
from pixprep._recipes.lazy import LazyImage, fill_levels

_LEVELS = torch.arange(256, dtype=torch.uint8, device="cpu").expand(3, 1, 256)


class Floats(NamedTuple):
    """How levels become float32: (level / white - mean) / std."""

    white: int
    divides: bool = True  # or it multiplies by the reciprocal, which differs in the last bit
    mean: tuple[float, ...] = ()
    std: tuple[float, ...] = ()


class Pending(NamedTuple):
    lazy: LazyImage
    floats: Floats | None = None  # None for uint8
    planar: bool = False  # how uint8 lies in memory. What torchvision makes of a PIL image has its channels last


def stand_in(pending: Pending, kind: type = torch.Tensor) -> Any:
    dtype = torch.float32 if pending.floats else torch.uint8
    tensor = torch.empty((pending.lazy.channels, *pending.lazy.sides), dtype=dtype, device="meta")
    if kind is not torch.Tensor:
        tensor = tensor.as_subclass(kind)
    tensor.pixprep_pending = pending
    return tensor


def pending_in(value: Any) -> Pending | None:
    """What a stand-in holds. None for anything else."""
    return vars(value).get("pixprep_pending") if isinstance(value, torch.Tensor) else None


def adopted(value: Any) -> Pending | None:
    """As `pending_in`, and also for a real RGB image of bytes."""
    if pending := pending_in(value):
        return pending
    tensor = value.as_subclass(torch.Tensor) if isinstance(value, torch.Tensor) else None
    if tensor is None or tensor.dtype != torch.uint8 or tensor.ndim != 3 or len(tensor) != 3 or not tensor.numel():
        return None
    return Pending(LazyImage.of(tensor.numpy()[None]), None, tensor.stride(0) != 1) if is_plain(tensor) else None


def made_real(value: Any) -> Any:
    """The tensor that a stand-in stands for, in memory of its own. Anything else comes back as it is."""
    if not (pending := pending_in(value)):
        return value
    lazy, floats, planar = pending
    pixels: Array
    if floats or planar:
        pixels = np.empty((lazy.channels, *lazy.sides), np.float32 if floats else np.uint8)
    else:
        pixels = np.empty((*lazy.sides, lazy.channels), np.uint8).transpose(2, 0, 1)
    lazy.write(pixels[None], _scaling(floats) if floats else None)
    tensor = torch.from_numpy(pixels)
    return tensor if type(value) is torch.Tensor else tensor.as_subclass(type(value))


@functools.lru_cache(maxsize=64)
def _scaling(floats: Floats) -> Scaling:
    divides = floats.divides and not floats.mean
    mean, std = (np.resize(values, 3) * float(floats.white) for values in (floats.mean or 0, floats.std or 1))
    terms = np.column_stack([mean, std if divides else 1 / std, np.zeros(3)])
    return Scaling(terms.tobytes(), divides, False, -np.inf, np.inf, 0.0)


def normalize(pending: Pending, mean: Any, std: Any, inplace: bool = False) -> Pending | None:
    lazy, floats, _ = pending
    mean, std = _one_for_each(mean, lazy.channels), _one_for_each(std, lazy.channels)
    if floats and not floats.mean and mean and std and all(std):
        return Pending(lazy, Floats(floats.white, True, mean, std))
    return None


def _one_for_each(values: Any, channels: int) -> tuple[float, ...] | None:
    """The numbers, if there is one of them or one for each channel."""
    values = values.tolist() if hasattr(values, "tolist") else values
    fits = (
        isinstance(values, (list, tuple)) and len(values) in (1, channels) and not isinstance(values[0], (list, tuple))
    )
    return tuple(map(float, values)) if fits else None


def to_dtype(pending: Pending, dtype: Any = torch.float32, scale: bool = False) -> Pending | None:
    if dtype == (torch.float32 if pending.floats else torch.uint8):
        return pending
    return Pending(pending.lazy, Floats(255 if scale else 1, False)) if dtype == torch.float32 else None


# Each of these gives None for the arguments that it leaves to torchvision.


def _crop(lazy: LazyImage, top: int, left: int, height: int, width: int) -> LazyImage | None:
    box = Box(top, left, height, width)
    return lazy.crop(box) if all(type(each) is int for each in box) and lazy.holds(box) else None


def _center_crop(lazy: LazyImage, output_size: Any) -> LazyImage | None:
    if not (isinstance(output_size, (list, tuple)) and len(output_size) == 2):
        return None
    (height, width), (whole_height, whole_width) = output_size, lazy.sides
    return _crop(lazy, round((whole_height - height) / 2), round((whole_width - width) / 2), height, width)


def _resize(
    lazy: LazyImage, size: Any, interpolation: Any = "bilinear", max_size: Any = None, antialias: Any = True
) -> LazyImage | None:
    name = getattr(interpolation, "value", interpolation)
    if name not in ("bilinear", "bicubic", 2, 3) or not isinstance(size, (list, tuple)):
        return None
    height, width = _compute_resized_output_size(lazy.sides, size, max_size)
    if (height, width) == lazy.sides:
        return lazy
    if not (type(height) is type(width) is int and min(height, width) > 1):
        return None
    filter_, antialias = filter_named(name), bool(antialias)
    return _resized(lazy, height, width, filter_, antialias) if _resizes_alike(filter_, antialias) else None


def _resized(lazy: LazyImage, height: int, width: int, filter_: str, antialias: bool) -> LazyImage:
    return lazy.resize(Resizing(filter_, antialias, height, width, 0, 0, exact=True, as_torch=True))


@functools.cache
def _resizes_alike(filter_: str, antialias: bool) -> bool:
    """Whether torchvision resizes bytes as our kernel does. Some releases, on some CPUs, go by way of floats."""
    from torchvision.transforms.v2.functional import resize

    noise = np.random.default_rng(0).integers(0, 256, (1, 3, 23, 29), np.uint8)
    theirs = resize(torch.from_numpy(noise), [17, 13], InterpolationMode(filter_), antialias=antialias)
    return np.array_equal(_resized(LazyImage.of(noise), 17, 13, filter_, antialias).pixels(), theirs.numpy())


def _resized_crop(
    lazy: LazyImage,
    top: int,
    left: int,
    height: int,
    width: int,
    size: Any,
    interpolation: Any = "bilinear",
    antialias: Any = True,
) -> LazyImage | None:
    part = _crop(lazy, top, left, height, width)
    return part and _resize(part, size, interpolation, None, antialias)


def _pad(lazy: LazyImage, padding: Any, fill: Any = None, padding_mode: str = "constant") -> LazyImage | None:
    margins = list(padding) if isinstance(padding, (list, tuple)) else [padding]
    fills = [fill or 0] * lazy.channels if not isinstance(fill, (list, tuple)) else fill
    levels = fill_levels(tuple(int(each) if each == int(each) else each for each in fills), lazy.channels)
    if not (padding_mode == "constant" and levels and len(margins) in (1, 2, 4)):
        return None
    left, top, right, bottom = (margins * 4)[:4]
    return lazy.pad(left, top, right, bottom, levels) if all(type(n) is int and n >= 0 for n in margins) else None


def _change(lazy: LazyImage, name: str, factor: float) -> LazyImage | None:
    return lazy.change(name, factor, "torchvision") if (abs(factor) <= 0.5 if name == "hue" else factor >= 0) else None


def _equalize(lazy: LazyImage) -> LazyImage:
    counts = lazy.histogram()
    below = counts.cumsum(1) - counts
    step = np.where(counts, below, 0).max(1, keepdims=True) // 255
    tables = np.where(step, (below + step // 2) // np.maximum(step, 1), np.arange(256))
    return lazy.look_up(tables.clip(0, 255).astype(np.uint8))


def _by_table(kernel: Callable[..., Any], lazy: LazyImage, *args: Any, **kwargs: Any) -> LazyImage:
    """The library's kernel is run on each level once."""
    return lazy.look_up(np.ascontiguousarray(kernel(_LEVELS, *args, **kwargs).numpy()[:, 0]))


def _autocontrast(kernel: Callable[..., Any], lazy: LazyImage) -> LazyImage:
    is_used = lazy.histogram() > 0
    lowest, highest = is_used.argmax(1)[:, None], 255 - is_used[:, ::-1].argmax(1)[:, None]
    levels = torch.from_numpy(np.arange(256).clip(lowest, highest).astype(np.uint8)[:, None])
    return lazy.look_up(np.ascontiguousarray(kernel(levels).numpy()[:, 0]))


# By the names of v2's functions.
CONVERSIONS: dict[str, Callable[..., Pending | None]] = {"normalize": normalize, "to_dtype": to_dtype}
# These are given the library's own kernel as well.
TABLE_KERNELS: dict[str, Callable[..., LazyImage]] = {
    "posterize": _by_table,
    "solarize": _by_table,
    "invert": _by_table,
    "autocontrast": _autocontrast,
}
BYTE_KERNELS: dict[str, Callable[..., LazyImage | None]] = {
    "crop": _crop,
    "center_crop": _center_crop,
    "resize": _resize,
    "resized_crop": _resized_crop,
    "pad": _pad,
    "horizontal_flip": LazyImage.mirror,
    "vertical_flip": LazyImage.turn_upside_down,
    "adjust_brightness": lambda lazy, brightness_factor: _change(lazy, "brightness", brightness_factor),
    "adjust_contrast": lambda lazy, contrast_factor: _change(lazy, "contrast", contrast_factor),
    "adjust_saturation": lambda lazy, saturation_factor: _change(lazy, "saturation", saturation_factor),
    "adjust_hue": lambda lazy, hue_factor: _change(lazy, "hue", hue_factor),
    "adjust_sharpness": lambda lazy, sharpness_factor: (
        lazy.sharpen(sharpness_factor, "torchvision") if sharpness_factor >= 0 else None
    ),
    "rgb_to_grayscale": lambda lazy, num_output_channels=1: (
        _change(lazy, "saturation", 0) if num_output_channels == 3 else None
    ),
    "gaussian_blur": lambda lazy, kernel_size, sigma=None: lazy.gaussian_blur(kernel_size, sigma),
    "equalize": _equalize,
}
