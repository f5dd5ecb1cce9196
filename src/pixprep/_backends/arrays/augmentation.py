"""Augments one image, from an array or a file: one resampling, and then any changes of colour while it is converted."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from pixprep._backends import kernels, reference
from pixprep._backends.files import FEW_PIXELS, resize_picture
from pixprep._inputs.arrays import Array, check_fits_memory, in_native_order
from pixprep._inputs.layouts import Layout
from pixprep._inputs.sizes import Box, Sides
from pixprep._io.picture import BYTES, Picture
from pixprep._plans.augmentation import Framing, Jitter, Warping, resizing_to
from pixprep._plans.geometry import Geometry, Resizing
from pixprep._plans.scaling import Scaling, Values, scaling_for, values_of

_FLOATS = np.dtype(np.float32)

_Result: TypeAlias = tuple[tuple[int, ...], np.dtype[Any], Scaling]  # its shape and dtype, and how to get there


@dataclass(frozen=True)
class Augmenter:
    """What stays the same from one image to the next."""

    size: Sides
    filter: str
    fill: tuple[float, float, float]
    values: Values
    target: Layout
    _results: dict[tuple[int, np.dtype[Any]], _Result] = field(default_factory=dict, init=False)

    def on_array(self, image: Array, framing: Framing) -> Array:
        """`image` is a (1, C, H, W) view of grey or RGB pixels, of 8 or 16 bits."""
        return self._made(in_native_order(framing.window.of(image)), image.shape[1], framing)

    def on_picture(self, picture: Picture, framing: Framing) -> Array:
        """Only the window of a JPEG is decoded."""
        window = framing.window
        if framing.warps or window.height * window.width < FEW_PIXELS or picture.dtype != BYTES:
            return self._made(picture.read(window).transpose(2, 0, 1)[None], 3, framing)
        return self._made(picture, 3, framing)

    def _made(self, source: Array | Picture, channels: int, framing: Framing) -> Array:
        """`source` is the window's pixels, or a picture of bytes that needs no warp."""
        shape, dtype, scaling = self._results.get((channels, source.dtype)) or self._result(channels, source.dtype)
        result = np.empty(shape, dtype)
        target = self.target.nchw(result)
        if (framing.params.colors or framing.warps) and isinstance(source, np.ndarray) and source.dtype != BYTES:
            kernels.active.convert(self._at_full_depth(source, framing), target, scaling, True)
        elif not framing.params.colors:
            self._resample(source, target, framing, scaling)
        else:
            # In the order that each kernel writes fastest.
            order = Layout("chw" if framing.warps else "hwc", False)
            levels = order.nchw(np.empty(order.shape(1, channels, *self.size), BYTES))
            self._resample(source, levels, framing, None)
            kernels.active.jitter(_as_rgb(levels), target, self._jitter(channels, framing), scaling)
        return result

    def _result(self, channels: int, source: np.dtype[Any]) -> _Result:
        shape, (dtype, scaling) = self.target.shape(1, channels, *self.size), scaling_for(channels, source, self.values)
        check_fits_memory(shape, dtype.itemsize)
        return self._results.setdefault((channels, source), (shape, dtype, scaling))

    def _resample(self, source: Array | Picture, target: Array, framing: Framing, scaling: Scaling | None) -> None:
        """A warp has the flip in its matrix. A resize is given a mirrored target."""
        if framing.params.flip and not framing.warps:
            target = target[..., ::-1]
        if not isinstance(source, np.ndarray):
            geometry = Geometry(framing.source, self._resizing, self.size, Box(0, 0, *self.size), framing.window)
            resize_picture(source, geometry, scaling, target)
        elif framing.warps:
            warping = Warping(self.filter, framing.to_result().inverse(), self.fill)
            (kernels.active if source.dtype == BYTES else reference).warp(_as_rgb(source), target, warping, scaling)
        else:
            kernels.active.resize(source, target, self._resizing, scaling, True)

    @cached_property
    def _resizing(self) -> Resizing:
        return resizing_to(self.size, self.filter)

    def _at_full_depth(self, window: Array, framing: Framing) -> Array:
        """The native warp and jitter take bytes. So 16 bits go through the NumPy ones, as levels with fractions."""
        channels, white = window.shape[1], self.values.max_value or 0
        per_level = np.float32((white if white > 255 else 65535) / 255)  # max_value=1 only sets the result's unit
        levels = np.empty((1, channels, *self.size), _FLOATS)
        self._resample(window / per_level, levels, framing, None)
        _, unchanged = scaling_for(channels, _FLOATS, values_of("unit", None, None, 1, False, "float32"))
        reference.jitter(_as_rgb(levels.clip(0, 255)), levels, self._jitter(channels, framing), unchanged)
        return levels * per_level

    def _jitter(self, channels: int, framing: Framing) -> Jitter:
        colors = framing.params.colors
        changes = colors if channels == 3 else tuple(each for each in colors if each[0] != "saturation")
        return Jitter(changes, self.values.bgr)


def _as_rgb(image: Array) -> Array:
    return image if image.shape[1] == 3 else np.broadcast_to(image, (1, 3, *image.shape[2:]))
