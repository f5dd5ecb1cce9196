"""transformers' image processors as rows: the defaults of each, and where it departs from the shared steps."""

from dataclasses import replace
from typing import Any

from pixprep.presets import departures as own
from pixprep.presets.departures import Family
from pixprep.presets.settings import IMAGENET, Settings


def _defaults(size: Any, resample: str, stats: tuple[Any, Any], square: bool = True, **more: Any) -> Settings:
    steps = {"do_resize": True, "do_rescale": True, "rescale_factor": 1 / 255, "do_normalize": True}
    values = {"resample": resample, "image_mean": stats[0], "image_std": stats[1]}
    return {**steps, **values, "size": size, "default_to_square": square, **more}


def _like(family: Family, name: str, has_pil: bool = True, **defaults: Any) -> Family:
    return replace(family, name=name, has_pil=has_pil, defaults={**family.defaults, **defaults})


def _edges(shortest: int, longest: int) -> dict[str, int]:
    return {"shortest_edge": shortest, "longest_edge": longest}


_HALVES, _ONES, _NO_STATS = ((0.5,) * 3,) * 2, ((1.0,) * 3,) * 2, (None, None)
_OPENAI = (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)
_RGB: dict[str, Any] = {"do_convert_rgb": True}
_CROP: dict[str, Any] = {"do_center_crop": True, "crop_size": 224}
_CLIP = _defaults({"shortest_edge": 224}, "bicubic", _OPENAI, False, **_CROP, **_RGB)
_BLIP = _defaults([384, 384], "bicubic", _OPENAI, **_RGB)
_MOBILENET = _defaults({"shortest_edge": 256}, "bilinear", _HALVES, False, **_CROP)
_CROP_AND_PAD = "do_center_crop", "do_pad"
_OF_LABELS = "do_reduce_labels", "reduce_labels"
_OF_ANNOTATIONS = "format", "do_convert_annotations", "return_segmentation_masks"
_OF_MASKS = "mask_size", "mask_pad_size"
_OF_TILES = "min_patches", "max_patches"

_DETR = Family(
    "Detr",
    _defaults(_edges(800, 1333), "bilinear", IMAGENET, False, do_pad=True),
    also=("max_size", "pad_and_return_pixel_mask", *_OF_ANNOTATIONS),
    lacks=("do_center_crop",),
    respelled=own.detr_spelling,
    keys=("pixel_mask",),
)
_QWEN = Family(
    "Qwen2VL",
    _defaults(
        _edges(3136, 1003520), "bicubic", _OPENAI, False, **_RGB, patch_size=14, merge_size=2, temporal_patch_size=2
    ),
    also=("min_pixels", "max_pixels"),
    lacks=_CROP_AND_PAD,
    resize=own.qwen_resize,
    respelled=own.qwen_spelling,
    packing=own.patch_rows,
    keys=("image_grid_thw",),
)
_SAM2 = Family(
    "Sam2",
    _defaults([1024, 1024], "bilinear", IMAGENET, **_RGB),
    also=_OF_MASKS,
    keys=("original_sizes",),
    has_pil=False,
)
_TIPS = Family("Tipsv2", _defaults([448, 448], "bilinear", _NO_STATS, do_normalize=False, **_RGB), has_pil=False)

_FAMILIES = [
    Family("Beit", _defaults([224, 224], "bicubic", _HALVES, crop_size=224), also=_OF_LABELS, lacks=("do_pad",)),
    Family("Bit", _CLIP),
    Family("Blip", _BLIP),
    Family(
        "Chameleon",
        _defaults(
            {"shortest_edge": 512}, "lanczos", _ONES, False, rescale_factor=0.0078, **_RGB, **_CROP | {"crop_size": 512}
        ),
    ),
    Family("ChineseCLIP", _CLIP),
    Family("CLIP", _CLIP, also=("use_square_size",), respelled=own.clip_spelling),
    _like(_QWEN, "CohereCompass"),
    _like(_DETR, "ConditionalDetr"),
    Family(
        "ConvNext",
        _defaults({"shortest_edge": 384}, "bicubic", _HALVES, False, crop_pct=0.875),
        lacks=("do_pad",),
        resize=own.convnext_resize,
    ),
    _like(_DETR, "DeformableDetr"),
    Family("DeiT", _defaults([256, 256], "bicubic", _HALVES, **_CROP)),
    _DETR,
    Family(
        "DINOv3ViT",
        _defaults([224, 224], "bilinear", IMAGENET),
        lacks=("do_pad",),
        has_pil=False,
        on_torchvision="torch-float32",
    ),
    Family(
        "DPT",
        _defaults([384, 384], "bicubic", _HALVES, ensure_multiple_of=1, keep_aspect_ratio=False),
        also=(*_OF_LABELS, "size_divisor"),
        unfollowed=_CROP_AND_PAD,
        resize=own.dpt_resize,
    ),
    Family(
        "Gemma3",
        _defaults([224, 224], "bilinear", _HALVES, **_RGB),
        also=tuple(f"pan_and_scan_{name}" for name in ("min_crop_size", "max_num_crops", "min_ratio_to_activate")),
        lacks=_CROP_AND_PAD,
        unfollowed=("do_pan_and_scan",),
        keys=("num_crops",),
    ),
    Family(
        "GotOcr2", _BLIP, also=_OF_TILES, lacks=_CROP_AND_PAD, unfollowed=("crop_to_patches",), keys=("num_patches",)
    ),
    _like(_DETR, "GroundingDino"),
    Family("Llava", _CLIP, unfollowed=("do_pad",)),
    _like(_QWEN, "MiniMaxM3VL", False, size=_edges(3136, 451584)),
    Family("MobileNetV1", _MOBILENET),
    Family("MobileNetV2", _MOBILENET, also=_OF_LABELS, lacks=("do_pad",)),
    Family(
        "Ovis2",
        _BLIP,
        also=(*_OF_TILES, "use_covering_area_grid"),
        lacks=("do_pad",),
        unfollowed=("crop_to_patches",),
        keys=("grids",),
    ),
    Family(
        "OwlViT",
        _defaults([768, 768], "bicubic", _OPENAI, crop_size=768, **_RGB),
        also=("rescale",),
        respelled=own.owl_spelling,
    ),
    Family(
        "PI0",
        _defaults({"max_height": 224, "max_width": 224}, "bicubic", _HALVES, False, do_pad=True, pad_size=224, **_RGB),
        has_pil=False,
    ),
    Family("PPChart2Table", _defaults([1024, 1024], "bicubic", _OPENAI)),
    Family("Pvt", _defaults([224, 224], "bicubic", IMAGENET)),
    _QWEN,
    Family(
        "RTDetr",
        _defaults([640, 640], "bilinear", IMAGENET, False, do_normalize=False),
        also=_OF_ANNOTATIONS,
        lacks=("do_center_crop",),
        keys=("pixel_mask",),
    ),
    Family(
        "Sam",
        _defaults({"longest_edge": 1024}, "bilinear", IMAGENET, do_pad=True, pad_size=1024, **_RGB),
        also=_OF_MASKS,
        resize=own.sam_resize,
        keys=("original_sizes", "reshaped_input_sizes"),
    ),
    _SAM2,
    _like(_SAM2, "Sam3", False, size=[1008, 1008], image_mean=_HALVES[0], image_std=_HALVES[1]),
    Family(
        "Sapiens2",
        _defaults([1024, 768], "bilinear", IMAGENET, crop_size=224),
        also=(*_OF_LABELS, "keypoint_heatmap_downscale_factor", "keypoint_heatmap_sigma"),
        unfollowed=("do_pad",),
        has_pil=False,
    ),
    Family("Segformer", _defaults([512, 512], "bilinear", IMAGENET), also=_OF_LABELS, lacks=_CROP_AND_PAD),
    Family("Siglip", _defaults([224, 224], "bicubic", _HALVES, False, **_RGB)),
    Family(
        "SuperPoint",
        _defaults([480, 640], "bilinear", _NO_STATS, False, do_normalize=False),
        lacks=(*_CROP_AND_PAD, "do_normalize"),
        unfollowed=("do_grayscale",),
    ),
    _TIPS,
    _like(_TIPS, "Tipsv2Dpt", False),
    Family("ViT", _defaults([224, 224], "bilinear", _HALVES)),
    replace(_like(_QWEN, "Ernie4_5_VLMoe", size=_edges(3136, 4842768), temporal_patch_size=1), also=()),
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
