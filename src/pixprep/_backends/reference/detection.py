"""Scoring candidates, and greedy non-maximum suppression."""

import numpy as np

from pixprep._inputs.arrays import Array
from pixprep._plans.placements import overlapping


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


def candidates(rows: Array, objectness: bool, confidence: float, picture: tuple[float, ...], found: Array) -> int:
    """Fill `found` with the corners, score, class and extra columns of each row that passes. Returns how many."""
    end, least = rows.shape[1] - (found.shape[1] - 6), rows.dtype.type(confidence)
    with np.errstate(all="ignore"):
        scores = np.fmax(rows[:, 5:end] * rows[:, 4:5] if objectness else rows[:, 4:end], 0)  # NaN counts as 0
        best, half = scores.max(axis=1), rows[:, 2:4] / 2
        every = np.column_stack([rows[:, :2] - half, rows[:, :2] + half, best, scores.argmax(axis=1), rows[:, end:]])
    passing = every[(best > least) & ~(objectness & (rows[:, 4] <= least)) & overlapping(every, map(float, picture))]
    found[: len(passing)] = passing
    return len(passing)
