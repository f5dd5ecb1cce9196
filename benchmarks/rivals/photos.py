"""Photographs as files, made from those that scikit-image ships. Noise does not decode like a photo."""

import functools
import importlib.util
import io
import itertools
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from benchmarks.inputs import dimensions

NAMES = ("astronaut.png", "chelsea.png", "coffee.png", "motorcycle_left.png")


@functools.cache
def originals() -> list[Image.Image]:
    package = importlib.util.find_spec("skimage")
    if not package:
        raise NotImplementedError("scikit-image, which has the photographs, is not installed")
    return [Image.open(Path(package.origin).with_name("data") / name).convert("RGB") for name in NAMES]


def mosaic(height: int, width: int, first: int) -> Image.Image:
    """Enlarging a photo would leave it with less detail than a camera's, so a large one is tiled from them."""
    picture, tiles = Image.new("RGB", (width, height)), itertools.islice(itertools.cycle(originals()), first, None)
    for top, left in itertools.product(range(0, height, 300), range(0, width, 450)):
        picture.paste(next(tiles), (left, top))
    return picture


def pictures(size: str) -> list[Image.Image]:
    """Each photo at that size. From 10 megapixels on, one mosaic."""
    height, width = dimensions(size)
    if height * width <= 400 * 600:
        return [ImageOps.fit(photo, (width, height)) for photo in originals()]
    return [mosaic(height, width, first) for first in range(1 if height * width > 10**7 else len(NAMES))]


@functools.cache
def jpegs(case: str) -> list[bytes]:
    """For "375x500 q90": the pictures of that size at that quality, with chroma halved."""
    size, quality = case.split()
    return [encoded(picture, "JPEG", quality=int(quality.removeprefix("q"))) for picture in pictures(size)]


@functools.cache
def files(case: str) -> list[bytes]:
    """As `jpegs`; or for "375x500 PNG", in that format as Pillow saves it."""
    size, format = case.split()
    return jpegs(case) if format.startswith("q") else [encoded(picture, format) for picture in pictures(size)]


def encoded(picture: Image.Image, format: str, **options: int) -> bytes:
    stream = io.BytesIO()
    picture.save(stream, format, **options)
    return stream.getvalue()


def segments(height: int, width: int) -> NDArray:
    """Twelve labels in regions with curved edges: the bands of brightness of a blurred photo."""
    blurred = originals()[0].convert("L").resize((24, 24), Image.Resampling.BOX)
    return np.asarray(blurred.resize((width, height), Image.Resampling.BICUBIC)) // 22
