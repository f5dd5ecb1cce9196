"""Labels follow the image. Each is drawn into it, and looked for in the result."""

import numpy as np
import pytest
from PIL import Image

from pixprep._inputs.sizes import Box
from pixprep._plans.augmentation import Params
from pixprep.transforms import Augment
from tests.pixprep.support import assert_same, optional

GEOMETRIES = [{}, {"degrees": 180, "translate": 0.2, "shear": (-15, 15, -15, 15)}]
SIDES = 240, 320


def drawn(x1, y1, x2, y2):
    image = np.zeros(SIDES, np.uint8)
    image[y1:y2, x1:x2] = 255
    return image


@pytest.mark.parametrize("options", GEOMETRIES, ids=["upright", "warped"])
def test_a_box_is_the_bounds_of_what_is_seen(options):
    """The image is drawn 8 times as finely as the box is moved, since a sharp corner covers little of any pixel."""
    rng, dropped = np.random.default_rng(0), 0
    augment, finely = (
        Augment((48, 64), seed=0, device=None, **options),
        Augment((384, 512), interpolation="nearest", device=None),
    )
    for _ in range(60):
        box = [*(corner := rng.integers(0, 200, 2)), *(corner + rng.integers(20, 41, 2) * (3, 1))]
        sample = augment(drawn(*box), boxes=[[*box, 17]])
        params = sample.params._replace(translate=tuple(8 * shift for shift in sample.params.translate))
        rows, columns = np.nonzero(finely(drawn(*box), params=params)[0])
        if not len(sample.kept):
            assert (len(rows), sample.boxes.shape) == (0, (0, 5))
            dropped += 1
        elif len(rows) > 200:
            seen = np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]) / 8
            np.testing.assert_allclose(sample.boxes[0], [*seen, 17], atol=0.5)
    assert 3 < dropped < 40


@pytest.mark.parametrize("options", GEOMETRIES, ids=["upright", "warped"])
def test_a_keypoint_stays_at_the_centre_of_its_dot(backend, options):
    rng, augment, found = np.random.default_rng(0), Augment(64, seed=1, device=None, **options), 0
    for _ in range(30):
        x, y = rng.integers(60, 180, 2)
        sample = augment(drawn(x - 6, y - 6, x + 6, y + 6), keypoints=[[x, y, 2]])
        (top, left, height, width), (*point, visibility) = sample.params.box, sample.keypoints[0]
        inside = min(x - left, left + width - x, y - top, top + height - y)
        assert visibility == 2 * (inside >= 0 and 0 <= min(point) <= max(point) <= 64)
        if inside > 12 and 10 < min(point) <= max(point) < 54:
            centre = [np.average(axis + 0.5, weights=sample.image[0]) for axis in np.indices((64, 64))[::-1]]
            np.testing.assert_allclose(point, centre, atol=0.1)
            found += 1
    assert found > 5


@pytest.mark.parametrize("options", GEOMETRIES, ids=["upright", "warped"])
@pytest.mark.parametrize("dtype", ["uint8", "int64"])
def test_a_mask_has_the_label_under_each_pixel(backend, options, dtype):
    labels = np.random.default_rng(0).integers(0, 21, (24, 32)).repeat(10, 0).repeat(10, 1).astype(dtype)
    augment = Augment((50, 70), interpolation="nearest", fill=255, max_value=1, seed=2, device=None, **options)
    for _ in range(10):
        sample = augment(labels.astype(np.uint8), mask=labels)
        assert sample.mask.dtype == dtype
        assert (sample.mask != sample.image[0]).mean() < 0.002  # ties


def test_instance_masks_and_palette_masks():
    augment, image = Augment((2, 4), device=None), np.zeros((2, 4), np.uint8)
    shifted = Params(Box(0, 0, 2, 4), translate=(1, 0))
    masks = np.ones((3, 2, 4), bool)
    assert_same(
        augment(image, mask=masks, params=shifted).mask, np.broadcast_to([False, True, True, True], masks.shape)
    )
    assert augment(image, mask=masks[:0], params=shifted).mask.shape == (0, 2, 4)
    palette = Image.fromarray(image + 5).convert("P")
    assert augment(image, mask=palette, params=shifted).mask[0].tolist() == [255, 5, 5, 5]


def test_an_unmarked_label_is_neither_taken_for_the_image_nor_left_behind(tmp_path):
    path, mask, augment = str(tmp_path / "a.png"), drawn(0, 0, 9, 9), Augment(8, device=None)
    Image.fromarray(mask).save(path)
    for sample in (path, mask), {"image": path, "mask": mask}, [path, path], (Image.open(path), mask):
        with pytest.raises(TypeError, match="Pass labels as mask="):
            augment(sample)
    for image in path, np.dstack([mask] * 3):
        result = augment({"id": "x12", "image": image})
        assert (result["id"], result["image"].shape) == ("x12", (3, 8, 8))
    assert augment(mask, {"file": path})[1] == {"file": path}


def test_max_value_does_not_darken_a_16_bit_file(tmp_path):
    Image.new("I;16", (9, 9), 65535).save(tmp_path / "a.png")
    assert Augment(4, device=None)(tmp_path / "a.png").min() == 1
    with pytest.raises(ValueError, match=r"a\.png' has 16 bits"):
        Augment(4, max_value=65535)(tmp_path / "a.png")


@pytest.mark.parametrize("format", ["XYXY", "XYWH", "CXCYWH"])
def test_torchvisions_samples_in_compose(format):
    torch, v2, tv = map(optional, ["torch", "torchvision.transforms.v2", "torchvision.tv_tensors"])
    corners = torch.tensor([[100.0, 80, 220, 160], [0, 0, 2, 2]])
    boxes = v2.ConvertBoundingBoxFormat(format)(tv.BoundingBoxes(corners, format="XYXY", canvas_size=SIDES))
    image, points = tv.Image(drawn(100, 80, 220, 160)), tv.KeyPoints([[160, 120]], canvas_size=SIDES)
    target = {"boxes": boxes, "labels": torch.tensor([3, 4]), "masks": tv.Mask(image.repeat(2, 1, 1)), "name": "a"}
    one, other = (Augment(64, scale=(0.5, 0.6), degrees=20, seed=0) for _ in range(2))

    result, moved = v2.Compose([one, v2.SanitizeBoundingBoxes()])(image, target)
    sample = other(image, mask=target["masks"], boxes=boxes, keypoints=points)
    assert torch.equal(result, sample.image)
    assert (moved["labels"].tolist(), moved["name"], sample.kept.tolist()) == ([3], "a", [0])
    assert torch.equal(moved["boxes"], sample.boxes) and torch.equal(moved["masks"], sample.mask[:1])
    assert (type(sample.mask), type(sample.keypoints)) == (tv.Mask, tv.KeyPoints)
    assert (sample.boxes.format.name, sample.boxes.canvas_size, sample.keypoints.canvas_size) == (
        format,
        (64, 64),
        (64, 64),
    )
    plain = Augment(64)(image, boxes=corners, params=sample.params).boxes
    torch.testing.assert_close(v2.ConvertBoundingBoxFormat("XYXY")(sample.boxes).data, plain)
    with pytest.raises(ValueError, match="for a canvas of"):
        one(image[:, :100], boxes=boxes)
