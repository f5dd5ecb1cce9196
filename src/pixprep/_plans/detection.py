"""Which of a detector's candidates to keep, and where they lie in the frame."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pixprep._inputs.arguments import fraction, one_of, type_name, whole_number
from pixprep._inputs.arrays import Array
from pixprep._plans.caching import cached

# Each format's shape, and how many of a candidate's values come before its classes.
_FORMATS = {"yolov5": ("(N, K, 5 + classes)", 5), "yolov8": ("(N, 4 + classes, K)", 4)}
_MOST_PLAUSIBLE_CLASSES = 2000
_HIGHEST_PLAUSIBLE_SCORE = 1.05  # quantised models overshoot 1


class PlacementFields(NamedTuple):
    """All that the back ends need of the public Placement, which adds the methods."""

    top: int
    left: int
    height: int
    width: int
    scale_y: float
    scale_x: float


@dataclass(frozen=True)
class Selection:
    """The arguments of `decode_detections`."""

    format: str
    confidence: float
    iou_threshold: float
    classes: list[Any] | None
    agnostic: bool
    limit: int

    @staticmethod
    def of(
        format: str, confidence: float, iou_threshold: float, classes: Any, agnostic: bool, limit: int
    ) -> "Selection":
        if classes is not None:  # as a list, which is never cached, or (1.0,) would pass once (1,) had
            classes = list(classes) if isinstance(classes, (set, frozenset)) else np.ravel(classes).tolist()
        return _selection(
            one_of(format, "format", _FORMATS),
            fraction(confidence, "confidence"),
            fraction(iou_threshold, "iou_threshold"),
            classes,
            bool(agnostic),
            whole_number(limit, "max_detections", 0, 2**63 - 1),
        )

    def wanted_classes(self, shape: tuple[Any, ...]) -> Array | None:
        """For each class of a prediction whether to keep it, or None for all. Raises if the shape does not fit."""
        count = _class_count(shape, self.format)
        if self.classes is None:
            return None
        wanted = np.zeros(count, bool)
        for label in self.classes:
            wanted[whole_number(label, f"each of classes, in a prediction with {count},", 0, count - 1)] = True
        return wanted

    def check_best_score(self, score: float) -> None:
        if score > _HIGHEST_PLAUSIBLE_SCORE:
            raise _wrong_format(self.format, f"this one has a score of {score:g}, as logits or another format would")


_selection = cached(Selection)


def check_restorable(placement: PlacementFields, shape: tuple[int, ...]) -> None:
    if len(getattr(placement.top, "shape", ())):
        raise ValueError("this Placement is a batch of them, and restore takes one; decode_detections takes either")
    if not shape or shape[-1] < 4:
        raise ValueError(f"boxes must have x1, y1, x2, y2 along their last axis, got shape {shape}")


def placements(placement: Any, count: int | None) -> Callable[[Any], PlacementFields | None]:
    """What gives the placement for an image's index."""
    fields: Any = placement
    if isinstance(placement, PlacementFields) and len(getattr(fields.top, "shape", ())):  # as a loader collates them
        given, at = fields.top.shape[0], lambda index: PlacementFields(*(field[index] for field in fields))
    elif placement is None or isinstance(placement, PlacementFields):
        return lambda index: placement
    elif isinstance(placement, (list, tuple)) and all(isinstance(one, PlacementFields) for one in placement):
        if count is None:
            raise ValueError("a list of placements needs a known batch size; batch them into one Placement of vectors")
        given, at = len(placement), placement.__getitem__
    else:
        raise TypeError(f"placement must be a Placement from letterbox, or a list of them; got {type_name(placement)}")
    if None not in (given, count) and given != count:
        raise ValueError(f"there are {given} placements for {count} images")
    return at


def check_boxes(boxes: tuple[int, ...], scores: tuple[int, ...], class_ids: tuple[int, ...] | None = None) -> None:
    if len(boxes) != 2 or boxes[1] != 4:
        raise ValueError(f"boxes must have shape (K, 4), got {boxes}")
    for name, shape in ("scores", scores), ("class_ids", class_ids):
        if shape not in (None, boxes[:1]):
            raise ValueError(f"there are {boxes[0]} boxes, but {name} has shape {shape}")


def _class_count(shape: tuple[Any, ...], format: str) -> int:
    """The number of classes, if a prediction of this shape can be in this format."""
    leading = _FORMATS[format][1]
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
