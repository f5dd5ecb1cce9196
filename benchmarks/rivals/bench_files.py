import io

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

import pixprep
from benchmarks import inputs

from . import photos
from .contest import Call, Contest, library


class LoadImage(Contest):
    """A 375x500 file in memory to an upright, writable RGB array."""

    tolerance = 3  # JPEG decoders may round differently
    param_names = ["format", "contender"]
    params = [["JPEG", "PNG"], ["pixprep", "pillow", "opencv"]]

    def prepare(self, format: str) -> None:
        self.data = inputs.image_file("375x500", format)

    def exact(self) -> NDArray:
        return self.by_pillow()()

    def by_pixprep(self) -> Call:
        return lambda: pixprep.load_image(self.data)

    def by_pillow(self) -> Call:
        return lambda: np.array(ImageOps.exif_transpose(Image.open(io.BytesIO(self.data))).convert("RGB"))

    def by_opencv(self) -> Call:
        cv2 = library("cv2")
        return lambda: cv2.imdecode(np.frombuffer(self.data, np.uint8), cv2.IMREAD_COLOR_RGB)


class LoadPhoto(LoadImage):
    """A photograph, from JPEG."""

    param_names = ["photo", "contender"]
    params = [["375x500 q75", "375x500 q95", "3000x4000 q90"], ["pixprep", "pillow", "opencv"]]

    def prepare(self, case: str) -> None:
        self.data = photos.jpegs(case)[-1]
