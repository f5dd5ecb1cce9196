"""Runs a call on NumPy arrays, and on whatever can be viewed as one.

Each function views its images as (N, C, H, W), makes the result or checks `out`, and calls the active kernels.
"""

from pixprep._backends.arrays import batch, detection, masks, pipeline, placements, presets, sampling

__all__ = ["batch", "detection", "masks", "pipeline", "placements", "presets", "sampling"]
