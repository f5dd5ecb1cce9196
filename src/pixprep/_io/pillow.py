"""Decodes image files with Pillow."""

import errno
import io
import struct
from typing import IO, Any

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from pixprep._inputs.arrays import Array
from pixprep._inputs.pillow import is_deep, pixels
from pixprep._inputs.sizes import Box
from pixprep._io.orientation import AS_STORED, numbered
from pixprep._io.picture import Picture, Reading
from pixprep._io.png import without_metadata
from pixprep._io.sources import BadFileError, OpenFile, damaged, is_files_fault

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


class PillowPicture(Picture):
    """The first frame of a file in any format that Pillow reads."""

    def __init__(self, file: OpenFile, reading: Reading) -> None:
        self.name = file.name
        self._open(file.stream)
        if self.image.format == "PNG":
            self._load(1)  # its EXIF may follow its pixels
        exif = numbered(self._exif_number())
        # The TIFF reader turns the picture by itself.
        self._turned = exif if self.image.format == "TIFF" else AS_STORED
        stored = self._turned.upright_sides((self.image.height, self.image.width))
        super().__init__(file, reading, stored, exif, is_deep(self.image))
        self.can_draft = self.is_jpeg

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

    def _load(self, shrink: int) -> Image.Image:
        image: Image.Image = self.image
        try:
            if shrink > 1:
                image.draft(None, (image.width // shrink, image.height // shrink))
            image.load()
        except (*_DAMAGE, Image.DecompressionBombError) as error:
            self._open_again(error)
            return self._load(1)
        return image

    def decode(self) -> Image.Image:
        """Pillow's own image. `upright` turns its pixels."""
        return self._load(1)

    def upright(self, pixels: Array) -> Array:
        return self.orientation.upright_view(self._turned.stored_view(pixels))

    def read(self, box: Box | None = None, shrink: int = 1) -> Array:
        return self.orientation.upright_view(self._stored_pixels(self._stored_box(box, shrink), shrink))

    def _stored_pixels(self, box: Box, shrink: int) -> Array:
        image = self._load(shrink)
        if is_deep(image) or image.has_transparency_data or self._turned != AS_STORED:
            return self._as_asked(self._turned.stored_view(self._samples(image)), box)
        return self._as_asked(_in_strips(image, box, "RGB"))

    def _samples(self, image: Image.Image) -> Array:
        keyed = "transparency" in image.info and not image.mode.startswith("P")
        transparent = self._keyed_pixels(image) if keyed else None
        if is_deep(image):
            samples = _as_words(self.deep_grey(image), self.name)[..., None]
        else:
            if keyed:
                del image.info["transparency"]
            mode = "RGBA" if image.has_transparency_data else "RGB"
            samples = _in_strips(image, Box(0, 0, image.height, image.width), mode)
        if transparent is None:
            return samples
        return np.dstack([samples, (~transparent).astype(samples.dtype) * np.iinfo(samples.dtype).max])

    def grey_step(self) -> int:
        """Pillow stretches 2-bit and 4-bit greys to 0..255, by this factor."""
        return {"L;2": 85, "L;4": 17}.get(self.raw_mode[:3], 1)

    def deep_grey(self, image: Image.Image) -> Array:
        """The values of more than 8 bits, with 0 for black. Pillow sees to that only for 8 bits or fewer."""
        return ~pixels(image) if self.zero_is_white and image.mode.startswith("I;16") else pixels(image)

    def _keyed_pixels(self, image: Image.Image) -> Array:
        """Where the decoded grey or RGB `image` has the one value that the file marks as transparent."""
        key, values = np.array(image.info["transparency"]), pixels(image)
        if self.grey_step() > 1 and key * self.grey_step() <= 255:
            key = key * self.grey_step()
        elif self.raw_mode == "RGB;16B":
            # Pillow keeps each sample's high byte. Told that the order is the other, it keeps the low one.
            again: Any = Image.open(self._stream)
            again.tile = [again.tile[0]._replace(args="RGB;16L")]
            values = values.astype(np.uint16) << 8 | pixels(again)
        return np.asarray(np.atleast_3d(values == key).all(axis=2))

    def _exif_number(self) -> int:
        try:
            return int(self.image.getexif().get(ExifTags.Base.Orientation, 1))
        except _DAMAGE:
            return 1  # Viewers, too, show a picture with unreadable EXIF as it is stored.

    def _open_again(self, error: Exception) -> None:
        """Without the metadata, if that may be at fault. Otherwise the error is the file's, or the machine's."""
        # A damaged offset makes a seek fail with EINVAL.
        if isinstance(error, OSError) and error.errno != errno.EINVAL and not is_files_fault(error):
            raise error
        if isinstance(error, Image.DecompressionBombError):
            raise BadFileError(
                f"{self.name} is too large; raise PIL.Image.MAX_IMAGE_PIXELS to read it. {error}"
            ) from None
        if bare := without_metadata(self._stream):
            return self._open(bare)
        if isinstance(error, UnidentifiedImageError):
            raise BadFileError(f"{self.name} is not an image in a format that Pillow reads") from None
        raise damaged(self.name, error) from error


class ConvertedPicture(PillowPicture):
    """The pixels of `Image.open(file).convert("RGB")`, whatever that loses."""

    def __init__(self, file: OpenFile) -> None:
        super().__init__(file, Reading(False, "dropped", True))
        self.stored_sides = self.image.height, self.image.width

    def _stored_pixels(self, box: Box, shrink: int) -> Array:
        image = self._load(shrink)
        image.info.pop("transparency", None)
        return _in_strips(image, box, "RGB")


def _in_strips(image: Image.Image, box: Box, mode: str) -> Array:
    """np.array(image) would copy the whole picture three times. A strip's copies stay in the cache."""
    result = np.empty((box.height, box.width, len(mode)), np.uint8)
    step = max(_STRIP_BYTES // (box.width * len(mode)), 1)
    for top in range(0, box.height, step):
        rows = result[top : top + step]
        strip = image.crop((box.left, box.top + top, box.left + box.width, box.top + top + len(rows)))
        rows.data.cast("B")[:] = (strip if strip.mode == mode else strip.convert(mode)).tobytes()
    return result


def _as_words(grey: Array, name: str) -> Array:
    if grey.dtype.kind == "f" or grey.min() < 0 or grey.max() > 65535:
        raise BadFileError(
            f"{name} holds {grey.dtype.name} values from {grey.min():g} to {grey.max():g}, and "
            "load_image reads only 8 and 16 bits; pass PIL.Image.open(...) to to_tensor with max_value="
        )
    return grey.astype(np.uint16)
