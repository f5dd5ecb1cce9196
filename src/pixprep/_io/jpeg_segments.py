"""Walks a JPEG file's segments, for what libjpeg and Pillow do not tell. The names are those of ITU T.81."""

import functools
import io
import re
import struct
from collections.abc import Iterator
from typing import IO, NamedTuple

from PIL import Image

_DHT, _EOI, _SOS, _DRI, _APP1 = 0xC4, 0xD9, 0xDA, 0xDD, 0xE1
_FRAMES = frozenset(range(0xC0, 0xD0)) - {_DHT, 0xC8, 0xCC}
_SEQUENTIAL_HUFFMAN, _LOSSLESS = (0xC0, 0xC1), (0xC3, 0xC7, 0xCB, 0xCF)
_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")  # one that ends a scan
_READ_AT_ONCE = 2**24
_MOST_BYTES_PER_PIXEL = 16


def own_bytes(stream: IO[bytes]) -> bytes:
    """The file, less any great length of other data after it, such as a video or the rest of a disk."""
    end = stream.seek(0, io.SEEK_END)
    if end > _READ_AT_ONCE:
        *_, (_, _, end) = _segments(stream)
    stream.seek(0)
    return stream.read(end)


def _segments(stream: IO[bytes]) -> Iterator[tuple[int, bytes, int]]:
    """Each marker with its body, and where that ends. The last is EOI; or 0, where the search for it ended."""
    at, limit, size = 2, _READ_AT_ONCE, 256
    while at < limit and stream.seek(at) and len(block := stream.read(size)) > 1:
        if not (found := _MARKER.search(block)):
            at, size = at + len(block) - 1, min(8 * size, 2**20)
            continue
        marker, start, size = found[0][1], stream.seek(at + found.end()), 256
        if marker == _EOI:
            yield marker, b"", start
            return
        body = stream.read(max(int.from_bytes(stream.read(2)) - 2, 0))
        at, limit = start + 2 + len(body), limit + len(body)
        if marker in _FRAMES:
            limit = at + _READ_AT_ONCE + _MOST_BYTES_PER_PIXEL * int.from_bytes(body[1:3]) * int.from_bytes(body[3:5])
        yield marker, body, at
    yield 0, b"", at + 1


class Scan(NamedTuple):
    """The arguments of the core's `damage_in_scan`."""

    data: memoryview
    components: bytes
    mcus: int
    restart_interval: int


class Segments:
    def __init__(self, data: bytes) -> None:
        self._data, self._all = data, list(_segments(io.BytesIO(data)))
        self._process, self._frame = next((each[:2] for each in self._all if each[0] in _FRAMES), (0, b""))
        self.is_lossless, self.has_end = self._process in _LOSSLESS, self._all[-1][0] == _EOI
        self.scans = sum(marker == _SOS for marker, _, _ in self._all)
        self.app1 = [body for marker, body, _ in self._all if marker == _APP1]

    def huffman_scans(self) -> Iterator[Scan]:
        """The scans of a sequential Huffman file. libjpeg must have accepted its first header."""
        tables, interval = _standard_tables().copy(), 0
        for marker, body, end in self._all if self._process in _SEQUENTIAL_HUFFMAN else ():
            if marker == _DHT:
                tables.update(_tables_in(body))
            if marker == _DRI:
                interval = int.from_bytes(body)
            if marker == _SOS and (layout := self._layout(body, tables)):
                yield Scan(memoryview(self._data)[end:], *layout, interval)

    def _layout(self, header: bytes, tables: dict[int, bytes]) -> tuple[bytes, int] | None:
        """A scan's components and its count of MCUs. None if the header does not fit the frame."""
        height, width = struct.unpack_from(">HH", self._frame, 1)
        factors = {name: divmod(both, 16) for name, both, _ in struct.iter_unpack("3B", self._frame[6:])}
        members = [
            (factors.get(name), *divmod(both, 16)) for name, both in zip(header[1:-3:2], header[2::2], strict=False)
        ]
        if len(factors) != self._frame[5] or not members:
            return None
        components, (across, down) = b"", map(max, zip(*factors.values(), strict=True))
        for factor, dc, ac in members:
            if not factor or dc not in tables or 16 + ac not in tables:
                return None
            # An MCU of a lone component is one block.
            own_across, own_down = factor if len(members) == 1 else (1, 1)
            components += bytes([factor[0] * factor[1] // (own_across * own_down)]) + tables[dc] + tables[16 + ac]
        return components, (-width * own_across // (8 * across)) * (-height * own_down // (8 * down))


def _tables_in(body: bytes) -> Iterator[tuple[int, bytes]]:
    """A DHT segment's tables, by their class and number, as the core takes them."""
    while body:
        size = 17 + sum(body[1:17])
        yield body[0], body[1:size].ljust(16 + 256, b"\0")[: 16 + 256]
        body = body[size:]


@functools.cache
def _standard_tables() -> dict[int, bytes]:
    """Those of Annex K, which Motion JPEG leaves out and Pillow writes."""
    Image.new("RGB", (1, 1)).save(stream := io.BytesIO(), "JPEG")
    return dict(_tables_in(b"".join(body for marker, body, _ in _segments(stream) if marker == _DHT)))
