import io
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from benchmarks import exact, inputs

from .contest import Call, Contest, library


class Samples:
    def __init__(self, prepare: Callable[[], Any]) -> None:
        self.prepare = prepare

    def __len__(self) -> int:
        return 32

    def __getitem__(self, index: int) -> Any:
        return self.prepare()


class Loader(Contest):
    """32 ImageNet tensors from a DataLoader, made of 375x500 JPEGs that Pillow decodes or of decoded ones."""

    param_names = ["source", "workers", "contender"]
    params = [["jpeg", "decoded"], [0, 2], ["pixprep", "torchvision", "torchvision_pil"]]
    tolerance = 0.02  # a level

    def prepare(self, source: str, workers: int) -> None:
        data, self.workers = inputs.image_file("375x500", "jpeg"), workers
        self.image = image = Image.open(io.BytesIO(data)).copy()
        self.read = (lambda: Image.open(io.BytesIO(data))) if source == "jpeg" else (lambda: image)

    def exact(self) -> NDArray:
        return exact.classification_tensor(np.asarray(self.image))

    def error(self, result: Any) -> float:
        return super().error(result[-1])

    def epoch(self, transform: Callable) -> Call:
        torch = library("torch")
        options = {"persistent_workers": True, "multiprocessing_context": "fork"} if self.workers else {}
        loader = torch.utils.data.DataLoader(
            Samples(lambda: transform(self.read())), 8, num_workers=self.workers, **options
        )
        return lambda: list(loader)[-1]

    def by_pixprep(self) -> Call:
        library("torch")
        return self.epoch(library("pixprep.transforms").ResizeToTensor(256, crop=224, mode="imagenet"))

    def by_torchvision(self, as_pil: bool = False) -> Call:
        torch, v2 = library("torch"), library("torchvision.transforms.v2")
        steps = [v2.Resize(256), v2.CenterCrop(224)]
        steps.insert(2 if as_pil else 0, v2.ToImage())
        steps += [v2.ToDtype(torch.float32, scale=True), v2.Normalize(inputs.MEAN.tolist(), inputs.STD.tolist(), True)]
        return self.epoch(v2.Compose(steps))

    def by_torchvision_pil(self) -> Call:
        return self.by_torchvision(as_pil=True)
