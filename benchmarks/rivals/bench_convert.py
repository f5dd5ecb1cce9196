import numpy as np
from numpy.typing import NDArray

import pixprep
from benchmarks import exact, inputs

from .contest import Call, Contest, filler, library

MEAN, STD = inputs.MEAN.astype(np.float32), inputs.STD.astype(np.float32)


class ToTensor(Contest):
    """uint8 HWC to contiguous float32 CHW in 0..1."""

    param_names = ["size", "contender"]
    params = [["224x224", "640x640", "1080x1920"], ["pixprep", "numpy", "torchvision", "opencv", "floor"]]

    def prepare(self, size: str) -> None:
        self.frame = inputs.frame(size)

    def exact(self) -> NDArray:
        return exact.chw(exact.unit(self.frame))

    def by_pixprep(self) -> Call:
        return lambda: pixprep.to_tensor(self.frame)

    def by_numpy(self) -> Call:
        scale = np.float32(1 / 255)
        return lambda: np.multiply(self.frame.transpose(2, 0, 1), scale, dtype=np.float32, order="C")

    def by_torchvision(self) -> Call:
        torch, v2 = library("torch"), library("torchvision.transforms.v2.functional")
        return lambda: v2.to_dtype(v2.to_image(self.frame), torch.float32, scale=True)

    def by_opencv(self) -> Call:
        cv2 = library("cv2")
        return lambda: cv2.dnn.blobFromImage(self.frame, 1 / 255)[0]

    def by_floor(self) -> Call:
        return filler(self.frame.shape)


class Normalize(Contest):
    """uint8 HWC to float32 HWC, with ImageNet's mean and std."""

    param_names = ["size", "contender"]
    params = [["224x224", "640x640"], ["pixprep", "numpy", "albucore", "floor"]]

    def prepare(self, size: str) -> None:
        self.frame = inputs.frame(size)
        self.centre, self.scale = MEAN * 255, 1 / (STD * 255)

    def exact(self) -> NDArray:
        return exact.normalized(self.frame)

    def by_pixprep(self) -> Call:
        return lambda: pixprep.normalize(self.frame, "imagenet")

    def by_numpy(self) -> Call:
        return lambda: (self.frame - self.centre) * self.scale

    def by_albucore(self) -> Call:
        library("cv2")
        albucore = library("albucore")
        return lambda: albucore.normalize(self.frame, self.centre, self.scale)

    def by_floor(self) -> Call:
        return filler(self.frame.shape)


class NormalizeInPlace(Contest):
    """A 640x640 float32 image, normalised where it is."""

    param_names = ["layout", "contender"]
    params = [["hwc", "chw"], ["pixprep", "numpy", "torchvision", "floor"]]

    def prepare(self, layout: str) -> None:
        self.layout = layout
        self.frame = inputs.frame("640x640", "float32")
        self.original = np.ascontiguousarray(self.arranged(self.frame))
        self.image = self.original.copy()

    def arranged(self, image: NDArray) -> NDArray:
        return exact.chw(image) if self.layout == "chw" else image

    def before_each_call(self) -> None:
        self.image[...] = self.original

    def exact(self) -> NDArray:
        return self.arranged(exact.normalized(self.frame))

    def by_pixprep(self) -> Call:
        return lambda: pixprep.normalize(self.image, "imagenet", layout=self.layout, out=self.image)

    def by_numpy(self) -> Call:
        mean, std = self.arranged(MEAN[None, None]), self.arranged(STD[None, None])
        return lambda: np.divide(np.subtract(self.image, mean, out=self.image), std, out=self.image)

    def by_torchvision(self) -> Call:
        torch, v2 = library("torch"), library("torchvision.transforms.v2.functional")
        tensor = torch.from_numpy(self.image if self.layout == "chw" else exact.chw(self.image))
        mean, std = MEAN.tolist(), STD.tolist()

        def call() -> NDArray:
            v2.normalize(tensor, mean, std, inplace=True)
            return self.image

        return call

    def by_floor(self) -> Call:
        return lambda: np.negative(self.image, out=self.image)


class Denormalize(Contest):
    """A normalised float32 CHW tensor back to uint8 HWC."""

    param_names = ["size", "contender"]
    params = [["640x640"], ["pixprep", "numpy", "torch", "floor"]]

    def prepare(self, size: str) -> None:
        self.frame = inputs.frame(size)
        self.tensor = exact.chw(exact.normalized(self.frame)).astype(np.float32, order="C")
        self.scale, self.centre = STD[:, None, None] * 255, MEAN[:, None, None] * 255

    def exact(self) -> NDArray:
        return self.frame

    def by_pixprep(self) -> Call:
        return lambda: pixprep.denormalize(self.tensor, "imagenet", layout="chw", out_layout="hwc")

    def by_numpy(self) -> Call:
        def call() -> NDArray:
            levels = self.tensor * self.scale
            levels += self.centre + 0.5
            return np.stack(levels.clip(0, 255, out=levels).astype(np.uint8), axis=-1)

        return call

    def by_torch(self) -> Call:
        torch = library("torch")
        tensor, scale, centre = map(torch.from_numpy, (self.tensor, self.scale, self.centre + 0.5))
        return lambda: torch.addcmul(centre, tensor, scale).clamp_(0, 255).byte().permute(1, 2, 0).contiguous()

    def by_floor(self) -> Call:
        return self.tensor.max
