import inspect
from collections.abc import Callable

from benchmarks import exact, inputs

from .harness import Kernel, Workload


class Letterbox(Kernel):
    kernel = "letterbox"
    version = "1"

    def workload(self, letterbox: Callable) -> Workload:
        frame = inputs.frame("1080x810")
        return Workload(lambda: letterbox(frame, bgr=True)[0], lambda: exact.letterboxed(frame))


class Nms(Kernel):
    kernel = "nms"
    version = "1"

    def workload(self, nms: Callable) -> Workload:
        boxes, scores = inputs.boxes(3000)
        return Workload(lambda: nms(boxes, scores), lambda: exact.kept_boxes(boxes, scores))


class DecodeDetections(Kernel):
    kernel = "decode_detections"
    version = "1"
    param_names = ["format"]
    params = [["yolov5", "yolov8"]]

    def workload(self, decode_detections: Callable, format: str) -> Workload:
        prediction = inputs.prediction(format)
        return Workload(lambda: decode_detections(prediction, format)[0], lambda: exact.detections(prediction, format))


class LetterboxFrame(Kernel):
    """From a 1080p NV12 frame."""

    kernel = "letterbox"
    version = "1"

    def workload(self, letterbox: Callable) -> Workload:
        if "pixel_format" not in inspect.signature(letterbox).parameters:
            raise NotImplementedError("this commit has no pixel_format=")
        frame = inputs.nv12(inputs.frame("1080x1920"))
        return Workload(
            lambda: letterbox(frame, pixel_format="nv12")[0], lambda: exact.letterboxed(exact.bgr_of_nv12(frame))
        )
