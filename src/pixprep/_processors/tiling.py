"""Processors that tile and pad spend most of their time copying float32 from one stack to the next.

So their own logic is run on bytes and without its padding, and each tile is then scaled straight into the padded batch.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from transformers.image_processing_base import BatchFeature

from pixprep._backends import kernels
from pixprep._inputs.arrays import Array, check_fits_memory
from pixprep._processors import steps

# Those whose last steps are to normalise and then pad with zeros; each with the key of its mask of that padding.
MASK_KEYS = {
    "Idefics2": "pixel_attention_mask",
    "Idefics3": "pixel_attention_mask",
    "LlavaNext": None,
    "LlavaOnevision": None,
    "Pixtral": None,
    "SmolVLM": "pixel_attention_mask",
}
_ON_BYTES = {"do_rescale": False, "do_normalize": False, "do_pad": False, "return_tensors": None}
_STAY_LISTS = ("rows", "cols")


def batch(own_logic: Callable[..., Any], mask_key: str | None, settings: dict[str, Any]) -> Any:
    """What `own_logic(**settings)` gives for RGB bytes, or None where the settings call for other steps."""
    if not (settings["do_pad"] and settings["do_normalize"]):
        return None
    white = 1 / settings["rescale_factor"] if settings["do_rescale"] else 1
    if not (scaling := steps.normalizing(settings["image_mean"], settings["image_std"], white, 3)):
        return None
    entries = own_logic(**settings | _ON_BYTES).data
    pieces = list(_pieces(entries["pixel_values"], ()))
    frame = tuple(
        map(max, zip(*((*(index + 1 for index in place), *piece.shape) for place, piece in pieces), strict=True))
    )
    shape = (len(entries["pixel_values"]), *frame[1:])
    check_fits_memory(shape, 4)
    allocate = np.empty if sum(piece.size for _, piece in pieces) == np.prod(shape) else np.zeros
    values, masks = allocate(shape, np.float32), allocate(shape[:-3] + shape[-2:] if mask_key else 0, np.int64)
    for place, piece in pieces:
        region: tuple[Any, ...] = (*place, *map(slice, piece.shape))
        kernels.active.convert(_as_batch(piece), _as_batch(values[region]), scaling, True)
        if mask_key:
            masks[region[:-3] + region[-2:]] = 1
    ours = {"pixel_values": values} | ({mask_key: masks} if mask_key else {})
    result = BatchFeature(ours | {key: entries[key] for key in entries if key not in (*ours, *_STAY_LISTS)})
    result.convert_to_tensors(settings["return_tensors"])
    result.update({key: entries[key] for key in _STAY_LISTS if key in entries})
    return result


def _pieces(nested: Any, place: tuple[int, ...]) -> Iterator[tuple[tuple[int, ...], Array]]:
    """Each tensor of some nested lists, with its indices."""
    if isinstance(nested, list):
        for index, item in enumerate(nested):
            yield from _pieces(item, (*place, index))
    else:
        yield place, nested.numpy()


def _as_batch(images: Array) -> Array:
    return images if images.ndim == 4 else images[None]
