"""The steps of transformers' back ends on NumPy arrays, bit for bit. Each gives None for what it cannot match."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image

from pixprep._backends import kernels
from pixprep._backends.files import open_picture
from pixprep._inputs.arrays import Array, new_array
from pixprep._inputs.frameworks import framework_of
from pixprep._inputs.pillow_memory import view_of
from pixprep._io.picture import Reading
from pixprep._plans.filters import Exact, filter_named
from pixprep._plans.scaling import Scaling
from pixprep.convert import to_tensor
from pixprep.presets.departures import any_resize, size_in
from pixprep.resizing import resize


def viewed(image: Any) -> Array | None:
    """An array that is not empty, or such a tensor as an array, if NumPy can view it with nothing lost."""
    if framework_of(image.__class__) == "torch":
        import torch

        from pixprep._inputs.torch_tensors import is_plain, to_numpy

        plain = not torch.compiler.is_compiling() and type(image) is torch.Tensor and is_plain(image)
        image = to_numpy(image) if plain else None
    return image if type(image) is np.ndarray and image.size else None


def rgb_layout(pixels: Array | None, input_data_format: str | None) -> str | None:
    """That of one RGB uint8 image, where neither its shape nor the caller leaves any doubt of it."""
    if pixels is None or pixels.ndim != 3 or pixels.dtype != np.uint8:
        return None
    first, _, last = pixels.shape
    if first == 3 and last > 4 and input_data_format in (None, "channels_first"):
        return "chw"
    return "hwc" if last == 3 and first > 4 and input_data_format in (None, "channels_last") else None


def planes(image: Any, input_data_format: str | None) -> Array | None:
    """An opaque RGB image as (3, H, W) in C order, if that takes a copy."""
    if isinstance(image, Image.Image):
        if image.mode != "RGB" or "transparency" in image.info or 0 in image.size:
            return None
        pixels = view_of(image)
        return to_tensor(image if pixels is None else pixels, dtype="uint8", layout="hwc")
    pixels = viewed(image)
    if pixels is None or not (layout := rgb_layout(pixels, input_data_format)):
        return None
    if layout == "chw":
        pixels = pixels.transpose(1, 2, 0)
        if pixels.strides[1] == 1:
            return None
    return to_tensor(pixels, dtype="uint8", layout="hwc")


def decoded(source: Any, over_white: bool) -> Image.Image:
    """A file, as a preset reads it."""
    with open_picture(source, Reading(True, "white" if over_white else "dropped", True)) as picture:
        return Image.fromarray(picture.read())


def filter_of(resample: Any) -> str | None:
    try:
        return "bilinear" if resample is None else filter_named(resample)
    except ValueError:
        return None


def resized(pixels: Array, size: Any, filter_: str, antialias: bool, exact: Exact) -> Array | None:
    """(..., C, H, W) bytes, at the sides that a `SizeDict` gives them, unless they have those."""
    try:
        sides = any_resize(size_in({"size": dict(size)}, "size"), {}).rule(pixels.shape[-2:])
    except (ValueError, TypeError):
        return None
    if sides == pixels.shape[-2:] or min(sides) < 2:  # torch writes a single column with the wrong strides
        return None
    images = pixels.reshape(-1, *pixels.shape[-3:])
    result = resize(images, sides, filter_, antialias=antialias, exact=exact, layout="chw")  # type: ignore[call-overload]
    return np.reshape(result, (*pixels.shape[:-2], *sides))


def _numbers(value: Any, channels: int) -> tuple[float, ...] | None:
    """A mean or a std, with one number for each channel."""
    values = tuple(value) if isinstance(value, (list, tuple)) else (value,) * channels
    return values if len(values) == channels and all(type(item) in (int, float) for item in values) else None


def normalizing(mean: Any, std: Any, white: float, channels: int) -> Scaling | None:
    """(x - mean * white) / (std * white), with each step in float32."""
    means, stds = _numbers(mean, channels), _numbers(std, channels)
    return _scaling(means, stds, white, True) if means and stds and all(stds) else None


def normalized(pixels: Array, mean: Any, std: Any, white: float = 1.0, channels_last: bool = False) -> Array | None:
    """Of (..., C, H, W) bytes or float32. `channels_last` is the order of the result's memory."""
    scaling = normalizing(mean, std, white, pixels.shape[-3]) if pixels.dtype in (np.uint8, np.float32) else None
    return _scaled(pixels, scaling, channels_last) if scaling else None


def rescaled(pixels: Array, scale: Any, in_doubles: bool) -> Array | None:
    """Bytes times `scale`, as float32."""
    if pixels.dtype != np.uint8 or type(scale) is not float:
        return None
    scaling = _rescaling(scale, in_doubles, pixels.shape[-3])
    return _scaled(pixels, scaling) if scaling else None


@functools.lru_cache(maxsize=64)
def _rescaling(scale: float, in_doubles: bool, channels: int) -> Scaling | None:
    """A product or a quotient in float32 that gives every level the library's value."""
    levels = np.arange(256, dtype=np.float32)
    wanted = (levels.astype(np.float64) * scale).astype(np.float32) if in_doubles else levels * np.float32(scale)
    if (levels * np.float32(scale) == wanted).all():
        return _scaling((0,) * channels, (scale,) * channels, 1, False)
    if (levels / np.float32(1 / scale) == wanted).all():
        return _scaling((0,) * channels, (1 / scale,) * channels, 1, True)
    return None


@functools.lru_cache(maxsize=64)
def _scaling(subtract: Sequence[float], factor: Sequence[float], white: float, divide: bool) -> Scaling:
    terms = np.array([subtract, factor, [0] * len(factor)], np.float32).T * np.float32(white)
    return Scaling(terms.astype(np.float64).tobytes(), divide, False, -math.inf, math.inf, 0)


def _scaled(pixels: Array, scaling: Scaling, channels_last: bool = False) -> Array:
    *count, channels, height, width = pixels.shape
    if channels_last:
        result = np.moveaxis(new_array((*count, height, width, channels), np.dtype(np.float32)), -1, -3)
    else:
        result = new_array(pixels.shape, np.dtype(np.float32))
    batch = -1, channels, height, width
    kernels.active.convert(pixels.reshape(batch), result.reshape(batch), scaling, True)
    return result
