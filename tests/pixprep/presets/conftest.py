import importlib.util
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.pixprep.support import random_pixels
from tests.tools import lacking

# Odd, tiny, 10:1 both ways, and with margins of an odd number of pixels.
AWKWARD = [(1, 1), (5, 7), (13, 2), (97, 971), (1009, 101), (224, 224), (225, 227), (333, 500), (500, 335)]


@pytest.fixture(scope="session")
def photo_files():
    package = importlib.util.find_spec("skimage")
    if not package:
        lacking("scikit-image, which has the photographs, is not installed")
    return [Path(package.origin).with_name("data") / name for name in ("chelsea.png", "rocket.jpg", "coffee.png")]


@pytest.fixture(scope="session")
def pictures(photo_files):
    """Photographs, and noise of awkward sizes, in which a crop that is one pixel off cannot hide."""
    rng = np.random.default_rng(0)
    noise = [Image.fromarray(random_pixels(rng, (*sides, 3), np.uint8)) for sides in AWKWARD]
    return [Image.open(path).convert("RGB") for path in photo_files] + noise
