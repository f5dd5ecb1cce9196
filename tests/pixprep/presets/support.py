import functools
import io
from pathlib import Path

import numpy as np
from PIL import Image

from tests.pixprep.support import random_pixels
from tests.tools import lacking, required

# Small, so that tests are quick. One for each way to lay out a batch.
CLIP = {"image_processor_type": "CLIPImageProcessor", "size": 24, "crop_size": 20}
DETR = {"image_processor_type": "DetrImageProcessor", "size": 24, "max_size": 40}
SAM = {"image_processor_type": "SamImageProcessor", "size": {"longest_edge": 32}, "pad_size": 32}
QWEN = {"image_processor_type": "Qwen2VLImageProcessor", "patch_size": 4, "min_pixels": 64, "max_pixels": 1000}
DINO = {"image_processor_type": "DINOv3ViTImageProcessor", "size": 22}  # which resizes floats
BORDER = {"input_size": [3, 20, 24], "crop_mode": "border"}
SMALL = {"clip": CLIP, "detr": DETR, "sam": SAM, "qwen": QWEN, "border": BORDER, "dino": DINO}


def noise(*shape):
    return random_pixels(np.random.default_rng(shape), shape, np.uint8)


def file_of(pixels, format="JPEG", **options):
    stream = io.BytesIO()
    Image.fromarray(pixels).save(stream, format, **options)
    return stream.getvalue()


def assert_alike(ours, theirs, tolerance=0):
    """Batches with the same keys, shapes and dtypes."""
    assert set(ours) == set(theirs)
    for key in theirs:
        actual, expected = np.asarray(ours[key]), np.asarray(theirs[key])
        assert (key, actual.shape, actual.dtype) == (key, expected.shape, expected.dtype)
        assert np.abs(actual - expected).max() <= tolerance, key


@functools.cache
def downloaded(model, *names):
    """The folder of a model on the Hugging Face Hub, with these files in it."""
    hub = required("huggingface_hub")
    try:
        paths = [hub.hf_hub_download(model, name) for name in names]
    except OSError as error:
        lacking(f"{model} cannot be downloaded: {error}")
    return Path(paths[0]).parent
