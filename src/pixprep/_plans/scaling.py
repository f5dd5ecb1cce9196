"""What a mode, or a mean and std, does to pixel values."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from pixprep._inputs.arguments import Stats, as_stats, dtype_among, one_of, real_number
from pixprep._plans.caching import cached

TENSOR_DTYPES = ("float32", "float16", "float64", "bfloat16", "uint8")

# (mean, std) in units of 0..1, in the tensor's channel order.
_IMAGENET = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_MODES: dict[str, tuple[Stats, Stats]] = {
    "unit": ((0.0,), (1.0,)),
    "tf": ((0.5,), (0.5,)),
    "imagenet": _IMAGENET,
    "image_net": _IMAGENET,
    "torch": _IMAGENET,
    "caffe": ((103.939 / 255, 116.779 / 255, 123.68 / 255), (1 / 255,)),
}

# Floats span 0..1, but filters and colour jitter overshoot. A whole span outside is plainly wrong.
_PLAUSIBLE_FLOATS = (-1.0, 2.0)
_UNCHECKED = (-math.inf, math.inf)


@dataclass(frozen=True, eq=False)
class Values:
    """The arguments that say what becomes of pixel values. Their meaning waits for the image's channels and dtype."""

    mode: str | None
    mean: Stats | None
    std: Stats | None
    max_value: float | None
    bgr: bool
    dtype: Any
    inverse: bool  # from a tensor back to an image

    @cached_property
    def bfloat16(self) -> bool:
        """Whether the result is worked out as float32, which NumPy has, and then cast as it is delivered."""
        return str(self.dtype) in ("bfloat16", "torch.bfloat16")

    @property
    def needs_rgb(self) -> bool:
        mean, std = (
            _MODES.get(self.mode, (self.mean, self.std))
            if self.mean is None and isinstance(self.mode, str)
            else (self.mean, self.std)
        )
        return 3 in (len(mean or ()), len(std or ())) and not self.inverse


_values = cached(Values)


def values_of(
    mode: str | None,
    mean: Any,
    std: Any,
    max_value: float | None,
    bgr: bool,
    dtype: Any,
    inverse: bool = False,
) -> Values:
    if mean is not None or std is not None:
        mean, std = as_stats(mean, "mean"), as_stats(std, "std")
    if max_value is not None:
        max_value = real_number(max_value, "max_value")
    return _values(mode, mean, std, max_value, bgr, dtype, inverse)


@dataclass(frozen=True, eq=False)
class Scaling:
    """target = (source - subtract) * factor + add, channel by channel, each step rounded."""

    terms: bytes  # float64 (subtract, factor, add) for each channel of the target
    divide: bool  # divide by the factor instead
    swap: bool  # exchange channels 0 and 2 first
    lowest: float  # a source value outside lowest..highest is out of range
    highest: float
    ceiling: float  # an integer target is rounded, and held to 0..ceiling

    @property
    def checks_range(self) -> bool:
        return self.highest != math.inf

    @cached_property
    def unchecked(self) -> Self:
        """The same, for values that are known to be in range."""
        return replace(self, lowest=-math.inf, highest=math.inf)


@cached
def scaling_for(channels: int, source: np.dtype[Any], values: Values) -> tuple[np.dtype[Any], Scaling]:
    """The result's dtype, and how to get there."""
    normalization = _Normalization.of(channels, values)
    asked = "float32" if values.bfloat16 else values.dtype
    if values.inverse:
        if source.kind != "f":
            raise TypeError(f"denormalize takes a tensor of floats, got {source}")
        dtype = dtype_among(asked, (*TENSOR_DTYPES, "uint16"))
        return dtype, normalization.inverse(dtype)
    kept = source.name if source.kind == "f" else "float32"
    dtype = dtype_among(kept if asked is None else asked, TENSOR_DTYPES)
    if dtype.kind == "f":
        return dtype, normalization.forward(source, dtype)
    if values.mode not in (None, "unit") or values.mean:
        raise ValueError("dtype='uint8' keeps levels from 0 to 255, so it takes no mode, mean or std")
    return dtype, replace(replace(normalization, std=(1 / 255,) * channels).forward(source, dtype), ceiling=255.0)


def working_type(source: np.dtype[Any], target: np.dtype[Any]) -> type[np.floating[Any]]:
    return np.float64 if "d" in (source.char, target.char) else np.float32


def full_scale(dtype: np.dtype[Any]) -> float:
    """The value of white."""
    return 1.0 if dtype.kind in "fb" else 65535.0 if dtype.char == "H" else 255.0


@dataclass(frozen=True)
class _Normalization:
    """The checked meaning of mode, mean, std, max_value and bgr, for one channel count."""

    mean: Stats
    std: Stats
    max_value: float | None
    swap: bool

    @classmethod
    def of(cls, channels: int, values: Values) -> Self:
        mode, mean, std, max_value, bgr = values.mode, values.mean, values.std, values.max_value, values.bgr
        if max_value is not None and not 0 < max_value < math.inf:
            raise ValueError(f"max_value must be positive and finite, got {max_value}")
        if mean is None and std is None:
            if mode is None:
                raise ValueError(f"pass a mode ({', '.join(map(repr, _MODES))}), or mean and std")
            mean, std = _MODES[one_of(mode, "mode", _MODES)]
            if len(mean) not in (1, channels):
                raise ValueError(f"mode {mode!r} needs 3 channels, but the image has {channels}")
        elif mode not in (None, "unit"):
            raise ValueError(f"pass either mode={mode!r} or mean and std, not both")
        elif mean is None or std is None:
            raise ValueError(f"mean and std go together; got mean={mean}, std={std}")
        else:
            _check_stats(channels, mean, std, max_value)
        if bgr and channels not in (1, 3, 4):
            raise ValueError(f"bgr=True needs 3 or 4 channels (or 1, which it leaves alone), got {channels}")
        swap = channels > 1 and bool(bgr) != (mode == "caffe")
        return cls(mean * (channels // len(mean)), std * (channels // len(std)), max_value, swap)

    def forward(self, source: np.dtype[Any], target: np.dtype[Any]) -> Scaling:
        """From an image to a tensor."""
        white = self.max_value or full_scale(source)
        centre, spread = np.multiply(self.mean, white), np.multiply(self.std, white)
        divide = _reciprocal_misses_an_end(white, centre, spread, working_type(source, target))
        if self.max_value is not None or source.char in "?BH":
            limits = _UNCHECKED
        else:
            limits = _PLAUSIBLE_FLOATS if source.kind == "f" else (0.0, white)
        terms = np.column_stack([centre, spread if divide else 1 / spread, np.zeros_like(centre)])
        return Scaling(terms.tobytes(), divide, self.swap, *limits, 0.0)

    def inverse(self, target: np.dtype[Any]) -> Scaling:
        """From a tensor to an image."""
        white = self.max_value or full_scale(target)
        terms = np.column_stack([np.zeros(len(self.mean)), self.std, self.mean]) * white
        if self.swap:
            terms[[0, 2]] = terms[[2, 0]]
        ceiling = min(math.floor(white), full_scale(target))
        return Scaling(terms.tobytes(), False, self.swap, *_UNCHECKED, ceiling)


def _check_stats(channels: int, mean: Stats, std: Stats, max_value: float | None) -> None:
    for name, values in ("mean", mean), ("std", std):
        if len(values) not in (1, channels):
            raise ValueError(f"{name} has {len(values)} values, but the image has {channels} channels")
        if not all(map(math.isfinite, values)):
            raise ValueError(f"{name} must be finite, got {values}")
    if min(std) <= 0:
        raise ValueError(f"std must be positive, got {std}")
    if max_value is None and max(mean) > _PLAUSIBLE_FLOATS[1]:
        raise ValueError(
            f"mean and std are in units of 0..1, got mean={mean}: divide both by 255, "
            "or pass max_value=1 to apply them to the values as they are"
        )


def _reciprocal_misses_an_end(white: float, centre: Any, spread: Any, real: type[np.floating[Any]]) -> bool:
    """Whether black or white belongs on a whole number (0, 1, -1) that only a true division reaches."""
    with np.errstate(all="ignore"):
        ends = np.array([[0], [white]], real) - centre.astype(real)
        exact = ends / spread.astype(real)
        return bool(((exact == np.rint(exact)) & (exact != ends * (1 / spread).astype(real))).any())
