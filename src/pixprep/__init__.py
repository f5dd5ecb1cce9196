"""Fast, exact image-preprocessing kernels.

>>> import numpy as np, pixprep
>>> pixprep.to_tensor(np.zeros((480, 640, 3), np.uint8), "imagenet").shape
(3, 480, 640)

    Files         load_tensor, load_batch, iter_batches, load_image, load_mask
    Pipelines     accelerate, describe
    Models        from_config, Preset
    Pixel values  to_tensor, normalize, denormalize
    Resizing      resize, resize_to_tensor
    Sampling      affine_grid, grid_sample, affine_sample
    Detection     letterbox, Placement, nms, decode_detections
    Masks         decode_mask, encode_mask, Palette, VOC, CITYSCAPES
    Batches       as_batch, stack, densify
    Running       set_num_threads, get_num_threads, info, scratch_peak

An image is a NumPy array, a PIL image, or a torch or TensorFlow tensor, and the result is of the same kind (NumPy
for PIL). Sizes are (height, width). `pixprep.transforms` has classes for a data loader.
"""

from pixprep import transforms as transforms
from pixprep.acceleration import accelerate, describe
from pixprep.batch import as_batch, densify, stack
from pixprep.convert import denormalize, normalize, to_tensor
from pixprep.detection import decode_detections, nms
from pixprep.files import load_image, load_mask, load_tensor
from pixprep.letterboxing import Placement, letterbox
from pixprep.loading import iter_batches, load_batch
from pixprep.masks import decode_mask, encode_mask
from pixprep.palettes import CITYSCAPES, VOC, Palette
from pixprep.presets import Preset, from_config
from pixprep.resizing import resize, resize_to_tensor
from pixprep.runtime import get_num_threads, info, scratch_peak, set_num_threads
from pixprep.sampling import affine_grid, affine_sample, grid_sample

__version__ = "0.3.0"

__all__ = [
    "CITYSCAPES",
    "VOC",
    "Palette",
    "Placement",
    "Preset",
    "accelerate",
    "affine_grid",
    "affine_sample",
    "as_batch",
    "decode_detections",
    "decode_mask",
    "denormalize",
    "densify",
    "describe",
    "encode_mask",
    "from_config",
    "get_num_threads",
    "grid_sample",
    "info",
    "iter_batches",
    "letterbox",
    "load_batch",
    "load_image",
    "load_mask",
    "load_tensor",
    "nms",
    "normalize",
    "resize",
    "resize_to_tensor",
    "scratch_peak",
    "set_num_threads",
    "stack",
    "to_tensor",
]
