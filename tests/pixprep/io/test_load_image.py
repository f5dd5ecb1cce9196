import io
import os
import struct
import zlib

import numpy as np
import pytest
from PIL import Image, features

from pixprep import load_image, load_mask, load_tensor, resize_to_tensor
from tests.pixprep.io.samples import encoded, photo, png, tiff
from tests.pixprep.support import assert_same, random_pixels

PHOTO = random_pixels(np.random.default_rng(0), (40, 100, 3), np.uint8)
BMP = encoded(Image.new("P", (4, 4)), "BMP")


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
    ],
)
@pytest.mark.filterwarnings("error")
def test_colour_modes(mode, colour, format, options, rgba):
    data = encoded(Image.new(mode, (8, 8), colour), format, **options)
    expected = np.tile(np.array(rgba, np.uint16 if mode.startswith("I") else np.uint8), (8, 8, 1))
    assert_same(load_image(data, alpha=True), expected)
    assert_same(load_image(data), expected[..., :3])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "is not an image"),
        (b"<html>404</html>", "is not an image"),
        (encoded(Image.fromarray(PHOTO), "JPEG")[:1500], "is truncated or damaged"),
        (encoded(Image.fromarray(PHOTO), "PNG")[:1500], "is truncated or damaged"),
        (png([[0]], IHDR=struct.pack(">II5B", 2**30, 1, 8, 0, 0, 0, 0)), "is too large"),
        (encoded(Image.new("F", (2, 2), 0.5), "TIFF"), "holds float32"),
        (encoded(Image.new("I", (2, 2), 70000), "TIFF"), "holds int32"),
        (encoded(Image.new("I", (2, 2), 255), "TIFF"), "holds int32"),
        (tiff(3, 8, np.int8([-128, 0, 127]).tobytes(), SampleFormat=2), "holds int8"),
        (tiff(1, 16, bytes(8), 5, SamplesPerPixel=4), "has 16-bit samples, and Pillow reads only 8"),
        (b"P3 1 1 1023 1 2 3 ", "has 10-bit samples, and Pillow reads only 8"),
        (encoded(Image.new("RGB", (2, 2)), "SGI", bpc=2), "has 16-bit samples, and Pillow reads only 8"),
        (b"\0\0\0\x18ftypheic\0\0\0\0mif1heic" + bytes(99), "is a HEIC file; install pillow-heif"),
        (b"version https://git-lfs.github.com/spec/v1\n", "is not an image, but Git LFS's pointer"),
        (BMP[:28] + b"\x02" + BMP[29:], r"is of a kind that Pillow does not read: .*pixel depth \(2\)"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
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


def test_a_tiff_in_which_zero_is_white():
    row = np.array([0, 13107, 65535], "<u2").tobytes()
    assert load_image(tiff(3, 16, row, 0))[0, :, 0].tolist() == [65535, 52428, 0]
    assert load_image(tiff(3, 16, row, 1))[0, :, 0].tolist() == [0, 13107, 65535]
    assert load_image(tiff(2, 8, bytes([0, 51]), 0))[0, :, 0].tolist() == [255, 204]


@pytest.mark.parametrize(
    ("data", "labels"),
    [
        (b"P5 4 1 20\n" + bytes([0, 1, 2, 20]), [0, 1, 2, 20]),
        (b"P2 4 1 20\n0 1 2 20\n", [0, 1, 2, 20]),
        (b"P5 255 1 254\n" + bytes(range(255)), list(range(255))),
        (b"P5 2 1 255\n" + bytes([1, 255]), [1, 255]),
        (b"P5 3 1 1000\n" + words(1, 300, 1000), [1, 300, 1000]),
        (tiff(4, 4, b"\x01\x23", 1), [0, 1, 2, 3]),
        (tiff(4, 2, b"\x1b\0", 1), [0, 1, 2, 3]),
        (tiff(4, 4, b"\x01\x23", 0), [0, 1, 2, 3]),
        (tiff(2, 8, b"\x01\x23", 0), [1, 35]),
        (tiff(2, 16, b"\x01\0\x23\0", 0), [1, 35]),
        (tiff(2, 12, b"\0\x7f\xff\0"), [7, 4095]),
        (tiff(3, 8, np.int8([-128, 0, 127]).tobytes(), SampleFormat=2), [-128, 0, 127]),
        (tiff(2, 16, zlib.compress(words(65535, 3)), order=">", SampleFormat=2, Compression=8), [-1, 3]),
        (tiff(1, 32, b"\xff" * 4), [2**32 - 1]),
        (encoded(Image.fromarray(np.int32([[0, 255, -1]])), "TIFF"), [0, 255, -1]),
        (encoded(Image.fromarray(np.uint16([[0, 7]])), "JPEG2000"), [0, 7]),
        (png([[[0, 0, 0], [7, 7, 7]]], 16), [0, 7]),
        (png([[[0, 0, 0], [128 * 257, 0, 0]]], 16), [0, 1]),
    ],
    ids=range(18),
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


@pytest.mark.parametrize(
    ("data", "pixel"),
    [
        (tiff(1, 12, b"\xff\xf0"), [65535] * 3),
        (tiff(1, 16, words(1, 258, 1023), 2, ">", SamplesPerPixel=3), [1, 258, 1023]),
        (tiff(1, 16, words(1, 258, 1023), 2, "<", SamplesPerPixel=3), [256, 513, 65283]),
        (tiff(1, 16, zlib.compress(words(1, 258, 1023)), 2, ">", SamplesPerPixel=3, Compression=8), [1, 258, 1023]),
        (b"P6 1 1 65535\n" + words(1, 258, 1023), [1, 258, 1023]),
        (b"P6 1 1 1023\n" + words(0, 341, 1023), [0, 21845, 65535]),
        (b"P5 1 1 1023\n" + words(341), [21845] * 3),
    ],
    ids=range(7),
)
def test_deep_samples_keep_every_bit_and_white_is_the_headers(data, pixel):
    assert_same(load_image(data), np.uint16([[pixel]]))


STROKES = Image.fromarray(np.uint8(np.indices((20, 30))[1] % 7 == 3) * 255)


def drawn(mode):
    image = Image.new(mode, STROKES.size)
    image.putalpha(STROKES)
    return image


@pytest.mark.parametrize(
    "data",
    [
        encoded(drawn("RGBA"), "PNG"),
        encoded(drawn("LA"), "PNG"),
        encoded(drawn("RGBA"), "WEBP"),
        encoded(drawn("RGBA"), "TIFF"),
        png(np.asarray(drawn("RGBA")).astype(int) * 257, 16),
        png(np.asarray(STROKES) // 255, 1, 3, PLTE=bytes(6), tRNS=b"\0"),
    ],
    ids=range(6),
)
def test_a_picture_that_lies_in_its_alpha_is_never_one_flat_colour(data):
    for load in load_image, lambda source: load_tensor(source, 2, box=(0, 0, 2, 2)):
        with pytest.raises(ValueError, match=r"lies in its alpha channel.*alpha=True"):
            load(data)
    assert_same(load_image(data, alpha=True)[..., 3] > 0, np.asarray(STROKES) > 0)


@pytest.mark.parametrize("options", [{}, {"lossless": True}, {"save_all": True, "append_images": [photo(37, 50, 1)]}])
@pytest.mark.parametrize("alpha", [False, True])
@pytest.mark.parametrize("hidden", [False, True])
def test_webp_gives_pillows_pixels(options, alpha, hidden, monkeypatch):
    if hidden:
        monkeypatch.setattr("pixprep._io.webp._libwebp", lambda: None)
    image = photo(37, 50)
    if alpha:
        image.putalpha(image.getchannel(0))
    data = encoded(image, "WEBP", **options)
    expected = np.asarray(Image.open(io.BytesIO(data)).convert("RGBA"))
    assert_same(load_image(data, alpha=True), expected)
    assert load_image(data).flags.writeable
    how = {"size": (9, 9), "box": (3, 5, 20, 30)}
    assert_same(load_tensor(data, **how), resize_to_tensor(expected[..., :3].copy(), **how))
