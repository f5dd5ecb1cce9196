"""The kernels as picklable callables, for torchvision's `Compose` and for DataLoader workers.

>>> import numpy as np
>>> prepare = ResizeToTensor(256, crop=224, mode="imagenet")
>>> tuple(prepare(np.zeros((375, 500, 3), np.uint8)).shape)
(3, 224, 224)

Each takes its function's arguments, less the image. They differ from the functions in two ways, so
that they mix with torchvision's own:

- With no `layout`, an image is "chw" if its third axis from the end is at most 4 long, and it is a
  torch tensor or cannot be "hwc".
- With no `device`, those that make a tensor give a torch tensor, provided that torch had been imported
  when the transform was made. `device=None` gives NumPy arrays in any case.
"""

import inspect
import sys
from collections.abc import Callable
from typing import Any, ClassVar

from pixprep._frameworks import framework_of
from pixprep.convert import normalize, to_tensor
from pixprep.letterboxing import letterbox
from pixprep.masks import decode_mask
from pixprep.resizing import resize, resize_to_tensor

__all__ = ["DecodeMask", "Letterbox", "Normalize", "Resize", "ResizeToTensor", "ToTensor"]


class _Transform:
    _function: ClassVar[Callable[..., Any]]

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

    def __call__(self, image: Any) -> Any:
        options, shape = self.options.copy(), tuple(getattr(image, "shape", ()))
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
    """`pixprep.resize`, as in `Resize(256)`. A PIL image gives a NumPy array."""

    _function = resize


class ResizeToTensor(_Transform):
    """`pixprep.resize_to_tensor`, as in `ResizeToTensor(256, crop=224, mode="imagenet")`."""

    _function = resize_to_tensor


class Letterbox(_Transform):
    """`pixprep.letterbox`, as in `Letterbox(640)`. It gives the tensor, or with `with_placement=True` both."""

    _function = letterbox

    def __init__(self, *args: Any, with_placement: bool = False, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.with_placement = with_placement

    def __call__(self, image: Any) -> Any:
        both = super().__call__(image)
        return both if self.with_placement else both[0]


class DecodeMask(_Transform):
    """`pixprep.decode_mask`, as in `DecodeMask(VOC, unknown=255)`."""

    _function = decode_mask
