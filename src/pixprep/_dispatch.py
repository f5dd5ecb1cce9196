"""`kernel` sends each call to the back end for its kind of input, and `delivered` puts a result on a device.

NumPy arrays, PIL images, lists of numbers      the function's own body
tensors that NumPy can view, with nothing lost  the same, on those views
any other tensor (GPU, graph, gradient)         its version in _backends.tensors, or else the body on a copy
under torch.compile                             _backends.tensors.torch_compile, which comes back with stand-ins
"""

import functools
import inspect
import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np

from pixprep._backends import arrays, tensors
from pixprep._backends.tensors.ops import Call, Declaration, Gives, Ops
from pixprep._backends.triton import switch
from pixprep._inputs.arrays import Images, Out, checked_out
from pixprep._inputs.frameworks import Framework, first_tensor, framework_of, host_array
from pixprep._plans.caching import untraced
from pixprep._plans.pipeline import Plan, Request
from pixprep._plans.scaling import Values

_Function = TypeVar("_Function", bound=Callable[..., Any])

_NEVER_TENSORS = frozenset({np.ndarray, memoryview, bytes})


def kernel(
    *inputs: str,
    beside: tuple[str, ...] = (),
    on_tensors: Callable[..., Any] | None = None,
    composite: bool = False,
    gives: Gives = "tensor",
) -> Callable[[_Function], _Function]:
    """Declares a function on NumPy arrays, which then takes torch and TensorFlow tensors and works in torch.compile.

    Args:
        inputs: The one or two parameters whose kind is the result's. The first that is a tensor decides.
        beside: Other parameters that hold data. All the rest but `out` are settings, which a graph keeps constant.
        on_tensors: The version in a framework's operations, which takes `Ops` and then the same arguments. Without
            one, a tensor is copied to the host and the result is copied back.
        composite: The body hands its inputs to other kernels, so it takes tensors as it is.
        gives: What torch.compile has to know of the result.
    """

    def declare(function: _Function) -> _Function:
        signature = inspect.signature(function)
        names = tuple(name for name, its in signature.parameters.items() if its.kind != its.KEYWORD_ONLY)
        declaration = Declaration(names, inputs, (*inputs, *beside, "out"), gives, not (composite or on_tensors))
        places = [(names.index(name), name) for name in inputs]
        first, last = min(places)[0], max(places)[0]

        def call(*args: Any, **kwargs: Any) -> Any:
            if _compiling():
                from pixprep._backends.tensors import torch_compile

                return torch_compile.call(call, declaration, args, kwargs)
            if composite or (
                len(args) > last and type(args[first]) in _NEVER_TENSORS and type(args[last]) in _NEVER_TENSORS
            ):
                return function(*args, **kwargs)
            for place, name in places:
                if (tensor := first_tensor(args[place] if place < len(args) else kwargs.get(name))) is not None:
                    return call_on_tensors(_OPS[framework_of(tensor.__class__)]()(tensor, Call(function, args, kwargs)))
            return function(*args, **kwargs)

        def call_on_tensors(ops: Ops) -> Any:
            if gives != "view" and ops.all_plain():
                return ops.run_on_views()
            if on_tensors is None:
                return ops.run_on_host()
            bound = signature.bind(*ops.call.args, **ops.call.kwargs)
            bound.apply_defaults()
            try:
                return on_tensors(ops, *bound.args, **bound.kwargs)
            except switch.CannotRunError as error:
                switch.give_up(error.__cause__)
            ops.fused = None
            return on_tensors(ops, *bound.args, **bound.kwargs)

        # torch.compile keeps a few graphs for each code object, which all kernels would otherwise share.
        call.__code__ = call.__code__.replace(co_name=function.__name__)
        call.__dict__["declaration"] = declaration
        return cast(_Function, untraced(functools.update_wrapper(call, function)))

    return declare


def _compiling() -> bool:
    """Whether torch.compile is reading the caller's bytecode."""
    return False


# It reads this in the function's place. Asking torch would slow every call.
_compiling.__dict__["_torchdynamo_inline"] = lambda: True


@functools.cache
def _torch_ops() -> Callable[[Any, Call], Ops]:
    from pixprep._backends.tensors.torch_ops import TorchOps

    return lambda tensor, call: TorchOps(tensor, call, triton_kernels(tensor.device))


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

preset = kernel("image", on_tensors=tensors.presets.run_one)(arrays.presets.run_one)
preset_batch = kernel("images", on_tensors=tensors.presets.run, gives="more")(arrays.presets.run)
_pipeline = kernel("image", on_tensors=tensors.pipeline.run, gives="more")(arrays.pipeline.run)


def pipeline(image: Images, request: Request, device: Any, out: Out) -> tuple[Any, Plan | list[Plan]]:
    """Resizes, scales and pads an image as the request says. It gives the result, as `delivered` would, and its plan.

    An image for a GPU is uploaded first, while it is smaller than its result.
    """
    if request.values and request.values.bfloat16:
        wide, plan = _pipeline_on(device, image, request, None)
        return delivered(wide, device, out, request.values), plan
    if device is None:
        return (arrays.pipeline.run if type(image) is np.ndarray else _pipeline)(image, request, out=out)
    return _pipeline_on(device, image, request, out)


def _pipeline_on(device: Any, image: Images, request: Request, out: Out) -> tuple[Any, Plan | list[Plan]]:
    if device is None:
        return _pipeline(image, request, out=out)
    torch_ops = _torch_for(device)
    device = torch_ops.checked_device(device)
    if device.type == "cpu" and first_tensor(image) is None:
        array, plan = _pipeline(image, request, out=out if out is None else host_array(out, "out"))
        return torch_ops.torch.from_numpy(array) if first_tensor(out) is None else torch_ops.written(out), plan
    moved = torch_ops.moved(image, "cpu", request) if first_tensor(image) is None else image
    for item in moved if isinstance(moved, (list, tuple)) else [moved]:
        if getattr(item, "is_cpu", False) and device.type != "cpu" and not torch_ops.in_graph(item):
            arrays.pipeline.check_range(torch_ops.TorchOps.to_numpy(item), request)
    return _pipeline(torch_ops.moved(moved, device, request), request, out=out)


def chosen_device(device: Any) -> Any:
    """A transform's `device`, checked. "auto" is the CPU if torch has been imported, and otherwise None."""
    if isinstance(device, str) and device == "auto":
        return "cpu" if "torch" in sys.modules else None
    if device is not None:
        _torch_for(device).checked_device(device)
    return device


def delivered(result: Any, device: Any, out: Out = None, values: Values | None = None) -> Any:
    """A finished array or tensor as a torch tensor on `device`; or if that is None, of the kind that it is.

    It is cast if `values` ask for bfloat16, and copied to `out` if there is one.
    """
    narrows = values is not None and values.bfloat16
    if device is None and out is None and not narrows:
        return result
    is_torch = framework_of(result.__class__) == "torch"
    if device is None and not is_torch:
        if narrows:
            raise TypeError("dtype='bfloat16' needs a torch tensor as its result; pass device=, such as device='cpu'")
        checked_out(out, result.shape, result.dtype)[...] = result
        return out
    torch_ops = _torch_for(device)
    tensor = result if is_torch else torch_ops.torch.from_numpy(np.asarray(result))
    tensor = tensor.bfloat16() if narrows else tensor
    tensor = tensor if device is None else tensor.to(torch_ops.checked_device(device))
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
