"""The colours of a PIL image, as an array."""

import numpy as np
from PIL import Image

from pixprep._arrays import Array

_AS_STORED = frozenset({"L", "LA", "RGB", "RGBA", "I", "F", "I;16", "I;16L", "I;16B", "I;16N"})
_CONVERTED = {"1": "L", "La": "LA", "PA": "RGBA", "RGBa": "RGBA"}


def pixels(image: Image.Image) -> Array:
    """Grey, grey and alpha, RGB or RGBA. Palettes and other colour spaces become RGB."""
    if image.mode not in _AS_STORED:
        if image.mode == "P" and "transparency" in image.info:
            image = image.copy()
            del image.info["transparency"]  # or Pillow warns
        image = image.convert(_CONVERTED.get(image.mode, "RGB"))
    return np.asarray(image)
