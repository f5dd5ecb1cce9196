"""Augments one image, from an array or a file: one resampling, and then any changes of colour while it is converted."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from pixprep._backends import kernels
from pixprep._backends.files import open_picture, resize_picture
from pixprep._inputs.arrays import Array, new_array
from pixprep._inputs.layouts import Layout
from pixprep._inputs.sizes import Sides
from pixprep._io.picture import Reading
from pixprep._io.sources import BadFileError, Source
from pixprep._plans.augmentation import Jitter, Params, Warping, resizing_to
from pixprep._plans.scaling import Scaling, Values, scaling_for

_BYTES = np.dtype(np.uint8)


@dataclass(frozen=True)
class Augmenter:
    """What stays the same from one image to the next."""

    size: Sides
    filter: str
    fill: tuple[float, float, float]
    values: Values
    target: Layout

    def on_array(self, image: Array, params: Params) -> Array:
        """`image` is a (1, C, H, W) view of grey or RGB bytes."""
        return self._on_box(params.box.of(image), params)

    def on_file(self, source: Source, orient: bool, draw: Callable[[Sides], Params]) -> tuple[Array, Sides, Params]:
        """Only the box of a JPEG is decoded. Gives the picture's sides too."""
        with open_picture(source, Reading(orient, eight_bits=not self.values.max_value)) as picture:
            if picture.dtype != _BYTES:
                raise BadFileError(f"{picture.name} has 16 bits, of which Augment keeps 8; leave max_value out")
            params = draw(sides := picture.sides)
            if params.warps:
                return self._on_box(picture.read(params.box).transpose(2, 0, 1)[None], params), sides, params
            geometry = params.geometry(sides, self.size, self.filter)
            return (
                self._made(3, params, lambda target, scaling: resize_picture(picture, geometry, scaling, target)),
                sides,
                params,
            )

    def _on_box(self, box: Array, params: Params) -> Array:
        def resample(target: Array, scaling: Scaling | None) -> None:
            if params.warps:
                warping = Warping(self.filter, params.from_box(self.size).inverse(), self.fill)
                kernels.active.warp(_as_rgb(box), target, warping, scaling)
            else:
                kernels.active.resize(box, target, resizing_to(self.size, self.filter), scaling, True)

        return self._made(box.shape[1], params, resample)

    def _made(self, channels: int, params: Params, resample: Callable[[Array, Scaling | None], Any]) -> Array:
        """A warp has the flip in its matrix. A resize is given a mirrored target."""
        dtype, scaling = scaling_for(channels, _BYTES, self.values)
        result = new_array(self.target.shape(1, channels, *self.size), dtype)
        target, step = self.target.nchw(result), -1 if params.flip and not params.warps else 1
        if not params.colors:
            resample(target[..., ::step], scaling)
            return result
        # In the order that each kernel writes fastest.
        order = Layout("chw" if params.warps else "hwc", False)
        levels = order.nchw(np.empty(order.shape(1, channels, *self.size), _BYTES))
        resample(levels[..., ::step], None)
        changes = params.colors if channels == 3 else tuple(each for each in params.colors if each[0] != "saturation")
        kernels.active.jitter(_as_rgb(levels), target, Jitter(changes, self.values.bgr), scaling)
        return result


def _as_rgb(image: Array) -> Array:
    return image if image.shape[1] == 3 else np.broadcast_to(image, (1, 3, *image.shape[2:]))
