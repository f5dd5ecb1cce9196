"""Colours to labels and back, and scattered sums. Each returns the index of its first bad item, or -1."""

import numpy as np

from pixprep._arrays import Array
from pixprep._color_table import VACANT, ColorTable, packed


def decode_mask(mask: Array, labels: Array, table: ColorTable, write: bool) -> int:
    values = np.frombuffer(table.labels, np.int32)
    known, first = np.unique(np.frombuffer(table.entries, np.uint32)[values != VACANT] & 0xFFFFFF, return_index=True)
    colors = packed(np.moveaxis(mask, 1, -1))
    rank = np.searchsorted(known, colors).clip(max=len(known) - 1)
    missing = known[rank] != colors
    bad = ((mask < 0) | (mask.astype(np.uint64) > 255)).any(axis=1) | (missing & table.raises)
    if write:
        labels[:, 0] = np.where(missing, table.unknown, values[values != VACANT][first][rank])
    return _first(bad)


def encode_mask(labels: Array, mask: Array, colors: Array, lowest: int) -> int:
    index = labels[:, 0].astype(np.float64) - lowest
    found = colors[index.clip(0, len(colors) - 1).astype(np.intp)]
    for channel in range(3):
        mask[:, channel] = found >> 8 * channel & 255
    return _first((index < 0) | (index >= len(colors)) | (found > 0xFFFFFF))


def scatter_add(indices: Array, sizes: Array, values: Array, target: Array, write: bool) -> int:
    bad = _first(((indices < 0) | (indices >= sizes)).any(axis=1))
    if write and bad < 0 and len(indices):
        steps = np.cumprod([1, *sizes[:0:-1]])[::-1][: len(sizes)]
        np.add.at(target, indices @ steps, values)
    return bad


def _first(bad: Array | np.bool_) -> int:
    return int(bad.argmax()) if bad.any() else -1
