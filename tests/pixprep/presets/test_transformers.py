"""The same keys and shapes as transformers' processors, and values within 1e-5."""

import json
import sys

import numpy as np
import pytest
from PIL import Image

from pixprep import from_config
from pixprep.presets import sizes
from pixprep.presets.departures import qwen_resize
from pixprep.presets.families import FAMILIES, MODEL_TYPES
from tests.pixprep.presets.support import assert_alike, downloaded, noise
from tests.pixprep.support import optional


@pytest.fixture(scope="module")
def transformers():
    return optional("transformers")


def processor_of(transformers, family, backend=None, **settings):
    suffix = "Pil" if FAMILIES[family].has_pil and backend != "torchvision" else ""
    return getattr(transformers, f"{family}ImageProcessor{suffix}")(**json.loads(json.dumps(settings)))


def compare(prepare, processor, images):
    assert_alike(prepare.batch(images), processor(images, return_tensors="np"), 1e-5)


def compare_each(prepare, processor, images):
    for image in images:
        compare(prepare, processor, [image])


# One of each way to size and to pack. The others are rows of the same steps, and are given fewer pictures.
MAIN = ["ViT", "DeiT", "ConvNext", "CLIP", "Detr", "Sam", "Qwen2VL", "DINOv3ViT", "DPT"]


@pytest.mark.parametrize("family", FAMILIES)
def test_the_defaults(transformers, pictures, family):
    prepare = from_config({"image_processor_type": f"{family}ImageProcessor"})
    chosen = pictures[6::4] if family not in MAIN else pictures[::2] if family in ("Detr", "Sam") else pictures
    compare_each(prepare, processor_of(transformers, family), chosen)


@pytest.mark.parametrize("family", FAMILIES)
def test_what_a_processor_saves(transformers, tmp_path, family):
    assert hasattr(transformers, f"{family}ImageProcessorPil") == FAMILIES[family].has_pil
    steps = repr(from_config({"image_processor_type": f"{family}ImageProcessor"}))
    for backend in "pil", "torchvision":
        processor = processor_of(transformers, family, backend)
        processor.save_pretrained(tmp_path)
        assert repr(from_config(tmp_path)) == repr(from_config(processor.to_dict())) == steps


@pytest.mark.parametrize("family", FAMILIES)
def test_each_switch_is_followed_or_refused(transformers, family):
    """With either back end, which is that of the processor that is given."""
    images, defaults = [Image.fromarray(noise(32, 64, 3))], FAMILIES[family].defaults
    size = (
        {"size": dict.fromkeys(defaults["size"], 28 * 28 * 4 if "patch_size" in defaults else 30)}
        if isinstance(defaults["size"], dict)
        else {"size": [30, 36]}
    )
    small = size | {"crop_size": 35, "pad_size": 64, "image_mean": 0.3, "image_std": 0.4}
    for backend in "pil", "torchvision":
        processor = processor_of(transformers, family, backend, **small)
        kinds = processor.valid_kwargs.__annotations__
        for switch in [None, *(name for name in kinds if "bool" in str(kinds[name]) and name != "do_rescale")]:
            changed = processor_of(
                transformers, family, backend, **small, **{switch: not getattr(processor, switch)} if switch else {}
            )
            try:
                ours = from_config(changed).batch(images)
            except ValueError as error:
                assert switch and switch in str(error)
            else:
                assert_alike(ours, changed(images, return_tensors="np"), 1e-5)


@pytest.mark.parametrize(
    "model", ["google/vit-base-patch16-224", "microsoft/resnet-50", "facebook/dinov2-small", "facebook/detr-resnet-50"]
)
def test_published_configs(transformers, pictures, photo_files, model):
    folder = downloaded(model, "preprocessor_config.json", "config.json")
    prepare, processor = from_config(folder), transformers.AutoImageProcessor.from_pretrained(folder, backend="pil")
    assert type(processor).__name__.endswith("Pil")
    compare(prepare, processor, pictures[1:7:2] if "detr" in model else pictures)
    compare(prepare, processor, list(map(str, photo_files[:2])))
    assert repr(from_config(model)) == repr(from_config(processor)) == repr(prepare)
    assert repr(from_config(json.loads((folder / "preprocessor_config.json").read_text()))) == repr(prepare)


SETTINGS = [
    *(("ViT", {"size": [37, 50], "resample": number}) for number in range(6)),
    ("ViT", {"size": 48, "image_mean": 0.4, "image_std": 0.2}),
    ("ViT", {"size": 48, "default_to_square": False}),
    ("ViT", {"size": {"max_height": 60, "max_width": 90}, "do_pad": True, "pad_size": {"height": 64, "width": 96}}),
    ("ViT", {"size": {"shortest_edge": 40, "longest_edge": 90}}),
    ("ViT", {"size": 48, "rescale_factor": 1 / 127.5, "do_normalize": False}),
    ("ViT", {"size": 48, "do_rescale": False, "image_mean": [124, 116, 104], "image_std": [58, 57, 57]}),
    ("ViT", {"size": 48, "do_normalize": None}),
    ("ViT", {"do_resize": False}),
    ("DeiT", {"size": 49, "crop_size": 40}),
    ("DeiT", {"size": [30, 61], "crop_size": [41, 40]}),  # padded one way, cropped the other
    ("DeiT", {"do_resize": False, "crop_size": 100}),
    ("ConvNext", {"size": 50, "crop_pct": 0.9}),
    ("ConvNext", {"size": 50, "crop_pct": 1.15}),
    ("ConvNext", {"size": 51, "do_center_crop": True, "crop_size": [40, 60]}),
    ("ConvNext", {"size": 383}),
    ("CLIP", {"size": 45, "crop_size": 44}),
    ("CLIP", {"size": {"shortest_edge": 224}, "use_square_size": True}),
    ("Siglip", {"size": 30}),
    ("DPT", {"size": 70, "keep_aspect_ratio": True, "ensure_multiple_of": 2, "size_divisor": 32}),
    ("OwlViT", {"size": 30, "rescale": True}),
    ("DINOv3ViT", {"size": [300, 50], "resample": 3}),
    ("ViT", {"size": {"shortest_edge": 31}, "do_center_crop": True, "crop_size": 40, "backend": "torchvision"}),
    ("Bit", {"size": {"shortest_edge": 45}, "do_center_crop": False}),
    ("Detr", {"size": 80, "max_size": 133, "format": "coco_panoptic"}),
    ("Detr", {"size": 80}),
    ("Detr", {"size": {"shortest_edge": 50, "longest_edge": 80}, "max_size": 1333}),
    ("Detr", {"size": {"max_height": 64, "max_width": 80}, "pad_size": {"height": 64, "width": 80}}),
    ("Detr", {"size": [30, 40], "pad_and_return_pixel_mask": False}),
    ("Segformer", {"size": 64, "reduce_labels": True}),
    ("Sam", {"size": {"longest_edge": 100}, "pad_size": {"height": 100, "width": 104}}),
    ("Sam", {"size": {"longest_edge": 100}, "do_pad": False, "do_center_crop": True, "crop_size": 51}),
    ("Qwen2VL", {"min_pixels": 5000, "max_pixels": 20000}),
    ("Qwen2VL", {"size": {"min_pixels": 1, "max_pixels": 2}, "min_pixels": 3136, "max_pixels": 9000}),
    ("Qwen2VL", {"size": {"shortest_edge": 999, "longest_edge": 9999}, "patch_size": 5, "merge_size": 3}),
    ("Qwen2VL", {"max_pixels": 9999, "patch_size": 16, "merge_size": 1, "temporal_patch_size": 1}),
]


@pytest.mark.parametrize(("family", "settings"), SETTINGS, ids=str)
def test_settings_and_old_spellings(transformers, pictures, family, settings):
    prepare = from_config({"feature_extractor_type": f"{family}FeatureExtractor", **settings})
    compare_each(prepare, processor_of(transformers, family, **settings), pictures)


@pytest.mark.parametrize(
    ("family", "settings"),
    [
        ("ViT", {"size": {"shortest_edge": 20}, "do_pad": True}),
        ("Detr", {"size": 80, "max_size": 133}),
        ("Sam", {"size": {"longest_edge": 100}, "pad_size": 100}),
        ("Qwen2VL", {"max_pixels": 20000}),
    ],
)
def test_a_batch_of_mixed_sizes(transformers, pictures, family, settings):
    prepare = from_config({"image_processor_type": f"{family}ImageProcessor"}, **settings)
    compare(prepare, processor_of(transformers, family, **settings), pictures)


def test_every_mode_of_image_where_the_processor_converts(transformers):
    rgba = Image.fromarray(noise(30, 41, 4))
    keyed = rgba.convert("RGB").quantize(4)
    keyed.info["transparency"] = 2
    images = [rgba.convert(mode) for mode in ("RGBA", "LA", "L", "1", "P", "PA", "CMYK")]
    images += [rgba.convert("RGB").convert("YCbCr"), keyed, noise(30, 41, 4), noise(1, 30, 41), noise(3, 30, 41)]
    compare(from_config({"image_processor_type": "CLIPImageProcessor"}), processor_of(transformers, "CLIP"), images)


@pytest.mark.parametrize("mean", [0.4, [0.4]])
def test_a_grey_model(transformers, mean):
    settings = {"size": 20, "image_mean": mean, "image_std": mean}
    prepare = from_config({"image_processor_type": "ViTImageProcessor", **settings})
    compare(prepare, processor_of(transformers, "ViT", **settings), [Image.fromarray(noise(30, 41))])


def test_the_rounding_of_sizes_over_many_shapes(transformers):
    shared, utils = optional("transformers.image_transforms"), optional("transformers.image_utils")
    sam = processor_of(transformers, "Sam")
    qwens = [
        sys.modules[type(processor_of(transformers, name)).__module__]
        for name, family in FAMILIES.items()
        if family.resize is qwen_resize
    ]
    rng = np.random.default_rng(0)
    shapes = [*rng.integers(30, 3000, (20000, 2)).tolist(), *([800, width] for width in range(1300, 1400))]
    for sides in map(tuple, shapes):
        assert sizes.BothEdges(800, 1333)(sides) == shared.get_size_with_aspect_ratio(sides, 800, 1333)
        assert sizes.Within((640, 600))(sides) == utils.get_image_size_for_max_height_width(sides, 640, 600)
        assert sizes.LongestEdge(1024)(sides) == sam._get_preprocess_shape(sides, 1024)
        assert {each.smart_resize(*sides, 28, 200704, 1003520) for each in qwens} == {
            sizes.PixelCount(200704, 1003520, 28)(sides)
        }


def test_the_model_types_are_transformers_own(transformers):
    classes = optional("transformers.models.auto.image_processing_auto").IMAGE_PROCESSOR_MAPPING_NAMES
    assert {name: classes[name]["pil"] for name in MODEL_TYPES} == {
        name: f"{family}ImageProcessorPil" for name, family in MODEL_TYPES.items()
    }
