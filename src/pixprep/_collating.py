"""Joins what a transform gave for several samples into one batch."""

import numbers
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from pixprep import _dispatch
from pixprep._backends.batching import Slot, stacked
from pixprep._inputs.frameworks import annotation_type, framework_of
from pixprep._inputs.pillow import is_pil
from pixprep._plans.augmentation import Params
from pixprep.batch import stack


class Sample(NamedTuple):
    """What `Augment` gives for an image with labels. Those that were not passed are None.

    `iter_batches` and a DataLoader join several into one. Its images and (H, W) masks are stacked, and each other field
    is a list with an item for each image.
    """

    image: Any
    mask: Any
    boxes: Any
    keypoints: Any
    kept: Any  # the indices of the boxes that are still to be seen
    params: Params


class _Placed(NamedTuple):
    """Stands in a sample for an array that is in its batch already."""

    device: str | None  # "cpu" for a torch tensor


def placed(sample: Any, slot: Slot) -> Any:
    """Copies a sample's image, or a sample that is one array, into the batch while it is in this core's cache."""
    if isinstance(sample, dict):  # by name, since the order of its keys may differ from one sample to the next
        key = "image" if "image" in sample else "pixel_values"
        return {**sample, key: _place(sample[key], slot)} if _is_image(sample.get(key)) else sample
    if not (isinstance(sample, Sample) or type(sample) is tuple):
        return _place(sample, slot)
    first = next((position for position, part in enumerate(sample) if _is_image(part)), None)
    parts = [_place(part, slot) if position == first else part for position, part in enumerate(sample)]
    return getattr(sample, "_make", tuple)(parts)


def collated(slots: Sequence[Slot]) -> Any:
    """Stacks arrays, tensors and numbers, within tuples, dicts and Samples too. Anything else becomes a list."""
    in_place = [slot.array is not None for slot in slots]
    if any(in_place) and not all(in_place):
        one, other = slots[in_place.index(True)].index, slots[in_place.index(False)].index
        raise TypeError(f"transform gave an array for item {one}, but not for item {other}")
    samples = [slot.sample for slot in slots]
    return _collated(samples, _device_of(samples[0]), stacked(slots) if in_place[0] else None)


def teach_dataloader() -> None:
    """Adds `Sample` to the table that torch documents for extending its default collation, if torch is in use."""
    if module := sys.modules.get("torch.utils.data._utils.collate"):
        module.default_collate_fn_map.setdefault(Sample, _for_dataloader)


def _for_dataloader(samples: Sequence[Sample], **_: Any) -> Sample:
    """torch's own stacking writes straight into the memory that a worker shares with its parent."""
    return _joined(samples, sys.modules["torch.utils.data"].default_collate, "cpu")


def _place(value: Any, slot: Slot) -> Any:
    array = value
    if framework_of(value.__class__) == "torch":
        from pixprep._inputs.torch_tensors import is_plain, to_numpy

        array = to_numpy(value) if is_plain(value) else value
    if type(array) is not np.ndarray:
        return value
    slot.allocate(array.shape, array.dtype)[...] = array
    return _Placed(None if array is value else "cpu")


def _collated(values: Sequence[Any], device: Any, images: Any) -> Any:
    """With a `device`, arrays and numbers become torch tensors there. `images` is the batch of what was placed."""
    first = values[0]
    if isinstance(first, _Placed):
        return _dispatch.delivered(images, first.device)
    if isinstance(first, Sample):
        return _joined(values, lambda field: _collated(field, device, images), device)
    if isinstance(first, Mapping):
        fields = [[value[key] for value in values] for key in first]
        return dict(zip(first, _fields(fields, device, images), strict=True))
    if type(first) is tuple:
        return tuple(_fields(list(zip(*values, strict=True)), device, images))
    if isinstance(first, (numbers.Number, np.generic)):
        return _as_label(np.array(values), device)
    if not (_is_array(first) or is_pil(first)):
        return list(values)
    if annotation_type(first) in ("BoundingBoxes", "KeyPoints") or _differ_in_length(values):
        return _listed(values, device)
    return _as_label(stack(values), device)


def _fields(fields: Sequence[Sequence[Any]], device: Any, images: Any) -> list[Any]:
    """What has a row for each box beside it stays a list, even in a batch whose images have equally many boxes."""
    boxes = [field for field in fields if _boxes_in(field[0]) is not None]
    counts = [len(_boxes_in(value)) for value in boxes[0]] if len(boxes) == 1 else []
    return [
        _listed(field, device) if counts and all(map(_is_per_box, field, counts)) else _collated(field, device, images)
        for field in fields
    ]


def _boxes_in(value: Any) -> Any:
    if isinstance(value, Sample):
        return value.boxes
    return value if annotation_type(value) == "BoundingBoxes" else None


def _is_per_box(value: Any, count: int) -> bool:
    """Three axes are an image's, unless they are marked as masks."""
    axes = (3,) if annotation_type(value) == "Mask" else (1, 2)
    return _is_array(value) and len(value.shape) in axes and len(value) == count


def _joined(samples: Sequence[Sample], stack_field: Callable[[list[Any]], Any], device: Any) -> Sample:
    fields = {name: [getattr(sample, name) for sample in samples] for name in Sample._fields}
    batch: dict[str, Any] = {}
    for name, values in fields.items():
        if all(value is None for value in values):
            batch[name] = None
        elif name == "image" or (name == "mask" and all(getattr(value, "ndim", 0) == 2 for value in values)):
            batch[name] = stack_field(values)
        else:
            batch[name] = values if name == "kept" else _listed(values, device)
    return Sample(**batch)


def _listed(values: Sequence[Any], device: Any) -> list[Any]:
    return [_as_label(value, device) for value in values]


def _as_label(value: Any, device: Any) -> Any:
    if device is None or not isinstance(value, np.ndarray) or value.dtype.kind not in "biuf":
        return value
    return _dispatch.delivered(np.require(value, requirements=["C", "W"]), device)


def _is_array(value: Any) -> bool:
    return isinstance(value, np.ndarray) or framework_of(value.__class__) is not None


def _is_image(value: Any) -> bool:
    """A sample's image is the first of its parts for which this holds."""
    return _is_array(value) and len(value.shape) >= 3 and not annotation_type(value)


def _differ_in_length(values: Sequence[Any]) -> bool:
    """Whether their shapes differ along the first axis alone, as the labels of more or fewer objects do."""
    shapes = {tuple(getattr(value, "shape", ())) for value in values}
    return len(shapes) > 1 and len({(len(shape), shape[1:]) for shape in shapes if shape != (0,)}) == 1


def _device_of(sample: Any) -> Any:
    """Where the sample's image is, if that is a torch tensor."""
    parts = [sample]
    while parts:
        part = parts.pop()
        if isinstance(part, _Placed):
            return part.device
        if isinstance(part, (Mapping, tuple)):
            parts += reversed(list(part.values() if isinstance(part, Mapping) else part))
        elif _is_image(part):
            return part.device if framework_of(part.__class__) == "torch" else None
    return None
