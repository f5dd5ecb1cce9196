"""Resizing, scaling and padding images, as a plan says."""

from typing import Any

import numpy as np

from pixprep._backends.tensors.ops import Ops, Shape, Tensor
from pixprep._backends.tensors.resizing import late_geometry, resize
from pixprep._layout import Layout
from pixprep._pipeline import common_plan, fill_items
from pixprep._plans import Plan, Request, Values, plan_for
from pixprep._scaling import Scaling, working_type


def run(ops: Ops, image: Any, request: Request, *, out: Tensor | None) -> tuple[Tensor, Plan]:
    if not isinstance(image, (list, tuple)):
        return _run_one(ops, ops.tensor(image, "image"), out, request)
    items = [ops.tensor(item, f"item {index} of the list") for index, item in enumerate(image)]
    results, plans = zip(*(_run_one(ops, item, None, request) for item in items), strict=True)
    first = common_plan([ops.shape(item) for item in items], plans)
    return ops.deliver(ops.xp.stack(results), out), first


def stand_in(shape: Shape, layout: str | None) -> tuple[int, ...]:
    """A shape to check arguments against: the given one, with 1 for a batch or a side that is not known yet."""
    channels = -3 if layout == "chw" else -1
    if layout != "hw" and len(shape) > 2 and shape[channels] is None:
        raise ValueError(
            f"the channel count of shape {shape} must be known; set it with tf.ensure_shape, or decode with channels=3"
        )
    return tuple(1 if size is None else size for size in shape)


def to_nchw(ops: Ops, x: Tensor, layout: Layout) -> Tensor:
    x = x if layout.batched else x[None]
    return ops.permute(x, (0, 3, 1, 2)) if layout.axes == "hwc" else x if layout.axes == "chw" else x[:, None]


def from_nchw(ops: Ops, x: Tensor, layout: Layout) -> Tensor:
    x = ops.permute(x, (0, 2, 3, 1)) if layout.axes == "hwc" else x if layout.axes == "chw" else x[:, 0]
    return x if layout.batched else x[0]


def _run_one(ops: Ops, image: Tensor, out: Tensor | None, request: Request) -> tuple[Tensor, Plan]:
    layout, _, options, *reshaping = request
    shape, dtype = stand_in(ops.shape(image), layout), ops.dtype(image)
    x = to_nchw(ops, image, Layout.of(shape, layout))
    if reshaping and None in ops.shape(x)[2:]:
        plan = late_geometry(ops, shape, dtype, request, ops.sizes(x)[2:])
    else:
        plan = plan_for(shape, dtype, *request)
    if plan.geometry:
        x = resize(ops, x, plan.geometry.resizer, plan.geometry.box[2:])
    if plan.scaling is None:
        return ops.deliver(from_nchw(ops, x, plan.target), out), plan
    if ops.fused and not plan.fill and not Values(*options).inverse:
        return ops.fused.convert(ops, x, plan, out), plan

    x = _convert(ops, x, plan.scaling, plan.dtype)
    if plan.fill and plan.geometry:
        (top, left, height, width), sides = plan.geometry.box, plan.geometry.sides
        margins = (top, sides[0] - top - height), (left, sides[1] - left - width)
        picture = ops.pad(ops.xp.ones_like(x[:1, :1]), *margins) > 0
        fill = ops.constant(fill_items(plan.fill, dtype, plan.dtype, plan.scaling)[:, None, None])
        x = ops.xp.where(picture, ops.pad(x, *margins), fill)
        if all(isinstance(side, int) for side in sides):
            x = ops.xp.reshape(x, (*ops.sizes(x)[:2], *sides))  # tells a graph what it cannot work out
    if Values(*options).dtype is None and dtype.kind == "f":
        x = ops.cast(x, image.dtype)  # bfloat16
    return ops.deliver(from_nchw(ops, x, plan.target), out), plan


def _convert(ops: Ops, x: Tensor, scaling: Scaling, dtype: np.dtype[Any]) -> Tensor:
    real = working_type(ops.dtype(x), dtype)
    x = ops.cast(x, real)
    if scaling.checks_range and ops.checks_range:
        problem = "the image is plainly outside its dtype's range; pass max_value= with the value of white"
        ops.require(~((x < scaling.lowest) | (x > scaling.highest)), problem)
    if scaling.swap:
        x = ops.take(x, ops.constant(np.array([2, 1, 0, 3][: x.shape[1]])), 1)
    terms = np.frombuffer(scaling.terms).astype(real).reshape(-1, 3).T[..., None, None]
    given = ops.constant(terms)
    x = x - given[0] if terms[0].any() else x
    x = x / given[1] if scaling.divide else x * given[1]
    x = x + given[2] if terms[2].any() else x
    return ops.cast(ops.xp.round(ops.clip(x, 0, scaling.ceiling)) if dtype.kind == "u" else x, dtype)
