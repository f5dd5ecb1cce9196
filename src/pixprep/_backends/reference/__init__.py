"""The kernels in plain NumPy. They define the right result, and stand in for a missing extension."""

from pixprep._backends.reference.batches import clear, stack
from pixprep._backends.reference.boxes import candidates, nms
from pixprep._backends.reference.lookups import decode_mask, encode_mask, scatter_add
from pixprep._backends.reference.pixels import convert
from pixprep._backends.reference.resizing import pad, resize
from pixprep._backends.reference.sampling import affine_grid, sample

__all__ = [
    "affine_grid",
    "candidates",
    "clear",
    "convert",
    "decode_mask",
    "encode_mask",
    "nms",
    "pad",
    "resize",
    "sample",
    "scatter_add",
    "stack",
]
