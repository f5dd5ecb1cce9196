"""Published training recipes, from JPEG bytes to tensors: as they are written, and through `pixprep.accelerate`."""

import abc
import io
import random
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter, ImageOps

import pixprep
from benchmarks import inputs

from . import photos
from .contest import Call, Contest, library

MEAN, STD = inputs.MEAN.tolist(), inputs.STD.tolist()


class RandomBlur:
    """DINO blurs and solarises with classes of its own, which call Pillow."""

    def __init__(self, chance: float) -> None:
        self.chance = chance

    def __call__(self, image: Image.Image) -> Image.Image:
        if random.random() > self.chance:
            return image
        return image.filter(ImageFilter.GaussianBlur(random.uniform(0.1, 2.0)))


class RandomSolarize:
    def __call__(self, image: Image.Image) -> Image.Image:
        return ImageOps.solarize(image) if random.random() < 0.2 else image


class DinoCrops:
    """Two crops of 224 pixels and eight of 96."""

    def __init__(self, tv: Any) -> None:
        def view(size: int, scale: tuple[float, float], *last: Any) -> Any:
            crop = tv.RandomResizedCrop(size, scale, interpolation=tv.InterpolationMode.BICUBIC)
            colors = [tv.RandomApply([tv.ColorJitter(0.4, 0.4, 0.2, 0.1)], 0.8), tv.RandomGrayscale(0.2)]
            return tv.Compose([crop, tv.RandomHorizontalFlip(), *colors, *last, *normalizing(tv)])

        self.views = [view(224, (0.4, 1), RandomBlur(1)), view(224, (0.4, 1), RandomBlur(0.1), RandomSolarize())]
        self.views += [view(96, (0.05, 0.4), RandomBlur(0.5))] * 8

    def __call__(self, image: Image.Image) -> list[Any]:
        return [view(image) for view in self.views]


def normalizing(tv: Any) -> list[Any]:
    if hasattr(tv, "ToDtype"):
        return [tv.ToImage(), tv.ToDtype(library("torch").float32, scale=True), tv.Normalize(MEAN, STD)]
    return [tv.ToTensor(), tv.Normalize(MEAN, STD)]


class Recipe(Contest):
    """Every call starts from one seed, so both contenders do the same work, and the error is from the original."""

    param_names = ["photos", "contender"]
    passes = 8  # over the four photos, so that a call meets each kind of operation

    @abc.abstractmethod
    def recipe(self) -> Callable[[Any], Any]: ...

    def prepare(self, case: str) -> None:
        self.files, self.torch = photos.jpegs(case) * self.passes, library("torch")

    def each(self, pipeline: Callable[[bytes], Any]) -> Call:
        def call() -> Any:
            random.seed(0), np.random.seed(0), self.torch.default_generator.manual_seed(0)
            return [pipeline(data) for data in self.files]

        return call

    def as_written(self) -> Call:
        recipe = self.recipe()
        return self.each(lambda data: recipe(Image.open(io.BytesIO(data)).convert("RGB")))

    def by_pixprep(self) -> Call:
        return self.each(pixprep.accelerate(self.recipe()))

    def exact(self) -> NDArray:
        return self.joined(self.as_written()())

    def error(self, result: Any) -> float:
        return super().error(self.joined(result))

    def joined(self, samples: list[Any]) -> NDArray:
        views = [view for sample in samples for view in (sample if isinstance(sample, list) else [sample])]
        return np.concatenate([view.numpy().ravel() for view in views])


class RecipeRandAugment(Recipe):
    """32 JPEG photos through timm's training transform, with rand-m9-mstd0.5-inc1 and erasing."""

    params = [["375x500 q90"], ["pixprep", "timm"]]
    by_timm = Recipe.as_written

    def recipe(self) -> Any:
        library("torchvision")
        return library("timm.data").create_transform(
            224, True, auto_augment="rand-m9-mstd0.5-inc1", interpolation="bicubic", re_prob=0.25, re_mode="pixel"
        )


class RecipeTrivialAugment(Recipe):
    """32 JPEG photos through torchvision's reference recipe, with TrivialAugmentWide and erasing."""

    params = [["375x500 q90"], ["pixprep", "torchvision"]]
    by_torchvision = Recipe.as_written

    def recipe(self) -> Any:
        tv = library("torchvision.transforms")
        policy = tv.TrivialAugmentWide(interpolation=tv.InterpolationMode.BILINEAR)
        return tv.Compose(
            [tv.RandomResizedCrop(224), tv.RandomHorizontalFlip(), policy, *normalizing(tv), tv.RandomErasing(0.1)]
        )


class RecipeDino(RecipeTrivialAugment):
    """Eight JPEG photos, each to DINO's ten crops."""

    passes = 2

    def recipe(self) -> Any:
        return DinoCrops(library("torchvision.transforms"))


class RecipeEvaluation(RecipeRandAugment):
    """Four JPEG photos through timm's evaluation transform: a bicubic resize to 256, and the central 224."""

    passes = 1

    def recipe(self) -> Any:
        library("torchvision")
        return library("timm.data").create_transform(224, interpolation="bicubic")


class RecipeStep(RecipeTrivialAugment):
    """One step of torchvision v2 and the conversion to floats, on four decoded photos: PIL images or uint8 tensors."""

    param_names = ["photos", "step", "contender"]
    params = [
        ["224x224 PIL", "224x224 tensor", "32x32 PIL"],
        ["flip", "jitter", "rotate", "equalize", "sharpen", "blur"],
        ["pixprep", "torchvision"],
    ]
    tolerance = 0.018  # one level, for the blur

    def prepare(self, case: str, step: str) -> None:
        size, kind = case.split()
        self.torch, self.step, v2 = library("torch"), step, library("torchvision.transforms.v2")
        self.files = [Image.open(io.BytesIO(data)).convert("RGB") for data in photos.jpegs(f"{size} q90")]
        if kind == "tensor":
            self.files = list(map(v2.PILToTensor(), self.files))

    def recipe(self) -> Any:
        v2 = library("torchvision.transforms.v2")
        steps = {
            "flip": v2.RandomHorizontalFlip(1),
            "jitter": v2.ColorJitter(0.4, 0.4, 0.4, 0.1),
            "rotate": v2.RandomRotation(30, v2.InterpolationMode.BILINEAR),
            "equalize": v2.RandomEqualize(1),
            "sharpen": v2.RandomAdjustSharpness(1.8, 1),
            "blur": v2.GaussianBlur(9),
        }
        return v2.Compose([steps[self.step], *normalizing(v2)])

    def as_written(self) -> Call:
        return self.each(self.recipe())

    by_torchvision = as_written
