"""Colours to labels and back."""

import numpy as np

from pixprep._backends import kernels
from pixprep._inputs.arrays import Array, ImageLike, Out, apart_from, as_array, checked_out, in_native_order, new_array
from pixprep._inputs.layouts import Layout
from pixprep._inputs.pillow import is_pil
from pixprep._plans.color_table import packed
from pixprep._plans.masks import PaletteTables, Unknown, check_labels, color_layout, decoded_type

_WIDEST_TABLE = 2**17


def decode_mask(
    mask: ImageLike, palette: PaletteTables, unknown: Unknown, bgr: bool, layout: str | None, *, out: Out
) -> Array:
    array = in_native_order(as_array(mask, "mask"))
    axes = color_layout(array.shape, layout, array.dtype)
    dtype, unknown_label = decoded_type(palette, unknown)
    source = axes.nchw(array)[:, :3]
    labels = Layout("hw", axes.batched)
    shape = labels.shape(len(source), 1, *source.shape[2:])
    result = new_array(shape, dtype) if out is None else checked_out(out, shape, dtype)
    if out is not None:
        source = apart_from(source, result)

    flipped = source.strides[1] < 0  # a view such as frame[..., ::-1] is faster read the way it lies
    table = palette.bgr if bool(bgr) != flipped else palette.rgb
    channels = source[:, ::-1] if flipped else source
    can_fail = unknown_label is None or array.dtype != np.uint8
    for write in (False, True) if out is not None and can_fail else (True,):
        bad = kernels.active.decode_mask(channels, labels.nchw(result), table, unknown_label, write)
        if bad >= 0:
            image, row, column = np.unravel_index(bad, (len(source), *source.shape[2:]))
            color = source[image, :: -1 if bgr else 1, row, column].tolist()
            raise _unknown_color(color, _position(bad, shape), palette, bgr)
    return result if out is None else out


def encode_mask(labels: ImageLike, palette: PaletteTables) -> Array:
    indexed = is_pil(labels) and getattr(labels, "mode", "") in ("P", "1")
    array = in_native_order(as_array(np.asarray(labels) if indexed else labels, "labels"))
    check_labels(array.shape, array.dtype, most_axes=2 if is_pil(labels) else 3)
    result = new_array((*array.shape, 3), np.dtype(np.uint8))
    known, colors = palette.by_label
    source = array != 0 if array.dtype.kind == "b" else array  # Pillow's True is the byte 255
    if known[-1] - known[0] < _WIDEST_TABLE:
        table, lowest = palette.packed_by_label, int(known[0])
    else:
        rank = np.searchsorted(known, source).clip(max=len(known) - 1)
        source, table, lowest = np.where(known[rank] == source, rank, -1), packed(colors), 0
    batched = array.ndim == 3
    bad = kernels.active.encode_mask(
        Layout("hw", batched).nchw(source), Layout("hwc", batched).nchw(result), table, lowest
    )
    if bad >= 0:
        raise ValueError(
            f"the label {int(array.flat[bad])} at {_position(bad, array.shape)} is not in the palette, {palette}"
        )
    return result


def _unknown_color(rgb: list[int], position: str, palette: PaletteTables, bgr: bool) -> ValueError:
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
