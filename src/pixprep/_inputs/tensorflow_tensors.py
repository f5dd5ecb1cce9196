"""Whether NumPy can view a TensorFlow tensor."""

from typing import Any

import numpy as np
import tensorflow as tf
from numpy.typing import NDArray
from tensorflow.python.eager import record


def is_plain(x: Any) -> bool:
    """Whether NumPy can view it, with nothing lost."""
    viewable = x.dtype.is_integer or x.dtype.is_bool or (x.dtype.is_floating and x.dtype != tf.bfloat16)
    # No public function says whether a GradientTape is open.
    taped = x.dtype.is_floating and record.could_possibly_record()
    return viewable and tf.executing_eagerly() and not taped and "CPU" in x.device


def to_numpy(x: Any) -> NDArray[Any]:
    x = tf.cast(x, tf.float32) if x.dtype == tf.bfloat16 else tf.convert_to_tensor(x)
    # Unlike x.numpy(), this makes no copy.
    return np.asarray(memoryview(x)) if "CPU" in x.device else np.asarray(x.numpy())
