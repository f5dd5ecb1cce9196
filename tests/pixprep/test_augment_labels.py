"""Labels follow the image. Each is drawn into it, and looked for in the result."""

import numpy as np
import pytest
from PIL import Image

import pixprep
from pixprep._inputs.sizes import Box
from pixprep._plans.augmentation import Params
from pixprep.transforms import Augment
from tests.pixprep.io.samples import encoded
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


@pytest.mark.parametrize("shape", [(3, 2, 4), (2, 4)])
@pytest.mark.parametrize(("inside", "dtype"), [(1, "uint8"), (1, "int64"), (255, "uint8"), (0.75, "float32")])
def test_a_mask_of_foreground_gains_only_background(shape, inside, dtype):
    mask, image = np.full(shape, inside, dtype), np.zeros((2, 4), np.uint8)
    shifted = Params(Box(0, 0, 2, 4), translate=(1, 0))
    for options, outside in ({}, 0), ({"mask_fill": 9}, 9):
        moved = Augment((2, 4), device=None, **options)(image, mask=mask, params=shifted).mask
        assert_same(moved, np.broadcast_to(np.array([outside, *[inside] * 3], dtype), shape))


def test_a_map_of_classes_gains_the_ignored_label_wherever_its_classes_lie():
    mask = np.zeros((40, 4), np.uint8)
    mask[0, 0], mask[39, 3] = 255, 7
    moved = Augment((2, 4), device=None)(mask, mask=mask, params=Params(Box(4, 0, 2, 4), translate=(1, 0))).mask
    assert moved[0].tolist() == [255, 0, 0, 0]


def test_torchvisions_instance_masks_stay_binary():
    tv = optional("torchvision.tv_tensors")
    _, masks = Augment(16, degrees=(15, 15))(tv.Image(drawn(0, 0, 9, 9)), tv.Mask(np.ones((2, *SIDES), np.uint8)))
    assert masks.unique().tolist() == [0, 1]


WRITTEN = {"xyxy": [80, 60, 240, 120], "xywh": [80, 60, 160, 60], "cxcywh": [160, 90, 160, 60]}


@pytest.mark.parametrize("unit", [False, True])
@pytest.mark.parametrize(
    ("columns", "expected"), [("xyxy", [0, 10, 40, 20]), ("xywh", [0, 10, 40, 10]), ("cxcywh", [20, 15, 40, 10])]
)
def test_boxes_come_back_in_their_format(columns, expected, unit):
    augment = Augment((40, 80), box_format=columns + "-unit" * unit, device=None)
    boxes = [[*np.divide(WRITTEN[columns], (320, 240) * 2 if unit else 1), 17]]
    moved = augment(drawn(0, 0, 1, 1), boxes=boxes, params=Params(Box(0, 160, 240, 160))).boxes
    np.testing.assert_allclose(moved, [[*np.divide(expected, (80, 40) * 2 if unit else 1), 17]])


@pytest.mark.parametrize(
    ("box_format", "labels", "message"),
    [
        ("xyxy", {"boxes": [[0.1, 0.2, 0.5, 1.02, 17]]}, "if they are in 0..1, pass box_format='xyxy-unit'"),
        ("cxcywh", {"boxes": [[0.9, 0.9, 1.0, 1.0]]}, "pass box_format='cxcywh-unit'"),
        ("xywh-unit", {"boxes": [WRITTEN["xywh"]]}, "for pixels, pass box_format='xywh'"),
        ("xyxy", {"boxes": [[200, 60, 30, 30]]}, "read as 'xyxy', and box_format= names another way"),
        ("xywh", {"boxes": [[9, 9, -3, 3]]}, "x1 <= x2"),
        ("xyxy", {"boxes": [[0, 0, 9, 9], [0, 0, np.inf, 9]]}, "must be finite.*box 1"),
        ("xyxy", {"boxes": [[0, np.nan, 9, 9]]}, "must be finite"),
        ("xyxy", {"boxes": [[900, 700, 1200, 800]]}, "far outside a picture 320 wide"),
        ("xyxy", {"keypoints": [[0.2, 0.7, 2], [np.nan, np.nan, 0]]}, "keypoints must be in pixels"),
        ("yolo", {}, "box_format must be one of"),
    ],
)
def test_coordinates_of_another_kind_are_refused(box_format, labels, message):
    with pytest.raises(ValueError, match=message):
        Augment(8, box_format=box_format)(drawn(0, 0, 1, 1), **labels)


def test_padding_and_a_box_of_the_first_pixel_are_not_taken_for_fractions():
    augment, whole = Augment(SIDES, device=None), Params(Box(0, 0, *SIDES))
    sample = augment(drawn(0, 0, 1, 1), boxes=np.zeros((2, 4)), keypoints=[[0.0, 0, 0], [-1, -1, 0]], params=whole)
    assert sample.boxes.shape == (0, 4)
    assert augment(drawn(0, 0, 1, 1), boxes=[[0, 0, 1, 1]], params=whole).boxes.tolist() == [[0, 0, 1, 1]]


def test_masks_and_skeletons_are_dropped_with_their_boxes():
    boxes = np.array([[0, 0, 9, 9], [200, 100, 260, 160], [0, 20, 9, 29]])
    masks, skeletons = np.stack([drawn(*box) for box in boxes]), boxes.reshape(3, 2, 2)
    labels = {"boxes": boxes, "keypoints": skeletons, "params": Params(Box(100, 200, 100, 100))}
    sample = Augment(100)(masks[0], mask=masks, **labels)
    assert np.array([7, 8, 9])[sample.kept].tolist() == [8]
    assert (sample.boxes.tolist(), sample.keypoints.tolist()) == ([[0, 0, 60, 60]], [[[0, 0], [60, 60]]])
    assert_same(np.asarray(sample.mask), masks[1:2, 100:200, 200:300])
    assert tuple(Augment(100)(masks[0], mask=masks[:2], **labels).mask.shape) == (2, 100, 100)


@pytest.mark.parametrize("format", ["JPEG", "PNG"])
@pytest.mark.parametrize("orientation", range(2, 9))
def test_labels_of_a_file_that_exif_turns(format, orientation):
    data, stored = encoded(Image.fromarray(drawn(0, 0, 96, 48)), format, orientation), drawn(0, 0, 96, 48)
    upright, options = pixprep.load_image(data)[..., 0], {"scale": (1, 1), "max_value": 1, "device": None}
    unsaid = Augment(40, **options)
    for mask, orient in (upright, True), (stored, False):
        for augment in Augment(40, orient=orient, **options), *[unsaid] * (orientation > 4):
            sample = augment(data, mask=mask)
            assert np.abs(sample.image[0] - sample.mask).mean() < 3
    for labels in {"boxes": [[0, 0, 96, 48]]}, {"keypoints": [[9, 9]]}, *[{"mask": stored}] * (orientation <= 4):
        with pytest.raises(ValueError, match="pass orient=True if they were drawn on the upright picture"):
            unsaid(data, **labels)
    assert unsaid(data, boxes=[]).boxes.shape == (0, 4)


def test_a_canvas_settles_which_way_boxes_lie():
    tv, image = optional("torchvision.tv_tensors"), Image.fromarray(drawn(0, 0, 96, 48))
    boxes, whole = tv.BoundingBoxes([[0, 0, 96, 48]], format="XYXY", canvas_size=SIDES), Params(Box(0, 0, *SIDES))
    result, moved = Augment(SIDES)(encoded(image, "PNG", 6), boxes, params=whole)
    assert moved.tolist() == [[0, 0, 96, 48]] and result[:, :48, :96].min() == 1
    with pytest.raises(ValueError, match="EXIF orientation"):
        Augment(8)(encoded(image, "PNG", 3), boxes)


@pytest.mark.parametrize("as_file", [False, True])
def test_a_scale_above_one_zooms_out_onto_fill(backend, as_file):
    white = np.full((48, 64, 3), 255, np.uint8)
    augment = Augment((48, 64), scale=(0.1, 4), ratio=(4 / 3, 4 / 3), fill=51, seed=0, device=None)
    shares = []
    for _ in range(30):
        source = encoded(Image.fromarray(white)) if as_file else white
        sample = augment(source, mask=white[..., 0] // 50, boxes=[[0, 0, 64, 48]])
        x1, y1, x2, y2 = sample.boxes[0]
        shares.append(share := (x2 - x1) * (y2 - y1) / (48 * 64))
        assert share == pytest.approx(min(48 * 64 / np.prod(sample.params.box[2:]), 1), abs=0.02)
        assert sample.image.mean() == pytest.approx(0.2 + 0.8 * share, abs=0.01)
        rows, columns = np.nonzero(sample.mask == 5)
        seen = columns.min(), rows.min(), columns.max() + 1, rows.max() + 1
        np.testing.assert_allclose(seen, sample.boxes[0], atol=0.51)
        assert_same(augment(source, params=sample.params), sample.image)
    assert min(shares) < 0.3 and max(shares) > 0.99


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
