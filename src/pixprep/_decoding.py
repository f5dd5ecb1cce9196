"""Opens image files with Pillow, and reports a bad one by name."""

import contextlib
import io
import os
import struct
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from pixprep._arguments import type_name
from pixprep._arrays import Array
from pixprep._pillow import pixels

_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
# Pillow stretches 2-bit and 4-bit greys to 0..255, but not the grey that a PNG marks as transparent.
GREY_STRETCH = {"L;2": 85, "L;4": 17}
_DAMAGE = (OSError, SyntaxError, ValueError, EOFError, struct.error)


class ImageFile:
    """An open, seekable image file."""

    def __init__(self, stream: IO[bytes], name: str) -> None:
        self.name = name
        self._stream = stream

    def decode(self, raw_mode: str | None = None) -> Image.Image:
        """The first frame, upright. `raw_mode` overrides how a PNG's samples are unpacked."""
        try:
            image = Image.open(self._stream)
            if raw_mode:
                image.tile = [image.tile[0]._replace(args=raw_mode)]
            image.load()
        except UnidentifiedImageError:
            raise ValueError(f"{self.name} is not an image in a format that Pillow reads") from None
        except Image.DecompressionBombError as error:
            raise ValueError(
                f"{self.name} is too large; raise PIL.Image.MAX_IMAGE_PIXELS to read it. {error}"
            ) from None
        except _DAMAGE as error:
            raise ValueError(f"{self.name} is truncated or damaged: {error}") from error
        try:
            turn = _UPRIGHT.get(image.getexif().get(ExifTags.Base.Orientation, 1))
        except _DAMAGE:
            turn = None  # Viewers, too, show a picture with unreadable EXIF as it is stored.
        return image if turn is None else image.transpose(turn)

    def raw_mode(self) -> str | None:
        """How a PNG stores its samples, in Pillow's notation. None for other formats."""
        image = Image.open(self._stream)
        return str(image.tile[0].args) if image.format == "PNG" else None

    def keyed_pixels(self, image: Image.Image) -> Array:
        """Where the decoded grey or RGB `image` has the one value that the file marks as transparent."""
        key, values, raw_mode = np.array(image.info["transparency"]), pixels(image), self.raw_mode()
        if raw_mode in GREY_STRETCH and key * GREY_STRETCH[raw_mode] <= 255:
            key = key * GREY_STRETCH[raw_mode]
        elif raw_mode == "RGB;16B":
            # Pillow keeps each sample's high byte. Told that the order is the other, it keeps the low one.
            values = values.astype(np.uint16) << 8 | pixels(self.decode("RGB;16L"))
        return np.asarray(np.atleast_3d(values == key).all(axis=2))


@contextlib.contextmanager
def opened(source: Any) -> Iterator[ImageFile]:
    if isinstance(source, (str, os.PathLike)):
        path = Path(os.fsdecode(source))
        with path.open("rb") as stream:
            yield ImageFile(stream, repr(str(path)))
    elif isinstance(source, (bytes, bytearray, memoryview)):
        yield ImageFile(io.BytesIO(source), f"the given data ({len(source)} bytes)")
    elif isinstance(source, io.TextIOBase):
        raise TypeError("the file is open as text; open it with mode 'rb'")
    elif hasattr(source, "read"):
        name = getattr(source, "name", None)
        seekable = hasattr(source, "seekable") and source.seekable()
        whole = source if seekable else io.BytesIO(source.read())
        yield ImageFile(whole, repr(name) if isinstance(name, str) else "the open file")
    else:
        raise TypeError(f"source must be a path, bytes or an open file, got {type_name(source)}")
