"""What resize, resize_to_tensor and letterbox promise, on every backend."""

import itertools

import numpy as np
import pytest
from PIL import Image

from pixprep import letterbox, resize, resize_to_tensor, to_tensor
from tests.pixprep.support import assert_same, optional, random_pixels

pytestmark = pytest.mark.usefixtures("backend")

SMOOTH = ["box", "bilinear", "hamming", "bicubic", "lanczos"]
SIZES = [(224, 224), (61, 399), (23, 17), (500, 701)]
RGB = np.zeros((4, 6, 3), np.uint8)


def noise(dtype, shape=(187, 250, 3)):
    return random_pixels(np.random.default_rng(0), shape, dtype)


def largest_difference(a, b):
    return np.abs(np.asarray(a, np.float64) - np.asarray(b)).max()


def test_one_pixel_is_the_mean():
    for antialias in False, True:
        assert resize(np.array([[1, 2], [3, 4]], np.float32), (1, 1), antialias=antialias).tolist() == [[2.5]]


def test_nearest_takes_the_pixel_under_the_centre():
    assert resize(np.arange(5)[None], (1, 3), "nearest").tolist() == [[0, 2, 4]]
    labels = np.array([[2**62 + 1, -7]])
    assert resize(labels, (2, 4), "nearest").tolist() == [[2**62 + 1] * 2 + [-7] * 2] * 2


@pytest.mark.parametrize(("interpolation", "antialias"), list(itertools.product(SMOOTH, (False, True))))
def test_a_constant_stays_constant(interpolation, antialias):
    for dtype, value in ("u1", 1), ("u1", 255), ("u2", 65535), ("f4", 1), ("f4", 0.1), ("f8", 0.1):
        for sides, size in ((10, 10), (3, 3)), ((7, 900), (31, 15)), ((300, 40), (2, 97)):
            result = resize(np.full((*sides, 4), value, dtype), size, interpolation, antialias=antialias)
            assert_same(result, np.full((*size, 4), value, dtype))


@pytest.mark.parametrize("interpolation", SMOOTH)
def test_the_same_size_is_a_copy(interpolation):
    image = np.array([[np.nan, np.inf, -0.0, 1]])
    assert resize(image, (1, 4), interpolation).tobytes() == image.tobytes()


def test_nan_spreads_no_further_than_its_taps():
    image = np.zeros((40, 40), np.float32)
    image[20, 20] = np.nan
    assert np.argwhere(np.isnan(resize(image, 10, "box"))).tolist() == [[5, 5]]


@pytest.mark.parametrize("size", SIZES)
def test_antialiasing_follows_pillow(size):
    image, grey = noise("u1"), noise("f4")[..., 0]
    assert largest_difference(resize(image, size), Image.fromarray(image).resize(size[::-1], Image.BILINEAR)) <= 1
    for name in SMOOTH:
        expected = Image.fromarray(grey).resize(size[::-1], Image.Resampling[name.upper()])
        assert largest_difference(resize(grey, size, name), expected) < 1e-6


@pytest.mark.parametrize("size", SIZES)
def test_no_antialiasing_follows_opencv(size):
    cv2 = optional("cv2")
    assert largest_difference(resize(noise("u1"), size, antialias=False), cv2.resize(noise("u1"), size[::-1])) <= 1
    flags = {"bilinear": cv2.INTER_LINEAR, "bicubic": cv2.INTER_CUBIC, "lanczos": cv2.INTER_LANCZOS4}
    if size == (23, 17):
        flags["box"] = cv2.INTER_AREA
    for name, flag in flags.items():
        expected = cv2.resize(noise("f4"), size[::-1], interpolation=flag)
        assert largest_difference(resize(noise("f4"), size, name, antialias=False), expected) < 2e-4


@pytest.mark.parametrize("sides", [(375, 500), (501, 333), (227, 1000)])
def test_the_classification_recipe_follows_torchvision(sides):
    torch, v2 = optional("torch"), optional("torchvision.transforms.v2.functional")
    image = noise("u1", (*sides, 3))
    expected = v2.center_crop(v2.resize(torch.from_numpy(image).permute(2, 0, 1), [256]), [224])
    assert largest_difference(resize_to_tensor(image, 256, crop=224) * 255, expected) < 1.001


def test_an_int_is_the_shorter_side():
    assert resize(np.zeros((375, 500)), 256).shape == (256, 341)
    assert resize(Image.new("RGB", (30, 100)), 9).shape == (30, 9, 3)


def test_a_list_may_hold_any_sizes_that_crop_alike():
    images = [noise("u1", (50, 70, 3)), noise("u1", (90, 40, 3))]
    assert_same(resize_to_tensor(images, 32, crop=30), np.stack([resize_to_tensor(one, 32, crop=30) for one in images]))
    with pytest.raises(ValueError, match=r"item 1 has shape \(90, 40, 3\)"):
        resize(images, 32)


def test_floats_out_of_range_leave_out_alone():
    out = np.zeros((3, 8, 8), np.float32)
    for function in resize_to_tensor, letterbox:
        with pytest.raises(ValueError, match="max_value"):
            function(np.full((4, 6, 3), 200.0), (8, 8), out=out)
    assert not out.any()


def test_letterbox_places_the_picture_and_restore_undoes_it():
    tensor, placement = letterbox(np.full((1571, 3775, 1), 255, np.uint8), 1280)
    assert placement[:4] == (373, 0, 533, 1280)
    assert np.flatnonzero((tensor[0] == 1).all(axis=1)).tolist() == list(range(373, 373 + 533))
    assert np.unique(tensor).tolist() == to_tensor(np.array([[114, 255]], np.uint8)).ravel().tolist()
    restored = placement.restore([[0, 373, 1280, 906, 0.5, 7], [-9, 0, 640, 1280, 0.5, 7]])
    np.testing.assert_allclose(restored, [[0, 0, 3775, 1571, 0.5, 7], [0, 0, 1887.5, 1571, 0.5, 7]])


@pytest.mark.parametrize(
    ("sides", "options", "shape", "box"),
    [
        ((720, 1280), {"stride": 32}, (384, 640), (12, 0, 360, 640)),
        ((100, 51), {"scale_up": False}, (640, 640), (270, 294, 100, 51)),
        ((5, 1280), {}, (640, 640), (319, 0, 2, 640)),
        ((1, 5000), {"size": (10, 20)}, (10, 20), (4, 0, 1, 20)),
    ],
)
def test_letterbox_geometry(sides, options, shape, box):
    tensor, placement = letterbox(np.zeros(sides, np.uint8), **options)
    assert (tensor.shape[1:], placement[:4]) == (shape, box)


@pytest.mark.parametrize("dtype", ["u1", "u2", "f4"])
@pytest.mark.parametrize("out_layout", ["chw", "hwc"])
def test_letterbox_is_resize_pad_and_to_tensor(dtype, out_layout):
    images, fill = noise(dtype, (2, 90, 50, 3)), (0, 51, 255)
    padded = np.empty((2, 45, 64, 3), dtype)
    padded[...] = np.array(fill) * {"u1": 255, "u2": 65535, "f4": 1}[dtype] / 255
    padded[:, :, 19:44] = resize(images, (45, 25), antialias=False)
    options = {"mode": "imagenet", "bgr": True, "out_layout": out_layout}
    assert_same(letterbox(images, (45, 64), fill=fill, **options)[0], to_tensor(padded, **options))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: resize(RGB, 0), ValueError, "size must be from 1"),
        (lambda: resize(RGB, (4, -1)), ValueError, "width in size must be from 1"),
        (lambda: resize(RGB, 2.5), TypeError, "whole number"),
        (lambda: resize(RGB, (1, 2, 3)), TypeError, r"\(height, width\)"),
        (lambda: resize(RGB, (10**6, 10**6)), ValueError, "GiB"),
        (lambda: resize(RGB[:0], 4), ValueError, "needs 1 to"),
        (lambda: resize(RGB, 4, "cubic"), ValueError, "interpolation must be one of"),
        (lambda: resize(RGB.astype(int), 4), TypeError, "use interpolation='nearest'"),
        (lambda: resize_to_tensor(RGB, 4, crop=5), ValueError, r"crop=5 does not fit .*\(4, 6\)"),
        (lambda: letterbox(RGB, 10**6), ValueError, "GiB"),
        (lambda: letterbox(RGB, stride=0), ValueError, "stride"),
        (lambda: letterbox(RGB, fill=300), ValueError, "fill must be"),
        (lambda: letterbox(RGB)[1].restore([1, 2]), ValueError, "x1, y1, x2, y2"),
    ],
)
def test_bad_input(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_true_is_one_whatever_its_byte():
    bits = np.asarray(Image.new("1", (2, 1), 1))
    assert to_tensor(bits).tolist() == resize_to_tensor(bits, 1, "nearest").tolist() == [[[1, 1]]]


def test_an_earlier_call_excuses_nothing():
    assert resize(RGB, (7, 7)).shape == resize(RGB, np.array([7, 7])).shape
    with pytest.raises(TypeError, match="whole number"):
        resize(RGB, (7.0, 7.0))


def test_a_box_is_cut_out_first_and_a_flip_mirrors_the_result(backend):
    image = np.arange(20, dtype=np.uint8).reshape(4, 5) * 2
    assert resize(image, (1, 2), "box", box=(2, 1, 2, 4)).tolist() == [[28, 32]]
    assert resize(image, (1, 2), "box", box=np.array([2, 1, 2, 4]), flip=True).tolist() == [[32, 28]]
    assert resize(image, 4, box=(0, 0, 2, 3)).shape == (4, 6)


@pytest.mark.parametrize(
    ("box", "error", "message"),
    [
        ((0, 3, 4, 3), ValueError, r"box=\(0, 3, 4, 3\), as \(top, left, height, width\), does not fit .* \(4, 5\)"),
        ((-1, 0, 2, 2), ValueError, "the top in box must be from 0"),
        ((0, 0, 0, 2), ValueError, "the height in box must be from 1"),
        ((0, 0, 2.5, 2), TypeError, "the height in box must be a whole number"),
        ((0, 0, 2), TypeError, r"box must be \(top, left, height, width\)"),
    ],
)
def test_a_bad_box_is_refused(box, error, message):
    with pytest.raises(error, match=message):
        resize(np.zeros((4, 5), np.uint8), 2, box=box)
