"""torch's side of `Ops`."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch.utils import _pytree

from pixprep._backends.arrays.pipeline import pixels_for
from pixprep._backends.tensors.ops import Call, Ops, Shape, Size, Tensor
from pixprep._inputs import torch_tensors
from pixprep._inputs.arguments import type_name
from pixprep._inputs.arrays import Array, in_native_order
from pixprep._inputs.torch_tensors import NUMPY_DTYPES, in_graph, is_traced, is_watched
from pixprep._plans.pipeline import Request

# torch can do little more with its wide unsigned types than cast them.
_SIGNED = {
    kind: getattr(torch, dtype.name[1:])
    for kind, dtype in NUMPY_DTYPES.items()
    if dtype.kind == "u" and dtype.itemsize > 1
}


def torch_dtype(dtype: Any) -> Any:
    return dtype if isinstance(dtype, torch.dtype) else getattr(torch, np.dtype(dtype).name)


def checked_device(device: Any) -> Any:
    try:
        device = torch.device(device)
    except (RuntimeError, TypeError) as error:
        raise ValueError(f"device must be a torch device such as 'cpu' or 'cuda', got {device!r}") from error
    if device.type == "cuda" and not torch.cuda.is_available():
        raise ValueError(f"device={str(device)!r} was asked for, but torch finds no CUDA device")
    return device


def moved(image: Any, device: Any, request: Request) -> Any:
    """An image, or each of a list, as a tensor on `device`, in its own dtype."""
    if isinstance(image, (list, tuple)):
        return [moved(item, device, request) for item in image]
    if not isinstance(image, torch.Tensor):
        array = in_native_order(pixels_for(image, request))
        viewable = array.flags.writeable and array.flags.aligned and min(array.strides, default=0) >= 0
        image = torch.from_numpy(array if viewable else array.copy())
    return image.to(device)


def checked_out(out: object, shape: Sequence[int], dtype: Any, device: Any) -> Tensor:
    if not isinstance(out, torch.Tensor):
        raise TypeError(f"out must be a torch tensor like the result, got {type_name(out)}")
    if out.shape != tuple(shape) or out.device != device:
        raise ValueError(f"out must have shape {tuple(shape)} on {device}, got {tuple(out.shape)} on {out.device}")
    if out.dtype != torch_dtype(dtype):
        raise TypeError(f"out must have dtype {torch_dtype(dtype)}, the result's, got {out.dtype}")
    return out


def written(out: Tensor) -> Tensor:
    """Or autograd would go on to use a value that it had saved, and that is gone."""
    if not out.is_inference():
        torch.autograd.graph.increment_version(out)
    return out


class TorchOps(Ops):
    framework = "torch"
    xp = torch
    is_plain = staticmethod(torch_tensors.is_plain)
    to_numpy = staticmethod(torch_tensors.to_numpy)
    written = staticmethod(written)

    def __init__(self, input: Tensor, call: Call, triton_kernels: Any) -> None:
        super().__init__(call)
        self._input, self.device = input, input.device
        if triton_kernels and not any(is_watched(x) or x.dtype not in NUMPY_DTYPES for x in self.given):
            self.fused = triton_kernels

    @property
    def checks_range(self) -> bool:  # type: ignore[override]
        return bool(self._input.is_cpu and not is_traced(self._input))

    def require(self, holds: Tensor, problem: str) -> None:
        if isinstance(holds, torch.Tensor) and in_graph(holds):
            torch._assert_async(holds.all(), problem)
        else:
            super().require(holds, problem)

    def fix_sizes(self, x: Tensor, axes: slice) -> None:
        for size in x.shape[axes]:
            int(size)

    def run_on_host(self) -> Any:
        if any(map(is_traced, self.given)):
            raise self.no_version("only torch.compile can trace it; call it outside the traced function")
        if any(map(is_watched, self.given)):
            raise self.no_version("it has no gradient; pass tensor.detach()")

        def back(array: Array) -> Tensor:
            tensor = torch.from_numpy(array).to(self.device)
            return tensor.to(self._input.dtype) if array.dtype == self.dtype(self._input) else tensor  # bfloat16

        result, out = self.on_copies(*map(self.to_numpy, self.given)), self.call.kwargs.get("out")
        return _pytree.tree_map_only(np.ndarray, back, result) if out is None else self.deliver(back(result), out)

    def from_numpy(self, array: Array) -> Tensor:
        return torch.from_numpy(array)

    def constant(self, array: Array) -> Tensor:
        return torch.from_numpy(in_native_order(array).copy()).to(self.device)

    def beside(self, x: Tensor, name: str) -> Tensor:
        if x.layout != torch.strided:
            raise TypeError(f"{name} must be a dense tensor, got {x.layout}")
        if x.device != self.device and not x.is_cpu:
            raise ValueError(f"{name} is on {x.device}, but the first argument is on {self.device}")
        return x.to(self.device)

    def deliver(self, result: Tensor, out: Tensor | None, channels_last: bool = False) -> Tensor:
        if out is None:
            return result.contiguous(memory_format=torch.channels_last if channels_last else torch.contiguous_format)
        return self.target(result.shape, result.dtype, out).copy_(result)

    def target(self, shape: Sequence[int], dtype: Any, out: Tensor | None) -> Tensor:
        """`out` if it can take this result, or a new tensor."""
        if out is None:
            return torch.empty(tuple(shape), dtype=torch_dtype(dtype), device=self.device)
        return checked_out(out, shape, dtype, self.device)

    def on_host(self, function: Callable[..., Array], *tensors: Tensor) -> Tensor:
        if any(map(in_graph, tensors)):
            raise ValueError(
                "nms and decode_detections give a number of rows that depends on the values, and cannot be traced; "
                "call them on the graph's result"
            )
        return self.constant(function(*map(self.to_numpy, tensors)))

    def dtype(self, x: Tensor) -> np.dtype[Any]:
        if x.dtype not in NUMPY_DTYPES and x.dtype != torch.bfloat16:
            raise TypeError(f"a tensor must hold integers, booleans or floats of 16 to 64 bits, got {x.dtype}")
        return NUMPY_DTYPES.get(x.dtype, np.dtype(np.float32))

    def shape(self, x: Tensor) -> Shape:
        return tuple(
            size if isinstance(size, torch.SymInt) and size.node.expr.free_symbols else int(size) for size in x.shape
        )

    sizes = shape

    def strides(self, x: Tensor) -> tuple[int, ...]:
        return tuple(x.stride())

    def cast(self, x: Any, dtype: Any) -> Tensor:
        if isinstance(x, torch.Tensor):
            return x.to(torch_dtype(dtype))
        return torch.full((), x, dtype=torch_dtype(dtype), device=self.device)

    def reinterpret(self, x: Tensor, dtype: np.dtype[Any]) -> Tensor:
        try:
            return (x.view(-1) if x.is_contiguous() else x).view(torch_dtype(dtype))
        except RuntimeError as error:
            raise ValueError(
                f"bytes with strides {x.stride()} at offset {x.storage_offset()} cannot be viewed as {dtype}; "
                "pass copy=True"
            ) from error

    def arange(self, count: Size, dtype: Any) -> Tensor:
        return torch.arange(count, dtype=torch_dtype(dtype), device=self.device)

    def permute(self, x: Tensor, axes: Sequence[int]) -> Tensor:
        return x.permute(*axes)

    def take(self, x: Tensor, indices: Tensor, axis: int) -> Tensor:
        return _moving_bits(lambda items: items[(slice(None),) * axis + (indices,)], x)

    def take_each(self, images: Tensor, indices: Tensor) -> Tensor:
        return _moving_bits(lambda items: items.gather(2, indices[:, None].expand(*images.shape[:2], -1)), images)

    def pad(self, images: Tensor, rows: tuple[Size, Size], columns: tuple[Size, Size]) -> Tensor:
        return torch.nn.functional.pad(images, (*columns, *rows))

    def sum(self, x: Tensor, axis: int) -> Tensor:
        return x.sum(axis)

    def max(self, x: Tensor, axis: int) -> Tensor:
        return x.amax(axis)

    def all(self, x: Tensor) -> Tensor:
        return x.all()

    def rank_among(self, ordered: Tensor, x: Tensor) -> Tensor:
        return torch.searchsorted(ordered, x.contiguous())

    def sum_at(self, indices: Tensor, values: Tensor, count: int) -> Tensor:
        return _moving_bits(lambda items: items.new_zeros(count).index_add_(0, indices, items), values)

    def each_image(self, function: Callable[[Tensor, Size], Tensor], batch: Tensor, dtype: Any, columns: int) -> Any:
        return [function(item, index) for index, item in enumerate(batch)]


def _moving_bits(function: Callable[[Tensor], Tensor], x: Tensor) -> Tensor:
    return function(x.view(_SIGNED[x.dtype])).view(x.dtype) if x.dtype in _SIGNED else function(x)
