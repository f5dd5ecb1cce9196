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


def resized(image: NDArray, size: tuple[int, ...], interpolation: str = "bilinear", antialias: bool = True) -> NDArray:
    """An HWC image, by "nearest", "bilinear", or with antialiasing "bicubic" or "lanczos"."""
    values = image.astype(np.float64)
    for new in size:
        scale = len(values) / new
        x = np.arange(len(values)) + 0.5 - (np.arange(new)[:, None] + 0.5) * scale
        x /= max(scale, 1) if antialias and interpolation != "nearest" else 1
        weights = {
            "nearest": lambda x: np.abs(x - 1e-9) < 0.5,
            "bilinear": lambda x: (1 - abs(x)).clip(0),
            "bicubic": lambda x: cubic(x, -0.5),
            "lanczos": lambda x: np.sinc(x) * np.sinc(x / 3) * (abs(x) < 3),
        }[interpolation](x)
        rows = [(row[taps] / row.sum(), values[taps]) for row in weights for taps in [np.flatnonzero(row)]]
        values = np.stack([np.einsum("k,kxc->xc", *row) for row in rows], axis=1)
    return values.clip(0, 255) if image.dtype == np.uint8 else values


def classification_tensor(image: NDArray) -> NDArray:
    """A landscape uint8 image, resized to a height of 256, cropped to 224 and normalised."""
    width = 256 * image.shape[1] // image.shape[0]
    left = round((width - 224) / 2)
    return chw((resized(image, (256, width))[16:240, left : left + 224] / 255 - MEAN) / STD)


def letterboxed(frame: NDArray) -> NDArray:
    """A BGR frame, in levels, as a 640x640 RGB tensor."""
    size = tuple(round(side * 640 / max(frame.shape)) for side in frame.shape[:2])
    margins = [((640 - side) // 2, (641 - side) // 2) for side in size]
    return chw(np.pad(resized(frame, size, antialias=False), [*margins, (0, 0)], constant_values=114)[..., ::-1] / 255)


def jittered(image: NDArray, brightness: float, contrast: float, saturation: float, hue: float) -> NDArray:
    """HWC values in 0..1, changed in that order."""
    image = (image * brightness).clip(0, 1)
    for factor, axes in (contrast, None), (saturation, ()):
        grey = (image @ [0.2989, 0.587, 0.114]).mean(axes, keepdims=True)[..., None]
        image = (grey + factor * (image - grey)).clip(0, 1)
    top, span, strongest = image.max(-1, keepdims=True), np.ptp(image, -1, keepdims=True), image.argmax(-1)[..., None]
    leaning = np.take_along_axis(np.roll(image, -1, -1) - np.roll(image, 1, -1), strongest, -1)
    sixths = (2 * strongest + leaning / np.where(span, span, 1) + 6 * hue + np.array([5, 3, 1])) % 6
    return top - span * np.minimum(sixths, 4 - sixths).clip(0, 1)


def bgr_of_nv12(frame: NDArray) -> NDArray:
    height = len(frame) * 2 // 3
    luma = (frame[:height] - 16.0) / 219
    u, v = ((frame[height:, i::2].repeat(2, 0).repeat(2, 1) - 128.0) / 224 for i in range(2))
    red, blue = luma + 1.402 * v, luma + 1.772 * u
    return 255 * np.dstack([blue, (luma - 0.299 * red - 0.114 * blue) / 0.587, red]).clip(0, 1)


def kept_boxes(boxes: NDArray, scores: NDArray, classes: NDArray | None = None) -> NDArray:
    """Greedy suppression at an IoU of 0.45."""
    boxes, kept = boxes.astype(np.float64), []
    areas = (boxes[:, 2:] - boxes[:, :2]).prod(axis=1)
    for index in np.argsort(-scores, kind="stable"):
        rivals = np.array(kept, int) if classes is None else np.array(kept, int)[classes[kept] == classes[index]]
        low, high = np.maximum(boxes[rivals, :2], boxes[index, :2]), np.minimum(boxes[rivals, 2:], boxes[index, 2:])
        shared = (high - low).clip(0).prod(axis=1)
        if not (shared > 0.45 * (areas[rivals] + areas[index] - shared)).any():
            kept.append(index)
    return np.array(kept)


def detections(prediction: NDArray, format: str) -> NDArray:
    """(K, 6) for the first image, at a confidence of 0.25."""
    rows = prediction[0].astype(np.float64) if format == "yolov5" else np.insert(prediction[0].T.astype(float), 4, 1, 1)
    scores = rows[:, 5:] * rows[:, 4:5]
    corners = [rows[:, :2] - rows[:, 2:4] / 2, rows[:, :2] + rows[:, 2:4] / 2]
    found = np.column_stack([*corners, scores.max(axis=1), scores.argmax(axis=1)])
    found = found[found[:, 4] > 0.25]
    return found[kept_boxes(found[:, :4], found[:, 4], found[:, 5])]
