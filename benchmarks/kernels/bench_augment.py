import io
from typing import Any

import numpy as np
from PIL import Image

from benchmarks import exact, inputs

from .harness import Kernel, Workload

COLORS = {"brightness": 1.2, "contrast": 0.8, "saturation": 1.3, "hue": 0.05}


class Augment(Kernel):
    """One draw, replayed: a flipped crop from a JPEG, alone and with four changes of colour; and a quarter turn of an
    array with its mask and boxes."""

    kernel = "transforms.Augment"
    reads_jpeg = True
    version = "1"
    param_names = ["job"]
    params = [["crop", "colors", "labels"]]

    def workload(self, kind: Any, job: str) -> Workload:
        data, augment = inputs.image_file("375x500", "JPEG"), kind(224, device=None)
        image = np.asarray(Image.open(io.BytesIO(data)))
        drawn = augment.draw((375, 500))._replace(box=(60, 80, 250, 330), flip=True)
        cropped = exact.resized(image[60:310, 80:410], (224, 224))[:, ::-1] / 255
        if job == "crop":
            return Workload(lambda: augment(data, params=drawn), lambda: exact.chw(cropped))
        if job == "colors":
            drawn = drawn._replace(colors=tuple(COLORS.items()))
            return Workload(lambda: augment(data, params=drawn), lambda: exact.chw(exact.jittered(cropped, **COLORS)))
        labels = {"mask": inputs.label_masks(1, "regions")[0, :375, :500], "boxes": inputs.boxes(8)[0] * 0.6}
        drawn = drawn._replace(angle=90)
        return Workload(lambda: augment(image, params=drawn, **labels).image, lambda: exact.chw(np.rot90(cropped, -1)))


class AugmentSmall(Kernel):
    """A 64x64 JPEG, where the cost of a call shows. Its parameters are drawn, but can come out only one way."""

    kernel = "transforms.Augment"
    version = "1"

    def workload(self, kind: Any) -> Workload:
        data, augment = (
            inputs.image_file("64x64", "JPEG"),
            kind(48, scale=(1, 1), ratio=(1, 1), flip=1, seed=0, device=None),
        )
        image = np.asarray(Image.open(io.BytesIO(data)))
        return Workload(lambda: augment(data), lambda: exact.chw(exact.resized(image, (48, 48))[:, ::-1] / 255))
