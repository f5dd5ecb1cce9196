"""Grid sampling, one image and one tap at a time."""

from dataclasses import replace
from typing import Any

import numpy as np

from pixprep._inputs.arrays import Array
from pixprep._plans.sampling import Sampling

_LONGEST_FLOAT32_SIDE = 2**21


def affine_grid(theta: Array, grid: Array, align_corners: bool) -> None:
    with np.errstate(all="ignore"):
        for index, points in enumerate(grid):
            matrix = _pixel_matrix(theta[index % len(theta)], points.shape[:2], align_corners, (2, 2), (0, 0))
            points[...] = np.stack(_along_matrix(matrix, points.shape[:2], np.float64), axis=-1)


def sample(source: Array, places: Array, affine: bool, target: Array, sampling: Sampling) -> None:
    """`places` is a grid, or with `affine` matrices, for each image or for all."""
    sizes = source.shape[:1:-1]  # width first, as in a grid
    spans = [size - sampling.align_corners for size in sizes]
    with np.errstate(all="ignore"):
        for index, (image, result) in enumerate(zip(source, target, strict=True)):
            place, used = places[index % len(places)], sampling
            if affine:
                centres = [(size - 1) / 2 for size in sizes]
                if not sampling.pixels:
                    place = _pixel_matrix(place, result.shape[1:], sampling.align_corners, spans, centres)
                if (place == np.floor(place)).all():
                    used = replace(sampling, taps=1)
            long = used.taps == 1 and max(*sizes, *result.shape[1:]) > _LONGEST_FLOAT32_SIDE
            real = np.float64 if source.dtype == np.float64 or long else np.float32
            if affine:
                x, y = _along_matrix(place, result.shape[1:], real)
            else:
                start = real(0 if sampling.align_corners else -0.5)
                x, y = ((place[..., axis].astype(real) + 1) * real(spans[axis] / 2) + start for axis in (0, 1))
            result[...] = _sample_image(image, _padded(x, sizes[0], used), _padded(y, sizes[1], used), used)


def _pixel_matrix(theta: Array, sides: tuple[int, ...], align_corners: bool, spans: Any, centres: Any) -> Array:
    """The matrix from a result's column and row to a position where -1..1 has these spans and centres."""
    height, width = sides
    scaled = theta * np.array(spans)[:, None]
    per_column, per_row = (
        scaled[:, axis] / (size - align_corners) if size > align_corners else np.zeros(2)
        for axis, size in enumerate((width, height))
    )
    origin = centres + (scaled[:, 2] - per_column * (width - 1) - per_row * (height - 1)) / 2
    return np.column_stack([per_column, per_row, origin])


def _along_matrix(matrix: Array, sides: tuple[int, ...], real: type[np.floating[Any]]) -> list[Array]:
    rows, columns = np.arange(sides[0])[:, None], np.arange(sides[1], dtype=real)
    return [columns * real(a) + (b * rows + c).astype(real) for a, b, c in matrix]


def _padded(position: Array, size: int, sampling: Sampling) -> Array:
    """The position, reflected if need be, and held to where it still makes a difference. NaN goes to the low end."""
    real = position.dtype.type
    if sampling.padding == "reflection":
        start, period = real(0 if sampling.align_corners else -0.5), real(2 * (size - sampling.align_corners))
        distance = np.abs(position - start)
        folded = distance - np.floor(np.fmin(distance / period, real(2**30))) * period
        position = np.minimum(folded, period - folded) + start
    beyond = 3 if sampling.padding == "zeros" else int(sampling.taps == 4)
    return np.asarray(np.fmin(np.fmax(position, real(-beyond)), real(size - 1 + beyond)))


def blend(taps: list[Any], t: Any) -> Any:
    """Of arrays or tensors. Weighted differences from one tap are exactly 0 on a constant image."""
    if len(taps) == 2:
        return taps[0] + (taps[1] - taps[0]) * t
    before, base, after, last = taps
    outer = t * (1 - t) * -0.75
    near = t * (t * (1.5 - t * 1.25) + 0.75)
    return base + (last - base) * (outer * t) + (before - base) * (outer * (1 - t)) + (after - base) * near


def _sample_image(image: Array, x: Array, y: Array, sampling: Sampling) -> Array:
    fill = np.frombuffer(sampling.fill, image.dtype)[:, None, None]

    def tap(column: Array, row: Array) -> Array:
        (column, off_side), (row, off_end) = (
            _index(column, image.shape[2], sampling),
            _index(row, image.shape[1], sampling),
        )
        return np.where(off_side | off_end, fill, image[:, row, column])

    if sampling.taps == 1:
        return tap(np.rint(x), np.rint(y))
    left, top = np.floor(x), np.floor(y)
    steps = range(2) if sampling.taps == 2 else range(-1, 3)
    rows = [blend([tap(left + i, top + j).astype(x.dtype) for i in steps], x - left) for j in steps]
    values = blend(rows, y - top)
    return np.asarray(values) if image.dtype.kind == "f" else np.rint(values).clip(0, np.iinfo(image.dtype).max)


def _index(whole: Array, size: int, sampling: Sampling) -> tuple[Array, Array]:
    """A tap's index within the image, and whether the tap is padding instead."""
    index = whole.astype(np.int64)
    if sampling.padding == "reflection":
        mirror = 0 if sampling.align_corners else 1
        index = np.maximum(index, -mirror - index)
        index = np.minimum(index, 2 * (size - 1) + mirror - index)
    held = index.clip(0, size - 1)
    return held, (held != index) & (sampling.padding == "zeros")
