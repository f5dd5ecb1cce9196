from collections.abc import Callable

import numpy as np

from benchmarks import exact, inputs

from .harness import Kernel, Workload


class AsBatch(Kernel):
    """A view allocates nothing, so its extra bytes are the bytes that it copies."""

    kernel = "as_batch"
    version = "1"
    param_names = ["megabytes"]
    params = [[1, 1024]]

    def workload(self, as_batch: Callable, megabytes: int) -> Workload:
        buffer = np.zeros(megabytes * 2**20, np.uint8)
        buffer[-(2**20) :] = last = inputs.pixels((2**20,))
        return Workload(
            lambda: as_batch(buffer.data, (-1, 4, 512, 512))[-1],
            lambda: last.reshape(4, 512, 512),
            allocates_result=False,
        )


class Stack(Kernel):
    kernel = "stack"
    version = "1"

    def workload(self, stack: Callable) -> Workload:
        batch = inputs.pixels((8, 3, 224, 224), "float32")
        images, out = list(batch), np.empty_like(batch)
        return Workload(lambda: stack(images, out=out), lambda: batch, allocates_result=False)


class Densify(Kernel):
    kernel = "densify"
    version = "1"

    def workload(self, densify: Callable) -> Workload:
        shape = 4, 512, 512
        indices, values = inputs.sparse_points(shape, "10%")
        return Workload(lambda: densify(indices, values, shape), lambda: exact.dense(indices, values, shape))
