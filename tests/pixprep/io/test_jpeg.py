"""Decoding a part of a JPEG gives the pixels that Pillow finds in the whole."""

import io
import itertools
import struct
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageFile

import pixprep
from pixprep import load_image, load_tensor, resize_to_tensor
from pixprep._backends import files, kernels
from tests.pixprep.io.samples import KINDS, by_cjpeg, by_pillow, encoded, photo, with_segment
from tests.pixprep.support import assert_same, guarded, pick, reference, run_python

PHOTO = photo(120, 160)
DATA = encoded(PHOTO)


def random_options(rng, height, width):
    top, left = int(rng.integers(height)), int(rng.integers(width))
    box = top, left, int(rng.integers(height - top)) + 1, int(rng.integers(width - left)) + 1
    size = pick(rng, rng.integers(1, 100, 2).tolist(), box[2:], (height // 2 or 1, width // 2 or 1))
    exact = rng.random() < 0.3
    return {
        "size": size,
        "interpolation": pick(rng, "nearest", "box", "bilinear", "bilinear", "bicubic", "lanczos"),
        "box": pick(rng, box, box, None),
        "crop": pick(rng, None, [int(rng.integers(side)) + 1 for side in size]),
        "flip": pick(rng, False, True),
        "exact": exact,
        "antialias": exact or pick(rng, False, True),
        "out_layout": pick(rng, "chw", "hwc"),
    }


def is_refused(load, *arguments, **options):
    try:
        load(*arguments, **options)
    except ValueError:
        return True
    return False


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_gives_pillows_pixels(backend, kind, capfd):
    data = KINDS[kind](photo(75, 101))
    expected = by_pillow(data)
    assert_same(load_image(data), expected)
    assert_same(load_image(data, alpha=True), np.dstack([expected, np.full((75, 101), 255, np.uint8)]))
    assert_same(
        load_tensor(data, 40, crop=30, mode="imagenet"), resize_to_tensor(expected, 40, crop=30, mode="imagenet")
    )
    assert capfd.readouterr().err == ""


@pytest.mark.property
@pytest.mark.parametrize("kind", KINDS)
def test_any_window_of_any_kind(native, libjpeg, kind, monkeypatch):
    rng = np.random.default_rng(list(kind.encode()))
    for sides in (1, 1), (3, 5), (37, 17), (130, 150):
        stored = KINDS[kind](photo(*sides))
        for orientation in range(1, 9 if kind != "png" else 2):
            exif = Image.Exif()
            exif[0x0112] = orientation
            data = with_segment(stored, 0xE1, exif.tobytes()) if orientation > 1 else stored
            image = by_pillow(data)
            assert_same(load_image(data), image)
            for _ in range(1 + sides[0] // 30):
                monkeypatch.setattr(files, "_BAND_PIXELS", pick(rng, 100, 2000, 10**6))
                options = random_options(rng, *image.shape[:2])
                assert_same(load_tensor(data, **options), resize_to_tensor(image, **options))


@pytest.mark.property
@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "png"])
def test_a_skip_from_any_row_lands_on_any_later_one(libjpeg, kind):
    from pixprep import _jpeg

    def rows(shrink, *spans):
        decoder = _jpeg.open(data)[0]
        _jpeg.start(decoder, shrink, 0, 16 // shrink)
        for top, count in spans:
            _jpeg.read(decoder, top, last := np.empty((count, 16 // shrink, 3), np.uint8), False)
        return last

    data = KINDS[kind](photo(72, 16))
    for shrink in 1, 2, 4, 8:
        whole = rows(shrink, (0, 72 // shrink))
        spans = itertools.combinations(range(len(whole) - 2), 2)
        wrong = [(a, b) for a, b in spans if a < 34 and (rows(shrink, (0, a), (b, 3)) != whole[b : b + 3]).any()]
        assert wrong == [], shrink


@pytest.mark.property
@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("kind", ["4:2:0", "finest", "grey", "cmyk", "progressive", "arithmetic", "restarts"])
def test_a_damaged_file_gives_an_error_or_a_picture_and_nothing_else(libjpeg, kind, capfd, monkeypatch):
    from pixprep import _jpeg

    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 10**6)
    rng, sound, refused = np.random.default_rng(0), np.frombuffer(KINDS[kind](photo(40, 56)), np.uint8), 0
    for _ in range(400):
        data = sound.copy()
        places = rng.integers(0, pick(rng, len(data), min(700, len(data))), rng.integers(1, 5))
        data[places] = [pick(rng, 0, 255, rng.integers(256)) for _ in places]
        data = pick(rng, data, data, np.append(data[: rng.integers(len(data))], data[-2:]))
        try:
            held = guarded(data, "end")
            decoder, (height, width), *_ = _jpeg.open(held)
            if height * width > 10**6:
                continue
            _jpeg.start(decoder, 1, 0, width)
            _jpeg.read(decoder, 0, guarded(np.empty((height, width, 3), np.uint8), "end"), True)
            image = load_image(data.tobytes())
        except ValueError:
            refused += 1
            assert is_refused(load_tensor, data.tobytes(), 1, box=(0, 0, 1, 1)) == is_refused(
                load_image, data.tobytes()
            )
            continue
        options = random_options(rng, *image.shape[:2])
        assert_same(load_tensor(data.tobytes(), **options), resize_to_tensor(image, **options))
        assert load_tensor(data.tobytes(), (2, 2), draft=True).shape == (3, 2, 2)
    assert 40 < refused < 390
    assert capfd.readouterr().err == ""


@pytest.mark.property
@pytest.mark.parametrize("kind", ["4:2:0", "progressive", "arithmetic", "restarts"])
def test_a_cut_is_an_error_though_the_window_lies_above_it(kind, tmp_path, capfd):
    data, path = KINDS[kind](PHOTO), tmp_path / "cut.jpg"
    for length in [0, 2, 3, *np.random.default_rng(0).integers(4, len(data) - 20, 40)]:
        path.write_bytes(data[:length])
        with pytest.raises(ValueError, match=r"cut\.jpg' is (truncated or damaged|not an image)"):
            load_tensor(path, 8, box=(0, 0, 8, 8))
    assert capfd.readouterr().err == ""


def test_missing_rows_are_never_filled_with_grey_unless_pillow_was_told_to(libjpeg, monkeypatch):
    data = DATA[: len(DATA) // 2] + b"\xff\xd9"
    for load in load_image, lambda source: load_tensor(source, 32):
        with pytest.raises(ValueError, match=r"is truncated or damaged: .*premature end"):
            load(data)
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", True)
    for cut in data, data[:-2]:
        assert_same(load_image(cut), by_pillow(cut))
        assert_same(load_tensor(cut, 32), resize_to_tensor(by_pillow(cut), 32))


def test_a_download_that_stopped_in_a_preallocated_file_is_an_error(libjpeg):
    with pytest.raises(ValueError, match="is truncated or damaged"):
        load_image(DATA[: len(DATA) // 2] + bytes(len(DATA)))
    assert_same(load_image(DATA + bytes(100)), by_pillow(DATA))


def test_a_large_arithmetic_file(backend):
    data = by_cjpeg(photo(400, 500), "-arithmetic", "-quality", "98")
    assert len(data) > 2**16
    assert_same(load_image(data), by_pillow(data))


def test_the_pixel_limit_holds_before_anything_is_allocated(backend, monkeypatch):
    start = DATA.index(b"\xff\xc0") + 5
    huge = DATA[:start] + struct.pack(">HH", 65000, 65000) + DATA[start + 4 :]
    for load in load_image, lambda source: load_tensor(source, 8):
        with pytest.raises(ValueError, match=r"is too large; raise PIL\.Image\.MAX_IMAGE_PIXELS"):
            load(huge)
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 120 * 160 - 1)
    with pytest.warns(Image.DecompressionBombWarning):
        load_tensor(DATA, 8)


def test_a_file_of_endless_scans_is_refused(libjpeg):
    data = encoded(PHOTO, progressive=True)
    first = data[data.index(b"\xff\xda") : data.index(b"\xff\xc4", data.index(b"\xff\xda"))]
    with pytest.raises(ValueError, match="over 500 scans"):
        load_image(data.replace(first, first * 600))


BIG_ENDIAN = b"MM\0*\0\0\0\x08\0\x02" + struct.pack(">HHIHH", 0x112, 3, 1, 6, 0)


@pytest.mark.filterwarnings("ignore::UserWarning:PIL")
@pytest.mark.parametrize(
    ("segment", "turned"),
    [
        (b"Exif\0\0" + BIG_ENDIAN, True),  # it promises a second entry
        (b"Exif\0\0" + BIG_ENDIAN + struct.pack(">HHII", 0x132, 2, 500, 9999), True),
        (b"Exif\0\0II*\0\x08\0\0\0\x01\0" + struct.pack("<HHII", 0x112, 4, 1, 6) + bytes(4), True),
        (b'http://ns.adobe.com/xap/1.0/\0<x tiff:Orientation="6"/>', True),
        (b"Exif\0\0Exif\0\0" + BIG_ENDIAN, True),
        (b"Exif\0\0MM*\0" + BIG_ENDIAN[4:], True),
        (b"Exif\0\0" + BIG_ENDIAN[:10] + struct.pack(">HHIHH", 0x112, 3, 2, 6, 0), True),
        (b"Exif\0\0" + BIG_ENDIAN.replace(b"\0\x06", b"\0\x01") + BIG_ENDIAN[10:], True),  # the last counts
        (b"Exif\0\0" + BIG_ENDIAN.replace(b"\0\x06", b"\0\x09"), False),
        (b"Exif\0\0" + BIG_ENDIAN[:15], False),
        (b"Exif\0\0MM\0*\xff\xff\xff\xff", False),
        (b"Exif\0\0garbage!", False),
        (b"Exif\0\0", False),
    ],
    ids=range(13),
)
def test_odd_and_broken_exif(backend, segment, turned):
    data = with_segment(DATA, 0xE1, segment)
    assert_same(load_image(data), np.rot90(by_pillow(DATA), -turned))
    assert_same(load_image(data, orient=False), by_pillow(DATA))


@pytest.mark.parametrize("orientation", [1, 3, 6, 7])
@pytest.mark.parametrize(("size", "shrink"), [(61, 1), (60, 2), (30, 4), (15, 8), (3, 8)])
def test_a_draft_shrinks_as_far_as_leaves_enough_pixels(backend, orientation, size, shrink):
    data = encoded(PHOTO, orientation=orientation)
    small = Image.open(io.BytesIO(data))
    small.draft("RGB", (160 // shrink, 120 // shrink))
    upright = by_pillow(encoded(small, "PNG", orientation))
    assert_same(load_tensor(data, size, draft=True), resize_to_tensor(upright, size))


@pytest.mark.property
@pytest.mark.parametrize("kind", ["4:2:0", "4:2:2", "sampled 1x2", "sampled 4x1", "progressive", "cmyk", "grey 2x2"])
def test_a_draft_of_any_window_is_the_same_through_pillow(libjpeg, kind, monkeypatch):
    rng, stored = np.random.default_rng(1), KINDS[kind](photo(203, 301))
    for _ in range(40):
        exif = Image.Exif()
        exif[0x0112] = int(rng.integers(1, 9))
        data = with_segment(stored, 0xE1, exif.tobytes())
        box = pick(rng, None, (*rng.integers(0, 100, 2).tolist(), *rng.integers(30, 103, 2).tolist()))
        size = rng.integers(1, 30, 2).tolist()
        monkeypatch.setattr(files, "_BAND_PIXELS", pick(rng, 100, 10**6))
        expected = reference(load_tensor, data, size, "nearest", box=box, draft=True)
        assert_same(load_tensor(data, size, "nearest", box=box, draft=True), expected)


@pytest.mark.parametrize("orientation", [1, 6])
def test_a_large_photo_is_never_whole_in_memory(libjpeg, orientation):
    data = encoded(PHOTO.resize((4000, 3000)), orientation=orientation)
    load_tensor(DATA, 8)
    pixprep.scratch_peak(reset=True)
    tracemalloc.start()
    tensor = load_tensor(data, (224, 224))
    peak = tracemalloc.get_traced_memory()[1] + pixprep.scratch_peak()
    tracemalloc.stop()
    assert peak < 4000 * 3000 * 3 / 4
    assert_same(tensor, resize_to_tensor(by_pillow(data), (224, 224)))


def test_without_libjpeg_pillow_gives_the_same_and_info_says_how_to_get_it(tmp_path):
    (tmp_path / "a.jpg").write_bytes(DATA)
    done = run_python(f"""
        import sys
        sys.modules["pixprep._jpeg"] = None
        import numpy as np, pixprep
        np.save({str(tmp_path / "a.npy")!r}, pixprep.load_tensor({str(tmp_path / "a.jpg")!r}, 50, box=(3, 5, 99, 77)))
        print(pixprep.info()["jpeg"])
    """)
    assert done.stdout.startswith("Pillow") and "libjpeg62-turbo-dev" in done.stdout and done.stderr == ""
    assert_same(np.load(tmp_path / "a.npy"), load_tensor(DATA, 50, box=(3, 5, 99, 77)))


@pytest.fixture(params=["libjpeg", "pillow"])
def decoder(request, monkeypatch):
    if request.param == "libjpeg":
        request.getfixturevalue("libjpeg")
    else:
        monkeypatch.setattr(kernels, "jpeg", None)
    return request.param


LOADERS = [
    load_image,
    lambda data: load_tensor(data, 8, box=(0, 0, 8, 8)),
    lambda data: load_tensor(data, 20, crop=10, draft=True),
    lambda data: pixprep.load_batch([data], 256, crop=224),
    lambda data: pixprep.load_mask(data, read="color", unknown=255),
    pixprep.transforms.Augment(16, scale=(0.1, 0.1), degrees=5, device=None),
    pixprep.from_config({"image_processor_type": "CLIPImageProcessor"}),
]


@pytest.mark.parametrize("kind", ["4:2:0", "4:4:4", "grey 2x2", "restarts", "own codes", "progressive", "arithmetic"])
def test_a_zeroed_stretch_is_an_error_from_every_loader(decoder, kind):
    if decoder == "pillow" and kind in ("progressive", "arithmetic"):
        pytest.skip("only libjpeg-turbo's own warnings tell of damage there")
    sound = KINDS[kind](photo(300, 400))
    for start in len(sound) // 3, len(sound) // 2:
        for load in LOADERS:
            with pytest.raises(ValueError, match="is truncated or damaged"):
                load(sound[:start] + bytes(4096) + sound[start + 4096 :])


def test_data_that_is_left_over_is_damage_unless_it_is_padding(decoder):
    scan = DATA.index(b"\xff\xda") + 14
    doubled = [DATA[:start] + DATA[start - 500 :] for start in range(scan + 1000, scan + 2000, 100)]
    assert sum(is_refused(load_tensor, data, 8, box=(0, 0, 8, 8)) for data in doubled) > 5
    restarts = KINDS["restarts"](PHOTO)
    for padding in bytes(5000), b"\xff" * 500, bytes(range(1, 9)), bytes(range(200)):
        assert_same(load_image(DATA[:-2] + padding + DATA[-2:]), by_pillow(DATA))
        assert_same(load_image(restarts.replace(b"\xff\xd2", padding + b"\xff\xd2")), by_pillow(restarts))


def test_a_webcams_frame_has_no_tables(decoder):
    frame = DATA[: DATA.index(b"\xff\xc4")] + DATA[DATA.index(b"\xff\xda") :]
    assert_same(load_tensor(frame, 20, crop=10), resize_to_tensor(by_pillow(DATA), 20, crop=10))
    assert is_refused(load_tensor, frame[:-500] + frame[-2:], 8, box=(0, 0, 8, 8))


def test_zeros_that_are_the_code_for_a_flat_area_are_sound(decoder):
    data = encoded(Image.new("RGB", (800, 800), "white"), optimize=True)
    assert bytes(1000) in data
    assert (load_image(data) == 255).all()


def test_a_file_with_a_scan_for_each_channel(decoder, tmp_path):
    (tmp_path / "scans").write_text("0;1;2;")
    data = by_cjpeg(photo(75, 101), "-scans", str(tmp_path / "scans"))
    assert_same(load_image(data), by_pillow(data))
    assert is_refused(load_image, data[:-30] + data[-2:])


def test_a_lossless_file_gives_its_pixels(decoder):
    path, (y, x) = Path(__file__).with_name("lossless.jpg"), np.indices((48, 64))
    expected = np.dstack([4 * x, 5 * y, x + y]).astype(np.uint8)
    assert_same(load_image(path), expected)
    for how in {"size": 6}, {"size": 24, "crop": 8}, {"size": 4, "box": (9, 20, 16, 16)}:
        for draft in False, True:
            assert_same(load_tensor(path, draft=draft, **how), resize_to_tensor(expected, **how))


@pytest.mark.parametrize("kind", ["4:2:0", "progressive", "png", "webp"])
def test_what_follows_the_picture_is_not_read(decoder, kind, tmp_path):
    data, path = KINDS[kind](PHOTO) if kind in KINDS else encoded(PHOTO, kind), tmp_path / "recovered"
    with path.open("wb") as file:
        file.write(data)
        file.truncate(2**31)
    load_image(data)
    tracemalloc.start()
    image = load_image(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**20
    assert_same(image, by_pillow(data))
