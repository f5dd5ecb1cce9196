"""The callable that `from_config` gives."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from pixprep import _dispatch
from pixprep._backends.arrays import presets
from pixprep._backends.batching import Preparer, Slot, preparer_of
from pixprep._inputs.arguments import type_name
from pixprep._inputs.frameworks import framework_of, host_array
from pixprep._inputs.layouts import guessed_layout, layout_of
from pixprep._inputs.pillow import is_pil
from pixprep._io.sources import is_source
from pixprep._plans.presets import Padding, Patches, Recipe
from pixprep.presets.sizes import spelled


class Preset:
    """A model's own preprocessing. `pixprep.from_config` makes one."""

    def __init__(self, name: str, recipe: Recipe, layout: str | None, device: Any) -> None:
        self._name, self._recipe, self._layout, self._device = name, recipe, layout, device

    @_dispatch.kernel("image", composite=True)
    def __call__(self, image: Any) -> Any:
        """One image or file as (C, H, W)."""
        return self._delivered(_dispatch.preset(image, self._layout_of(image), self._recipe))

    def batch(self, images: Any) -> dict[str, Any]:
        """The processor's own entries for these images or files, prepared on `get_num_threads()` threads.

        One image is a batch of one.
        """
        return self._named(self._entries(images))

    @_dispatch.kernel("images", composite=True, gives="more")
    def _entries(self, images: Any) -> list[Any]:
        several = isinstance(images, Iterable) and not (is_source(images) or is_pil(images))
        items = list(images) if several and len(getattr(images, "shape", "NCHW")) not in (2, 3) else [images]
        if not items:
            raise ValueError("the list of images is empty")
        return list(
            map(self._delivered, _dispatch.preset_batch(items, list(map(self._layout_of, items)), self._recipe))
        )

    def _preparer(self) -> Preparer:
        """For `iter_batches`, whose batch is the pixel values, or the dict where the processor has more entries."""

        def prepare(source: Any, slot: Slot) -> presets.Sample:
            image = host_array(source, "a source")
            sample = presets.finished_sample(image, self._layout_of(source), self._recipe, slot)
            return sample._replace(from_torch=framework_of(source.__class__) == "torch" and not is_source(source))

        def collate(slots: Sequence[Slot]) -> Any:
            device = "cpu" if slots[0].sample.from_torch else None
            entries = [_dispatch.delivered(entry, device, None) for entry in presets.entries(slots, self._recipe)]
            named = self._named(list(map(self._delivered, entries)))
            return named if self._recipe.keys else named["pixel_values"]

        return Preparer(prepare, collate)

    def _layout_of(self, image: Any) -> str:
        if is_pil(image) or is_source(image):
            return "hwc"
        if not hasattr(image, "shape"):
            advice = "; for several, call its batch()" if isinstance(image, (list, tuple)) else ""
            raise TypeError(
                f"an image must be a file, a PIL image, an array or a tensor, got {type_name(image)}{advice}"
            )
        shape = tuple(image.shape)
        if len(shape) == 2:
            return "hw"
        if len(shape) != 3:
            raise ValueError(f"one image has 2 or 3 axes, got shape {shape}; for several, call batch()")
        return layout_of(image, self._layout) or guessed_layout(shape)

    def _named(self, entries: list[Any]) -> dict[str, Any]:
        return dict(zip(("pixel_values", *self._recipe.keys), entries, strict=True))

    def _delivered(self, result: Any) -> Any:
        """Of the entries, only the pixel values are floats."""
        values = self._recipe.values
        narrows = values.bfloat16 and "float" in str(result.dtype)
        return _dispatch.delivered(result, self._device, None, values if narrows else None)

    def __repr__(self) -> str:
        return "\n".join([f"{self._name}(", *(f"    {step}" for step in self._steps()), ")"])

    def _steps(self) -> Iterable[str]:
        recipe = self._recipe
        reshaping, values, packing = recipe.reshaping, recipe.values, recipe.packing
        yield "read a file " + ("upright, by its EXIF orientation" if recipe.orient else "as it is stored")
        if recipe.channels:
            yield f"convert to {'RGB' if recipe.channels == 3 else 'grey'}" + ", over white" * recipe.on_white
        if reshaping.resized:
            yield f"resize to {reshaping.resized}, {reshaping.filter}"
        for crop in reshaping.crops:
            border = f", with a border of {tuple(map(int, reshaping.fill))}" if any(reshaping.fill) else ""
            yield f"crop the centre to {spelled(crop.sides)}{border}"
        if values.max_value not in (None, 1):
            yield f"divide by {values.max_value:g}"
        if values.mean:
            yield f"normalise by mean {values.mean} and std {values.std}"
        if isinstance(packing, Padding):
            yield f"pad with zeros to {spelled(packing.sides) if packing.sides else 'the largest of the batch'}"
        if isinstance(packing, Patches):
            yield f"cut a batch into rows of {packing.frames}x{packing.side}x{packing.side} patches"
        kind = values.dtype + ("" if self._device is None else f" on {self._device}")
        yield "give " + ", ".join((f"pixel_values as {kind}", *recipe.keys))


preparer_of.register(Preset, Preset._preparer)
