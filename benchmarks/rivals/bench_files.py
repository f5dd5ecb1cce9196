import io
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

import pixprep
from benchmarks import inputs

from . import photos
from .contest import Call, Contest, library, only_if

CONTENDERS = ["pixprep", "pillow", "opencv", "imagecodecs", "kornia_rs", "simplejpeg"]


class LoadImage(Contest):
    """A 375x500 file in memory to an upright, writable RGB array."""

    tolerance = 3  # JPEG decoders may round differently
    param_names = ["format", "contender"]
    params = [["JPEG", "PNG"], CONTENDERS]

    def prepare(self, format: str) -> None:
        self.keep(inputs.image_file("375x500", format))

    def keep(self, data: bytes) -> None:
        image = Image.open(io.BytesIO(data))
        self.data, self.format, self.sides = data, image.format, image.size[::-1]

    def exact(self) -> NDArray:
        return self.by_pillow()()

    def by_pixprep(self) -> Call:
        return lambda: pixprep.load_image(self.data)

    def by_pillow(self) -> Call:
        return lambda: np.array(ImageOps.exif_transpose(Image.open(io.BytesIO(self.data))).convert("RGB"))

    def by_opencv(self) -> Call:
        cv2 = library("cv2")
        return lambda: cv2.imdecode(np.frombuffer(self.data, np.uint8), cv2.IMREAD_COLOR_RGB)

    def by_imagecodecs(self) -> Call:
        """It is told the format, and reads no EXIF."""
        name = {"JPEG": "jpeg8", "PNG": "png", "WEBP": "webp"}[self.format]
        decode: Callable[[bytes], NDArray] = getattr(library("imagecodecs"), f"{name}_decode")
        return lambda: decode(self.data)

    def by_kornia_rs(self) -> Call:
        """It is told the format, and a PNG's size, and reads no EXIF."""
        only_if(self.format != "WEBP")
        decoders = library("kornia_rs").io
        if self.format == "PNG":
            return lambda: decoders.decode_image_png_u8(self.data, self.sides, "rgb")
        return lambda: decoders.decode_image_jpegturbo(self.data, "rgb")

    def by_simplejpeg(self) -> Call:
        """It reads no EXIF."""
        only_if(self.format == "JPEG")
        decode_jpeg = library("simplejpeg").decode_jpeg
        return lambda: decode_jpeg(self.data)


class LoadPhoto(LoadImage):
    """A photograph, from JPEG at some quality, or from PNG or WebP as Pillow saves them."""

    param_names = ["photo", "contender"]
    params = [["375x500 q75", "375x500 q95", "3000x4000 q90", "64x64 q90", "375x500 PNG", "375x500 WEBP"], CONTENDERS]

    def prepare(self, case: str) -> None:
        self.keep(photos.files(case)[-1])


class LoadLargeMask(Contest):
    """A 1024x2048 PNG of grey labels in regions, as Cityscapes has them, to an array."""

    tolerance = 0
    param_names = ["contender"]
    params = [["pixprep", "pillow", "opencv", "imagecodecs", "kornia_rs"]]

    def prepare(self) -> None:
        self.labels = photos.segments(1024, 2048)
        self.data = photos.encoded(Image.fromarray(self.labels), "PNG")

    def exact(self) -> NDArray:
        return self.labels

    def by_pixprep(self) -> Call:
        return lambda: pixprep.load_mask(self.data)

    def by_pillow(self) -> Call:
        return lambda: np.array(Image.open(io.BytesIO(self.data)))

    def by_opencv(self) -> Call:
        cv2 = library("cv2")
        return lambda: cv2.imdecode(np.frombuffer(self.data, np.uint8), cv2.IMREAD_UNCHANGED)

    def by_imagecodecs(self) -> Call:
        png_decode = library("imagecodecs").png_decode
        return lambda: png_decode(self.data)

    def by_kornia_rs(self) -> Call:
        """It is told the size."""
        decode = library("kornia_rs").io.decode_image_png_u8
        return lambda: np.asarray(decode(self.data, self.labels.shape, "mono"))[..., 0]
