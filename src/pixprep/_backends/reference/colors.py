"""One change of colour to (3, H, W) levels, in each kind of rounding. A float's precision is part of the result."""

from typing import Any

import numpy as np

from pixprep._inputs.arrays import Array

_F32, _F64 = np.float32, np.float64


def _unrounded(rgb: Array, name: str, factor: float) -> Array:
    if name != "hue":
        grey = np.tensordot([0.2989, 0.587, 0.114], rgb, 1)
        other = {"brightness": 0, "contrast": grey.mean(), "saturation": grey}[name]
        return np.asarray((factor * rgb + (1 - factor) * other).clip(0, 255))
    (red, green, blue), value, chroma = rgb, rgb.max(0), np.ptp(rgb, 0)
    sector = np.where(
        value == red, green - blue, np.where(value == green, blue - red + 2 * chroma, red - green + 4 * chroma)
    )
    k = (sector / np.maximum(chroma, 1e-9) + 6 * factor + np.array([5, 3, 1])[:, None, None]) % 6
    return np.asarray(value - chroma * np.minimum(k, 4 - k).clip(0, 1))


def _as_pillow(rgb: Array, name: str, factor: float) -> Array:
    if name != "hue":
        grey = (np.tensordot([19595, 38470, 7471], rgb, 1) + 32768) // 65536
        other = {"brightness": 0, "contrast": int(grey.mean() + 0.5), "saturation": grey}[name]
        return pillow_blend(rgb, other, factor)
    value, chroma = rgb.max(0), np.ptp(rgb, 0)
    red, green, blue = _single((value - rgb) / np.maximum(chroma, 1))
    sixths = _single(np.select([red == 0, green == 0], [blue - green, 2 + red - blue], 4 + green - red))
    hue = (np.floor(_single((sixths / 6 + 1) % 1) * 255) + int(factor * 255)) % 256
    saturation = _single(np.floor(_single(chroma / np.maximum(value, 1)) * 255) / 255)
    sector, part = np.divmod(hue * 6 / 255, 1)
    shares = 1, 1 - _single(saturation * _single(part)), 1 - saturation * (1 - _single(part)), 1 - saturation
    return _round_the_hexagon(sector, *(np.floor(value * share + 0.5) for share in shares))


def _as_torchvision(rgb: Array, name: str, factor: float) -> Array:
    if name != "hue":
        grey = np.floor(fused(rgb[2], 0.114, fused(rgb[1], 0.587, fused(rgb[0], 0.2989, 0))))
        other = {"brightness": 0, "contrast": _single(grey.sum()) / grey.size, "saturation": grey}[name]
        return _whole_levels(fused(other, 1 - factor, fused(rgb, factor, 0)))
    rgb = rgb.astype(_F32) * _F32(1 / 255)
    value, chroma = rgb.max(0), np.ptp(rgb, 0)
    saturation = chroma / np.where(chroma, value, 1)
    red, green, blue = (value - rgb) / np.where(chroma, chroma, 1)
    sixths = np.select([red == 0, green == 0], [blue - green, red + 2 - blue], green + 4 - red)
    sector, part = np.divmod(((sixths * _F32(1 / 6) + 1) % 1 + _F32(factor)) % 1 * 6, 1)
    shares = 1, 1 - saturation * part, saturation * part + (1 - saturation), 1 - saturation
    levels = (np.floor((value * share).clip(0, 1) * _F32(256 - 0.001)).astype(_F64) for share in shares)
    return _round_the_hexagon(sector, *levels)


def _round_the_hexagon(sector: Array, *levels: Array) -> Array:
    high, falling, rising, low = levels
    red = [high, falling, low, low, rising, high]
    return np.array([np.choose((sector.astype(int) - 2 * channel) % 6, red) for channel in range(3)])


def pillow_blend(levels: Array, other: Any, factor: float) -> Array:
    return _whole_levels(_single(other + fused(levels - other, factor, 0)))


def _whole_levels(values: Array) -> Array:
    return np.asarray(np.floor(values.clip(0, 255)))


def fused(a: Any, b: Any, c: Any) -> Array:
    """a * b + c in single precision, rounded once."""
    return _single(_single(a) * _single(b) + _single(c))


def _single(values: Any) -> Array:
    """The nearest floats of single precision, as doubles."""
    return np.asarray(values, _F32).astype(_F64)


CHANGED = {"none": _unrounded, "pillow": _as_pillow, "torchvision": _as_torchvision}
