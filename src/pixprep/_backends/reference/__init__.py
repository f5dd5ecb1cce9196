"""The kernels in plain NumPy. They define the right result, and stand in for a missing extension."""

from pixprep._backends.reference.augmentation import jitter, warp
from pixprep._backends.reference.batch import clear, scatter_add, stack
from pixprep._backends.reference.convert import convert
from pixprep._backends.reference.detection import candidates, nms
from pixprep._backends.reference.frames import resize_frame
from pixprep._backends.reference.masks import decode_mask, encode_mask
from pixprep._backends.reference.resizing import pad, resize
from pixprep._backends.reference.sampling import affine_grid, sample

__all__ = [
    "affine_grid",
    "candidates",
    "clear",
    "convert",
    "decode_mask",
    "encode_mask",
    "jitter",
    "nms",
    "pad",
    "resize",
    "resize_frame",
    "sample",
    "scatter_add",
    "stack",
    "warp",
]
