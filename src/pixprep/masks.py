"""Segmentation masks: from colours to labels and back."""

from __future__ import annotations

from typing import Any

from pixprep import _dispatch
from pixprep._inputs.arrays import ImageLike, Out
from pixprep._plans.masks import Unknown
from pixprep.palettes import VOC, Palette, _tables_of


def decode_mask(
    mask: ImageLike,
    palette: Palette = VOC,
    *,
    unknown: Unknown = "raise",
    bgr: bool = False,
    layout: str | None = None,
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
    if _dispatch.compiling():
        return _dispatch.compiled(decode_mask, locals(), mask)
    return _dispatch.decode_mask(mask, _tables_of(palette), unknown, bgr, layout, out=out)


def encode_mask(labels: ImageLike, palette: Palette = VOC) -> Any:
    """Paint (H, W) or (N, H, W) integer labels in their colours, as uint8 RGB along a new last axis.

    >>> import numpy as np
    >>> encode_mask(np.array([[1, 255]]))
    array([[[128,   0,   0],
            [224, 224, 192]]], dtype=uint8)

    A label that is not in the palette raises a ValueError. A PIL palette image gives its indices.
    """
    if _dispatch.compiling():
        return _dispatch.compiled(encode_mask, locals(), labels)
    return _dispatch.encode_mask(labels, _tables_of(palette))
