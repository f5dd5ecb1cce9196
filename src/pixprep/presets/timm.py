"""From timm's `pretrained_cfg` to the recipe of its transform for evaluation."""

from typing import Any

from pixprep._inputs.arguments import one_of, plain, type_name
from pixprep._inputs.sizes import Sides
from pixprep._plans.presets import Crop, Recipe, ResizeAndCrop
from pixprep._plans.scaling import Values
from pixprep.presets import sizes
from pixprep.presets.settings import (
    IMAGENET,
    Settings,
    before_crop,
    filter_in,
    flag,
    positive,
    refuse_unknown,
    side,
    stats,
)

_DEFAULTS = {
    "input_size": (3, 224, 224),
    "interpolation": "bicubic",
    "crop_pct": 0.875,
    "crop_mode": "center",
    "mean": IMAGENET[0],
    "std": IMAGENET[1],
}
_CHOICES = ("img_size", "use_test_size", "test_input_size", "test_crop_pct")
_OF_THE_MODEL = """
    architecture tag url file state_dict hf_hub_id hf_hub_filename source custom_load min_input_size fixed_input_size
    num_classes num_features labels label_offset label_names label_descriptions pool_size test_pool_size first_conv
    classifier global_pool license description origin_url paper_name paper_ids notes
""".split()  # noqa: SIM905


def is_timm(config: Settings) -> bool:
    unnamed = not (config.get("image_processor_type") or config.get("feature_extractor_type"))
    return unnamed and any(key in config for key in ("pretrained_cfg", "architecture", "input_size"))


def recipe_of(config: Settings, overrides: Settings) -> tuple[str, Recipe]:
    """Of a config.json, or of its `pretrained_cfg` alone. And the model's name."""
    settings = _settings_of(config, overrides)
    channels, sides = _input_size(settings["input_size"])
    if "img_size" in settings and overrides.get("input_size") is None:
        sides = _pair(settings["img_size"], "img_size")
    mean, std = stats(settings["mean"], "mean"), stats(settings["std"], "std")
    mode = one_of(settings["crop_mode"], "crop_mode", ("center", "squash", "border"))
    share = positive(settings["crop_pct"], "crop_pct")
    frame = before_crop(sides[0], share), before_crop(sides[1], share)
    rule: Any = sizes.Fixed(frame) if mode == "squash" else sizes.KeepRatio(frame, covers=mode == "center")
    if mode == "center" and frame[0] == frame[1]:
        rule = sizes.ShortestEdge(frame[0])
    fill = tuple(round(255 * level, 0) for level in mean) if mode == "border" else (0.0,)
    reshaping = ResizeAndCrop(rule, filter_in(settings, "interpolation"), (Crop(sides, rounds=True),), fill)
    name = f"timm {config['architecture']}" if config.get("architecture") else "timm"
    return name, Recipe(reshaping, Values(None, mean, std, 255.0, False, "float32", False), channels)


def _settings_of(config: Settings, overrides: Settings) -> Settings:
    """Outside its `pretrained_cfg`, a config.json describes the model. Only `model_args` bears on the input."""
    given, arguments = config.get("pretrained_cfg", config), config.get("model_args") or {}
    for name, value in ("pretrained_cfg", given), ("model_args", arguments):
        if not isinstance(value, dict):
            raise TypeError(f"{name} must be a dict, got {type_name(value)}")
    refuse_unknown({**given, **overrides}, [*_DEFAULTS, *_CHOICES, *_OF_THE_MODEL], "timm")
    settings = {**_DEFAULTS, **_stated(given)}
    flexible = (
        arguments.get("dynamic_img_size") or arguments.get("use_naflex") or arguments.get("strict_img_size") is False
    )
    if arguments.get("img_size") is not None and settings.get("fixed_input_size") and not flexible:
        settings["input_size"] = (_input_size(settings["input_size"])[0], *_pair(arguments["img_size"], "img_size"))
    if flag({**settings, **overrides}, "use_test_size"):
        tested = {**settings, **_stated(overrides)}
        settings |= {name: tested[f"test_{name}"] for name in ("input_size", "crop_pct") if f"test_{name}" in tested}
    if arguments.get("in_chans") is not None:
        settings["input_size"] = (arguments["in_chans"], *_input_size(settings["input_size"])[1])
    return settings | _stated(overrides)


def _stated(settings: Settings) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if value is not None}


def _input_size(value: Any) -> tuple[int, Sides]:
    size = plain(value, "input_size")
    if not isinstance(size, list) or len(size) != 3 or size[0] not in (1, 3):
        raise ValueError(f"input_size must be (channels, height, width), with 1 or 3 channels; got {value!r}")
    return int(size[0]), _pair(size[1:], "input_size")


def _pair(value: Any, name: str) -> Sides:
    height, width = value if isinstance(value, (list, tuple)) and len(value) == 2 else (value, value)
    return side(height, name), side(width, name)
