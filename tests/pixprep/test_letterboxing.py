"""Letterbox's options, and the ways between its picture and the frame."""

import numpy as np
import pytest
from PIL import Image

from pixprep import Placement, letterbox, resize
from tests.pixprep.support import assert_same, random_pixels

pytestmark = pytest.mark.usefixtures("backend")

HALVED = Placement(top=140, left=0, height=360, width=640, scale_y=0.5, scale_x=0.5)
FRAME = random_pixels(np.random.default_rng(0), (45, 80, 3), "u1")


@pytest.mark.parametrize("interpolation", ["nearest", "box", "bilinear", "bicubic", "lanczos"])
@pytest.mark.parametrize("out_layout", ["chw", "hwc"])
def test_bytes_are_the_resized_frame_in_padding(interpolation, out_layout):
    expected = np.full((64, 64, 3), (3, 2, 1), np.uint8)
    expected[14:50] = resize(FRAME, (36, 64), interpolation, antialias=False)[..., ::-1]
    tensor, _ = letterbox(
        FRAME, 64, interpolation=interpolation, fill=(1, 2, 3), bgr=True, dtype="uint8", out_layout=out_layout
    )
    assert_same(tensor.transpose(1, 2, 0) if out_layout == "chw" else tensor, expected)


@pytest.mark.parametrize(
    "image", [np.uint16([[0, 257 * 7, 65535]]), np.float32([[0, 7 / 255, 1]]), np.float64([[0, 7 / 255, 1]])]
)
def test_bytes_from_other_dtypes(image):
    assert letterbox(image, (1, 3), dtype="uint8")[0].tolist() == [[[0, 7, 255]]]


def test_a_list_of_mixed_sizes_has_a_placement_each():
    images = [FRAME, FRAME[:, :30], FRAME]
    batch, placements = letterbox(images, 64)
    for image, tensor, placement in zip(images, batch, placements, strict=True):
        assert_same(tensor, letterbox(image, 64)[0])
        assert placement == letterbox(image, 64)[1]
    assert letterbox([FRAME, FRAME], 64)[1] == placements[0]


def test_a_list_with_a_stride_is_padded_to_its_largest():
    batch, placements = letterbox([FRAME, FRAME[:10]], 64, stride=16)
    assert (batch.shape, [placement[:4] for placement in placements]) == (
        (2, 3, 48, 64),
        [(6, 0, 36, 64), (20, 0, 8, 64)],
    )


def test_points_are_not_clipped_and_apply_undoes_restore():
    assert HALVED.restore_points([[[10, 100, 0.5]]]).tolist() == [[[20, -80, 0.5]]]
    assert HALVED.restore_points([]).shape == (0, 2)
    boxes = np.float32([[10, 20, 300, 400, 7]])
    assert HALVED.apply(boxes).tolist() == [[5, 150, 150, 340, 7]]
    assert_same(HALVED.restore(HALVED.apply(boxes)), boxes)


@pytest.mark.parametrize("sides", [(45, 80), (101, 37), (16, 32), (7, 9)])
def test_a_mask_of_labels_is_cut_and_resized(sides):
    _, placement = letterbox(np.zeros(sides, np.uint8), 64)
    top, left, height, width = placement[:4]
    masks = np.random.default_rng(0).integers(0, 9, (2, 3, 64, 64))
    expected = resize(masks[..., top : top + height, left : left + width], sides, "nearest", layout="chw")
    assert_same(placement.restore_mask(masks), expected)
    assert_same(placement.restore_mask(masks[0, 0] > 4), expected[0, 0] > 4)
    assert_same(
        placement.restore_mask(Image.fromarray(masks[0, 0].astype("u1")).convert("P")), expected[0, 0].astype("u1")
    )
    assert placement.restore_mask(masks[0, :0]).shape == (0, *sides)


@pytest.mark.parametrize("factor", [1, 4])
def test_a_smaller_mask_lands_where_points_do(factor):
    _, placement = letterbox(np.zeros((150, 310), np.uint8), 128)
    centres = (np.mgrid[: 128 // factor, : 128 // factor][::-1] + 0.5) * factor  # each pixel holds its own x and y
    restored = placement.restore_points(placement.restore_mask(centres).transpose(1, 2, 0))
    expected = np.mgrid[:150, :310][::-1].transpose(1, 2, 0) + 0.5
    np.testing.assert_allclose(restored[6:-6, 6:-6], expected[6:-6, 6:-6], atol=1e-6)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: letterbox(FRAME, dtype="uint8", mode="imagenet"), "takes no mode"),
        (lambda: letterbox(FRAME, interpolation="area"), "interpolation must be one of"),
        (lambda: HALVED.restore_mask(np.zeros((360, 640))), r"about 640 by 640.*got shape \(360, 640\)"),
        (lambda: HALVED.restore_mask(np.zeros(640)), r"mask must be \(H, W\)"),
        (lambda: HALVED.restore([[0.1, 0.3, 0.5, 0.6, 0.9, 17]]), "boxes must be in pixels.* 640 wide and 640 high"),
        (lambda: HALVED.apply([0.1, 0.3, 0.5, 0.6]), "boxes must be in pixels.* 1280 wide and 720 high"),
        (lambda: HALVED.restore_points([[0.1, 0.3, 2]]), "points must be in pixels"),
        (lambda: HALVED.apply([[300, 200, 40, 50]]), "convert them to corners"),
        (lambda: HALVED.restore_points([[1]]), "points must have x, y"),
        (lambda: Placement(*np.ones((6, 2))).apply([0, 0, 1, 1]), "a batch of them"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()
