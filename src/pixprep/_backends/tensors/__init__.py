"""The kernels in a framework's own operations, for tensors that the native core cannot take.

They are written once, over `Ops`, which torch and TensorFlow each provide. In a TensorFlow graph a
size may be a tensor, so nothing here branches on a size that `Ops.sizes` gave.
"""

from pixprep._backends.tensors import batch, detection, masks, pipeline, placements, presets, sampling

__all__ = ["batch", "detection", "masks", "pipeline", "placements", "presets", "sampling"]
