import io
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from benchmarks import exact, inputs

from .harness import Kernel, Workload


class LoadImage(Kernel):
    kernel = "load_image"
    reads_jpeg = True
    version = "1"

    def workload(self, load_image: Callable) -> Workload:
        data = inputs.image_file("375x500", "JPEG")
        return Workload(lambda: load_image(data), lambda: np.asarray(Image.open(io.BytesIO(data)), np.float64))


class LoadOtherFormats(Kernel):
    kernel = "load_image"
    version = "1"
    param_names = ["format"]
    params = [["PNG", "WEBP"]]

    def workload(self, load_image: Callable, format: str) -> Workload:
        data = inputs.image_file("375x500", format)
        return Workload(lambda: load_image(data), lambda: np.asarray(Image.open(io.BytesIO(data)), np.float64))


def classified(data: bytes) -> NDArray:
    return exact.classification_tensor(np.asarray(Image.open(io.BytesIO(data))))


class LoadTensor(Kernel):
    """A JPEG to an ImageNet tensor: by a centre crop, by a flipped box, and from 3 megapixels."""

    kernel = "load_tensor"
    reads_jpeg = True
    version = "1"
    param_names = ["job"]
    params = [["centre", "box", "large", "draft"]]

    def workload(self, load_tensor: Callable, job: str) -> Workload:
        data = inputs.image_file("1536x2048" if job in ("large", "draft") else "375x500", "JPEG")
        if job != "box":
            return Workload(
                lambda: load_tensor(data, 256, crop=224, mode="imagenet", draft=job == "draft"),
                lambda: classified(data),
            )
        window = np.asarray(Image.open(io.BytesIO(data)))[60:310, 80:410]
        return Workload(
            lambda: load_tensor(data, (224, 224), box=(60, 80, 250, 330), flip=True),
            lambda: exact.chw(exact.resized(window, (224, 224))[:, ::-1] / 255),
        )


class LoadBatch(Kernel):
    kernel = "load_batch"
    reads_jpeg = True
    version = "1"

    def workload(self, load_batch: Callable) -> Workload:
        data = inputs.image_file("375x500", "JPEG")
        return Workload(
            lambda: load_batch([data] * 4, 256, crop=224, mode="imagenet"), lambda: np.stack([classified(data)] * 4)
        )


class IterBatches(Kernel):
    kernel = "iter_batches"
    reads_jpeg = True
    version = "1"

    def workload(self, iter_batches: Callable) -> Workload:
        from pixprep import transforms  # which the earliest commits lack

        data = inputs.image_file("375x500", "JPEG")
        prepare = transforms.ResizeToTensor(256, crop=224, mode="imagenet", device=None)
        return Workload(lambda: next(iter_batches([data] * 4, 4, prepare))[1], lambda: np.stack([classified(data)] * 4))
