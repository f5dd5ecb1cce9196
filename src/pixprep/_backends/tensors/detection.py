"""Scoring and filtering stay on the tensor's device. Suppression is sequential, and runs in the native core."""

from typing import Any

import numpy as np

from pixprep._backends.arrays import detection as on_arrays
from pixprep._backends.tensors.ops import Ops, Size, Tensor
from pixprep._backends.tensors.placements import move
from pixprep._inputs.arguments import fraction
from pixprep._inputs.arrays import Array, coordinate_type
from pixprep._plans.detection import Head, Selection, check_boxes, head_of
from pixprep._plans.placements import BOXES_TO_FRAME, input_sides, overlapping, picture_corners, placements


def nms(ops: Ops, boxes: Any, scores: Any, iou_threshold: float, *, class_ids: Any) -> Tensor:
    threshold = fraction(iou_threshold, "iou_threshold")
    given = [ops.tensor(boxes, "boxes"), ops.tensor(scores, "scores")]
    given += [] if class_ids is None else [ops.tensor(class_ids, "class_ids")]
    shapes = [ops.shape(x) for x in given]
    if not any(None in shape for shape in shapes):
        check_boxes(*shapes)

    def suppress(boxes: Array, scores: Array, class_ids: Array | None = None) -> Array:
        return on_arrays.nms(boxes, scores, threshold, class_ids)

    return ops.on_host(suppress, *given)


def decode_detections(ops: Ops, prediction: Any, format: str, *, placement: Any, **settings: Any) -> Any:
    batch, selection = ops.tensor(prediction, "prediction"), Selection.of(format, **settings)
    head = head_of(selection.format, ops.shape(batch), selection.extra)
    wanted, placement_of = selection.wanted_classes(head), placements(placement, ops.shape(batch)[0])
    real = coordinate_type(ops.dtype(batch))

    def select(found: Array, inside: Array, given: Array, sides: Array | None = None) -> Array:
        selection.check_units(given, None if sides is None else (int(sides[0]), int(sides[1])))
        candidates = np.flatnonzero(inside)
        return candidates[on_arrays.select(found[candidates], selection, head, wanted)]

    def decode(values: Tensor, index: Size) -> Tensor:
        found, place = _candidates(ops, ops.cast(values, real), head, selection.confidence), placement_of(index)
        given, sides = found[:, :4], [ops.cast(side, real) for side in input_sides(place)] if place else []
        if sides and selection.unit_boxes:
            found = ops.xp.concat([given * ops.xp.stack(sides[::-1] * 2), found[:, 4:]], 1)
        inside = overlapping(found, [ops.cast(side, real) for side in picture_corners(place)])
        found = ops.take(found, ops.on_host(select, found, inside, given, *([ops.xp.stack(sides)] if sides else [])), 0)
        return found if place is None else move(ops, place, found, BOXES_TO_FRAME)

    return ops.each_image(decode, batch, real, 6 + head.extra)


def _candidates(ops: Ops, values: Tensor, head: Head, confidence: float) -> Tensor:
    rows = ops.permute(values, (1, 0)) if head.format == "yolov8" else values
    if head.format == "end2end":
        return ops.take(rows, ops.on_host(np.flatnonzero, rows[:, 4] > confidence), 0)

    def indices(passes: Array, suspect: Array | None = None) -> Array:
        if suspect is not None:
            head.check_not_end2end(suspect, confidence)
        return np.flatnonzero(passes)

    xp, end = ops.xp, rows.shape[1] - head.extra
    scores = ops.clip(rows[:, 5:end] * rows[:, 4:5] if head.format == "yolov5" else rows[:, 4:end], 0, np.inf)
    best = ops.max(scores, 1)
    bound = xp.minimum(best, rows[:, 4]) if head.format == "yolov5" else best
    passing = ops.on_host(indices, bound > confidence, *[values] * head.may_be_end2end)
    rows, scores, best = (ops.take(x, passing, 0) for x in (rows, scores, best))
    corners = [rows[:, axis] + side * rows[:, 2 + axis] / 2 for side in (-1, 1) for axis in (0, 1)]
    return xp.concat([xp.stack([*corners, best, ops.cast(xp.argmax(scores, 1), rows.dtype)], 1), rows[:, end:]], 1)
