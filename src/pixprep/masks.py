"""Segmentation masks: from colours to labels and back."""

from __future__ import annotations

import functools
from typing import Any, Literal, TypeAlias

import numpy as np

from pixprep import _backends
from pixprep._arguments import whole_number
from pixprep._arrays import Array, ImageLike, Out, apart_from, as_array, checked_out, in_native_order, is_pil
from pixprep._color_table import packed
from pixprep._frameworks import accepts_tensors
from pixprep._layout import Layout
from pixprep.palettes import LABEL_LIMIT, VOC, Palette, checked_palette, label_dtype

Unknown: TypeAlias = Literal["raise"] | int

_NO_COLOR = 2**32 - 1
_WIDEST_TABLE = 2**17


@accepts_tensors("masks")
def decode_mask(
    mask: ImageLike,
    palette: Palette = VOC,
    *,
    unknown: Unknown = "raise",
    bgr: bool = False,
    layout: str | None = None,
    out: Out = None,
) -> Array:
    """The label of each pixel of a colour mask: (H, W), or (N, H, W) for a batch.

    >>> decode_mask(np.array([[[0, 0, 0], [128, 0, 0], [224, 224, 192]]], np.uint8))
    array([[  0,   1, 255]], dtype=uint8)

    Labels are uint8 if the palette's and `unknown` fit, else uint16, else int32.

    Args:
        mask: RGB or RGBA, of any integer type, in 0..255. Alpha is ignored.
        palette: `VOC`, `CITYSCAPES` or a `Palette`.
        unknown: The label for a colour that is not in the palette, or "raise" for a ValueError
            that gives the first such colour and its position.
        bgr: The mask is BGR or BGRA, as from OpenCV.
        layout: "hwc" or "chw", as in `to_tensor`.
        out: An array to hold the result. After an error it is unchanged.
    """
    array = in_native_order(as_array(mask, "mask"))
    axes = color_layout(array.shape, array.dtype, layout)
    dtype, unknown_label = decoded_type(palette, unknown)
    source = axes.nchw(array)[:, :3]
    labels = Layout("hw", axes.batched)
    shape = labels.shape(len(source), 1, *source.shape[2:])
    result = np.empty(shape, dtype) if out is None else checked_out(out, shape, dtype)
    if out is not None:
        source = apart_from(source, result)

    flipped = source.strides[1] < 0  # a view such as frame[..., ::-1] is faster read the way it lies
    table = palette._bgr_table if bool(bgr) != flipped else palette._rgb_table
    if unknown_label is not None:
        table = table._replace(raises=False, unknown=unknown_label)
    can_fail = table.raises or array.dtype != np.uint8
    for write in (False, True) if out is not None and can_fail else (True,):
        bad = _backends.active.decode_mask(source[:, ::-1] if flipped else source, labels.nchw(result), table, write)
        if bad >= 0:
            image, row, column = np.unravel_index(bad, (len(source), *source.shape[2:]))
            color = source[image, :: -1 if bgr else 1, row, column].tolist()
            raise unknown_color(color, _position(bad, shape), palette, bgr)
    return result if out is None else out


@accepts_tensors("masks")
def encode_mask(labels: ImageLike, palette: Palette = VOC) -> Array:
    """Paint (H, W) or (N, H, W) integer labels in their colours, as uint8 RGB along a new last axis.

    >>> encode_mask(np.array([[1, 255]]))
    array([[[128,   0,   0],
            [224, 224, 192]]], dtype=uint8)

    A label that is not in the palette raises a ValueError. A PIL palette image gives its indices.
    """
    indexed = is_pil(labels) and getattr(labels, "mode", "") in ("P", "1")
    array = in_native_order(as_array(np.asarray(labels) if indexed else labels, "labels"))
    check_labels(array.shape, array.dtype, most_axes=2 if is_pil(labels) else 3)
    known, colors = checked_palette(palette)._by_label
    source = array != 0 if array.dtype.kind == "b" else array  # Pillow's True is the byte 255
    if known[-1] - known[0] < _WIDEST_TABLE:
        table, lowest = _colors_by_label(palette), int(known[0])
    else:
        rank = np.searchsorted(known, source).clip(max=len(known) - 1)
        source, table, lowest = np.where(known[rank] == source, rank, -1), packed(colors), 0
    result = np.empty((*array.shape, 3), np.uint8)
    batched = array.ndim == 3
    bad = _backends.active.encode_mask(
        Layout("hw", batched).nchw(source), Layout("hwc", batched).nchw(result), table, lowest
    )
    if bad >= 0:
        raise ValueError(
            f"the label {int(array.flat[bad])} at {_position(bad, array.shape)} is not in the palette, {palette}"
        )
    return result


def check_labels(shape: tuple[int, ...], dtype: np.dtype[Any], most_axes: int = 3) -> None:
    if dtype.kind not in "iub":
        raise TypeError(f"labels must be integers, got {dtype}")
    if not 2 <= len(shape) <= most_axes:
        raise ValueError(f"labels must have shape (H, W) or (N, H, W), one number a pixel; got {shape}")


def color_layout(shape: tuple[int, ...], dtype: np.dtype[Any], layout: str | None) -> Layout:
    if dtype.kind not in "iu":
        raise TypeError(f"mask must hold integer colours in 0..255, got {dtype}")
    axes = Layout.of(shape, layout)
    channels = axes.sizes(shape)[1]
    if channels not in (3, 4):
        raise ValueError(
            f"a colour mask has 3 or 4 channels, but shape {shape} has {channels}; "
            "a grey mask holds its labels already, and load_mask reads either kind"
        )
    return axes


def decoded_type(palette: Palette, unknown: Unknown) -> tuple[np.dtype[Any], int | None]:
    """The labels' dtype, and the label for unknown colours unless they are to raise."""
    known = checked_palette(palette)._by_label[0]
    if isinstance(unknown, str):
        if unknown != "raise":
            raise ValueError(f"unknown must be 'raise' or a label, got {unknown!r}")
        return palette.labels.dtype, None
    label = whole_number(unknown, "unknown", -LABEL_LIMIT, LABEL_LIMIT)
    return label_dtype(min(label, known[0]), max(label, known[-1])), label


def unknown_color(rgb: list[int], position: str, palette: Palette, bgr: bool) -> ValueError:
    found = f"the colour {tuple(rgb)} at {position}"
    if not all(0 <= value <= 255 for value in rgb):
        return ValueError(f"{found} has a value outside 0..255")
    if (palette.colors == rgb[::-1]).all(axis=1).any():
        cause = f"It is there with red and blue exchanged, so the mask may need bgr={not bgr}"
    else:
        cause = (
            "Resizing with anything but nearest, or saving as JPEG, blends colours like this; "
            "or the mask was made with another palette"
        )
    return ValueError(f"{found} is not in the palette. {cause}. To give such pixels a label, pass unknown=255")


def _position(flat: int, shape: tuple[int, ...]) -> str:
    names = ("image", "row", "column")[-len(shape) :]
    return ", ".join(f"{name} {index}" for name, index in zip(names, np.unravel_index(flat, shape), strict=True))


@functools.lru_cache(maxsize=8)
def _colors_by_label(palette: Palette) -> Array:
    known, colors = palette._by_label
    table = np.full(max(known[-1] - known[0] + 1, 256), _NO_COLOR, np.uint32)
    table[known - known[0]] = packed(colors)
    return table
