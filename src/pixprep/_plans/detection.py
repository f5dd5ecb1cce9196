"""How a detector's output is laid out, and which of its candidates to keep."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

from pixprep._inputs.arguments import fraction, one_of, whole_number
from pixprep._inputs.arrays import Array
from pixprep._inputs.sizes import Sides
from pixprep._plans.caching import cached
from pixprep._plans.coordinates import UNIT_REACH, check_pixels

# Each format's shape, and how many of a candidate's values come before its classes.
_FORMATS = {"yolov5": ("(N, K, 5 + classes)", 5), "yolov8": ("(N, 4 + classes, K)", 4), "end2end": ("(N, K, 6)", 5)}
_MOST_PLAUSIBLE_CLASSES = 2000
_HIGHEST_CLASS_ID = 2**20
_HIGHEST_PLAUSIBLE_SCORE = 1.05  # quantised models overshoot 1
_END2END_ROWS = range(20, 1001)  # such a head keeps its best 100 or 300, where a grid has thousands


@dataclass(frozen=True)
class Selection:
    """The arguments of `decode_detections`."""

    format: str
    confidence: float
    iou_threshold: float
    classes: list[Any] | None
    agnostic: bool
    limit: int
    extra: int | None
    unit_boxes: bool

    @staticmethod
    def of(
        format: str,
        confidence: float,
        iou_threshold: float,
        classes: Any,
        agnostic: bool,
        max_detections: int,
        extra: int | None,
        unit_boxes: bool,
    ) -> "Selection":
        if classes is not None:  # as a list, which is never cached, or (1.0,) would pass once (1,) had
            classes = list(classes) if isinstance(classes, (set, frozenset)) else np.ravel(classes).tolist()
        return _selection(
            one_of(format, "format", _FORMATS),
            fraction(confidence, "confidence"),
            fraction(iou_threshold, "iou_threshold"),
            classes,
            bool(agnostic),
            whole_number(max_detections, "max_detections", 0, 2**63 - 1),
            extra if extra is None else whole_number(extra, "extra", 0, 2**31),
            bool(unit_boxes),
        )

    def check_units(self, positions: Array, sides: Sides | None) -> None:
        """Raises unless the (K, 2 or 4) positions of a head's boxes are in the unit that was named.

        `sides` are those of the model's input, if there is a placement. Without one, any unit is right as it is.
        """
        # A few rows nearly always settle it, and reading a whole head takes as long as decoding it.
        few = positions[:: len(positions) // 16 + 1]
        highest = np.fmax.reduce(few, None, initial=0) or np.fmax.reduce(positions, None, initial=0)
        if self.unit_boxes and highest > 2 * UNIT_REACH:
            raise ValueError(
                f"unit_boxes=True takes boxes in 0..1, but these reach {highest:g}; for pixels, leave it out"
            )
        if sides and not self.unit_boxes and highest < UNIT_REACH:
            check_pixels(
                positions, "a prediction's boxes", sides, "as those of TFLite exports are, pass unit_boxes=True"
            )

    def wanted_classes(self, head: "Head") -> Array | None:
        """For each class whether to keep it, or None for all. The last item stands for any higher class too."""
        if self.classes is None:
            return None
        name = f"each of classes, in a prediction with {head.classes}," if head.classes else "each of classes"
        labels = [whole_number(label, name, 0, (head.classes or _HIGHEST_CLASS_ID) - 1) for label in self.classes]
        wanted = np.zeros(max(labels, default=0) + 2, bool)
        wanted[labels] = True
        return wanted


_selection = cached(Selection)


@dataclass(frozen=True)
class Head:
    """A prediction's shape, read in a format."""

    format: str
    shape: tuple[Any, ...]
    classes: int | None  # None where a row names its class
    extra: int  # columns at the end that are carried along

    @property
    def may_be_end2end(self) -> bool:
        return self.format != "end2end" and self.shape[2] == 6 and self.shape[1] in _END2END_ROWS

    def check_not_end2end(self, rows: Array, confidence: float) -> None:
        """Most of a grid's boxes have a width less than their x, so that read as corners they are inverted."""
        ordered, passing = (rows[:, 2] >= rows[:, 0]) & (rows[:, 3] >= rows[:, 1]), rows[:, 4] > confidence
        if passing.any() and ordered[passing].all() and ordered.mean() > 0.9 and (rows[:, 5] % 1 == 0).all():
            raise _wrong_format(self.format, self.shape, "these rows are corners, a score and a whole class", "end2end")

    def check_class_ids(self, ids: Array) -> None:
        if len(odd := ids[~((ids >= 0) & (ids < _HIGHEST_CLASS_ID) & (ids == np.floor(ids)))]):
            raise _wrong_format(self.format, self.shape, f"this one has a class of {odd[0]:g}", "yolov5")

    def check_best_score(self, score: float) -> None:
        if score > _HIGHEST_PLAUSIBLE_SCORE:
            raise _wrong_format(self.format, self.shape, f"this one has a score of {score:g}")


@functools.lru_cache(maxsize=64)
def head_of(format: str, shape: tuple[Any, ...], extra: int | None) -> Head:
    """Raises if a prediction of this shape cannot be in this format."""
    if len(shape) != 3:
        raise _wrong_format(format, shape, f"got shape {shape}")
    candidates, values = shape[:0:-1] if format == "yolov8" else shape[1:]
    if values is None:
        raise _wrong_format(format, shape, f"shape {shape} leaves the number of classes unknown")
    leading = _FORMATS[format][1]
    transposed = values > _MOST_PLAUSIBLE_CLASSES and leading <= (candidates or 0) < values
    if format == "end2end":
        if values < 6 or transposed or extra not in (None, values - 6):
            raise _wrong_format(format, shape, f"got shape {shape}" + (f" with extra={extra}" if extra else ""))
        return Head(format, shape, None, values - 6)
    classes = values - leading - (extra or 0)
    if classes <= 0 or transposed:
        beside = f" beside extra={extra}" if extra else ""
        raise _wrong_format(format, shape, f"shape {shape} would have {max(classes, 0)} classes{beside}")
    return Head(format, shape, classes, extra or 0)


def check_boxes(boxes: tuple[int, ...], scores: tuple[int, ...], class_ids: tuple[int, ...] | None = None) -> None:
    if len(boxes) != 2 or boxes[1] != 4:
        raise ValueError(f"boxes must have shape (K, 4), got {boxes}")
    for name, shape in ("scores", scores), ("class_ids", class_ids):
        if shape not in (None, boxes[:1]):
            raise ValueError(f"there are {boxes[0]} boxes, but {name} has shape {shape}")


def _wrong_format(format: str, shape: tuple[Any, ...], symptom: str, fitting: str | None = None) -> ValueError:
    """The advice goes by the shape: a head has more candidates than values."""
    if fitting is None and len(shape) == 3 and None not in shape[1:]:
        short_rows = shape[2] == 6 and shape[1] in _END2END_ROWS
        fitting = "end2end" if short_rows else "yolov5" if shape[1] > shape[2] else "yolov8"
    advice = (
        [f"for {_FORMATS[fitting][0]}, pass format={fitting!r}"] if fitting not in (None, format) and fitting else []
    )
    if len(shape) != 3:
        advice.append("for one image's output, pass prediction[None]")
    elif fitting != "end2end":
        advice.append("if columns follow the classes (32 in a segmentation head, 51 in a pose head), pass extra=")
    if "score" in symptom and fitting == format:
        advice.append("logits need a sigmoid first")
    return ValueError(
        "; ".join([f"format={format!r} takes {_FORMATS[format][0]} with scores in 0..1, but {symptom}", *advice])
    )
