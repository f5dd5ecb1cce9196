"""Whether NumPy can view a torch tensor."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

# Before the imports that an older torch would fail on.
if tuple(map(int, torch.__version__.split(".")[:2])) < (2, 4):
    raise ImportError(f"pixprep needs torch 2.4 or later, but torch {torch.__version__} is installed; upgrade torch")

from torch._subclasses.fake_tensor import FakeTensor
from torch._subclasses.functional_tensor import FunctionalTensor
from torch.autograd import forward_ad
from torch.utils._python_dispatch import is_in_torch_dispatch_mode

_NAMES = [
    "bool",
    "float16",
    "float32",
    "float64",
    *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)),
]
NUMPY_DTYPES = {getattr(torch, name): np.dtype(name) for name in _NAMES if hasattr(torch, name)}


def is_plain(x: Any) -> bool:
    """Whether NumPy can view it, with nothing lost."""
    return x.is_cpu and x.dtype in NUMPY_DTYPES and x.layout == torch.strided and not is_watched(x)


def to_numpy(x: Any) -> NDArray[Any]:
    array: NDArray[Any] = (x.float() if x.dtype == torch.bfloat16 else x).numpy(force=True)
    return array


def is_watched(x: Any) -> bool:
    """Whether torch has to see the operations on it."""
    return needs_derivatives(x) or torch._C._is_tracing() or in_graph(x)


def needs_derivatives(x: Any) -> bool:
    """Backward or forward, or it is under vmap or another transform of torch.func."""
    return bool(
        (x.requires_grad and torch.is_grad_enabled())
        or torch._C._functorch.is_functorch_wrapped_tensor(x)
        or (forward_ad._current_level >= 0 and forward_ad.unpack_dual(x).tangent is not None)
    )


def is_traced(x: Any) -> bool:
    """By torch.jit.trace, by vmap and the rest of torch.func, or into a graph."""
    return bool(torch._C._is_tracing() or torch._C._functorch.is_functorch_wrapped_tensor(x) or in_graph(x))


def in_graph(x: Any) -> bool:
    """Whether it stands for values to come, as under torch.compile, torch.export and make_fx."""
    if type(x) is not torch.Tensor and isinstance(x, (FakeTensor, FunctionalTensor)):
        return True
    if not is_in_torch_dispatch_mode():
        return False
    from torch.fx.experimental.proxy_tensor import get_proxy_mode

    return get_proxy_mode() is not None
