"""The plan of the functions that resize, scale and pad an image in one pass.

A `Request` holds a call's arguments. With the image's shape and dtype it gives a `Plan`.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pixprep._inputs.arguments import Stats, one_of
from pixprep._inputs.arrays import check_fits_memory, check_same_shapes
from pixprep._inputs.layouts import LAYOUTS, Layout
from pixprep._inputs.sizes import LONGEST_SIDE, Sides, square_or_pair
from pixprep._plans.caching import cached
from pixprep._plans.frames import FrameFormat, frame_format_of
from pixprep._plans.geometry import Arithmetic, Geometry, LetterboxRule, Reshaping, ResizeRule, unchanged
from pixprep._plans.scaling import Scaling, Values, full_scale, scaling_for

_PLAIN_NUMBERS = Arithmetic()
_LONGEST_ENLARGED_SIDE = 2**24


@dataclass(frozen=True, eq=False)
class Request:
    layout: str | None
    out_layout: str | None  # None keeps the image's
    values: Values | None  # None keeps the values and their dtype
    reshaping: Reshaping | None
    frame: FrameFormat | None = None  # where the image is a YUV frame


@cached
def request_of(
    layout: str | None,
    out_layout: str | None,
    values: Values | None,
    reshaping: Reshaping | None,
    pixel_format: str | None = None,
    color_space: str = "bt601",
) -> Request:
    frame = frame_format_of(pixel_format, color_space, bool(values and values.bgr), layout)
    return Request(layout, out_layout, values, reshaping, frame)


@dataclass(frozen=True)
class Plan:
    source: Layout
    target: Layout
    shape: tuple[int, ...]  # of the result
    dtype: np.dtype[Any]
    scaling: Scaling | None
    geometry: Geometry | None
    fill: Stats | None  # the padding for each channel, in the image's own values
    frame: FrameFormat | None = None  # with one, there is always a geometry


@functools.lru_cache(maxsize=256)
def plan_for(shape: tuple[int, ...], dtype: np.dtype[Any], request: Request) -> Plan:
    return plan_with(shape, dtype, request, None)


def plan_with(shape: tuple[int, ...], dtype: np.dtype[Any], request: Request, geometry: Geometry | None) -> Plan:
    """A graph that learns the image's sides only when it runs passes a stand-in shape, and its own `geometry`."""
    values, reshaping = request.values, request.reshaping
    source = target = Layout.of(shape, "hw" if request.frame else request.layout)
    if request.out_layout is not None:
        target = Layout(one_of(request.out_layout, "out_layout", LAYOUTS), source.batched)
    count, channels, height, width = source.sizes(shape)
    if request.frame:
        channels, height = 3, request.frame.picture_height(height, width, dtype)
        geometry = None if reshaping else unchanged((height, width))
    sides = height, width
    if reshaping:
        reshaping.check_pixels(dtype, channels)
        if geometry is None:
            geometry = reshaping.geometry(_resizable(sides), _PLAIN_NUMBERS)
            sides = geometry.sides
            _check_enlargement(geometry)
    result_dtype, scaling = scaling_for(channels, dtype, values) if values else (dtype.newbyteorder("="), None)
    result_shape = target.shape(count, channels, *sides)
    check_fits_memory(result_shape, result_dtype.itemsize)
    levels = reshaping.fill if reshaping else None
    fill = _fill(levels, channels, dtype, values) if levels is not None and values else None
    if values and values.bgr and not values.inverse and request.layout is None and channels == 1:
        _refuse_a_frame(shape, dtype)
    return Plan(source, target, result_shape, result_dtype, scaling, geometry, fill, request.frame)


def _refuse_a_frame(shape: tuple[int, ...], dtype: np.dtype[Any]) -> None:
    if len(shape) == 2 and dtype == np.uint8 and not shape[0] % 3 and not shape[1] % 2:
        raise ValueError(
            f"an image of shape {shape} with bgr=True may be grey or a video frame. If it is a camera's or a decoder's "
            "frame, pass pixel_format='nv12' or 'i420' in place of bgr; if it is grey, pass layout='hw'"
        )


def check_request(request: Request) -> None:
    """Raises if the request can suit no image."""
    for name, layout in ("layout", request.layout), ("out_layout", request.out_layout):
        if layout is not None:
            one_of(layout, name, LAYOUTS)
    if isinstance(request.reshaping, ResizeRule):
        request.reshaping.check_crop()
    if values := request.values:
        channels = 3 if values.needs_rgb else max(len(values.mean or (0,)), len(values.std or (0,)))
        scaling_for(channels, np.dtype(np.uint8), values)
        if request.reshaping and (levels := request.reshaping.fill):
            _fill(levels, len(levels) if channels == 1 else channels, np.dtype(np.uint8), values)


@cached
def for_files(request: Request, draft: bool) -> Request:
    """The request, once it is known to suit an RGB picture. Whatever fails later is then one file's fault."""
    if request.layout not in (None, "hwc"):
        raise ValueError(f"a file is read as 'hwc', got layout={request.layout!r}; out_layout names the result's axes")
    if isinstance(request.reshaping, ResizeRule):
        request.reshaping.check_crop()
        if draft and request.reshaping.exact:
            raise ValueError("draft=True changes the pixels, so it cannot go with exact=True")
    plan = plan_for((1, 1, 3), np.dtype(np.uint8), request_of(None, request.out_layout, request.values, None))
    if isinstance(rule := request.reshaping, ResizeRule):
        check_fits_memory((3, *square_or_pair(rule.crop or rule.size, "size")), plan.dtype.itemsize)
    return request


def for_list(request: Request, plans: Sequence[Plan]) -> Request:
    """Letterboxes that are padded only to a stride take the largest of their frames, so that they make a batch."""
    if not isinstance(request.reshaping, LetterboxRule) or request.reshaping.stride is None:
        return request
    frames = {plan.geometry.sides for plan in plans if plan.geometry and isinstance(plan.geometry.sides[0], int)}
    if len(frames) < 2:
        return request
    heights, widths = zip(*frames, strict=True)
    return replace(request, reshaping=replace(request.reshaping, padded=(max(heights), max(widths))))


def have_one_source(plans: Sequence[Plan]) -> bool:
    """Whether a list's images are known to be of one size. In a graph, a side may be a tensor."""
    sides = [plan.geometry.source for plan in plans if plan.geometry]
    return len(sides) == 1 or (all(type(side) is int for pair in sides for side in pair) and len(set(sides)) == 1)


def common_plan(shapes: Sequence[tuple[Any, ...]], plans: Sequence[Plan]) -> Plan:
    """The first of a list's plans, if their results make a batch."""
    if not plans or not plans[0].geometry:
        check_same_shapes([shape for shape in shapes if None not in shape] or shapes[:1])
    first = plans[0]
    for index, plan in enumerate(plans):
        if plan.source.batched:
            raise ValueError(f"a list holds single images, but item {index} is a batch of shape {shapes[index]}")
        unknown = None in shapes[index] + shapes[0]  # in a graph, which compares the results itself
        if plan.shape != first.shape and not unknown:
            raise ValueError(
                f"item {index} has shape {shapes[index]} and item 0 has {shapes[0]}, and their results "
                f"would be {plan.shape} and {first.shape}"
            )
        if plan.dtype != first.dtype:
            raise TypeError(f"item {index} gives {plan.dtype}, but item 0 gives {first.dtype}; pass dtype=")
    return first


def _resizable(sides: Sides) -> Sides:
    if not 0 < min(sides) <= max(sides) <= LONGEST_SIDE:
        raise ValueError(f"an image to resize needs 1 to {LONGEST_SIDE} pixels a side, got height and width {sides}")
    return sides


def _check_enlargement(geometry: Geometry) -> None:
    """Each row and each column of the result has weights of its own, which for a long strip dwarf its pixels."""
    for source, result in zip(geometry.source, geometry.picture[2:], strict=True):
        if result > max(source, _LONGEST_ENLARGED_SIDE):
            raise ValueError(
                f"a side can be enlarged to at most {_LONGEST_ENLARGED_SIDE:,} pixels, got {result:,}; check the size"
            )


def _fill(levels: Stats, channels: int, dtype: np.dtype[Any], values: Values) -> Stats:
    if len(levels) not in (1, channels) or not all(0 <= level <= 255 for level in levels):
        raise ValueError(f"fill must be a level in 0..255, or one for each of {channels} channels; got {levels}")
    white = values.max_value or full_scale(dtype)
    return tuple(level * white / 255 for level in levels) * (channels // len(levels))
