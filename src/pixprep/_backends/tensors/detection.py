"""Scoring and filtering stay on the tensor's device. Suppression is sequential, and runs in the native core."""

from typing import Any

import numpy as np

from pixprep._backends.arrays import detection as on_arrays
from pixprep._backends.tensors.ops import Ops, Size, Tensor
from pixprep._inputs.arrays import Array, coordinate_type
from pixprep._plans.detection import PlacementFields, Selection, check_boxes, check_restorable, placements


def nms(ops: Ops, boxes: Any, scores: Any, threshold: float, class_ids: Any = None) -> Tensor:
    given = [ops.tensor(boxes, "boxes"), ops.tensor(scores, "scores")]
    given += [] if class_ids is None else [ops.tensor(class_ids, "class_ids")]
    shapes = [ops.shape(x) for x in given]
    if not any(None in shape for shape in shapes):
        check_boxes(*shapes)

    def suppress(boxes: Array, scores: Array, class_ids: Array | None = None) -> Array:
        return on_arrays.nms(boxes, scores, threshold, class_ids)

    return ops.on_host(suppress, *given)


def decode_detections(ops: Ops, prediction: Any, selection: Selection, placement: Any) -> Any:
    xp, batch = ops.xp, ops.tensor(prediction, "prediction")
    format, wanted = selection.format, selection.wanted_classes(ops.shape(batch))
    placement_of = placements(placement, ops.shape(batch)[0])
    real = coordinate_type(ops.dtype(batch))

    def decode(values: Tensor, index: Size) -> Tensor:
        rows = ops.cast(values if format == "yolov5" else ops.permute(values, (1, 0)), real)
        scores = ops.clip(rows[:, 5:] * rows[:, 4:5] if format == "yolov5" else rows[:, 4:], 0, np.inf)
        best = ops.max(scores, 1)
        bound = xp.minimum(best, rows[:, 4]) if format == "yolov5" else best
        passing = ops.on_host(np.flatnonzero, bound > selection.confidence)
        rows, scores, best = (ops.take(x, passing, 0) for x in (rows, scores, best))
        corners = [rows[:, axis] + side * rows[:, 2 + axis] / 2 for side in (-1, 1) for axis in (0, 1)]
        found = xp.stack([*corners, best, ops.cast(xp.argmax(scores, 1), real)], 1)
        found = ops.take(found, ops.on_host(lambda rows: on_arrays.select(rows, selection, wanted), found), 0)
        place = placement_of(index)
        return found if place is None else restore(ops, place, found)

    return ops.each_image(decode, batch, real)


def restore(ops: Ops, placement: PlacementFields, boxes: Any) -> Tensor:
    boxes = ops.tensor(boxes, "boxes")
    check_restorable(placement, ops.shape(boxes))
    boxes = ops.cast(boxes, coordinate_type(ops.dtype(boxes)))
    top, left, height, width, scale_y, scale_x = (ops.cast(value, boxes.dtype) for value in placement)
    columns = [boxes[..., i] for i in range(boxes.shape[-1])]
    for i, (offset, side, scale) in enumerate([(left, width, scale_x), (top, height, scale_y)] * 2):
        columns[i] = ops.clip((columns[i] - offset) / scale, 0, ops.xp.round(side / scale))
    return ops.xp.stack(columns, -1)
