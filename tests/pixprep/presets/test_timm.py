"""Values within 1e-5 of timm's transform for evaluation, and a real model's answers."""

import numpy as np
import pytest

from pixprep import from_config
from tests.pixprep.presets.support import assert_alike, downloaded
from tests.pixprep.support import optional

RESNET = "timm/resnet18.a1_in1k"


@pytest.fixture(scope="module")
def timm():
    return optional("timm")


def compare(timm, prepare, data_config, images):
    transform = timm.data.create_transform(**data_config)
    assert_alike(prepare.batch(images), {"pixel_values": np.stack([transform(image) for image in images])}, 1e-5)


@pytest.mark.parametrize("crop_mode", ["center", "squash", "border"])
@pytest.mark.parametrize(
    "settings",
    [
        {"input_size": (3, 224, 224)},
        {"input_size": (3, 51, 51), "crop_pct": 1.0, "interpolation": "bilinear"},
        {"input_size": (3, 48, 81), "crop_pct": 0.9, "interpolation": "lanczos"},
        {"input_size": (3, 50, 50), "crop_pct": 1.15, "interpolation": "nearest", "mean": (0.5,) * 3},
        {"input_size": (1, 40, 33), "interpolation": "hamming", "mean": (0.45,), "std": (0.2,)},
    ],
    ids=str,
)
def test_each_crop_mode(timm, pictures, crop_mode, settings):
    config = {**settings, "crop_mode": crop_mode}
    images = [picture.convert("L") for picture in pictures] if settings["input_size"][0] == 1 else pictures
    compare(timm, from_config(config), timm.data.resolve_data_config(pretrained_cfg=config), images)


@pytest.mark.parametrize("overrides", [{}, {"use_test_size": True}, {"img_size": 160, "crop_pct": 0.8}], ids=str)
def test_a_published_config(timm, pictures, overrides):
    arguments = dict(overrides)
    tested, published = arguments.pop("use_test_size", False), timm.get_pretrained_cfg("resnet18.a1_in1k").to_dict()
    data_config = timm.data.resolve_data_config(arguments, published, use_test_size=tested)
    compare(timm, from_config(downloaded(RESNET, "config.json"), **overrides), data_config, pictures)


def test_every_config_that_timm_ships_is_read_as_it_reads_it(timm):
    seen, refused = set(), set()
    for name in timm.list_pretrained():
        config = timm.get_pretrained_cfg(name).to_dict()
        try:
            steps = repr(from_config(config)).partition("\n")[2]
        except ValueError:
            refused.add(name)
            continue
        if steps not in seen:
            assert steps == repr(from_config(timm.data.resolve_data_config(pretrained_cfg=config))).partition("\n")[2]
            seen.add(steps)
    assert len(seen) > 50 and not refused


def test_a_real_model_gives_the_same_logits(timm, pictures, photo_files):
    torch, folder = optional("torch"), downloaded(RESNET, "config.json", "model.safetensors")
    model = timm.create_model(f"local-dir:{folder}", pretrained=True).eval()
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    with torch.inference_mode():
        theirs = model(torch.stack([transform(picture) for picture in pictures[: len(photo_files)]]))
        ours = model(from_config(folder, device="cpu").batch(photo_files)["pixel_values"])
    assert (ours - theirs).abs().max() < 1e-4
    assert 281 <= ours[0].argmax() <= 285  # ImageNet's cats
