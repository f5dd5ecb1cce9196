"""What the transforms share: they hold a function's arguments, and follow torchvision's habits."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable
from typing import Any, ClassVar

from pixprep._dispatch import chosen_device
from pixprep._inputs.frameworks import annotation_type, owner_of
from pixprep._inputs.layouts import layout_of
from pixprep._io.sources import Source, is_source
from pixprep.files import load_image

_FILE_OPTIONS = ("draft", "orient")


class Transform:
    _function: ClassVar[Callable[..., Any]]
    _annotations: ClassVar[tuple[str, ...]] = ()  # the kinds that it takes

    def _hold(self, constructor: Callable[..., None], arguments: dict[str, Any]) -> None:
        """Keeps the constructor's arguments that are not at their defaults. `arguments` are its `locals()`."""
        _, *parameters = inspect.signature(constructor).parameters.values()
        self.options = {
            each.name: arguments[each.name] for each in parameters if arguments[each.name] is not each.default
        }
        device = chosen_device(arguments.get("device"))
        if self.options.get("device") == "auto":
            del self.options["device"]
        # By default only what is no tensor yet becomes one, so that a tensor stays on its device.
        self._makes_torch = device is not None and "device" not in self.options
        # Its transforms pass over a NumPy array, so a PIL image or a file must not become one.
        self._for_torchvision = "torchvision" in sys.modules

    def __call__(self, image: Any, *more: Any) -> Any:
        if more or (isinstance(image, (list, tuple, dict)) and not is_source(image)):
            raise TypeError(f"{type(self).__name__} takes one image, not a sample of several things; apply it to each")
        if annotation_type(image) not in (None, *self._annotations):
            raise TypeError(f"{type(self).__name__} takes an image, not a torchvision {annotation_type(image)}")
        if is_source(image):
            if self.options.get("pixel_format"):
                raise TypeError(
                    f"{type(self).__name__} has a pixel_format, so it takes a frame as an array, not a file"
                )
            return self._load(image, self.options.copy())
        return self._apply(image, {name: value for name, value in self.options.items() if name not in _FILE_OPTIONS})

    def _load(self, source: Source, options: dict[str, Any]) -> Any:
        """A file is always (H, W, 3), however few rows it has."""
        image = load_image(source, orient=options.pop("orient", True))
        return self._apply(image, options | {"layout": "hwc"})

    def _apply(self, image: Any, options: dict[str, Any]) -> Any:
        if self._makes_torch and owner_of(image) is None:
            options["device"] = "cpu"
        if not options.get("pixel_format"):
            options["layout"] = layout_of(image, options.get("layout"))
        return type(self)._function(image, **options)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in self.options.items())})"
