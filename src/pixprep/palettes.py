"""Which colour of a segmentation mask stands for which label."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pixprep._inputs.arguments import type_name
from pixprep._inputs.arrays import Array, as_numbers
from pixprep._plans.color_table import packed
from pixprep._plans.masks import LABEL_LIMIT, PaletteTables, label_dtype

MOST_COLORS = 65536


class Palette:
    """RGB colours and their labels.

    >>> Palette([(0, 0, 0), (255, 0, 0), (255, 255, 255)], labels=[0, 1, 255]).labels
    array([  0,   1, 255], dtype=uint8)

    Args:
        colors: Up to 65,536 rows of R, G, B in 0..255.
        labels: One for each colour; left out, they count from 0. Several colours may share a label,
            and `encode_mask` then uses the first.
    """

    def __init__(self, colors: ArrayLike, labels: ArrayLike | None = None) -> None:
        rgb = _whole_numbers(colors, "colors", 0, 255)
        if rgb.ndim != 2 or rgb.shape[1] != 3 or not 1 <= len(rgb) <= MOST_COLORS:
            raise ValueError(f"colors must be 1 to {MOST_COLORS:,} rows of R, G, B; got shape {rgb.shape}")
        values = np.arange(len(rgb)) if labels is None else _whole_numbers(labels, "labels", -LABEL_LIMIT, LABEL_LIMIT)
        if values.shape != (len(rgb),):
            raise ValueError(f"there are {len(rgb)} colours, but labels has shape {values.shape}")
        _, first, groups = np.unique(packed(rgb), return_index=True, return_inverse=True)
        for row in np.flatnonzero(values != values[first[groups]])[:1]:
            raise ValueError(
                f"the colour {tuple(rgb[row].tolist())} has two labels, {values[first[groups[row]]]} and {values[row]}"
            )
        self._colors, self._labels = rgb.astype(np.uint8), values.astype(label_dtype(values.min(), values.max()))
        self._colors.flags.writeable = self._labels.flags.writeable = False
        self._tables = PaletteTables(self._colors, self._labels)

    @property
    def colors(self) -> Array:
        """(K, 3) uint8, read-only."""
        return self._colors

    @property
    def labels(self) -> Array:
        """(K,), read-only: uint8 if they fit, else uint16, else int32."""
        return self._labels

    def __len__(self) -> int:
        return len(self._colors)

    def __repr__(self) -> str:
        return str(self._tables)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Palette) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._colors, self._labels)

    @functools.cached_property
    def _identity(self) -> tuple[bytes, bytes]:
        return self._colors.tobytes(), self._labels.tobytes()


def _tables_of(palette: object) -> PaletteTables:
    if not isinstance(palette, Palette):
        raise TypeError(f"palette must be VOC, CITYSCAPES or a Palette(colors), got {type_name(palette)}")
    return palette._tables


def _whole_numbers(value: ArrayLike, name: str, low: int, high: int) -> Array:
    array = as_numbers(value, name)
    for wrong in array[(array != np.floor(array)) | (array < low) | (array > high)][:1]:
        raise ValueError(f"{name} must be whole numbers from {low} to {high}, got {wrong}")
    return array.astype(np.int64)


def _voc_color(label: int) -> list[int]:
    """The label's bits are dealt out to R, G and B in turn, from the top of each down."""
    return [sum((label >> 3 * depth + channel & 1) << 7 - depth for depth in range(3)) for channel in range(3)]


_VOC_LABELS = [*range(21), 255]
VOC = Palette([_voc_color(label) for label in _VOC_LABELS], _VOC_LABELS)

_CITYSCAPES_TRAINED = {
    "road": (128, 64, 128),
    "sidewalk": (244, 35, 232),
    "building": (70, 70, 70),
    "wall": (102, 102, 156),
    "fence": (190, 153, 153),
    "pole": (153, 153, 153),
    "traffic light": (250, 170, 30),
    "traffic sign": (220, 220, 0),
    "vegetation": (107, 142, 35),
    "terrain": (152, 251, 152),
    "sky": (70, 130, 180),
    "person": (220, 20, 60),
    "rider": (255, 0, 0),
    "car": (0, 0, 142),
    "truck": (0, 0, 70),
    "bus": (0, 60, 100),
    "train": (0, 80, 100),
    "motorcycle": (0, 0, 230),
    "bicycle": (119, 11, 32),
}
_CITYSCAPES_IGNORED = {
    "unlabeled": (0, 0, 0),
    "dynamic": (111, 74, 0),
    "ground": (81, 0, 81),
    "parking": (250, 170, 160),
    "rail track": (230, 150, 140),
    "guard rail": (180, 165, 180),
    "bridge": (150, 100, 100),
    "tunnel": (150, 120, 90),
    "caravan": (0, 0, 90),
    "trailer": (0, 0, 110),
}
CITYSCAPES = Palette(
    [*_CITYSCAPES_TRAINED.values(), *_CITYSCAPES_IGNORED.values()],
    [*range(len(_CITYSCAPES_TRAINED)), *[255] * len(_CITYSCAPES_IGNORED)],
)
