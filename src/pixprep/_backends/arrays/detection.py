"""From a detector's raw output to boxes in the frame."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pixprep._backends import kernels
from pixprep._backends.arrays.placements import moved
from pixprep._inputs.arrays import Array, as_numbers, coordinate_type
from pixprep._plans.coordinates import check_mostly_corners
from pixprep._plans.detection import Head, Selection, check_boxes, head_of
from pixprep._plans.placements import (
    BOXES_TO_FRAME,
    PlacementFields,
    input_sides,
    overlapping,
    picture_corners,
    placements,
)


def nms(boxes: ArrayLike, scores: ArrayLike, threshold: float, class_ids: ArrayLike | None = None) -> Array:
    corners, ranks = as_numbers(boxes, "boxes"), as_numbers(scores, "scores")
    if corners.shape == (0,):
        corners = corners.reshape(0, 4)
    ids = None if class_ids is None else as_numbers(class_ids, "class_ids")
    check_boxes(corners.shape, ranks.shape, None if ids is None else ids.shape)
    if ids is not None and ids.size and (ids.dtype.char == "d" or max(-float(ids.min()), float(ids.max())) > 2**24):
        ids = np.unique(ids, return_inverse=True)[1]  # so that a float32 tells them apart
    corners = corners.astype(coordinate_type(corners.dtype), copy=False)
    if len(corners) > 1:
        check_mostly_corners(corners)
    if corners.size and math.isnan(corners.item(corners.argmin())):
        raise ValueError(f"boxes[{np.isnan(corners).any(1).argmax()}] has a NaN")
    return _suppress(corners, _best_first(ranks), ids, threshold, len(corners))


def decode_detections(prediction: ArrayLike, selection: Selection, placement: Any) -> list[Array]:
    batch = as_numbers(prediction, "prediction")
    head = head_of(selection.format, batch.shape, selection.extra)
    wanted = selection.wanted_classes(head)
    results, placement_of = [], placements(placement, len(batch))
    for index, values in enumerate(batch):
        place = placement_of(index)
        found = _candidates(values, head, selection, place)
        found = found.take(select(found, selection, head, wanted), axis=0)
        results.append(found if place is None else moved(place, found, BOXES_TO_FRAME))
    return results


def select(found: Array, selection: Selection, head: Head, wanted: Array | None) -> Array:
    """Which of the (K, 6 + extra) candidates to keep, best first."""
    scores, ids = found[:, 4], found[:, 5]
    order = _best_first(scores)
    if len(order):
        head.check_best_score(scores[order[0]])
    if head.format == "end2end":
        head.check_class_ids(ids)
    if wanted is not None:
        order = order[wanted.take(ids.astype(np.intp)[order], mode="clip")]
    if head.format == "end2end":
        return order[: selection.limit]
    return _suppress(found[:, :4], order, None if selection.agnostic else ids, selection.iou_threshold, selection.limit)


def _candidates(values: Array, head: Head, selection: Selection, place: PlacementFields | None) -> Array:
    """(K, 6 + extra) for the candidates whose best class passes, and that reach into the picture."""
    rows = (values.T if head.format == "yolov8" else values).astype(coordinate_type(values.dtype), copy=False)
    confidence, picture, sides = selection.confidence, picture_corners(place), input_sides(place) if place else None
    if head.may_be_end2end:
        head.check_not_end2end(values, confidence)
    if sides or selection.unit_boxes:
        selection.check_units(rows[:, : 4 if head.format == "end2end" else 2], sides)
    if scale := sides[::-1] * 2 if sides and selection.unit_boxes else None:
        picture = tuple(corner / side for corner, side in zip(picture, scale, strict=True))
    if head.format == "end2end":
        found: Array = rows[(rows[:, 4] > confidence) & overlapping(rows, map(float, picture))]
    else:
        found = np.empty((len(rows), 6 + head.extra), rows.dtype)
        found = found[: kernels.active.candidates(rows, head.format == "yolov5", confidence, picture, found)]
    if scale:
        found[:, :4] *= np.array(scale, found.dtype)
    return found


def _best_first(scores: Array) -> Array:
    # Sorting the reversed scores and reading that backwards puts ties in index order, with no negating.
    order = len(scores) - 1 - scores[::-1].argsort(kind="stable")[::-1]
    if len(order) and scores[order[0]] != scores[order[0]]:
        raise ValueError(f"scores[{order[0]}] is NaN")
    return order


def _suppress(boxes: Array, order: Array, ids: Array | None, threshold: float, limit: int) -> Array:
    classes = np.zeros(len(boxes), boxes.dtype) if ids is None else ids.astype(boxes.dtype, copy=False)
    kept = np.empty(min(len(order), limit), np.int64)
    return kept[: kernels.active.nms(boxes, classes, order, threshold, kept)]
