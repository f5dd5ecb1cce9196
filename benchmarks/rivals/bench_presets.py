"""A pretrained model's preprocessing, beside transformers' two processors and timm's transform."""

import abc
import functools
import io
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

import pixprep
from benchmarks import inputs

from . import photos
from .contest import Call, Contest, library, only_if

IMAGENET = {"image_mean": inputs.MEAN.tolist(), "image_std": inputs.STD.tolist()}
# The processor, its settings, and timm's for the same job. timm places a crop up to a pixel away.
MODELS: dict[str, tuple[str, dict[str, Any], dict[str, Any] | None]] = {
    "vit": ("ViT", {}, {"crop_mode": "squash", "crop_pct": 1, "interpolation": "bilinear"}),
    "resnet": ("ConvNext", {"size": 224, **IMAGENET}, {"crop_pct": 0.875, "interpolation": "bicubic"}),
    "clip": ("CLIP", {}, {"crop_pct": 1, "interpolation": "bicubic"}),
    "segformer": ("Segformer", {}, None),
    "detr": ("Detr", {}, None),
    "sam": ("Sam", {}, None),
    "qwen2-vl": ("Qwen2VL", {}, None),
}
CONTENDERS = ["pixprep", "transformers_torchvision", "transformers_pil", "timm"]
PROCESSORS = [
    *("Siglip2", "Gemma3", "SmolVLM", "LlavaNext", "LlavaOnevision", "Pixtral", "Mllama", "GotOcr2"),
    *("Blip", "DINOv3ViT", "Sam2", "RTDetr", "DPT", "Qwen2VL", "CLIP"),
]


def processor(model: str, backend: str) -> Any:
    family, settings, _ = MODELS[model]
    library("torch")
    return getattr(library("transformers"), f"{family}ImageProcessor{backend}")(**settings)


@functools.lru_cache(maxsize=1)
def expected(model: str, files: tuple[bytes, ...]) -> NDArray:
    return processor(model, "Pil")([Image.open(io.BytesIO(data)) for data in files], return_tensors="np")[
        "pixel_values"
    ]


class Presets(Contest):
    """The error is the distance from transformers' Pillow-based processor."""

    tolerance = np.inf  # the mean error decides

    def prepare(self, model: str, case: str) -> None:
        self.model, self.files = model, photos.jpegs(case)

    @abc.abstractmethod
    def given(self, contender: str) -> Callable[[], list[Any]]:
        """What makes the contender's input, within the timed call."""

    def exact(self) -> NDArray:
        return expected(self.model, tuple(self.files))

    def error(self, result: Any) -> float:
        if (mean := np.abs(np.asarray(result) - self.exact()).mean()) > 0.1:
            raise ValueError(f"this is another job: the result is off by {mean:g} on average")
        return super().error(result)

    def by_pixprep(self) -> Call:
        family, settings, _ = MODELS[self.model]
        library("torch")
        prepare = pixprep.from_config({"image_processor_type": f"{family}ImageProcessor", **settings}, device="cpu")
        images = self.given("pixprep")
        return lambda: prepare.batch(images())["pixel_values"]

    def by_transformers_torchvision(self) -> Call:
        process, images = processor(self.model, ""), self.given("torchvision")
        return lambda: process(images(), return_tensors="pt")["pixel_values"]

    def by_transformers_pil(self) -> Call:
        process, images = processor(self.model, "Pil"), self.given("pil")
        return lambda: process(images(), return_tensors="pt")["pixel_values"]

    def by_timm(self) -> Call:
        only_if(MODELS[self.model][2] is not None)
        torch, theirs, images = library("torch"), processor(self.model, "Pil"), self.given("timm")
        transform = library("timm.data").create_transform(
            224, mean=theirs.image_mean, std=theirs.image_std, **MODELS[self.model][2]
        )
        return lambda: torch.stack([transform(image) for image in images()])


class PresetFromImages(Presets):
    """Four decoded photos of 375x500 to a batch: as PIL images, and as (3, H, W) uint8 tensors."""

    param_names = ["model", "images", "contender"]
    params = [list(MODELS), ["pil", "tensors"], CONTENDERS]

    def prepare(self, model: str, kind: str) -> None:
        super().prepare(model, "375x500 q90")
        self.kind = kind

    def given(self, contender: str) -> Callable[[], list[Any]]:
        images = [Image.open(io.BytesIO(data)).convert("RGB") for data in self.files]
        if self.kind == "tensors":
            only_if(contender != "timm")  # its transform leaves a uint8 tensor unscaled
            images = [library("torch").from_numpy(np.array(image)).permute(2, 0, 1) for image in images]
        return lambda: images


class PresetFromJpeg(Presets):
    """Four JPEG files in memory to a batch. The torchvision-based processor gets decode_jpeg's tensors."""

    param_names = ["model", "photos", "contender"]
    params = [list(MODELS), ["375x500 q90"], CONTENDERS]

    def given(self, contender: str) -> Callable[[], list[Any]]:
        if contender == "pixprep":
            return lambda: self.files
        if contender != "torchvision":
            return lambda: [Image.open(io.BytesIO(data)) for data in self.files]
        torch, decode_jpeg = library("torch"), library("torchvision.io").decode_jpeg
        tensors = [torch.frombuffer(bytearray(data), dtype=torch.uint8) for data in self.files]
        return lambda: decode_jpeg(tensors)


class AcceleratedProcessor(Contest):
    """Four decoded photos of 375x500 through one of transformers' default processors, with its default settings."""

    param_names = ["processor", "contender"]
    params = [PROCESSORS, ["pixprep", "transformers"]]

    def prepare(self, name: str) -> None:
        self.name = name
        self.images = [Image.open(io.BytesIO(data)).convert("RGB") for data in photos.jpegs("375x500 q90")]

    def exact(self) -> NDArray:
        return self.by_transformers()().numpy()

    def by_pixprep(self) -> Call:
        """The same processor, through `accelerate`."""
        return self.call_of(pixprep.accelerate(self.original()))

    def by_transformers(self) -> Call:
        return self.call_of(self.original())

    def original(self) -> Any:
        library("torchvision")
        return getattr(library("transformers"), f"{self.name}ImageProcessor")()

    def call_of(self, process: Any) -> Call:
        return lambda: process(self.images, return_tensors="pt")["pixel_values"]
