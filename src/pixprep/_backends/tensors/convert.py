"""Scaling and casting pixel values."""

from typing import Any

import numpy as np

from pixprep._backends.tensors.ops import Ops, Tensor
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
