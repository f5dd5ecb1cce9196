import sys
import types

import numpy as np
import pytest
from PIL import Image

from pixprep import denormalize, normalize, to_tensor
from pixprep._inputs.pillow import is_pil
from tests.pixprep.support import assert_same, random_pixels

pytestmark = pytest.mark.usefixtures("backend")

MODES = ["unit", "tf", "imagenet", "image_net", "torch", "caffe"]
PIXEL = np.array([[[255, 128, 0]]], np.uint8)


@pytest.fixture
def image():
    return random_pixels(np.random.default_rng(0), (9, 41, 3), np.uint8)


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("unit", [1, 128 / 255, 0]),
        ("tf", [1, 1 / 255, -1]),
        ("imagenet", [(1 - 0.485) / 0.229, (128 / 255 - 0.456) / 0.224, -0.406 / 0.225]),
        ("caffe", [-103.939, 128 - 116.779, 255 - 123.68]),
    ],
)
@pytest.mark.parametrize(("dtype", "tolerance"), [("float16", 1e-3), ("float32", 1e-6), ("float64", 1e-14)])
def test_modes(mode, expected, dtype, tolerance):
    for result in (
        to_tensor(PIXEL, mode, dtype=dtype),
        normalize(PIXEL, mode, dtype=dtype),
        to_tensor(PIXEL[..., ::-1], mode, bgr=True, dtype=dtype),
    ):
        assert result.dtype == dtype
        np.testing.assert_allclose(result.ravel(), expected, rtol=tolerance)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_black_and_white_land_exactly_on_the_ends(dtype):
    for white in [*range(1, 300), 1023, 4095, 65535]:
        ends = np.array([[0, white]], np.uint16)
        assert to_tensor(ends, max_value=white, dtype=dtype).ravel().tolist() == [0, 1]
        assert to_tensor(ends, "tf", max_value=white, dtype=dtype).ravel().tolist() == [-1, 1]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("bgr", [False, True])
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_every_level_survives_a_round_trip(mode, bgr, dtype):
    levels = (np.arange(256)[:, None] + [0, 50, 100]).astype(np.uint8).reshape(16, 16, 3)
    assert_same(denormalize(normalize(levels, mode, bgr=bgr, dtype=dtype), mode, bgr=bgr), levels)
    tensor = to_tensor(levels, mode, bgr=bgr, dtype=dtype)
    assert_same(denormalize(tensor, mode, bgr=bgr, layout="chw", out_layout="hwc"), levels)


def test_every_16_bit_level_survives_a_round_trip():
    levels = np.arange(65536, dtype=np.uint16).reshape(256, 256)
    assert_same(denormalize(normalize(levels, "tf"), "tf", dtype="uint16"), levels)


def test_denormalize_rounds_half_to_even_and_saturates():
    values = np.array([[-3, 0.5, 1.5, 254.5, 300, np.inf, -np.inf, np.nan, 1e30]], np.float32)
    as_they_are = {"mean": 0, "std": 1 / 255}
    assert denormalize(values, **as_they_are).tolist() == [[0, 0, 2, 254, 255, 255, 0, 0, 255]]
    assert denormalize(np.full((1, 1), 1.5), "unit", dtype="uint16", max_value=1023).item() == 1023
    assert denormalize(np.full((1, 1), 2.0), "tf", dtype="float32").item() == 1.5


def test_views_give_what_their_copies_give(image):
    original = image.copy()
    image.flags.writeable = False
    views = [image, image[::-1, ::-1, ::-1], image[2:7, 3:30], np.broadcast_to(image[:1, :, :1], image.shape)]
    for view in views:
        result = to_tensor(view, "imagenet")
        assert result.flags.c_contiguous
        assert_same(result, to_tensor(view.copy(), "imagenet"))
    assert_same(image, original)


def test_16_bit_input():
    values = np.array([[0, 300, 40000]])
    sources = [values.astype(">u2"), values.astype("<u2")]
    sources += [Image.frombytes(mode, (3, 1), a.tobytes()) for mode, a in zip(["I;16B", "I;16"], sources, strict=True)]
    for source in sources:
        np.testing.assert_allclose(to_tensor(source)[0], values / 65535, rtol=2e-7)


def test_a_pil_image_means_its_colours():
    assert to_tensor(Image.new("CMYK", (1, 1), (255, 0, 0, 0))).ravel().tolist() == [0, 1, 1]
    palette = Image.new("P", (1, 1), 1)
    palette.putpalette([0, 0, 0, 255, 0, 255])
    assert to_tensor(palette).ravel().tolist() == [1, 0, 1]
    assert to_tensor(Image.frombytes("1", (2, 1), b"\x40")).ravel().tolist() == [0, 1]
    assert to_tensor(Image.new("RGBA", (1, 1), (0, 255, 0, 255))).ravel().tolist() == [0, 1, 0, 1]
    assert to_tensor(Image.new("LA", (1, 1), (0, 255))).ravel().tolist() == [0, 1]
    assert to_tensor(Image.new("HSV", (1, 1), (0, 255, 255))).ravel().tolist() == [1, 0, 0]


@pytest.mark.parametrize(
    ("shape", "options", "expected"),
    [
        ((1, 5, 3), {}, (3, 1, 5)),
        ((5, 7), {}, (1, 5, 7)),
        ((5, 7), {"out_layout": "hw"}, (5, 7)),
        ((5, 7), {"out_layout": "hwc"}, (5, 7, 1)),
        ((2, 5, 7), {"layout": "hw"}, (2, 1, 5, 7)),
        ((2, 5, 7, 4), {}, (2, 4, 5, 7)),
        ((5, 7, 9), {"layout": "hwc"}, (9, 5, 7)),
        ((3, 5, 7), {"layout": "chw", "out_layout": "hwc"}, (5, 7, 3)),
        ((0, 5, 7, 3), {}, (0, 3, 5, 7)),
        ((5, 0, 3), {}, (3, 5, 0)),
    ],
)
def test_shapes(shape, options, expected):
    assert to_tensor(np.zeros(shape, np.uint8), **options).shape == expected


def test_bgra_keeps_alpha_last():
    pixel = np.array([[[1, 2, 3, 4]]], np.uint8)
    assert to_tensor(pixel, bgr=True, max_value=1).ravel().tolist() == [3, 2, 1, 4]


def test_normalize_keeps_a_float_dtype(image):
    for dtype in "float16", "float32", "float64":
        assert normalize((image / 255).astype(dtype), "tf").dtype == dtype
    assert normalize(image, "tf").dtype == np.float32


def test_a_list_becomes_a_batch(image):
    batch = to_tensor([image, Image.fromarray(image), image.astype(np.uint16) * 257], "imagenet")
    np.testing.assert_allclose(batch, np.stack([to_tensor(image, "imagenet")] * 3), atol=1e-6)


def test_out_is_filled_and_returned(image):
    out = np.empty((2, 3, 9, 41), np.float32)
    assert to_tensor([image, image], out=out) is out
    assert_same(out[1], to_tensor(image))


@pytest.mark.parametrize("layout", ["hwc", "chw"])
@pytest.mark.parametrize("mode", ["imagenet", "caffe"])
def test_in_place(image, layout, mode):
    x = to_tensor(image, out_layout=layout)
    expected = normalize(x, mode, layout=layout)
    assert_same(normalize(x, mode, layout=layout, out=x), expected)


def test_out_may_overlap_the_input_in_another_order(image):
    x = to_tensor(image, out_layout="hwc")
    expected = to_tensor(x)
    assert_same(to_tensor(x, out=x.reshape(3, 9, 41)), expected)


@pytest.mark.parametrize(("dtype", "stray"), [("f2", 255), ("f4", 255), ("f8", -2.1), ("f4", np.inf), ("i4", 256)])
@pytest.mark.parametrize("position", [0, 500, -1])
def test_out_of_range_input_is_refused_before_anything_is_written(dtype, stray, position):
    good = np.zeros((9, 41, 3), dtype)
    bad = good.copy()
    bad.flat[position] = stray
    out = np.full((2, 3, 9, 41), 7, np.float32)
    for source, target in (bad, None), (bad, out[0]), ([good, bad], out):
        with pytest.raises(ValueError, match="max_value="):
            to_tensor(source, out=target)
    assert (out == 7).all()
    assert to_tensor(bad, max_value=1).flat[0] == np.float32(bad.flat[0])


def test_overshoot_and_nan_pass_through():
    values = np.array([[-0.1, 1.2, np.nan]], np.float32)
    assert_same(to_tensor(values)[0], values)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: to_tensor("cat.jpg"), TypeError, "or TensorFlow tensor; got str"),
        (lambda: to_tensor(PIXEL.astype(complex)), TypeError, "complex128"),
        (lambda: to_tensor(np.zeros((5, 8, 8))), ValueError, r"\(5, 8, 8\).*layout="),
        (lambda: to_tensor(np.zeros(5)), ValueError, "layout="),
        (lambda: to_tensor(np.zeros((5, 5)), layout="chw"), ValueError, "needs 3 axes"),
        (lambda: to_tensor(np.zeros((5, 5, 0))), ValueError, "at least one channel"),
        (lambda: to_tensor(PIXEL, layout=["hwc"]), ValueError, "layout must be one of"),
        (lambda: to_tensor(PIXEL, out_layout="hw"), ValueError, "one channel"),
        (lambda: to_tensor(PIXEL, "keras"), ValueError, "'caffe'; got 'keras'"),
        (lambda: to_tensor(np.zeros((2, 2, 4)), "imagenet"), ValueError, "needs 3 channels.* has 4"),
        (lambda: to_tensor(np.zeros((2, 2)), mean=(0, 0, 0), std=1), ValueError, "mean has 3 values"),
        (lambda: to_tensor(PIXEL, "tf", mean=0, std=1), ValueError, "not both"),
        (lambda: to_tensor(PIXEL, mean=0.5), ValueError, "go together"),
        (lambda: to_tensor(PIXEL, mean=0, std=0), ValueError, "std must be positive"),
        (lambda: to_tensor(PIXEL, mean=np.nan, std=1), ValueError, "mean must be finite"),
        (lambda: to_tensor(PIXEL, mean="grey", std=1), TypeError, "mean must be a number"),
        (lambda: to_tensor(PIXEL, mean=123.7, std=58), ValueError, "units of 0..1"),
        (lambda: to_tensor(PIXEL, max_value=0), ValueError, "max_value must be positive"),
        (lambda: to_tensor(np.zeros((2, 2, 2)), bgr=True), ValueError, "3 or 4 channels"),
        (lambda: to_tensor(PIXEL, dtype="int8"), TypeError, "uint8; got 'int8'"),
        (lambda: to_tensor(PIXEL, "tf", dtype="uint8"), ValueError, "takes no mode"),
        (lambda: to_tensor(PIXEL, dtype="bfloat16"), TypeError, "needs a torch tensor"),
        (lambda: to_tensor(PIXEL, out=np.empty((1, 1, 3), "f4")), ValueError, r"shape \(3, 1, 1\)"),
        (lambda: to_tensor(PIXEL, out=np.empty((3, 1, 1))), TypeError, "dtype float32"),
        (lambda: to_tensor(PIXEL, out=np.broadcast_to(np.float32(0), (3, 1, 1))), ValueError, "read-only"),
        (lambda: to_tensor([]), ValueError, "empty"),
        (lambda: to_tensor([PIXEL, PIXEL[0]]), ValueError, r"item 1 has shape \(1, 3\)"),
        (lambda: to_tensor([PIXEL[None]]), ValueError, "single images"),
        (lambda: normalize(PIXEL), ValueError, "pass a mode"),
        (lambda: denormalize(PIXEL, "tf"), TypeError, "floats, got uint8"),
    ],
)
def test_bad_input_is_named(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_a_grey_pil_image_is_rgb_to_a_mode_that_needs_three_channels(backend):
    grey = Image.fromarray(np.arange(12, dtype=np.uint8).reshape(3, 4))
    rgb = grey.convert("RGB")
    assert_same(to_tensor([grey, rgb], "imagenet"), to_tensor([rgb, rgb], "imagenet"))
    assert_same(normalize(grey, mean=(0.1, 0.2, 0.3), std=1), normalize(rgb, mean=(0.1, 0.2, 0.3), std=1))
    assert to_tensor(grey, "tf").shape == (1, 3, 4)


def test_another_thread_may_be_halfway_through_importing_pillow(monkeypatch):
    monkeypatch.setitem(sys.modules, "PIL.Image", types.ModuleType("PIL.Image"))
    assert not is_pil("cat.jpg")
