"""Pillow refuses a PNG for the size of its metadata, though the pixels are sound."""

import io
import struct
from typing import IO

SIGNATURE = b"\x89PNG\r\n\x1a\n"
_METADATA = (b"tEXt", b"zTXt", b"iTXt", b"iCCP")


def without_metadata(stream: IO[bytes]) -> IO[bytes] | None:
    """A copy of a PNG less its text and colour profile. None if it has neither, or is no PNG."""
    stream.seek(0)
    if stream.read(len(SIGNATURE)) != SIGNATURE:
        return None
    kept, dropped = [SIGNATURE], False
    while len(header := stream.read(8)) == 8:
        rest = stream.read(struct.unpack_from(">I", header)[0] + 4)
        if header[4:] in _METADATA:
            dropped = True
        else:
            kept += header, rest
    return io.BytesIO(b"".join(kept)) if dropped else None
