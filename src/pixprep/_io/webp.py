"""Reads a still WebP file straight into an array, with the libwebp that Pillow is linked to.

Pillow's own reader treats every file as an animation, and copies its pixels three times.
"""

import ctypes
import functools
import importlib
import io
from collections.abc import Iterator

import numpy as np

from pixprep._inputs.arrays import Array
from pixprep._inputs.sizes import Box, Sides
from pixprep._io.orientation import orientation_in
from pixprep._io.picture import BYTES, Picture, Reading, WholePicture, cut
from pixprep._io.pillow import PillowPicture, check_pixel_limit
from pixprep._io.sources import OpenFile, damaged

_Chunks = dict[bytes, memoryview]


def open_webp(file: OpenFile, reading: Reading) -> Picture:
    """Pillow is left with an animation and with a bad header, and with every file if it hides its libwebp."""
    size = file.stream.seek(0, io.SEEK_END)
    file.stream.seek(4)
    size = min(size, 9 + int.from_bytes(file.stream.read(4), "little"))
    file.stream.seek(0)
    data, libwebp = file.stream.read(size), _libwebp()
    chunks, width, height = dict(_chunks_of(data)), ctypes.c_int(), ctypes.c_int()
    if libwebp and b"ANMF" not in chunks and libwebp.WebPGetInfo(data, len(data), width, height):
        picture: Picture = WebpPicture(libwebp, data, chunks, (height.value, width.value), file, reading)
    else:
        picture = PillowPicture(file, reading)
    picture.is_lossy = b"VP8 " in chunks
    return picture


class WebpPicture(WholePicture):
    def __init__(
        self, libwebp: ctypes.CDLL, data: bytes, chunks: _Chunks, sides: Sides, file: OpenFile, reading: Reading
    ) -> None:
        check_pixel_limit(file.name, sides)
        self._libwebp, self._data = libwebp, data
        self.has_alpha = b"ALPH" in chunks or bool(int.from_bytes(chunks.get(b"VP8L", b"")[4:5]) & 0x10)
        exif, xmp = (bytes(chunks.get(kind, b"")) for kind in (b"EXIF", b"XMP "))
        super().__init__(file, reading, sides, orientation_in(exif, xmp))

    def numbers(self) -> tuple[Array, bytes | None]:
        return self._samples(Box(0, 0, *self.stored_sides), 1), None

    def _samples(self, box: Box, shrink: int) -> Array:
        pixels = np.empty((*self.stored_sides, 3 + self.has_alpha), BYTES)
        decode = self._libwebp.WebPDecodeRGBAInto if self.has_alpha else self._libwebp.WebPDecodeRGBInto
        if not decode(self._data, len(self._data), pixels.ctypes.data, pixels.nbytes, pixels.strides[0]):
            np.empty(2 * pixels.nbytes, BYTES)  # raises if libwebp lacked memory, which it does not say
            raise damaged(self.name, "libwebp cannot decode it")
        return cut(pixels, box)


def _chunks_of(data: bytes) -> Iterator[tuple[bytes, memoryview]]:
    at = 12
    while at + 8 <= len(data):
        kind, size = data[at : at + 4], int.from_bytes(data[at + 4 : at + 8], "little")
        yield kind, memoryview(data)[at + 8 : at + 8 + size]
        at += 8 + (16 if kind == b"ANMF" else size + size % 2)  # a frame holds chunks of its own


@functools.cache
def _libwebp() -> ctypes.CDLL | None:
    """A library's symbols include those of the libraries that it is linked to."""
    try:
        library = ctypes.CDLL(importlib.import_module("PIL._webp").__file__)
        file, side = (ctypes.c_char_p, ctypes.c_size_t), ctypes.POINTER(ctypes.c_int)
        library.WebPGetInfo.argtypes = *file, side, side
        for decode in library.WebPDecodeRGBInto, library.WebPDecodeRGBAInto:
            decode.argtypes, decode.restype = (*file, ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int), ctypes.c_void_p
    except (ImportError, OSError, AttributeError):
        return None
    return library
