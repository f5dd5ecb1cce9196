import numpy as np
from numpy.typing import NDArray

import pixprep
from benchmarks import exact, inputs

from .contest import Call, Contest, filler, library


class Letterbox(Contest):
    """A uint8 BGR frame to a padded 640x640 float32 RGB tensor in 0..1."""

    param_names = ["source", "contender"]
    params = [["720x1280", "1080x810"], ["pixprep", "opencv", "kornia_rs", "floor"]]
    tolerance = 1.5 / 255

    def prepare(self, source: str) -> None:
        self.frame = inputs.frame(source)

    def exact(self) -> NDArray:
        return exact.letterboxed(self.frame)

    def error(self, result: object) -> float:
        return super().error(result.numpy()[0] if hasattr(result, "numpy") else result)

    def by_pixprep(self) -> Call:
        return lambda: pixprep.letterbox(self.frame, bgr=True)[0]

    def by_opencv(self) -> Call:
        cv2, scale = library("cv2"), np.float32(1 / 255)
        height, width = (round(side * 640 / max(self.frame.shape)) for side in self.frame.shape[:2])
        margins = (640 - height) // 2, (641 - height) // 2, (640 - width) // 2, (641 - width) // 2

        def call() -> NDArray:
            padded = cv2.copyMakeBorder(
                cv2.resize(self.frame, (width, height)), *margins, cv2.BORDER_CONSTANT, value=(114,) * 3
            )
            return np.multiply(padded.transpose(2, 0, 1)[::-1], scale, dtype=np.float32, order="C")

        return call

    def by_kornia_rs(self) -> Call:
        """Given RGB, since on the CPU it leaves BGR in that order."""
        preprocessor = library("kornia_rs").Preprocessor(
            mode="letterbox", format="rgb", sampling="bilinear", pad_value=114
        )
        flat, (height, width) = self.frame[..., ::-1].ravel(), self.frame.shape[:2]
        return lambda: preprocessor.run(flat, width, height, 640, 640)

    def by_floor(self) -> Call:
        return filler((3, 640, 640))


class Nms(Contest):
    """Boxes spread over a 640x640 frame, at an IoU of 0.45."""

    param_names = ["boxes", "contender"]
    params = [[100, 3000], ["pixprep", "torchvision", "opencv"]]

    def prepare(self, count: int) -> None:
        self.boxes, self.scores = inputs.boxes(count)

    def exact(self) -> NDArray:
        return exact.kept_boxes(self.boxes, self.scores)

    def by_pixprep(self) -> Call:
        return lambda: pixprep.nms(self.boxes, self.scores)

    def by_torchvision(self) -> Call:
        torch, ops = library("torch"), library("torchvision.ops")
        boxes, scores = torch.from_numpy(self.boxes), torch.from_numpy(self.scores)
        return lambda: ops.nms(boxes, scores, 0.45)

    def by_opencv(self) -> Call:
        cv2 = library("cv2")
        rectangles = np.hstack([self.boxes[:, :2], self.boxes[:, 2:] - self.boxes[:, :2]]).tolist()
        return lambda: cv2.dnn.NMSBoxes(rectangles, self.scores, 0, 0.45)


class DecodeDetections(Contest):
    """(1, 25200, 85) or (1, 84, 8400) to boxes: filter, best class, and NMS within each class."""

    param_names = ["format", "contender"]
    params = [["yolov5", "yolov8"], ["pixprep", "torchvision"]]
    tolerance = 1e-3

    def prepare(self, format: str) -> None:
        self.format, self.prediction = format, inputs.prediction(format)

    def exact(self) -> NDArray:
        return exact.detections(self.prediction, self.format)

    def by_pixprep(self) -> Call:
        return lambda: pixprep.decode_detections(self.prediction, self.format)[0]

    def by_torchvision(self) -> Call:
        torch, ops = library("torch"), library("torchvision.ops")
        values = torch.from_numpy(self.prediction[0])

        def call() -> object:
            if self.format == "yolov5":
                rows = values[values[:, 4] > 0.25]
                scores, classes = (rows[:, 5:] * rows[:, 4:5]).max(1, keepdim=True)
            else:
                rows = values.T[values[4:].amax(0) > 0.25]
                scores, classes = rows[:, 4:].max(1, keepdim=True)
            centres, half = rows[:, :2], rows[:, 2:4] / 2
            found = torch.cat([centres - half, centres + half, scores, classes], 1)[scores[:, 0] > 0.25]
            return found[ops.nms(found[:, :4] + found[:, 5:] * 7680, found[:, 4], 0.45)[:300]]

        return call
