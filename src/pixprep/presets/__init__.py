"""A pretrained model's own preprocessing, read from its config.

configs      finds and reads the file
huggingface  transformers' shared steps, over a small description of each processor in `families`
departures   what such a description can say
timm         timm's three crop modes
sizes        each processor's rounding of a resized image's sides
preset       the callable, which sends a `Recipe` to the back ends
"""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any, Protocol

from pixprep.presets.preset import Preset as Preset


class Processor(Protocol):
    """One of transformers' image processors, or a processor that holds one."""

    def to_dict(self) -> dict[str, Any]: ...


def from_config(config: Mapping[str, Any] | str | os.PathLike[str] | Processor, **overrides: Any) -> Preset:
    """The preprocessing of a Hugging Face or timm model, with the values that the library gives.

    >>> import numpy as np
    >>> prepare = from_config({"image_processor_type": "CLIPImageProcessor", "size": 336, "crop_size": 336})
    >>> prepare(np.zeros((375, 500, 3), np.uint8)).shape
    (3, 336, 336)
    >>> prepare.batch([np.zeros((375, 500, 3), np.uint8)] * 2)["pixel_values"].shape
    (2, 3, 336, 336)

    It takes files, PIL images, and uint8 arrays and tensors. It can be pickled, and its repr lists its steps.
    Neither library is needed. A processor or a setting that pixprep does not know is an error.

    Args:
        config: A model's folder, its preprocessor_config.json, a timm config.json, or a dict of either, such as
            `model.pretrained_cfg`; a name on the Hugging Face Hub, where huggingface_hub is installed; or a processor.
        **overrides: Settings of the config, under its own names, and these:
            backend: Which of transformers' two processors to match, "pil" or "torchvision". Left out, it is that of
                a processor that is given; otherwise "pil", where the model has one.
            device: Give torch tensors on this device. `return_tensors="pt"` stands for "cpu".
            dtype: Of the pixel values: "float32", "float16", "float64", "bfloat16" for torch, or "uint8" for
                the levels before they are rescaled and normalised.
            orient: True turns a file upright by its EXIF orientation, as `transformers.image_utils.load_image` does.
                False reads it as `PIL.Image.open` does. A PIL image is never turned.
            input_data_format: "channels_first" or "channels_last", for arrays with 4 rows or columns or fewer.
    """
    from pixprep.presets.building import preset_of
    from pixprep.presets.configs import config_from

    found = config_from(config)
    try:
        return preset_of(found, overrides)
    except (ValueError, TypeError) as error:
        if found.file is None:
            raise
        raise type(error)(f"{str(found.file)!r}: {error}") from None
