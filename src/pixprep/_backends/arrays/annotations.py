"""Moves masks, boxes and keypoints as an augmentation moves their image."""

from typing import TypeAlias

import numpy as np

from pixprep._backends import kernels
from pixprep._inputs.arguments import item_of
from pixprep._inputs.arrays import Array, coordinate_type, in_native_order, new_array
from pixprep._inputs.sizes import Sides
from pixprep._plans.augmentation import Params, resizing_to
from pixprep._plans.sampling import Sampling

Polygon: TypeAlias = list[tuple[float, float]]

_THINNEST = 1e-6  # pixels. What only touches the edge leaves a sliver of rounding


def moved_mask(mask: Array, source: Sides, params: Params, size: Sides, fill: float) -> Array:
    """(..., H, W) labels of any dtype."""
    if mask.shape[-2:] != source:
        raise ValueError(
            f"mask must be (H, W) or (N, H, W) labels of the image's size, {source}; got shape {mask.shape}. "
            "decode_mask gives the labels of a colour mask"
        )
    box = params.box.of(in_native_order(mask).reshape(-1, 1, *source))
    target = new_array((len(box), 1, *size), box.dtype)
    if target.size and params.warps:
        # The sampler counts pixels from their centres.
        xx, xy, x0, yx, yy, y0 = params.from_box(size).inverse()
        matrix = np.array([[[xx, xy, x0 + (xx + xy - 1) / 2], [yx, yy, y0 + (yx + yy - 1) / 2]]])
        outside = item_of(box.dtype, fill == 1 if box.dtype == bool else fill, "mask_fill").tobytes()
        kernels.active.sample(box, matrix, True, target, Sampling(1, "zeros", False, outside, pixels=True))
    elif target.size:
        resizing = resizing_to(size, "nearest")
        kernels.active.resize(box, target[..., ::-1] if params.flip else target, resizing, None, True)
    return target.reshape(*mask.shape[:-2], *size)


def moved_boxes(boxes: Array, params: Params, size: Sides) -> tuple[Array, Array]:
    """For each xyxy box that is still to be seen, the box about its visible part; and which boxes those are."""
    boxes = boxes.reshape(0, 4) if boxes.shape == (0,) else boxes
    if boxes.ndim != 2 or boxes.shape[1] < 4:
        raise ValueError(
            f"boxes must be (K, 4) of x1, y1, x2, y2, with any more columns after; got shape {boxes.shape}"
        )
    (top, left, height, width), point, kept, moved = params.box, params.from_box(size).point, [], []
    for index, (x1, y1, x2, y2) in enumerate(boxes[:, :4].tolist()):
        if not (x1 <= x2 and y1 <= y2):
            raise ValueError(f"boxes must be x1, y1, x2, y2 with x1 <= x2 and y1 <= y2; box {index} is {boxes[index]}")
        x1, y1, x2, y2 = max(x1 - left, 0), max(y1 - top, 0), min(x2 - left, width), min(y2 - top, height)
        if x1 < x2 and y1 < y2:
            seen = _visible([point(x1, y1), point(x2, y1), point(x2, y2), point(x1, y2)], size)
            if seen and min(seen[2] - seen[0], seen[3] - seen[1]) > _THINNEST:
                kept.append(index)
                moved.append(seen)
    indices = np.array(kept, np.int64)
    result = boxes.take(indices, 0).astype(coordinate_type(boxes.dtype), copy=False)
    if kept:
        result[:, :4] = moved
    return result, indices


def moved_keypoints(keypoints: Array, params: Params, size: Sides) -> Array:
    """(..., 2) of x and y; or (..., 3), whose visibility becomes 0 where a point is no longer in the picture."""
    keypoints = keypoints.reshape(0, 2) if keypoints.shape == (0,) else keypoints
    if keypoints.shape[-1:] not in ((2,), (3,)):
        raise ValueError(
            f"keypoints must have x, y and any visibility along their last axis; got shape {keypoints.shape}"
        )
    (top, left, height, width), result = params.box, keypoints.astype(coordinate_type(keypoints.dtype))
    x, y = result[..., 0] - left, result[..., 1] - top
    result[..., 0], result[..., 1] = params.from_box(size).point(x, y)
    if result.shape[-1] == 3:
        in_box = (x >= 0) & (x <= width) & (y >= 0) & (y <= height)
        result[..., 2] *= in_box & ((result[..., :2] >= 0) & (result[..., :2] <= size[::-1])).all(-1)
    return result


def _visible(polygon: Polygon, size: Sides) -> tuple[float, float, float, float] | None:
    """The bounds of a convex polygon's part within the result. Clipping its bounds would leave them too wide."""
    xs, ys = zip(*polygon, strict=True)
    bounds = min(xs), min(ys), max(xs), max(ys)
    if bounds[0] >= 0 and bounds[1] >= 0 and bounds[2] <= size[1] and bounds[3] <= size[0]:
        return bounds
    for bound, (axis, limit, sign) in zip(
        bounds, ((0, 0, 1), (1, 0, 1), (0, size[1], -1), (1, size[0], -1)), strict=True
    ):
        if sign * (bound - limit) >= 0:
            continue
        depths = [sign * (corner[axis] - limit) for corner in polygon]
        corners, polygon = polygon, []
        for i, depth in enumerate(depths):
            if depth * depths[i - 1] < 0:
                (x, y), (last_x, last_y), t = corners[i], corners[i - 1], depth / (depth - depths[i - 1])
                polygon.append((x + t * (last_x - x), limit) if axis else (limit, y + t * (last_y - y)))
            if depth >= 0:
                polygon.append(corners[i])
        if not polygon:
            return None
    xs, ys = zip(*polygon, strict=True)
    return min(xs), min(ys), max(xs), max(ys)
