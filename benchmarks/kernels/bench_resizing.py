import inspect
from collections.abc import Callable

import numpy as np
from PIL import Image

from benchmarks import exact, inputs

from .harness import Kernel, Workload


class Resize(Kernel):
    """375x500 to 224x224, by each of the native resizers."""

    kernel = "resize"
    version = "1"
    param_names = ["method"]
    params = [["antialiased", "plain", "nearest", "float32"]]

    def workload(self, resize: Callable, method: str) -> Workload:
        image = inputs.frame("375x500", "float32" if method == "float32" else "uint8")
        how = {"interpolation": "nearest" if method == "nearest" else "bilinear", "antialias": method != "plain"}
        return Workload(lambda: resize(image, (224, 224), **how), lambda: exact.resized(image, (224, 224), **how))


class ResizeToTensor(Kernel):
    kernel = "resize_to_tensor"
    version = "1"

    def workload(self, resize_to_tensor: Callable) -> Workload:
        image = inputs.frame("1080x1920")
        return Workload(
            lambda: resize_to_tensor(image, 256, crop=224, mode="imagenet"), lambda: exact.classification_tensor(image)
        )


class ResizeExact(Kernel):
    """375x500 to 224x224, bicubic. The error is against Pillow."""

    kernel = "resize"
    version = "1"

    def workload(self, resize: Callable) -> Workload:
        if "exact" not in inspect.signature(resize).parameters:
            raise NotImplementedError("this commit has no exact=")
        image = inputs.frame("375x500")
        return Workload(
            lambda: resize(image, (224, 224), "bicubic", exact=True),
            lambda: np.asarray(Image.fromarray(image).resize((224, 224), Image.Resampling.BICUBIC), np.float64),
        )
