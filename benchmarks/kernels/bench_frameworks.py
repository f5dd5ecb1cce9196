"""The torch and TensorFlow paths. Each is skipped where its framework, or its GPU, is missing."""

import importlib
import importlib.util
import io
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from benchmarks import exact, inputs

from .harness import Kernel, Workload


def framework(name: str) -> Any:
    if not importlib.util.find_spec(name) or not importlib.util.find_spec("pixprep.transforms"):
        raise NotImplementedError(f"{name} is not installed, or this commit takes no tensors")
    return importlib.import_module(name)


def on_path(path: str, kernel: Callable, array: NDArray) -> Callable[[], Any]:
    """A call of `kernel` on a tensor, which has ended when it returns."""
    if path.startswith("tensorflow"):
        tf = framework("tensorflow")
        tensor, call = tf.constant(array), tf.function(kernel, jit_compile=True) if path == "tensorflow_xla" else kernel
        return lambda: np.asarray(memoryview(call(tensor)))
    torch = framework("torch")
    torch.set_num_threads(1)
    if path == "torch":
        tensor = torch.from_numpy(array)
        return lambda: kernel(tensor)
    if not torch.cuda.is_available():
        raise NotImplementedError("there is no GPU")
    tensor = torch.from_numpy(array).cuda()
    return lambda: (kernel(tensor), torch.cuda.synchronize())[0]


class ToTensor(Kernel):
    kernel = "to_tensor"
    version = "1"
    param_names = ["path"]
    params = [["torch", "cuda", "tensorflow", "tensorflow_xla"]]

    def workload(self, to_tensor: Callable, path: str) -> Workload:
        frame = inputs.frame("640x640")
        return Workload(
            on_path(path, lambda x: to_tensor(x, "imagenet"), frame), lambda: exact.chw(exact.normalized(frame))
        )


class AffineSample(Kernel):
    kernel = "affine_sample"
    version = "1"
    param_names = ["path"]
    params = [["torch", "cuda", "tensorflow_xla"]]

    def workload(self, affine_sample: Callable, path: str) -> Workload:
        images, theta = inputs.warp_batch(1, "float32", "contiguous"), inputs.warp_matrix("turn")
        return Workload(
            on_path(path, lambda x: affine_sample(x, theta), images),
            lambda: exact.sampled(images, exact.affine_grid(theta, 345, 456), "bilinear"),
        )


class DecodeMask(Kernel):
    kernel = "decode_mask"
    version = "1"
    param_names = ["path"]
    params = [["cuda", "tensorflow_xla"]]

    def workload(self, decode_mask: Callable, path: str) -> Workload:
        labels = inputs.label_masks(1, "regions")
        return Workload(on_path(path, lambda x: decode_mask(x, unknown=255), inputs.VOC_COLORS[labels]), lambda: labels)


class Accelerate(Kernel):
    """torchvision's TrivialAugmentWide recipe on a JPEG, eight times from one seed."""

    kernel = "accelerate"
    reads_jpeg = True
    version = "1"
    param_names = ["path"]
    params = [["torch"]]

    def workload(self, accelerate: Callable, path: str) -> Workload:
        torch, tv, data = framework("torch"), framework("torchvision").transforms, inputs.image_file("375x500", "JPEG")
        torch.set_num_threads(1)
        steps = [tv.RandomResizedCrop(224), tv.RandomHorizontalFlip(), tv.TrivialAugmentWide(), tv.ToTensor()]
        recipe = tv.Compose([*steps, tv.Normalize(inputs.MEAN.tolist(), inputs.STD.tolist()), tv.RandomErasing(0.1)])

        def last_of_eight(pipeline: Callable, image: Any) -> Any:
            torch.default_generator.manual_seed(0)
            for _ in range(7):
                pipeline(image)
            return pipeline(image)

        fast = accelerate(recipe)
        return Workload(
            lambda: last_of_eight(fast, data), lambda: last_of_eight(recipe, Image.open(io.BytesIO(data))).numpy()
        )
