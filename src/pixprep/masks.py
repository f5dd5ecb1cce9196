"""Segmentation masks: from colours to labels and back."""

from __future__ import annotations

from typing import Any, Unpack, overload

from pixprep._backends import arrays, tensors
from pixprep._dispatch import kernel
from pixprep._inputs.arrays import Array, ImageLike, Out, Pixels, TensorT
from pixprep._plans.masks import Unknown
from pixprep._plans.options import (
    LayoutName,
    MaskOptions,
)
from pixprep.palettes import VOC, Palette, _tables_of


@overload
def decode_mask(mask: Pixels, palette: Palette = ..., **options: Unpack[MaskOptions]) -> Array: ...
@overload
def decode_mask(mask: TensorT, palette: Palette = ..., **options: Unpack[MaskOptions]) -> TensorT: ...
@kernel("mask", on_tensors=tensors.masks.decode_mask)
def decode_mask(
    mask: ImageLike,
    palette: Palette = VOC,
    *,
    unknown: Unknown = "raise",
    bgr: bool = False,
    layout: LayoutName | None = None,
    out: Out = None,
) -> Any:
    """The label of each pixel of a colour mask: (H, W), or (N, H, W) for a batch.

    >>> import numpy as np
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
    return arrays.masks.decode_mask(mask, _tables_of(palette), unknown, bgr, layout, out=out)


@overload
def encode_mask(labels: Pixels, palette: Palette = ...) -> Array: ...
@overload
def encode_mask(labels: TensorT, palette: Palette = ...) -> TensorT: ...
@kernel("labels", on_tensors=tensors.masks.encode_mask)
def encode_mask(labels: ImageLike, palette: Palette = VOC) -> Any:
    """Paint (H, W) or (N, H, W) integer labels in their colours, as uint8 RGB along a new last axis.

    >>> import numpy as np
    >>> encode_mask(np.array([[1, 255]]))
    array([[[128,   0,   0],
            [224, 224, 192]]], dtype=uint8)

    A label that is not in the palette raises a ValueError. A PIL palette image gives its indices.
    """
    return arrays.masks.encode_mask(labels, _tables_of(palette))
