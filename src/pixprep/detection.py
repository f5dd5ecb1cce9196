"""From a detector's raw output to boxes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypedDict, Unpack, overload

from numpy.typing import ArrayLike

from pixprep._backends import arrays, tensors
from pixprep._dispatch import kernel
from pixprep._inputs.arguments import fraction
from pixprep._inputs.arrays import Array, Numbers, Tensor, TensorT
from pixprep._plans.detection import Selection
from pixprep._plans.options import DetectionFormat
from pixprep.letterboxing import Placement


class DetectionOptions(TypedDict, total=False):
    confidence: float
    iou_threshold: float
    classes: ArrayLike | None
    agnostic: bool
    max_detections: int
    extra: int | None
    unit_boxes: bool
    placement: Placement | Sequence[Placement] | None


@overload
def nms(
    boxes: Numbers, scores: Numbers | Tensor, iou_threshold: float = ..., *, class_ids: Numbers | Tensor | None = ...
) -> Array: ...
@overload
def nms(
    boxes: TensorT, scores: Numbers | Tensor, iou_threshold: float = ..., *, class_ids: Numbers | Tensor | None = ...
) -> TensorT: ...
@kernel("boxes", on_tensors=tensors.detection.nms, gives="ragged")
def nms(boxes: Any, scores: Any, iou_threshold: float = 0.45, *, class_ids: Any = None) -> Any:
    """Non-maximum suppression: the int64 indices of the boxes to keep, best first.

    >>> nms([[0, 0, 10, 10], [1, 1, 11, 11], [20, 20, 30, 30]], [0.8, 0.9, 0.7])
    array([1, 2])

    Args:
        boxes: (K, 4) of x1, y1, x2, y2. A NaN is an error, and so are boxes of which many end before they begin.
        scores: (K,). Of equal scores, the lower index comes first.
        iou_threshold: A box goes if a kept one overlaps it by strictly more than this.
        class_ids: (K,). Boxes of different classes never suppress each other.
    """
    return arrays.detection.nms(boxes, scores, fraction(iou_threshold, "iou_threshold"), class_ids)


@overload
def decode_detections(
    prediction: Numbers, format: DetectionFormat = ..., **options: Unpack[DetectionOptions]
) -> list[Array]: ...
@overload
def decode_detections(
    prediction: TensorT, format: DetectionFormat = ..., **options: Unpack[DetectionOptions]
) -> list[TensorT]: ...
@kernel("prediction", on_tensors=tensors.detection.decode_detections, gives="ragged")
def decode_detections(
    prediction: Any,
    format: DetectionFormat = "yolov5",
    *,
    confidence: float = 0.25,
    iou_threshold: float = 0.45,
    classes: ArrayLike | None = None,
    agnostic: bool = False,
    max_detections: int = 300,
    extra: int | None = None,
    unit_boxes: bool = False,
    placement: Placement | Sequence[Placement] | None = None,
) -> Any:
    """A YOLO model's output as detections: for each image, (K, 6) of x1, y1, x2, y2, score, class, best first.

    >>> decode_detections([[[50, 50, 20, 10, 1.0, 0.25, 0.75]]])
    [array([[40.  , 45.  , 60.  , 55.  ,  0.75,  1.  ]])]

    Args:
        prediction: The model's output, with scores in 0..1.
        format: "yolov5" is (N, K, 5 + classes): cx, cy, w, h, objectness, and each class's score, which
            objectness multiplies. "yolov8" is (N, 4 + classes, K), with no objectness. "end2end" is
            (N, K, 6) of x1, y1, x2, y2, score, class, from a model that needs no suppression.
        confidence: A box takes its best class, and is kept if that scores more than this.
        iou_threshold: As in `nms`.
        classes: The classes to keep.
        agnostic: Boxes of different classes suppress each other too.
        max_detections: The most for one image.
        extra: How many columns follow the classes: 32 in a segmentation head, 51 in a pose head. They follow
            the class in the result, unchanged. "end2end" carries along whatever follows its six.
        unit_boxes: The head gives its boxes in 0..1, as TFLite exports do. Without a placement they stay so.
        placement: From `letterbox`, one for all images, or a list or a batch of them.
            Boxes are then in the frame's pixels, and those that lay wholly in the padding are dropped.
    """
    selection = Selection.of(format, confidence, iou_threshold, classes, agnostic, max_detections, extra, unit_boxes)
    return arrays.detection.decode_detections(prediction, selection, placement)
