"""Carries out a plan on an image, a batch or a list: resize, scale and pad, as it says."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pixprep._backends import kernels
from pixprep._backends.padding import picture_in
from pixprep._inputs.arrays import (
    Array,
    ImageLike,
    Images,
    Out,
    apart_from,
    as_array,
    checked_out,
    copied,
    in_native_order,
    is_same_view,
    new_array,
)
from pixprep._inputs.pillow import is_pil
from pixprep._inputs.sizes import Box
from pixprep._plans.pipeline import Plan, Request, common_plan, for_list, plan_for, request_of
from pixprep._plans.scaling import Scaling


def run(image: Images, request: Request, *, out: Out) -> tuple[Array, Plan | list[Plan]]:
    """The result, and the plan of the image or of each in a list."""
    if type(image) is np.ndarray:
        array = as_array(image)
    elif isinstance(image, (list, tuple)):
        return _run_list(image, out, request)
    else:
        array = pixels_for(image, request)
    plan = plan_for(array.shape, array.dtype, request)
    source = plan.source.nchw(array)
    if out is None:
        out = np.empty(plan.shape, plan.dtype)
        apply(source, plan.target.nchw(out), plan, plan.scaling, True)
        return out, plan
    target = plan.target.nchw(checked_out(out, plan.shape, plan.dtype))
    scaling = _after_dry_run(source, target, plan)
    if np.may_share_memory(source, target) and (plan.geometry or not is_same_view(source, target)):
        source = source.copy(order="K")
    apply(source, target, plan, scaling, True)
    return out, plan


def pixels_for(image: Any, request: Request, name: str = "image") -> Array:
    """A grey PIL image means its colours, so it is RGB to a mode that needs three channels."""
    array = as_array(image, name)
    if (
        array is not image
        and array.ndim == 2
        and is_pil(image)
        and not request.frame
        and request.layout != "hw"
        and request.values
        and request.values.needs_rgb
    ):
        return np.broadcast_to(array[..., None], (*array.shape, 3))
    return array


def _run_list(images: Sequence[ImageLike], out: Array | None, request: Request) -> tuple[Array, list[Plan]]:
    arrays = [pixels_for(image, request, f"item {index} of the list") for index, image in enumerate(images)]
    plans = [plan_for(array.shape, array.dtype, request) for array in arrays]
    if (shared := for_list(request, plans)) is not request:
        return _run_list(arrays, out, shared)
    first = common_plan([array.shape for array in arrays], plans)
    shape = (len(arrays), *first.shape)
    batch = new_array(shape, first.dtype) if out is None else checked_out(out, shape, first.dtype)
    steps = [
        (plan.source.nchw(apart_from(array, batch)), plan.target.nchw(item), plan)
        for array, item, plan in zip(arrays, batch, plans, strict=True)
    ]
    scalings = [plan.scaling for plan in plans] if out is None else [_after_dry_run(*step) for step in steps]
    for step, scaling in zip(steps, scalings, strict=True):
        apply(*step, scaling, True)
    return batch if out is None else out, plans


def _after_dry_run(source: Array, target: Array, plan: Plan) -> Scaling | None:
    """Raises if the source is out of range. The scaling that comes back does not look again."""
    if not (plan.scaling and plan.scaling.checks_range):
        return plan.scaling
    apply(source, target, plan, plan.scaling, False)
    return plan.scaling.unchecked


def check_range(array: Array, request: Request) -> None:
    """Before an upload, since looking at values on a GPU would mean waiting for it."""
    if request.frame:
        return
    plan = plan_for(array.shape, array.dtype, request_of(request.layout, request.out_layout, request.values, None))
    if plan.scaling and plan.scaling.checks_range:
        source = plan.source.nchw(array)
        unwritten = np.lib.stride_tricks.as_strided(np.empty(1, plan.dtype), source.shape, (0,) * 4)
        apply(source, unwritten, plan, plan.scaling, False)


def apply(source: Array, target: Array, plan: Plan, scaling: Scaling | None, write: bool) -> None:
    """A new result is checked as it is written. The caller's `out` gets a dry run first."""
    backend, geometry = kernels.active, plan.geometry
    if source.dtype.char == "?":
        source = copied(source.view(np.uint8), source.dtype)  # True may be any byte but 0, and Pillow's is 255
    if geometry is None:
        in_range = backend.convert(source, target, scaling, write)
    elif plan.frame:
        planes = plan.frame.planes(source if source.strides[3] == 1 else copied(source, source.dtype, "C"), np.reshape)
        box, target = geometry.window or Box(0, 0, *geometry.source), picture_in(target, plan, source.dtype)
        in_range = backend.resize_frame(*planes, plan.frame, box, target, geometry.resizing, scaling)
    else:
        source, target = (
            geometry.window.of(source) if geometry.window else source,
            picture_in(target, plan, source.dtype, write),
        )
        in_range = backend.resize(in_native_order(source), target, geometry.resizing, scaling, write)
    if not in_range:
        expected = "0..1" if source.dtype.kind == "f" else "0..255"
        raise ValueError(
            f"the image holds {np.nanmin(source):g}..{np.nanmax(source):g}, but {source.dtype.name} is taken "
            f"to span {expected}; pass max_value= with the value of white, such as max_value=255"
        )
