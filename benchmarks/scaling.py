"""How each kernel's time and extra memory grow when it gets ten times the data, on one thread.

    python -m benchmarks.scaling

The larger job no longer fits the caches, which slows any code down. So beside each kernel stands the growth of a plain
copy of as many bytes as it reads and writes.
"""

import ctypes
import functools
import platform
import statistics
import time
from collections.abc import Callable
from typing import Any

import numpy as np

import pixprep
from benchmarks import inputs
from benchmarks.kernels.harness import extra_bytes

ROUNDS = 9


def frame(scale: int, dtype: str = "uint8") -> np.ndarray:
    """Ten times the pixels, in nearly the same shape."""
    return inputs.frame({1: "480x640", 10: "1500x2048"}[scale], dtype)


def half_of(scale: int) -> tuple[int, int]:
    height, width, _ = frame(scale).shape
    return height // 2, width // 2


def warp(scale: int) -> tuple[np.ndarray, np.ndarray]:
    return frame(scale, "float32").transpose(2, 0, 1)[None], inputs.warp_matrix("turn").astype(np.float32)


def boxes(scale: int) -> tuple[np.ndarray, np.ndarray]:
    """As crowded in a larger frame."""
    corners, scores = inputs.boxes(3000 * scale)
    return corners + np.tile(corners[:, :2], 2) * np.float32(scale**0.5 - 1), scores


# For each kernel: its arguments at a scale.
JOBS: dict[str, Callable[[int], tuple[Any, ...]]] = {
    "to_tensor": lambda scale: (frame(scale),),
    "normalize": lambda scale: (frame(scale), "imagenet"),
    "denormalize": lambda scale: (pixprep.normalize(frame(scale), "imagenet"), "imagenet"),
    "stack": lambda scale: (list(inputs.pixels((32 * scale, 3, 224, 224), "float32")),),
    "densify": lambda scale: (*inputs.sparse_points((16 * scale, 512, 512), "1%"), (16 * scale, 512, 512)),
    "resize": lambda scale: (frame(scale), half_of(scale)),
    "resize_to_tensor": lambda scale: (frame(scale), half_of(scale)),
    "letterbox": lambda scale: (frame(scale), half_of(scale)[1]),
    "grid_sample": lambda scale: (warp(scale)[0], pixprep.affine_grid(warp(scale)[1], frame(scale).shape[:2])),
    "affine_sample": warp,
    "decode_mask": lambda scale: (inputs.VOC_COLORS[inputs.label_masks(scale, "regions")],),
    "encode_mask": lambda scale: (inputs.label_masks(scale, "regions"),),
    "nms": boxes,
    "decode_detections": lambda scale: (inputs.prediction("yolov5").repeat(scale, axis=0),),
}


def size_of(value: Any) -> int:
    return sum(map(size_of, value)) if isinstance(value, (list, tuple)) else getattr(value, "nbytes", 0)


def seconds(call: Callable[[], Any]) -> float:
    call()
    started = time.perf_counter()
    call()
    return time.perf_counter() - started


def growth(small: Callable[[], Any], large: Callable[[], Any]) -> float:
    return statistics.median(seconds(large) / seconds(small) for _ in range(ROUNDS))


def keep_freed_memory() -> None:
    """Makes glibc reuse its pages at every size. By default it does so for the small input alone."""
    if platform.libc_ver()[0] == "glibc":
        m_trim_threshold, m_mmap_max = -1, -4
        ctypes.CDLL(None).mallopt(m_mmap_max, 0)
        ctypes.CDLL(None).mallopt(m_trim_threshold, 2**31 - 1)


def main() -> None:
    keep_freed_memory()
    pixprep.set_num_threads(1)
    print("| Kernel | Time | A copy's time | Extra memory, KiB |\n|---|--:|--:|--:|")
    for name, arguments in JOBS.items():
        calls = [functools.partial(getattr(pixprep, name), *arguments(scale)) for scale in (1, 10)]
        copies = [np.ones((size_of(call.args) + size_of(call())) // 2, np.uint8).copy for call in calls]
        small, large = (extra_bytes(call, size_of) // 1024 for call in calls)
        print(f"| `{name}` | {growth(*calls):.1f}x | {growth(*copies):.1f}x | {small:,} to {large:,} |")


if __name__ == "__main__":
    main()
