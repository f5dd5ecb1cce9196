"""YUV frames: all of a frame becomes RGB, and is then resized."""

import numpy as np

from pixprep._backends.reference.resizing import resize
from pixprep._inputs.arrays import Array
from pixprep._inputs.sizes import Box
from pixprep._plans.frames import FrameFormat
from pixprep._plans.geometry import Resizing
from pixprep._plans.scaling import Scaling


def resize_frame(
    luma: Array, u: Array, v: Array, format: FrameFormat, box: Box, target: Array, resizing: Resizing, scaling: Scaling
) -> bool:
    """The planes are (N, 1, H, W), and half that for chroma. `box` is the part to resize."""
    chroma = [plane.astype(np.int32).repeat(2, 2).repeat(2, 3) for plane in (u, v)]
    rgb = np.concatenate(format.rgb(np.maximum(luma.astype(np.int32), format.black), *chroma), 1)
    return resize(box.of(rgb.clip(0, 255).astype(np.uint8)), target, resizing, scaling, True)
