"""A model's recipe, in a framework's own operations."""

from typing import Any

import numpy as np

from pixprep._backends.tensors import pipeline
from pixprep._backends.tensors.layouts import to_nchw
from pixprep._backends.tensors.ops import Ops, Tensor
from pixprep._inputs.layouts import Layout
from pixprep._plans.pipeline import Plan
from pixprep._plans.presets import Patches, Recipe, over_white


def run_one(ops: Ops, image: Tensor, layout: str, recipe: Recipe) -> Tensor:
    x, plan = _prepared(ops, image, layout, recipe)
    return _padded(ops, x, recipe.frame([plan]))


def run(ops: Ops, images: list[Any], layouts: list[str], recipe: Recipe) -> list[Tensor]:
    results, plans = zip(*(_prepared(ops, *item, recipe) for item in zip(images, layouts, strict=True)), strict=True)

    def batch_of(items: Any) -> Tensor:
        frame = recipe.frame(plans)
        return ops.xp.stack([_padded(ops, x, frame) for x in items])

    def entry(key: str) -> Tensor:
        if key != "pixel_mask":
            return ops.constant(recipe.table(key, plans))
        return batch_of(ops.xp.ones_like(x[:1], dtype=ops.xp.int64) for x in results)[:, 0]

    if isinstance(recipe.packing, Patches):
        values = ops.xp.concat([_patches(ops, x, recipe.packing) for x in results], 0)
    else:
        values = batch_of(results)
    return [values, *map(entry, recipe.keys)]


def _prepared(ops: Ops, image: Tensor, layout: str, recipe: Recipe) -> tuple[Tensor, Plan]:
    image = ops.tensor(image, "image")
    ops.fix_sizes(image, slice(None))
    if None in ops.shape(image):
        raise ValueError("a model's preprocessing needs an image whose shape is known; set it with tf.ensure_shape")
    x = ops.permute(to_nchw(ops, image, Layout(layout, False))[0], (1, 2, 0))
    channels = ops.shape(x)[2]
    recipe.reshaping.check_pixels(ops.dtype(x), channels)
    recipe.check_channels(channels)
    if channels == 4:
        x = ops.cast(x, np.int32)
        x = ops.cast(over_white(x[..., :3], x[..., 3:]), np.uint8)
    elif channels == 1 and recipe.channels == 3:
        x = ops.xp.concat([x] * 3, 2)
    x, plan = pipeline.run_one(ops, x, None, recipe.request)
    recipe.check_fits(plan)
    return x, plan


def _padded(ops: Ops, x: Tensor, frame: tuple[int, ...]) -> Tensor:
    _, height, width = ops.shape(x)
    return x if (height, width) == frame[1:] else ops.pad(x[None], (0, frame[1] - height), (0, frame[2] - width))[0]


def _patches(ops: Ops, x: Tensor, patches: Patches) -> Tensor:
    (side, merge, frames), (channels, height, width) = patches, ops.shape(x)
    down, across = patches.blocks((height, width))
    x = ops.permute(ops.xp.reshape(x, (channels, down, merge, side, across, merge, side)), (1, 4, 2, 5, 0, 3, 6))
    x = ops.xp.concat([ops.xp.reshape(x, (-1, channels, side * side))] * frames, 2)
    return ops.xp.reshape(x, (-1, channels * frames * side * side))
