"""From a config and the caller's overrides to a `Preset`."""

from dataclasses import replace
from typing import Any

import numpy as np

from pixprep import _dispatch
from pixprep._inputs.arguments import dtype_among, one_of
from pixprep._plans.scaling import TENSOR_DTYPES, Values, scaling_for
from pixprep.presets import huggingface, timm
from pixprep.presets.configs import Config
from pixprep.presets.preset import Preset
from pixprep.presets.settings import flag

# What every family takes. transformers may save the last three.
_OPTIONS = {"orient": True, "dtype": "float32", "device": None, "return_tensors": None, "input_data_format": None}
_LAYOUTS = {"channels_first": "chw", "channels_last": "hwc"}
_LEVELS = Values("unit", None, None, None, False, "uint8", False)


def preset_of(config: Config, overrides: dict[str, Any]) -> Preset:
    is_timm = timm.is_timm(config.settings)
    settings = config.settings
    saved = {} if is_timm else settings  # where a timm config has a dtype, it is the weights'
    options = {name: overrides.get(name, saved.get(name, default)) for name, default in _OPTIONS.items()}
    settings, overrides = ({key: given[key] for key in given if key not in _OPTIONS} for given in (settings, overrides))
    if is_timm:
        name, recipe = timm.recipe_of(settings, overrides)
    else:
        name, recipe = huggingface.recipe_of(settings, overrides, config.model_type())
    values = replace(recipe.values, dtype=options["dtype"])
    dtype = "bfloat16" if values.bfloat16 else dtype_among(values.dtype, TENSOR_DTYPES).name
    values = _LEVELS if dtype == "uint8" else replace(values, dtype=dtype)
    scaling_for(recipe.channels or 1, np.dtype(np.uint8), values)  # which checks the mean and std
    layout, device = options["input_data_format"], options["device"]
    if layout is not None:
        layout = _LAYOUTS[one_of(layout, "input_data_format", _LAYOUTS)]
    if (
        options["return_tensors"] is not None
        and one_of(options["return_tensors"], "return_tensors", ("np", "pt")) == "pt"
    ):
        device = "cpu" if device is None else device
    return Preset(
        name, replace(recipe, values=values, orient=flag(options, "orient")), layout, _dispatch.chosen_device(device)
    )
