"""nms and decode_detections, on every backend."""

import numpy as np
import pytest

from benchmarks import exact, inputs
from pixprep import Placement, decode_detections, nms
from tests.pixprep.support import assert_same, guarded, optional, pick, rearranged, reference

pytestmark = pytest.mark.usefixtures("backend")

BOX = [0, 0, 10, 10]
# Two overlapping boxes of classes 0 and 1, and a weak one.
YOLOV5 = np.array([[[50, 50, 20, 20, 1, 0.75, 0], [51, 50, 20, 20, 0.5, 0, 1], [9, 9, 2, 2, 0.5, 0.5, 0]]], np.float32)


def random_boxes(rng, count):
    corners = rng.integers(-50, pick(rng, 50, 3000), (count, 2))
    sizes = rng.integers(-2, pick(rng, 30, 200), (count, 2)) * np.where(rng.random((count, 1)) < 0.02, 30, 1)
    return np.hstack([corners, corners + sizes]), rng.integers(0, pick(rng, 3, 10**6), count)


def test_ties_keep_the_lowest_index():
    assert_same(nms([BOX, BOX], [0.5, 0.5]), np.array([0]))
    assert_same(nms(np.zeros((0, 4)), []), np.zeros(0, np.int64))
    assert_same(nms([], [], class_ids=[]), np.zeros(0, np.int64))


def test_the_threshold_itself_does_not_suppress():
    boxes = [BOX, [0, 0, 10, 5]]
    assert (nms(boxes, [2, 1], 0.5).tolist(), nms(boxes, [2, 1], 0.49).tolist()) == ([0, 1], [0])


def test_classes_far_out_in_float16():
    boxes = np.array([[3500, 3500, 3800, 3800], [3510, 3510, 3810, 3810]], np.float16)
    scores = np.array([0.9, 0.8], np.float16)
    assert nms(boxes, scores, class_ids=[18, 18]).tolist() == [0]
    assert nms(boxes, scores, class_ids=[2**40, 2**40 + 1]).tolist() == [0, 1]


@pytest.mark.property
def test_random_boxes():
    for seed in range(60):
        rng = np.random.default_rng(seed)
        boxes, scores = random_boxes(rng, pick(rng, 1, 9, 300, 1500))
        boxes = boxes.astype(pick(rng, "f4", "f8"))
        if seed % 4 == 0:
            boxes.flat[rng.integers(0, boxes.size, 3)] = np.inf, np.inf, -np.inf
        options = {"iou_threshold": pick(rng, 0, 0.3, 0.45, 1), "class_ids": pick(rng, None, scores % 3)}
        given = rearranged(rng, boxes) if seed % 2 else guarded(boxes, "end")
        assert_same(nms(given, scores.astype("u4"), **options), reference(nms, boxes, scores, **options))


def test_keeps_what_torchvision_keeps():
    torch, ops = optional("torch"), optional("torchvision.ops")
    for seed in range(20):
        boxes, scores = (array.astype(np.float32) for array in random_boxes(np.random.default_rng(seed), 800))
        assert_same(
            nms(boxes, scores, 0.437), ops.nms(torch.from_numpy(boxes), torch.from_numpy(scores), 0.437).numpy()
        )


@pytest.mark.parametrize("format", ["yolov5", "yolov8"])
def test_a_whole_prediction(format):
    prediction = inputs.prediction(format)
    first, second = decode_detections(np.concatenate([prediction, prediction * 0]), format)
    np.testing.assert_allclose(first, exact.detections(prediction, format), rtol=1e-5, atol=1e-4)
    assert (first.dtype, second.shape) == (np.float32, (0, 6))


@pytest.mark.parametrize("format", ["yolov5", "yolov8"])
@pytest.mark.property
def test_random_predictions(format):
    for seed in range(30):
        rng = np.random.default_rng(seed)
        rows = rng.random((2, pick(rng, 1, 9, 2100), pick(rng, 6, 11, 26))).round(1).astype(pick(rng, "f2", "f4", "f8"))
        rows[..., 4:] *= rng.random((*rows.shape[:2], 1)) < pick(rng, 0.05, 1)  # a real head's candidates mostly fail
        rows.flat[rng.integers(0, rows.size, 5)] = np.nan
        prediction = rows if format == "yolov5" else rows.transpose(0, 2, 1).copy()
        given = rearranged(rng, prediction) if seed % 2 else guarded(prediction, "end")
        options = {
            "extra": int(rng.integers(rows.shape[2] - 5)),
            "placement": pick(rng, None, Placement(0, 1, 1, 1, 1, 1)),
        }
        expected = reference(decode_detections, prediction, format, **options)
        for pair in zip(decode_detections(given, format, **options), expected, strict=True):
            assert_same(*pair)


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ({}, [(0.75, 0), (0.5, 1)]),
        ({"agnostic": True}, [(0.75, 0)]),
        ({"agnostic": True, "classes": [1]}, [(0.5, 1)]),
        ({"classes": []}, []),
        ({"max_detections": 1}, [(0.75, 0)]),
        ({"confidence": 0.2}, [(0.75, 0), (0.5, 1), (0.25, 0)]),
    ],
)
def test_options(options, kept):
    assert [tuple(row) for row in decode_detections(YOLOV5, **options)[0][:, 4:].tolist()] == kept


def test_boxes_go_back_to_the_frame():
    placement = Placement(top=20, left=0, height=60, width=100, scale_y=0.5, scale_x=0.5)
    for given in placement, [placement]:
        assert decode_detections(YOLOV5, placement=given)[0][0].tolist() == [80, 40, 120, 80, 0.75, 0]


def test_boxes_in_the_padding_or_with_nan_are_dropped_and_suppress_nothing():
    rows = [[50, 10, 20, 20, 1, 0.9], [50, 12, 20, 20, 1, 0.5], [np.nan, 50, 9, 9, 1, 0.9], [50, 50, 9, np.nan, 1, 0.9]]
    assert decode_detections([rows], placement=Placement(20, 0, 60, 100, 1, 1))[0].tolist() == [[40, 0, 60, 2, 0.5, 0]]
    assert decode_detections([rows])[0].tolist() == [[40, 0, 60, 20, 0.9, 0]]


@pytest.mark.parametrize("format", ["yolov5", "yolov8", "end2end"])
@pytest.mark.parametrize("kind", ["array", "gradient"])
def test_a_head_whose_boxes_are_in_0_to_1(format, kind):
    placement = Placement(top=21, left=0, height=53, width=128, scale_y=0.5, scale_x=0.5)  # within 96 by 128
    boxes = [[48, 36, 80, 60], [48, 2, 80, 14]] if format == "end2end" else [[64, 48, 32, 24], [64, 8, 32, 12]]
    rest = {"yolov5": [1, 0.75], "yolov8": [0.75], "end2end": [0.75, 0]}[format]

    def decoded(divisor, **options):
        rows = np.zeros((1, 2000, 4 + len(rest)))
        rows[0, 7:9] = [[*np.divide(box, divisor), *rest] for box in boxes]
        head = rows.transpose(0, 2, 1) if format == "yolov8" else rows
        given = head if kind == "array" else optional("torch").tensor(head, requires_grad=True)
        return decode_detections(given, format, **options)[0].tolist()

    unit = (128, 96) * 2
    expected = [[96, 30, 160, 78, 0.75, 0]]
    assert decoded(unit, placement=placement, unit_boxes=True) == decoded(1, placement=placement) == expected
    assert decoded(unit, unit_boxes=True)[0] == [0.375, 0.375, 0.625, 0.625, 0.75, 0]
    with pytest.raises(ValueError, match=r"must be in pixels.*pass unit_boxes=True"):
        decoded(unit, placement=placement)
    with pytest.raises(ValueError, match="for pixels, leave it out"):
        decoded(1, placement=placement, unit_boxes=True)


def end2end(*rows, count=300):
    prediction = np.zeros((1, count, len(rows[0])))
    prediction[0, : len(rows)] = rows
    return prediction


def test_end2end_rows_are_filtered_and_not_suppressed():
    first, second = [100, 120, 200, 260, 0.9, 17, 5], [101, 120, 200, 260, 0.5, 17, 6]
    prediction = end2end(second, first, [0, 0, 9, 9, 0.3, 1, 7], [np.nan, 0, 9, 9, 0.9, 17, 8])
    assert decode_detections(prediction, "end2end", classes=[17])[0].tolist() == [first, second]
    assert decode_detections(prediction, "end2end", classes=[1])[0][:, 6].tolist() == [7]
    assert decode_detections(prediction, "end2end", max_detections=1)[0].tolist() == [first]
    restored = decode_detections(prediction, "end2end", placement=Placement(20, 0, 600, 640, 2, 2))[0]
    assert restored[:, :4].tolist() == [[50, 50, 100, 120], [50.5, 50, 100, 120]]


@pytest.mark.parametrize("label", [0, 1, 17])
@pytest.mark.parametrize("format", ["yolov5", "yolov8"])
def test_an_end2end_head_in_another_format_is_named(format, label):
    with pytest.raises(ValueError, match="pass format='end2end'"):
        decode_detections(end2end([100, 120, 200, 260, 0.9, label], [0, 0, 9, 9, 0.1, 3]), format)


@pytest.mark.parametrize("count", [252, 25200])
def test_a_one_class_yolov5_head_is_no_end2end_head(count):
    centres = np.random.default_rng(0).uniform(0, 640, (count, 2))
    prediction = np.hstack([centres, np.tile([30, 40, 0.01, 1], (count, 1))])[None]
    prediction[0, 0] = 100, 120, 200, 260, 0.9, 1
    assert decode_detections(prediction)[0].tolist() == [[0, -10, 200, 250, 0.9, 0]]


@pytest.mark.parametrize("format", ["yolov5", "yolov8"])
@pytest.mark.parametrize("extra", [32, 51])
def test_extra_columns_are_carried_along(format, extra):
    plain = inputs.prediction(format)
    rows = plain[0] if format == "yolov5" else plain[0].T
    rows = np.hstack([rows, rows[:, :1] + np.arange(extra, dtype=np.float32)])[None]
    head = rows if format == "yolov5" else rows.transpose(0, 2, 1)
    (found,) = decode_detections(head, format, extra=extra)
    assert_same(found[:, :6], decode_detections(plain, format)[0])
    np.testing.assert_allclose(found[:, 6:], (found[:, :1] + found[:, 2:3]) / 2 + np.arange(extra), atol=1e-3)
    with pytest.raises(ValueError, match="pass extra=") as error:
        decode_detections(head, format)
    assert "pass format" not in str(error.value)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: nms([[1, 2, 3]], [1]), ValueError, r"\(K, 4\), got \(1, 3\)"),
        (lambda: nms([BOX], [1, 2]), ValueError, "1 boxes, but scores"),
        (lambda: nms([BOX], [1], class_ids=[]), ValueError, "but class_ids"),
        (lambda: nms([BOX, BOX], [1, np.nan]), ValueError, r"scores\[1\] is NaN"),
        (lambda: nms([BOX, [0, np.nan, 1, 1]], [1, 2]), ValueError, r"boxes\[1\] has a NaN"),
        (lambda: nms([[99, 99, 20, 20]] * 40, range(40)), ValueError, "40 of 40 end before they begin"),
        (lambda: nms([BOX], [1], 45), ValueError, "from 0 to 1"),
        (lambda: decode_detections(np.zeros((1, 84, 8400))), ValueError, "8395 classes.*format='yolov8'"),
        (lambda: decode_detections(np.zeros((1, 25200, 85)), "yolov8"), ValueError, "format='yolov5'"),
        (lambda: decode_detections(YOLOV5 * 9), ValueError, "a score of 60.75"),
        (lambda: decode_detections(YOLOV5[0]), ValueError, r"got shape \(3, 7\)"),
        (lambda: decode_detections(YOLOV5[..., :5]), ValueError, "0 classes"),
        (lambda: decode_detections(YOLOV5, extra=2), ValueError, "0 classes beside extra=2"),
        (lambda: decode_detections(YOLOV5, "end2end"), ValueError, "a class of 0.75.*format='yolov5'"),
        (lambda: decode_detections(np.zeros((1, 84, 8400)), "end2end"), ValueError, "format='yolov8'"),
        (lambda: decode_detections(YOLOV5, "ssd"), ValueError, "format must be one of"),
        (lambda: decode_detections(YOLOV5, classes=[2]), ValueError, "from 0 to 1, got 2"),
        (lambda: decode_detections(YOLOV5, placement=[]), ValueError, "0 placements for 1 images"),
    ],
)
def test_bad_input(call, error, message):
    with pytest.raises(error, match=message):
        call()
