"""What reading a file needs of the kernels."""

import numpy as np

from pixprep._inputs.arrays import Array


def unfilter(filtered: Array, step: int, top: int, left: int, target: Array) -> None:
    """Undoes PNG's filters, one diagonal of pixels at a time: each needs only the two diagonals before it."""
    height, width = top + len(target), (left + target.shape[1]) // step
    given = filtered[:height, 1 : 1 + width * step].reshape(height, width, step)
    done = np.zeros((height + 1, width + 1, step), np.int16)
    for diagonal in range(height + width - 1):
        y = np.arange(max(diagonal - width + 1, 0), min(diagonal + 1, height))
        x = diagonal - y
        a, b, c = done[y + 1, x], done[y, x + 1], done[y, x]
        paeth = np.choose(np.abs(a + b - c - np.stack([a, b, c])).argmin(axis=0), [a, b, c])
        predicted = np.choose(filtered[y, :1], [0 * a, a, b, (a + b) // 2, paeth])
        done[y + 1, x + 1] = (given[y, x] + predicted) % 256
    target[...] = done[1:, 1:].reshape(height, -1)[top:, left:]


def pack_rgb(source: Array, target: Array) -> None:
    target[...] = source
