import functools

import numpy as np
from numpy.typing import NDArray
from PIL import Image

import pixprep
from benchmarks import exact, inputs

from .contest import Call, Contest, library, only_if


@functools.lru_cache(maxsize=1)
def job(source: str, size: tuple[int, ...], dtype: str, interpolation: str, antialias: bool) -> tuple[NDArray, NDArray]:
    """`source` is a size, with the channel count last if that is not 3."""
    image = inputs.pixels((*inputs.dimensions(source), 3)[:3], dtype)
    return image, exact.resized(image, size, interpolation, antialias)


class Resizing(Contest):
    """Each library gets the HWC image in its own type, and returns its own type."""

    def arrange(self, source: str, size: str, dtype: str, interpolation: str, antialias: bool) -> None:
        self.size, self.interpolation, self.antialias = inputs.dimensions(size), interpolation, antialias
        self.image, self.expected = job(source, self.size, dtype, interpolation, antialias)
        # Libraries that clip between their two passes lose part of a cubic's overshoot on noise.
        self.tolerance = 1e-3 if dtype == "float32" else 1.5 if interpolation in ("nearest", "bilinear") else 16

    def exact(self) -> NDArray:
        return self.expected

    def error(self, result: object) -> float:
        if hasattr(result, "get_buffer"):
            result = np.frombuffer(result.get_buffer(), self.image.dtype)
        return super().error(np.asarray(result).reshape(self.expected.shape))

    def by_pixprep(self) -> Call:
        return lambda: pixprep.resize(self.image, self.size, self.interpolation, antialias=self.antialias)

    def by_torch(self) -> Call:
        only_if(self.interpolation != "lanczos")
        torch = library("torch")
        batch, interpolate = torch.from_numpy(self.image[None]).permute(0, 3, 1, 2), torch.nn.functional.interpolate
        mode = "nearest-exact" if self.interpolation == "nearest" else self.interpolation
        return lambda: interpolate(batch, self.size, mode=mode, antialias=self.antialias).permute(0, 2, 3, 1)

    def by_pillow(self) -> Call:
        only_if(self.image.dtype == np.uint8 and self.image.shape[2] != 4)  # it would premultiply alpha
        image, resampling = Image.fromarray(self.image.squeeze()), Image.Resampling[self.interpolation.upper()]
        return lambda: image.resize(self.size[::-1], resampling)

    def by_cykooz_resizer(self) -> Call:
        cykooz = library("cykooz_resizer")
        height, width, channels = self.image.shape
        name = ("U8" if self.image.dtype == np.uint8 else "F32") + (f"x{channels}" if channels > 1 else "")
        kind = getattr(cykooz.PixelType, name)
        filter_ = {"bilinear": "bilinear", "bicubic": "catmull_rom", "lanczos": "lanczos3"}[self.interpolation]
        options = cykooz.ResizeOptions(cykooz.ResizeAlg.convolution(cykooz.FilterType[filter_]), use_alpha=False)
        resizer, source = cykooz.Resizer(), cykooz.ImageData(width, height, kind, self.image.tobytes())

        def call() -> object:
            result = cykooz.ImageData(*self.size[::-1], kind)
            resizer.resize(source, result, options)
            return result

        return call

    def by_opencv(self) -> Call:
        cv2 = library("cv2")
        flag = cv2.INTER_LINEAR if self.interpolation == "bilinear" else cv2.INTER_NEAREST_EXACT
        return lambda: cv2.resize(self.image, self.size[::-1], interpolation=flag)

    def by_floor(self) -> Call:
        return self.image.max


class Resize(Resizing):
    """uint8 RGB to 224x224, antialiased."""

    param_names = ["source", "interpolation", "contender"]
    params = [
        ["1080x1920", "375x500"],
        ["bilinear", "bicubic", "lanczos"],
        ["pixprep", "torch", "cykooz_resizer", "pillow", "floor"],
    ]

    def prepare(self, source: str, interpolation: str) -> None:
        self.arrange(source, "224x224", "uint8", interpolation, True)


class ResizePlain(Resizing):
    """uint8 RGB to 224x224, with no antialiasing."""

    param_names = Resize.param_names
    params = [["1080x1920", "375x500"], ["bilinear", "nearest"], ["pixprep", "opencv", "torch"]]

    def prepare(self, source: str, interpolation: str) -> None:
        self.arrange(source, "224x224", "uint8", interpolation, False)

    def error(self, result: object) -> float:
        """Where a centre falls between two pixels, either is the nearest."""
        if self.interpolation != "nearest":
            return super().error(result)
        ties = [(2 * np.arange(224) + 1) * side % 448 == 0 for side in self.image.shape[:2]]
        return super().error(
            np.where((ties[0][:, None] | ties[1])[..., None], self.expected, np.asarray(result).reshape(224, 224, 3))
        )


class ResizeShapes(Resizing):
    """Bilinear, on other shapes and types. Exactly half the size has a faster path, here and in OpenCV."""

    param_names = ["case", "antialias", "contender"]
    params = [
        [
            "32x32 to 224x224",
            "333x517x1 to 111x201",
            "720x1280x4 to 360x640",
            "720x1280x4 to 300x533",
            "2160x3840 to 1080x1920",
            "1080x1920 to 224x224 float32",
        ],
        [True, False],
        ["pixprep", "torch", "cykooz_resizer", "pillow", "opencv"],
    ]

    def prepare(self, case: str, antialias: bool) -> None:
        source, _, size, dtype, *_ = f"{case} uint8".split()
        self.arrange(source, size, dtype, "bilinear", antialias)

    def setup(self, case: str, antialias: bool, contender: str) -> None:
        only_if(contender not in (["opencv"] if antialias else ["cykooz_resizer", "pillow"]))
        super().setup(case, antialias, contender)


class ResizeToTensor(Contest):
    """uint8 RGB to 256 on the shorter side, a centre crop of 224, ImageNet normalisation and CHW."""

    param_names = ["source", "contender"]
    params = [["375x500", "1080x1920"], ["pixprep", "torchvision", "torchvision_planar", "pillow"]]
    tolerance = 0.02  # a level

    def prepare(self, source: str) -> None:
        self.image = inputs.frame(source)
        self.mean, self.std = (np.float32(values * 255)[:, None, None] for values in (inputs.MEAN, inputs.STD))

    def exact(self) -> NDArray:
        return exact.classification_tensor(self.image)

    def by_pixprep(self) -> Call:
        return lambda: pixprep.resize_to_tensor(self.image, 256, crop=224, mode="imagenet")

    def by_torchvision(self, planar: bool = False) -> Call:
        """Channels-last resizes fastest. Normalising in place, in levels, saves the scaling pass."""
        torch, v2 = library("torch"), library("torchvision.transforms.v2.functional")
        image = torch.from_numpy(self.image).permute(2, 0, 1)
        image, mean, std = (
            image.contiguous() if planar else image,
            self.mean.ravel().tolist(),
            self.std.ravel().tolist(),
        )

        def call() -> object:
            crop = v2.center_crop(v2.resize(image, [256]), [224])
            return v2.normalize(crop.to(torch.float32, memory_format=torch.contiguous_format), mean, std, inplace=True)

        return call

    def by_torchvision_planar(self) -> Call:
        return self.by_torchvision(planar=True)

    def by_pillow(self) -> Call:
        image = Image.fromarray(self.image)
        width = 256 * image.width // image.height
        left = round((width - 224) / 2)

        def call() -> NDArray:
            crop = image.resize((width, 256), Image.Resampling.BILINEAR).crop((left, 16, left + 224, 240))
            tensor = np.subtract(np.asarray(crop).transpose(2, 0, 1), self.mean, order="C")
            return np.divide(tensor, self.std, out=tensor)

        return call


class ResizeExact(Contest):
    """uint8 RGB to 224x224, with Pillow's very pixels."""

    param_names = ["source", "interpolation", "contender"]
    params = [["1080x1920", "375x500", "64x64"], ["bilinear", "bicubic", "lanczos"], ["pixprep", "pillow"]]
    tolerance = 0

    def prepare(self, source: str, interpolation: str) -> None:
        self.image, self.resampling = inputs.frame(source), Image.Resampling[interpolation.upper()]

    def exact(self) -> NDArray:
        return np.asarray(self.by_pillow()())

    def by_pixprep(self) -> Call:
        return lambda: pixprep.resize(self.image, (224, 224), self.resampling, exact=True)

    def by_pillow(self) -> Call:
        image = Image.fromarray(self.image)
        return lambda: image.resize((224, 224), self.resampling)
