"""PIL images. Pillow is never imported here: whoever has an image has imported it already."""

import sys
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

_AS_STORED = frozenset({"L", "LA", "RGB", "RGBA", "I", "F", "I;16", "I;16L", "I;16B", "I;16N"})
_CONVERTED = {"1": "L", "La": "LA", "PA": "RGBA", "RGBa": "RGBA"}


class PILImage(Protocol):
    """A PIL.Image.Image."""

    def getbands(self) -> tuple[str, ...]: ...


def is_pil(value: object) -> bool:
    module = sys.modules.get("PIL.Image")
    return isinstance(value, getattr(module, "Image", ()))  # Another thread may be halfway through importing it.


def is_deep(image: Any) -> bool:
    """Whether its values have more than 8 bits."""
    return bool(image.mode == "F" or image.mode.startswith("I"))


def pixels(image: Any) -> NDArray[Any]:
    """Grey, grey and alpha, RGB or RGBA. Palettes and other colour spaces become RGB."""
    if image.mode not in _AS_STORED:
        if image.mode == "P" and "transparency" in image.info:
            image = image.copy()
            del image.info["transparency"]  # or Pillow warns
        image = image.convert(_CONVERTED.get(image.mode, "RGB"))
    return np.asarray(image)
