"""Does reshaping cost anything?

The batch is 8x224x224x3 float32, or 4.8 MB. It is either contiguous, or the transposed view of an NCHW buffer.
"Copied" is the size of the result if it shares no memory with the input, and otherwise 0.
"""

import math

import numpy as np
from numpy.typing import NDArray

import pixprep
from benchmarks import exact, inputs

from .contest import Call, Study, library, only_if

SHAPE = (8, 224, 224, 3)
SIZE = math.prod(SHAPE)
ALIGNMENT = 64  # TensorFlow takes over no buffer that is aligned less


class Buffered(Study):
    param_names = ["buffer", "contender"]

    def prepare(self, buffer: str) -> None:
        spare = np.empty(SIZE + ALIGNMENT, np.float32)
        flat = spare[-spare.ctypes.data % ALIGNMENT // spare.itemsize :][:SIZE]
        self.batch = flat.reshape(SHAPE) if buffer == "contiguous" else np.moveaxis(flat.reshape(8, 3, 224, 224), 1, -1)
        self.batch[...] = inputs.pixels(SHAPE, "float32")

    def track_copied(self, *params: object) -> int:
        result = np.from_dlpack(self._call())
        return 0 if np.may_share_memory(result, self.batch) else result.nbytes

    track_copied.unit = "bytes"


class Reshape(Buffered):
    """To one row for each image."""

    params = [["contiguous", "transposed"], ["numpy", "torch", "pixprep"]]

    def exact(self) -> NDArray:
        return np.stack([image.flatten() for image in self.batch])

    def by_numpy(self) -> Call:
        return lambda: self.batch.reshape(8, -1)

    def by_torch(self) -> Call:
        tensor = library("torch").from_numpy(self.batch)
        return lambda: tensor.reshape(8, -1)

    def by_pixprep(self) -> Call:
        """`as_batch`, which refuses to copy unless it is given `copy=True`."""
        copy = not self.batch.flags.c_contiguous
        return lambda: pixprep.as_batch(self.batch, (8, -1), copy=copy)


class HandOver(Buffered):
    """From NumPy to a framework's tensor."""

    params = [
        ["contiguous", "transposed"],
        ["torch_from_numpy", "torch_contiguous", "torch_tensor", "tensorflow_convert", "tensorflow_dlpack"],
    ]

    def exact(self) -> NDArray:
        return inputs.pixels(SHAPE, "float32")

    def by_torch_from_numpy(self) -> Call:
        """`torch.from_numpy(x)`, which keeps the strides."""
        torch = library("torch")
        return lambda: torch.from_numpy(self.batch)

    def by_torch_contiguous(self) -> Call:
        """`torch.from_numpy(x).contiguous()`"""
        torch = library("torch")
        return lambda: torch.from_numpy(self.batch).contiguous()

    def by_torch_tensor(self) -> Call:
        """`torch.tensor(x)`"""
        torch = library("torch")
        return lambda: torch.tensor(self.batch)

    def by_tensorflow_convert(self) -> Call:
        """`tf.convert_to_tensor(x)`"""
        tf = library("tensorflow")
        return lambda: tf.convert_to_tensor(self.batch)

    def by_tensorflow_dlpack(self) -> Call:
        """`tf.experimental.dlpack.from_dlpack`, which needs a contiguous buffer aligned to 64 bytes."""
        only_if(self.batch.flags.c_contiguous)
        tf = library("tensorflow")
        return lambda: tf.experimental.dlpack.from_dlpack(self.batch.__dlpack__())


class Fill(Study):
    """A new batch in which only some values are not 0, from a dense copy or from their flat indices, in order."""

    param_names = ["filled", "contender"]
    params = [["0.1%", "1%", "10%", "50%"], ["numpy_dense", "numpy_assign", "torch", "tensorflow", "pixprep"]]

    def prepare(self, filled: str) -> None:
        rng = np.random.default_rng(0)
        self.indices = np.flatnonzero(rng.random(SIZE) < float(filled.rstrip("%")) / 100)
        self.values = rng.random(len(self.indices), np.float32)
        self.dense = exact.dense(self.indices, self.values, SHAPE).astype(np.float32)

    def exact(self) -> NDArray:
        return self.dense

    def by_numpy_dense(self) -> Call:
        """`dense.copy()`"""
        return self.dense.copy

    def by_numpy_assign(self) -> Call:
        """`zeros[indices] = values`, which would lose duplicates. The others add them up."""

        def call() -> NDArray:
            batch = np.zeros(SIZE, np.float32)
            batch[self.indices] = self.values
            return batch.reshape(SHAPE)

        return call

    def by_torch(self) -> Call:
        """`zeros.scatter_add_`"""
        torch = library("torch")
        indices, values = torch.from_numpy(self.indices), torch.from_numpy(self.values)
        return lambda: torch.zeros(SIZE).scatter_add_(0, indices, values).view(SHAPE)

    def by_tensorflow(self) -> Call:
        """`tf.scatter_nd`"""
        tf = library("tensorflow")
        indices, values = tf.constant(self.indices[:, None]), tf.constant(self.values)
        return lambda: tf.reshape(tf.scatter_nd(indices, values, [SIZE]), SHAPE)

    def by_pixprep(self) -> Call:
        """`densify`"""
        return lambda: pixprep.densify(self.indices, self.values, SHAPE)
