from collections.abc import Callable

import numpy as np
from PIL import Image

from benchmarks import exact, inputs

from .harness import Kernel, Workload


class FromConfig(Kernel):
    """DINOv2's preprocessing, of a PIL image."""

    kernel = "from_config"
    version = "1"

    def workload(self, from_config: Callable) -> Workload:
        image = Image.fromarray(inputs.frame("375x500"))
        stats = {"image_mean": inputs.MEAN.tolist(), "image_std": inputs.STD.tolist()}
        prepare = from_config({"image_processor_type": "BitImageProcessor", "size": 256, **stats})
        pixels = np.asarray(image.resize((341, 256), Image.Resampling.BICUBIC))[16:240, 58:282]
        return Workload(lambda: prepare(image), lambda: exact.chw(exact.normalized(pixels)))
