"""How a stored picture is turned upright, by EXIF's numbers from 1 to 8."""

import re
import struct
from typing import NamedTuple

from pixprep._inputs.arrays import Array
from pixprep._inputs.sizes import Box, Sides


class Orientation(NamedTuple):
    """The stored rows and columns are reversed, and then exchanged."""

    reverses_rows: bool
    reverses_columns: bool
    transposes: bool

    def upright_sides(self, stored: Sides) -> Sides:
        return stored[::-1] if self.transposes else stored

    def stored_view(self, upright: Array) -> Array:
        """An (H, W, C) array with its pixels in the file's order."""
        view = upright.swapaxes(0, 1) if self.transposes else upright
        return view[:: -1 if self.reverses_rows else 1, :: -1 if self.reverses_columns else 1]

    def upright_view(self, stored: Array) -> Array:
        view = stored[:: -1 if self.reverses_rows else 1, :: -1 if self.reverses_columns else 1]
        return view.swapaxes(0, 1) if self.transposes else view

    def stored_box(self, upright: Box, stored: Sides) -> Box:
        return self._reversed(self._exchanged(upright), stored)

    def upright_box(self, box: Box, stored: Sides) -> Box:
        return self._exchanged(self._reversed(box, stored))

    def _exchanged(self, box: Box) -> Box:
        return Box(box.left, box.top, box.width, box.height) if self.transposes else box

    def _reversed(self, box: Box, stored: Sides) -> Box:
        if not (self.reverses_rows or self.reverses_columns):
            return box
        top = stored[0] - box.top - box.height if self.reverses_rows else box.top
        left = stored[1] - box.left - box.width if self.reverses_columns else box.left
        return Box(top, left, box.height, box.width)


AS_STORED = Orientation(False, False, False)
_BY_NUMBER = {
    2: Orientation(False, True, False),
    3: Orientation(True, True, False),
    4: Orientation(True, False, False),
    5: Orientation(False, False, True),
    6: Orientation(True, False, True),
    7: Orientation(True, True, True),
    8: Orientation(False, True, True),
}
_TAG = 0x0112
_INTEGER_TYPES = {3: "H", 4: "I", 8: "h", 9: "i"}
_IN_XMP = re.compile(rb'tiff:Orientation(?:="|>)(\d)')


def orientation_in(exif: bytes, xmp: bytes) -> Orientation:
    """From a JPEG's segments. Viewers, too, show a picture with unreadable EXIF as it is stored."""
    number = _number_in_exif(exif) if exif else None
    if number is None and (found := _IN_XMP.search(xmp)):
        number = int(found[1])
    return numbered(number)


def numbered(number: int | None) -> Orientation:
    return _BY_NUMBER.get(number or 1, AS_STORED)


def _number_in_exif(exif: bytes) -> int | None:
    """Pillow's reader holds the GIL for longer, and writes to stderr about damage elsewhere in the table."""
    order = "<" if exif.startswith(b"II") else ">"
    try:
        magic, table = struct.unpack_from(order + "HI", exif, 2)
        for entry in range(struct.unpack_from(order + "H", exif, table)[0] if magic == 42 else 0):
            tag, kind, count, value = struct.unpack_from(order + "HHI4s", exif, table + 2 + 12 * entry)
            if tag == _TAG and kind in _INTEGER_TYPES and count == 1:
                return int(struct.unpack_from(order + _INTEGER_TYPES[kind], value)[0])
    except struct.error:
        pass
    return None
