"""Resizing, scaling and padding images, as a plan says."""

from dataclasses import replace
from typing import Any

from pixprep._backends.padding import fill_items
from pixprep._backends.tensors.convert import convert, frames_to_rgb
from pixprep._backends.tensors.layouts import from_nchw, stand_in, to_nchw
from pixprep._backends.tensors.ops import Ops, Tensor
from pixprep._backends.tensors.resizing import GraphArithmetic, SymbolArithmetic, pad, resize
from pixprep._inputs.layouts import Layout
from pixprep._plans.geometry import LetterboxRule, ResizeRule
from pixprep._plans.pipeline import Plan, Request, common_plan, for_list, plan_for, plan_with


def run(ops: Ops, image: Any, request: Request, *, out: Tensor | None) -> tuple[Tensor, Plan | list[Plan]]:
    if not isinstance(image, (list, tuple)):
        return run_one(ops, ops.tensor(image, "image"), out, request)
    items = [ops.tensor(item, f"item {index} of the list") for index, item in enumerate(image)]
    for item in items if isinstance(request.reshaping, LetterboxRule) else ():
        ops.fix_sizes(item, slice(None))  # whether they are alike decides the kind of result
    results, plans = zip(*(run_one(ops, item, None, request) for item in items), strict=True)
    if (shared := for_list(request, plans)) is not request:
        return run(ops, items, shared, out=out)
    common_plan([ops.shape(item) for item in items], plans)
    return ops.deliver(ops.xp.stack(results), out), list(plans)


def run_one(ops: Ops, image: Tensor, out: Tensor | None, request: Request) -> tuple[Tensor, Plan]:
    layout = "hw" if request.frame else request.layout
    x = to_nchw(ops, image, Layout.of(*stand_in(ops.shape(image), layout)))
    if request.frame or (isinstance(request.reshaping, ResizeRule) and request.reshaping.exact):
        ops.fix_sizes(x, slice(2, 4))
    (shape, axes), dtype, values = stand_in(ops.shape(image), layout), ops.dtype(image), request.values
    if layout is None and axes == "chw":  # a stand-in's sides would be read as channels
        request = replace(request, layout=axes)
    if request.frame and None in ops.shape(x)[2:]:
        raise ValueError("a frame with a pixel_format needs a known height and width; set them with tf.ensure_shape")
    if request.reshaping and not all(isinstance(side, int) for side in ops.shape(x)[2:]):
        numbers = GraphArithmetic(ops) if None in ops.shape(x) else SymbolArithmetic(ops)
        *_, height, width = ops.sizes(x)
        plan = plan_with(shape, dtype, request, request.reshaping.geometry((height, width), numbers))
    else:
        plan = plan_for(shape, dtype, request)
    if plan.frame:
        x = frames_to_rgb(ops, x, plan.frame)
    if plan.geometry:
        x = resize(ops, x, plan.geometry)
    if values and plan.scaling:
        if ops.fused and not plan.fill and not values.inverse and plan.dtype.kind == "f":
            return ops.fused.convert(ops, x, plan, out), plan
        x = convert(ops, x, plan.scaling, plan.dtype)
        if plan.fill and plan.geometry:
            x = pad(ops, x, plan.geometry, fill_items(plan.fill, dtype, plan.dtype, plan.scaling))
        if values.dtype is None and dtype.kind == "f":
            x = ops.cast(x, image.dtype)  # bfloat16
    return ops.deliver(from_nchw(ops, x, plan.target), out), plan
