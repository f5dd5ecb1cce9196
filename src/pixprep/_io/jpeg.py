"""Reads JPEG files: in parts through libjpeg-turbo where that can be, and otherwise through Pillow."""

import io
from collections.abc import Iterator, Sequence
from types import ModuleType

import numpy as np
from PIL import Image

from pixprep._inputs.arrays import Array
from pixprep._inputs.sizes import Box, shrunk
from pixprep._io.jpeg_segments import Segments, own_bytes
from pixprep._io.orientation import AS_STORED, Orientation, orientation_in_segments
from pixprep._io.picture import Picture, Reading
from pixprep._io.pillow import PillowPicture, check_pixel_limit, damage_is_allowed
from pixprep._io.sources import OpenFile, damaged

_SLACK = 128  # bytes on each side of a part, for kernels that load whole vectors
_MOST_SCANS = 500  # as in _native/jpeg/decoder.cpp


def open_jpeg(libjpeg: ModuleType | None, core: ModuleType | None, file: OpenFile, reading: Reading) -> Picture:
    """Pillow is left with a file that is unusual or has no end, to read or to refuse."""
    data = own_bytes(file.stream)
    try:
        picture = JpegPicture(libjpeg, core, data, file, reading) if libjpeg else None
    except ValueError:
        picture = None
    if picture is None:
        return PillowJpeg(core, data, file, reading)
    check_pixel_limit(file.name, picture.stored_sides)
    return picture


class JpegPicture(Picture):
    """Only the rows and columns that are asked for are decoded. The rest is stepped over, to find any damage."""

    can_draft = streams = is_lossy = True

    def __init__(
        self, libjpeg: ModuleType, core: ModuleType | None, data: bytes, file: OpenFile, reading: Reading
    ) -> None:
        self._libjpeg, self._core, self._data = libjpeg, core, data
        self._decoder, stored, app1 = libjpeg.open(data)
        super().__init__(file, reading, stored, orientation_in_segments(app1) if app1 else AS_STORED)

    def read(self, box: Box | None = None, shrink: int = 1) -> Array:
        orientation, sides = self.orientation, shrunk(self.stored_sides, shrink)
        top, first, height, width = orientation.stored_box(box, sides) if box else (0, 0, *sides)
        try:
            left, right = self._libjpeg.start(self._decoder, shrink, first, first + width)
            shape = orientation.upright_sides((height, right - left))
            if self.reading.transparency == "kept":
                rows = orientation.stored_view(np.full((*shape, 4), 255, np.uint8))
                self._read_rows(top, rows[..., :3], True)
            else:
                self._read_rows(top, rows := orientation.stored_view(np.empty((*shape, 3), np.uint8)), True)
        except ValueError as error:
            return self._filled_in(error).read(box, shrink)
        return orientation.upright_view(rows[:, first - left : first - left + width])

    def parts(self, boxes: Sequence[Box], shrink: int) -> Iterator[tuple[Box, Array]]:
        """Rows that two boxes share are decoded once."""
        done = 0
        orientation, sides = self.orientation, shrunk(self.stored_sides, shrink)
        stored = [orientation.stored_box(box, sides) for box in boxes]
        try:
            left, right = self._libjpeg.start(self._decoder, shrink, stored[0].left, stored[0].left + stored[0].width)
            size = 3 * (right - left) * max(box.height for box in stored)
            memory = np.empty((min(len(stored), 2), size + 2 * _SLACK), np.uint8)[:, _SLACK:]
            last, last_top, end = memory[:0], 0, 0
            for index, (top, _, height, _) in enumerate(stored):
                box = orientation.upright_box(Box(top, left, height, right - left), sides)
                pixels = memory[index % 2, : 3 * box.height * box.width].reshape(box.height, box.width, 3)
                rows, shared = orientation.stored_view(pixels), max(end - top, 0)
                if shared:
                    orientation.upright_view(rows[:shared])[...] = orientation.upright_view(last[top - last_top :])
                self._read_rows(top + shared, rows[shared:], index == len(stored) - 1)
                last, last_top, end = rows, top, top + height
                done += 1
                yield box, pixels
        except ValueError as error:
            yield from self._filled_in(error).parts(boxes[done:], shrink)

    def _read_rows(self, top: int, rows: Array, last: bool) -> None:
        if not self._libjpeg.read(self._decoder, top, rows, last):
            _check_scans(self._core, Segments(self._data))

    def _filled_in(self, error: ValueError) -> Picture:
        """Pillow's reading of this damaged file, if the program allows one."""
        if not damage_is_allowed():
            raise damaged(self.name, error) from None
        picture = PillowJpeg(self._core, self._data, self._file, self.reading)
        picture.orientation = self.orientation
        return picture


class PillowJpeg(PillowPicture):
    """Pillow makes up the pixels of a damaged scan without a word, so the core goes through it afterwards."""

    def __init__(self, core: ModuleType | None, data: bytes, file: OpenFile, reading: Reading) -> None:
        self._core, self._segments = core, Segments(data)
        if not self._segments.has_end and data.endswith(bytes(64)) and not damage_is_allowed():
            raise damaged(file.name, "it ends in zeros, as a download that stopped does")
        if self._segments.scans > _MOST_SCANS:
            raise damaged(file.name, f"it has over {_MOST_SCANS} scans")
        super().__init__(OpenFile(io.BytesIO(data), file.name), reading)
        file.close()
        self._image.decodermaxblock = len(data)  # in one piece: arithmetic decoding cannot wait for the next
        # Told to shrink a lossless file, which libjpeg cannot, Pillow writes past its buffers.
        self.can_draft = self.is_lossy = not self._segments.is_lossless

    def _exif_orientation(self) -> Orientation:
        return orientation_in_segments(self._segments.app1)

    def _loaded(self, shrink: int = 1) -> Image.Image:
        image = super()._loaded(shrink)
        if not damage_is_allowed():
            with self._judging_errors():
                _check_scans(self._core, self._segments)
        return image


def _check_scans(core: ModuleType | None, segments: Segments) -> None:
    for scan in segments.huffman_scans():
        if core and (problem := core.damage_in_scan(*scan)):
            raise ValueError(problem)
