"""Scaling and casting pixel values."""

from typing import Any

import numpy as np

from pixprep._backends.tensors.ops import Ops, Tensor
from pixprep._plans.frames import FrameFormat
from pixprep._plans.scaling import Scaling, working_type


def convert(ops: Ops, x: Tensor, scaling: Scaling, dtype: np.dtype[Any]) -> Tensor:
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


def frames_to_rgb(ops: Ops, frames: Tensor, format: FrameFormat) -> Tensor:
    luma, u, v = format.planes(ops.cast(frames, np.int32), ops.xp.reshape)
    rows, columns = (ops.arange(side, np.int64) // 2 for side in ops.shape(luma)[2:])
    u, v = (ops.take(ops.take(plane, rows, 2), columns, 3) for plane in (u, v))
    rgb = ops.xp.concat(format.rgb(ops.clip(luma, format.black, 255), u, v), 1)
    return ops.cast(ops.clip(rgb, 0, 255), np.uint8)
