"""Reads parts of a JPEG file through libjpeg-turbo, upright."""

from collections.abc import Iterator, Sequence
from types import ModuleType
from typing import Self

import numpy as np
from PIL import Image, ImageFile

from pixprep._inputs.arrays import Array
from pixprep._inputs.sizes import Box, shrunk
from pixprep._io.orientation import AS_STORED, orientation_in
from pixprep._io.picture import Picture, Reading, cut
from pixprep._io.pillow import PillowPicture
from pixprep._io.sources import OpenFile, damaged

_SLACK = 128  # bytes on each side of a part, for kernels that load whole vectors


class JpegPicture(Picture):
    """Only the rows and columns that are asked for are decoded."""

    can_draft = streams = True

    def __init__(self, library: ModuleType, data: bytes, file: OpenFile, reading: Reading) -> None:
        self._library = library
        self._decoder, stored, exif, xmp = library.open(data)
        super().__init__(file, reading, stored, orientation_in(exif, xmp) if exif or xmp else AS_STORED)

    @classmethod
    def of(cls, library: ModuleType | None, file: OpenFile, reading: Reading) -> Self | None:
        """None for what is Pillow's to read or to refuse: another format, or a JPEG that is unusual or cut short."""
        file.stream.seek(0)
        if library is None or file.stream.read(3) != b"\xff\xd8\xff":
            return None
        file.stream.seek(0)
        data = file.stream.read()
        try:
            jpeg = cls(library, data, file, reading)
        except ValueError as error:
            # A download that stopped in a preallocated file. Pillow would make pixels of the zeros.
            if data.endswith(bytes(64)) and not cls.damage_is_allowed():
                raise damaged(file.name, error) from None
            return None
        if jpeg.sides[0] * jpeg.sides[1] > (Image.MAX_IMAGE_PIXELS or np.inf):
            PillowPicture(file, reading)  # which warns, or refuses
        return jpeg

    @staticmethod
    def damage_is_allowed() -> bool:
        """Whether the program has asked Pillow to fill in what a file lacks."""
        return bool(ImageFile.LOAD_TRUNCATED_IMAGES)

    def read(self, box: Box | None = None, shrink: int = 1) -> Array:
        if box:
            ((part, pixels),) = self.parts([box], shrink)
            return self._as_asked(cut(pixels, box._replace(top=box.top - part.top, left=box.left - part.left)))
        sides, alpha = shrunk(self.sides, shrink), self.reading.transparency == "kept"
        image = np.full((*sides, 4), 255, np.uint8) if alpha else np.empty((*sides, 3), np.uint8)
        target = self.orientation.stored_view(image[..., :3])
        try:
            self._library.start(self._decoder, shrink, 0, target.shape[1])
            self._library.read(self._decoder, 0, target)
        except ValueError as error:
            return self._filled_in(error).read(None, shrink)
        return image

    def parts(self, boxes: Sequence[Box], shrink: int) -> Iterator[tuple[Box, Array]]:
        """Rows that two boxes share are decoded once."""
        done = 0
        orientation, sides = self.orientation, shrunk(self.stored_sides, shrink)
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
                done += 1
                yield box, pixels
        except ValueError as error:
            yield from self._filled_in(error).parts(boxes[done:], shrink)

    def _filled_in(self, error: ValueError) -> Picture:
        """Pillow's reading of this damaged file, if the program allows one."""
        if not self.damage_is_allowed():
            raise damaged(self.name, error) from None
        picture = PillowPicture(self._file, self.reading)
        picture.orientation = self.orientation
        return picture
