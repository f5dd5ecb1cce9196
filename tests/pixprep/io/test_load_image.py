import io
import os
import struct
import zlib

import numpy as np
import pytest
from PIL import Image, features

from pixprep import load_image, load_mask
from tests.pixprep.io.samples import encoded, photo
from tests.pixprep.support import assert_same, random_pixels

PHOTO = random_pixels(np.random.default_rng(0), (40, 100, 3), np.uint8)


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
    assert_same(load_image(encoded(Image.fromarray(PHOTO), format, exif=exif), orient=False), stored)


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


@pytest.mark.parametrize("kind", [b"iTXt", b"zTXt", b"iCCP"])
@pytest.mark.parametrize("before", [b"IDAT", b"IEND"])
def test_bulky_metadata_refuses_no_png(kind, before):
    body = kind + b"XML:com.adobe.xmp\0" + (b"\1\0\0\0" if kind == b"iTXt" else b"\0") + zlib.compress(b" " * 2**21)
    chunk = struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))
    data = encoded(Image.fromarray(PHOTO[..., 0]), "PNG", orientation=3)
    data = data[: data.index(before) - 4] + chunk + data[data.index(before) - 4 :]
    assert_same(load_image(data)[..., 0], PHOTO[::-1, ::-1, 0])
    assert_same(load_mask(data), PHOTO[::-1, ::-1, 0])


def one_row_tiff(width, depth, row, photometric, order="<"):
    tags = {256: width, 257: 1, 258: depth, 259: 1, 262: photometric, 273: 8, 277: 1, 278: 1, 279: len(row)}
    table = b"".join(struct.pack(order + "HHIHH", tag, 3, 1, value, 0) for tag, value in tags.items())
    start = b"II*\0" if order == "<" else b"MM\0*"
    return start + struct.pack(order + "I", 8 + len(row)) + row + struct.pack(order + "H", len(tags)) + table + bytes(4)


def test_a_tiff_in_which_zero_is_white():
    row = np.array([0, 13107, 65535], "<u2").tobytes()
    assert load_image(one_row_tiff(3, 16, row, 0))[0, :, 0].tolist() == [65535, 52428, 0]
    assert load_image(one_row_tiff(3, 16, row, 1))[0, :, 0].tolist() == [0, 13107, 65535]
    assert load_image(one_row_tiff(2, 8, bytes([0, 51]), 0))[0, :, 0].tolist() == [255, 204]


@pytest.mark.parametrize(
    ("data", "labels"),
    [
        (b"P5 4 1 20\n" + bytes([0, 1, 2, 20]), [0, 1, 2, 20]),
        (b"P2 4 1 20\n0 1 2 20\n", [0, 1, 2, 20]),
        (b"P5 255 1 254\n" + bytes(range(255)), list(range(255))),
        (b"P5 2 1 255\n" + bytes([1, 255]), [1, 255]),
        (b"P5 3 1 1000\n" + words(1, 300, 1000), [1, 300, 1000]),
        (one_row_tiff(4, 4, b"\x01\x23", 1), [0, 1, 2, 3]),
        (one_row_tiff(4, 2, b"\x1b\0", 1), [0, 1, 2, 3]),
        (one_row_tiff(4, 4, b"\x01\x23", 0), [0, 1, 2, 3]),
        (one_row_tiff(2, 8, b"\x01\x23", 0), [1, 35]),
        (one_row_tiff(2, 16, b"\x01\0\x23\0", 0), [1, 35]),
    ],
    ids=range(10),
)
def test_a_mask_keeps_its_labels_as_stored(data, labels):
    assert load_mask(data).tolist() == [labels]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("format", ["AVIF", "WEBP", "PNG", "TIFF", "GIF", "BMP", "JPEG2000", "PPM"])
def test_damage_to_any_format_is_a_value_error_that_names_the_file(format, tmp_path, monkeypatch):
    if format == "AVIF" and "avif" not in features.get_supported_modules():
        pytest.skip("this Pillow reads no AVIF")
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 10**6)
    rng, sound, refused = np.random.default_rng(0), encoded(photo(24, 32), format), 0
    for _ in range(60):
        data, start = bytearray(sound), int(len(sound) ** rng.random())
        data[start : start + 8] = rng.bytes(rng.choice([0, 8]))
        (tmp_path / "bad").write_bytes(data)
        try:
            load_image(tmp_path / "bad")
        except ValueError as error:
            assert "bad' " in str(error)
            refused += 1
    assert refused
