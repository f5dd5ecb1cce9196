"""From one file to an array: through libjpeg-turbo where that can be, and otherwise through Pillow."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from pixprep._backends import kernels
from pixprep._backends.arrays.jpeg import resize_jpeg
from pixprep._backends.arrays.pipeline import apply, picture_in
from pixprep._inputs.arrays import Allocate, Array
from pixprep._inputs.pillow import is_deep
from pixprep._inputs.sizes import Sides
from pixprep._io.jpeg import JpegFile
from pixprep._io.pillow import PillowFile
from pixprep._io.sources import BadFileError, Source, opened
from pixprep._plans.drafts import drafted
from pixprep._plans.pipeline import Plan, Request, plan_for

_T = TypeVar("_T")
_BYTES, _WORDS = np.dtype(np.uint8), np.dtype(np.uint16)


def decoded(
    source: Source, orient: bool, by_libjpeg: Callable[[JpegFile], _T], by_pillow: Callable[[PillowFile], _T]
) -> _T:
    """What the first function makes of a JPEG that libjpeg-turbo can read, or else the second of any file."""
    with opened(source) as file:
        if jpeg := JpegFile.of(kernels.jpeg, file, orient):
            try:
                return by_libjpeg(jpeg)
            except BadFileError:
                if not jpeg.damage_is_allowed():
                    raise
        return by_pillow(PillowFile(file, orient))


def load_image(source: Source, alpha: bool, orient: bool) -> Array:
    def by_libjpeg(jpeg: JpegFile) -> Array:
        image = np.full((*jpeg.sides, 4), 255, _BYTES) if alpha else np.empty((*jpeg.sides, 3), _BYTES)
        jpeg.read_into(image[..., :3])
        return image

    return decoded(source, orient, by_libjpeg, lambda picture: picture.colours(picture.decode(), None, alpha))


def load_tensor(
    source: Source, request: Request, draft: bool, orient: bool, allocate: Allocate = np.empty
) -> tuple[Array, Plan]:
    """As the pipeline on `load_image`, for a request that reshapes and scales. `allocate` gives the result's memory."""

    def by_libjpeg(jpeg: JpegFile) -> tuple[Array, Plan]:
        shrink, plan = _plan(jpeg.name, jpeg.sides, _BYTES, request, draft)
        assert plan.geometry
        result = allocate(plan.shape, plan.dtype)
        resize_jpeg(jpeg, shrink, plan.geometry, plan.scaling, picture_in(plan.target.nchw(result), plan, _BYTES))
        return result, plan

    return decoded(source, orient, by_libjpeg, lambda picture: _through_pillow(picture, request, draft, allocate))


def _through_pillow(picture: PillowFile, request: Request, draft: bool, allocate: Allocate) -> tuple[Array, Plan]:
    if draft and picture.is_jpeg:
        shrink, plan = _plan(picture.name, picture.jpeg_sides(), _BYTES, request, True)
        image = picture.decode(shrink)
    else:
        image = picture.decode()
        dtype = _WORDS if is_deep(image) else _BYTES
        _, plan = _plan(picture.name, (image.height, image.width), dtype, request, False)
    assert plan.geometry
    pixels, result = picture.colours(image, plan.geometry.window), allocate(plan.shape, plan.dtype)
    cut_out = replace(plan, geometry=replace(plan.geometry, window=None))
    apply(plan.source.nchw(pixels), plan.target.nchw(result), cut_out, plan.scaling, True)
    return result, plan


def _plan(name: str, sides: Sides, dtype: np.dtype[Any], request: Request, draft: bool) -> tuple[int, Plan]:
    """And how much the decoder is to shrink. The request is sound, so what does not fit it is this file."""
    try:
        plan = plan_for((*sides, 3), dtype, request)
    except (ValueError, TypeError) as error:
        raise BadFileError(f"{name}: {error}") from None
    if not (draft and plan.geometry):
        return 1, plan
    shrink, geometry = drafted(plan.geometry)
    return shrink, replace(plan, geometry=geometry)
