"""All the checking that does not look at pixels. It is cached: it costs more than a small image."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np
from numpy.typing import DTypeLike

from pixprep._arguments import dtype_among, one_of, real_number
from pixprep._arrays import check_fits_memory
from pixprep._layout import LAYOUTS, Layout
from pixprep._resizer import Geometry, Sides
from pixprep._scaling import Normalization, Scaling, Stats, as_stats, full_scale

_Result = TypeVar("_Result")

FLOATS = ("float32", "float16", "float64")


class Values(NamedTuple):
    """The arguments that say what becomes of pixel values."""

    inverse: bool
    mode: str | None
    mean: Stats | None
    std: Stats | None
    max_value: float | None
    bgr: bool
    dtype: DTypeLike | None


# A call's arguments less its arrays, as `plan_for` takes them. Plain tuples are the quickest to make.
Request: TypeAlias = tuple[Any, ...]


class Plan(NamedTuple):
    source: Layout
    target: Layout
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    scaling: Scaling | None
    source_sides: Sides
    geometry: Geometry | None
    fill: Stats | None  # for each channel, in the image's own values


def value_options(
    mode: str | None, mean: Any, std: Any, max_value: float | None, bgr: bool, dtype: Any, inverse: bool = False
) -> tuple[Any, ...]:
    """The fields of a Values."""
    if mean is not None or std is not None:
        mean, std = as_stats(mean, "mean"), as_stats(std, "std")
    if max_value is not None:
        max_value = real_number(max_value, "max_value")
    return inverse, mode, mean, std, max_value, bgr, dtype


def _cached(function: Callable[..., _Result]) -> Callable[..., _Result]:
    """A cache that steps aside for an unhashable argument, so that any error is the function's own."""
    cache = functools.lru_cache(maxsize=256, typed=True)(function)

    def call(*arguments: Any) -> _Result:
        try:
            return cache(*arguments)
        except TypeError:
            pass
        return function(*arguments)

    return call


@_cached
def plan_for(
    shape: tuple[int, ...],
    dtype: np.dtype[Any],
    layout: str | None,
    out_layout: str | None,
    options: tuple[Any, ...] | None,
    levels: Stats | None = None,
    reshaping: Callable[..., Geometry] | None = None,
    *arguments: Any,
) -> Plan:
    """`reshaping` takes the image's sides and dtype, and `arguments`. `levels` fill what the picture leaves."""
    values = Values(*options) if options else None
    source = target = Layout.of(shape, layout)
    if out_layout is not None:
        target = Layout(one_of(out_layout, "out_layout", LAYOUTS), source.batched)
    count, channels, height, width = source.sizes(shape)
    geometry = reshaping((height, width), dtype, *arguments) if reshaping else None
    result_dtype, scaling = _scaling(channels, dtype, values) if values else (dtype.newbyteorder("="), None)
    result_shape = target.shape(count, channels, *(geometry.sides if geometry else (height, width)))
    check_fits_memory(result_shape, result_dtype.itemsize)
    fill = None
    if levels is not None and values:
        if len(levels) not in (1, channels) or not all(0 <= level <= 255 for level in levels):
            raise ValueError(f"fill must be a level in 0..255, or one for each of {channels} channels; got {levels}")
        white = values.max_value or full_scale(dtype)
        fill = tuple(level * white / 255 for level in levels) * (channels // len(levels))
    return Plan(source, target, result_shape, result_dtype, scaling, (height, width), geometry, fill)


# Apart from plan_for, because the images of a dataset differ in size and share the rest.
@_cached
def _scaling(channels: int, source: np.dtype[Any], values: Values) -> tuple[np.dtype[Any], Scaling]:
    normalization = Normalization.of(channels, values.mode, values.mean, values.std, values.max_value, values.bgr)
    if values.inverse:
        if source.kind != "f":
            raise TypeError(f"denormalize takes a tensor of floats, got {source}")
        dtype = dtype_among(values.dtype, ("uint8", "uint16", *FLOATS))
        return dtype, normalization.inverse(dtype)
    kept = source.name if source.kind == "f" else "float32"
    dtype = dtype_among(kept if values.dtype is None else values.dtype, FLOATS)
    return dtype, normalization.forward(source, dtype)
