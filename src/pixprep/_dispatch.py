"""Sends each call to the back end for its kind of input.

NumPy arrays, PIL images, lists of numbers      _backends.arrays
tensors that NumPy can view, with nothing lost  _backends.arrays, on those views
any other tensor (GPU, graph, gradient)         _backends.tensors, over the framework's Ops

Under torch.compile a public function goes through `compiled` first, and comes here with stand-in tensors.
"""

import functools
from collections.abc import Callable
from typing import Any, Concatenate, ParamSpec

import numpy as np

from pixprep._backends import arrays, tensors
from pixprep._backends.tensors.ops import Call, Ops
from pixprep._backends.triton import switch
from pixprep._inputs.arrays import Array, Images, Out, checked_out
from pixprep._inputs.frameworks import Framework, first_tensor, framework_of, host_array
from pixprep._plans.caching import untraced
from pixprep._plans.pipeline import Plan, Request

_P = ParamSpec("_P")


@functools.cache
def _torch_ops() -> Callable[[Any, Call], Ops]:
    from pixprep._backends.tensors.torch_ops import TorchOps

    return lambda leader, call: TorchOps(leader, call, triton_kernels(leader.device))


@functools.cache
def _tensorflow_ops() -> Callable[[Any, Call], Ops]:
    from pixprep._backends.tensors.tensorflow_ops import TensorFlowOps

    return TensorFlowOps


def triton_kernels(device: Any) -> Any:
    return switch.kernels() if device.type == "cuda" else None


# Each imports its framework, so it is called only once a tensor shows that the framework is loaded.
_OPS: dict[Framework | None, Callable[[], Callable[[Any, Call], Ops]]] = {
    "torch": _torch_ops,
    "tensorflow": _tensorflow_ops,
}


def compiling() -> bool:
    """Whether torch.compile is reading the caller's bytecode."""
    return False


# It reads this in the function's place. Asking torch would slow every call.
compiling.__dict__["_torchdynamo_inline"] = lambda: True


def compiled(function: Callable[..., Any], arguments: dict[str, Any], *leaders: Any, gives: str = "tensor") -> Any:
    """function(**arguments) for torch.compile: in its graph if one of `leaders` is a tensor, or else between two."""
    from pixprep._backends.tensors import torch_compile

    return torch_compile.call(function, arguments, leaders, gives)


def _either(
    on_arrays: Callable[_P, Any],
    on_tensors: Callable[Concatenate[Ops, _P], Any],
    *,
    leaders: tuple[int, ...] = (0,),
    views: bool = True,
) -> Callable[_P, Any]:
    """A tensor among the arguments at `leaders` decides the kind of the result. Without `views`, it stays a tensor."""
    first, last, array = leaders[0], leaders[-1], np.ndarray

    @untraced
    def dispatch(*args: _P.args, **kwargs: _P.kwargs) -> Any:
        if type(args[first]) is array and type(args[last]) is array:
            return on_arrays(*args, **kwargs)
        for position in leaders:
            if (leader := first_tensor(args[position])) is not None:
                ops = _OPS[framework_of(leader.__class__)]()(leader, Call(on_arrays, args, kwargs))
                if views and ops.all_plain():
                    return ops.run_on_views()
                try:
                    return on_tensors(ops, *args, **kwargs)
                except switch.CannotRunError as error:
                    switch.give_up(error.__cause__)
                ops.fused = None
                return on_tensors(ops, *args, **kwargs)
        return on_arrays(*args, **kwargs)

    return dispatch


pipeline: Callable[..., tuple[Any, Plan | list[Plan]]] = _either(arrays.pipeline.run, tensors.pipeline.run)
affine_grid = _either(arrays.sampling.affine_grid, tensors.sampling.affine_grid)
grid_sample = _either(arrays.sampling.grid_sample, tensors.sampling.grid_sample)
affine_sample = _either(arrays.sampling.affine_sample, tensors.sampling.affine_sample)
decode_mask = _either(arrays.masks.decode_mask, tensors.masks.decode_mask)
encode_mask = _either(arrays.masks.encode_mask, tensors.masks.encode_mask)
nms = _either(arrays.detection.nms, tensors.detection.nms)
decode_detections = _either(arrays.detection.decode_detections, tensors.detection.decode_detections)
preset = _either(arrays.presets.run_one, tensors.presets.run_one)
preset_batch = _either(arrays.presets.run, tensors.presets.run)
move = _either(arrays.placements.move, tensors.placements.move, leaders=(1,))
restore_mask = _either(arrays.placements.restore_mask, tensors.placements.restore_mask, leaders=(1,))
as_batch = _either(arrays.batch.as_batch, tensors.batch.as_batch, views=False)
stack = _either(arrays.batch.stack, tensors.batch.stack)
densify = _either(arrays.batch.densify, tensors.batch.densify, leaders=(1, 0))


def pipeline_on(device: Any, image: Images, request: Request, out: Out) -> tuple[Any, Plan | list[Plan]]:
    """`pipeline`, with the result as a torch tensor on `device` unless that is None."""
    if device is None:
        return (arrays.pipeline.run if type(image) is np.ndarray else pipeline)(image, request, out=out)
    torch_ops = _torch_for(device)
    device = torch_ops.checked_device(device)
    if device.type == "cpu" and first_tensor(image) is None:
        array, plan = pipeline(image, request, out=out if out is None else host_array(out, "out"))
        return torch_ops.torch.from_numpy(array) if first_tensor(out) is None else torch_ops.written(out), plan
    moved = torch_ops.moved(image, "cpu", request) if first_tensor(image) is None else image
    for item in moved if isinstance(moved, (list, tuple)) else [moved]:
        if getattr(item, "is_cpu", False) and device.type != "cpu" and not torch_ops.in_graph(item):
            arrays.pipeline.check_range(torch_ops.TorchOps.to_numpy(item), request)
    return pipeline(torch_ops.moved(moved, device, request), request, out=out)


def delivered(array: Array, device: Any, out: Out) -> Any:
    """A finished result, moved to `device` or copied to `out`, where those are given."""
    if device is None and out is None:
        return array
    if device is None:
        checked_out(out, array.shape, array.dtype)[...] = array
        return out
    torch_ops = _torch_for(device)
    tensor = torch_ops.torch.from_numpy(array).to(torch_ops.checked_device(device))
    if out is None:
        return tensor
    out = torch_ops.torch.from_numpy(out) if isinstance(out, np.ndarray) else out
    return torch_ops.checked_out(out, tensor.shape, tensor.dtype, tensor.device).copy_(tensor)


def _torch_for(device: object) -> Any:
    try:
        from pixprep._backends.tensors import torch_ops
    except ImportError as error:
        raise ValueError(f"device={device!r} asks for a torch tensor, but torch cannot be imported: {error}") from error
    return torch_ops
