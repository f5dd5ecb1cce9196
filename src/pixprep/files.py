"""Reading images from files. Pillow does the decoding, and is imported on first use."""

from __future__ import annotations

import os
from typing import IO, TypeAlias

import numpy as np

from pixprep._arguments import one_of
from pixprep._arrays import Array, as_array
from pixprep.masks import Unknown, decoded_type
from pixprep.palettes import VOC, Palette

Source: TypeAlias = str | os.PathLike[str] | bytes | bytearray | memoryview | IO[bytes]


def load_image(source: Source, *, alpha: bool = False) -> Array:
    """Read an image as (H, W, 3) RGB, turned upright by its EXIF orientation.

        tensor = to_tensor(load_image("cat.jpg"), "imagenet")

    The result is uint8, or uint16 where Pillow keeps 16 bits (grey PNG and TIFF). A file that is no
    image, is damaged, or is past Pillow's pixel limit raises a ValueError that names it.

    Args:
        source: A path, a file's bytes, or a file that is open for binary reading.
        alpha: Return (H, W, 4) RGBA, opaque where the file has no transparency. Without it,
            transparency is dropped, not blended.
    """
    from pixprep._decoding import opened

    with opened(source) as file:
        image = file.decode()
        keyed = alpha and "transparency" in image.info and not image.mode.startswith("P")
        transparent = file.keyed_pixels(image) if keyed else None

    if image.mode == "F" or image.mode.startswith("I"):
        result = _deep_grey_as_colour(as_array(image), 4 if alpha else 3, file.name)
    else:
        if not (alpha and image.mode == "P"):
            image.info.pop("transparency", None)
        mode = "RGBA" if alpha else "RGB"
        result = np.array(image if image.mode == mode else image.convert(mode))
    if transparent is not None:
        result[transparent, 3] = 0
    return result


def load_mask(source: Source, palette: Palette = VOC, *, read: str = "auto", unknown: Unknown = "raise") -> Array:
    """Read a segmentation mask as (H, W) labels, turned upright by its EXIF orientation.

        labels = load_mask("SegmentationClass/2007_000063.png")

    Args:
        source: As in `load_image`.
        palette: The label of each colour.
        read: "index" takes grey values or palette indices as they are, and "color" looks colours up in
            `palette`. "auto" does the first for grey and palette files and the second for RGB, and
            raises a ValueError if a file's own palette has `palette`'s colours in another order.
        unknown: As in `decode_mask`. It applies only where colours are looked up.
    """
    from pixprep._decoding import opened
    from pixprep._mask_files import read_labels

    one_of(read, "read", ("auto", "index", "color"))
    decoded_type(palette, unknown)
    with opened(source) as file:
        return read_labels(file, palette, read, unknown)


def _deep_grey_as_colour(grey: Array, channels: int, name: str) -> Array:
    if grey.dtype.kind == "f" or grey.min() < 0 or grey.max() > 65535:
        raise ValueError(
            f"{name} holds {grey.dtype.name} values from {grey.min():g} to {grey.max():g}, and "
            "load_image reads only 8 and 16 bits; pass PIL.Image.open(...) to to_tensor with max_value="
        )
    result = np.full((*grey.shape, channels), 65535, np.uint16)
    result[..., :3] = grey[..., None]
    return result
