"""From a detector's raw output to boxes in the frame."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pixprep._backends import kernels
from pixprep._inputs.arrays import Array, as_numbers, coordinate_type
from pixprep._plans.detection import PlacementFields, Selection, check_boxes, check_restorable, placements


def nms(boxes: ArrayLike, scores: ArrayLike, threshold: float, class_ids: ArrayLike | None = None) -> Array:
    corners, ranks = as_numbers(boxes, "boxes"), as_numbers(scores, "scores")
    if corners.shape == (0,):
        corners = corners.reshape(0, 4)
    ids = None if class_ids is None else as_numbers(class_ids, "class_ids")
    check_boxes(corners.shape, ranks.shape, None if ids is None else ids.shape)
    if ids is not None and ids.size and (ids.dtype.char == "d" or max(-float(ids.min()), float(ids.max())) > 2**24):
        ids = np.unique(ids, return_inverse=True)[1]  # so that a float32 tells them apart
    corners = corners.astype(coordinate_type(corners.dtype), copy=False)
    return _suppress(corners, _best_first(ranks), ids, threshold, len(corners))


def decode_detections(prediction: ArrayLike, selection: Selection, placement: Any) -> list[Array]:
    batch = as_numbers(prediction, "prediction")
    wanted = selection.wanted_classes(batch.shape)
    results, placement_of = [], placements(placement, len(batch))
    for index, values in enumerate(batch):
        place = placement_of(index)
        found = _candidates(values, selection.format, selection.confidence)
        found = found.take(select(found, selection, wanted), axis=0)
        results.append(found if place is None else restore(place, found))
    return results


def select(found: Array, selection: Selection, wanted: Array | None) -> Array:
    """Which of the (K, 6) candidates to keep, best first."""
    scores, ids = found[:, 4], found[:, 5]
    order = _best_first(scores)
    if len(order):
        selection.check_best_score(scores[order[0]])
    if wanted is not None:
        order = order[wanted[ids.astype(np.intp)[order]]]
    return _suppress(found[:, :4], order, None if selection.agnostic else ids, selection.iou_threshold, selection.limit)


def restore(placement: PlacementFields, boxes: ArrayLike) -> Array:
    given = as_numbers(boxes, "boxes")
    if given.shape == (0,):
        given = given.reshape(0, 4)
    check_restorable(placement, given.shape)
    result = given.astype(coordinate_type(given.dtype))
    top, left, height, width, scale_y, scale_x = map(float, placement)
    frame = round(width / scale_x), round(height / scale_y)
    offset, scale, limit = np.array([(left, top) * 2, (scale_x, scale_y) * 2, frame * 2], result.dtype)
    result[..., :4] = np.minimum(np.maximum((result[..., :4] - offset) / scale, 0), limit)
    return result


def _candidates(values: Array, format: str, confidence: float) -> Array:
    """(K, 6) for the candidates whose best class passes."""
    rows = (values if format == "yolov5" else values.T).astype(coordinate_type(values.dtype), copy=False)
    found = np.empty((len(rows), 6), rows.dtype)
    return found[: kernels.active.candidates(rows, format == "yolov5", confidence, found)]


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
