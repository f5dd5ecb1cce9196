"""What the transforms share: they hold a function's arguments, and follow torchvision's habits."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable
from typing import Any, ClassVar

from pixprep._inputs.frameworks import owner_of
from pixprep._io.sources import Source, is_source
from pixprep.files import load_image


def annotation_type(image: Any) -> str | None:
    """The type, such as Mask, of a torchvision tensor that is no picture."""
    kind = type(image)
    return (
        kind.__name__
        if kind.__module__.startswith("torchvision.") and kind.__name__ not in ("Image", "Video")
        else None
    )


def guessed_layout(image: Any) -> str | None:
    """torchvision's images are "chw". None leaves it to the functions' own rule."""
    shape = tuple(getattr(image, "shape", ()))
    is_torch = owner_of(image) == "torch"
    return "chw" if len(shape) >= 3 and (shape[-3] or 5) <= 4 and (is_torch or (shape[-1] or 5) > 4) else None


class Transform:
    _function: ClassVar[Callable[..., Any]]
    _annotations: ClassVar[tuple[str, ...]] = ()  # the kinds that it takes
    _file_options: ClassVar[tuple[str, ...]] = ("orient",)  # keywords that apply only where it is given a file

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        signature = inspect.signature(type(self)._function)
        for_files = {name: kwargs.pop(name) for name in self._file_options if name in kwargs}
        try:
            _, *given = signature.bind(None, *args, **kwargs).arguments.items()
        except TypeError as error:
            raise TypeError(f"{type(self).__name__}: {error}") from None
        self.options = dict(given) | for_files
        if "out" in self.options:
            raise TypeError(f"{type(self).__name__} takes no out=: every sample would share it")
        self._makes_torch = "device" in signature.parameters and "device" not in self.options and "torch" in sys.modules

    def __call__(self, image: Any, *more: Any) -> Any:
        if more or isinstance(image, (list, tuple, dict)):
            raise TypeError(f"{type(self).__name__} takes one image, not a sample of several things; apply it to each")
        if annotation_type(image) not in (None, *self._annotations):
            raise TypeError(f"{type(self).__name__} takes an image, not a torchvision {annotation_type(image)}")
        if is_source(image):
            if self.options.get("pixel_format"):
                raise TypeError(
                    f"{type(self).__name__} has a pixel_format, so it takes a frame as an array, not a file"
                )
            return self._load(image, self.options.copy())
        return self._apply(
            image, {name: value for name, value in self.options.items() if name not in self._file_options}
        )

    def _load(self, source: Source, options: dict[str, Any]) -> Any:
        """A file is always (H, W, 3), however few rows it has."""
        image = load_image(source, orient=options.pop("orient", True))
        return self._apply(image, options | {"layout": "hwc"})

    def _apply(self, image: Any, options: dict[str, Any]) -> Any:
        if self._makes_torch and owner_of(image) is None:
            options["device"] = "cpu"
        if not options.get("pixel_format") and (layout := guessed_layout(image)):
            options.setdefault("layout", layout)
        return type(self)._function(image, **options)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in self.options.items())})"
