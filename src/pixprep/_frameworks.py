"""Lets the public functions take torch and TensorFlow tensors, without importing either.

Plain CPU tensors are viewed as NumPy arrays, and the function runs as usual. Any other tensor (on a
GPU, in a graph, carrying a gradient) goes to the function of the same name in `_backends.tensors`.
"""

import functools
import importlib
import inspect
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ParamSpec

import numpy as np

if TYPE_CHECKING:
    from pixprep._backends.tensors.ops import Ops

_P = ParamSpec("_P")

# For each framework: the names of its tensor types, and the module that has its Ops.
_FRAMEWORKS = {
    "torch": (("Tensor",), "pixprep._backends.tensors.torch_ops"),
    "tensorflow": (("Tensor", "Variable"), "pixprep._backends.tensors.tensorflow_ops"),
}


@functools.lru_cache(maxsize=256)
def framework_of(kind: type) -> str | None:
    """Whose tensors are of this type."""
    for name, (types, _) in _FRAMEWORKS.items():
        module = sys.modules.get(name)
        if module and any(issubclass(kind, getattr(module, attribute, ())) for attribute in types):
            return name
    return None


def first_tensor(value: Any) -> Any:
    """`value`, or the first item of a list, if that is a tensor."""
    while isinstance(value, (list, tuple)) and value:
        value = value[0]
    return value if framework_of(value.__class__) else None


@functools.cache
def ops_type(framework: str) -> "type[Ops]":
    found: type[Ops] = importlib.import_module(_FRAMEWORKS[framework][1]).FrameworkOps
    return found


def accepts_tensors(
    family: str, *, leaders: tuple[int, ...] = (0,), natively: bool = True
) -> Callable[[Callable[_P, Any]], Callable[_P, Any]]:
    """A tensor among the arguments at `leaders` decides the kind of the result.

    Without `natively`, no tensor is viewed as an array.
    """

    def decorate(function: Callable[_P, Any]) -> Callable[_P, Any]:
        signature = inspect.signature(function)
        places = [(position, list(signature.parameters)[position]) for position in leaders]

        def on_tensors(ops: "Ops", *args: Any, **kwargs: Any) -> Any:
            bound = signature.bind(*args, **kwargs)
            bound.apply_defaults()
            ops.origin = function, bound.arguments
            module = importlib.import_module(f"pixprep._backends.tensors.{family}")
            return getattr(module, function.__name__.lstrip("_"))(ops, *bound.args, **bound.kwargs)

        @functools.wraps(function)
        def call(*args: _P.args, **kwargs: _P.kwargs) -> Any:
            for position, keyword in places:
                leader = args[position] if len(args) > position else kwargs.get(keyword)
                if type(leader) is not np.ndarray and (tensor := first_tensor(leader)) is not None:
                    ops = ops_type(framework_of(tensor.__class__))(tensor)
                    return ops.call(function if natively else None, functools.partial(on_tensors, ops), args, kwargs)
            return function(*args, **kwargs)

        call.__dict__["autograph_info__"] = None  # tells TensorFlow's AutoGraph that there is nothing to rewrite
        return call

    return decorate


def host_array(value: Any, name: str) -> Any:
    """A tensor that stands beside a NumPy image, as an array. Anything else comes back as it is."""
    framework = framework_of(value.__class__)
    if framework is None:
        return value
    ops = ops_type(framework)(value)
    if not ops.is_plain(value):
        raise TypeError(
            f"{name} is a {framework} tensor with a gradient, on a GPU or in a graph, so the image must be one too"
        )
    return ops.to_numpy(value)


def torch_side(device: object) -> Any:
    """The module that makes torch tensors."""
    try:
        importlib.import_module("torch")
    except ImportError as error:
        raise ValueError(f"device={device!r} asks for a torch tensor, but torch cannot be imported: {error}") from error
    return importlib.import_module(_FRAMEWORKS["torch"][1])
