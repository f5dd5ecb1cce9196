"""From the settings of one of transformers' image processors to a recipe."""

import re

from pixprep._inputs.arguments import one_of
from pixprep._plans.filters import TORCH_FILTERS
from pixprep._plans.presets import Crop, Recipe, ResizeAndCrop
from pixprep._plans.scaling import Values
from pixprep.presets.departures import Family, sides_in, size_in
from pixprep.presets.families import FAMILIES, MODEL_TYPES
from pixprep.presets.settings import Settings, filter_in, flag, positive, refuse_unknown, stats

_STEPS = ("do_convert_rgb", "do_center_crop", "crop_size", "do_pad", "pad_size", "data_format", "backend")
_NAMES = ("image_processor_type", "feature_extractor_type", "auto_map")
_NOT_OF_PIXELS = (
    "processor_class",
    "_processor_class",
    "_valid_processor_keys",
    "transformers_version",
    "disable_grouping",
    "image_seq_length",
)
# All that was saved before processors wrote down their names. ViT's was then the only one with no further setting.
_EARLIEST = {"do_resize", "size", "do_normalize", "image_mean", "image_std"}


def recipe_of(config: Settings, overrides: Settings, model_type: object) -> tuple[str, Recipe]:
    """And the processor's name."""
    family = _family_of(config, overrides, model_type)
    name, settings = f"{family.name}ImageProcessor", dict(family.defaults)
    known = [*settings, *family.also, *family.unfollowed, *_STEPS, *_NAMES, *_NOT_OF_PIXELS]
    refuse_unknown({**config, **overrides}, known, name)
    for given in config, overrides:
        settings.update(family.respelled(given, settings))
    for step in family.lacks:
        if flag(settings, step):
            raise ValueError(f"{step} is set, but {name} has no such step; pass {step}=False")
    for step in family.unfollowed:
        if flag(settings, step):
            raise ValueError(f"{step} is set, and pixprep cannot follow that step of {name}; use pixprep.accelerate")
    if settings.get("data_format") is not None:
        one_of(settings["data_format"], "data_format", ["channels_first"])
    on_white, packing = flag(settings, "do_convert_rgb"), family.packing(settings)
    keys = tuple(key for key in family.keys if packing or key != "pixel_mask")
    return name, Recipe(_reshaping(family, settings), _values(settings), _channels(settings), on_white, packing, keys)


def _family_of(config: Settings, overrides: Settings, model_type: object) -> Family:
    classes = {**config, **overrides}.get("auto_map")
    for kind in "AutoImageProcessor", "AutoFeatureExtractor":
        if isinstance(classes, dict) and kind in classes:
            raise ValueError(f"auto_map names the model's own code, {classes[kind]!r}, which pixprep cannot follow")
    named = next((given[key] for given in (overrides, config) for key in _NAMES[:2] if given.get(key)), None)
    known = f"{', '.join(FAMILIES)}, each followed by ImageProcessor"
    if named is not None:
        stem = re.sub(r"(ImageProcessor|FeatureExtractor)(Fast|Pil)?$", "", str(named))
        if stem not in FAMILIES:
            raise ValueError(
                f"from_config does not know the processor {named!r}; pixprep.accelerate takes any. It knows {known}"
            )
        return FAMILIES[stem]
    if str(model_type) in MODEL_TYPES:
        return FAMILIES[MODEL_TYPES[str(model_type)]]
    if model_type is None and set(config) - {"resample"} == _EARLIEST and type(config["size"]) is int:
        return FAMILIES["ViT"]
    model = "" if model_type is None else f", and pixprep does not know that of the model_type {model_type!r}"
    raise ValueError(f"the config names no processor{model}; pass image_processor_type= with one of {known}")


def _reshaping(family: Family, settings: Settings) -> ResizeAndCrop:
    rule, filter_, crops = None, "nearest", []
    backends = ("pil", "torchvision") if family.has_pil else ("torchvision",)
    on_pil = one_of(settings.get("backend") or backends[0], "backend", backends) == "pil"
    if flag(settings, "do_resize"):
        rule, crop = family.resize(size_in(settings, "size", flag(settings, "default_to_square")), settings)
        filter_, crops = filter_in(settings, "resample"), [crop] if crop else []
        if not on_pil:
            one_of(filter_, "with the torchvision back end, resample", TORCH_FILTERS)
    if flag(settings, "do_center_crop"):
        crops.append(sides_in(settings, "crop_size"))
    cuts = tuple(Crop(sides, rounds=False, pads_after=not on_pil) for sides in crops)
    return ResizeAndCrop(rule, filter_, cuts, resampler="pillow" if on_pil else family.on_torchvision)


def _values(settings: Settings) -> Values:
    white = 1 / positive(settings["rescale_factor"], "rescale_factor") if flag(settings, "do_rescale") else 1.0
    if not flag(settings, "do_normalize"):
        return Values("unit", None, None, white, False, "float32", False)
    mean, std = (stats(settings[name], name) for name in ("image_mean", "image_std"))
    return Values(None, mean, std, white, False, "float32", False)


def _channels(settings: Settings) -> int | None:
    """A lone number serves any channels, but a list has one for each."""
    lists = [settings[name] for name in ("image_mean", "image_std") if hasattr(settings[name], "__len__")]
    if flag(settings, "do_convert_rgb"):
        return 3
    return max(map(len, lists), default=None) if flag(settings, "do_normalize") else None
