"""Decodes image files with Pillow."""

import struct

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from pixprep._inputs.arrays import Array
from pixprep._inputs.pillow import pixels
from pixprep._io.sources import OpenFile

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
    """An image file, as Pillow reads it."""

    def __init__(self, file: OpenFile) -> None:
        self._stream, self.name = file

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


def read_image(source: OpenFile, alpha: bool) -> Array:
    """(H, W, 3) RGB, or with `alpha` (H, W, 4) RGBA."""
    file = ImageFile(source)
    image = file.decode()
    keyed = alpha and "transparency" in image.info and not image.mode.startswith("P")
    transparent = file.keyed_pixels(image) if keyed else None
    if image.mode == "F" or image.mode.startswith("I"):
        result = _deep_grey_as_colour(pixels(image), 4 if alpha else 3, file.name)
    else:
        if not (alpha and image.mode == "P"):
            image.info.pop("transparency", None)
        mode = "RGBA" if alpha else "RGB"
        result = np.array(image if image.mode == mode else image.convert(mode))
    if transparent is not None:
        result[transparent, 3] = 0
    return result


def _deep_grey_as_colour(grey: Array, channels: int, name: str) -> Array:
    if grey.dtype.kind == "f" or grey.min() < 0 or grey.max() > 65535:
        raise ValueError(
            f"{name} holds {grey.dtype.name} values from {grey.min():g} to {grey.max():g}, and "
            "load_image reads only 8 and 16 bits; pass PIL.Image.open(...) to to_tensor with max_value="
        )
    result = np.full((*grey.shape, channels), 65535, np.uint16)
    result[..., :3] = grey[..., None]
    return result
