"""Augments one image, from an array or a file: one resampling, and then any changes of colour while it is converted."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from pixprep._backends import kernels, reference
from pixprep._backends.files import resize_picture
from pixprep._inputs.arrays import Array, in_native_order, new_array
from pixprep._inputs.layouts import Layout
from pixprep._inputs.sizes import Box, Sides
from pixprep._io.picture import BYTES, Picture
from pixprep._plans.augmentation import Framing, Jitter, Warping, resizing_to
from pixprep._plans.geometry import Geometry, Resizing
from pixprep._plans.scaling import Scaling, Values, scaling_for, values_of

_FLOATS = np.dtype(np.float32)


@dataclass(frozen=True)
class Augmenter:
    """What stays the same from one image to the next."""

    size: Sides
    filter: str
    fill: tuple[float, float, float]
    values: Values
    target: Layout

    def on_array(self, image: Array, framing: Framing) -> Array:
        """`image` is a (1, C, H, W) view of grey or RGB pixels, of 8 or 16 bits."""
        return self._on_window(in_native_order(framing.window.of(image)), framing)

    def on_picture(self, picture: Picture, framing: Framing) -> Array:
        """Only the window of a JPEG is decoded."""
        if framing.warps or picture.dtype != BYTES:
            return self._on_window(picture.read(framing.window).transpose(2, 0, 1)[None], framing)
        geometry = Geometry(framing.source, self._resizing, self.size, Box(0, 0, *self.size), framing.window)
        return self._made(3, BYTES, framing, lambda target, scaling: resize_picture(picture, geometry, scaling, target))

    @cached_property
    def _resizing(self) -> Resizing:
        return resizing_to(self.size, self.filter)

    def _on_window(self, window: Array, framing: Framing) -> Array:
        if window.dtype != BYTES and (framing.warps or framing.params.colors):
            return self._at_full_depth(window, framing)

        def resample(target: Array, scaling: Scaling | None) -> None:
            if framing.warps:
                kernels.active.warp(_as_rgb(window), target, self._warping(framing), scaling)
            else:
                kernels.active.resize(window, target, self._resizing, scaling, True)

        return self._made(window.shape[1], window.dtype, framing, resample)

    def _made(
        self, channels: int, source: np.dtype[Any], framing: Framing, resample: Callable[[Array, Scaling | None], Any]
    ) -> Array:
        """A warp has the flip in its matrix. A resize is given a mirrored target."""
        dtype, scaling = scaling_for(channels, source, self.values)
        result = new_array(self.target.shape(1, channels, *self.size), dtype)
        target, step = self.target.nchw(result), -1 if framing.params.flip and not framing.warps else 1
        if not framing.params.colors:
            resample(target[..., ::step], scaling)
            return result
        # In the order that each kernel writes fastest.
        order = Layout("chw" if framing.warps else "hwc", False)
        levels = order.nchw(np.empty(order.shape(1, channels, *self.size), BYTES))
        resample(levels[..., ::step], None)
        kernels.active.jitter(_as_rgb(levels), target, self._jitter(channels, framing), scaling)
        return result

    def _at_full_depth(self, window: Array, framing: Framing) -> Array:
        """The native warp and jitter take bytes. So 16 bits go through the NumPy ones, as levels with fractions."""
        channels, white = window.shape[1], self.values.max_value or 0
        per_level = (white if white > 255 else 65535) / 255  # A max_value such as 1 only sets the result's unit.
        source, levels = window / np.float32(per_level), np.empty((1, channels, *self.size), _FLOATS)
        if framing.warps:
            reference.warp(_as_rgb(source), levels, self._warping(framing), None)
        else:
            kernels.active.resize(source, levels[..., :: -1 if framing.params.flip else 1], self._resizing, None, True)
        _, unchanged = scaling_for(channels, _FLOATS, values_of("unit", None, None, 1, False, "float32"))
        reference.jitter(_as_rgb(levels.clip(0, 255)), levels, self._jitter(channels, framing), unchanged)
        dtype, scaling = scaling_for(channels, window.dtype, self.values)
        result = new_array(self.target.shape(1, channels, *self.size), dtype)
        kernels.active.convert(levels * np.float32(per_level), self.target.nchw(result), scaling, True)
        return result

    def _warping(self, framing: Framing) -> Warping:
        return Warping(self.filter, framing.to_result().inverse(), self.fill)

    def _jitter(self, channels: int, framing: Framing) -> Jitter:
        colors = framing.params.colors
        changes = colors if channels == 3 else tuple(each for each in colors if each[0] != "saturation")
        return Jitter(changes, self.values.bgr)


def _as_rgb(image: Array) -> Array:
    return image if image.shape[1] == 3 else np.broadcast_to(image, (1, 3, *image.shape[2:]))
