"""From a detector's raw output to boxes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from pixprep import _backends
from pixprep._arguments import fraction, one_of, type_name, whole_number
from pixprep._arrays import Array, as_numbers, coordinate_type
from pixprep._frameworks import accepts_tensors
from pixprep.letterboxing import Placement

# Each format's shape, and how many of a candidate's values come before its classes.
_FORMATS = {"yolov5": ("(N, K, 5 + classes)", 5), "yolov8": ("(N, 4 + classes, K)", 4)}
_MOST_PLAUSIBLE_CLASSES = 2000
_HIGHEST_PLAUSIBLE_SCORE = 1.05  # quantised models overshoot 1


@accepts_tensors("detection")
def nms(
    boxes: ArrayLike, scores: ArrayLike, iou_threshold: float = 0.45, *, class_ids: ArrayLike | None = None
) -> Array:
    """Non-maximum suppression: the int64 indices of the boxes to keep, best first.

    >>> nms([[0, 0, 10, 10], [1, 1, 11, 11], [20, 20, 30, 30]], [0.8, 0.9, 0.7])
    array([1, 2])

    Args:
        boxes: (K, 4) of x1, y1, x2, y2.
        scores: (K,). Of equal scores, the lower index comes first.
        iou_threshold: A box goes if a kept one overlaps it by strictly more than this.
        class_ids: (K,). Boxes of different classes never suppress each other.
    """
    corners, ranks = as_numbers(boxes, "boxes"), as_numbers(scores, "scores")
    if corners.shape == (0,):
        corners = corners.reshape(0, 4)
    ids = None if class_ids is None else as_numbers(class_ids, "class_ids")
    check_boxes(corners.shape, ranks.shape, None if ids is None else ids.shape)
    if ids is not None and ids.size and (ids.dtype.char == "d" or max(-float(ids.min()), float(ids.max())) > 2**24):
        ids = np.unique(ids, return_inverse=True)[1]  # so that a float32 tells them apart
    corners = corners.astype(coordinate_type(corners.dtype), copy=False)
    return _suppress(corners, _best_first(ranks), ids, fraction(iou_threshold, "iou_threshold"), len(corners))


@accepts_tensors("detection")
def decode_detections(
    prediction: ArrayLike,
    format: str = "yolov5",
    *,
    confidence: float = 0.25,
    iou_threshold: float = 0.45,
    classes: ArrayLike | None = None,
    agnostic: bool = False,
    max_detections: int = 300,
    placement: Placement | Sequence[Placement] | None = None,
) -> list[Array]:
    """A YOLO model's output as detections: for each image, (K, 6) of x1, y1, x2, y2, score, class, best first.

    >>> decode_detections([[[50, 50, 20, 10, 1.0, 0.25, 0.75]]])
    [array([[40.  , 45.  , 60.  , 55.  ,  0.75,  1.  ]])]

    Args:
        prediction: The model's output, with scores in 0..1.
        format: "yolov5" is (N, K, 5 + classes): cx, cy, w, h, objectness, and each class's score, which
            objectness multiplies. "yolov8" is (N, 4 + classes, K), with no objectness.
        confidence: A box takes its best class, and is kept if that scores more than this.
        iou_threshold: As in `nms`.
        classes: The classes to keep.
        agnostic: Boxes of different classes suppress each other too.
        max_detections: The most for one image.
        placement: From `letterbox`, one for all images, or a list or a batch of them.
            Boxes are then in the frame's pixels.
    """
    batch = as_numbers(prediction, "prediction")
    rules = Rules.of(batch.shape, format, confidence, iou_threshold, classes, agnostic, max_detections)
    results, placement_of = [], placements(placement, len(batch))
    for index, values in enumerate(batch):
        place = placement_of(index)
        found = _candidates(values, format, rules.confidence)
        found = found.take(rules.select(found), axis=0)
        results.append(found if place is None else place.restore(found))
    return results


class Rules(NamedTuple):
    """The checked arguments of `decode_detections`."""

    format: str
    confidence: float
    iou_threshold: float
    wanted: Array | None  # for each class, whether to keep it
    agnostic: bool
    limit: int

    @classmethod
    def of(
        cls,
        shape: tuple[Any, ...],
        format: str,
        confidence: float,
        iou_threshold: float,
        classes: Any,
        agnostic: bool,
        max_detections: int,
    ) -> Self:
        count = _class_count(shape, format)
        return cls(
            format,
            fraction(confidence, "confidence"),
            fraction(iou_threshold, "iou_threshold"),
            None if classes is None else _wanted_classes(classes, count),
            bool(agnostic),
            whole_number(max_detections, "max_detections", 0, 2**63 - 1),
        )

    def select(self, found: Array) -> Array:
        """Which of the (K, 6) candidates to keep, best first."""
        scores, ids = found[:, 4], found[:, 5]
        order = _best_first(scores)
        if len(order) and scores[order[0]] > _HIGHEST_PLAUSIBLE_SCORE:
            symptom = f"this one has a score of {scores[order[0]]:g}, as logits or another format would"
            raise _wrong_format(self.format, symptom)
        if self.wanted is not None:
            order = order[self.wanted[ids.astype(np.intp)[order]]]
        return _suppress(found[:, :4], order, None if self.agnostic else ids, self.iou_threshold, self.limit)


def check_boxes(boxes: tuple[int, ...], scores: tuple[int, ...], class_ids: tuple[int, ...] | None = None) -> None:
    if len(boxes) != 2 or boxes[1] != 4:
        raise ValueError(f"boxes must have shape (K, 4), got {boxes}")
    for name, shape in ("scores", scores), ("class_ids", class_ids):
        if shape not in (None, boxes[:1]):
            raise ValueError(f"there are {boxes[0]} boxes, but {name} has shape {shape}")


def _class_count(shape: tuple[Any, ...], format: str) -> int:
    """The number of classes, if a prediction of this shape can be in this format."""
    leading = _FORMATS[one_of(format, "format", _FORMATS)][1]
    if len(shape) != 3:
        raise _wrong_format(format, f"got shape {shape}")
    candidates, values = shape[1:] if format == "yolov5" else shape[:0:-1]
    if values is None:
        raise _wrong_format(format, f"shape {shape} leaves the number of classes unknown")
    if values <= leading or (values > _MOST_PLAUSIBLE_CLASSES and leading <= (candidates or 0) < values):
        raise _wrong_format(format, f"shape {shape} would have {max(values - leading, 0)} classes")
    return int(values - leading)


def _wrong_format(format: str, symptom: str) -> ValueError:
    (other,) = _FORMATS.keys() - {format}
    return ValueError(
        f"format={format!r} takes {_FORMATS[format][0]} with scores in 0..1, but {symptom}; "
        f"for {_FORMATS[other][0]}, pass format={other!r}"
    )


def _candidates(values: Array, format: str, confidence: float) -> Array:
    """(K, 6) for the candidates whose best class passes."""
    rows = (values if format == "yolov5" else values.T).astype(coordinate_type(values.dtype), copy=False)
    found = np.empty((len(rows), 6), rows.dtype)
    return found[: _backends.active.candidates(rows, format == "yolov5", confidence, found)]


def _best_first(scores: Array) -> Array:
    # Sorting the reversed scores and reading that backwards puts ties in index order, with no negating.
    order = len(scores) - 1 - scores[::-1].argsort(kind="stable")[::-1]
    if len(order) and scores[order[0]] != scores[order[0]]:
        raise ValueError(f"scores[{order[0]}] is NaN")
    return order


def _suppress(boxes: Array, order: Array, ids: Array | None, threshold: float, limit: int) -> Array:
    classes = np.zeros(len(boxes), boxes.dtype) if ids is None else ids.astype(boxes.dtype, copy=False)
    kept = np.empty(min(len(order), limit), np.int64)
    return kept[: _backends.active.nms(boxes, classes, order, threshold, kept)]


def _wanted_classes(classes: Any, count: int) -> Array:
    wanted = np.zeros(count, bool)
    for label in classes if isinstance(classes, (set, frozenset)) else np.ravel(classes).tolist():
        wanted[whole_number(label, f"each of classes, in a prediction with {count},", 0, count - 1)] = True
    return wanted


def placements(placement: Any, count: int | None) -> Callable[[Any], Placement | None]:
    """What gives the placement for an image's index."""
    fields: Any = placement
    if isinstance(placement, Placement) and len(getattr(fields.top, "shape", ())):  # as a loader collates them
        given, at = fields.top.shape[0], lambda index: Placement(*(field[index] for field in fields))
    elif placement is None or isinstance(placement, Placement):
        return lambda index: placement
    elif isinstance(placement, (list, tuple)) and all(isinstance(one, Placement) for one in placement):
        if count is None:
            raise ValueError("a list of placements needs a known batch size; batch them into one Placement of vectors")
        given, at = len(placement), placement.__getitem__
    else:
        raise TypeError(f"placement must be a Placement from letterbox, or a list of them; got {type_name(placement)}")
    if None not in (given, count) and given != count:
        raise ValueError(f"there are {given} placements for {count} images")
    return at
