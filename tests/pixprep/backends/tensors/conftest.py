"""Each way that a tensor can reach a kernel, as a function that takes and gives NumPy arrays.

With a GPU, torch's operations and the Triton kernels run on it. Without, they run on the CPU, Triton in
its interpreter.
"""

import importlib.util
import os

import numpy as np
import pytest

from pixprep import _dispatch
from pixprep._backends.triton import switch
from tests.pixprep.support import optional

# Triton reads this when it is imported, which torch.compile and torchvision may be the first to do.
if importlib.util.find_spec("torch") and not importlib.import_module("torch").cuda.is_available():
    os.environ["TRITON_INTERPRET"] = "1"
# What is tested is the graph that XLA is given. Optimising its machine code would take most of the time.
os.environ.setdefault("XLA_FLAGS", "--xla_backend_optimization_level=0 --xla_llvm_disable_expensive_passes=true")

TORCH = ["torch-cpu", "torch-operations", "triton"]
TENSORFLOW = ["tensorflow-eager", "tensorflow-taped", "tensorflow-graph", "tensorflow-xla", "tensorflow-data"]


def mapped(function, value):
    """`value` with `function` applied to each array or tensor in it."""
    if type(value) in (list, tuple):
        return type(value)(mapped(function, item) for item in value)
    if hasattr(value, "_fields"):
        return tuple(float(item) for item in value)
    return function(value) if hasattr(value, "shape") else value


def never_fall_back(cause):
    raise cause


def torch_runner(name, monkeypatch):
    torch = optional("torch")
    from pixprep._backends.tensors import torch_ops

    gpu = torch.cuda.is_available()
    device = "cuda" if gpu and name != "torch-cpu" else "cpu"
    kernels = None
    if name == "triton":
        optional("triton")
        kernels = importlib.import_module("pixprep._backends.triton.launch")
        monkeypatch.setattr(switch, "give_up", never_fall_back)
    if name != "torch-cpu":
        monkeypatch.setattr(torch_ops.TorchOps, "is_plain", lambda self, x: False)
        monkeypatch.setattr(_dispatch, "triton_kernels", lambda device: kernels)

    def back(tensor):
        assert isinstance(tensor, torch.Tensor) and tensor.device.type == device
        return tensor.numpy(force=True)

    def run(function, *arrays):
        with np.errstate(all="ignore"):  # Triton's interpreter computes in NumPy
            return mapped(back, function(*mapped(lambda array: torch.from_numpy(array).to(device), arrays)))

    return run


def tensorflow_runner(name, loose):
    """`loose(array)` gives the shape that a graph is told, with None for what it must find out."""
    tf = optional("tensorflow")

    def back(tensor):
        assert isinstance(tensor, (tf.Tensor, tf.RaggedTensor))
        return [row.numpy() for row in tensor] if isinstance(tensor, tf.RaggedTensor) else tensor.numpy()

    def run(function, *arrays):
        tensors = mapped(tf.constant, arrays)
        specs = mapped(lambda array: tf.TensorSpec(loose(array), array.dtype), arrays)
        if name == "tensorflow-eager":
            return mapped(back, function(*tensors))
        if name == "tensorflow-taped":
            with tf.GradientTape():
                return mapped(back, function(*tensors))
        if name == "tensorflow-data":
            flat = tf.data.Dataset.from_generator(
                lambda: [tuple(tf.nest.flatten(arrays))], output_signature=tuple(tf.nest.flatten(specs))
            )
            flat = flat.map(lambda *items: function(*tf.nest.pack_sequence_as(arrays, items)))
            # The optimisers, which "tensorflow-graph" goes through too, would take most of the time.
            options = tf.data.Options()
            options.experimental_optimization.apply_default_optimizations = options.autotune.enabled = False
            tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": True})
            try:
                (result,) = flat.with_options(options)
            finally:
                tf.config.optimizer.set_experimental_options({"disable_meta_optimizer": False})
            return mapped(back, result)
        traced = tf.function(function, input_signature=specs, jit_compile=name == "tensorflow-xla")
        return mapped(back, traced(*tensors))

    return run


@pytest.fixture(params=TORCH + TENSORFLOW)
def runner(request, monkeypatch):
    """runner(function, *arrays, known=axes): a graph knows only the sizes of the `known` axes."""

    def run(function, *arrays, known=(-1,)):
        if request.param in TORCH:
            return torch_runner(request.param, monkeypatch)(function, *arrays)

        def loose(array):
            small = array.shape[-2:] == (2, 3) or array.shape[-1:] == (2,)  # a matrix, or a grid
            kept = ((-2, -1) if array.shape[-1] == 3 else (-1,)) if small else known
            return [size if axis - array.ndim in kept else None for axis, size in enumerate(array.shape)]

        return tensorflow_runner(request.param, loose)(function, *arrays)

    run.name = request.param
    return run
