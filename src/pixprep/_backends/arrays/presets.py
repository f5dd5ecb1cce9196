"""Carries out a model's recipe on images and files, and lays out their batch."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from pixprep._backends.arrays.pipeline import apply
from pixprep._backends.batching import Preparer, Slot, one_batch, stacked
from pixprep._backends.files import open_picture, tensor_of
from pixprep._inputs.arrays import Allocate, Array, as_array, new_array
from pixprep._inputs.layouts import Layout
from pixprep._inputs.pillow import is_deep, is_pil, pixels
from pixprep._inputs.sizes import Box
from pixprep._io.picture import Reading, top_bytes
from pixprep._io.sources import BadFileError, is_source
from pixprep._plans.pipeline import Plan, plan_for
from pixprep._plans.presets import Padding, Patches, Recipe, over_white

# Waking threads takes as long as preparing several decoded images. Fewer than this are left to the kernels' own pool.
_MANY_IMAGES = 16


class Sample(NamedTuple):
    """One image on its way into a batch."""

    plan: Plan
    array: Array  # the (C, H, W) result, or until then the (H, W, C) pixels
    finished: bool
    from_torch: bool = False  # whether the image was a torch tensor

    def write(self, target: Array) -> Array:
        if self.finished:
            target[...] = self.array
        else:
            apply(self.plan.source.nchw(self.array), target[None], self.plan, self.plan.scaling, True)
        return target

    def finish(self, allocate: Allocate = np.empty) -> "Sample":
        if self.finished:
            return self
        return Sample(self.plan, self.write(allocate(self.plan.shape, self.plan.dtype)), True)


def run_one(image: Any, layout: str, recipe: Recipe) -> Array:
    """(C, H, W)."""
    if isinstance(recipe.packing, Padding):
        padded: Array = _padded([sample_of(image, layout, recipe)], recipe)[0]
        return padded
    return sample_of(image, layout, recipe).finish().array


def run(images: list[Any], layouts: list[str], recipe: Recipe) -> list[Array]:
    """The pixel values, and then the entry for each of the recipe's keys."""
    for image in images if len(set(map(id, images))) < len(images) else ():
        if is_pil(image):
            image.load()  # or two threads might decode it at once

    def prepare(index: int, slot: Slot) -> Sample:
        if recipe.packing:
            return sample_of(images[index], layouts[index], recipe)
        return finished_sample(images[index], layouts[index], recipe, slot)

    parallel = len(images) >= _MANY_IMAGES or any(map(_awaits_decoding, images))
    preparer = Preparer(prepare, lambda slots: entries(slots, recipe))
    batch: list[Array] = one_batch(range(len(images)), preparer, parallel=parallel)
    return batch


def finished_sample(image: Any, layout: str, recipe: Recipe, slot: Slot) -> Sample:
    """Prepares an image now: in its place in the batch, unless a packing has yet to decide that."""
    allocate: Allocate = np.empty if recipe.packing else slot.allocate
    return sample_of(image, layout, recipe, allocate).finish(allocate)


def sample_of(image: Any, layout: str, recipe: Recipe, allocate: Allocate = np.empty) -> Sample:
    """A file is prepared as it is decoded. Pixels wait until their place is known."""
    if is_pil(image) or not is_source(image):
        array = _pixels_of(image, layout, recipe)
        sample = Sample(plan_for(array.shape, array.dtype, recipe.request), array, False)
        recipe.check_fits(sample.plan)
        return sample
    with open_picture(image, Reading(recipe.orient, "white" if recipe.on_white else "dropped", True)) as picture:
        if recipe.channels == 1:
            return sample_of(_as_grey(picture.read()), "hw", recipe)
        result, plan = tensor_of(picture, recipe.request, False, allocate)
    try:
        recipe.check_fits(plan)
    except ValueError as error:
        raise BadFileError(f"{picture.name}: {error}") from None
    return Sample(plan, result, True)


def entries(slots: Sequence[Slot], recipe: Recipe) -> list[Array]:
    """The pixel values of slots that hold a `Sample` each, and then the entry for each of the recipe's keys."""
    samples, packing = [slot.sample for slot in slots], recipe.packing
    if packing is None:
        values = stacked(slots)
    else:
        values = _patches(samples, packing) if isinstance(packing, Patches) else _padded(samples, recipe)
    plans = [sample.plan for sample in samples]
    return [values, *(_mask(plans, recipe) if key == "pixel_mask" else recipe.table(key, plans) for key in recipe.keys)]


def _padded(samples: Sequence[Sample], recipe: Recipe) -> Array:
    batch = new_array((len(samples), *recipe.frame([sample.plan for sample in samples])), samples[0].plan.dtype)

    def write(index: int) -> None:
        picture = Box(0, 0, *samples[index].plan.shape[1:])
        samples[index].write(picture.of(batch[index]))
        _clear_around(batch[index], picture)

    _each(write, len(samples))
    return batch


def _mask(plans: Sequence[Plan], recipe: Recipe) -> Array:
    masks = new_array((len(plans), *recipe.frame(plans)[1:]), np.dtype(np.int64))

    def write(index: int) -> None:
        picture = Box(0, 0, *plans[index].shape[1:])
        picture.of(masks[index]).fill(1)
        _clear_around(masks[index], picture)

    _each(write, len(plans))
    return masks


def _clear_around(target: Array, picture: Box) -> None:
    target[..., : picture.height, picture.width :] = 0
    target[..., picture.height :, :] = 0


def _patches(samples: Sequence[Sample], patches: Patches) -> Array:
    side, merge, frames = patches
    shapes = [sample.plan.shape for sample in samples]
    if len({channels for channels, *_ in shapes}) > 1:
        raise ValueError("grey and RGB images make no batch; pass do_convert_rgb=True")
    ends = np.cumsum([0, *(height * width // side**2 for _, height, width in shapes)]).tolist()
    batch = new_array((ends[-1], shapes[0][0] * frames * side**2), samples[0].plan.dtype)
    line = f"V{side * batch.itemsize}"  # as one item, which NumPy copies several times faster

    def write(index: int) -> None:
        image = samples[index].finish().array.view(line)
        down, across = patches.blocks(shapes[index][1:])
        cut = image.reshape(len(image), 1, down, merge, side, across, merge).transpose(2, 5, 3, 6, 0, 1, 4)
        batch[ends[index] : ends[index + 1]].view(line).reshape(*cut.shape[:5], frames, side)[...] = cut

    _each(write, len(samples))
    return batch


def _awaits_decoding(image: Any) -> bool:
    """Pillow empties an opened file's `tile` once it has decoded it."""
    return is_source(image) or (is_pil(image) and bool(getattr(image, "tile", None)))


def _each(write: Callable[[int], None], count: int) -> None:
    """Calls write(index) for each item of a batch, on several threads where that pays."""
    one_batch(range(count), Preparer(lambda index, _: write(index), len), parallel=count >= _MANY_IMAGES)


def _pixels_of(image: Any, layout: str, recipe: Recipe) -> Array:
    """(H, W, C), with the model's channels."""
    if is_pil(image):
        from pixprep._inputs.pillow_memory import view_of

        image = _in_the_models_mode(image, recipe)
        view = view_of(image) if image.mode == "RGB" else None  # copying the pixels out would take a third of the time
        array = np.atleast_3d(pixels(image)) if view is None else view
    else:
        array = as_array(image)
        array = Layout(layout, False).nchw(array)[0].transpose(1, 2, 0)
    recipe.reshaping.check_pixels(array.dtype, array.shape[2])
    recipe.check_channels(array.shape[2])
    if array.shape[2] == 4:
        return np.asarray(over_white(array[..., :3], array[..., 3:].astype(np.int32)), np.uint8)
    return np.broadcast_to(array, (*array.shape[:2], 3)) if array.shape[2] == 1 and recipe.channels == 3 else array


def _in_the_models_mode(image: Any, recipe: Recipe) -> Any:
    """Pillow's conversion would cut deep images off at 255. Those with no known white are left to be refused."""
    if image.mode.startswith("I;16"):
        from PIL import Image

        return Image.fromarray(top_bytes(pixels(image)[..., None], "the image")[..., 0])
    if is_deep(image):
        return image
    transparent = image.mode in ("LA", "La", "PA", "RGBA", "RGBa") or "transparency" in image.info
    if transparent:
        image = image.convert("LA" if image.mode == "La" else image.mode).convert("RGBA")
        if recipe.on_white:
            return image
    if recipe.channels == 1:
        return image if image.mode == "L" else image.convert("L")
    return image.convert("RGB") if transparent else image


def _as_grey(colours: Array) -> Any:
    from PIL import Image

    return Image.fromarray(colours).convert("L")
