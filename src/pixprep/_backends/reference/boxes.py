"""Greedy non-maximum suppression."""

import numpy as np

from pixprep._arrays import Array


def nms(boxes: Array, classes: Array, order: Array, threshold: float, kept: Array) -> int:
    """Go through the boxes in `order`, filling `kept` with those that survive. Returns how many."""
    found = 0
    with np.errstate(all="ignore"):
        areas = (boxes[:, 2] - boxes[:, 0]) * (boxes[:, 3] - boxes[:, 1])
        while len(order) and found < len(kept):
            best, order = order[0], order[1:]
            kept[found] = best
            found += 1
            sides = np.minimum(boxes[order, 2:], boxes[best, 2:]) - np.maximum(boxes[order, :2], boxes[best, :2])
            shared = sides.clip(0).prod(axis=1)
            overlaps = shared / (areas[best] + areas[order] - shared) > boxes.dtype.type(threshold)
            order = order[~(overlaps & (classes[order] == classes[best]))]
    return found
