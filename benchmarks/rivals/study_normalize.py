"""Is normalising channel by channel faster than on the whole array?

Each form works on a 375x500 float32 image with ImageNet's mean and std: forward it subtracts and divides, and
inverse it multiplies and adds. The forms are timed alone, and then inside a DataLoader that decodes JPEGs.
"""

import abc
import io
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from PIL import Image

import pixprep
from benchmarks import exact, inputs

from .contest import Call, Study, library, only_if

Form = Callable[[NDArray], object]

SIZE = "375x500"
MEAN, STD = inputs.MEAN.astype(np.float32), inputs.STD.astype(np.float32)
FORMS = ["numpy_whole", "numpy_channels", "numpy_expression", "torch_whole", "torch_channels", "pixprep"]

# Kept until exit. The cycle collector would close a loader's queues first, and then wait seconds for each worker.
_loaders: list[object] = []


class Forms(Study):
    def arrange(self, direction: str, layout: str, frame: NDArray) -> None:
        self.is_forward, self.layout, self.frame = direction == "forward", layout, frame
        self.mean, self.std = self.laid_out(MEAN[None, None]), self.laid_out(STD[None, None])

    def laid_out(self, image: NDArray) -> NDArray:
        return exact.chw(image) if self.layout == "chw" else image

    def unit(self, frame: NDArray) -> NDArray:
        return np.multiply(self.laid_out(frame), np.float32(1 / 255), dtype=np.float32, order="C")

    def exact(self) -> NDArray:
        inverse = exact.unit(self.frame) * inputs.STD + inputs.MEAN
        return self.laid_out(exact.normalized(self.frame) if self.is_forward else inverse)

    @abc.abstractmethod
    def timed(self, form: Form) -> Call: ...

    def in_place(self, values: NDArray, mean: object, std: object) -> NDArray:
        """The same operators serve arrays and tensors."""
        if self.is_forward:
            values -= mean
            values /= std
        else:
            values *= std
            values += mean
        return values

    def each_channel(self, image: NDArray) -> NDArray:
        for channel, (mean, std) in enumerate(zip(MEAN.tolist(), STD.tolist(), strict=True)):
            self.in_place(image[channel] if self.layout == "chw" else image[..., channel], mean, std)
        return image

    def by_numpy_whole(self) -> Call:
        """`x -= mean; x /= std`"""
        return self.timed(lambda image: self.in_place(image, self.mean, self.std))

    def by_numpy_channels(self) -> Call:
        """The same on one channel at a time."""
        return self.timed(self.each_channel)

    def by_numpy_expression(self) -> Call:
        """`(x - mean) / std`, which allocates."""
        return self.timed(lambda x: (x - self.mean) / self.std if self.is_forward else x * self.std + self.mean)

    def by_torch_whole(self) -> Call:
        """`x.sub_(mean).div_(std)`"""
        torch = library("torch")
        mean, std = torch.from_numpy(self.mean), torch.from_numpy(self.std)
        return self.timed(lambda image: self.in_place(torch.from_numpy(image), mean, std))

    def by_torch_channels(self) -> Call:
        """The same on one channel at a time."""
        torch = library("torch")
        return self.timed(lambda image: self.each_channel(torch.from_numpy(image)))

    def by_pixprep(self) -> Call:
        """`normalize` or `denormalize`, with `out=x`."""
        kernel = pixprep.normalize if self.is_forward else pixprep.denormalize
        return self.timed(lambda image: kernel(image, "imagenet", dtype="float32", layout=self.layout, out=image))


class Alone(Forms):
    """One image, already in the cache."""

    param_names = ["direction", "layout", "contender"]
    params = [["forward", "inverse"], ["hwc", "chw"], FORMS]

    def prepare(self, direction: str, layout: str) -> None:
        self.arrange(direction, layout, inputs.frame(SIZE))
        self.original = self.unit(self.frame)
        self.image = self.original.copy()

    def before_each_call(self) -> None:
        self.image[...] = self.original

    def timed(self, form: Form) -> Call:
        return lambda: form(self.image)


class Pictures:
    """A map-style dataset."""

    def __init__(self, jpeg: bytes, transform: Form) -> None:
        self.jpeg, self.transform = jpeg, transform

    def __len__(self) -> int:
        return 32

    def __getitem__(self, index: int) -> object:
        return self.transform(np.asarray(Image.open(io.BytesIO(self.jpeg))))


class InALoader(Forms):
    """An epoch of 32 JPEGs in batches of 4, with the allocator as it comes. NumPy takes HWC, and torch CHW."""

    steady_allocator = False
    param_names = ["direction", "layout", "workers", "contender"]
    params = [*Alone.params[:2], [0, 2], [*FORMS, "floor"]]

    def setup(self, direction: str, layout: str, workers: int, contender: str) -> None:
        only_if(not contender.startswith("numpy" if layout == "chw" else "torch"))
        super().setup(direction, layout, workers, contender)

    def prepare(self, direction: str, layout: str, workers: int) -> None:
        self.jpeg, self.workers = inputs.image_file(SIZE, "JPEG"), workers
        self.arrange(direction, layout, np.asarray(Image.open(io.BytesIO(self.jpeg))))

    def timed(self, form: Form) -> Call:
        pictures = Pictures(self.jpeg, lambda frame: form(self.unit(frame)))
        pool = {"persistent_workers": True, "multiprocessing_context": "fork"} if self.workers else {}
        loader = library("torch.utils.data").DataLoader(pictures, batch_size=4, num_workers=self.workers, **pool)
        _loaders.append(loader)

        def epoch() -> object:
            for batch in loader:
                last = batch[-1]
            return last

        return epoch

    def by_floor(self) -> Call:
        """The same loader with no normalising."""
        return self.timed(lambda image: image)
