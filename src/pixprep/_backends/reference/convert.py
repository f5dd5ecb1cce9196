"""Scaling and casting pixel values."""

import numpy as np

from pixprep._inputs.arrays import Array
from pixprep._plans.scaling import Scaling, working_type


def convert(source: Array, target: Array, scaling: Scaling, write: bool) -> bool:
    """Scale `source` into `target`, and say whether it was in range. Without `write`, only say so."""
    real = working_type(source.dtype, target.dtype)
    values = source.astype(real)
    in_range = not ((values < scaling.lowest) | (values > scaling.highest)).any()
    if not write:
        return in_range
    if scaling.swap:
        values[:, :3] = values[:, 2::-1].copy()
    with np.errstate(all="ignore"):
        subtract, factor, add = np.frombuffer(scaling.terms).astype(real).reshape(-1, 3).T[..., None, None]
        values = ((values - subtract) / factor if scaling.divide else (values - subtract) * factor) + add
        if target.dtype.kind == "u":
            values = np.rint(np.nan_to_num(values).clip(0, scaling.ceiling))
        elif target.dtype == np.float16:
            values = values.astype(np.float32)
        target[...] = values
    return in_range
