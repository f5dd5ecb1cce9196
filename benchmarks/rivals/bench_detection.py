import numpy as np
from numpy.typing import NDArray

import pixprep
from benchmarks import exact, inputs

from . import photos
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


class LetterboxFrame(Letterbox):
    """The same from an NV12 frame of photographs."""

    param_names = ["photo", "contender"]
    params = [["1080x1920"], ["pixprep", "opencv", "opencv_blob", "kornia_rs", "floor"]]
    tolerance = 2 / 255

    def prepare(self, size: str) -> None:
        self.sides = inputs.dimensions(size)
        self.frame = inputs.nv12(np.asarray(photos.mosaic(*self.sides, 0)))

    def exact(self) -> NDArray:
        return exact.letterboxed(exact.bgr_of_nv12(self.frame))

    def by_pixprep(self) -> Call:
        return lambda: pixprep.letterbox(self.frame, pixel_format="nv12")[0]

    def padded(self) -> Call:
        cv2 = library("cv2")

        def call() -> NDArray:
            resized = cv2.resize(cv2.cvtColor(self.frame, cv2.COLOR_YUV2RGB_NV12), (640, 360))
            return cv2.copyMakeBorder(resized, 140, 140, 0, 0, cv2.BORDER_CONSTANT, value=(114,) * 3)

        return call

    def by_opencv(self) -> Call:
        """cvtColor, resize and copyMakeBorder; NumPy scales."""
        padded, scale = self.padded(), np.float32(1 / 255)
        return lambda: np.multiply(padded().transpose(2, 0, 1), scale, dtype=np.float32, order="C")

    def by_opencv_blob(self) -> Call:
        """The same, with dnn.blobFromImage."""
        padded, cv2 = self.padded(), library("cv2")
        return lambda: cv2.dnn.blobFromImage(padded(), 1 / 255)[0]

    def by_kornia_rs(self) -> Call:
        """rgb_from_nv12, then its Preprocessor, which reads NV12 only on a GPU."""
        kornia, (height, width) = library("kornia_rs"), self.sides
        preprocessor = kornia.Preprocessor(mode="letterbox", format="rgb", sampling="bilinear", pad_value=114)
        to_rgb, flat = kornia.imgproc.rgb_from_nv12, self.frame.ravel()
        return lambda: preprocessor.run(to_rgb(flat, width, height).ravel(), width, height, 640, 640)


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


class NmsWithStrays(Contest):
    """100,000 boxes spread over a large scene, with and without some that are infinite, far off or all zero."""

    param_names = ["strays", "contender"]
    params = [["infinite", "far", "zeros"], ["pixprep", "pixprep_without_them"]]

    def prepare(self, strays: str) -> None:
        self.clean, self.scores = inputs.boxes(100_000)
        self.clean += np.tile(np.random.default_rng(1).integers(0, 40, (100_000, 2)) * 640, 2)
        self.boxes = self.clean.copy()
        self.boxes[:: 2 if strays == "zeros" else 100_000] = {
            "infinite": (0, 0, np.inf, np.inf),
            "far": (1e9, 1e9, 1e9 + 640, 1e9 + 640),
            "zeros": 0,
        }[strays]

    def exact(self) -> NDArray:
        return np.argsort(-self.scores, kind="stable")[:5]

    def by_pixprep(self) -> Call:
        return lambda: pixprep.nms(self.boxes, self.scores)[:5]

    def by_pixprep_without_them(self) -> Call:
        return lambda: pixprep.nms(self.clean, self.scores)[:5]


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
