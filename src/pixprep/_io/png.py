"""Reads PNG files of every kind. libdeflate inflates them, and a kernel undoes their filters."""

import contextlib
import functools
import importlib
import io
import struct
import zlib
from types import ModuleType

import numpy as np

from pixprep._inputs.arrays import Array
from pixprep._inputs.sizes import Box
from pixprep._io.orientation import orientation_in
from pixprep._io.picture import BYTES, WORDS, Reading, WholePicture, cut
from pixprep._io.pillow import check_pixel_limit, damage_is_allowed
from pixprep._io.sources import BadFileError, OpenFile, damaged

deflate: ModuleType | None
try:
    deflate = importlib.import_module("deflate")
except ImportError:  # after an install with --no-deps. zlib then does its work, more slowly
    deflate = None

_INDEXED = 3
# For each colour type, its channels and the bits that each may have.
_KINDS = {0: (1, (1, 2, 4, 8, 16)), 2: (3, (8, 16)), _INDEXED: (1, (1, 2, 4, 8)), 4: (2, (8, 16)), 6: (4, (8, 16))}
# The first row and column of each pass of an interlaced file, and the steps to the next.
_ADAM7 = (0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2), (1, 0, 2, 1)
_PIXEL_CHUNKS = b"IHDR", b"PLTE", b"tRNS", b"IDAT"
_METADATA_CHUNKS = b"eXIf", b"tEXt", b"zTXt", b"iTXt"
_MOST_METADATA = 2**20  # bytes that are read of one chunk. An orientation stands near its start
_XMP, _HEX_EXIF = b"XML:com.adobe.xmp", b"Raw profile type exif"


class PngPicture(WholePicture):
    """Of an animation, the picture that it shows when it is not played."""

    def __init__(self, kernels: ModuleType, file: OpenFile, reading: Reading) -> None:
        self._kernels = kernels
        chunks, self._compressed = _chunks_of(file)
        if len(header := chunks.get(b"IHDR", b"")) != 13:
            raise damaged(file.name, "it has no header")
        width, height, self._bits, kind, compression, filtering, self._interlaced = struct.unpack(">II5B", header)
        self._channels, depths = _KINDS.get(kind, (0, ()))
        if self._bits not in depths or compression or filtering or self._interlaced > 1 or not width * height:
            raise damaged(file.name, "its header is not a valid one")
        check_pixel_limit(file.name, (height, width))
        self._palette = chunks.get(b"PLTE", b"")[:768] if kind == _INDEXED else None
        if self._palette is not None and (not self._palette or len(self._palette) % 3):
            raise damaged(file.name, "it has no valid palette")
        self._transparent = chunks.get(b"tRNS", b"") if self._channels % 2 else b""
        self.has_alpha, self.is_deep = bool(self._transparent) or not self._channels % 2, self._bits == 16
        super().__init__(file, reading, (height, width), orientation_in(_exif_in(chunks), chunks.get(_XMP, b"")))

    def numbers(self) -> tuple[Array, bytes | None]:
        return self._numbers(Box(0, 0, *self.stored_sides)), self._palette

    def _samples(self, box: Box, shrink: int) -> Array:
        numbers = self._numbers(box)
        if self._palette:
            return self._looked_up(numbers, self._palette)
        samples = numbers * np.uint8(255 // (2**self._bits - 1)) if self._bits < 8 else numbers
        if len(self._transparent) != 2 * self._channels or self.reading.transparency in ("checked", "dropped"):
            return samples
        opaque = (numbers != np.frombuffer(self._transparent, ">u2")).any(axis=2)
        return np.dstack([samples, opaque.astype(samples.dtype) * np.iinfo(samples.dtype).max])

    def _looked_up(self, indices: Array, palette: bytes) -> Array:
        """An index past the palette's end is black."""
        table = np.zeros((256, 4), BYTES)
        table[: len(palette) // 3, :3] = np.frombuffer(palette, BYTES).reshape(-1, 3)
        packed = table.view(np.uint32)[:, 0]
        if self.has_alpha and self.reading.transparency != "dropped":
            table[:, 3] = np.frombuffer(self._transparent[:256].ljust(256, b"\xff"), BYTES)
            return packed.take(indices).view(BYTES)
        colours = np.empty((*indices.shape[:2], 3), BYTES)
        self._kernels.encode_mask(indices.transpose(2, 0, 1)[None], colours.transpose(2, 0, 1)[None], packed, 0)
        return colours

    def _numbers(self, box: Box) -> Array:
        height, width = self.stored_sides
        if not self._interlaced:
            pitch = self._pitch(width)
            return self._unfiltered(self._inflated(height * pitch, pitch).reshape(height, pitch), box)
        numbers = np.empty((height, width, self._channels), WORDS if self.is_deep else BYTES)
        passes = [part for y, x, down, across in _ADAM7 if (part := numbers[y::down, x::across]).size]
        sizes = [len(part) * self._pitch(part.shape[1]) for part in passes]
        inflated = np.split(self._inflated(sum(sizes), 1), np.cumsum(sizes[:-1], dtype=np.intp))
        for part, rows in zip(passes, inflated, strict=True):
            part[...] = self._unfiltered(rows.reshape(len(part), -1), Box(0, 0, *part.shape[:2]))
        return cut(numbers, box)

    def _pitch(self, width: int) -> int:
        """The bytes of a row, with its filter's number."""
        return 1 + int(width * self._channels * self._bits + 7) // 8

    def _inflated(self, size: int, pitch: int) -> Array:
        """Where the program allows a file to be cut short, what follows its last whole `pitch` is zeros."""
        if deflate:
            with contextlib.suppress(deflate.DeflateError):
                if len(data := deflate.zlib_decompress(self._compressed, size)) == size:
                    return np.frombuffer(data, BYTES)
        # zlib says what is wrong, and gives what there is. Data beyond the last row does no harm.
        try:
            found = zlib.decompressobj().decompress(self._compressed, size + 1)[:size]
        except zlib.error as error:
            raise damaged(self.name, error) from None
        if len(found) < size and not damage_is_allowed():
            raise damaged(self.name, "its data ends before its last row")
        return np.frombuffer(bytearray(found[: len(found) // pitch * pitch].ljust(size, b"\0")), BYTES)

    def _unfiltered(self, rows: Array, box: Box) -> Array:
        """In place, since fresh pages cost more than the work. Nothing below the box or to its right is worked out."""
        if rows[:, 0].max() > 4:
            raise damaged(self.name, "a row has an unknown filter")
        bits = self._channels * self._bits
        left, right = box.left * bits // 8, ((box.left + box.width) * bits + 7) // 8
        packed = rows.reshape(-1)[: box.height * (right - left)].reshape(box.height, -1)
        self._kernels.unfilter(rows, max(bits // 8, 1), box.top, left, packed)
        if bits < 8:
            first = box.left - left * 8 // bits
            packed = _unpacking(bits).take(packed).view(BYTES)[:, first : first + box.width]
        numbers = packed.view(">u2").astype(WORDS) if self.is_deep else packed
        return numbers.reshape(box.height, box.width, self._channels)


@functools.cache
def _unpacking(bits: int) -> Array:
    """For each byte, one item whose bytes are the numbers that are packed in it."""
    numbers: Array = (np.arange(256)[:, None] >> np.arange(8 - bits, -1, -bits)) % 2**bits
    return numbers.astype(BYTES).view(f"u{8 // bits}")[:, 0]


def _chunks_of(file: OpenFile) -> tuple[dict[bytes, bytes], bytes]:
    """The chunks that matter, with text under its keyword; and the compressed rows. EXIF may follow those."""
    stream, chunks, rows, crc32 = file.stream, {}, [], (deflate or zlib).crc32
    size, at = stream.seek(0, io.SEEK_END), stream.seek(8)  # past the signature
    while len(head := stream.read(8)) == 8 and (kind := head[4:]) != b"IEND" and kind.isalpha():
        length = min(int.from_bytes(head[:4]), size - at)
        if kind in _PIXEL_CHUNKS:
            body = stream.read(length)
            if crc32(body, crc32(kind)).to_bytes(4) != stream.read(4) and not damage_is_allowed():
                raise damaged(file.name, f"its {kind.decode()} chunk is cut short, or fails its checksum")
            if kind == b"IDAT":
                rows.append(body)
            elif not rows:
                chunks[kind] = body
        elif kind in _METADATA_CHUNKS:
            chunks.update(_metadata(kind, stream.read(min(length, _MOST_METADATA))))
        elif kind == b"CgBI":
            raise BadFileError(f"{file.name} is in Apple's CgBI variant of PNG; save it again as a standard PNG")
        at = stream.seek(at + length + 12)
    return chunks, b"".join(rows)


def _metadata(kind: bytes, body: bytes) -> dict[bytes, bytes]:
    """The chunk's text, if that may hold an orientation and can be read."""
    if kind == b"eXIf":
        return {b"exif": body}
    keyword, _, text = body.partition(b"\0")
    if keyword not in (b"exif", _HEX_EXIF, _XMP):
        return {}
    compressed = kind == b"zTXt" or (kind == b"iTXt" and text.startswith(b"\1"))
    text = text[2:].split(b"\0", 2)[-1] if kind == b"iTXt" else text[compressed:]
    try:
        return {keyword: zlib.decompressobj().decompress(text, _MOST_METADATA) if compressed else text}
    except zlib.error:
        return {}


def _exif_in(chunks: dict[bytes, bytes]) -> bytes:
    """ImageMagick writes it as text: three lines of heading, and then hexadecimal."""
    try:
        return chunks.get(b"exif") or bytes.fromhex(chunks.get(_HEX_EXIF, b"").split(b"\n", 3)[-1].decode())
    except ValueError:
        return b""
