"""Reads parts of a JPEG file through libjpeg-turbo, upright."""

from collections.abc import Iterator, Sequence
from types import ModuleType
from typing import Self

import numpy as np
from PIL import Image, ImageFile

from pixprep._inputs.arrays import Array
from pixprep._inputs.sizes import Box, Sides, shrunk
from pixprep._io.orientation import AS_STORED, orientation_in
from pixprep._io.pillow import PillowFile
from pixprep._io.sources import OpenFile, damaged

_SLACK = 128  # bytes on each side of a part, for kernels that load whole vectors


class JpegFile:
    """Its pixels can be read once. All sides and boxes are those of the upright picture."""

    def __init__(self, library: ModuleType, data: bytes, name: str, orient: bool) -> None:
        self._library, self.name = library, name
        self._decoder, self._stored, exif, xmp = library.open(data)
        self.orientation = orientation_in(exif, xmp) if orient and (exif or xmp) else AS_STORED
        self.sides: Sides = self.orientation.upright_sides(self._stored)

    @classmethod
    def of(cls, library: ModuleType | None, file: OpenFile, orient: bool) -> Self | None:
        """None for what is Pillow's to read or to refuse: another format, or a JPEG that is unusual or cut short."""
        file.stream.seek(0)
        if library is None or file.stream.read(3) != b"\xff\xd8\xff":
            return None
        file.stream.seek(0)
        data = file.stream.read()
        try:
            jpeg = cls(library, data, file.name, orient)
        except ValueError as error:
            # A download that stopped in a preallocated file. Pillow would make pixels of the zeros.
            if data.endswith(bytes(64)) and not cls.damage_is_allowed():
                raise damaged(file.name, error) from None
            return None
        if jpeg.sides[0] * jpeg.sides[1] > (Image.MAX_IMAGE_PIXELS or np.inf):
            PillowFile(file)  # which warns, or refuses
        return jpeg

    @staticmethod
    def damage_is_allowed() -> bool:
        """Whether the program has asked Pillow to fill in what a file lacks."""
        return bool(ImageFile.LOAD_TRUNCATED_IMAGES)

    def read_into(self, target: Array) -> None:
        """The whole picture, into (H, W, 3) bytes."""
        try:
            self._library.start(self._decoder, 1, 0, self._stored[1])
            self._library.read(self._decoder, 0, self.orientation.stored_view(target))
        except ValueError as error:
            raise damaged(self.name, error) from None

    def parts(self, boxes: Sequence[Box], shrink: int) -> Iterator[tuple[Box, Array]]:
        """For each box of the shrunken picture, a box that covers it, and that one's (H, W, 3) pixels.

        The boxes come in the order of the file's rows, and span the same columns of it. Rows that two of them share
        are decoded once. The pixels last until the next but one are made.
        """
        orientation, sides = self.orientation, shrunk(self._stored, shrink)
        stored = [orientation.stored_box(box, sides) for box in boxes]
        try:
            left, right = self._library.start(self._decoder, shrink, stored[0].left, stored[0].left + stored[0].width)
            size = 3 * (right - left) * max(box.height for box in stored)
            memory = np.empty((min(len(stored), 2), size + 2 * _SLACK), np.uint8)[:, _SLACK:]
            last, last_top, end = memory[:0], 0, 0
            for index, (top, _, height, _) in enumerate(stored):
                box = orientation.upright_box(Box(top, left, height, right - left), sides)
                pixels = memory[index % 2, : 3 * box.height * box.width].reshape(box.height, box.width, 3)
                rows, shared = orientation.stored_view(pixels), max(end - top, 0)
                if shared:
                    orientation.upright_view(rows[:shared])[...] = orientation.upright_view(last[top - last_top :])
                self._library.read(self._decoder, top + shared, rows[shared:])
                last, last_top, end = rows, top, top + height
                yield box, pixels
        except ValueError as error:
            raise damaged(self.name, error) from None
