"""Every kind of PNG gives the numbers that were written, and damage gives an error."""

import io
import zlib

import numpy as np
import pytest
from PIL import Image, ImageFile, PngImagePlugin

from pixprep import load_image, load_mask, load_tensor, resize_to_tensor
from pixprep._backends import kernels, reference
from tests.pixprep.io.samples import by_pillow, chunk, encoded, photo, png
from tests.pixprep.support import assert_same, guarded, pick, run_python

KINDS = [(1, bits) for bits in (1, 2, 4, 8, 16)] + [(channels, bits) for channels in (2, 3, 4) for bits in (8, 16)]
PIXELS = np.asarray(photo(40, 30))
DATA = png(PIXELS, filters=range(5))


@pytest.mark.parametrize("interlaced", [False, True])
@pytest.mark.parametrize(("channels", "bits"), KINDS)
def test_every_depth_and_colour_type(backend, channels, bits, interlaced):
    rng = np.random.default_rng([channels, bits])
    for sides in (1, 1), (2, 3), (35, 21):
        numbers = rng.integers(0, 2**bits, (*sides, channels)).astype(np.uint16 if bits == 16 else np.uint8)
        data = png(numbers, bits, filters=rng.integers(0, 5, 50), interlaced=interlaced)
        white = np.iinfo(numbers.dtype).max
        colours = np.broadcast_to(numbers[..., : 3 if channels > 2 else 1] * (white // (2**bits - 1)), (*sides, 3))
        alpha = np.full_like(numbers[..., :1], white) if channels % 2 else numbers[..., -1:]
        assert_same(load_image(data, alpha=True), np.dstack([colours, alpha]))
        if bits < 16:
            assert_same(load_image(data), by_pillow(data))
        if channels < 3:
            assert_same(load_mask(data), numbers[..., 0])
    how = {"size": (7, 9), "box": (18, 3, 11, 14), "max_value": white}
    assert_same(load_tensor(data, **how), resize_to_tensor(colours.copy(), **how))


@pytest.mark.parametrize("bits", [1, 2, 4, 8])
@pytest.mark.parametrize("more", [{}, {"tRNS": b"\x40"}])
def test_a_palette(backend, bits, more):
    rng = np.random.default_rng(bits)
    indices = rng.integers(0, 2**bits, (19, 13), np.uint8)
    data = png(indices, bits, 3, range(5), PLTE=rng.bytes(3 * 2**bits), **more)
    expected = np.asarray(Image.open(io.BytesIO(data)).convert("RGBA"))
    assert_same(load_image(data, alpha=True), expected)
    assert_same(load_image(data), expected[..., :3])
    assert_same(load_mask(data), indices)
    how = {"size": 5, "box": (2, 3, 9, 7)}
    assert_same(load_tensor(data, **how), resize_to_tensor(expected[..., :3].copy(), **how))


@pytest.mark.parametrize(
    ("bits", "row"),
    [
        (1, [[1], [0]]),
        (2, [[2], [1]]),
        (4, [[1], [2]]),
        (8, [[5], [6]]),
        (16, [[300], [301]]),
        (8, [[1, 2, 3], [1, 2, 4]]),
        (16, [[300, 400, 500], [300, 400, 501]]),
    ],
)
def test_only_the_colour_key_is_transparent(bits, row):
    image = load_image(png([row], bits, tRNS=np.array(row[0], ">u2").tobytes()), alpha=True)
    assert image[0, :, 3].tolist() == [0, np.iinfo(image.dtype).max]


@pytest.mark.property
def test_the_kernel_equals_the_reference(native):
    rng = np.random.default_rng(0)
    for _ in range(40):
        step, (height, width) = pick(rng, 1, 2, 3, 4, 6, 8), rng.integers(1, 50, 2).tolist()
        if sparse := rng.random() < 0.3:
            step, width = 1, 300 + width
        rows = rng.integers(0, pick(rng, 3, 256), (height, 1 + width * step), np.uint8)
        rows *= rng.random(rows.shape) < (0.003 if sparse else 1)
        rows[:, 0] = pick(rng, rng.integers(0, 5, height), rng.integers(5))
        top, left = int(rng.integers(height)), int(rng.integers(width))
        shape = rng.integers(height - top) + 1, (rng.integers(width - left) + 1) * step
        expected, found = np.empty(shape, np.uint8), guarded(np.empty(shape, np.uint8), "end")
        reference.unfilter(rows, step, top, left * step, expected)
        kernels.active.unfilter(guarded(rows, "end"), step, top, left * step, found)
        assert_same(found, expected)


@pytest.mark.property
def test_seeded_damage_is_an_error_or_a_picture(monkeypatch):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 10**9)
    rng, rows, refused = np.random.default_rng(0), zlib.decompress(DATA[41:-16]), 0
    for _ in range(300):
        flipped = bytearray(DATA)
        flipped[rng.integers(len(DATA) - 12)] ^= 1 << int(rng.integers(8))
        with pytest.raises(ValueError, match="the given data"):
            load_tensor(bytes(flipped), 1, box=(0, 0, 1, 1))
        # With sound checksums, the damage reaches the kernel.
        header, changed = bytearray(DATA[16:29]), bytearray(rows)
        header[pick(rng, 3, 7, 8, 9, 12)] = pick(rng, 0, 1, 2, 4, 6, 8, 16, 30, 40)
        changed[rng.integers(len(rows))] = rng.integers(256)
        try:
            image = load_image(DATA[:8] + chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(changed)), alpha=True)
            assert image.shape == (header[7], header[3], 4)
        except ValueError:
            refused += 1
    assert 50 < refused < 290


def test_a_cut_is_an_error_unless_pillow_was_told_to_allow_it(monkeypatch):
    cut = DATA[: len(DATA) // 2]
    with pytest.raises(ValueError, match="is truncated or damaged"):
        load_tensor(cut, 1, box=(0, 0, 1, 1))
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", True)
    assert_same(load_image(cut), by_pillow(cut))


def test_harmless_oddities():
    compressed = zlib.compress(zlib.decompress(DATA[41:-16]) + bytes(91))
    split = DATA[:33] + chunk(b"IDAT", b"") + b"".join(chunk(b"IDAT", bytes([byte])) for byte in DATA[41:-16])
    broken_text = DATA[:33] + chunk(b"zTXt", b"exif\0\0no zlib")[:-4] + bytes(4) + DATA[33:]
    for data in DATA[:-12], DATA + b"more", DATA[:33] + chunk(b"IDAT", compressed), split, broken_text:
        assert_same(load_image(data), PIXELS)


def test_an_animation_gives_its_first_frame():
    assert_same(load_image(encoded(photo(40, 30), "PNG", save_all=True, append_images=[photo(40, 30, 1)])), PIXELS)


def test_an_orientation_is_found_wherever_tools_put_it():
    exif = Image.Exif()
    exif[0x0112] = 6
    hexadecimal, xmp = PngImagePlugin.PngInfo(), PngImagePlugin.PngInfo()
    hexadecimal.add_text("Raw profile type exif", f"\nexif\n  32\n{exif.tobytes().hex(chr(10), 8)}\n", zip=True)
    xmp.add_itxt("XML:com.adobe.xmp", "<tiff:Orientation>6</tiff:Orientation>", zip=True)
    after_the_pixels = DATA[:-12] + chunk(b"eXIf", exif.tobytes()[6:]) + DATA[-12:]
    for data in after_the_pixels, *(encoded(photo(40, 30), "PNG", pnginfo=text) for text in (hexadecimal, xmp)):
        assert_same(load_image(data), np.rot90(PIXELS, -1))


def test_without_deflate_zlib_gives_the_same_and_info_says_how_to_get_it(tmp_path):
    (tmp_path / "a.png").write_bytes(DATA)
    done = run_python(f"""
        import sys
        sys.modules["deflate"] = None
        import numpy as np, pixprep
        np.save({str(tmp_path / "a.npy")!r}, pixprep.load_image({str(tmp_path / "a.png")!r}))
        print(pixprep.info()["png"])
    """)
    assert done.stdout.startswith("zlib") and "pip install deflate" in done.stdout and done.stderr == ""
    assert_same(np.load(tmp_path / "a.npy"), PIXELS)
