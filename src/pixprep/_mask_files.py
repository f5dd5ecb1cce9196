"""Reads the labels in a mask file, however they are stored."""

import numpy as np
from PIL import Image

from pixprep._arrays import Array, in_native_order
from pixprep._decoding import GREY_STRETCH, ImageFile
from pixprep._pillow import pixels
from pixprep.masks import Unknown, decode_mask
from pixprep.palettes import LABEL_LIMIT, Palette


def read_labels(file: ImageFile, palette: Palette, read: str, unknown: Unknown) -> Array:
    image = file.decode()
    image.info.pop("transparency", None)
    if image.mode == "F" or (read == "color" and image.mode.startswith("I")):
        raise ValueError(
            f"{file.name} holds {pixels(image).dtype.name} values, which cannot be read as {read!r} labels"
        )
    indexed, grey = image.mode in ("P", "PA"), image.mode[0] in "1LI" and image.mode != "LAB"
    if read == "color" or (read == "auto" and not indexed and not grey):
        try:
            return np.asarray(decode_mask(pixels(image.convert("RGB")), palette, unknown=unknown))
        except ValueError as error:
            raise ValueError(f"{file.name}: {error}") from None
    if not indexed and not grey:
        rgb = pixels(image.convert("RGB"))
        if (rgb != rgb[..., :1]).any():
            raise ValueError(f"{file.name} holds colours, not indices; pass read='color'")
        return rgb[..., 0].copy()
    values = in_native_order(np.array(image.getchannel(0) if len(image.getbands()) > 1 else image))
    if indexed and read == "auto":
        _check_order(file.name, image, palette)
    if image.mode == "1":
        return np.asarray(values != 0, np.uint8)
    return values // GREY_STRETCH.get(file.raw_mode() or "", 1) if image.mode == "L" else values


def _check_order(name: str, image: Image.Image, palette: Palette) -> None:
    """Optimisers and editors sort a file's palette, or drop its unused colours. The indices then mean nothing."""
    colors = np.array(image.getpalette("RGB") or [], np.uint8).reshape(-1, 3)
    absent = -LABEL_LIMIT
    indices, labels = np.arange(len(colors)), decode_mask(colors[None], palette, unknown=absent)[0]
    moved = (labels != indices) & (labels != absent)
    if moved.any() and (colors != indices[:, None]).any():  # a grey ramp says nothing about order
        for index in np.flatnonzero(moved & (np.array(image.histogram()[: len(colors)]) > 0))[:1]:
            label = labels[index]
            raise ValueError(
                f"{name} has index {index} for the colour {tuple(colors[index].tolist())}, whose label is {label}: "
                "its palette was reordered. Pass read='color' to go by the colours, or read='index' to keep the indices"
            )
