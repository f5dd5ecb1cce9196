"""Where does a detector's time go?

A 720x1280 BGR frame goes to a 640x640 tensor, through a network, and from 25,200 candidates to boxes in the frame.
"Usual" is the recipe of OpenCV, NumPy and torch calls that YOLO pipelines commonly use.
"""

import array
import math
import os

import numpy as np
from numpy.typing import NDArray
from PIL import Image

import pixprep
from benchmarks import exact, inputs

from . import bench_detection
from .contest import Call, Study, library, only_if

TOP, SCALE = 140, 0.5  # of the frame within the tensor


class Stages(Study):
    """From frame to boxes. The network is a stand-in: MobileNetV3-Small's backbone with random weights, in torch."""

    tolerance = 1.5 / 255
    param_names = ["stage", "contender"]
    params = [["resize and pad", "to tensor", "both at once", "network", "to boxes"], ["usual", "pixprep"]]

    def prepare(self, stage: str) -> None:
        self.stage, self.frame = stage, inputs.frame("720x1280")
        self.padded = np.rint(255 * exact.letterboxed(self.frame)[::-1].transpose(1, 2, 0)).astype(np.uint8, order="C")
        self.decoding = bench_detection.DecodeDetections()
        self.decoding.prepare("yolov5")

    def exact(self) -> NDArray:
        if self.stage == "to boxes":
            found = self.decoding.exact()
            found[:, :4] = ((found[:, :4] - [0, TOP, 0, TOP]) / SCALE).clip(0, [1280, 720] * 2)
            return found
        return exact.letterboxed(self.frame)

    def error(self, result: object) -> float:
        if self.stage == "network":
            return math.nan  # random weights have no right answer
        return super().error(exact.chw(result[..., ::-1] / 255) if self.stage == "resize and pad" else result)

    def by_usual(self) -> Call:
        torch, cv2 = library("torch"), library("cv2")
        decode = self.decoding.by_torchvision()

        def resize_and_pad() -> NDArray:
            scaled = cv2.resize(self.frame, None, fx=SCALE, fy=SCALE)
            return cv2.copyMakeBorder(scaled, TOP, TOP, 0, 0, cv2.BORDER_CONSTANT, value=(114,) * 3)

        def to_tensor(padded: NDArray = self.padded) -> object:
            return torch.from_numpy(np.ascontiguousarray(padded.transpose(2, 0, 1)[::-1])).float().div_(255)

        def to_boxes() -> object:
            found = decode()
            found[:, 0:4:2].div_(SCALE).clamp_(0, 1280)
            found[:, 1:4:2].sub_(TOP).div_(SCALE).clamp_(0, 720)
            return found

        if self.stage == "network":
            network, batch = library("torchvision.models").mobilenet_v3_small().features.eval(), to_tensor()[None]
            return torch.inference_mode()(lambda: network(batch))
        calls = {"resize and pad": resize_and_pad, "to tensor": to_tensor, "to boxes": to_boxes}
        return calls.get(self.stage, lambda: to_tensor(resize_and_pad()))

    def by_pixprep(self) -> Call:
        """`letterbox` resizes, pads and converts in one call."""
        prediction, placement = self.decoding.prediction, pixprep.letterbox(self.frame)[1]
        calls = {
            "to tensor": lambda: pixprep.to_tensor(self.padded, bgr=True),
            "both at once": lambda: pixprep.letterbox(self.frame, bgr=True)[0],
            "to boxes": lambda: pixprep.decode_detections(prediction, placement=placement)[0],
        }
        only_if(self.stage in calls)
        return calls[self.stage]


class PixelAccess(Study):
    """A 640x640 Pillow image to a float32 CHW tensor."""

    param_names = ["contender"]
    params = [["pixprep", "numpy", "pillow_pixels"]]

    def prepare(self) -> None:
        self.image = Image.fromarray(inputs.frame("640x640"))

    def exact(self) -> NDArray:
        return exact.chw(exact.unit(inputs.frame("640x640")))

    def by_pixprep(self) -> Call:
        return lambda: pixprep.to_tensor(self.image)

    def by_numpy(self) -> Call:
        """`np.asarray`, then one multiplication."""
        return lambda: np.multiply(exact.chw(np.asarray(self.image)), np.float32(1 / 255), order="C")

    def by_pillow_pixels(self) -> Call:
        """A Python loop over `pixels[x, y]`."""

        def call() -> NDArray:
            pixels, area = self.image.load(), 640 * 640
            values = array.array("f", bytes(12 * area))
            for y in range(640):
                for x in range(640):
                    red, green, blue = pixels[x, y]
                    at = 640 * y + x
                    values[at], values[at + area], values[at + 2 * area] = red / 255, green / 255, blue / 255
            return np.frombuffer(values, np.float32).reshape(3, 640, 640)

        return call


class Threads(Study):
    """A uint8 frame to a float32 tensor, in calls that follow one another, so the second thread is awake."""

    param_names = ["library", "size", "contender"]
    params = [
        ["pixprep", "torch"],
        ["64x64", "128x128", "224x224", "320x320", "448x448", "640x640", "1080x1920"],
        ["one", "two"],
    ]

    def prepare(self, name: str, size: str) -> None:
        only_if((os.cpu_count() or 1) > 1)
        self.name, self.frame = name, inputs.frame(size)

    def exact(self) -> NDArray:
        return exact.chw(exact.unit(self.frame))

    def before_each_call(self) -> None:
        self.library.set_num_threads(self.threads)

    def on_threads(self, threads: int) -> Call:
        self.library, self.threads = library(self.name), threads
        if self.name == "pixprep":
            return lambda: pixprep.to_tensor(self.frame)
        torch, view = self.library, self.library.from_numpy(self.frame).permute(2, 0, 1)
        return lambda: view.to(torch.float32, memory_format=torch.contiguous_format).div_(255)

    def by_one(self) -> Call:
        return self.on_threads(1)

    def by_two(self) -> Call:
        return self.on_threads(2)
