"""Colours to labels and back."""

from typing import Any

import numpy as np

from pixprep._backends.tensors.layouts import from_nchw, stand_in, to_nchw
from pixprep._backends.tensors.ops import Ops, Tensor
from pixprep._inputs.layouts import Layout
from pixprep._plans.color_table import ColorTable
from pixprep._plans.masks import Unknown, check_labels, color_layout, decoded_type
from pixprep.palettes import Palette, _tables_of

# What XLA, which cannot raise, gives in place of an error.
_UNKNOWN_LABEL, _UNKNOWN_COLOR = 255, (0, 0, 0)


def decode_mask(
    ops: Ops, mask: Any, palette: Palette, *, unknown: Unknown, bgr: bool, layout: str | None, out: Tensor | None
) -> Tensor:
    mask, tables = ops.tensor(mask, "mask"), _tables_of(palette)
    axes = color_layout(*stand_in(ops.shape(mask), layout), ops.dtype(mask))
    dtype, label = decoded_type(tables, unknown)
    table, fallback = tables.bgr if bgr else tables.rgb, _UNKNOWN_LABEL if label is None else label
    decode = ops.fused.decode_mask if ops.fused else _decode
    labels, fine = decode(ops, to_nchw(ops, mask, axes), table, fallback, label is None, dtype)
    if label is None or ops.dtype(mask) != np.uint8:
        ops.require(
            fine, "the mask has a colour that is not in the palette; to give such pixels a label, pass unknown="
        )
    return ops.deliver(from_nchw(ops, labels, Layout("hw", axes.batched)), out)


def encode_mask(ops: Ops, labels: Any, palette: Palette) -> Tensor:
    labels = ops.tensor(labels, "labels")
    check_labels(ops.shape(labels), ops.dtype(labels))
    known, colors = _tables_of(palette).by_label
    rank, found = _find(ops, known, ops.cast(labels, np.int64))
    ops.require(found, f"a label is not in the palette, {palette}")
    table = ops.constant(np.vstack([colors, np.array([_UNKNOWN_COLOR], np.uint8)]))
    return ops.take(table, ops.xp.where(found, rank, ops.cast(len(colors), rank.dtype)), 0)


def _decode(
    ops: Ops, source: Tensor, table: ColorTable, unknown: int, raises: bool, dtype: np.dtype[Any]
) -> tuple[Tensor, Tensor]:
    """The (N, 1, H, W) labels, and where the mask is fine."""
    wide = ops.cast(source[:, :3], np.int32 if ops.dtype(source).itemsize < 4 else np.int64)
    fine = (wide >= 0) & (wide <= 255)
    color = ops.cast(wide[:, :1] + wide[:, 1:2] * 256 + wide[:, 2:] * 65536, np.int32)
    if ops.dtype(source) != np.uint8:
        color = ops.xp.where(fine[:, :1] & fine[:, 1:2] & fine[:, 2:], color, ops.cast(-1, np.int32))
    # The product wraps, as the table's hash does.
    home = color * int(np.uint32(table.multiplier).view(np.int32)) // 2 ** (32 - table.bits) % 2**table.bits
    entries, values, probes = table.fixed_search
    colors, known = (
        ops.constant(np.frombuffer(entries, np.int32) & 0xFFFFFF),
        ops.constant(np.frombuffer(values, np.int32)),
    )
    labels, found = ops.cast(unknown, np.int32), None
    for probe in reversed(range(probes)):  # the first match counts
        match = ops.take(colors, home + probe, 0) == color
        labels = ops.xp.where(match, ops.take(known, home + probe, 0), labels)
        found = match if found is None else found | match
    return ops.cast(labels, dtype), found if raises else fine


def _find(ops: Ops, ordered: Any, x: Tensor) -> tuple[Tensor, Tensor]:
    """Each item's index in `ordered`, and whether it is really there."""
    table = ops.constant(ordered.astype(ops.dtype(x)))
    rank = ops.clip(ops.rank_among(table, x), 0, len(ordered) - 1)
    return rank, ops.take(table, rank, 0) == x
