"""Random augmentation to normalised tensors, by each library's own pipeline."""

import importlib.util
import io
import math
import os
import random
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

import pixprep
from benchmarks import exact, inputs
from pixprep import transforms

from . import photos
from .contest import Call, Contest, library

MEAN, STD = inputs.MEAN.tolist(), inputs.STD.tolist()


@dataclass(frozen=True)
class Ranges:
    scale: tuple[float, float]
    ratio: tuple[float, float]
    flip: float
    degrees: tuple[float, float]
    colors: dict[str, tuple[float, float]]


# The area is held at RandomResizedCrop's mean, so that no contender is timed on luckier draws.
TIMED = Ranges(
    (0.45, 0.45),
    (3 / 4, 4 / 3),
    0.5,
    (-30, 30),
    {"brightness": (0.6, 1.4), "contrast": (0.6, 1.4), "saturation": (0.6, 1.4), "hue": (-0.1, 0.1)},
)
# These leave one outcome, which can be checked. The order of the colours is still random, but moves it little.
CHECKED = Ranges(
    (1, 1),
    (4 / 3, 4 / 3),
    1,
    (90, 90),
    {"brightness": (0.7, 0.7), "contrast": (0.7, 0.7), "saturation": (0.8, 0.8), "hue": (0.04, 0.04)},
)

Pipeline = Callable[[int], Any]  # from a photo's index to its tensor


def import_albumentations() -> None:
    """It needs an albucore that is slower than the one which is a rival in its own right. So `make peers` puts the old
    one in a folder that only this import sees."""
    if "albumentations" in sys.modules or not importlib.util.find_spec("albumentations"):
        return

    def forget_albucore() -> dict[str, Any]:
        return {name: sys.modules.pop(name) for name in list(sys.modules) if name.partition(".")[0] == "albucore"}

    os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"  # or it asks PyPI for its newest release
    newer = forget_albucore()
    sys.path.insert(0, str(Path(sys.prefix, "for-albumentations")))
    try:
        importlib.import_module("albumentations")
    finally:
        sys.path.pop(0)
        forget_albucore()
        sys.modules.update(newer)


class Augment(Contest):
    """Four JPEG photos: a random 224x224 crop and flip. Albumentations decodes with OpenCV, and does not antialias."""

    param_names = ["photos", "contender"]
    params = [["375x500 q90"], ["pixprep", "albumentations", "torchvision"]]
    tolerance = np.inf  # the mean error decides
    changes_colors = has_labels = False
    side, checked = 224, CHECKED

    def prepare(self, case: str) -> None:
        self.files = photos.jpegs(case)
        self.images = [np.array(Image.open(io.BytesIO(data))) for data in self.files]
        self.mask, self.boxes = inputs.label_masks(1, "regions")[0, :375, :500].copy(), inputs.boxes(8)[0] * 0.58

    def exact(self) -> NDArray:
        image = exact.resized(self.images[0], (self.side, self.side))[:, ::-1] / 255
        if self.changes_colors:
            image = exact.jittered(image, **{name: low for name, (low, _) in CHECKED.colors.items()})
        return exact.chw(((np.rot90(image, -1) if self.has_labels else image) - inputs.MEAN) / inputs.STD)

    def error(self, result: Any) -> float:
        checked = np.asarray(self.build(self.checked)(0))
        if (mean := np.abs(checked - self.exact()).mean()) > 0.08:
            raise ValueError(f"this is another job: the result is off by {mean:g} on average")
        return super().error(checked)

    def each(self, build: Callable[[Ranges], Pipeline]) -> Call:
        self.build, pipeline = build, build(TIMED)
        return lambda: [pipeline(index) for index in range(len(self.files))]

    def by_pixprep(self) -> Call:
        def build(ranges: Ranges) -> Pipeline:
            more = ranges.colors if self.changes_colors else {"degrees": ranges.degrees} if self.has_labels else {}
            augment = transforms.Augment(
                self.side,
                scale=ranges.scale,
                ratio=ranges.ratio,
                flip=ranges.flip,
                mode="imagenet",
                device=None,
                **more,
            )
            if self.has_labels:
                return lambda index: augment(self.images[index], mask=self.mask, boxes=self.boxes).image
            return lambda index: augment(self.files[index])

        return self.each(build)

    def by_albumentations(self) -> Call:
        """Its result is left channels-last in memory."""
        import_albumentations()
        cv2, a, labels = library("cv2"), library("albumentations"), np.arange(len(self.boxes))

        def build(ranges: Ranges) -> Pipeline:
            steps = [
                a.RandomResizedCrop((self.side, self.side), ranges.scale, ranges.ratio),
                a.HorizontalFlip(ranges.flip),
            ]
            if self.changes_colors:
                steps.append(a.ColorJitter(**ranges.colors, p=1))
            if self.has_labels:
                steps.append(a.Rotate((-ranges.degrees[1], -ranges.degrees[0]), fill_mask=255, p=1))
            boxes = a.BboxParams("pascal_voc", label_fields=["labels"]) if self.has_labels else None
            augment = a.Compose([*steps, a.Normalize(MEAN, STD)], boxes)

            def pipeline(index: int) -> NDArray:
                if self.has_labels:
                    sample = augment(image=self.images[index], mask=self.mask, bboxes=self.boxes, labels=labels)
                else:
                    sample = augment(
                        image=cv2.imdecode(np.frombuffer(self.files[index], np.uint8), cv2.IMREAD_COLOR_RGB)
                    )
                return sample["image"].transpose(2, 0, 1)

            return pipeline

        return self.each(build)

    def by_torchvision(self) -> Call:
        """decode_jpeg and v2, on uint8 until the end."""
        torch, v2, tv = library("torch"), library("torchvision.transforms.v2"), library("torchvision.tv_tensors")
        decode_jpeg = library("torchvision.io").decode_jpeg
        files = [torch.frombuffer(bytearray(data), dtype=torch.uint8) for data in self.files]
        images = [tv.Image(torch.from_numpy(image).permute(2, 0, 1)) for image in self.images]
        labels = tv.Mask(self.mask), tv.BoundingBoxes(self.boxes, format="XYXY", canvas_size=(375, 500))

        def build(ranges: Ranges) -> Pipeline:
            steps = [v2.RandomResizedCrop(self.side, ranges.scale, ranges.ratio), v2.RandomHorizontalFlip(ranges.flip)]
            if self.changes_colors:
                steps.append(v2.ColorJitter(**ranges.colors))
            if self.has_labels:
                fill = {tv.Mask: 255, "others": 0}
                steps.append(v2.RandomAffine(ranges.degrees, interpolation=v2.InterpolationMode.BILINEAR, fill=fill))
            steps += [
                v2.ToDtype(torch.float32),
                v2.Normalize((inputs.MEAN * 255).tolist(), (inputs.STD * 255).tolist(), inplace=True),
            ]
            augment = v2.Compose(steps)
            if self.has_labels:
                return lambda index: augment(images[index], *labels)[0]
            return lambda index: augment(decode_jpeg(files[index]))

        return self.each(build)


class AugmentSmall(Augment):
    """Four 64x64 JPEG photos: a random crop to 64x64, and a flip. The cost of a call decides here."""

    params = [["64x64 q90"], ["pixprep", "simplejpeg", "albumentations", "torchvision"]]
    side, checked = 64, replace(CHECKED, ratio=(1, 1))

    def by_simplejpeg(self) -> Call:
        """With OpenCV's resize, flip and table of normalised levels. Its result is left channels-last in memory."""
        decode_jpeg, cv2, size = library("simplejpeg").decode_jpeg, library("cv2"), (self.side, self.side)
        table = ((np.arange(256).reshape(1, 256, 1) / 255 - inputs.MEAN) / inputs.STD).astype(np.float32)

        def build(ranges: Ranges) -> Pipeline:
            log_ratio = [math.log(end) for end in ranges.ratio]

            def pipeline(index: int) -> NDArray:
                image = decode_jpeg(self.files[index])
                height, width, _ = image.shape
                area, ratio = height * width * random.uniform(*ranges.scale), math.exp(random.uniform(*log_ratio))
                rows, columns = round(math.sqrt(area / ratio)), round(math.sqrt(area * ratio))  # these always fit
                top, left = random.randrange(height - rows + 1), random.randrange(width - columns + 1)
                image = cv2.resize(image[top : top + rows, left : left + columns], size)
                return cv2.LUT(cv2.flip(image, 1) if random.random() < ranges.flip else image, table).transpose(2, 0, 1)

            return pipeline

        return self.each(build)


class AugmentColors(Augment):
    """The same, with brightness, contrast, saturation and hue."""

    changes_colors = True


class AugmentLabels(Augment):
    """Four decoded photos, each with a mask and eight boxes: a random crop, flip and rotation."""

    has_labels = True


class AugmentPng(Contest):
    """A 1024x2048 PNG photo and its PNG mask: a random crop to 512x512, and a flip."""

    param_names = ["contender"]
    params = [["pixprep", "albumentations"]]
    tolerance = 0.15  # of the mean error, which aliasing alone takes to 0.09
    sides, ratio = (512, 512), (2, 2)

    def prepare(self) -> None:
        self.photo, self.labels = photos.mosaic(1024, 2048, 0), photos.segments(1024, 2048)
        self.files = [
            photos.encoded(each, "PNG", compress_level=3) for each in (self.photo, Image.fromarray(self.labels))
        ]

    def exact(self) -> NDArray:
        image = exact.resized(np.asarray(self.photo), self.sides)[:, ::-1] / 255
        return exact.chw((image - inputs.MEAN) / inputs.STD)

    def error(self, result: Any) -> float:
        """The mean, where the draws leave one outcome. Labels that are off count too."""
        image, mask = self.build(replace(CHECKED, ratio=self.ratio))()
        return float(np.abs(image - self.exact()).mean() + (mask != self.labels[1::2, 2::4][:, ::-1]).mean() / 2)

    def by_pixprep(self) -> Call:
        def build(ranges: Ranges) -> Call:
            draws = {"scale": ranges.scale, "ratio": ranges.ratio, "flip": ranges.flip}
            augment = transforms.Augment(self.sides, **draws, mode="imagenet", device=None)
            return lambda: augment(self.files[0], mask=pixprep.load_mask(self.files[1]))[:2]

        self.build = build
        return build(TIMED)

    def by_albumentations(self) -> Call:
        """OpenCV decodes. It does not antialias, and its result is left channels-last in memory."""
        import_albumentations()
        cv2, a = library("cv2"), library("albumentations")
        photo, labels = (np.frombuffer(data, np.uint8) for data in self.files)

        def build(ranges: Ranges) -> Call:
            crop = a.RandomResizedCrop(self.sides, ranges.scale, ranges.ratio)
            augment = a.Compose([crop, a.HorizontalFlip(ranges.flip), a.Normalize()])

            def call() -> tuple[NDArray, NDArray]:
                image = cv2.imdecode(photo, cv2.IMREAD_COLOR_RGB)
                sample = augment(image=image, mask=cv2.imdecode(labels, cv2.IMREAD_UNCHANGED))
                return sample["image"].transpose(2, 0, 1), sample["mask"]

            return call

        self.build = build
        return build(TIMED)
