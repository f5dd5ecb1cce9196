"""Decodes image files with Pillow, and gets back the bits that it drops."""

import contextlib
import errno
import re
import struct
import sys
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from PIL import ExifTags, Image, ImageFile, UnidentifiedImageError

from pixprep._inputs.arrays import Array, in_native_order
from pixprep._inputs.pillow import is_deep
from pixprep._inputs.pillow_memory import view_of
from pixprep._inputs.sizes import Box, Sides
from pixprep._io.headers import header_of, raw_mode_of
from pixprep._io.orientation import AS_STORED, Orientation, numbered
from pixprep._io.picture import BYTES, WORDS, Reading, WholePicture, cut
from pixprep._io.sources import BadFileError, OpenFile, damaged, is_files_fault

# What Pillow's many readers raise on a bad file.
_DAMAGE = (
    OSError,
    SyntaxError,
    ValueError,
    EOFError,
    RuntimeError,
    LookupError,
    TypeError,
    ArithmeticError,
    struct.error,
)
_UNSUPPORTED = re.compile(r"unsupported|not supported|not available|cannot find loader", re.IGNORECASE)
# Why Pillow may not know a file that starts so.
_UNKNOWN_KINDS = {
    rb"\Z": "is not an image: it is empty",
    rb"version https://git-lfs": "is not an image, but Git LFS's pointer to one; run `git lfs pull`",
    rb"....ftyp(avi[fs]|m[is]f1.{4,20}avif)": "is an AVIF file that is damaged, or needs Pillow 11.3 or later",
    rb"....ftyp(he[iv][cxms]|m[is]f1)": "is a HEIC file; install pillow-heif, and call its register_heif_opener()",
    rb"\xff\x0a|....JXL ": "is a JPEG XL file; install pillow-jxl-plugin, and import pillow_jxl",
    rb"II[*+]\0|MM\0[*+]": "is a TIFF file that is damaged, or of a kind that Pillow does not read",
    rb"\xff\xd8\xff": "is truncated or damaged, or is a kind of JPEG that Pillow does not read, such as 12-bit",
    rb"": "is not an image in a format that Pillow reads",
}
_STRIP_BYTES = 60_000  # Pillow hands over 64 kB in one piece, and joins more by a further copy


def damage_is_allowed() -> bool:
    """Whether the program has asked Pillow to fill in what a file lacks."""
    return bool(ImageFile.LOAD_TRUNCATED_IMAGES)


def check_pixel_limit(name: str, sides: Sides) -> None:
    """Holds our own decoders to Pillow's limit: a warning above it, and an error above twice it."""
    pixels, limit = sides[0] * sides[1], Image.MAX_IMAGE_PIXELS
    if limit and pixels > limit:
        if pixels > 2 * limit:
            raise _too_large(name, f"It has {pixels:,} pixels, and the most is {2 * limit:,}")
        warning = f"{name} has {pixels:,} pixels, over PIL.Image.MAX_IMAGE_PIXELS"
        warnings.warn(warning, Image.DecompressionBombWarning, stacklevel=2)


def _too_large(name: str, detail: object) -> BadFileError:
    return BadFileError(f"{name} is too large; raise PIL.Image.MAX_IMAGE_PIXELS to read it. {detail}")


class PillowPicture(WholePicture):
    """The first frame of a file in any format that Pillow reads."""

    def __init__(self, file: OpenFile, reading: Reading) -> None:
        self._file = file
        with self._judging_errors():
            self._image: Any = Image.open(file.stream)
            self._header = header_of(self._image, file.stream)
        image, exif = self._image, self._exif_orientation()
        self._turned = exif if image.format == "TIFF" else AS_STORED  # by Pillow's reader itself
        self.is_lossy, self.has_alpha = self._header.is_lossy, image.has_transparency_data
        self.is_deep = self._header.highest > 255
        super().__init__(file, reading, self._turned.upright_sides((image.height, image.width)), exif)

    def _exif_orientation(self) -> Orientation:
        """Viewers, too, show a picture with unreadable EXIF as it is stored."""
        try:
            return numbered(self._image.getexif().get(ExifTags.Base.Orientation))
        except _DAMAGE:
            return AS_STORED

    def numbers(self) -> tuple[Array, bytes | None]:
        image = self._image
        if image.mode in ("P", "PA"):
            indices = _own_array(self._loaded())
            return self._turned.stored_view(indices[..., :1]), bytes(image.getpalette("RGB") or [])
        return self._turned.stored_view(self._numbers()), None

    def _samples(self, box: Box, shrink: int) -> Array:
        header = self._header
        if header.kind != "u" or header.highest > 65535:
            raise BadFileError(
                f"{self.name} holds {header} values, of which none is known to be white; read them with a library "
                "such as tifffile, and pass them to to_tensor with max_value="
            )
        if self.is_deep and (self._has_every_bit() or not self.reading.eight_bits):
            samples = _rescaled(self._numbers(), header.highest, 65535, WORDS)
            return cut(self._turned.stored_view(~samples if header.zero_is_white else samples), box)
        if self._turned == AS_STORED:
            return self._bytes(box, shrink)
        return cut(self._turned.stored_view(self._bytes(None)), box)

    def _bytes(self, box: Box | None, shrink: int = 1) -> Array:
        """A box of Pillow's image as 8-bit RGB, or RGBA if it has transparency."""
        image = self._loaded(shrink)
        with self._judging_errors():
            return _converted(image, box, "RGBA" if self.has_alpha else "RGB")

    def _loaded(self, shrink: int = 1) -> Image.Image:
        image: Image.Image = self._image
        with self._judging_errors():
            if shrink > 1:
                image.draft(None, (image.width // shrink, image.height // shrink))
            image.load()
        return image

    def _numbers(self) -> Array:
        """What the file holds, less Pillow's stretching and inverting of it, and with its turn."""
        image, (highest, kind, zero_is_white, _) = self._image, self._header
        if self.is_deep and not self._has_every_bit():
            raise BadFileError(
                f"{self.name} has {self._header} samples, and Pillow reads only 8 bits of this kind of {image.format} "
                "file; convert it to PNG, or pass PIL.Image.open(...) to to_tensor to accept the loss"
            )
        if self.is_deep and not is_deep(image):
            return self._deep_colours()
        if image.mode not in ("1", "L", "LA") and not is_deep(image):
            return self._bytes(None)
        if image.format == "TIFF" and image.use_load_libtiff and raw_mode_of(image).endswith("BS"):
            _read_as(image, raw_mode_of(image).replace("BS", "NS"))  # libtiff has put the bytes in this machine's order
        numbers: Array = _own_array(self._loaded())
        if image.mode == "1":
            return np.asarray(numbers != 0, BYTES)
        if image.format == "JPEG2000":  # Pillow shifts the bits to the top, and makes them unsigned
            bits = highest.bit_length()
            numbers = numbers >> max(8 * numbers.itemsize - bits, 0)
            return numbers if kind == "u" else np.asarray(numbers.astype(np.int32) - 2 ** (bits - 1))
        if not self.is_deep:
            return _rescaled(~numbers if zero_is_white else numbers, 255, highest, BYTES).view(f"{kind}1")
        if image.format == "PPM" and kind == "u":
            return _rescaled(numbers, 65535, highest, numbers.dtype)
        return numbers.view(f"{kind}{numbers.itemsize}")

    def _has_every_bit(self) -> bool:
        """Whether samples of more than 8 bits can be had whole."""
        image = self._image
        if image.format == "TIFF" and not is_deep(image):
            if image.tag_v2.get(ExifTags.Base.PlanarConfiguration) == 2 and not image.use_load_libtiff:
                raise BadFileError(
                    f"{self.name} has 16-bit channels in planes, which Pillow misreads; convert it to PNG"
                )
            interleaved = image.tag_v2.get(ExifTags.Base.PlanarConfiguration) != 2
            return interleaved and raw_mode_of(image).startswith(("RGB;", "RGBA;", "RGBX;"))
        return is_deep(image) or (image.format == "PPM" and image.tile[0].codec_name == "ppm")

    def _deep_colours(self) -> Array:
        image, stream = self._image, self._file.stream
        with self._judging_errors():
            if image.format == "PPM":
                stream.seek(image.tile[0].offset)
                words = np.frombuffer(stream.read(6 * image.height * image.width), ">u2")
                return words.reshape(image.height, image.width, 3).astype(WORDS)
            # Pillow keeps each sample's high byte. Told that the order is the other, it keeps the low one.
            again, raw_mode = Image.open(stream), raw_mode_of(image)
            order = sys.byteorder[0].upper() if raw_mode.endswith("N") else raw_mode[-1]
            _read_as(again, raw_mode[:-1] + ("B" if order == "L" else "L"))
            return np.asarray(np.asarray(image, WORDS) << 8 | np.asarray(again))

    @contextlib.contextmanager
    def _judging_errors(self) -> Iterator[None]:
        """Turns what Pillow raises into the file's fault, with a true reason, unless it is the machine's."""
        name, stream = self._file.name, self._file.stream
        try:
            yield
        except Image.DecompressionBombError as error:
            raise _too_large(name, error) from None
        except UnidentifiedImageError:
            stream.seek(0)
            start = stream.read(64)
            reason = next(reason for kind, reason in _UNKNOWN_KINDS.items() if re.match(kind, start, re.DOTALL))
            raise BadFileError(f"{name} {reason}") from None
        except _DAMAGE as error:
            # A damaged offset makes a seek fail with EINVAL.
            if isinstance(error, OSError) and error.errno != errno.EINVAL and not is_files_fault(error):
                raise
            if stream.closed:
                raise
            if "out of memory" in str(error).lower():
                raise MemoryError(f"{name}: {error}") from None
            if isinstance(error, NotImplementedError) or _UNSUPPORTED.search(str(error)):
                raise BadFileError(f"{name} is of a kind that Pillow does not read: {error}") from error
            raise damaged(name, error) from error


class ConvertedPicture(PillowPicture):
    """The pixels of `Image.open(file).convert("RGB")`, whatever that loses."""

    def __init__(self, file: OpenFile, reading: Reading) -> None:
        super().__init__(file, reading)
        self.stored_sides, self.has_alpha = (self._image.height, self._image.width), False

    def _exif_orientation(self) -> Orientation:
        return AS_STORED

    def _samples(self, box: Box, shrink: int) -> Array:
        self._image.info.pop("transparency", None)  # or Pillow warns
        return self._bytes(box, shrink)


def _read_as(image: Any, raw_mode: str) -> None:
    image.tile = [tile._replace(args=(raw_mode, *tile.args[1:])) for tile in image.tile]


def _rescaled(numbers: Array, highest: int, to: int, dtype: np.dtype[Any]) -> Array:
    if highest != to:
        numbers = np.rint(np.minimum(numbers, highest) * (to / highest))
    return numbers.astype(dtype, copy=False)


def _own_array(image: Image.Image) -> Array:
    """(H, W, C), in the image's own memory if Pillow lends that: np.array would copy it three times."""
    view = view_of(image)
    return np.atleast_3d(in_native_order(np.array(image)) if view is None else view)


def _converted(image: Image.Image, box: Box | None, mode: str) -> Array:
    """Pillow's own memory where that will do. Otherwise a strip at a time, whose copies stay in the cache."""
    box = box or Box(0, 0, image.height, image.width)
    if image.mode == mode and (view := view_of(image)) is not None:
        return cut(view, box)
    result = np.empty((box.height, box.width, len(mode)), BYTES)
    step = max(_STRIP_BYTES // (box.width * len(mode)), 1)
    for top in range(0, box.height, step):
        rows = result[top : top + step]
        strip = image.crop((box.left, box.top + top, box.left + box.width, box.top + top + len(rows)))
        rows.data.cast("B")[:] = (strip if strip.mode == mode else strip.convert(mode)).tobytes()
    return result
