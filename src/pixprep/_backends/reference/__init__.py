"""The kernels in plain NumPy. They define the right result, and stand in for a missing extension."""

from pixprep._backends.reference.pixels import convert

__all__ = ["convert"]
