"""Each kernel's result in float64, from its definition. Nothing here calls pixprep."""

import numpy as np
from numpy.typing import NDArray

from benchmarks.inputs import MEAN, STD


def largest_error(result: object, exact: NDArray) -> float:
    """Where `exact` is masked, more than one answer is right."""
    result = np.asarray(result)
    if result.shape != exact.shape:
        raise ValueError(f"the result has shape {result.shape}, not {exact.shape}")
    error = float(np.ma.filled(np.abs(result.astype(np.float64) - exact), 0).max(initial=0))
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


def cubic(distance: NDArray, a: float) -> NDArray:
    d = np.abs(distance)
    return np.where(d < 1, (a + 2) * d**3 - (a + 3) * d**2 + 1, np.where(d < 2, a * (d**3 - 5 * d**2 + 8 * d - 4), 0))


def affine_grid(theta: NDArray, height: int, width: int) -> NDArray:
    """(H, W, 2) for one matrix, without align_corners."""
    x, y = np.meshgrid(*((2 * np.arange(size) + 1) / size - 1 for size in (width, height)))
    return np.stack([x, y, np.ones_like(x)], axis=-1) @ theta.astype(np.float64).T


def sampled(images: NDArray, grid: NDArray, mode: str) -> NDArray:
    """NCHW images at one (H, W, 2) grid, with zeros padding and without align_corners."""
    margin, (height, width) = 5, images.shape[2:]
    padded = np.pad(images.astype(np.float64), [(0, 0), (0, 0), (margin, margin), (margin, margin)])
    x, y = (
        (((grid[..., axis].astype(np.float64) + 1) * size - 1) / 2).clip(-3, size + 2) + margin
        for axis, size in enumerate((width, height))
    )

    def at(column: NDArray, row: NDArray) -> NDArray:
        return padded.reshape(*images.shape[:2], -1).take((row * padded.shape[3] + column).astype(int), axis=2)

    if mode == "nearest":
        values = at(np.rint(x), np.rint(y))
        return np.ma.array(
            values, mask=np.broadcast_to(np.minimum(abs(x % 1 - 0.5), abs(y % 1 - 0.5)) < 1e-3, values.shape)
        )
    steps, weight = (
        (range(2), lambda d: 1 - abs(d)) if mode == "bilinear" else (range(-1, 3), lambda d: cubic(d, -0.75))
    )
    columns, rows = ([(np.floor(p) + i, weight(p % 1 - i)) for i in steps] for p in (x, y))
    values = sum(at(column, row) * (across * down) for column, across in columns for row, down in rows)
    return values.clip(0, 255) if images.dtype == np.uint8 else values


def dense(indices: NDArray, values: NDArray, shape: tuple[int, ...]) -> NDArray:
    return np.bincount(indices, values, int(np.prod(shape))).reshape(shape)
