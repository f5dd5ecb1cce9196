"""Each step, and each whole recipe, against the real libraries."""

import collections
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import pixprep
from benchmarks.rivals.bench_recipes import DinoCrops
from pixprep._backends import kernels
from tests.pixprep.recipes.support import (
    BICUBIC,
    BILINEAR,
    MEAN,
    STD,
    assert_same_answers,
    encoded,
    picture,
    to_floats,
    torch,
    tv_tensors,
    v1,
    v2,
)
from tests.pixprep.support import optional, run_python
from tests.tools import lacking

IMAGE = picture()
JPEG = encoded(IMAGE)

STEPS = {
    "shorter side": lambda tv: tv.Resize(31, BICUBIC),
    "longest side": lambda tv: tv.Resize(30, max_size=35),
    "enlarge": lambda tv: tv.Resize((80, 74)),
    "nearest": lambda tv: tv.Resize((20, 83), v1.InterpolationMode.NEAREST),
    "resized crop": lambda tv: tv.RandomResizedCrop(24),
    "centre": lambda tv: tv.CenterCrop((20, 27)),
    "centre too large": lambda tv: tv.CenterCrop((64, 27)),
    "crop": lambda tv: tv.RandomCrop(30, padding=4),
    "crop if needed": lambda tv: tv.RandomCrop(66, pad_if_needed=True, fill=9),
    "pad": lambda tv: tv.Pad((1, 2, 3, 4), 77),
    "pad less": lambda tv: tv.Pad(-2),
    "reflect": lambda tv: tv.Pad((3, 5), padding_mode="reflect"),
    "mirror": lambda tv: tv.RandomHorizontalFlip(0.7),
    "upside down": lambda tv: tv.RandomVerticalFlip(0.7),
    "jitter": lambda tv: tv.ColorJitter(0.5, 0.5, 0.9, 0.5),
    "grey": lambda tv: tv.Grayscale(),
    "grey as three": lambda tv: tv.Grayscale(3),
    "random grey": lambda tv: tv.RandomGrayscale(0.7),
    "blur": lambda tv: tv.GaussianBlur((5, 23)),
    "sharpness": lambda tv: tv.RandomAdjustSharpness(1.7, 1),
    "invert": lambda tv: tv.RandomInvert(1),
    "posterize": lambda tv: tv.RandomPosterize(3, 1),
    "solarize": lambda tv: tv.RandomSolarize(130, 1),
    "autocontrast": lambda tv: tv.RandomAutocontrast(1),
    "equalize": lambda tv: tv.RandomEqualize(1),
    "rotate": lambda tv: tv.RandomRotation(170, expand=True),
    "affine": lambda tv: tv.RandomAffine(30, (0.2, 0.2), (0.6, 1.5), 20, BILINEAR, fill=99),
    "apply": lambda tv: tv.RandomApply(torch.nn.ModuleList([tv.RandomInvert(), tv.CenterCrop(20)])),
    "choice": lambda tv: tv.RandomChoice([tv.RandomInvert(1), tv.Resize(20), tv.Pad(1)], p=[1, 2, 3]),
    "order": lambda tv: tv.RandomOrder([tv.ColorJitter(0, 0.5), tv.RandomCrop(20), tv.RandomHorizontalFlip(1)]),
    "sequential": lambda tv: torch.nn.Sequential(tv.CenterCrop(30), tv.Resize(20)),
    "perspective": lambda tv: tv.RandomPerspective(p=1),
}


@pytest.mark.parametrize("tv", [v1, v2], ids=["v1", "v2"])
@pytest.mark.parametrize("name", STEPS)
def test_a_step(name, tv):
    """Alone, and where a resize and a flip are pending; on files, RGB and grey images, and tensors."""
    step, levels = STEPS[name](tv), int(name == "blur")
    after_others = tv.Compose([tv.Resize((40, 51)), tv.RandomHorizontalFlip(1), step])
    for image in JPEG, IMAGE, IMAGE.convert("L"), v1.PILToTensor()(IMAGE):
        assert_same_answers(step, image, levels=levels)
        assert_same_answers(after_others, image, levels=levels)


@pytest.mark.parametrize("tv", [v1, v2], ids=["v1", "v2"])
def test_steps_in_any_order(tv):
    rng, names = np.random.default_rng(0), [name for name in STEPS if name not in ("blur", "grey", "perspective")]
    for _ in range(60):
        steps = [
            each for name in rng.choice(names, 4) for each in [STEPS[name](tv), tv.CenterCrop(36)][: rng.integers(1, 3)]
        ]
        steps = [
            each for step in steps for each in ([tv.Resize(33), step] if isinstance(step, tv.RandomCrop) else [step])
        ]
        steps.insert(rng.integers(len(steps) + 1), tv.PILToTensor())
        assert_same_answers(tv.Compose([*steps, tv.ConvertImageDtype(torch.float32)]), JPEG, seeds=1)


@pytest.mark.parametrize("mode", ["RGBA", "P", "1", "I;16", "F", "CMYK"])
def test_other_modes_are_left_to_the_library(mode):
    image = IMAGE.convert("L").convert(mode) if mode in ("I;16", "F") else IMAGE.convert(mode)
    crop = v1.RandomResizedCrop(20, interpolation=v1.InterpolationMode.NEAREST)
    assert_same_answers(v1.Compose([crop, v1.RandomHorizontalFlip(), v1.ToTensor()]), image)


@pytest.mark.parametrize("tv", [v1, v2], ids=["v1", "v2"])
@pytest.mark.parametrize("policy", ["AutoAugment", "RandAugment", "TrivialAugmentWide"])
def test_torchvisions_policies(policy, tv):
    for options, image in [
        ({}, JPEG),
        ({"interpolation": BILINEAR, "fill": [9, 99, 199]}, JPEG),
        ({}, v1.PILToTensor()(IMAGE)),
    ]:
        last = to_floats(tv)[isinstance(image, torch.Tensor) * 3 :]
        steps = [tv.RandomResizedCrop(32), tv.RandomHorizontalFlip(), getattr(tv, policy)(**options), *last]
        assert_same_answers(tv.Compose([*steps, tv.RandomErasing()]), image, seeds=40)


@pytest.mark.parametrize(
    "options",
    [
        {"auto_augment": "rand-m9-mstd0.5-inc1", "interpolation": "bicubic", "re_prob": 0.5, "re_mode": "pixel"},
        {"auto_augment": "rand-m7-n3-p1", "interpolation": "random", "vflip": 0.5},
        {"auto_augment": "original-mstd0.5"},
        {"auto_augment": "3a"},
        {"auto_augment": "augmix-m5-w2"},
        {"train_crop_mode": "rkrr", "grayscale_prob": 0.3, "color_jitter_prob": 0.7},
        {"use_prefetcher": True},
        {"is_training": False, "interpolation": "bicubic"},
        {"is_training": False, "crop_mode": "squash", "interpolation": "lanczos"},
        {"is_training": False, "crop_mode": "border", "crop_border_pixels": 2},
    ],
    ids=str,
)
def test_timms_recipes(options):
    recipe = optional("timm.data").create_transform(32, **{"is_training": True} | options)
    assert_same_answers(recipe, JPEG, seeds=40 if "auto_augment" in options else 4)
    assert_same_answers(recipe, IMAGE)


@pytest.mark.parametrize("tv", [v1, v2], ids=["v1", "v2"])
def test_dinos_crops(tv):
    assert_same_answers(DinoCrops(tv), JPEG, seeds=2)


def test_a_recipe_on_every_back_end(backend):
    assert_same_answers(v1.Compose([v1.RandomResizedCrop(24), v1.RandAugment(4), *to_floats(v1)]), JPEG, seeds=6)


@pytest.mark.parametrize(
    "steps",
    [
        [v1.ToTensor(), v1.ToPILImage()],
        [v1.ToTensor(), v1.Normalize([0.5], [-0.25], True), v1.Normalize(torch.tensor(MEAN), np.array(STD))],
        [v1.ToTensor(), v1.Normalize(0.5, 2), v1.RandomHorizontalFlip(), v1.RandomErasing(1, value="random")],
        [v1.ToTensor(), v1.RandomErasing(1, (0.999, 1))],
        [v1.Grayscale(), v1.ToTensor(), v1.Normalize([0.1307], [0.3081])],
        [v1.PILToTensor(), v1.ConvertImageDtype(torch.float16)],
        [v2.ToImage(), v2.ToDtype(torch.float32), v2.Normalize([123.7, 116.3, 103.5], [58.4, 57.1, 57.4])],
        [v2.ToImage(), v2.ToDtype(torch.float32, True), v2.Resize(20), v2.ToPureTensor()],
        [v2.ToImage(), v2.ToDtype({tv_tensors.Image: torch.float64, "others": None}, True)],
        [v2.PILToTensor(), v2.Resize(20, antialias=False), v2.ToImage(), v2.RandomErasing(1), v2.ToPILImage()],
        [v2.Resize(20), v2.Pad(2, {Image.Image: 200, "others": 0}), v2.RandomPhotometricDistort(p=0.8)],
        [v2.Resize(20), v1.ToTensor(), v2.Normalize(MEAN, STD), v1.CenterCrop(8)],
        [v1.Resize(30), v1.TenCrop(20)],
    ],
    ids=lambda steps: "-".join(type(step).__name__ for step in steps),
)
def test_conversions(steps):
    assert_same_answers(v1.Compose(steps), JPEG)


@pytest.mark.parametrize("image", [JPEG, IMAGE, tv_tensors.Image(IMAGE)], ids=["file", "PIL", "tensor"])
def test_a_sample_keeps_its_masks_and_boxes(image):
    boxes = tv_tensors.BoundingBoxes([[5, 5, 40, 30], [50, 30, 60, 44]], format="XYXY", canvas_size=(59, 74))
    target = {"boxes": boxes, "masks": tv_tensors.Mask(np.array(IMAGE)[None, ..., 0].repeat(2, 0) // 64)}
    target |= {"labels": torch.tensor([3, 4]), "name": "cat.jpg"}
    steps = [v2.RandomPhotometricDistort(), v2.RandomZoomOut({tv_tensors.Mask: 255, "others": 120}), v2.RandomIoUCrop()]
    steps += [
        v2.ScaleJitter((50, 50), (0.5, 1.5)),
        v2.RandomHorizontalFlip(),
        v2.RandomRotation(9),
        v2.SanitizeBoundingBoxes(),
    ]
    pipeline = v2.Compose([*steps, *to_floats(v2)])
    assert_same_answers(pipeline, image, target)
    if image is not JPEG:
        assert_same_answers(pipeline, {"image": image, **target})


@pytest.mark.parametrize("first", [[], [v2.ToImage()]], ids=["PIL", "tensor"])
def test_the_known_steps_do_run_on_our_kernels(first, monkeypatch):
    """Leaving a step to the library gives the right answer too, so the other tests cannot tell."""
    calls, active = collections.Counter(), kernels.active

    class Counting:
        def __getattr__(self, name):
            calls[name] += 1
            return getattr(active, name)

    monkeypatch.setattr(kernels, "active", Counting())
    for tv in [v2] if first else [v1, v2]:
        names = ["shorter side", "mirror", "jitter", "pad", "solarize", "equalize", "sharpness", "blur", "affine"]
        fast = pixprep.accelerate(tv.Compose([*first, *(STEPS[name](tv) for name in names), *to_floats(tv)]))
        fast(IMAGE)  # The first call also compares our resize with torchvision's.
        calls.clear()
        fast(IMAGE)
        assert calls.pop("jitter") in (1, 2)
        expected = {"resize": 1, "pad": 1, "look_up": 2, "histogram": 1, "sharpen": 1, "gaussian_blur": 1, "convert": 1}
        assert calls == expected | ({"convert": 2} if first else {"affine": 1})


def test_older_releases():
    """`make test-all` puts them in a folder of their own. That torchvision's extension suits only an older torch."""
    folder = Path(sys.prefix, "older-releases")
    if not folder.is_dir():
        lacking("the older releases of torchvision and timm are not installed")
    outcome = run_python(f"""
        import sys, types, pytest
        sys.path.insert(0, {str(folder)!r})
        sys.modules["torchvision._meta_registrations"] = types.ModuleType("left_out")
        import timm, torchvision
        assert all(module.__file__.startswith(sys.path[0]) for module in (timm, torchvision))
        sys.exit(pytest.main([{__file__!r}, "-q", "--tb=short", "-k", "not older_releases", "-p", "no:cacheprovider"]))
    """)
    assert outcome.returncode == 0, outcome.stdout + outcome.stderr
