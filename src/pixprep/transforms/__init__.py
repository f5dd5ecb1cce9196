"""The kernels as picklable callables, for torchvision's `Compose` and for DataLoader workers.

>>> import numpy as np
>>> prepare = ResizeToTensor(256, crop=224, mode="imagenet")
>>> tuple(prepare(np.zeros((375, 500, 3), np.uint8)).shape)
(3, 224, 224)

`Augment` is for training. Each of the others takes its function's arguments, and is called with one image or one
file (a path, bytes or an open file). They differ from the functions in these ways, to mix with torchvision's own:

- With no `layout`, an image is "chw" if its third axis from the end is at most 4 long, and it is a
  torch tensor or cannot be "hwc".
- `ToTensor`, `ResizeToTensor` and `Letterbox` give a torch tensor, provided that torch had been imported
  when they were made. `device=None` gives NumPy arrays in any case.
- `Resize` gives a PIL image for one, provided that torchvision had been imported, since its transforms
  skip NumPy arrays. It resizes a torchvision `Mask` with nearest. Under "nearest", a palette image
  stays one, with the same indices.
"""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from pixprep._inputs.pillow import is_pil
from pixprep._io.sources import Source
from pixprep._plans.filters import filter_named
from pixprep.convert import normalize, to_tensor
from pixprep.files import load_mask, load_tensor
from pixprep.letterboxing import letterbox
from pixprep.masks import decode_mask
from pixprep.resizing import resize, resize_to_tensor
from pixprep.transforms._annotations import Sample
from pixprep.transforms._augment import Augment
from pixprep.transforms._base import Transform, annotation_type

__all__ = ["Augment", "DecodeMask", "Letterbox", "Normalize", "Resize", "ResizeToTensor", "Sample", "ToTensor"]


class ToTensor(Transform):
    """`pixprep.to_tensor`, as in `ToTensor("imagenet")`."""

    _function = to_tensor


class Normalize(Transform):
    """`pixprep.normalize`, as in `Normalize("imagenet")` or `Normalize(mean=0.5, std=0.5)`."""

    _function = normalize


class Resize(Transform):
    """`pixprep.resize`, as in `Resize(256)`."""

    _function = resize
    _annotations = ("Mask",)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._keeps_pil = "torchvision" in sys.modules

    def _load(self, source: Source, options: dict[str, Any]) -> Any:
        result = super()._load(source, options)
        return sys.modules["PIL.Image"].fromarray(result) if self._keeps_pil and result.dtype == "uint8" else result

    def _apply(self, image: Any, options: dict[str, Any]) -> Any:
        if annotation_type(image):
            masks = image.reshape(-1, *image.shape[-2:])
            options.update(interpolation="nearest", layout="hw", exact=False)
            result = resize(masks, **options)
            return result.reshape(*image.shape[:-2], *result.shape[1:]).as_subclass(type(image))
        if is_pil(image) and image.mode == "P" and filter_named(options.get("interpolation", "bilinear")) == "nearest":
            return self._resize_indices(image, options)
        result = super()._apply(image, options)
        return sys.modules["PIL.Image"].fromarray(result) if self._keeps_pil and is_pil(image) else result

    def _resize_indices(self, image: Any, options: dict[str, Any]) -> Any:
        options["layout"] = "hw"
        indices = resize(np.asarray(image), **options)
        result = sys.modules["PIL.Image"].fromarray(indices)
        result.putpalette(image.getpalette(None) or [], image.palette.mode if image.palette else "RGB")
        result.info = image.info.copy()
        return result


class ResizeToTensor(Transform):
    """`pixprep.resize_to_tensor`, as in `ResizeToTensor(256, crop=224, mode="imagenet")`.

    A file goes to `load_tensor`, with any `draft=` and `orient=`.
    """

    _function = resize_to_tensor
    _file_options = ("draft", "orient")

    def _load(self, source: Source, options: dict[str, Any]) -> Any:
        options.update({"device": "cpu"} if self._makes_torch else {}, layout=None)
        options = {name: value for name, value in options.items() if name not in ("pixel_format", "color_space")}
        return load_tensor(source, **options)


class Letterbox(Transform):
    """`pixprep.letterbox`, as in `Letterbox(640)`. It gives the tensor, or with `with_placement=True` both."""

    _function = letterbox

    def __init__(self, *args: Any, with_placement: bool = False, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.with_placement = with_placement

    def _apply(self, image: Any, options: dict[str, Any]) -> Any:
        both = super()._apply(image, options)
        return both if self.with_placement else both[0]


class DecodeMask(Transform):
    """`pixprep.decode_mask`, as in `DecodeMask(VOC, unknown=255)`. A file goes to `load_mask`."""

    _function = decode_mask
    _file_options = ()
    _annotations = ("Mask",)

    def _load(self, source: Source, options: dict[str, Any]) -> Any:
        return load_mask(source, **{name: options[name] for name in ("palette", "unknown") if name in options})
