"""Reads the labels in a mask file, however they are stored."""

import functools
from typing import Any

import numpy as np
from PIL import Image

from pixprep._inputs.arrays import Array, in_native_order
from pixprep._inputs.pillow import pixels
from pixprep._inputs.pillow_memory import view_of
from pixprep._io.picture import Reading
from pixprep._io.pillow import PillowPicture
from pixprep._io.sources import BadFileError, OpenFile
from pixprep._plans.masks import PaletteTables

# Cityscapes numbers 34 classes, and trains on these, in this order.
_CITYSCAPES_TRAINED = [7, 8, 11, 12, 13, 17, *range(19, 29), 31, 32, 33]
_CITYSCAPES_IDS = 34


def read_mask(source: OpenFile, palette: PaletteTables, read: str) -> Array:
    """(H, W) labels, or (H, W, 3) colours that are still to be looked up."""
    file = PillowPicture(source, Reading())
    return np.ascontiguousarray(file.upright(_stored_mask(file, palette, read)))


def _stored_mask(file: PillowPicture, palette: PaletteTables, read: str) -> Array:
    white = _netpbm_white(file.image)
    image = file.decode()
    image.info.pop("transparency", None)
    if image.mode == "F" or (read == "color" and image.mode.startswith("I")):
        raise BadFileError(
            f"{file.name} holds {pixels(image).dtype.name} values, which cannot be read as {read!r} labels"
        )
    indexed, grey = image.mode in ("P", "PA"), image.mode[0] in "1LI" and image.mode != "LAB"
    if read == "color" or (read == "auto" and not indexed and not grey):
        return pixels(image.convert("RGB"))
    if not indexed and not grey:
        rgb = pixels(image.convert("RGB"))
        if (rgb != rgb[..., :1]).any():
            raise BadFileError(f"{file.name} holds colours, not indices; pass read='color'")
        return rgb[..., 0].copy()
    values = _as_stored(image.getchannel(0) if len(image.getbands()) > 1 else image)
    if indexed and read == "auto":
        _check_order(file.name, image, palette)
    if image.mode == "1":
        return np.asarray(values != 0, np.uint8)
    if file.zero_is_white and image.mode == "L":
        values = ~values
    if white:
        return np.rint(values * (white / (255 if image.mode == "L" else 65535))).astype(values.dtype)
    return values // file.grey_step() if image.mode == "L" and file.grey_step() > 1 else values


def read_train_ids(source: OpenFile, palette: PaletteTables) -> Array:
    """Of a Cityscapes `labelIds` file. The classes that are not trained on become 255."""
    ids = read_mask(source, palette, "index")
    if ids.max() >= _CITYSCAPES_IDS or ids.min() < 0:
        raise BadFileError(
            f"{source.name} holds {ids.min()}..{ids.max()}, but Cityscapes' label ids are 0..{_CITYSCAPES_IDS - 1}; "
            "read='cityscapes' is for labelIds files, and labelTrainIds files need none"
        )
    table = np.full(_CITYSCAPES_IDS, 255, np.uint8)
    table[_CITYSCAPES_TRAINED] = range(len(_CITYSCAPES_TRAINED))
    return table.take(ids)


def _as_stored(image: Image.Image) -> Array:
    """np.array copies a picture three times. Nothing else holds this one, so the result can take its memory over."""
    view = view_of(image)
    return in_native_order(np.array(image)) if view is None else view


def _netpbm_white(image: Any) -> int | None:
    """A PGM names its highest value, and Pillow stretches that to 255 or 65535."""
    tile = image.tile[0] if image.format == "PPM" else None
    return tile.args[-1] if tile and tile.codec_name.startswith("ppm") and image.mode != "1" else None


def _check_order(name: str, image: Image.Image, palette: PaletteTables) -> None:
    """Optimisers and editors sort a file's palette, or drop its unused colours. The indices then mean nothing."""
    moved = _moved_colors(bytes(image.getpalette("RGB") or []), palette)
    counts = image.histogram() if moved else []
    for index, color, label in moved:
        if counts[index]:
            raise BadFileError(
                f"{name} has index {index} for the colour {color}, whose label is {label}: its palette was "
                "reordered. Pass read='color' to go by the colours, or read='index' to keep the indices"
            )


@functools.lru_cache(maxsize=16)
def _moved_colors(stored: bytes, palette: PaletteTables) -> list[tuple[int, tuple[int, ...], int]]:
    """The index, colour and label of each entry of a file's palette that has another label in ours."""
    colors = np.frombuffer(stored, np.uint8).reshape(-1, 3)
    if (colors == np.arange(len(colors))[:, None]).all():
        return []  # a grey ramp says nothing about order
    label_of = dict(zip(map(tuple, palette.colors.tolist()), palette.labels.tolist(), strict=True))
    entries = enumerate(map(tuple, colors.tolist()))
    return [(index, color, label_of[color]) for index, color in entries if label_of.get(color, index) != index]
