"""From files in memory to normalised 224x224 tensors."""

import collections
import functools
import io
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

import pixprep
from benchmarks import exact, inputs
from pixprep import transforms

from . import photos
from .contest import THREADS, Call, Contest, library
from .memory import WithMemory

MEAN, STD = (np.float32(values * 255)[:, None, None] for values in (inputs.MEAN, inputs.STD))
CASES = ["375x500 q75", "375x500 q95", "768x1024 q85"]
CONTENDERS = ["pixprep", "torchvision", "torchvision_pil", "opencv"]


def normalized(image: Any) -> NDArray:
    tensor = np.subtract(np.asarray(image).transpose(2, 0, 1), MEAN, order="C")
    return np.multiply(tensor, 1 / STD, out=tensor)


@functools.lru_cache(maxsize=1)
def expected(data: bytes, box: tuple[int, ...] | None) -> NDArray:
    image = np.asarray(Image.open(io.BytesIO(data)))
    if box is None:
        return exact.classification_tensor(image)
    top, left, height, width = box
    resized = exact.resized(image[top : top + height, left : left + width], (224, 224))
    return exact.chw((resized[:, ::-1] / 255 - inputs.MEAN) / inputs.STD)


class Photos(Contest):
    """Each library does the job in its own fastest way. OpenCV's does not antialias, which its error shows."""

    tolerance = np.inf  # the mean error decides
    box: tuple[int, ...] | None = None

    def prepare(self, case: str) -> None:
        self.files, self.sides = photos.files(case), inputs.dimensions(case.split()[0])

    def exact(self) -> NDArray:
        return expected(self.files[-1], self.box)

    def error(self, result: Any) -> float:
        if (mean := np.abs(np.asarray(result) - self.exact()).mean()) > 0.25:
            raise ValueError(f"this is another job: the result is off by {mean:g} on average")
        return super().error(result)

    def each(self, load: Callable[[bytes], Any]) -> Call:
        return lambda: [load(data) for data in self.files][-1]

    def by_pixprep(self, draft: bool = False) -> Call:
        how = {"size": (224, 224), "box": self.box, "flip": True} if self.box else {"size": 256, "crop": 224}
        return self.each(lambda data: pixprep.load_tensor(data, mode="imagenet", draft=draft, **how))

    def by_torchvision(self, decode: Callable[[bytes], Any] | None = None) -> Call:
        """decode_jpeg, then v2's functions on uint8, and normalising in place."""
        torch, v2 = library("torch"), library("torchvision.transforms.v2.functional")
        decode_jpeg, mean, std = library("torchvision.io").decode_jpeg, MEAN.ravel().tolist(), STD.ravel().tolist()
        tensors = {data: torch.frombuffer(bytearray(data), dtype=torch.uint8) for data in self.files}

        def load(data: bytes) -> Any:
            image = decode(data) if decode else decode_jpeg(tensors[data])
            if self.box:
                image = v2.horizontal_flip(v2.resized_crop(image, *self.box, [224, 224]))
            else:
                image = v2.center_crop(v2.resize(image, [256]), [224])
            image = v2.pil_to_tensor(image) if decode else image
            return v2.normalize(image.to(torch.float32, memory_format=torch.contiguous_format), mean, std, inplace=True)

        return self.each(load)

    def by_torchvision_pil(self) -> Call:
        """Pillow decodes and resizes."""
        return self.by_torchvision(lambda data: Image.open(io.BytesIO(data)))

    def by_opencv(self) -> Call:
        """INTER_LINEAR, with no antialiasing."""
        cv2, width = library("cv2"), 256 * self.sides[1] // self.sides[0]
        margin = round((width - 224) / 2)

        def load(data: bytes) -> NDArray:
            image = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR_RGB)
            if not self.box:
                return normalized(cv2.resize(image, (width, 256))[16:240, margin : margin + 224])
            top, left, rows, columns = self.box
            return normalized(cv2.flip(cv2.resize(image[top : top + rows, left : left + columns], (224, 224)), 1))

        return self.each(load)


class LoadTensor(Photos):
    """Four photos, each resized to 256 on the shorter side and cropped to 224."""

    param_names = ["photos", "contender"]
    params = [CASES, CONTENDERS]


class LoadTensorFormats(Photos):
    """The same from PNG and WebP."""

    param_names = ["photos", "contender"]
    params = [["375x500 PNG", "375x500 WEBP"], ["pixprep", "torchvision_pil", "opencv"]]


class LoadTensorBox(Photos):
    """Four photos. A central box of 45% of the area, RandomResizedCrop's mean, is resized to 224 and flipped."""

    param_names = ["photos", "contender"]
    params = [CASES, CONTENDERS]

    def prepare(self, case: str) -> None:
        super().prepare(case)
        height, width = self.sides
        self.box = height // 6, width // 6, height * 2 // 3, width * 2 // 3


class LoadTensorLarge(Photos, WithMemory):
    """A photo of 12 megapixels, resized to 256 on the shorter side and cropped to 224, from a full decoding."""

    param_names = ["photos", "contender"]
    params = [["3000x4000 q90"], CONTENDERS]


class LoadTensorDraft(Photos):
    """The same, where the decoder may shrink the photo first."""

    param_names = ["photos", "contender"]
    params = [["3000x4000 q90"], ["pixprep", "pillow", "opencv"]]

    def by_pixprep(self) -> Call:
        return super().by_pixprep(draft=True)

    def by_pillow(self) -> Call:
        def load(data: bytes) -> NDArray:
            image = Image.open(io.BytesIO(data))
            image.draft("RGB", (341, 256))
            return normalized(image.resize((341, 256), Image.Resampling.BILINEAR).crop((58, 16, 282, 240)))

        return self.each(load)

    def by_opencv(self) -> Call:
        """IMREAD_REDUCED_COLOR_8, then INTER_LINEAR."""
        cv2 = library("cv2")

        def load(data: bytes) -> NDArray:
            image = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_REDUCED_COLOR_8)
            return normalized(cv2.resize(image, (341, 256))[16:240, 58:282, ::-1])

        return self.each(load)


class IterBatches(Photos):
    """An epoch of 64 photos in batches of 16, each resized to 256 on the shorter side and cropped to 224."""

    param_names = ["photos", "contender"]
    params = [["375x500 q90"], ["pixprep", "tensorflow_data"]]

    def by_pixprep(self) -> Call:
        files, prepare = self.files * 16, transforms.ResizeToTensor(256, crop=224, mode="imagenet", device=None)
        return lambda: collections.deque(pixprep.iter_batches(files, 16, prepare), 1)[0][1][-1]

    def by_tensorflow_data(self) -> Call:
        """As TensorFlow's ImageNet models do it: only the crop is decoded, with no antialiasing, and channels last."""
        tf = library("tensorflow")

        def load(data: Any) -> Any:
            sides = tf.io.extract_jpeg_shape(data)[:2]
            side = tf.reduce_min(sides) * 224 // 256
            crop = tf.io.decode_and_crop_jpeg(data, tf.concat([(sides - side + 1) // 2, [side, side]], 0), 3)
            return (tf.image.resize(crop, (224, 224)) - MEAN.ravel()) * (1 / STD.ravel())

        options = tf.data.Options()
        options.threading.private_threadpool_size = THREADS
        batches = tf.data.Dataset.from_tensor_slices(self.files * 16).map(load, THREADS).batch(16).with_options(options)
        return lambda: np.asarray(collections.deque(batches, 1)[0])[-1].transpose(2, 0, 1)


class LoadBatchOnTwoThreads(Photos):
    """32 photos into one batch, by us on two threads and on one."""

    param_names = ["photos", "contender"]
    params = [["375x500 q90"], ["pixprep", "pixprep_one_thread"]]

    def by_pixprep(self, threads: int = 2) -> Call:
        def call() -> NDArray:
            pixprep.set_num_threads(threads)
            return pixprep.load_batch(self.files * 8, 256, crop=224, mode="imagenet")[-1]

        return call

    def by_pixprep_one_thread(self) -> Call:
        return self.by_pixprep(1)
