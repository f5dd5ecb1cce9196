"""Carries out a plan on an image, a batch or a list: resize, scale and pad, as it says."""

import functools
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from pixprep import _backends
from pixprep._arrays import (
    Array,
    ImageLike,
    Out,
    apart_from,
    as_array,
    check_same_shapes,
    checked_out,
    in_native_order,
    is_same_view,
    new_array,
)
from pixprep._frameworks import accepts_tensors, first_tensor, host_array, torch_side
from pixprep._plans import Plan, Request, plan_for
from pixprep._scaling import Scaling, Stats, working_type

Images: TypeAlias = "ImageLike | Sequence[ImageLike]"


def run_for(device: Any, image: Images, request: Request, out: Out) -> tuple[Any, Plan]:
    """`run`, with the result as a torch tensor on `device` unless that is None."""
    if device is None:
        return run(image, request, out=out)  # type: ignore[no-any-return]
    torch_ops = torch_side(device)
    device = torch_ops.checked_device(device)
    if device.type == "cpu" and first_tensor(image) is None:
        result, plan = run(image, request, out=out if out is None else host_array(out, "out"))
        return torch_ops.torch.from_numpy(result) if first_tensor(out) is None else out, plan
    moved = torch_ops.moved(image, "cpu") if first_tensor(image) is None else image
    for item in moved if isinstance(moved, (list, tuple)) else [moved]:
        if getattr(item, "is_cpu", False) and device.type != "cpu":
            _check_range(torch_ops.FrameworkOps(item).to_numpy(item), request)
    return run(torch_ops.moved(moved, device), request, out=out)  # type: ignore[no-any-return]


@accepts_tensors("pipeline")
def run(image: Images, request: Request, *, out: Out) -> tuple[Array, Plan]:
    """The result, and the plan of the image or of a list's first."""
    if isinstance(image, (list, tuple)):
        return _run_list(image, out, request)
    array = as_array(image)
    plan = plan_for(array.shape, array.dtype, *request)
    source = plan.source.nchw(array)
    if out is None:
        out = np.empty(plan.shape, plan.dtype)
        _apply(source, plan.target.nchw(out), plan, True)
        return out, plan
    target = plan.target.nchw(checked_out(out, plan.shape, plan.dtype))
    checked = _after_dry_run(source, target, plan)
    if np.may_share_memory(source, target) and (plan.geometry or not is_same_view(source, target)):
        source = source.copy(order="K")
    _apply(source, target, checked, True)
    return out, plan


def common_plan(shapes: Sequence[tuple[Any, ...]], plans: Sequence[Plan]) -> Plan:
    """The first of a list's plans, if their results make a batch."""
    if not plans or not plans[0].geometry:
        check_same_shapes([shape for shape in shapes if None not in shape] or shapes[:1])
    first = plans[0]
    for index, plan in enumerate(plans):
        if plan.source.batched:
            raise ValueError(f"a list holds single images, but item {index} is a batch of shape {shapes[index]}")
        unknown = None in shapes[index] + shapes[0]  # in a graph, which compares the results itself
        if (plan.shape != first.shape and not unknown) or (
            plan.fill and index and (unknown or shapes[index] != shapes[0])
        ):
            raise ValueError(
                f"item {index} has shape {shapes[index]} and item 0 has {shapes[0]}, and their results "
                + (
                    "would need a Placement each"
                    if plan.shape == first.shape
                    else f"would be {plan.shape} and {first.shape}"
                )
            )
        if plan.dtype != first.dtype:
            raise TypeError(f"item {index} gives {plan.dtype}, but item 0 gives {first.dtype}; pass dtype=")
    return first


def _run_list(images: Sequence[ImageLike], out: Array | None, request: Request) -> tuple[Array, Plan]:
    arrays = [as_array(image, f"item {index} of the list") for index, image in enumerate(images)]
    plans = [plan_for(array.shape, array.dtype, *request) for array in arrays]
    first = common_plan([array.shape for array in arrays], plans)
    shape = (len(arrays), *first.shape)
    batch = new_array(shape, first.dtype) if out is None else checked_out(out, shape, first.dtype)
    steps = [
        (plan.source.nchw(apart_from(array, batch)), plan.target.nchw(item), plan)
        for array, item, plan in zip(arrays, batch, plans, strict=True)
    ]
    if out is not None:
        steps = [(source, target, _after_dry_run(source, target, plan)) for source, target, plan in steps]
    for step in steps:
        _apply(*step, True)
    return batch if out is None else out, first


def _after_dry_run(source: Array, target: Array, plan: Plan) -> Plan:
    """Raises if the source is out of range. The plan that comes back does not look again."""
    if not (plan.scaling and plan.scaling.checks_range):
        return plan
    _apply(source, target, plan, False)
    return plan._replace(scaling=plan.scaling._replace(lowest=-np.inf, highest=np.inf))


def _check_range(array: Array, request: Request) -> None:
    """Before an upload, since looking at values on a GPU would mean waiting for it."""
    plan = plan_for(array.shape, array.dtype, *request[:3])
    if plan.scaling and plan.scaling.checks_range:
        source = plan.source.nchw(array)
        unwritten = np.lib.stride_tricks.as_strided(np.empty(1, plan.dtype), source.shape, (0,) * 4)
        _apply(source, unwritten, plan, False)


def _apply(source: Array, target: Array, plan: Plan, write: bool) -> None:
    """A new result is checked as it is written. The caller's `out` gets a dry run first."""
    backend, geometry = _backends.active, plan.geometry
    if source.dtype.char == "?":
        source = source.view(np.uint8) != 0  # True may be any byte but 0, and Pillow's is 255
    if geometry is None:
        in_range = backend.convert(source, target, plan.scaling, write)
    else:
        if plan.fill and geometry.box[2:] != geometry.sides:
            if write:
                backend.pad(target, geometry.box, fill_items(plan.fill, source.dtype, plan.dtype, plan.scaling))
            top, left, height, width = geometry.box
            target = target[:, :, top : top + height, left : left + width]
        in_range = backend.resize(in_native_order(source), target, geometry.resizer, plan.scaling, write)
    if not in_range:
        expected = "0..1" if source.dtype.kind == "f" else "0..255"
        raise ValueError(
            f"the image holds {np.nanmin(source):g}..{np.nanmax(source):g}, but {source.dtype.name} is taken "
            f"to span {expected}; pass max_value= with the value of white, such as max_value=255"
        )


@functools.lru_cache(maxsize=64)
def fill_items(fill: Stats, source: np.dtype[Any], target: np.dtype[Any], scaling: Scaling) -> Array:
    """What a pixel of these values becomes, for each channel of the result."""
    items = np.empty((1, len(fill), 1, 1), target)
    _backends.active.convert(np.array(fill, working_type(source, target)).reshape(items.shape), items, scaling, True)
    return items.reshape(-1)
