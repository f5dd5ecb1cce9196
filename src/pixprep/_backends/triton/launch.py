"""Starts the kernels, on the current stream of the tensors' device."""

import contextlib
import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
import triton.language as tl

from pixprep._backends.tensors.layouts import to_nchw
from pixprep._backends.tensors.ops import Tensor
from pixprep._backends.tensors.torch_ops import TorchOps
from pixprep._backends.triton import kernels
from pixprep._backends.triton.switch import CannotRunError
from pixprep._inputs.arrays import is_channels_last
from pixprep._plans.color_table import ColorTable
from pixprep._plans.pipeline import Plan
from pixprep._plans.sampling import Sampling
from pixprep._plans.scaling import working_type

_MOST_PIXELS = 2**31 - 2**16  # a kernel counts one image's pixels in an int32


def convert(ops: TorchOps, source: Tensor, plan: Plan, out: Tensor | None) -> Tensor:
    assert plan.scaling
    result = ops.target(plan.shape, plan.dtype, out)
    real = np.dtype(working_type(ops.dtype(source), plan.dtype)).name
    terms = _uploaded(plan.scaling.terms, "float64", real, source.device)
    target = to_nchw(ops, result, plan.target)
    constants = {"CHANNELS": source.shape[1], "SWAP": plan.scaling.swap, "DIVIDE": plan.scaling.divide}
    _launch(kernels.convert, target, 1024, *_strided(_apart(source, out), target), terms, **constants)
    return result if out is None else ops.written(out)


def sample(
    ops: TorchOps,
    source: Tensor,
    places: Tensor,
    affine: bool,
    sides: Sequence[int],
    sampling: Sampling,
    out: Tensor | None,
) -> Tensor:
    (count, channels, *source_sides), dtype = source.shape, ops.dtype(source)
    if out is None and is_channels_last(source.shape, source.stride()):
        target = ops.target((count, *sides, channels), dtype, None).permute(0, 3, 1, 2)
    else:
        target = ops.target((count, channels, *sides), dtype, out)
    places = _apart(places, out).expand(count, *places.shape[1:])
    _launch(
        kernels.sample,
        target,
        256,
        *_strided(_apart(source, out), places, target),
        _uploaded(sampling.fill, dtype.name, dtype.name, source.device),
        *source_sides,
        CHANNELS=channels,
        AFFINE=affine,
        TAPS=sampling.taps,
        PADDING=sampling.padding,
        ALIGN=int(sampling.align_corners),
        CEILING=int(np.iinfo(dtype).max) if dtype.kind == "u" and sampling.taps > 1 else 0,
        REAL=tl.float64 if dtype == np.float64 else tl.float32,
    )
    return target if out is None else ops.written(out)


def decode_mask(
    ops: TorchOps, source: Tensor, table: ColorTable, unknown: int, raises: bool, dtype: np.dtype[Any]
) -> tuple[Tensor, Tensor]:
    """The (N, 1, H, W) labels, and whether every pixel was fine."""
    target = ops.target((len(source), 1, *source.shape[2:]), dtype, None)
    fine = torch.ones(1, dtype=torch.int32, device=source.device)
    *columns, probes = table.fixed_search
    arrays = (_uploaded(data, "int32", "int32", source.device) for data in columns)
    constants = {"BITS": table.bits, "PROBES": probes, "RAISES": raises}
    _launch(
        kernels.decode_mask,
        target,
        1024,
        *_strided(source, target),
        *arrays,
        fine,
        table.multiplier,
        unknown,
        **constants,
    )
    return target, fine


def _launch(kernel: Any, target: Tensor, block: int, *arguments: Any, **constants: Any) -> None:
    count, _, height, width = target.shape
    if height * width > _MOST_PIXELS:
        raise ValueError(f"on a GPU an image may have {_MOST_PIXELS:,} pixels, got {height} by {width}")
    if not target.numel():
        return
    try:
        with torch.cuda.device(target.device) if target.is_cuda else contextlib.nullcontext():
            # Fusing a multiply and an add would move positions, and with them which pixel is nearest.
            kernel[(count * -(-height * width // block),)](
                *arguments, height, width, BLOCK=block, enable_fp_fusion=False, **constants
            )
    except Exception as error:  # Triton, the C compiler and the driver each have their own kinds
        raise CannotRunError from error


def _strided(*tensors: Tensor) -> list[Any]:
    return [part for tensor in tensors for part in (tensor, tuple(tensor.stride()))]


def _apart(source: Tensor, out: Tensor | None) -> Tensor:
    shared = out is not None and source.untyped_storage().data_ptr() == out.untyped_storage().data_ptr()
    return source.clone() if shared else source


@functools.lru_cache(maxsize=256)
def _uploaded(data: bytes, stored: str, wanted: str, device: Any) -> Tensor:
    """A copy from pageable memory has ended when it returns, so any stream may read this."""
    return torch.from_numpy(np.frombuffer(data, stored).astype(wanted)).to(device)
