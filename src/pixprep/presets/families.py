"""transformers' image processors: the defaults of each, and where it departs from the shared steps."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from pixprep._inputs.sizes import Sides
from pixprep._plans.presets import Padding, Patches
from pixprep.presets import sizes
from pixprep.presets.settings import IMAGENET, Settings, before_crop, flag, positive, side


class Sizing(NamedTuple):
    rule: Callable[[Sides], Sides]
    crop: Sides | None = None


def size_in(settings: Settings, name: str, square: bool = True) -> dict[str, int]:
    """As a dict, from any spelling. A lone number is a square, or else the shortest edge."""
    size: Any = settings.get(name)
    if isinstance(size, (list, tuple)) and len(size) == 2:
        size = {"height": size[0], "width": size[1]}
    elif not hasattr(size, "items"):
        edge = side(size, name)
        size = {"height": edge, "width": edge} if square else {"shortest_edge": edge}
    return {key: side(value, f"{key} in {name}") for key, value in size.items() if value is not None}


def sides_in(settings: Settings, name: str) -> Sides:
    height, width = _only(size_in(settings, name), name, "height", "width")
    return height, width


def _only(size: dict[str, int], name: str, *keys: str) -> list[int]:
    if set(size) != set(keys):
        raise ValueError(f"{name} must have {' and '.join(keys)} for this processor, and no more; got {size}")
    return [size[key] for key in keys]


def _any_resize(size: dict[str, int], settings: Settings) -> Sizing:
    match size:
        case {"height": height, "width": width, **rest} if not rest:
            return Sizing(sizes.Fixed((height, width)))
        case {"shortest_edge": shortest, **rest} if not rest:
            return Sizing(sizes.ShortestEdge(shortest))
        case {"shortest_edge": shortest, "longest_edge": longest, **rest} if not rest:
            return Sizing(sizes.BothEdges(shortest, longest))
        case {"max_height": height, "max_width": width, **rest} if not rest:
            return Sizing(sizes.Within((height, width)))
    raise ValueError(
        f"size must have height and width, shortest_edge with or without longest_edge, or max_height and max_width; "
        f"got {size}"
    )


def _convnext_resize(size: dict[str, int], settings: Settings) -> Sizing:
    (edge,) = _only(size, "size", "shortest_edge")
    if edge >= 384:
        return Sizing(sizes.Fixed((edge, edge)))
    return Sizing(sizes.ShortestEdge(before_crop(edge, positive(settings["crop_pct"], "crop_pct"))), (edge, edge))


def _sam_resize(size: dict[str, int], settings: Settings) -> Sizing:
    return Sizing(sizes.LongestEdge(*_only(size, "size", "longest_edge")))


def _qwen_resize(size: dict[str, int], settings: Settings) -> Sizing:
    fewest, most = _only(size, "size", "shortest_edge", "longest_edge")
    patches = _patches(settings)
    return Sizing(sizes.PixelCount(fewest, most, patches.side * patches.merge))


def _padding(settings: Settings) -> Padding | None:
    if not flag(settings, "do_pad"):
        return None
    return Padding(None if settings.get("pad_size") is None else sides_in(settings, "pad_size"))


def _patches(settings: Settings) -> Patches:
    return Patches(*(side(settings[name], name) for name in ("patch_size", "merge_size", "temporal_patch_size")))


# Each of these takes a config or the overrides, and what was set before it, and gives it in today's spelling.


def _as_spelled(given: Settings, before: Settings) -> Settings:
    return given


def _clip_spelling(given: Settings, before: Settings) -> Settings:
    if not flag(given, "use_square_size"):
        return given
    size = size_in({**before, **given}, "size", False)
    return {**given, "size": [size["shortest_edge"]] * 2 if "shortest_edge" in size else size}


def _detr_spelling(given: Settings, before: Settings) -> Settings:
    size = given.get("size")
    if not isinstance(size, (dict, list, tuple)) and (size is not None or given.get("max_size") is not None):
        earlier = size_in(before, "size")
        shortest = earlier.get("shortest_edge") if size is None else size
        size = {"shortest_edge": shortest, "longest_edge": given.get("max_size", earlier.get("longest_edge"))}
    padding = {"do_pad": given["pad_and_return_pixel_mask"]} if "pad_and_return_pixel_mask" in given else {}
    return {**padding, **given, "size": before["size"] if size is None else size}


def _qwen_spelling(given: Settings, before: Settings) -> Settings:
    """Its two "edges" are counts of pixels."""
    size = size_in(before if given.get("size") is None else given, "size", False)
    for old, new in ("min_pixels", "shortest_edge"), ("max_pixels", "longest_edge"):
        inner = size.pop(old, None)
        if (count := inner if given.get(old) is None else given[old]) is not None:
            size[new] = side(count, old)
    return {**given, "size": size}


@dataclass(frozen=True)
class Family:
    name: str
    defaults: Settings
    also: tuple[str, ...] = ()  # more settings: old spellings, and those that bear on labels only
    lacks: tuple[str, ...] = ()  # shared steps that the processor has not got
    resize: Callable[[dict[str, int], Settings], Sizing] = _any_resize
    respelled: Callable[[Settings, Settings], Settings] = _as_spelled
    packing: Callable[[Settings], Padding | Patches | None] = _padding
    keys: tuple[str, ...] = ()


def _defaults(size: Any, resample: str, stats: tuple[Any, Any], square: bool, **more: Any) -> Settings:
    steps = {"do_resize": True, "do_rescale": True, "rescale_factor": 1 / 255, "do_normalize": True}
    values = {"resample": resample, "image_mean": stats[0], "image_std": stats[1]}
    return {**steps, **values, "size": size, "default_to_square": square, **more}


_HALVES = (0.5,) * 3, (0.5,) * 3
_OPENAI = (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)
_CLIP = _defaults({"shortest_edge": 224}, "bicubic", _OPENAI, False, do_center_crop=True, crop_size=224)

_FAMILIES = [
    Family("ViT", _defaults([224, 224], "bilinear", _HALVES, True)),
    Family("DeiT", _defaults([256, 256], "bicubic", _HALVES, True, do_center_crop=True, crop_size=224)),
    Family(
        "ConvNext",
        _defaults({"shortest_edge": 384}, "bicubic", _HALVES, False, crop_pct=0.875),
        lacks=("do_pad",),
        resize=_convnext_resize,
    ),
    Family("CLIP", {**_CLIP, "do_convert_rgb": True}, also=("use_square_size",), respelled=_clip_spelling),
    Family("Siglip", _defaults([224, 224], "bicubic", _HALVES, False, do_convert_rgb=True)),
    Family("Bit", {**_CLIP, "do_convert_rgb": True}),
    Family(
        "Detr",
        _defaults({"shortest_edge": 800, "longest_edge": 1333}, "bilinear", IMAGENET, False, do_pad=True),
        also=("max_size", "pad_and_return_pixel_mask", "format", "do_convert_annotations", "return_segmentation_masks"),
        lacks=("do_center_crop",),
        respelled=_detr_spelling,
        keys=("pixel_mask",),
    ),
    Family(
        "Segformer",
        _defaults([512, 512], "bilinear", IMAGENET, True),
        also=("do_reduce_labels", "reduce_labels"),
        lacks=("do_center_crop", "do_pad"),
    ),
    Family(
        "Sam",
        _defaults({"longest_edge": 1024}, "bilinear", IMAGENET, True, do_convert_rgb=True, do_pad=True, pad_size=1024),
        also=("mask_size", "mask_pad_size"),
        resize=_sam_resize,
        keys=("original_sizes", "reshaped_input_sizes"),
    ),
    Family(
        "Qwen2VL",
        {
            **_defaults({"shortest_edge": 3136, "longest_edge": 1003520}, "bicubic", _OPENAI, False),
            "do_convert_rgb": True,
            "patch_size": 14,
            "merge_size": 2,
            "temporal_patch_size": 2,
        },
        also=("min_pixels", "max_pixels"),
        lacks=("do_center_crop", "do_pad"),
        resize=_qwen_resize,
        respelled=_qwen_spelling,
        packing=_patches,
        keys=("image_grid_thw",),
    ),
]
FAMILIES = {family.name: family for family in _FAMILIES}

# For a config that does not name its processor: the family of each `model_type` in config.json.
MODEL_TYPES = {
    model_type: name
    for name, model_types in {
        "ViT": "vit vit_mae vit_msn swin swinv2 swiftformer dinat ijepa",
        "DeiT": "deit",
        "ConvNext": "convnext convnextv2 resnet regnet cvt",
        "CLIP": "clip altclip groupvit git",
        "Siglip": "siglip paligemma",
        "Bit": "bit dinov2 focalnet hiera",
        "Detr": "detr table-transformer",
        "Segformer": "segformer upernet",
        "Sam": "sam sam_hq",
        "Qwen2VL": "qwen2_vl qwen2_5_vl qwen3_vl",
    }.items()
    for model_type in model_types.split()
}
