"""Moves masks, boxes and keypoints as an augmentation moves their image."""

from collections.abc import Sequence

import numpy as np

from pixprep._backends import kernels
from pixprep._inputs.arguments import item_of
from pixprep._inputs.arrays import Array, coordinate_type, in_native_order, new_array
from pixprep._inputs.sizes import Sides
from pixprep._plans.augmentation import Framing, resizing_to
from pixprep._plans.coordinates import check_pixels
from pixprep._plans.sampling import Sampling

_IGNORED = 255  # the label that losses are usually told to ignore
_THINNEST = 1e-6  # pixels. What only touches the edge leaves a sliver of rounding


def moved_mask(mask: Array, framing: Framing, fill: float | None) -> Array:
    """(..., H, W) labels of any dtype."""
    source, size = framing.source, framing.size
    if mask.shape[-2:] != source:
        raise ValueError(
            f"mask must be (H, W) or (N, H, W) labels of the image's size, {source}; got shape {mask.shape}. "
            "decode_mask gives the labels of a colour mask"
        )
    window = framing.window.of(in_native_order(mask).reshape(-1, 1, *source))
    target = new_array((len(window), 1, *size), window.dtype)
    if target.size and framing.warps:
        # The sampler counts pixels from their centres.
        xx, xy, x0, yx, yy, y0 = framing.to_result().inverse()
        matrix = np.array([[[xx, xy, x0 + (xx + xy - 1) / 2], [yx, yy, y0 + (yx + yy - 1) / 2]]])
        if fill is None:
            fill = 0 if _marks_foreground(mask) else _IGNORED
        outside = item_of(window.dtype, fill == 1 if window.dtype == bool else fill, "mask_fill").tobytes()
        kernels.active.sample(window, matrix, True, target, Sampling(1, "zeros", False, outside, pixels=True))
    elif target.size:
        resizing = resizing_to(size, "nearest")
        kernels.active.resize(window, target[..., ::-1] if framing.params.flip else target, resizing, None, True)
    return target.reshape(*mask.shape[:-2], *size)


def _marks_foreground(mask: Array) -> bool:
    """Whether it holds only 0..1, or only 0 and 255. In such a mask, 255 would read as an object."""
    if 1 < mask.item(mask.size // 2) != _IGNORED:  # One pixel, or a few rows, of a map of classes usually show one.
        return False
    return all(
        ((part == 0) | (part == _IGNORED)).all() if (highest := part.max()) == _IGNORED else highest <= 1
        for part in (mask[..., ::32, :], mask)
    )


def moved_boxes(corners: Array, framing: Framing) -> tuple[Array, Array]:
    """For each of the (K, 4) boxes that is still to be seen, the box about its visible part; and which those are."""
    (top, left, height, width), (xx, xy, x0, yx, yy, y0) = framing.window, framing.to_result()
    (rows, columns), kept, moved = framing.source, [], []
    for index, (x1, y1, x2, y2) in enumerate(corners.tolist()):
        if x1 > 2 * columns or y1 > 2 * rows or x2 < -columns or y2 < -rows:
            raise ValueError(
                f"box {index} has the corners {[x1, y1, x2, y2]}, far outside a picture {columns} wide and {rows} "
                "high; the boxes must be for the image at this size"
            )
        # Calls of min, max and Affine.point would take half of this loop's time.
        x1, x2 = x1 - left if x1 > left else 0, x2 - left if x2 - left < width else width
        y1, y2 = y1 - top if y1 > top else 0, y2 - top if y2 - top < height else height
        if x1 < x2 and y1 < y2:
            xs = xx * x1 + xy * y1 + x0, xx * x2 + xy * y1 + x0, xx * x2 + xy * y2 + x0, xx * x1 + xy * y2 + x0
            ys = yx * x1 + yy * y1 + y0, yx * x2 + yy * y1 + y0, yx * x2 + yy * y2 + y0, yx * x1 + yy * y2 + y0
            seen = _visible(xs, ys, framing.size)
            if seen and seen[2] - seen[0] > _THINNEST and seen[3] - seen[1] > _THINNEST:
                kept.append(index)
                moved.append(seen)
    return np.array(moved, np.float64).reshape(-1, 4), np.array(kept, np.int64)


def moved_keypoints(keypoints: Array, framing: Framing) -> Array:
    """(..., 2) of x and y; or (..., 3), whose visibility becomes 0 where a point is no longer in the picture."""
    keypoints = keypoints.reshape(0, 2) if keypoints.shape == (0,) else keypoints
    if keypoints.shape[-1:] not in ((2,), (3,)):
        raise ValueError(
            f"keypoints must have x, y and any visibility along their last axis; got shape {keypoints.shape}"
        )
    check_pixels(keypoints[..., :2], "keypoints", framing.source)
    (top, left, height, width), result = framing.window, keypoints.astype(coordinate_type(keypoints.dtype))
    x, y = result[..., 0] - left, result[..., 1] - top
    result[..., 0], result[..., 1] = framing.to_result().point(x, y)
    if result.shape[-1] == 3:
        in_window = (x >= 0) & (x <= width) & (y >= 0) & (y <= height)
        result[..., 2] *= in_window & ((result[..., :2] >= 0) & (result[..., :2] <= framing.size[::-1])).all(-1)
    return result


def _visible(xs: Sequence[float], ys: Sequence[float], size: Sides) -> tuple[float, float, float, float] | None:
    """The bounds of a convex polygon's part within the result. Clipping its bounds would leave them too wide."""
    bounds = min(xs), min(ys), max(xs), max(ys)
    if bounds[0] >= 0 and bounds[1] >= 0 and bounds[2] <= size[1] and bounds[3] <= size[0]:
        return bounds
    polygon = list(zip(xs, ys, strict=True))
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
