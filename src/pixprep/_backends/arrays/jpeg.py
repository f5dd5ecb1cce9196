"""Resizes a JPEG while it is decoded. Only the rows and columns that the result needs are, a band at a time."""

from dataclasses import replace

from pixprep._backends import kernels
from pixprep._inputs.arrays import Array
from pixprep._inputs.sizes import Box
from pixprep._io.jpeg import JpegFile
from pixprep._plans.geometry import Geometry
from pixprep._plans.scaling import Scaling

_BAND_PIXELS = 400_000  # of the source. Each band costs some tens of microseconds, and shares rows with the next
_ROWS_AT_ONCE = 16  # the fewest that the kernel makes in one go


def resize_jpeg(jpeg: JpegFile, shrink: int, geometry: Geometry, scaling: Scaling | None, target: Array) -> None:
    """Fills the (1, 3, H, W) view of the geometry's picture."""
    window, resizing, core = geometry.window or Box(0, 0, *geometry.source), geometry.resizing, kernels.active

    def source_of(piece: Box) -> Box:
        top, left = resizing.top + piece.top, resizing.left + piece.left
        top, bottom = core.reach(resizing, window.height, resizing.height, top, top + piece.height)
        left, right = core.reach(resizing, window.width, resizing.width, left, left + piece.width)
        return Box(window.top + top, window.left + left, bottom - top, right - left)

    pieces = [Box(0, 0, *target.shape[2:])]
    sources = [source_of(pieces[0])]
    if (bands := sources[0].height * sources[0].width // _BAND_PIXELS) > 1:
        pieces = _in_the_files_order(jpeg, pieces[0], bands)
        sources = list(map(source_of, pieces))
    for piece, (box, pixels) in zip(pieces, jpeg.parts(sources, shrink), strict=True):
        moved = (
            replace(resizing, top=resizing.top + piece.top, left=resizing.left + piece.left)
            if piece.top or piece.left
            else resizing
        )
        corner = box.top - window.top, box.left - window.left
        core.resize_part(pixels.transpose(2, 0, 1)[None], corner, window[2:], piece.of(target), moved, scaling)


def _in_the_files_order(jpeg: JpegFile, whole: Box, count: int) -> list[Box]:
    """About `count` pieces of the result that follow the stored rows: columns, if the photo lies on its side."""
    orientation = jpeg.orientation
    length, breadth = sides = orientation.upright_sides((whole.height, whole.width))
    step = max(length // count, 1)
    if step >= _ROWS_AT_ONCE * 2 // 3:
        step = round(step / _ROWS_AT_ONCE) * _ROWS_AT_ONCE
    return [
        orientation.upright_box(Box(top, 0, min(step, length - top), breadth), sides) for top in range(0, length, step)
    ]
