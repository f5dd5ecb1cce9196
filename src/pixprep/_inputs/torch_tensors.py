"""Whether NumPy can view a torch tensor."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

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
    backward = x.requires_grad and torch.is_grad_enabled()
    return bool(backward or is_traced(x) or torch.autograd.forward_ad.unpack_dual(x).tangent is not None)


def is_traced(x: Any) -> bool:
    """By torch.jit.trace, or by vmap and the rest of torch.func."""
    return bool(torch.jit.is_tracing() or torch._C._functorch.is_functorch_wrapped_tensor(x))
