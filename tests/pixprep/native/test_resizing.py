"""The native resizers agree with the reference, and stay inside their buffers."""

import itertools

import numpy as np
import pytest

from pixprep import letterbox, resize, resize_to_tensor, set_num_threads, to_tensor
from tests.pixprep.support import assert_close, assert_same, guarded, pick, random_pixels, rearranged, reference

pytestmark = [pytest.mark.property, pytest.mark.usefixtures("native")]

FILTERS = ["nearest", "box", "bilinear", "hamming", "bicubic", "lanczos"]


def random_case(rng):
    interpolation = pick(rng, "bilinear", *FILTERS)
    dtype = pick(rng, "u1", "u1", "u1", "u2", "f2", "f4", "f8", *(["i2", "i8", "?"] * (interpolation == "nearest")))
    channels, layout = pick(rng, 1, 2, 3, 3, 3, 4, 5), pick(rng, "hwc", "hwc", "chw")
    sides, size = ((pick(rng, 1, 2, 7, 35, 70), pick(rng, 1, 3, 16, 45, 131, 700)) for _ in "ab")
    shape = (*sides, channels) if layout == "hwc" else (channels, *sides)
    image = random_pixels(rng, pick(rng, (), (), (2,)) + shape, dtype)
    options = {"interpolation": interpolation, "antialias": pick(rng, False, True), "layout": layout}
    return rearranged(rng, image) if rng.random() < 0.4 else image, size, options


def test_random_cases():
    for seed in range(700):
        rng = np.random.default_rng(seed)
        image, size, options = random_case(rng)
        expected = reference(resize, image, size, **options)
        out = rearranged(rng, np.zeros_like(expected), swap_bytes=False) if rng.random() < 0.2 else None
        result = resize(image, size, out=out, **options)
        if options["interpolation"] == "nearest":
            assert_same(result, expected)
        elif result.dtype == np.float64:
            np.testing.assert_allclose(result, expected, rtol=0, atol=1e-11)
        else:
            assert_close(result, expected)


@pytest.mark.parametrize("channels", [1, 2, 3, 4, 5])
@pytest.mark.parametrize("size", [(1, 70), (2, 34), (19, 33), (19, 40), (35, 131)])
def test_antialiased_halving_is_the_same_in_any_memory_and_any_crop(channels, size):
    rng = np.random.default_rng(0)
    image = random_pixels(rng, (2 * size[0], 2 * size[1], channels), "u1")
    image[: size[0], : size[1] // 2] = 255
    whole = resize(image, size, layout="hwc")
    assert np.abs(whole - reference(resize, image.astype("f8"), size, layout="hwc")).max() <= 0.52
    planar = np.ascontiguousarray(image.transpose(2, 0, 1)).transpose(1, 2, 0)
    for source in guarded(image, "start"), guarded(image, "end"), np.repeat(image, 2, axis=1)[:, ::2], planar:
        out = guarded(np.zeros_like(whole), pick(rng, "start", "end"))
        assert_same(resize(source, size, layout="hwc", out=out), whole)
    for across in (1, 10, size[1] // 2 - 1):
        down = (size[0] - 1) // 3
        cropped = resize_to_tensor(image, size, crop=(size[0] - 2 * down, size[1] - 2 * across), layout="hwc")
        assert_same(cropped, to_tensor(whole[down : size[0] - down, across:-across], layout="hwc"))


@pytest.mark.parametrize("channels", [1, 2, 3, 4, 5])
@pytest.mark.parametrize("width", [3, 8, 16, 32, 33, 131])
def test_halving_is_the_rounded_mean(channels, width):
    rng = np.random.default_rng(0)
    image = random_pixels(rng, (38, 2 * width, channels), "u1")
    expected = ((image.reshape(19, 2, width, 2, channels).sum(axis=(1, 3)) + 2) // 4).astype("u1")
    options = {"antialias": False, "layout": "hwc"}
    for source in guarded(image, "start"), guarded(image, "end"), rearranged(rng, image):
        assert_close(resize(source, (19, width), **options), expected)
    if channels <= 4 and channels * width >= 32:  # Elsewhere, a tie may round either way.
        assert_same(resize(image, (19, width), **options), expected)
    whole = resize(image[::-1, :, ::-1], (19, width), **options)
    assert_close(whole, expected[::-1, :, ::-1])
    cropped = resize_to_tensor(image[::-1, :, ::-1], (19, width), crop=(17, width - 2), **options)
    assert_same(cropped, to_tensor(whole[1:-1, 1:-1], layout="hwc"))


def test_fusing_changes_no_bit():
    for seed in range(500):
        rng = np.random.default_rng(seed)
        image, size, options = random_case(rng)
        height, width = (int(rng.integers(side)) + 1 for side in size)
        top, left = round((size[0] - height) / 2), round((size[1] - width) / 2)
        window = (..., slice(top, top + height), slice(left, left + width)) + (slice(None),) * (
            options["layout"] == "hwc"
        )
        tensor = {
            "mode": "tf",
            "max_value": 255,
            "dtype": pick(rng, "f2", "f4", "f8"),
            "out_layout": pick(rng, "hwc", "chw"),
        }
        expected = to_tensor(resize(image, size, **options)[window], layout=options["layout"], **tensor)
        assert_same(resize_to_tensor(image, size, crop=(height, width), **options, **tensor), expected)


@pytest.mark.parametrize("antialias", [False, True])
def test_threads_change_nothing(antialias):
    image = random_pixels(np.random.default_rng(0), (2, 611, 801, 3), "u1")
    result = resize_to_tensor(image, 401, antialias=antialias)
    set_num_threads(1)
    assert_same(result, resize_to_tensor(image, 401, antialias=antialias))


@pytest.mark.parametrize("side", ["start", "end"])
def test_nothing_is_touched_beyond_the_buffers(side):
    rng = np.random.default_rng(0)
    cases = itertools.product(["u1", "u2", "f4", "f8"], range(1, 5), (1, 5, 11, 16, 33, 90), (1, 7, 100), (1, -1))
    for dtype, channels, width, new_width, step in cases:
        image = guarded(random_pixels(rng, (3, width, channels), dtype), side)[:, ::step]
        for interpolation, antialias in ("nearest", False), ("bilinear", False), ("bicubic", True):
            expected = reference(resize, image, (5, new_width), interpolation, antialias=antialias)
            out = guarded(np.zeros_like(expected), side)
            resize(image, (5, new_width), interpolation, antialias=antialias, out=out)
            np.testing.assert_allclose(out.astype(float), expected, atol=1 if dtype[0] == "u" else 1e-5)
        expected = reference(letterbox, image, (9, new_width))[0]
        out = guarded(np.zeros_like(expected), side)
        np.testing.assert_allclose(letterbox(image, (9, new_width), out=out)[0], expected, atol=1.01 / 255)


@pytest.mark.parametrize("interpolation", ["nearest", "bilinear"])
def test_rgb_within_rgba_reads_no_last_alpha(interpolation):
    memory = guarded(random_pixels(np.random.default_rng(0), 2 * 40 * 4 - 1, "u1"), "end")
    rgb = np.lib.stride_tricks.as_strided(memory, (2, 40, 3), (160, 4, 1))
    for view, antialias in itertools.product((rgb, rgb[..., ::-1]), (False, True)):
        expected = reference(resize, view, (3, 50), interpolation, antialias=antialias)
        assert_close(resize(view, (3, 50), interpolation, antialias=antialias), expected)


@pytest.mark.parametrize("channels", [3, 4])
@pytest.mark.parametrize("width", [21, 22, 28, 100])
def test_a_steep_float_shrink_reads_only_its_taps(channels, width):
    image = random_pixels(np.random.default_rng(0), (9, width, channels), "f4")
    for view in guarded(image, "end"), guarded(image, "start"), guarded(image, "end")[..., ::-1]:
        for size in (3, 7), (2, 1), (20, 7):
            assert_close(resize(view, size, antialias=False), reference(resize, view, size, antialias=False))


def test_an_infinity_that_no_tap_weighs_stays_out():
    image = np.full((9, 9, 3), np.inf, np.float32)
    image[1::3, 1::3] = 0.25
    assert_same(resize(image, (3, 3), antialias=False), np.full((3, 3, 3), 0.25, np.float32))


def test_enlarging_keeps_every_flat_level():
    levels = np.arange(256, dtype="u1")[:, None, None, None]
    result = resize(np.broadcast_to(levels, (256, 5, 7, 3)).copy(), (37, 41), antialias=False)
    assert_same(result, np.broadcast_to(levels, result.shape))


@pytest.mark.property
def test_a_box_and_a_flip_equal_slicing(native):
    rng = np.random.default_rng(7)
    for _ in range(150):
        sides, size = rng.integers(1, 90, (2, 2)).tolist()
        image = random_pixels(rng, (*sides, pick(rng, 1, 3, 3, 4)), pick(rng, "uint8", "uint8", "uint16", "float32"))
        image = pick(rng, image, image[..., ::-1], guarded(image, "end"))
        top, left = (int(rng.integers(side)) for side in sides)
        box = top, left, int(rng.integers(sides[0] - top)) + 1, int(rng.integers(sides[1] - left)) + 1
        how = {"interpolation": pick(rng, "nearest", "bilinear", "box"), "antialias": pick(rng, True, False)}
        expected = resize(image[top : top + box[2], left : left + box[3]], size, **how)[:, ::-1]
        out = guarded(np.zeros_like(expected), pick(rng, "start", "end"))
        assert_same(resize(image, size, box=box, flip=True, out=out, **how), expected)
        assert_same(resize_to_tensor(image, size, box=box, flip=True, **how), to_tensor(expected))
