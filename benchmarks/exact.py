"""Each kernel's result in float64, from its definition. Nothing here calls pixprep."""

import numpy as np
from numpy.typing import NDArray

from benchmarks.inputs import MEAN, STD


def largest_error(result: object, exact: NDArray) -> float:
    result = np.asarray(result)
    if result.shape != exact.shape:
        raise ValueError(f"the result has shape {result.shape}, not {exact.shape}")
    error = float(np.abs(result.astype(np.float64) - exact).max(initial=0))
    if np.isnan(error):
        raise ValueError("the result holds NaN")  # asv would read a NaN error as a skipped case
    return error


def unit(image: NDArray) -> NDArray:
    return image.astype(np.float64) / (1 if image.dtype.kind == "f" else np.iinfo(image.dtype).max)


def normalized(image: NDArray) -> NDArray:
    """ImageNet normalisation of channels-last pixels."""
    return (unit(image) - MEAN) / STD


def chw(image: NDArray) -> NDArray:
    return np.moveaxis(image, -1, -3)
