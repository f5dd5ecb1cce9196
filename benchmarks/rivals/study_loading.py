"""What is the fastest way from JPEG files to batches?

An epoch is 256 photographs, as JPEG bytes in memory, to batches of 32 ImageNet tensors, on two cores. A DataLoader has
two persistent workers. Memory is the growth of the proportional set size of the process and its workers.
"""

import collections
import io
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

import pixprep
from benchmarks import exact, inputs

from . import photos
from .contest import Call, Study, library
from .memory import WithMemory

MEAN, STD = (255 * inputs.MEAN).tolist(), (255 * inputs.STD).tolist()


class Files:
    def __init__(self, files: list[bytearray], transform: Callable[[bytearray], Any]) -> None:
        self.files, self.transform = files, transform

    def __len__(self) -> int:
        return len(self.files)

    def __getitem__(self, index: int) -> Any:
        return self.transform(self.files[index])


class Epoch(Study, WithMemory):
    param_names = ["photos", "contender"]
    params = [["375x500 q90"], ["pixprep", "pixprep_dataloader", "torchvision", "torchvision_pil"]]
    tolerance = 0.02  # a level

    def prepare(self, case: str) -> None:
        self.files = [bytearray(data) for data in photos.jpegs(case)] * 64

    def exact(self) -> NDArray:
        return exact.classification_tensor(np.asarray(Image.open(io.BytesIO(self.files[-1]))))

    def ours(self) -> Callable[[Any], Any]:
        library("torch")
        return library("pixprep.transforms").ResizeToTensor(256, crop=224, mode="imagenet")

    def loaded(self, transform: Callable[[bytearray], Any]) -> Call:
        options = {"num_workers": 2, "persistent_workers": True, "multiprocessing_context": "fork"}
        loader = library("torch").utils.data.DataLoader(Files(self.files, transform), 32, **options)
        return lambda: collections.deque(loader, 1)[0][-1]

    def by_pixprep(self) -> Call:
        """`iter_batches` on two threads."""
        prepare = self.ours()

        def epoch() -> Any:
            pixprep.set_num_threads(2)
            return collections.deque(pixprep.iter_batches(self.files, 32, prepare), 1)[0][1][-1]

        return epoch

    def by_pixprep_dataloader(self) -> Call:
        """A DataLoader that gives each file to `transforms.ResizeToTensor`."""
        return self.loaded(self.ours())

    def by_torchvision(self, as_pil: bool = False) -> Call:
        """A DataLoader: `decode_jpeg`, then v2's functions on uint8, and normalising in place."""
        torch, v2 = library("torch"), library("torchvision.transforms.v2.functional")
        decode_jpeg = library("torchvision.io").decode_jpeg

        def transform(data: bytearray) -> Any:
            image = Image.open(io.BytesIO(data)) if as_pil else decode_jpeg(torch.frombuffer(data, dtype=torch.uint8))
            crop = v2.center_crop(v2.resize(image, [256]), [224])
            crop = v2.pil_to_tensor(crop) if as_pil else crop
            return v2.normalize(crop.to(torch.float32, memory_format=torch.contiguous_format), MEAN, STD, inplace=True)

        return self.loaded(transform)

    def by_torchvision_pil(self) -> Call:
        """The same where Pillow decodes and resizes, as in `ImageFolder`."""
        return self.by_torchvision(as_pil=True)
