"""Finding, reading and checking a config."""

import json
import sys

import pytest

from pixprep import from_config
from tests.pixprep.presets.support import CLIP, DETR, QWEN
from tests.pixprep.support import run_python

UNNAMED = {"size": 32, "image_mean": [0.5] * 3, "image_std": [0.5] * 3, "do_resize": True, "do_normalize": True}
TIMM = {"architecture": "resnet18", "num_classes": 9, "pretrained_cfg": {"input_size": [3, 64, 64], "crop_pct": 0.9}}


def folder_with(folder, **files):
    for name, settings in files.items():
        (folder / f"{name}.json").write_text(json.dumps(settings))
    return folder


def test_the_repr_lists_the_steps():
    assert repr(from_config(DETR)).splitlines() == [
        "DetrImageProcessor(",
        "    read a file upright, by its EXIF orientation",
        "    convert to RGB",
        "    resize to a shortest edge of 24, and a longest of at most 40, bilinear",
        "    divide by 255",
        "    normalise by mean (0.485, 0.456, 0.406) and std (0.229, 0.224, 0.225)",
        "    pad with zeros to the largest of the batch",
        "    give pixel_values as float32, pixel_mask",
        ")",
    ]


@pytest.mark.parametrize(
    ("files", "same_as"),
    [
        ({"preprocessor_config": CLIP, "config": {"model_type": "vit"}}, CLIP),
        ({"preprocessor_config": CLIP, "processor_config": {"processor_class": "CLIPProcessor"}}, CLIP),
        ({"preprocessor_config": CLIP, "processor_config": {"image_processor": DETR}}, DETR),
        (
            {"preprocessor_config": UNNAMED, "config": {"model_type": "resnet"}},
            UNNAMED | {"image_processor_type": "ConvNextImageProcessorFast"},
        ),
        ({"preprocessor_config": UNNAMED}, UNNAMED | {"feature_extractor_type": "ViTFeatureExtractor"}),
        ({"config": TIMM}, TIMM["pretrained_cfg"] | {"architecture": "resnet18"}),
        ({"config": TIMM | {"model_type": "timm_wrapper", "dtype": "bfloat16"}}, TIMM),
    ],
)
def test_a_folder(tmp_path, files, same_as):
    assert repr(from_config(folder_with(tmp_path, **files))) == repr(from_config(same_as))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_as_people_save_it(tmp_path, encoding):
    text = json.dumps(CLIP | {"size": 24.0, "resample": 3.0, "device": None}, indent="\t").replace("\n", "\r\n")
    (tmp_path / "my café.json").write_bytes(text.encode(encoding))
    assert repr(from_config(str(tmp_path / "my café.json"))) == repr(from_config(CLIP))


@pytest.mark.parametrize(
    ("config", "overrides", "step"),
    [
        (CLIP, {"size": 30}, "a shortest edge of 30,"),
        (CLIP, {"use_square_size": True}, "resize to 24x24"),
        (CLIP | {"do_flip": True}, {"do_flip": None}, "CLIPImageProcessor"),
        (CLIP, {"image_processor_type": "DeiTImageProcessor"}, "resize to 24x24"),
        (DETR, {"size": 30}, "edge of 30, and a longest of at most 40"),
        (DETR, {"max_size": 50}, "edge of 24, and a longest of at most 50"),
        (QWEN, {"max_pixels": 500}, "with 64 to 500 pixels"),
        (QWEN, {"size": {"shortest_edge": 70, "longest_edge": 90}}, "with 70 to 90 pixels"),
        (TIMM, {"input_size": (3, 90, 90)}, "a shortest edge of 100,"),
        (TIMM, {"crop_mode": "border"}, "64x64, with a border of (124, 116, 104)"),
        (TIMM | {"model_args": {"img_size": 32}}, {}, "to 64x64"),
        (TIMM | {"model_args": {"img_size": 32}, "pretrained_cfg": {"fixed_input_size": True}}, {}, "to 32x32"),
    ],
)
def test_overrides(config, overrides, step):
    before = json.dumps(config)
    assert step in repr(from_config(config, **overrides))
    assert json.dumps(config) == before


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"image_processor_type": "AriaImageProcessor"}, "does not know the processor 'AriaImageProcessor'"),
        ({"image_processor_type": "Gemma3ImageProcessor", "do_pan_and_scan": True}, "cannot follow that step"),
        ({"image_processor_type": "Sam2ImageProcessor", "backend": "pil"}, "backend must be one of 'torchvision'"),
        (CLIP | {"backend": "torchvision", "resample": 0}, "torchvision back end, resample must be one of"),
        ({"size": 224}, "names no processor; pass image_processor_type="),
        ({}, "names no processor"),
        (CLIP | {"auto_map": {"AutoImageProcessor": "own.Processor"}}, "own code, 'own.Processor'"),
        (CLIP | {"do_flip": True}, "do_flip=True is not a setting .* CLIPImageProcessor"),
        (CLIP | {"crop_pct": 0.9}, "crop_pct=0.9 is not a setting"),
        (CLIP | {"do_normalise": False}, "did you mean 'do_normalize'"),
        (CLIP | {"do_resize": "false"}, "do_resize must be true or false, got 'false'"),
        (CLIP | {"size": "224"}, "size must be a whole number, got '224'"),
        (CLIP | {"size": 0}, "size must be from 1"),
        (CLIP | {"size": None}, "size must be a whole number, got None"),
        (CLIP | {"size": {"height": 9}}, "size must have height and width"),
        (CLIP | {"crop_size": {"shortest_edge": 9}}, "crop_size must have height and width"),
        (CLIP | {"resample": 9}, "resample must be one of"),
        (CLIP | {"rescale_factor": 0}, "rescale_factor must be positive"),
        (CLIP | {"image_mean": [0.5] * 4}, "image_mean must hold one number or three"),
        (CLIP | {"image_mean": None}, "image_mean must be a number"),
        (CLIP | {"image_std": [1, 0, 1]}, "std must be positive"),
        (CLIP | {"data_format": "channels_last"}, "data_format must be one of 'channels_first'"),
        (CLIP | {"return_tensors": "tf"}, "return_tensors must be one of"),
        (CLIP | {"dtype": "int8"}, "dtype must be one of"),
        (DETR | {"do_center_crop": True}, "DetrImageProcessor has no such step"),
        (QWEN | {"patch_size": 0}, "patch_size must be from 1"),
        ({"input_size": [3, 8, 8], "crop_border_pixels": 4}, "crop_border_pixels=4 is not a setting .* timm"),
        ({"input_size": [3, 8, 8], "crop_mode": "rrc"}, "crop_mode must be one of"),
        ({"input_size": [3, 8, 8], "interpolation": "random"}, "interpolation must be one of"),
        ({"input_size": [3, 8, 8], "crop_pct": 90}, "crop_pct must be from 1"),
        ({"input_size": [13, 8, 8]}, "with 1 or 3 channels"),
        (TIMM | {"model_args": {"in_chans": 1}}, "mean has 3 values"),
        (TIMM | {"pretrained_cfg": "a1_in1k"}, "pretrained_cfg must be a dict"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_known_is_named_with_its_file(tmp_path, config, message):
    with pytest.raises((ValueError, TypeError), match=rf"preprocessor_config\.json': .*{message}"):
        from_config(folder_with(tmp_path, preprocessor_config=config))


def test_what_is_no_config(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    with pytest.raises(FileNotFoundError, match="on the Hugging Face Hub, install huggingface_hub"):
        from_config("google/vit-base-patch16-224")
    with pytest.raises(FileNotFoundError, match=r"no file or folder 'model/config\.json'$"):
        from_config("model/config.json")
    with pytest.raises(TypeError, match=r"a dict, a JSON file, .* or an image processor, got int"):
        from_config(224)
    with pytest.raises(FileNotFoundError, match=r"holds no preprocessor_config\.json"):
        from_config(folder_with(tmp_path, config={"model_type": "beit"}))
    with pytest.raises(ValueError, match="describes a model, not its input"):
        from_config(tmp_path / "config.json")
    with pytest.raises(ValueError, match="model_type 'beit'"):
        from_config(folder_with(tmp_path, preprocessor_config=UNNAMED))
    for content, message in (b'{"size": 1,}', "not valid JSON: .*line 1"), (b"\x89PNG", "not valid"), (b"[]", "a list"):
        (tmp_path / "bad.json").write_bytes(content)
        with pytest.raises(ValueError, match=rf"bad\.json' .*{message}"):
            from_config(tmp_path / "bad.json")
    with (tmp_path / "model.safetensors").open("wb") as weights:
        weights.truncate(2**26)
    with pytest.raises(ValueError, match="over 32 MB"):
        from_config(tmp_path / "model.safetensors")


def test_neither_library_is_imported():
    done = run_python(f"""
        import sys, numpy, pixprep
        for config in {CLIP}, {TIMM}:
            pixprep.from_config(config)(numpy.zeros((9, 9, 3), "uint8"))
        print(sorted({{"timm", "torch", "transformers"}} & set(sys.modules)))
    """)
    assert (done.stdout, done.stderr) == ("[]\n", "")
