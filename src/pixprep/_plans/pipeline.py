"""The plan of the functions that resize, scale and pad an image in one pass.

A `Request` holds a call's arguments. With the image's shape and dtype it gives a `Plan`.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pixprep._inputs.arguments import Stats, one_of
from pixprep._inputs.arrays import check_fits_memory, check_same_shapes
from pixprep._inputs.layouts import LAYOUTS, Layout
from pixprep._inputs.sizes import LONGEST_SIDE, Sides
from pixprep._plans.caching import cached
from pixprep._plans.geometry import Arithmetic, Geometry, Reshaping, Resize
from pixprep._plans.scaling import Scaling, Values, full_scale, scaling_for

_PLAIN_NUMBERS = Arithmetic()


@dataclass(frozen=True, eq=False)
class Request:
    layout: str | None
    out_layout: str | None  # None keeps the image's
    values: Values | None  # None keeps the values and their dtype
    reshaping: Reshaping | None


request_of = cached(Request)


@dataclass(frozen=True)
class Plan:
    source: Layout
    target: Layout
    shape: tuple[int, ...]  # of the result
    dtype: np.dtype[Any]
    scaling: Scaling | None
    geometry: Geometry | None
    fill: Stats | None  # the padding for each channel, in the image's own values


@functools.lru_cache(maxsize=256)
def plan_for(shape: tuple[int, ...], dtype: np.dtype[Any], request: Request) -> Plan:
    return plan_with(shape, dtype, request, None)


def plan_with(shape: tuple[int, ...], dtype: np.dtype[Any], request: Request, geometry: Geometry | None) -> Plan:
    """A graph that learns the image's sides only when it runs passes a stand-in shape, and its own `geometry`."""
    values, reshaping = request.values, request.reshaping
    source = target = Layout.of(shape, request.layout)
    if request.out_layout is not None:
        target = Layout(one_of(request.out_layout, "out_layout", LAYOUTS), source.batched)
    count, channels, height, width = source.sizes(shape)
    sides = height, width
    if reshaping:
        reshaping.check_pixels(dtype, channels)
        if geometry is None:
            geometry = reshaping.geometry(_resizable(sides), _PLAIN_NUMBERS)
            sides = geometry.sides
    result_dtype, scaling = scaling_for(channels, dtype, values) if values else (dtype.newbyteorder("="), None)
    result_shape = target.shape(count, channels, *sides)
    check_fits_memory(result_shape, result_dtype.itemsize)
    levels = reshaping.fill if reshaping else None
    fill = _fill(levels, channels, dtype, values) if levels is not None and values else None
    return Plan(source, target, result_shape, result_dtype, scaling, geometry, fill)


@cached
def for_files(request: Request, draft: bool) -> Request:
    """The request, once it is known to suit an RGB picture. Whatever fails later is then one file's fault."""
    if request.layout not in (None, "hwc"):
        raise ValueError(f"a file is read as 'hwc', got layout={request.layout!r}; out_layout names the result's axes")
    if isinstance(request.reshaping, Resize):
        request.reshaping.check_crop()
        if draft and request.reshaping.exact:
            raise ValueError("draft=True changes the pixels, so it cannot go with exact=True")
    plan_for((1, 1, 3), np.dtype(np.uint8), request_of(None, request.out_layout, request.values, None))
    return request


def common_plan(shapes: Sequence[tuple[Any, ...]], plans: Sequence[Plan]) -> Plan:
    """The first of a list's plans, if their results make a batch."""
    if not plans or not plans[0].geometry:
        check_same_shapes([shape for shape in shapes if None not in shape] or shapes[:1])
    first = plans[0]
    for index, plan in enumerate(plans):
        if plan.source.batched:
            raise ValueError(f"a list holds single images, but item {index} is a batch of shape {shapes[index]}")
        unknown = None in shapes[index] + shapes[0]  # in a graph, which compares the results itself
        if (plan.shape != first.shape and not unknown) or (
            plan.fill and index and (unknown or shapes[index] != shapes[0])
        ):
            raise ValueError(
                f"item {index} has shape {shapes[index]} and item 0 has {shapes[0]}, and their results "
                + (
                    "would need a Placement each"
                    if plan.shape == first.shape
                    else f"would be {plan.shape} and {first.shape}"
                )
            )
        if plan.dtype != first.dtype:
            raise TypeError(f"item {index} gives {plan.dtype}, but item 0 gives {first.dtype}; pass dtype=")
    return first


def _resizable(sides: Sides) -> Sides:
    if not 0 < min(sides) <= max(sides) <= LONGEST_SIDE:
        raise ValueError(f"an image to resize needs 1 to {LONGEST_SIDE} pixels a side, got height and width {sides}")
    return sides


def _fill(levels: Stats, channels: int, dtype: np.dtype[Any], values: Values) -> Stats:
    if len(levels) not in (1, channels) or not all(0 <= level <= 255 for level in levels):
        raise ValueError(f"fill must be a level in 0..255, or one for each of {channels} channels; got {levels}")
    white = values.max_value or full_scale(dtype)
    return tuple(level * white / 255 for level in levels) * (channels // len(levels))
