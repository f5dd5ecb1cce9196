"""Colours to labels and back. Each returns the index of its first bad item, or -1."""

import numpy as np

from pixprep._inputs.arrays import Array
from pixprep._plans.color_table import VACANT, ColorTable, packed


def decode_mask(mask: Array, labels: Array, table: ColorTable, unknown: int | None, write: bool) -> int:
    """`unknown` is the label for a colour that is not in the table. With None, such a pixel is bad."""
    values = np.frombuffer(table.labels, np.int32)
    known, first = np.unique(np.frombuffer(table.entries, np.uint32)[values != VACANT] & 0xFFFFFF, return_index=True)
    colors = packed(np.moveaxis(mask, 1, -1))
    rank = np.searchsorted(known, colors).clip(max=len(known) - 1)
    missing = known[rank] != colors
    bad = ((mask < 0) | (mask.astype(np.uint64) > 255)).any(axis=1) | (missing & (unknown is None))
    if write:
        labels[:, 0] = np.where(missing, unknown or 0, values[values != VACANT][first][rank])
    return _first(bad)


def encode_mask(labels: Array, mask: Array, colors: Array, lowest: int) -> int:
    index = labels[:, 0].astype(np.float64) - lowest
    found = colors[index.clip(0, len(colors) - 1).astype(np.intp)]
    for channel in range(3):
        mask[:, channel] = found >> 8 * channel & 255
    return _first((index < 0) | (index >= len(colors)) | (found > 0xFFFFFF))


def _first(bad: Array | np.bool_) -> int:
    return int(bad.argmax()) if bad.any() else -1
