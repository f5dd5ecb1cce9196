"""Recognises torch and TensorFlow tensors, without importing either."""

import functools
import sys
from typing import Any, Literal, TypeAlias

Framework: TypeAlias = Literal["torch", "tensorflow"]

_TENSOR_TYPES: dict[Framework, tuple[str, ...]] = {"torch": ("Tensor",), "tensorflow": ("Tensor", "Variable")}


@functools.lru_cache(maxsize=256)
def framework_of(kind: type) -> Framework | None:
    """Whose tensors are of this type."""
    for name, types in _TENSOR_TYPES.items():
        module = sys.modules.get(name)
        if module and any(issubclass(kind, getattr(module, attribute, ())) for attribute in types):
            return name
    return None


def owner_of(value: Any) -> Framework | None:
    """For code that torch.compile reads. It would warn of a cache, so it is given a function without."""
    return framework_of(value.__class__)


_uncached = framework_of.__wrapped__
owner_of.__dict__["_torchdynamo_inline"] = lambda value: _uncached(value.__class__)


def first_tensor(value: Any) -> Any:
    """`value`, or the first item of a list, if that is a tensor."""
    while isinstance(value, (list, tuple)) and value:
        value = value[0]
    return value if framework_of(value.__class__) else None


def in_graph(value: Any) -> bool:
    """Whether it is a tensor whose values a graph gets only when it runs."""
    if framework_of(value.__class__) != "torch":
        return hasattr(value, "graph")
    from pixprep._inputs import torch_tensors

    return torch_tensors.in_graph(value)


def host_array(value: Any, name: str) -> Any:
    """A tensor that stands beside a NumPy image, as an array. Anything else comes back as it is."""
    framework = framework_of(value.__class__)
    if framework is None:
        return value
    if framework == "torch":
        from pixprep._inputs.torch_tensors import is_plain, to_numpy
    else:
        from pixprep._inputs.tensorflow_tensors import is_plain, to_numpy
    if not is_plain(value):
        raise TypeError(
            f"{name} is a {framework} tensor with a gradient, on a GPU or in a graph, so the image must be one too"
        )
    return to_numpy(value)


def annotation_type(image: Any) -> str | None:
    """The type, such as Mask, of a torchvision tensor that is no picture."""
    kind = type(image)
    return (
        kind.__name__
        if kind.__module__.startswith("torchvision.") and kind.__name__ not in ("Image", "Video")
        else None
    )
