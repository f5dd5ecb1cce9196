"""Photographs as JPEG files, made from those that scikit-image ships. Noise does not decode like a photo."""

import functools
import importlib.util
import io
import itertools
from pathlib import Path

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


@functools.cache
def jpegs(case: str) -> list[bytes]:
    """For "375x500 q90": each photo at that size and quality, with chroma halved. From 10 megapixels on, one mosaic."""
    size, quality = case.split()
    height, width = dimensions(size)
    if height * width <= 400 * 600:
        pictures = [ImageOps.fit(photo, (width, height)) for photo in originals()]
    else:
        pictures = [mosaic(height, width, first) for first in range(1 if height * width > 10**7 else len(NAMES))]
    streams = [io.BytesIO() for _ in pictures]
    for picture, stream in zip(pictures, streams, strict=True):
        picture.save(stream, "JPEG", quality=int(quality.removeprefix("q")))
    return [stream.getvalue() for stream in streams]
