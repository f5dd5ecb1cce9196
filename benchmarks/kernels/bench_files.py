import io
from collections.abc import Callable

import numpy as np
from PIL import Image

from benchmarks import inputs

from .harness import Kernel, Workload


class LoadImage(Kernel):
    kernel = "load_image"
    version = "1"

    def workload(self, load_image: Callable) -> Workload:
        data = inputs.image_file("375x500", "JPEG")
        return Workload(lambda: load_image(data), lambda: np.asarray(Image.open(io.BytesIO(data)), np.float64))
