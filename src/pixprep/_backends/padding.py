"""Writes the padding around a resized picture, whether that comes from an array or from a file."""

import functools
from typing import Any

import numpy as np

from pixprep._backends import kernels
from pixprep._inputs.arguments import Stats
from pixprep._inputs.arrays import Array
from pixprep._plans.pipeline import Plan
from pixprep._plans.scaling import Scaling, working_type


def picture_in(target: Array, plan: Plan, source: np.dtype[Any], write: bool = True) -> Array:
    """Writes any padding, and gives the view that the resize has to fill."""
    geometry = plan.geometry
    assert geometry
    if plan.fill and geometry.picture[2:] != geometry.sides:
        if write:
            kernels.active.pad(target, geometry.picture, fill_items(plan.fill, source, plan.dtype, plan.scaling))
        target = geometry.picture.of(target)
    return target[..., ::-1] if geometry.flip else target


@functools.lru_cache(maxsize=64)
def fill_items(fill: Stats, source: np.dtype[Any], target: np.dtype[Any], scaling: Scaling) -> Array:
    """What a pixel of these values becomes, for each channel of the result."""
    items = np.empty((1, len(fill), 1, 1), target)
    kernels.active.convert(np.array(fill, working_type(source, target)).reshape(items.shape), items, scaling, True)
    return items.reshape(-1)
