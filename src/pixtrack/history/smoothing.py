"""What the searches for steps and for drifts share."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

Logs = NDArray[np.float64]

MAD_TO_DEVIATION = 1.4826  # for a normal distribution


def running_median(logs: Logs, width: int = 3, ends: Literal["edge", "constant", "symmetric"] = "edge") -> Logs:
    """It removes a spike and keeps an edge. `ends` is how NumPy pads."""
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(logs, width // 2, mode=ends), width)
    return np.asarray(np.median(windows, axis=1))
