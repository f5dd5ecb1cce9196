import numpy as np
from numpy.typing import NDArray

import pixprep
from benchmarks import exact, inputs

from .contest import Call, Contest, filler, library


class AsBatch(Contest):
    """A flat buffer of bytes, viewed as (N, 4, 256, 256) float32. The error is that of the last item."""

    param_names = ["megabytes", "contender"]
    params = [[1, 32, 1024], ["pixprep", "numpy", "torch"]]

    def prepare(self, megabytes: int) -> None:
        floats = np.zeros(megabytes * 2**18, np.float32)
        floats[-(2**18) :] = self.exact().ravel()
        self.buffer = floats.view(np.uint8).data

    def exact(self) -> NDArray:
        return inputs.pixels((4, 256, 256), "float32")

    def error(self, result: NDArray) -> float:
        return super().error(result[-1])

    def by_pixprep(self) -> Call:
        return lambda: pixprep.as_batch(self.buffer, (-1, 4, 256, 256), dtype="float32")

    def by_numpy(self) -> Call:
        return lambda: np.frombuffer(self.buffer, "float32").reshape(-1, 4, 256, 256)

    def by_torch(self) -> Call:
        torch = library("torch")
        return lambda: torch.frombuffer(self.buffer, dtype=torch.float32).view(-1, 4, 256, 256)


class Stack(Contest):
    """32 float32 CHW images into a new batch."""

    param_names = ["size", "contender"]
    params = [["32x32", "224x224"], ["pixprep", "numpy", "torch", "floor"]]

    def prepare(self, size: str) -> None:
        self.batch = inputs.pixels((32, 3, *inputs.dimensions(size)), "float32")
        self.images = list(self.batch)

    def exact(self) -> NDArray:
        return self.batch

    def by_pixprep(self) -> Call:
        return lambda: pixprep.stack(self.images)

    def by_numpy(self) -> Call:
        return lambda: np.stack(self.images)

    def by_torch(self) -> Call:
        torch = library("torch")
        tensors = list(map(torch.from_numpy, self.images))
        return lambda: torch.stack(tensors)

    def by_floor(self) -> Call:
        return self.batch.copy


class Densify(Contest):
    """Points with flat indices, summed into 16x512x512 float32 zeros."""

    param_names = ["occupancy", "contender"]
    params = [["0.1%", "1%", "10%"], ["pixprep", "numpy", "torch", "floor"]]
    shape = 16, 512, 512

    def prepare(self, occupancy: str) -> None:
        self.indices, self.values = inputs.sparse_points(self.shape, occupancy)

    def exact(self) -> NDArray:
        return exact.dense(self.indices, self.values, self.shape)

    def by_pixprep(self) -> Call:
        return lambda: pixprep.densify(self.indices, self.values, self.shape)

    def by_numpy(self) -> Call:
        def call() -> NDArray:
            result = np.zeros(self.shape, np.float32)
            np.add.at(result.reshape(-1), self.indices, self.values)
            return result

        return call

    def by_torch(self) -> Call:
        torch = library("torch")
        indices, values = torch.from_numpy(self.indices), torch.from_numpy(self.values)
        return lambda: torch.zeros(self.shape).view(-1).scatter_add_(0, indices, values).view(self.shape)

    def by_floor(self) -> Call:
        return filler(self.shape)
