"""What affine_grid, grid_sample and affine_sample promise, on every backend."""

import itertools

import numpy as np
import pytest
from PIL import Image

from benchmarks import exact, inputs
from pixprep import affine_grid, affine_sample, grid_sample
from tests.pixprep.support import assert_same, channels_last, optional, pick, random_pixels

pytestmark = pytest.mark.usefixtures("backend")

MODES = ["nearest", "bilinear", "bicubic"]
PADDINGS = ["zeros", "border", "reflection"]
ROW = np.array([[[[10, 20, 30, 40]]]], np.float32)
IDENTITY = np.eye(2, 3)


def along(*xs):
    return np.array([[(x, 0) for x in xs]], np.float32)


def test_ties_go_to_even():
    assert grid_sample(ROW, along(-1, -0.5, 0, 0.5, 1), "nearest").ravel().tolist() == [10, 10, 30, 30, 0]


@pytest.mark.parametrize("mode", MODES)
def test_wild_coordinates(mode):
    wild = along(np.inf, 3e38, -np.inf, -3e38, np.nan)
    assert grid_sample(ROW, wild, mode).ravel().tolist() == [0] * 5
    assert grid_sample(ROW, wild[..., ::-1], mode, fill=7).ravel().tolist() == [7] * 5
    assert grid_sample(ROW, wild[:, :4], mode, "border").ravel().tolist() == [40, 40, 10, 10]
    assert np.isfinite(grid_sample(ROW, wild, mode, "reflection")).all()
    assert not affine_sample(ROW, np.full((2, 3), np.nan), mode=mode).any()


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("mode", ["bilinear", "bicubic"])
@pytest.mark.parametrize("arrange", [np.asarray, channels_last])
def test_a_constant_stays_constant(dtype, mode, arrange):
    for value, angle in itertools.product((1, 0.1), (0.1, 0.785, 2)):
        image = arrange(np.full((1, 3, 41, 53), value, dtype))
        theta = np.array([[np.cos(angle), np.sin(angle), 0.01], [-np.sin(angle), np.cos(angle), 0]])
        assert_same(affine_sample(image, theta / 2, mode=mode), image)
        for padding in "border", "reflection":
            assert_same(affine_sample(image, theta * 3, mode=mode, padding_mode=padding), image)


@pytest.mark.parametrize(("mode", "padding", "align"), list(itertools.product(MODES, PADDINGS, (False, True))))
def test_identity_and_flips_are_bit_for_bit(mode, padding, align):
    image = random_pixels(np.random.default_rng(0), (2, 3, 37, 49), "f4")
    image[0, 0, 3, 3:7] = np.nan, np.inf, -0.0, 1e-42
    result = affine_sample(image, [IDENTITY, -IDENTITY], None, mode, padding, align)
    assert result.tobytes() == np.stack([image[0], image[1, :, ::-1, ::-1]]).tobytes()


@pytest.mark.parametrize(("mode", "padding", "align"), list(itertools.product(MODES, PADDINGS, (False, True))))
def test_agrees_with_torch(mode, padding, align):
    torch = optional("torch")
    functional, rng = torch.nn.functional, np.random.default_rng(0)
    for sides, size in ((23, 31), (19, 40)), ((1, 2), (5, 1)), ((2, 1), (1, 9)):
        image, theta = rng.random((2, 3, *sides)), rng.normal(0, 1.5, (2, 2, 3))
        if align and 1 in size:
            size = (4, 6)  # torch warns of a unit-size grid
        grid = functional.affine_grid(torch.from_numpy(theta), [2, 3, *size], align)
        expected = functional.grid_sample(torch.from_numpy(image), grid, mode, padding, align).numpy()
        np.testing.assert_allclose(affine_grid(theta, (2, 3, *size), align), grid, atol=1e-14)
        np.testing.assert_allclose(grid_sample(image, grid.numpy(), mode, padding, align), expected, atol=1e-12)
        np.testing.assert_allclose(affine_sample(image, theta, size, mode, padding, align), expected, atol=1e-12)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(("dtype", "tolerance"), [("uint8", 0.54), ("float32", 1e-4), ("float64", 1e-12)])
def test_agrees_with_the_definition(mode, dtype, tolerance):
    image, theta = random_pixels(np.random.default_rng(0), (1, 3, 60, 70), dtype), inputs.warp_matrix("turn")
    expected = exact.sampled(image, exact.affine_grid(theta, 60, 70), mode)
    assert exact.largest_error(affine_sample(image, theta, mode=mode), expected) < tolerance


@pytest.mark.parametrize("dtype", ["u1", "i2", ">i4", "i8"])
def test_labels_stay_labels(dtype):
    labels = np.array([3, 100, np.iinfo(dtype).max - 1], dtype)
    mask = labels[np.random.default_rng(0).integers(0, 3, (1, 1, 30, 30))]
    result = affine_sample(mask, inputs.warp_matrix("turn") * 2, mode="nearest", fill=255)
    assert set(result.ravel().tolist()) == {*labels.tolist(), 255}


def test_memory_order_is_kept():
    image = np.zeros((2, 3, 4, 5), np.float32)
    assert affine_sample(image, IDENTITY).flags.c_contiguous
    assert affine_sample(channels_last(image), IDENTITY).transpose(0, 2, 3, 1).flags.c_contiguous


def test_out_may_be_the_input():
    image = ROW.copy()
    assert affine_sample(image, -IDENTITY, out=image) is image
    assert_same(image, ROW[..., ::-1])


def test_a_pil_image_is_a_batch_of_one():
    assert affine_sample(Image.new("RGB", (2, 1), (1, 2, 3)), IDENTITY).tolist() == [[[[1, 1]], [[2, 2]], [[3, 3]]]]


def test_nothing_to_do():
    assert affine_sample(ROW[:0], IDENTITY).shape == (0, 1, 1, 4)
    assert grid_sample(ROW, np.zeros((1, 0, 3, 2))).shape == (1, 1, 0, 3)
    assert affine_grid(np.zeros((0, 2, 3)), (2, 2)).shape == (0, 2, 2, 2)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: grid_sample(ROW[0], along(0)), ValueError, r"\(N, C, H, W\), got \(1, 1, 4\)"),
        (lambda: grid_sample(ROW[..., :0], along(0)), ValueError, "no pixels"),
        (lambda: grid_sample(ROW, np.zeros((1, 2, 2, 3))), ValueError, r"grid must have shape .*\(1, 2, 2, 3\)"),
        (lambda: grid_sample(ROW, np.zeros((2, 2, 2, 2))), ValueError, "batch of 2, but there are 1"),
        (lambda: grid_sample(ROW, along(0), "linear"), ValueError, "mode must be one of 'nearest'"),
        (lambda: grid_sample(ROW, along(0), padding_mode="wrap"), ValueError, "padding_mode must be"),
        (lambda: grid_sample(ROW.astype("i8"), along(0)), TypeError, "got int64; use mode='nearest'"),
        (lambda: grid_sample(ROW.astype("u1"), along(0), fill=-1), ValueError, "from 0 to 255"),
        (lambda: grid_sample(ROW.astype("u1"), along(0), fill=0.5), ValueError, "whole number"),
        (lambda: grid_sample(ROW, along(0), fill="white"), TypeError, "fill must be a number"),
        (lambda: grid_sample(ROW, along(0), out=ROW), ValueError, "out must have shape"),
        (lambda: affine_sample(ROW, np.eye(3)), ValueError, r"theta must have shape .*\(3, 3\)"),
        (lambda: affine_sample(ROW, [[1, 0, 0], [0, 1]]), ValueError, "ragged"),
        (lambda: affine_sample(ROW, IDENTITY, (0, 4)), ValueError, "height in size must be from 1"),
        (lambda: affine_sample(ROW, IDENTITY, (1, 3, 4, 4)), ValueError, "input's N and C"),
        (lambda: affine_sample(ROW, IDENTITY, (10**7, 10**7)), ValueError, "GiB"),
        (lambda: affine_grid(IDENTITY, 5), TypeError, "size must be"),
    ],
)
def test_bad_input(call, error, message):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.parametrize(("mode", "flag"), [("bilinear", "INTER_LINEAR"), ("bicubic", "INTER_CUBIC")])
def test_a_matrix_in_pixels_is_opencvs(mode, flag):
    cv2 = optional("cv2")
    rows, columns = np.mgrid[:60, :80]
    image = np.dstack([rows * 4, columns * 3, rows + columns]).astype(np.uint8)
    matrix = cv2.getRotationMatrix2D((30, 20), 25, 1.3)
    theirs = cv2.warpAffine(image, matrix, (90, 70), flags=getattr(cv2, flag), borderValue=(1, 20, 200))
    ours = affine_sample(image, matrix, (70, 90), mode, layout="hwc", pixels=True, fill=(1, 20, 200))
    difference = np.abs(ours.astype(int) - theirs)  # OpenCV may round positions to 1/32 of a pixel
    assert (difference.max() <= 8, np.quantile(difference, 0.98) <= 1) == (True, True)


@pytest.mark.property
def test_a_fill_for_each_channel_is_that_channels_own():
    for seed in range(40):
        rng = np.random.default_rng(seed)
        image = random_pixels(rng, (2, pick(rng, 2, 3, 5), 9, 40), pick(rng, "u1", "u2", "f2", "f4", "f8"))
        fill, theta = rng.integers(0, 2, image.shape[1]), np.eye(2, 3) * 2 + rng.normal(0, 0.3, (2, 3))
        mode = pick(rng, "nearest", "bilinear", "bicubic")
        given = channels_last(image) if seed % 2 else image
        for channel, result in enumerate(affine_sample(given, theta, mode=mode, fill=fill).swapaxes(0, 1)):
            assert_same(result, affine_sample(given, theta, mode=mode, fill=fill[channel])[:, channel])


def test_layouts():
    image = random_pixels(np.random.default_rng(0), (2, 6, 7, 3), "u1")
    flip = [[-1, 0, 0], [0, 1, 0]]
    assert_same(affine_sample(image, flip, layout="hwc"), image[:, :, ::-1])
    out = np.zeros((6, 7, 3), np.uint8)
    assert grid_sample(image[0], affine_grid(flip, (6, 7)), "nearest", layout="hwc", out=out) is out
    assert_same(out, image[0, :, ::-1])
    with pytest.raises(ValueError, match=r"have 375 channels.*layout='hwc'"):
        affine_sample(np.zeros((1, 375, 500, 3), np.uint8), flip)
    assert_same(affine_sample(image, flip, layout="chw"), image[..., ::-1])


def test_bad_fills_and_matrices():
    with pytest.raises(ValueError, match="one for each of 3 channels; got 2"):
        affine_sample(np.zeros((1, 3, 2, 2)), np.eye(2, 3), fill=(1, 2))
    with pytest.raises(ValueError, match="must have an inverse"):
        affine_sample(np.zeros((1, 3, 2, 2)), np.ones((2, 3)), pixels=True)
