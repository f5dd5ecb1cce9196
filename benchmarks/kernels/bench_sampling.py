from collections.abc import Callable

import numpy as np

import pixprep
from benchmarks import exact, inputs

from .harness import Kernel, Workload

SIZE = 345, 456


class AffineGrid(Kernel):
    kernel = "affine_grid"
    version = "1"

    def workload(self, affine_grid: Callable) -> Workload:
        theta = inputs.warp_matrix("turn").astype(np.float32)
        return Workload(lambda: affine_grid(theta, SIZE), lambda: exact.affine_grid(theta, *SIZE)[None])


class GridSample(Kernel):
    kernel = "grid_sample"
    version = "1"
    param_names = ["mode", "order"]
    params = [["nearest", "bilinear", "bicubic"], ["contiguous", "channels_last"]]

    def workload(self, grid_sample: Callable, mode: str, order: str) -> Workload:
        images = inputs.warp_batch(1, "float32", order)
        grid = exact.affine_grid(inputs.warp_matrix("turn"), *SIZE).astype(np.float32)
        return Workload(lambda: grid_sample(images, grid, mode), lambda: exact.sampled(images, grid, mode))


class AffineSample(Kernel):
    kernel = "affine_sample"
    version = "1"
    param_names = ["dtype"]
    params = [["uint8", "float64"]]

    def workload(self, affine_sample: Callable, dtype: str) -> Workload:
        images, theta = inputs.warp_batch(1, dtype, "channels_last"), inputs.warp_matrix("turn")
        return Workload(
            lambda: affine_sample(images, theta),
            lambda: exact.sampled(images, exact.affine_grid(theta, *SIZE), "bilinear"),
        )


class OnesMask(Kernel):
    """A bicubic warp that stays inside a mask of ones, on two threads."""

    kernel = "affine_sample"
    version = "1"

    def workload(self, affine_sample: Callable) -> Workload:
        pixprep.set_num_threads(2)
        ones, theta = np.ones((4, 1, *SIZE), np.float32), inputs.warp_matrix("tilt")
        return Workload(lambda: affine_sample(ones, theta, mode="bicubic"), lambda: ones)

    def track_inexact_pixels(self) -> int:
        return int(np.count_nonzero(self._work.call() != 1))

    def track_extra_bytes(self) -> int:
        pixprep.set_num_threads(1)  # On two, the peak depends on whether their work happens to overlap.
        return super().track_extra_bytes()

    track_inexact_pixels.unit = "pixels"
    track_extra_bytes.unit, track_extra_bytes.version = "bytes", "2"
