"""Seeded workloads. Stored results depend on them: to change one, raise its benchmarks' `version`."""

import io

import numpy as np
from numpy.typing import NDArray
from PIL import Image

MEAN = np.array([0.485, 0.456, 0.406])
STD = np.array([0.229, 0.224, 0.225])


def dimensions(size: str) -> tuple[int, ...]:
    """(480, 640) for "480x640"."""
    return tuple(map(int, size.split("x")))


def pixels(shape: tuple[int, ...], dtype: str = "uint8") -> NDArray:
    """Noise over the dtype's whole range as an image."""
    rng = np.random.default_rng(0)
    if dtype.startswith("float"):
        return rng.random(shape, dtype)
    return rng.integers(0, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def frame(size: str, dtype: str = "uint8") -> NDArray:
    return pixels((*dimensions(size), 3), dtype)


def image_file(size: str, format: str) -> bytes:
    """A picture with smooth shading and some grain, which compresses about as a photograph does."""
    y, x = np.indices(dimensions(size), sparse=True)
    shading = 112 + 100 * np.sin(x[..., None] / [31, 47, 59]) * np.cos(y[..., None] / [43, 29, 37])
    stream = io.BytesIO()
    Image.fromarray((shading + frame(size) // 16).astype(np.uint8)).save(stream, format, compress_level=1)
    return stream.getvalue()


def warp_batch(count: int, dtype: str, order: str) -> NDArray:
    """(count, 3, 345, 456), "contiguous" or "channels_last" in memory."""
    batch = pixels((count, 345, 456, 3), dtype).transpose(0, 3, 1, 2)
    return batch if order == "channels_last" else np.ascontiguousarray(batch)


def warp_matrix(warp: str) -> NDArray:
    """A "turn" of 45 degrees with a stretch, or a "tilt" of 5 that stays inside the image."""
    angle = np.radians(45 if warp == "turn" else 5)
    cos, sin = np.cos(angle), np.sin(angle)
    return np.array([[cos / 1.23, sin, 0], [-sin, cos / 1.34, 0]])


def displacement_field() -> NDArray:
    """A (345, 456, 2) grid that moves each pixel by a few, at random."""
    x, y = np.meshgrid(np.linspace(-1, 1, 456), np.linspace(-1, 1, 345))
    return np.stack([x, y], axis=-1) + np.random.default_rng(0).normal(0, 0.02, (345, 456, 2))


# The bits of a label are dealt out to R, G and B in turn. 255 is the void.
VOC_LABELS = np.array([*range(21), 255], np.uint8)
VOC_COLORS = sum((np.arange(256)[:, None] >> 3 * k + np.arange(3) & 1) << 7 - k for k in range(3)).astype(np.uint8)


def label_masks(count: int, content: str) -> NDArray:
    """(count, 512, 512) VOC labels: "noise", or "regions", which are ellipses with void outlines on background."""
    rng = np.random.default_rng(0)
    if content == "noise":
        return rng.choice(VOC_LABELS, (count, 512, 512))
    masks, (y, x) = np.zeros((count, 512, 512), np.uint8), np.ogrid[:512, :512]
    for mask in masks:
        for label in rng.integers(1, 21, 6):
            (top, left), (height, width) = rng.integers(0, 512, 2), rng.integers(40, 160, 2)
            radius = ((y - top) / height) ** 2 + ((x - left) / width) ** 2
            mask[radius < 1.1] = 255
            mask[radius < 1] = label
    return masks


def sparse_points(shape: tuple[int, ...], occupancy: str) -> tuple[NDArray, NDArray]:
    """Flat indices, in no order and with some repeats, and float32 values for an occupancy such as "1%"."""
    rng, size = np.random.default_rng(0), int(np.prod(shape))
    count = round(size * float(occupancy.rstrip("%")) / 100)
    return rng.integers(0, size, count), rng.random(count, np.float32)


def mask_file(labels: NDArray, mode: str) -> bytes:
    """A PNG with the VOC palette ("P") or its colours ("RGB")."""
    image, stream = Image.fromarray(labels), io.BytesIO()
    image.putpalette(VOC_COLORS.tobytes())
    image.convert(mode).save(stream, "png")
    return stream.getvalue()


def boxes(count: int) -> tuple[NDArray, NDArray]:
    """float32 xyxy boxes of 20 to 120 pixels, anywhere in a 640x640 frame, and their scores."""
    rng = np.random.default_rng(0)
    corners, sizes = rng.uniform(0, 520, (count, 2)), rng.uniform(20, 120, (count, 2))
    return np.hstack([corners, corners + sizes]).astype(np.float32), rng.random(count, np.float32)


def prediction(format: str) -> NDArray:
    """A detector's output at 640x640 with 80 classes, in which some 15 candidates see each of 20 objects."""
    rng = np.random.default_rng(0)
    count = 25200 if format == "yolov5" else 8400
    rows = rng.random((count, 85), np.float32) * np.float32([640, 640, 100, 100] + [0.05] * 81)
    seeing, seen = rng.choice(count, 300, replace=False), rng.integers(0, 20, 300)
    rows[seeing, :4] = rng.uniform([100, 100, 40, 40], [540, 540, 200, 200], (20, 4))[seen] + rng.normal(0, 4, (300, 4))
    rows[seeing, 4], rows[seeing, 5 + 4 * seen] = rng.uniform(0.3, 1, (2, 300))
    return rows[None] if format == "yolov5" else np.delete(rows, 4, axis=1).T[None].copy()


def nv12(picture: NDArray) -> NDArray:
    """An RGB picture as a camera gives it: BT.601 in limited range."""
    red, green, blue = np.moveaxis(picture / 255, -1, 0)
    luma = 0.299 * red + 0.587 * green + 0.114 * blue
    chroma = np.dstack([(blue - luma) / 1.772, (red - luma) / 1.402])[::2, ::2].reshape(len(luma) // 2, -1)
    return np.rint(np.vstack([16 + 219 * luma, 128 + 224 * chroma])).astype(np.uint8)
