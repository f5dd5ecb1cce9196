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
_CODEC_NOISE = 8  # the levels by which lossy compression may ripple a flat colour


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
    is_lossy = False  # whether compression has changed its samples
    has_alpha = False  # or any other transparency
    is_deep = False  # whether its samples have more than 8 bits

    def __init__(self, file: OpenFile, reading: Reading, stored: Sides, exif: Orientation) -> None:
        self._file, self.name, self.reading = file, file.name, reading
        self.stored_sides = stored
        self.orientation = exif if reading.orient else AS_STORED  # it may be set to AS_STORED before reading

    @property
    def sides(self) -> Sides:
        return self.orientation.upright_sides(self.stored_sides)

    @property
    def dtype(self) -> np.dtype[Any]:
        return WORDS if self.is_deep and not self.reading.eight_bits else BYTES

    @abc.abstractmethod
    def read(self, box: Box | None = None, shrink: int = 1) -> Array:
        """A box of the shrunken picture, or all of it, as (H, W, 3) RGB or with "kept" transparency (H, W, 4) RGBA.

        The array may be a read-only view, with any strides.
        """

    def parts(self, boxes: Sequence[Box], shrink: int) -> Iterator[tuple[Box, Array]]:
        """For each box of the shrunken picture, a box that covers it, and that one's pixels.

        The boxes come in the order of the file's rows, and span the same columns of it. The pixels last until the next
        but one are made. Damage may be found as late as the last.
        """
        pixels = self.read(None, shrink)
        return ((Box(0, 0, *pixels.shape[:2]), pixels) for _ in boxes)

    def numbers(self) -> tuple[Array, bytes | None]:
        """The (H, W, C) numbers in the file, unscaled and unturned; and if they are indices, their RGB palette."""
        return self.orientation.stored_view(self.read()), None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()


class WholePicture(Picture):
    """A picture whose decoder gives the samples in one piece. They are turned and converted here."""

    @abc.abstractmethod
    def _samples(self, box: Box, shrink: int) -> Array:
        """A box of the stored picture as (H, W, C) grey or RGB, with or without alpha, on the scale of its dtype."""

    def read(self, box: Box | None = None, shrink: int = 1) -> Array:
        whole = Box(0, 0, *shrunk(self.stored_sides, shrink))
        box = self.orientation.stored_box(box, whole[2:]) if box else whole
        checks_alpha = self.has_alpha and self.reading.transparency == "checked"
        narrows = self.is_deep and self.reading.eight_bits
        samples = self._samples(whole if checks_alpha or narrows else box, shrink)
        if checks_alpha:
            check_colours_show_it(samples, self.name, _CODEC_NOISE * self.is_lossy)
        if narrows and samples.dtype == WORDS:
            samples = top_bytes(samples, self.name)
        samples = cut(samples, box) if checks_alpha or narrows else samples
        return self.orientation.upright_view(_as_colour(samples, self.reading.transparency))


def cut(pixels: Array, box: Box) -> Array:
    """A box of (H, W, ...) pixels."""
    return pixels[box.top : box.top + box.height, box.left : box.left + box.width]


def without_alpha(samples: Array) -> Array:
    """The grey or RGB channels of (H, W, C) samples."""
    return samples if samples.shape[2] % 2 else samples[..., :-1]


def check_colours_show_it(samples: Array, name: str, noise: int = 0) -> None:
    """Raises if (H, W, C) samples differ only in their alpha, which is about to be dropped."""
    colours = without_alpha(samples)
    if colours is not samples and _is_flat(colours, noise) and not _is_flat(samples[..., -1:], noise):
        raise BadFileError(
            f"{name} is one flat colour, and its whole picture lies in its alpha channel; "
            "read that with load_image(..., alpha=True)"
        )


def top_bytes(samples: Array, name: str) -> Array:
    """16-bit (H, W, C) samples as 8-bit ones, unless next to nothing would be left of them."""
    colours = without_alpha(samples)
    if (highest := int(colours.max())).bit_length() < _FEWEST_BITS and not _is_flat(colours):
        raise BadFileError(
            f"{name} has 16-bit samples that reach only {highest}, so as 8 bits it would be nearly black; "
            "read it with load_image, and scale it by the value of its white"
        )
    return (samples >> 8).astype(BYTES)


def _is_flat(pixels: Array, noise: int = 0) -> bool:
    """A few of the pixels settle it for almost any picture."""
    return all(
        np.ptp(some[..., channel]) <= noise
        for some in (pixels[::16, ::16], pixels)
        for channel in range(pixels.shape[2])
    )


def _as_colour(samples: Array, transparency: str) -> Array:
    colours, white = without_alpha(samples), 256**samples.itemsize - 1
    if transparency == "kept":
        if samples.shape[2] == 4:
            return samples
        rgba = np.empty((*samples.shape[:2], 4), samples.dtype)
        rgba[..., :3], rgba[..., 3] = colours, white if colours is samples else samples[..., -1]
        return rgba
    if transparency == "white" and colours is not samples:
        alpha = samples[..., -1:].astype(f"u{2 * samples.itemsize}")
        colours = (white - ((white - colours) * alpha + white // 2) // white).astype(samples.dtype)
    return colours if colours.shape[2] == 3 else np.broadcast_to(colours, (*colours.shape[:2], 3))
