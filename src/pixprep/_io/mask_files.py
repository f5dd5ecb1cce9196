"""Reads the labels in a mask file, however they are stored."""

import functools

import numpy as np

from pixprep._inputs.arrays import Array
from pixprep._io.picture import Picture, check_colours_show_it, without_alpha
from pixprep._io.sources import BadFileError
from pixprep._plans.masks import PaletteTables

# Cityscapes numbers 34 classes, and trains on these, in this order.
_CITYSCAPES_TRAINED = [7, 8, 11, 12, 13, 17, *range(19, 29), 31, 32, 33]
_CITYSCAPES_IDS = 34


def read_mask(picture: Picture, palette: PaletteTables, read: str) -> Array:
    """(H, W) labels, or (H, W, 3) colours that are still to be looked up."""
    name = picture.name
    if read == "color" and not picture.is_deep:
        return picture.read()
    numbers, own_palette = picture.numbers()
    check_colours_show_it(numbers, name)
    numbers = picture.orientation.upright_view(without_alpha(numbers))
    if own_palette is not None:
        if read == "auto":
            _check_order(name, numbers, own_palette, palette)
        return np.ascontiguousarray(numbers[..., 0])
    is_rgb = numbers.shape[2] == 3
    if is_rgb and numbers.dtype == np.uint16 and read != "index" and not (numbers % 257).any():
        numbers = (numbers >> 8).astype(np.uint8)  # 8-bit colours, as an editor saves them in 16
    if numbers.dtype.kind == "f" or (read == "color" and numbers.dtype != np.uint8):
        raise BadFileError(f"{name} holds {numbers.dtype.name} values, which cannot be read as {read!r} labels")
    if picture.is_lossy and (read == "index" or _is_grey(numbers)) and numbers.any():
        raise BadFileError(
            f"{name} has lossy compression, as JPEG's is, which has blurred its labels; save masks as PNG. "
            "If it is black and white, load_image(...)[..., 0] > 127 comes close"
        )
    if is_rgb and read != "index" and numbers.dtype == np.uint8:
        return numbers
    if not _is_grey(numbers):
        advice = "pass read='color'" if numbers.dtype == np.uint8 else "read its 16 bits with load_image"
        raise BadFileError(f"{name} holds colours, not indices; {advice}")
    return np.require(numbers[..., 0], requirements=("C", "W"))


def _is_grey(numbers: Array) -> bool:
    return numbers.shape[2] == 1 or all(np.array_equal(numbers[..., 0], numbers[..., other]) for other in (1, 2))


def read_train_ids(picture: Picture, palette: PaletteTables) -> Array:
    """Of a Cityscapes `labelIds` file. The classes that are not trained on become 255."""
    ids = read_mask(picture, palette, "index")
    if ids.max() >= _CITYSCAPES_IDS or ids.min() < 0:
        raise BadFileError(
            f"{picture.name} holds {ids.min()}..{ids.max()}, but Cityscapes' label ids are 0..{_CITYSCAPES_IDS - 1}; "
            "read='cityscapes' is for labelIds files, and labelTrainIds files need none"
        )
    table = np.full(_CITYSCAPES_IDS, 255, np.uint8)
    table[_CITYSCAPES_TRAINED] = range(len(_CITYSCAPES_TRAINED))
    return table.take(ids)


def _check_order(name: str, indices: Array, stored: bytes, palette: PaletteTables) -> None:
    """Optimisers and editors sort a file's palette, or drop its unused colours. The indices then mean nothing."""
    for index, color, label in _moved_colors(stored, palette):
        if index in indices:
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
