"""Running a pipeline and its accelerated self from one seed."""

import io
import random

import numpy as np
from PIL import Image

import pixprep
from tests.pixprep.support import optional

torch = optional("torch")
v1 = optional("torchvision.transforms")
v2 = optional("torchvision.transforms.v2")
tv_tensors = optional("torchvision.tv_tensors")

MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
BILINEAR, BICUBIC = v1.InterpolationMode.BILINEAR, v1.InterpolationMode.BICUBIC


def picture(height=59, width=74, seed=0):
    """Smooth colours with noise, a flat patch and a burnt-out one."""
    rng = np.random.default_rng(seed)
    smooth = Image.fromarray(rng.integers(10, 240, (4, 5, 3), np.uint8)).resize((width, height))
    pixels = (np.array(smooth) + rng.integers(-9, 10, (height, width, 3))).clip(5, 250).astype(np.uint8)
    pixels[: height // 4, : width // 4], pixels[-height // 5 :, -width // 5 :] = (200, 100, 50), 250
    return Image.fromarray(pixels)


def encoded(image, kind="JPEG", **options):
    image.save(stream := io.BytesIO(), kind, **options)
    return stream.getvalue()


def decoded(data):
    return Image.open(io.BytesIO(data)).convert("RGB")


def seed_all(seed):
    random.seed(seed), np.random.seed(seed), torch.default_generator.manual_seed(seed)


def seeded(seed, pipeline, *inputs):
    """The result, and the number that each generator gives next."""
    seed_all(seed)
    return pipeline(*inputs), (random.random(), np.random.random(), torch.rand(1).item())


def assert_alike(ours, theirs, levels=0):
    """Of the same classes and shapes, with floats equal to 1e-5 and bytes to `levels`."""
    if isinstance(theirs, Image.Image):
        assert type(ours) in (Image.Image, type(theirs))
        assert ours.mode == theirs.mode
        ours, theirs = torch.from_numpy(np.array(ours)), torch.from_numpy(np.array(theirs))
    assert type(ours) is type(theirs)
    if isinstance(theirs, torch.Tensor):
        assert (ours.shape, ours.dtype, vars(ours)) == (theirs.shape, theirs.dtype, vars(theirs))
        tolerance = 1e-5 + levels / 255 / min(STD) if theirs.is_floating_point() else levels
        assert np.abs(ours.numpy().astype(float) - theirs.numpy()).max(initial=0) <= tolerance
    elif isinstance(theirs, (list, tuple, dict)):
        assert len(ours) == len(theirs)
        for key in theirs if isinstance(theirs, dict) else range(len(theirs)):
            assert_alike(ours[key], theirs[key], levels)
    else:
        assert np.array_equal(ours, theirs)


def assert_same_answers(pipeline, *inputs, seeds=3, levels=0):
    """Bytes stand for a file, which the original is given decoded. Both must leave the generators in one state."""
    fast = pixprep.accelerate(pipeline)
    originals = [decoded(each) if isinstance(each, bytes) else each for each in inputs]
    for seed in range(seeds):
        (ours, our_draws), (theirs, their_draws) = seeded(seed, fast, *inputs), seeded(seed, pipeline, *originals)
        assert_alike(ours, theirs, levels)
        assert our_draws == their_draws


def to_floats(tv):
    if tv is v1:
        return [v1.ToTensor(), v1.Normalize(MEAN, STD)]
    return [v2.ToImage(), v2.ToDtype(torch.float32, scale=True), v2.Normalize(MEAN, STD)]
