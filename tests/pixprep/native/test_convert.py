"""The native conversions equal the reference bit for bit, and stay inside their buffers."""

import itertools
import os

import numpy as np
import pytest

from pixprep import denormalize, normalize, to_tensor
from tests.pixprep.support import assert_same, guarded, pick, random_pixels, rearranged, reference

pytestmark = [pytest.mark.property, pytest.mark.usefixtures("native")]

FLOATS = ["float16", "float32", "float64"]


def random_case(rng, dtype, large):
    channels = pick(rng, 1, 2, 3, 3, 3, 4, 5, 9)
    height, width = (211, 433) if large else (rng.integers(1, 6), pick(rng, 1, 7, 23, 24, 33, 97, 801))
    layout = pick(rng, "hwc", "chw")
    shape = (height, width, channels) if layout == "hwc" else (channels, height, width)
    image = random_pixels(rng, pick(rng, (), (2,)) + shape, dtype)
    options = {
        "mean": rng.random(channels),
        "std": rng.random(channels) + 0.1,
        "max_value": pick(rng, None, None, 41),
        "bgr": channels in (3, 4) and rng.random() < 0.4,
        "layout": layout,
        "out_layout": pick(rng, "hwc", "chw"),
    }
    return rearranged(rng, image) if rng.random() < 0.6 else image, options


@pytest.mark.parametrize(
    ("function", "inputs", "outputs"),
    [
        (
            to_tensor,
            ["u1", "u1", "u1", "u2", "f2", "f4", "f8", "?", "i1", "i2", "i4", "u4", "i8", "u8"],
            FLOATS,
        ),
        (denormalize, FLOATS, ["uint8", "uint8", "uint16", *FLOATS]),
    ],
)
def test_random_cases(function, inputs, outputs):
    for seed in range(600):
        rng = np.random.default_rng(seed)
        image, options = random_case(rng, pick(rng, *inputs), large=seed % 40 == 0)
        options["dtype"] = pick(rng, *outputs)
        expected = reference(function, image, **options)
        out = rearranged(rng, np.zeros_like(expected), swap_bytes=False) if rng.random() < 0.3 else None
        assert_same(function(image, out=out, **options), expected)


@pytest.mark.parametrize("side", ["start", "end"])
@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_mirrored_rows_of_any_length_and_alignment(side, dtype):
    rng = np.random.default_rng(0)
    for width, offset in itertools.product((9, 17, 18, 19, 33, 34, 35, 48, 67, 97), range(32)):
        image = guarded(random_pixels(rng, (1, width, 3), "u1"), side)[:, ::-1, :: pick(rng, 1, -1)]
        out = np.zeros(3 * width + offset, dtype)[offset:].reshape(3, 1, width)
        expected = reference(to_tensor, image, "imagenet", dtype=dtype)
        assert_same(to_tensor(image, "imagenet", dtype=dtype, out=out), expected)


def test_float16_casts_match_numpy():
    halves = np.arange(65536, dtype=np.uint16).view(np.float16).reshape(256, 256)
    with np.errstate(all="ignore"):
        singles = halves.astype(np.float32)
        assert_same(normalize(halves, "unit", max_value=1, dtype="float32"), singles)
        between = (singles.ravel()[:-1] + singles.ravel()[1:])[None] / 2
        for values in singles, between, np.nextafter(between, 0), between * 1.0003, singles * 1e5:
            assert_same(normalize(values, "unit", max_value=1, dtype="float16"), values.astype(np.float16))


@pytest.mark.parametrize("side", ["start", "end"])
def test_nothing_is_touched_beyond_the_buffers(side):
    rng = np.random.default_rng(0)
    pairs = [(to_tensor, source, target) for source in ("u1", "u2", "f4", "f8") for target in FLOATS]
    pairs += [(denormalize, source, target) for source in FLOATS for target in ("uint8", "uint16")]
    for (function, source, dtype), channels, width in itertools.product(pairs, range(1, 6), (1, 5, 24, 32, 67)):
        for layout, out_layout in itertools.product(["hwc", "chw"], repeat=2):
            shape = (1, width, channels) if layout == "hwc" else (channels, 1, width)
            image = guarded(random_pixels(rng, shape, source), side)
            options = {"dtype": dtype, "layout": layout, "out_layout": out_layout}
            expected = reference(function, image, "tf", **options)
            assert_same(function(image, "tf", out=guarded(np.zeros_like(expected), side), **options), expected)


@pytest.mark.parametrize("side", ["start", "end"])
def test_rgb_within_rgba_reads_no_last_alpha(side):
    memory = guarded(np.arange(64 * 4 - 1, dtype=np.uint8), side)
    rgb = np.lib.stride_tricks.as_strided(memory, (1, 64, 3), (0, 4, 1))
    for view in rgb, rgb[:, ::-1], rgb[..., ::-1]:
        assert_same(to_tensor(view), reference(to_tensor, view))


@pytest.mark.skipif(not os.environ.get("PIXPREP_TEST_HUGE"), reason="needs 7 GB; set PIXPREP_TEST_HUGE=1")
def test_over_two_billion_items():
    image = np.zeros((27000, 27000, 3), np.uint8)
    image[0, 0], image[-1, -1] = (255, 0, 0), (0, 255, 255)
    tensor = to_tensor(image, dtype="float16")
    assert tensor[:, 0, 0].tolist() == [1, 0, 0]
    assert tensor[:, -1, -1].tolist() == [0, 1, 1]


@pytest.mark.parametrize("channels", [1, 3, 4])
def test_a_long_run_is_the_same_at_every_alignment(channels):
    image = random_pixels(np.random.default_rng(0), (1, 2101, channels), "f4")
    options = {"mean": [0.1, 0.2, 0.3, 0.4][:channels], "std": [0.5, 0.6, 0.7, 0.8][:channels]}
    expected = reference(normalize, image, **options)
    for offset in range(9):
        place = np.empty(image.size + 9, "f4")[offset : offset + image.size].reshape(image.shape)
        place[...] = image
        assert_same(normalize(place, out=place, **options), expected)
