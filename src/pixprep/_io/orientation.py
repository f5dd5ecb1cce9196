"""How a stored picture is turned upright, by EXIF's numbers from 1 to 8."""

import contextlib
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
        if self is AS_STORED:
            return upright
        view = upright.swapaxes(0, 1) if self.transposes else upright
        return view[:: -1 if self.reverses_rows else 1, :: -1 if self.reverses_columns else 1]

    def upright_view(self, stored: Array) -> Array:
        if self is AS_STORED:
            return stored
        view = stored[:: -1 if self.reverses_rows else 1, :: -1 if self.reverses_columns else 1]
        return view.swapaxes(0, 1) if self.transposes else view

    def stored_box(self, upright: Box, stored: Sides) -> Box:
        return upright if self is AS_STORED else self._reversed(self._exchanged(upright), stored)

    def upright_box(self, box: Box, stored: Sides) -> Box:
        return box if self is AS_STORED else self._exchanged(self._reversed(box, stored))

    def _exchanged(self, box: Box) -> Box:
        return Box(box.left, box.top, box.width, box.height) if self.transposes else box

    def _reversed(self, box: Box, stored: Sides) -> Box:
        if not (self.reverses_rows or self.reverses_columns):
            return box
        top = stored[0] - box.top - box.height if self.reverses_rows else box.top
        left = stored[1] - box.left - box.width if self.reverses_columns else box.left
        return Box(top, left, box.height, box.width)


AS_STORED = Orientation(False, False, False)
_BY_NUMBER: dict[object, Orientation] = {
    2: Orientation(False, True, False),
    3: Orientation(True, True, False),
    4: Orientation(True, False, False),
    5: Orientation(False, False, True),
    6: Orientation(True, False, True),
    7: Orientation(True, True, True),
    8: Orientation(False, True, True),
}
_TAG, _SHORT = 0x0112, 3
_BYTE_ORDERS = {b"II*\0": "<", b"MM\0*": ">"}
_EXIF, _XMP = b"Exif\0\0", b"http://ns.adobe.com/xap/1.0/\0"
_IN_XMP = re.compile(rb"""tiff:Orientation(?:=["']|>)(\d)""")


def numbered(number: object) -> Orientation:
    return _BY_NUMBER.get(number, AS_STORED)


def orientation_in_segments(app1: list[bytes]) -> Orientation:
    """From a JPEG's APP1 segments, of which long EXIF takes several."""
    exif = b"".join(segment[len(_EXIF) :] for segment in app1 if segment.startswith(_EXIF))
    return orientation_in(exif, b"".join(segment for segment in app1 if segment.startswith(_XMP)))


def orientation_in(exif: bytes, xmp: bytes) -> Orientation:
    """XMP counts where EXIF has none. Viewers, too, show a picture with unreadable EXIF as it is stored."""
    number = _number_in_exif(exif) if exif else None
    if number is None and (found := _IN_XMP.search(xmp)):
        number = int(found[1])
    return numbered(number)


def _number_in_exif(exif: bytes) -> object:
    """Only a table that is as the standard has it is read here. Pillow's slower reader decides about any other."""
    with contextlib.suppress(KeyError, struct.error):
        order = _BYTE_ORDERS[exif[:4]]
        (table,) = struct.unpack_from(order + "I", exif, 4)
        (count,) = struct.unpack_from(order + "H", exif, table)
        entries = struct.iter_unpack(order + "HHIH2x", exif[table + 2 : table + 2 + 12 * count])
        found = [entry for entry in entries if entry[0] == _TAG]
        if all(entry[1:3] == (_SHORT, 1) for entry in found):
            return found[-1][3] if found else None
    from PIL import Image

    try:
        (tags := Image.Exif()).load(exif)
        return tags.get(_TAG)
    except (SyntaxError, ValueError, OverflowError, TypeError, struct.error, UserWarning):
        return None
