from collections.abc import Callable

import numpy as np

from benchmarks import exact, inputs

from .harness import Kernel, Workload


class ToTensor(Kernel):
    kernel = "to_tensor"
    version = "1"
    param_names = ["size", "dtype"]
    params = [["224x224", "640x640"], ["float32", "float16"]]

    def workload(self, to_tensor: Callable, size: str, dtype: str) -> Workload:
        frame = inputs.frame(size)
        return Workload(
            lambda: to_tensor(frame, bgr=True, dtype=dtype), lambda: exact.chw(exact.unit(frame[..., ::-1]))
        )


class Normalize(Kernel):
    kernel = "normalize"
    version = "1"
    param_names = ["source"]
    params = [["uint8", "float32"]]

    def workload(self, normalize: Callable, source: str) -> Workload:
        frame = inputs.frame("480x640", source)
        return Workload(lambda: normalize(frame, "imagenet"), lambda: exact.normalized(frame))


class Denormalize(Kernel):
    kernel = "denormalize"
    version = "1"

    def workload(self, denormalize: Callable) -> Workload:
        frame = inputs.frame("480x640")
        tensor = exact.chw(exact.normalized(frame)).astype(np.float32, order="C")
        return Workload(lambda: denormalize(tensor, "imagenet", layout="chw", out_layout="hwc"), lambda: frame)
