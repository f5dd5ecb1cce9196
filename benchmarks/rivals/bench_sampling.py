import functools

import numpy as np
from numpy.typing import NDArray

import pixprep
from benchmarks import exact, inputs

from .contest import Call, Contest, filler, library, only_if

COUNT, HEIGHT, WIDTH = 8, 345, 456
MODES = ["nearest", "bilinear", "bicubic"]


def grid_of(warp: str) -> NDArray:
    return (
        inputs.displacement_field() if warp == "field" else exact.affine_grid(inputs.warp_matrix(warp), HEIGHT, WIDTH)
    )


@functools.lru_cache(maxsize=1)
def expected(dtype: str, mode: str, warp: str) -> NDArray:
    return exact.sampled(inputs.warp_batch(COUNT, dtype, "contiguous")[-1:], grid_of(warp), mode)


class Warp(Contest):
    """Eight 3x345x456 images, with zeros outside. The error is that of the last."""

    def arrange(self, dtype: str, order: str, mode: str, warp: str) -> None:
        self.case, self.mode = (dtype, mode, warp), mode
        self.images = inputs.warp_batch(COUNT, dtype, order)
        self.real = "float64" if dtype == "float64" else "float32"
        # OpenCV rounds positions to 1/32 of a pixel in some modes.
        self.tolerance = 0.06 * (255 if dtype == "uint8" else 1)

    def exact(self) -> NDArray:
        return expected(*self.case)

    def error(self, result: NDArray) -> float:
        return exact.largest_error(np.asarray(result)[-1:], self.exact())

    def with_opencv(self, function: str, *arguments: object, inverse: bool = False) -> Call:
        only_if(self.images.strides[1] == self.images.itemsize and self.real == "float32")
        cv2 = library("cv2")
        flag = {"nearest": cv2.INTER_NEAREST, "bilinear": cv2.INTER_LINEAR, "bicubic": cv2.INTER_CUBIC}[self.mode]
        options = {"flags": flag | cv2.WARP_INVERSE_MAP} if inverse else {"interpolation": flag}
        frames, warp = self.images.transpose(0, 2, 3, 1), getattr(cv2, function)

        def call() -> NDArray:
            batch = np.empty_like(frames)
            for frame, out, *given in zip(frames, batch, *arguments, strict=True):
                warp(frame, *given, dst=out, **options)
            return batch.transpose(0, 3, 1, 2)

        return call

    def by_floor(self) -> Call:
        return lambda: self.images.copy(order="K")


class GridSample(Warp):
    """A turn of 45 degrees, with each image's grid built beforehand."""

    version = "2"
    param_names = ["dtype", "order", "mode", "contender"]
    params = [["float32", "float64"], ["contiguous", "channels_last"], MODES, ["pixprep", "torch", "opencv", "floor"]]

    def prepare(self, dtype: str, order: str, mode: str, warp: str = "turn") -> None:
        self.arrange(dtype, order, mode, warp)
        self.grid = grid_of(warp).astype(self.real)[None].repeat(COUNT, axis=0)

    def by_pixprep(self) -> Call:
        return lambda: pixprep.grid_sample(self.images, self.grid, self.mode)

    def by_torch(self) -> Call:
        only_if(self.images.dtype.kind == "f")
        torch = library("torch")
        images, grid = torch.from_numpy(self.images), torch.from_numpy(self.grid)
        return lambda: torch.nn.functional.grid_sample(images, grid, self.mode, align_corners=False)

    def by_opencv(self) -> Call:
        maps = [((self.grid[..., axis] + 1) * size - 1) / 2 for axis, size in enumerate((WIDTH, HEIGHT))]
        return self.with_opencv("remap", *maps)

    def by_floor(self) -> Call:
        """It copies the images, and reads the grid."""
        words = self.grid.view(np.int64)
        return lambda: (words.max(), self.images.copy(order="K"))


class GridSampleElsewhere(GridSample):
    """Bilinear and channels-last: a small turn that stays inside, and a random displacement field."""

    param_names = ["dtype", "warp", "contender"]
    params = [["float32", "uint8"], ["tilt", "field"], GridSample.params[-1]]

    def prepare(self, dtype: str, warp: str) -> None:
        super().prepare(dtype, "channels_last", "bilinear", warp)


class GridSampleOnTwoThreads(GridSample):
    """The bicubic cases, by pixprep alone: on two threads, and on one."""

    param_names = ["dtype", "order", "contender"]
    params = [*GridSample.params[:2], ["pixprep", "pixprep_one_thread"]]

    def prepare(self, dtype: str, order: str) -> None:
        super().prepare(dtype, order, "bicubic")

    def by_pixprep(self, threads: int = 2) -> Call:
        sample = super().by_pixprep()
        return lambda: pixprep.set_num_threads(threads) or sample()

    def by_pixprep_one_thread(self) -> Call:
        return self.by_pixprep(threads=1)


class AffineSample(Warp):
    """The same turn from its matrix, so that torch also has to build the grid."""

    param_names = GridSample.param_names
    params = [["float32", "float64", "uint8"], *GridSample.params[1:]]

    def prepare(self, dtype: str, order: str, mode: str) -> None:
        self.arrange(dtype, order, mode, "turn")
        self.theta = inputs.warp_matrix("turn").astype(self.real)[None].repeat(COUNT, axis=0)

    def by_pixprep(self) -> Call:
        return lambda: pixprep.affine_sample(self.images, self.theta, mode=self.mode)

    def by_torch(self) -> Call:
        torch, functional = library("torch"), library("torch.nn.functional")
        images, theta = torch.from_numpy(self.images), torch.from_numpy(self.theta)

        def call() -> NDArray:
            grid = functional.affine_grid(theta, images.shape, align_corners=False)
            result = functional.grid_sample(images.to(theta.dtype), grid, self.mode, align_corners=False)
            return result if images.is_floating_point() else result.round_().clamp_(0, 255).byte()

        return call

    def by_opencv(self) -> Call:
        to_unit = np.array([[2 / WIDTH, 0, 1 / WIDTH - 1], [0, 2 / HEIGHT, 1 / HEIGHT - 1], [0, 0, 1]])
        matrix = (np.linalg.inv(to_unit) @ np.vstack([self.theta[0], [0, 0, 1]]) @ to_unit)[:2]
        return self.with_opencv("warpAffine", [matrix] * COUNT, [(WIDTH, HEIGHT)] * COUNT, inverse=True)


class AffineGrid(Contest):
    """Eight 345x456 float32 grids."""

    param_names = ["contender"]
    params = [["pixprep", "torch", "floor"]]

    def prepare(self) -> None:
        self.theta = inputs.warp_matrix("turn").astype(np.float32)[None].repeat(COUNT, axis=0)

    def exact(self) -> NDArray:
        return np.stack([grid_of("turn")] * COUNT)

    def by_pixprep(self) -> Call:
        return lambda: pixprep.affine_grid(self.theta, (HEIGHT, WIDTH))

    def by_torch(self) -> Call:
        torch = library("torch")
        theta = torch.from_numpy(self.theta)
        return lambda: torch.nn.functional.affine_grid(theta, [COUNT, 3, HEIGHT, WIDTH], align_corners=False)

    def by_floor(self) -> Call:
        return filler((COUNT, HEIGHT, WIDTH, 2))
