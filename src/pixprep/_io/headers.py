"""What a file's header says of its samples. Pillow's mode says only what Pillow makes of them."""

from typing import IO, Any, NamedTuple

from PIL import ExifTags

_TAGS = ExifTags.Base
_HEAD_BYTES = 2**20  # within which a codestream's own header is looked for


class Header(NamedTuple):
    highest: int = 255  # that a sample can be, which is white
    kind: str = "u"  # as NumPy's: unsigned, signed ("i") or floating ("f")
    zero_is_white: bool = False
    is_lossy: bool = False

    def __str__(self) -> str:
        bits = self.highest.bit_length()
        return f"{bits}-bit" if self.kind == "u" and bits <= 16 else f"{_TYPE_NAMES[self.kind]}{bits}"


_TYPE_NAMES = {"u": "uint", "i": "int", "f": "float"}


def raw_mode_of(image: Any) -> str:
    """Pillow's name for how an image that it has yet to decode is stored."""
    arguments = image.tile[0].args if image.tile else ""
    return str(arguments[0] if isinstance(arguments, tuple) and arguments else arguments)


def header_of(image: Any, stream: IO[bytes]) -> Header:
    """For an image that Pillow has opened from the stream, and not decoded."""
    if image.format == "TIFF":
        tags = image.tag_v2
        return Header(
            2 ** max(tags.get(_TAGS.BitsPerSample, (1,))) - 1,
            {2: "i", 3: "f"}.get(tags.get(_TAGS.SampleFormat, (1,))[0], "u"),
            tags.get(_TAGS.PhotometricInterpretation) == 0,
            "jpeg" in image.info["compression"],
        )
    if image.mode == "F":
        return Header(2**32 - 1, "f")
    if image.format == "PPM" and image.mode != "1":
        tile = image.tile[0]
        return Header(tile.args[-1] if tile.codec_name != "raw" else 65535 if image.mode == "I" else 255)
    if image.format == "JPEG2000":
        depth = _byte_after(stream, b"\xff\x4f\xff\x51", 42)  # SIZ's first component
        return Header(2 ** (depth % 128 + 1) - 1, "ui"[depth // 128])
    if image.format == "AVIF":
        flags = _byte_after(stream, b"av1C", 6)
        return Header(255 if not flags & 0x40 else 4095 if flags & 0x20 else 1023, is_lossy=True)
    if image.format == "HEIF":
        return Header(2 ** image.info.get("bit_depth", 8) - 1, is_lossy=True)
    if image.format == "SGI":
        return Header(256 ** _byte_after(stream, b"\x01\xda", 3) - 1)
    if image.mode.startswith("I"):
        return Header(2**32 - 1, "i") if image.mode == "I" else Header(65535)
    return Header({"L;2": 3, "L;4": 15}.get(raw_mode_of(image)[:3], 255))


def _byte_after(stream: IO[bytes], start: bytes, offset: int) -> int:
    stream.seek(0)
    head = stream.read(_HEAD_BYTES)
    return head[head.index(start) + offset] if start in head else 7
