"""What `accelerate` runs, with fixed draws. The steps are called on its stand-in image, so torch is not needed."""

import importlib
import io
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageEnhance, ImageFilter, ImageOps

from benchmarks import inputs

from .harness import Kernel, Workload


def through_pillows_methods(job: str, image: Image.Image) -> Image.Image:
    if job == "recipe":
        image = ImageOps.mirror(image.crop((80, 60, 410, 310)).resize((224, 224), Image.Resampling.BICUBIC))
    if job in ("recipe", "rotate"):
        image = image.rotate(27, Image.Resampling.BICUBIC, fillcolor=(124, 116, 104))
    if job in ("recipe", "equalize"):
        image = ImageOps.equalize(image)
    return image.filter(ImageFilter.GaussianBlur(1.5)) if job == "box_blur" else image


def by_pillow(job: str, image: Image.Image) -> NDArray:
    if job == "gaussian_blur":
        weights = np.exp(-0.5 * (np.arange(-4, 5) / 1.5) ** 2)
        windows = np.lib.stride_tricks.sliding_window_view(
            np.pad(image, [(4, 4), (4, 4), (0, 0)], "reflect"), (9, 9), (0, 1)
        )
        return windows @ weights @ weights / weights.sum() ** 2
    if job == "colors":
        hue, *rest = ImageEnhance.Contrast(image).enhance(0.8).convert("HSV").split()
        image = Image.merge("HSV", [hue.point(lambda level: (level + 12) % 256), *rest]).convert("RGB")
    return np.asarray(
        ImageEnhance.Sharpness(image).enhance(1.8) if job == "sharpen" else through_pillows_methods(job, image)
    )


def by_pixprep(job: str, image: Any) -> NDArray:
    lazy = through_pillows_methods(job, image).lazy
    if job == "colors":
        lazy = lazy.change("contrast", 0.8, "pillow").change("hue", 0.05, "pillow")
    elif job == "sharpen":
        lazy = lazy.sharpen(1.8, "pillow")
    elif job == "gaussian_blur":
        lazy = lazy.gaussian_blur((9, 9), (1.5, 1.5))
    return lazy.as_bytes()


class RecipeSteps(Kernel):
    """One draw of RandAugment's recipe, from a JPEG; and each kernel on a 224x224 PIL image."""

    kernel = "accelerate"
    reads_jpeg = True
    version = "1"
    param_names = ["job"]
    params = [["recipe", "colors", "rotate", "equalize", "sharpen", "box_blur", "gaussian_blur"]]

    def workload(self, _: Any, job: str) -> Workload:
        images, data = importlib.import_module("pixprep._recipes.images"), inputs.image_file("375x500", "JPEG")
        image = Image.open(io.BytesIO(data))
        if job == "recipe":
            return Workload(lambda: by_pixprep(job, images.StandIn.for_file(data)), lambda: by_pillow(job, image))
        image = image.crop((0, 0, 224, 224))
        return Workload(lambda: by_pixprep(job, images.adopted(image)), lambda: by_pillow(job, image))
