"""From a file to an array: picks the decoder, and resizes a picture while it is decoded."""

import functools
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from pixprep._backends import kernels
from pixprep._backends.padding import picture_in
from pixprep._inputs.arrays import Allocate, Array
from pixprep._inputs.sizes import Box
from pixprep._io.picture import Picture, Reading
from pixprep._io.sources import AnySource, BadFileError, opened
from pixprep._plans.drafts import drafted
from pixprep._plans.geometry import Geometry, unchanged
from pixprep._plans.pipeline import Plan, Request, plan_for
from pixprep._plans.scaling import Scaling

_BAND_PIXELS = 400_000  # of the source. Each band costs some tens of microseconds, and shares rows with the next
FEW_PIXELS = 12_500  # Of a smaller window, working out what the result needs costs more than decoding it all.
_ROWS_AT_ONCE = 16  # the fewest that the kernel makes in one go
_GREYS = np.arange(256, dtype=np.uint32) * 0x010101


def open_picture(source: AnySource, reading: Reading) -> Picture:
    """Reads the header, with the fastest decoder that knows the file. Use the picture in a `with` statement."""
    return _opened_picture(source, reading, False)


def open_like_pillow(source: AnySource) -> Picture:
    """As `open_picture`, but the pixels are those of `Image.open(source).convert("RGB")`, whatever that loses."""
    return _opened_picture(source, Reading(False, "dropped", True), True)


def _opened_picture(source: AnySource, reading: Reading, like_pillow: bool) -> Picture:
    file = opened(source)
    try:
        file.stream.seek(0)
        start = file.stream.read(16)
        if start.startswith(b"\xff\xd8\xff"):
            return _jpeg_opener()(kernels.jpeg, kernels.native, file, reading)
        if start.startswith(b"\x89PNG\r\n\x1a\n"):
            import pixprep._io.png as png

            picture = png.PngPicture(kernels.active, file, reading)
            if not (like_pillow and picture.is_deep):
                return picture
        if start.startswith(b"RIFF") and start.startswith(b"WEBPVP8", 8):
            import pixprep._io.webp as webp

            return webp.open_webp(file, reading)
        import pixprep._io.pillow as pillow

        return (pillow.ConvertedPicture if like_pillow else pillow.PillowPicture)(file, reading)
    except BaseException:
        file.close()
        raise


@functools.cache
def _jpeg_opener() -> Callable[..., Picture]:
    """Each decoder imports its library. An import statement for each file would show in a small JPEG's time."""
    from pixprep._io.jpeg import open_jpeg

    return open_jpeg


def compact(pixels: Array) -> Array:
    """(H, W, C) pixels as a writable array in C order. They are copied only if they are not that already."""
    if pixels.flags.c_contiguous and pixels.flags.writeable:
        return pixels
    result = np.empty(pixels.shape, pixels.dtype)
    if pixels.strides[2] == 0 and pixels.dtype == np.uint8:  # grey, which is several times faster as a palette
        kernels.active.encode_mask(_nchw(pixels[..., :1]), _nchw(result), _GREYS, 0)
    elif pixels.strides[1:] == (4, 1) and pixels.shape[2] == 3:
        kernels.active.pack_rgb(pixels, result)
    else:
        kernels.active.resize(_nchw(pixels), _nchw(result), unchanged(pixels.shape[:2]).resizing, None, True)
    return result


def tensor_of(
    picture: Picture, request: Request, draft: bool = False, allocate: Allocate = np.empty
) -> tuple[Array, Plan]:
    """Runs a request that reshapes and scales on the picture. `allocate` gives the result's memory."""
    try:
        plan = plan_for((*picture.sides, 3), picture.dtype, request)
    except (ValueError, TypeError) as error:  # The request is sound, so what does not fit it is this file.
        raise BadFileError(f"{picture.name}: {error}") from None
    assert plan.geometry
    shrink, geometry = drafted(plan.geometry) if draft and picture.can_draft else (1, plan.geometry)
    result = allocate(plan.shape, plan.dtype)
    resize_picture(picture, geometry, plan.scaling, picture_in(plan.target.nchw(result), plan, picture.dtype), shrink)
    return result, plan


def resize_picture(
    picture: Picture, geometry: Geometry, scaling: Scaling | None, target: Array, shrink: int = 1
) -> None:
    """Fills the (1, 3, H, W) view of the geometry's picture. A decoder that can gives only the pixels that it needs."""
    window, resizing, core = geometry.window or Box(0, 0, *geometry.source), geometry.resizing, kernels.active
    if not picture.streams or window.height * window.width < FEW_PIXELS:
        pixels = picture.read(geometry.window, shrink)
        is_packed = pixels.strides[1:] == (3 * pixels.itemsize, pixels.itemsize)
        core.resize(_nchw(pixels if is_packed else compact(pixels)), target, resizing, scaling, True)
        return

    def source_of(piece: Box) -> Box:
        top, left = resizing.top + piece.top, resizing.left + piece.left
        top, bottom = core.reach(resizing, window.height, resizing.height, top, top + piece.height)
        left, right = core.reach(resizing, window.width, resizing.width, left, left + piece.width)
        return Box(window.top + top, window.left + left, bottom - top, right - left)

    pieces = [Box(0, 0, *target.shape[2:])]
    sources = [source_of(pieces[0])]
    if (bands := sources[0].height * sources[0].width // _BAND_PIXELS) > 1:
        pieces = _in_the_files_order(picture, pieces[0], bands)
        sources = list(map(source_of, pieces))
    for piece, (box, pixels) in zip(pieces, picture.parts(sources, shrink), strict=True):
        moved = (
            replace(resizing, top=resizing.top + piece.top, left=resizing.left + piece.left)
            if piece.top or piece.left
            else resizing
        )
        corner = box.top - window.top, box.left - window.left
        core.resize_part(_nchw(pixels), corner, window[2:], piece.of(target), moved, scaling)


def _in_the_files_order(picture: Picture, whole: Box, count: int) -> list[Box]:
    """About `count` pieces of the result that follow the stored rows: columns, if the photo lies on its side."""
    orientation = picture.orientation
    length, breadth = sides = orientation.upright_sides((whole.height, whole.width))
    step = max(length // count, 1)
    if step >= _ROWS_AT_ONCE * 2 // 3:
        step = round(step / _ROWS_AT_ONCE) * _ROWS_AT_ONCE
    return [
        orientation.upright_box(Box(top, 0, min(step, length - top), breadth), sides) for top in range(0, length, step)
    ]


def _nchw(pixels: Array) -> Array:
    return pixels.transpose(2, 0, 1)[None]
