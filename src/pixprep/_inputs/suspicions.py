"""Warns of input that is valid, but probably not what the caller meant."""

import sys
import warnings
from types import FrameType


def warn(message: str) -> None:
    """At the first line outside pixprep."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").startswith("pixprep."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, UserWarning, stacklevel=level)
