"""The rules for layouts and dtypes hold alike for functions, transforms, `Augment` and presets."""

import io

import numpy as np
import pytest
from PIL import Image

import pixprep
from pixprep import transforms
from tests.pixprep.support import assert_same, optional, random_pixels

IMAGE = random_pixels(np.random.default_rng(0), (12, 12, 3), "u1")
SAME_SIZE = {"scale": (1, 1), "ratio": (1, 1), "flip": 0}
UNIT = {"image_processor_type": "ViTImageProcessor", "size": 12, "do_normalize": False}


def png():
    Image.fromarray(IMAGE).save(file := io.BytesIO(), "png")
    return file.getvalue()


# Each gives its image as a (3, 12, 12) tensor.
ON_IMAGES = {
    "to_tensor": pixprep.to_tensor,
    "resize_to_tensor": lambda image, **options: pixprep.resize_to_tensor(image, 12, **options),
    "letterbox": lambda image, **options: pixprep.letterbox(image, 12, **options)[0],
    "ToTensor": lambda image, **options: transforms.ToTensor(**options)(image),
    "Augment": lambda image, **options: transforms.Augment(12, **SAME_SIZE, **options)(image),
    "preset": lambda image, **options: pixprep.from_config(UNIT, **options)(image),
}
ON_FILES = {
    "load_tensor": lambda _, **options: pixprep.load_tensor(png(), 12, **options),
    "load_batch": lambda _, **options: pixprep.load_batch([png()], 12, **options)[0],
    "ResizeToTensor": lambda _, **options: transforms.ResizeToTensor(12, **options)(png()),
    "iter_batches": lambda _, **options: next(pixprep.iter_batches([png()], 1, transforms.ToTensor(**options)))[1][0],
    "preset.batch": lambda _, **options: pixprep.from_config(UNIT, **options).batch([png()])["pixel_values"][0],
    "preset ahead": lambda _, **options: next(pixprep.iter_batches([png()], 1, pixprep.from_config(UNIT, **options)))[
        1
    ][0],
}
EVERY = ON_IMAGES | ON_FILES


@pytest.mark.parametrize("name", ON_IMAGES)
def test_channels_are_found_at_either_end(name):
    assert_same(EVERY[name](IMAGE.transpose(2, 0, 1), device=None), EVERY[name](IMAGE, device=None))
    with pytest.raises(ValueError, match=r"cannot tell the axes of shape \(5, 12, 12\)"):
        EVERY[name](np.zeros((5, 12, 12), np.uint8))


@pytest.mark.parametrize("name", EVERY)
def test_uint8_keeps_the_levels(name):
    assert_same(EVERY[name](IMAGE, dtype="uint8", device=None), IMAGE.transpose(2, 0, 1))


def test_uint8_rounds_what_augment_changes(backend):
    options = {"degrees": 20, "brightness": 0.4, "hue": 0.1, "device": None}
    params = transforms.Augment(12, **options).draw((12, 12))
    levels, floats = (transforms.Augment(12, dtype=dtype, **options)(IMAGE, params=params) for dtype in ("u1", "f4"))
    assert levels.dtype == np.uint8 and abs(levels - floats * 255).max() < 0.501


@pytest.mark.parametrize("name", EVERY)
def test_bfloat16_is_float32_rounded(name):
    torch = optional("torch")
    for dtype in "bfloat16", torch.bfloat16:
        result = EVERY[name](IMAGE, dtype=dtype, device="cpu")
        assert result.dtype == torch.bfloat16 and torch.equal(result, EVERY[name](IMAGE, device="cpu").bfloat16())
    with pytest.raises(TypeError, match=r"bfloat16.*pass device="):
        EVERY[name](IMAGE, dtype="bfloat16", device=None)


def test_bfloat16_follows_a_tensor_and_fills_out():
    torch = optional("torch")
    x, out = torch.from_numpy(IMAGE), torch.empty(12, 12, 3, dtype=torch.bfloat16)
    assert pixprep.normalize(x, "tf", dtype="bfloat16", out=out) is out
    assert torch.equal(out, pixprep.normalize(x, "tf").bfloat16())
    batch = pixprep.from_config({"image_processor_type": "DetrImageProcessor"}, dtype="bfloat16", size=8).batch([x])
    assert [entry.dtype for entry in batch.values()] == [torch.bfloat16, torch.int64]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: transforms.ToTensor("imagnet"), "mode must be one of"),
        (lambda: transforms.ToTensor(layout="nchw"), "layout must be one of"),
        (lambda: transforms.Normalize(mean=0.5), "go together"),
        (lambda: transforms.Resize(8, "cubic"), "interpolation must be one of"),
        (lambda: transforms.ResizeToTensor(224, crop=256), "does not fit"),
        (lambda: transforms.ResizeToTensor(256, corp=224), "unexpected keyword argument 'corp'"),
        (lambda: transforms.Letterbox(fill=300), "fill must be a level"),
        (lambda: transforms.DecodeMask(unknown="ignore"), "unknown must be"),
    ],
)
def test_a_transform_checks_its_arguments_when_it_is_made(make, message):
    with pytest.raises((ValueError, TypeError), match=message):
        make()
