"""Takes over a whole call where it can: by a preset, in one pass and from files too, or else by `tiling`."""

import enum
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from transformers.image_processing_backends import PilBackend, TorchvisionBackend
from transformers.image_processing_base import BatchFeature
from transformers.image_utils import SizeDict

from pixprep._backends.files import open_picture
from pixprep._inputs.pillow import is_deep
from pixprep._io.picture import Reading
from pixprep._io.sources import BadFileError, is_source
from pixprep._processors import steps, tiling
from pixprep._processors.backends import family_of, resizes_alike
from pixprep.presets import Preset, from_config
from pixprep.presets.families import FAMILIES

# A preset multiplies where the library divides. Up to this size, the last bits of a float32 are within 1e-5.
_LARGEST_VALUE = 16
_OF_THE_CALL = ("return_tensors", "input_data_format", "device")
_PLAIN = (str, int, float, enum.Enum, frozenset, type(None))


def batch(kind: type, own_logic: Callable[..., Any], images: Any, /, *args: Any, **settings: Any) -> Any:
    """What a processor of this class gives from `own_logic` for these arguments, or None to leave the call to that."""
    return None if _why_not(kind) else _batch(kind, own_logic, images, *args, **settings)


def description(kind: type, processor: Any) -> list[str]:
    calls = "for RGB images and files with no labels, with return_tensors"
    if not _why_not(kind) and _tiles(kind):
        return [f"padding: pixprep, which normalises each tile into its place, {calls}"]
    preset = _why_not(kind) or _preset_for(kind, _settings_of(processor))
    if isinstance(preset, str):
        return [f"not in one pass, since {preset}"]
    return [f"in one pass by pixprep, {calls}:", *repr(preset).splitlines()[1:-1], "in any other call:"]


def _batch(kind: type, own_logic: Callable[..., Any], images: Any, /, *args: Any, **settings: Any) -> Any:
    if settings.get("return_tensors") not in ("pt", "np") or str(settings.get("device")) not in ("None", "cpu"):
        return None
    given = images if isinstance(images, (list, tuple)) else [images]
    if all(isinstance(item, (list, tuple)) for item in given):
        given = [image for item in given for image in item]
    items = [_taken(image, settings) for image in given]
    if not items or any(item is None for item in items):
        return None
    if _tiles(kind):
        return tiling.batch(
            functools.partial(own_logic, images, *args), tiling.MASK_KEYS[str(family_of(kind))], settings
        )
    if any(labels is not None for labels in args) or isinstance(preset := _preset_for(kind, settings), str):
        return None
    try:
        return BatchFeature(preset.batch(items), tensor_type=settings["return_tensors"])
    except (ValueError, TypeError) as error:
        if isinstance(error, BadFileError) and not any(isinstance(item, str) for item in items):
            raise
        return None  # The library has an answer, or an error, of its own.


def _tiles(kind: type) -> bool:
    return family_of(kind) in tiling.MASK_KEYS and issubclass(kind, TorchvisionBackend)


def _taken(image: Any, settings: dict[str, Any]) -> Any:
    """The image for a preset, if that makes the same RGB pixels of it as the library does."""
    if isinstance(image, Image.Image):
        return image if image.mode == "RGB" or (settings.get("do_convert_rgb") and not is_deep(image)) else None
    if isinstance(image, str):
        return image if _is_ordinary_jpeg(image) else None
    if is_source(image):
        return image
    pixels = steps.viewed(image)
    return pixels if steps.rgb_layout(pixels, settings.get("input_data_format")) else None


def _is_ordinary_jpeg(name: str) -> bool:
    """The library takes a string too, as a path, a URL or base64, and has its own ways with alpha and depth."""
    try:
        if not name.lower().endswith((".jpg", ".jpeg")) or not Path(name).is_file():
            return False
        with open_picture(name, Reading()) as picture:
            return picture.streams
    except (OSError, ValueError):
        return False


def _settings_of(processor: Any) -> dict[str, Any]:
    return {name: getattr(processor, name, None) for name in processor.valid_kwargs.__annotations__}


def _preset_for(kind: type, settings: dict[str, Any]) -> Preset | str:
    """The preset, or why there is none."""
    frozen = {name: _frozen(value) for name, value in settings.items() if name not in _OF_THE_CALL}
    for name, value in frozen.items():
        if not all(isinstance(item, _PLAIN) for item in (value if isinstance(value, tuple) else [value])):
            return f"{name} is not a plain setting"
    return _preset(kind, tuple(frozen.items()))


def _frozen(value: Any) -> Any:
    if isinstance(value, SizeDict):
        return frozenset(dict(value).items())
    return tuple(value) if isinstance(value, list) else value


@functools.lru_cache(maxsize=64)
def _preset(kind: type, frozen: tuple[tuple[str, Any], ...]) -> Preset | str:
    settings = {name: dict(value) if isinstance(value, frozenset) else value for name, value in frozen}
    backend, name = (PilBackend, "pil") if issubclass(kind, PilBackend) else (TorchvisionBackend, "torchvision")
    try:
        preset = from_config({**settings, "image_processor_type": kind.__name__}, backend=name)
    except (ValueError, TypeError) as error:
        return str(error).partition(";")[0]
    recipe = preset._recipe
    if recipe.channels == 1:
        return "it has a mean for grey"
    if recipe.reshaping.resized and not resizes_alike(backend, recipe.reshaping.filter, True):
        return f"pixprep does not give its pixels for {recipe.reshaping.filter} here"
    values = recipe.values
    ends = np.array([[0], [255 / (values.max_value or 1)]])
    if abs((ends - (values.mean or 0)) / (values.std or 1)).max() > _LARGEST_VALUE:
        return "its values are not scaled down"
    return preset


@functools.cache
def _why_not(kind: type) -> str | None:
    """Why no call of this class is taken over. One trial tells whether the installed release still does as we do."""
    if family_of(kind) not in FAMILIES and not _tiles(kind):
        return "no preset has this processor's steps"
    processor, rng = kind(), np.random.default_rng(0)
    if not _tiles(kind) and isinstance(preset := _preset_for(kind, _settings_of(processor)), str):
        return preset
    images = [rng.integers(0, 256, (45, 62, 3), np.uint8)]
    theirs = processor(images, return_tensors="np")
    own_logic = processor._preprocess_image_like_inputs
    processor._preprocess_image_like_inputs = functools.partial(_batch, kind, own_logic)
    ours = processor(images, return_tensors="np")
    alike = (
        ours is not None
        and ours.keys() == theirs.keys()
        and all(
            value.shape == theirs[key].shape and abs(value - theirs[key]).max() <= 1e-5 for key, value in ours.items()
        )
    )
    return None if alike else "this release of the processor gives other values than pixprep"
