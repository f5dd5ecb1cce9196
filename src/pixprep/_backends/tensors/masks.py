"""Colours to labels and back, by binary search."""

from typing import Any

import numpy as np

from pixprep._backends.tensors.ops import Ops, Tensor
from pixprep._backends.tensors.pipeline import from_nchw, stand_in, to_nchw
from pixprep._color_table import packed
from pixprep._layout import Layout
from pixprep.masks import Unknown, check_labels, color_layout, decoded_type
from pixprep.palettes import Palette, checked_palette

# What XLA, which cannot raise, gives in place of an error.
_UNKNOWN_LABEL, _UNKNOWN_COLOR = 255, (0, 0, 0)


def decode_mask(
    ops: Ops, mask: Any, palette: Palette, *, unknown: Unknown, bgr: bool, layout: str | None, out: Tensor | None
) -> Tensor:
    mask = ops.tensor(mask, "mask")
    axes = color_layout(stand_in(ops.shape(mask), layout), ops.dtype(mask), layout)
    dtype, label = decoded_type(palette, unknown)
    source, fallback = to_nchw(ops, mask, axes), _UNKNOWN_LABEL if label is None else label
    if ops.fused:
        table = palette._bgr_table if bgr else palette._rgb_table
        labels, fine = ops.fused.decode_mask(ops, source, table._replace(raises=label is None, unknown=fallback), dtype)
    else:
        wide = ops.cast(source[:, :3], np.int32 if ops.dtype(mask).itemsize < 4 else np.int64)
        keys, first = np.unique(packed(palette.colors[:, :: -1 if bgr else 1]), return_index=True)
        rank, found = _find(ops, keys, wide[:, :1] + wide[:, 1:2] * 256 + wide[:, 2:] * 65536)
        fine = (wide >= 0) & (wide <= 255)
        found = found & fine[:, :1] & fine[:, 1:2] & fine[:, 2:]
        labels = ops.take(ops.constant(palette.labels[first].astype(np.int32)), rank, 0)
        labels = ops.cast(ops.xp.where(found, labels, ops.cast(fallback, np.int32)), dtype)
        fine = found if label is None else fine
    if label is None or ops.dtype(mask) != np.uint8:
        ops.require(
            fine, "the mask has a colour that is not in the palette; to give such pixels a label, pass unknown="
        )
    return ops.deliver(from_nchw(ops, labels, Layout("hw", axes.batched)), out)


def encode_mask(ops: Ops, labels: Any, palette: Palette) -> Tensor:
    labels = ops.tensor(labels, "labels")
    check_labels(ops.shape(labels), ops.dtype(labels))
    known, colors = checked_palette(palette)._by_label
    rank, found = _find(ops, known, ops.cast(labels, np.int64))
    ops.require(found, f"a label is not in the palette, {palette}")
    table = ops.constant(np.vstack([colors, np.array([_UNKNOWN_COLOR], np.uint8)]))
    return ops.take(table, ops.xp.where(found, rank, ops.cast(len(colors), rank.dtype)), 0)


def _find(ops: Ops, ordered: Any, x: Tensor) -> tuple[Tensor, Tensor]:
    """Each item's index in `ordered`, and whether it is really there."""
    table = ops.constant(ordered.astype(ops.dtype(x)))
    rank = ops.clip(ops.rank_among(table, x), 0, len(ordered) - 1)
    return rank, ops.take(table, rank, 0) == x
