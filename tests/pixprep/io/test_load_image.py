import io
import os
import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from pixprep import load_image
from tests.pixprep.support import assert_same, random_pixels

PHOTO = random_pixels(np.random.default_rng(0), (40, 100, 3), np.uint8)


def encoded(image, format, **options):
    stream = io.BytesIO()
    image.save(stream, format, **options)
    return stream.getvalue()


def one_row_png(width, depth, colour_type, row, **chunks):
    """A PNG of a kind that Pillow reads but does not write."""
    header = struct.pack(">IIBBBBB", width, 1, depth, colour_type, 0, 0, 0)
    data = b"\x89PNG\r\n\x1a\n"
    for name, body in {"IHDR": header, **chunks, "IDAT": zlib.compress(b"\0" + row), "IEND": b""}.items():
        named = name.encode() + body
        data += struct.pack(">I", len(body)) + named + struct.pack(">I", zlib.crc32(named))
    return data


def words(*values):
    return np.array(values, ">u2").tobytes()


def test_every_kind_of_source(tmp_path):
    data = encoded(Image.fromarray(PHOTO), "PNG")
    path = tmp_path / "vacances d'été.jpg"
    path.write_bytes(data)
    read_end, write_end = os.pipe()
    os.write(write_end, data)
    os.close(write_end)
    with path.open("rb") as file, os.fdopen(read_end, "rb") as pipe:
        for source in path, str(path), data, bytearray(data), memoryview(data), io.BytesIO(data), file, pipe:
            image = load_image(source)
            assert_same(image, PHOTO)
            assert image.flags.writeable
        assert not file.closed


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation(format, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    stored = load_image(encoded(Image.fromarray(PHOTO), format))
    mirrored = stored[:, ::-1] if orientation in (2, 4, 5, 7) else stored
    upright = np.rot90(mirrored, {1: 0, 2: 0, 3: 2, 4: 2, 5: 1, 6: 3, 7: 3, 8: 1}[orientation])
    image = load_image(encoded(Image.fromarray(PHOTO), format, exif=exif))
    assert image.shape == ((100, 40, 3) if orientation > 4 else (40, 100, 3))
    assert_same(image, upright)


@pytest.mark.parametrize(
    ("mode", "colour", "format", "options", "rgba"),
    [
        ("1", 1, "PNG", {}, (255, 255, 255, 255)),
        ("L", 77, "JPEG", {}, (77, 77, 77, 255)),
        ("LA", (77, 9), "PNG", {}, (77, 77, 77, 9)),
        ("RGB", (128, 128, 128), "JPEG", {"progressive": True}, (128, 128, 128, 255)),
        ("RGBA", (1, 2, 3, 4), "WEBP", {"lossless": True}, (1, 2, 3, 4)),
        ("CMYK", (255, 0, 0, 0), "JPEG", {}, (0, 255, 255, 255)),
        ("P", (9, 8, 7), "GIF", {}, (9, 8, 7, 255)),
        ("P", (9, 8, 7), "PNG", {"transparency": b"\x40"}, (9, 8, 7, 64)),
        ("I;16", 40000, "PNG", {}, (40000, 40000, 40000, 65535)),
        ("I;16B", 300, "TIFF", {}, (300, 300, 300, 65535)),
        ("I", 300, "TIFF", {}, (300, 300, 300, 65535)),
    ],
)
@pytest.mark.filterwarnings("error")
def test_colour_modes(mode, colour, format, options, rgba):
    data = encoded(Image.new(mode, (8, 8), colour), format, **options)
    expected = np.tile(np.array(rgba, np.uint16 if mode.startswith("I") else np.uint8), (8, 8, 1))
    assert_same(load_image(data, alpha=True), expected)
    assert_same(load_image(data), expected[..., :3])


@pytest.mark.parametrize(
    ("depth", "colour_type", "row", "key"),
    [
        (1, 0, b"\x80", words(1)),
        (2, 0, b"\x90", words(2)),
        (4, 0, b"\x12", words(1)),
        (8, 0, b"\x05\x06", words(5)),
        (16, 0, words(300, 301), words(300)),
        (8, 2, bytes([1, 2, 3, 1, 2, 4]), words(1, 2, 3)),
        (16, 2, words(300, 400, 500, 300, 400, 501), words(300, 400, 500)),
    ],
)
def test_only_the_png_colour_key_is_transparent(depth, colour_type, row, key):
    image = load_image(one_row_png(2, depth, colour_type, row, tRNS=key), alpha=True)
    assert image[0, :, 3].tolist() == [0, np.iinfo(image.dtype).max]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "is not an image"),
        (b"<html>404</html>", "is not an image"),
        (encoded(Image.fromarray(PHOTO), "JPEG")[:1500], "is truncated or damaged"),
        (encoded(Image.fromarray(PHOTO), "PNG")[:1500], "is truncated or damaged"),
        (one_row_png(2**30, 8, 0, b""), "is too large"),
        (encoded(Image.new("F", (2, 2), 0.5), "TIFF"), "holds float32"),
        (encoded(Image.new("I", (2, 2), 70000), "TIFF"), "holds int32"),
    ],
    ids=["empty", "text", "cut-jpeg", "cut-png", "huge", "float", "int32"],
)
def test_a_bad_file_is_named(tmp_path, data, message):
    (tmp_path / "bad.jpg").write_bytes(data)
    with pytest.raises(ValueError, match=f"bad.jpg' {message}"):
        load_image(tmp_path / "bad.jpg")


def test_a_bad_source_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"gone\.png"):
        load_image(tmp_path / "gone.png")
    with pytest.raises(TypeError, match="mode 'rb'"):
        load_image(io.StringIO())
    with pytest.raises(TypeError, match=r"got numpy\.ndarray"):
        load_image(PHOTO)
