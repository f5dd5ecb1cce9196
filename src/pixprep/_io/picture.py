"""A picture in a file: its size and traits are known from the header, and its pixels are decoded on request."""

import abc
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from pixprep._inputs.arrays import Array
from pixprep._inputs.sizes import Box, Sides, shrunk
from pixprep._io.orientation import AS_STORED, Orientation
from pixprep._io.sources import BadFileError, OpenFile

BYTES, WORDS = np.dtype(np.uint8), np.dtype(np.uint16)
_FEWEST_BITS = 15  # of its 16 that a picture has to use for the top 8 to show it. Sensors give 10, 12 or 14


class Reading(NamedTuple):
    """What is made of the samples in a file.

    Transparency is "kept" as a fourth channel, laid over "white", "dropped", or "checked": dropped unless the whole
    picture lies in it, which is an error. With `eight_bits`, deeper samples give their top 8 bits, and it is an error
    if they use too few of those.
    """

    orient: bool = True
    transparency: Literal["checked", "dropped", "white", "kept"] = "checked"
    eight_bits: bool = False


class Picture(abc.ABC):
    """A file whose header has been read. Its pixels can be read once, within a `with` statement.

    Sides, boxes and pixels are those of the picture as `orientation` turns it.
    """

    can_draft = False  # whether the decoder can shrink by 2, 4 or 8
    streams = False  # whether `parts` decodes the file a band at a time

    def __init__(self, file: OpenFile, reading: Reading, stored: Sides, exif: Orientation, deep: bool = False) -> None:
        self._file, self.name, self.reading = file, file.name, reading
        self.stored_sides = stored
        self.orientation = exif if reading.orient else AS_STORED  # it may be set to AS_STORED before reading
        self.dtype: np.dtype[Any] = WORDS if deep and not reading.eight_bits else BYTES

    @property
    def sides(self) -> Sides:
        return self.orientation.upright_sides(self.stored_sides)

    @abc.abstractmethod
    def read(self, box: Box | None = None, shrink: int = 1) -> Array:
        """A box of the shrunken picture, or all of it, as (H, W, 3) RGB or with "kept" transparency (H, W, 4) RGBA.

        The array may be a read-only view, with any strides.
        """

    def parts(self, boxes: Sequence[Box], shrink: int) -> Iterator[tuple[Box, Array]]:
        """For each box of the shrunken picture, a box that covers it, and that one's pixels.

        The boxes come in the order of the file's rows, and span the same columns of it. The pixels last until the next
        but one are made. Damage may be found only as the iterator ends.
        """
        pixels = self.read(None, shrink)
        return ((Box(0, 0, *pixels.shape[:2]), pixels) for _ in boxes)

    def _stored_box(self, box: Box | None, shrink: int = 1) -> Box:
        sides = shrunk(self.stored_sides, shrink)
        return self.orientation.stored_box(box, sides) if box else Box(0, 0, *sides)

    def _as_asked(self, samples: Array, box: Box | None = None) -> Array:
        """A box of (H, W, C) grey or RGB samples, with or without alpha, as the reading has them.

        Samples that have alpha or 16 bits must be the whole picture's, since they are judged as a whole.
        """
        transparency, channels = self.reading.transparency, samples.shape[2]
        colours, alpha = (samples, None) if channels % 2 else (samples[..., :-1], samples[..., -1:])
        if alpha is not None and transparency == "checked":
            self._check_colours_show_it(colours, alpha)
        if samples.dtype != self.dtype:
            self._check_top_bits_show_it(colours)
        if box:
            samples = cut(samples, box)
        if samples.dtype != self.dtype:
            samples = (samples >> 8).astype(BYTES)
        colours, alpha = (samples, None) if alpha is None else (samples[..., :-1], samples[..., -1:])
        white = np.iinfo(self.dtype).max
        if transparency == "kept":
            if channels == 4:
                return samples
            rgba = np.empty((*samples.shape[:2], 4), self.dtype)
            rgba[..., :3], rgba[..., 3:] = colours, white if alpha is None else alpha
            return rgba
        if alpha is not None and transparency == "white":
            alpha = alpha.astype(np.uint32)
            colours = ((colours * alpha + white * (white - alpha) + white // 2) // white).astype(self.dtype)
        return colours if channels > 2 else np.broadcast_to(colours, (*colours.shape[:2], 3))

    def _check_colours_show_it(self, colours: Array, alpha: Array) -> None:
        if _is_flat(colours[::16, ::16]) and _is_flat(colours) and not _is_flat(alpha):
            raise BadFileError(
                f"{self.name} is one flat colour, and its whole picture lies in its alpha channel; read it with "
                "load_image(..., alpha=True), and lay it over a background"
            )

    def _check_top_bits_show_it(self, colours: Array) -> None:
        highest = int(colours.max())
        if 0 < highest.bit_length() < _FEWEST_BITS and not _is_flat(colours):
            raise BadFileError(
                f"{self.name} has 16-bit samples that reach only {highest}, so as 8 bits it would be nearly black; "
                "read it with load_image, and scale it by the value of its white"
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.__exit__()


def cut(pixels: Array, box: Box) -> Array:
    """A box of (H, W, ...) pixels."""
    return pixels[box.top : box.top + box.height, box.left : box.left + box.width]


def _is_flat(pixels: Array) -> bool:
    return bool((pixels == pixels[0, 0]).all())
