"""TensorFlow's side of `Ops`."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from pixprep._backends.tensors.ops import Call, Ops, Shape, Size, Tensor
from pixprep._inputs import tensorflow_tensors
from pixprep._inputs.arrays import Array, in_native_order


class TensorFlowOps(Ops):
    framework = "tensorflow"
    xp = tf
    is_plain = staticmethod(tensorflow_tensors.is_plain)
    to_numpy = staticmethod(tensorflow_tensors.to_numpy)

    def __init__(self, input: Tensor, call: Call) -> None:
        if call.kwargs.get("out") is not None:
            raise TypeError("out= cannot be used with TensorFlow, whose tensors cannot be written to; leave it out")
        super().__init__(call)
        self._in_graph = not tf.executing_eagerly()
        self._under_xla = self._in_graph and tf.__internal__.get_enclosing_xla_context() is not None
        self.checks_range = self._in_graph or "CPU" in input.device

    def require(self, holds: Tensor, problem: str) -> None:
        """XLA has no way to raise."""
        if not self._in_graph:
            super().require(holds, problem)
        elif not self._under_xla:
            tf.debugging.Assert(tf.reduce_all(holds), [problem])

    def run_on_host(self) -> Any:
        """A graph learns the result's dtype and shape from a call on zeros."""
        if self._under_xla:
            raise self.no_version("XLA cannot compile it; call it outside jit_compile")
        if not self._in_graph:
            return self.run_on_views()
        zeros = [np.zeros([8 if size is None else size for size in x.shape], self.dtype(x)) for x in self.given]
        model, known = self.on_copies(*zeros), all(None not in self.shape(x) for x in self.given)
        result = tf.numpy_function(self.on_copies, self.given, model.dtype, stateful=False)
        return tf.ensure_shape(result, model.shape if known else [None] * model.ndim)

    def from_numpy(self, array: Array) -> Tensor:
        return tf.convert_to_tensor(array)

    def constant(self, array: Array) -> Tensor:
        return tf.constant(in_native_order(array))

    def beside(self, x: Tensor, name: str) -> Tensor:
        if x.shape.rank is None:
            raise ValueError(f"{name} has an unknown number of axes; give it one with tf.ensure_shape")
        return tf.convert_to_tensor(x)

    def written(self, out: Tensor) -> Tensor:
        return out

    def deliver(self, result: Tensor, out: Tensor | None, channels_last: bool = False) -> Tensor:
        return result

    def on_host(self, function: Callable[..., Array], *tensors: Tensor) -> Tensor:
        if self._under_xla:
            raise ValueError(
                "the length of this result depends on the values, which XLA cannot compile; call it outside jit_compile"
            )
        if not self._in_graph:
            return self.from_numpy(function(*map(self.to_numpy, tensors)))
        given = [tf.stop_gradient(tf.cast(x, self.dtype(x))) for x in tensors]
        return tf.ensure_shape(tf.numpy_function(function, given, tf.int64, stateful=False), [None])

    def dtype(self, x: Tensor) -> np.dtype[Any]:
        if not (x.dtype.is_integer or x.dtype.is_bool or x.dtype.is_floating):
            raise TypeError(f"a tensor must hold integers, booleans or floats, got {x.dtype.name}")
        return np.dtype("float32" if x.dtype == tf.bfloat16 else x.dtype.name)

    def shape(self, x: Tensor) -> Shape:
        return tuple(x.shape)

    def sizes(self, x: Tensor) -> tuple[Size, ...]:
        return tuple(tf.shape(x, tf.int64)[axis] if size is None else size for axis, size in enumerate(x.shape))

    def strides(self, x: Tensor) -> None:
        return None

    def cast(self, x: Any, dtype: Any) -> Tensor:
        return tf.cast(x, dtype) if tf.is_tensor(x) else tf.constant(np.array(x, tf.as_dtype(dtype).as_numpy_dtype))

    def reinterpret(self, x: Tensor, dtype: np.dtype[Any]) -> Tensor:
        return tf.bitcast(tf.reshape(x, [-1, dtype.itemsize] if dtype.itemsize > 1 else [-1]), dtype)

    def arange(self, count: Size, dtype: Any) -> Tensor:
        return tf.cast(tf.range(count), dtype)

    def permute(self, x: Tensor, axes: Sequence[int]) -> Tensor:
        return tf.transpose(x, axes)

    def take(self, x: Tensor, indices: Tensor, axis: int) -> Tensor:
        return tf.gather(x, indices, axis=axis)

    def take_each(self, images: Tensor, indices: Tensor) -> Tensor:
        return tf.gather(images, indices + tf.zeros([self.sizes(images)[0], 1], indices.dtype), axis=2, batch_dims=1)

    def pad(self, images: Tensor, rows: tuple[Size, Size], columns: tuple[Size, Size]) -> Tensor:
        return tf.pad(
            images, [[self.cast(size, tf.int64) for size in pair] for pair in ((0, 0), (0, 0), rows, columns)]
        )

    def sum(self, x: Tensor, axis: int) -> Tensor:
        return tf.reduce_sum(x, axis)

    def max(self, x: Tensor, axis: int) -> Tensor:
        return tf.reduce_max(x, axis)

    def all(self, x: Tensor) -> Tensor:
        return tf.reduce_all(x)

    def rank_among(self, ordered: Tensor, x: Tensor) -> Tensor:
        return tf.reshape(tf.searchsorted(ordered, tf.reshape(x, [-1])), self.sizes(x))

    def sum_at(self, indices: Tensor, values: Tensor, count: int) -> Tensor:
        wide = values if values.dtype.is_floating else tf.cast(values, tf.int64)
        return tf.cast(tf.scatter_nd(indices[:, None], wide, [count]), values.dtype)

    def each_image(self, function: Callable[[Tensor, Size], Tensor], batch: Tensor, dtype: Any, columns: int) -> Any:
        """A list, or a RaggedTensor where the batch size is not known yet."""
        if batch.shape[0] is not None:
            return [function(batch[index], index) for index in range(batch.shape[0])]
        return tf.map_fn(
            lambda index: function(batch[index], index),
            tf.range(tf.shape(batch)[0]),
            fn_output_signature=tf.RaggedTensorSpec([None, columns], dtype, ragged_rank=0),
        )
