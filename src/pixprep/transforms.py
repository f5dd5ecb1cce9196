"""The kernels as picklable callables, for torchvision's `Compose` and for DataLoader workers.

>>> import numpy as np
>>> prepare = ResizeToTensor(256, crop=224, mode="imagenet")
>>> tuple(prepare(np.zeros((375, 500, 3), np.uint8)).shape)
(3, 224, 224)

Each takes its function's arguments, and is called with one image. They differ from the functions in
these ways, so that they mix with torchvision's own:

- With no `layout`, an image is "chw" if its third axis from the end is at most 4 long, and it is a
  torch tensor or cannot be "hwc".
- `ToTensor`, `ResizeToTensor` and `Letterbox` give a torch tensor, provided that torch had been imported
  when they were made. `device=None` gives NumPy arrays in any case.
- `Resize` gives a PIL image for one, provided that torchvision had been imported, since its transforms
  skip NumPy arrays. It resizes a torchvision `Mask` with nearest.
"""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable
from typing import Any, ClassVar

from pixprep._arrays import is_pil
from pixprep._frameworks import framework_of
from pixprep.convert import normalize, to_tensor
from pixprep.letterboxing import letterbox
from pixprep.masks import decode_mask
from pixprep.resizing import resize, resize_to_tensor

__all__ = ["DecodeMask", "Letterbox", "Normalize", "Resize", "ResizeToTensor", "ToTensor"]


def _annotation(image: Any) -> str | None:
    """The type, such as Mask, of a torchvision tensor that is no picture."""
    kind = type(image)
    return (
        kind.__name__
        if kind.__module__.startswith("torchvision.") and kind.__name__ not in ("Image", "Video")
        else None
    )


class _Transform:
    _function: ClassVar[Callable[..., Any]]
    _annotations: ClassVar[tuple[str, ...]] = ()  # the kinds that it takes

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        signature = inspect.signature(type(self)._function)
        try:
            _, *given = signature.bind(None, *args, **kwargs).arguments.items()
        except TypeError as error:
            raise TypeError(f"{type(self).__name__}: {error}") from None
        self.options = dict(given)
        if "out" in self.options:
            raise TypeError(f"{type(self).__name__} takes no out=: every sample would share it")
        self._makes_torch = "device" in signature.parameters and "device" not in self.options and "torch" in sys.modules

    def __call__(self, image: Any, *more: Any) -> Any:
        if more or isinstance(image, (list, tuple, dict)):
            raise TypeError(f"{type(self).__name__} takes one image, not a sample of several things; apply it to each")
        if _annotation(image) not in (None, *self._annotations):
            raise TypeError(f"{type(self).__name__} takes an image, not a torchvision {_annotation(image)}")
        return self._apply(image, self.options.copy())

    def _apply(self, image: Any, options: dict[str, Any]) -> Any:
        shape = tuple(getattr(image, "shape", ()))
        framework = framework_of(image.__class__)
        if self._makes_torch and framework is None:
            options["device"] = "cpu"
        if len(shape) >= 3 and (shape[-3] or 5) <= 4 and (framework == "torch" or (shape[-1] or 5) > 4):
            options.setdefault("layout", "chw")
        return type(self)._function(image, **options)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in self.options.items())})"


class ToTensor(_Transform):
    """`pixprep.to_tensor`, as in `ToTensor("imagenet")`."""

    _function = to_tensor


class Normalize(_Transform):
    """`pixprep.normalize`, as in `Normalize("imagenet")` or `Normalize(mean=0.5, std=0.5)`."""

    _function = normalize


class Resize(_Transform):
    """`pixprep.resize`, as in `Resize(256)`."""

    _function = resize
    _annotations = ("Mask",)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._keeps_pil = "torchvision" in sys.modules

    def _apply(self, image: Any, options: dict[str, Any]) -> Any:
        if _annotation(image):
            masks = image.reshape(-1, *image.shape[-2:])
            result = resize(masks, options["size"], "nearest", layout="hw")
            return result.reshape(*image.shape[:-2], *result.shape[1:]).as_subclass(type(image))
        result = super()._apply(image, options)
        return sys.modules["PIL.Image"].fromarray(result) if self._keeps_pil and is_pil(image) else result


class ResizeToTensor(_Transform):
    """`pixprep.resize_to_tensor`, as in `ResizeToTensor(256, crop=224, mode="imagenet")`."""

    _function = resize_to_tensor


class Letterbox(_Transform):
    """`pixprep.letterbox`, as in `Letterbox(640)`. It gives the tensor, or with `with_placement=True` both."""

    _function = letterbox

    def __init__(self, *args: Any, with_placement: bool = False, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.with_placement = with_placement

    def _apply(self, image: Any, options: dict[str, Any]) -> Any:
        both = super()._apply(image, options)
        return both if self.with_placement else both[0]


class DecodeMask(_Transform):
    """`pixprep.decode_mask`, as in `DecodeMask(VOC, unknown=255)`."""

    _function = decode_mask
    _annotations = ("Mask",)
