"""The kernels in plain NumPy. They define the right result, and stand in for a missing extension."""

from pixprep._backends.reference.pixels import convert
from pixprep._backends.reference.sampling import affine_grid, sample

__all__ = ["affine_grid", "convert", "sample"]
