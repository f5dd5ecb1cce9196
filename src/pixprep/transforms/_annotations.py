"""Takes annotations in whatever kind they come, and gives the moved ones back in that kind."""

import os
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pixprep._backends.arrays import annotations
from pixprep._inputs.arguments import type_name
from pixprep._inputs.arrays import Array, as_array, as_numbers
from pixprep._inputs.frameworks import framework_of
from pixprep._inputs.pillow import is_pil
from pixprep._inputs.sizes import Sides
from pixprep._io.sources import is_source
from pixprep._plans.augmentation import Params
from pixprep.transforms._base import annotation_type

HOW_TO_LABEL = "Pass labels as mask=, boxes= and keypoints=, or as torchvision's tv_tensors"


class Sample(NamedTuple):
    """What `Augment` gives for an image with labels. Those that were not passed are None."""

    image: Any
    mask: Any
    boxes: Any
    keypoints: Any
    kept: Any  # the indices of the boxes that are still to be seen
    params: Params


@dataclass(frozen=True)
class Mover:
    """One augmentation's geometry."""

    source: Sides
    params: Params
    size: Sides
    mask_fill: float
    makes_torch: bool

    def mask(self, mask: Any) -> Any:
        if is_source(mask):
            raise TypeError(f"mask must be an array of labels, as load_mask gives for a file; got {type_name(mask)}")
        labels = np.asarray(mask) if is_pil(mask) else as_array(mask, "mask")  # a palette's indices, not its colours
        return self.like(mask, annotations.moved_mask(labels, self.source, self.params, self.size, self.mask_fill))

    def keypoints(self, keypoints: Any) -> Any:
        moved = annotations.moved_keypoints(self._numbers(keypoints, "keypoints"), self.params, self.size)
        return self.like(keypoints, moved)

    def boxes(self, boxes: Any, drop: bool = True) -> tuple[Any, Any]:
        """And the indices of those that are still to be seen. Without `drop`, the others become all zeros."""
        given = self._numbers(boxes, "boxes")
        if annotation_type(boxes) and boxes.format.name != "XYXY":
            if given.shape[1] != 4:
                raise ValueError(f"boxes must be upright, got the format {boxes.format.name}")
            given = _converted(given.astype(np.result_type(given, np.float32)), boxes.format.name, "XYXY")
        moved, kept = annotations.moved_boxes(given, self.params, self.size)
        if not drop:
            seen, moved = moved, np.zeros(given.shape, moved.dtype)
            moved[kept] = seen
        if annotation_type(boxes):
            moved = _converted(moved, "XYXY", boxes.format.name)
        result = self.like(boxes, moved)
        return result, sys.modules["torch"].from_numpy(kept) if framework_of(result.__class__) else kept

    def like(self, given: Any, moved: Array) -> Any:
        if not (self.makes_torch or framework_of(given.__class__) == "torch"):
            return moved
        tensor = sys.modules["torch"].from_numpy(moved)
        if not annotation_type(given):
            return tensor
        canvas = {"canvas_size": self.size} if hasattr(given, "canvas_size") else {}
        return sys.modules["torchvision.tv_tensors"].wrap(tensor, like=given, **canvas)

    def _numbers(self, value: Any, name: str) -> Array:
        if tuple(getattr(value, "canvas_size", self.source)) != self.source:
            raise ValueError(f"{name} are for a canvas of {tuple(value.canvas_size)}, but the image is {self.source}")
        return as_numbers(value, name)


def _converted(boxes: Array, old: str, new: str) -> Array:
    import torch
    from torchvision.ops import box_convert

    return np.asarray(box_convert(torch.from_numpy(boxes), old.lower(), new.lower()).numpy())


def image_in(sample: Any) -> tuple[Any, list[Any]]:
    """As in torchvision, the one that is marked as such, or else the first that may be. And the other plain arrays."""
    parts = [part for part in _leaves(sample) if not annotation_type(part)]
    arrays = [part for part in parts if len(getattr(part, "shape", ())) >= 2]
    marked = [part for part in parts if is_pil(part) or type(part).__module__.startswith("torchvision.")]
    # A string may be only a name. If none leads to a file, opening the first says so.
    sources = list(filter(is_source, parts))
    files = [part for part in sources if not isinstance(part, str) or os.path.isfile(part)]  # noqa: PTH113
    first = next((part for part in parts if any(part is each for each in (*arrays, *files))), None)
    images = marked or (sources[:1] if first is None else files if is_source(first) else arrays)
    if len(images) != 1:
        raise TypeError(f"a sample must hold one image, but has {len(images)}. {HOW_TO_LABEL}")
    return images[0], [array for array in arrays if array is not images[0]]


def _leaves(sample: Any) -> Iterator[Any]:
    if isinstance(sample, (Mapping, tuple, list)):
        for part in sample.values() if isinstance(sample, Mapping) else sample:
            yield from _leaves(part)
    else:
        yield sample


def with_leaves(sample: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(sample, Mapping):
        return {key: with_leaves(part, change) for key, part in sample.items()}
    if isinstance(sample, (tuple, list)):
        return getattr(sample, "_make", type(sample))(with_leaves(part, change) for part in sample)
    return change(sample)
