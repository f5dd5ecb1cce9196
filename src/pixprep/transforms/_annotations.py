"""Takes annotations in whatever kind they come, and gives the moved ones back in that kind."""

import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from pixprep import _dispatch
from pixprep._backends.arrays import annotations
from pixprep._collating import Sample, teach_dataloader
from pixprep._inputs.arguments import type_name
from pixprep._inputs.arrays import Array, as_array, as_numbers
from pixprep._inputs.frameworks import annotation_type, framework_of
from pixprep._inputs.pillow import is_pil
from pixprep._inputs.sizes import Sides
from pixprep._io.orientation import AS_STORED
from pixprep._io.picture import Picture
from pixprep._io.sources import is_source
from pixprep._plans.augmentation import Framing
from pixprep._plans.coordinates import BoxFormat

HOW_TO_LABEL = "Pass labels as mask=, boxes= and keypoints=, or as torchvision's tv_tensors"


class Mover(NamedTuple):
    """Moves labels as one augmentation moved their image."""

    framing: Framing
    box_format: BoxFormat
    mask_fill: float | None
    device: Any  # of the image's result, if that is a torch tensor

    def sample(self, image: Any, mask: Any, boxes: Any, keypoints: Any) -> Sample:
        """Masks and skeletons that come one to a box are dropped with their boxes."""
        moved, kept, count = None, None, None
        if boxes is not None:
            moved, kept, count = self._boxes(boxes, True)

        def of_kept(labels: Array) -> Array:
            return labels[kept] if labels.ndim == 3 and len(labels) == count else labels

        if mask is not None:
            mask = self._like(mask, of_kept(self._mask(mask)))
        if keypoints is not None:
            keypoints = self._like(keypoints, of_kept(self._keypoints(keypoints)))
        # NumPy would take a tensor of one index for a scalar, so `kept` is a tensor only beside labels that are.
        indices = _dispatch.delivered(kept, "cpu") if framework_of(boxes.__class__) == "torch" else kept
        teach_dataloader()
        return Sample(image, mask, moved, keypoints, indices, self.framing.params)

    def moved(self, part: Any) -> Any:
        """One part of a sample of torchvision's. Boxes that are no longer seen become all zeros."""
        kind = annotation_type(part)
        if kind == "BoundingBoxes":
            return self._boxes(part, False)[0]
        if kind in ("Mask", "KeyPoints"):
            return self._like(part, self._mask(part) if kind == "Mask" else self._keypoints(part))
        return part

    def _mask(self, mask: Any) -> Array:
        if is_source(mask):
            raise TypeError(f"mask must be an array of labels, as load_mask gives for a file; got {type_name(mask)}")
        labels = np.asarray(mask) if is_pil(mask) else as_array(mask, "mask")  # a palette's indices, not its colours
        return annotations.moved_mask(labels, self.framing, self.mask_fill)

    def _keypoints(self, keypoints: Any) -> Array:
        return annotations.moved_keypoints(self._numbers(keypoints, "keypoints"), self.framing)

    def _boxes(self, boxes: Any, drop: bool) -> tuple[Any, Array, int]:
        """Gives the moved boxes, the indices of those that are still to be seen, and how many were given."""
        given, box_format = self._numbers(boxes, "boxes"), self.box_format
        given = given.reshape(0, 4) if given.shape == (0,) else given
        if annotation_type(boxes):
            if given.shape[1] != 4:
                raise ValueError(f"boxes must be upright, got the format {boxes.format.name}")
            box_format = BoxFormat(boxes.format.name.lower(), box_format.unit)
        corners, kept = annotations.moved_boxes(box_format.corners(given, self.framing.source), self.framing)
        moved = box_format.written(corners, given[kept], self.framing.size)
        if not drop:
            seen, moved = moved, np.zeros(given.shape, moved.dtype)
            moved[kept] = seen
        return self._like(boxes, moved), kept, len(given)

    def _like(self, given: Any, moved: Array) -> Any:
        if self.device is None and framework_of(given.__class__) != "torch":
            return moved
        tensor = _dispatch.delivered(moved, "cpu" if self.device is None else self.device)
        if not annotation_type(given):
            return tensor
        canvas = {"canvas_size": self.framing.size} if hasattr(given, "canvas_size") else {}
        return sys.modules["torchvision.tv_tensors"].wrap(tensor, like=given, **canvas)

    def _numbers(self, value: Any, name: str) -> Array:
        source = self.framing.source
        if tuple(getattr(value, "canvas_size", source)) != source:
            raise ValueError(f"{name} are for a canvas of {tuple(value.canvas_size)}, but the image is {source}")
        return as_numbers(value, name)


def turn_to_suit(picture: Picture, masks: Sequence[Any], points: Sequence[Any]) -> None:
    """Leaves a picture that EXIF turns upright or as it is stored, whichever its labels were drawn on.

    Tools differ in that. Only a label with a size of its own can tell, and only where the turn changes the size.
    """
    if picture.orientation == AS_STORED or not (masks or any(map(len, points))):
        return
    sizes: set[Sides] = {tuple(each.canvas_size) for each in points if hasattr(each, "canvas_size")}
    sizes |= {(mask.height, mask.width) if is_pil(mask) else tuple(np.shape(mask)[-2:]) for mask in masks}
    if picture.sides == picture.stored_sides or not sizes:
        raise ValueError(
            f"{picture.name} is turned or mirrored by its EXIF orientation, and its labels do not show which way they "
            "lie; pass orient=True if they were drawn on the upright picture, or orient=False if on the stored one"
        )
    if picture.stored_sides in sizes:
        picture.orientation = AS_STORED


def image_in(parts: Sequence[Any]) -> tuple[Any, list[Any]]:
    """Gives the image among a sample's parts, and the other plain arrays.

    As in torchvision, the image is the part that is marked as such, or else the first that may be one.
    """
    parts = [part for part in parts if not annotation_type(part)]
    arrays = [part for part in parts if len(getattr(part, "shape", ())) >= 2]
    marked = [part for part in parts if is_pil(part) or type(part).__module__.startswith("torchvision.")]
    # A string may be only a name, and a row of bytes only labels. They are the image if nothing else can be.
    sources = sorted(filter(is_source, parts), key=lambda part: isinstance(part, str))
    files = [
        part
        for part in sources
        if (os.path.isfile(part) if isinstance(part, str) else not hasattr(part, "dtype"))  # noqa: PTH113
    ]
    first = next((part for part in parts if any(part is each for each in (*arrays, *files))), None)
    images = marked or (sources[:1] if first is None else files if is_source(first) else arrays)
    if len(images) != 1:
        raise TypeError(f"a sample must hold one image, but has {len(images)}. {HOW_TO_LABEL}")
    return images[0], [array for array in arrays if array is not images[0]]


def is_nested(sample: Any) -> bool:
    if isinstance(sample, (bytes, str, np.ndarray)):  # asking Mapping is slow
        return False
    return isinstance(sample, (tuple, list, Mapping)) and not is_source(sample)


def leaves(sample: Any) -> Iterator[Any]:
    if is_nested(sample):
        for part in sample.values() if isinstance(sample, Mapping) else sample:
            yield from leaves(part)
    else:
        yield sample


def with_leaves(sample: Any, change: Callable[[Any], Any]) -> Any:
    if not is_nested(sample):
        return change(sample)
    if isinstance(sample, Mapping):
        return {key: with_leaves(part, change) for key, part in sample.items()}
    return getattr(sample, "_make", type(sample))(with_leaves(part, change) for part in sample)
