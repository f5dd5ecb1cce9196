"""Decodes image files with Pillow."""

import io
import struct
from typing import IO, Any

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from pixprep._inputs.arrays import Array
from pixprep._inputs.pillow import is_deep, pixels
from pixprep._inputs.sizes import Box, Sides
from pixprep._io.png import without_metadata
from pixprep._io.sources import BadFileError, OpenFile, damaged

_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
# What Pillow's many readers raise on a bad file.
_DAMAGE = (
    OSError,
    SyntaxError,
    ValueError,
    EOFError,
    RuntimeError,
    IndexError,
    KeyError,
    TypeError,
    OverflowError,
    struct.error,
)
_STRIP_BYTES = 60_000  # Pillow hands over 64 kB in one piece, and joins more by a further copy


class PillowFile:
    """An image file whose header Pillow has read, and whose size it allows."""

    def __init__(self, file: OpenFile, orient: bool = True) -> None:
        self.name, self._orient = file.name, orient
        self._open(file.stream)

    def _open(self, stream: IO[bytes]) -> None:
        self._stream = stream
        try:
            self.image: Any = Image.open(stream)
        except (*_DAMAGE, Image.DecompressionBombError) as error:
            return self._open_again(error)
        if self.is_jpeg:
            # In one piece: arithmetic decoding cannot wait for the next.
            self.image.decodermaxblock = self._stream.seek(0, io.SEEK_END)
        tile = self.image.tile[0].args if self.image.tile else ""
        self.raw_mode = str(tile[0] if isinstance(tile, tuple) and tile else tile)  # how the samples are stored

    @property
    def is_jpeg(self) -> bool:
        return self.image.format in ("JPEG", "MPO")

    @property
    def zero_is_white(self) -> bool:
        return bool(getattr(self.image, "tag_v2", {}).get(ExifTags.Base.PhotometricInterpretation) == 0)

    def jpeg_sides(self) -> Sides:
        """Upright, and without decoding."""
        height, width = self.image.height, self.image.width
        return (width, height) if self._orient and self._orientation() in (5, 6, 7, 8) else (height, width)

    def decode(self, shrink: int = 1) -> Image.Image:
        """The first frame. Only a JPEG can shrink."""
        image: Image.Image = self.image
        # The TIFF reader turns the picture by itself, and then forgets that it did.
        turned = self._orientation() if image.format == "TIFF" and not self._orient else 1
        try:
            if shrink > 1:
                image.draft(None, (image.width // shrink, image.height // shrink))
            image.load()
        except (*_DAMAGE, Image.DecompressionBombError) as error:
            self._open_again(error)
            return self.decode()
        turn = _UPRIGHT.get(self._orientation() if self._orient else {6: 8, 8: 6}.get(turned, turned))
        return image if turn is None else image.transpose(turn)

    def grey_step(self) -> int:
        """Pillow stretches 2-bit and 4-bit greys to 0..255, by this factor."""
        return {"L;2": 85, "L;4": 17}.get(self.raw_mode[:3], 1)

    def deep_grey(self, image: Image.Image) -> Array:
        """The values of more than 8 bits, with 0 for black. Pillow sees to that only for 8 bits or fewer."""
        return ~pixels(image) if self.zero_is_white and image.mode.startswith("I;16") else pixels(image)

    def keyed_pixels(self, image: Image.Image) -> Array:
        """Where the decoded grey or RGB `image` has the one value that the file marks as transparent."""
        key, values = np.array(image.info["transparency"]), pixels(image)
        if self.grey_step() > 1 and key * self.grey_step() <= 255:
            key = key * self.grey_step()
        elif self.raw_mode == "RGB;16B":
            # Pillow keeps each sample's high byte. Told that the order is the other, it keeps the low one.
            again = PillowFile(OpenFile(self._stream, self.name), self._orient)
            again.image.tile = [again.image.tile[0]._replace(args="RGB;16L")]
            values = values.astype(np.uint16) << 8 | pixels(again.decode())
        return np.asarray(np.atleast_3d(values == key).all(axis=2))

    def colours(self, image: Image.Image, box: Box | None = None, alpha: bool = False) -> Array:
        """A box of the decoded `image`, or all, as (H, W, 3) RGB or with `alpha` (H, W, 4) RGBA."""
        box = box or Box(0, 0, image.height, image.width)
        keyed = alpha and "transparency" in image.info and not image.mode.startswith("P")
        transparent = box.of(self.keyed_pixels(image)) if keyed else None
        if is_deep(image):
            result = _deep_grey_as_colour(box.of(self.deep_grey(image)), 4 if alpha else 3, self.name)
        else:
            if not (alpha and image.mode == "P"):
                image.info.pop("transparency", None)
            result = _in_strips(image, box, "RGBA" if alpha else "RGB")
        if transparent is not None:
            result[transparent, 3] = 0
        return result

    def _orientation(self) -> int:
        try:
            return int(self.image.getexif().get(ExifTags.Base.Orientation, 1))
        except _DAMAGE:
            return 1  # Viewers, too, show a picture with unreadable EXIF as it is stored.

    def _open_again(self, error: Exception) -> None:
        """Without the metadata, if that may be at fault. Otherwise the error is the file's."""
        if isinstance(error, Image.DecompressionBombError):
            raise BadFileError(
                f"{self.name} is too large; raise PIL.Image.MAX_IMAGE_PIXELS to read it. {error}"
            ) from None
        if bare := without_metadata(self._stream):
            return self._open(bare)
        if isinstance(error, UnidentifiedImageError):
            raise BadFileError(f"{self.name} is not an image in a format that Pillow reads") from None
        raise damaged(self.name, error) from error


def _in_strips(image: Image.Image, box: Box, mode: str) -> Array:
    """np.array(image) would copy the whole picture three times. A strip's copies stay in the cache."""
    result = np.empty((box.height, box.width, len(mode)), np.uint8)
    step = max(_STRIP_BYTES // (box.width * len(mode)), 1)
    for top in range(0, box.height, step):
        rows = result[top : top + step]
        strip = image.crop((box.left, box.top + top, box.left + box.width, box.top + top + len(rows)))
        rows.data.cast("B")[:] = (strip if strip.mode == mode else strip.convert(mode)).tobytes()
    return result


def _deep_grey_as_colour(grey: Array, channels: int, name: str) -> Array:
    if grey.dtype.kind == "f" or grey.min() < 0 or grey.max() > 65535:
        raise BadFileError(
            f"{name} holds {grey.dtype.name} values from {grey.min():g} to {grey.max():g}, and "
            "load_image reads only 8 and 16 bits; pass PIL.Image.open(...) to to_tensor with max_value="
        )
    result = np.full((*grey.shape, channels), 65535, np.uint16)
    result[..., :3] = grey[..., None]
    return result
