"""Our kernels under the methods of transformers' two back ends. What a step does not take goes on to the library."""

import functools
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
from transformers.image_processing_backends import PilBackend, TorchvisionBackend
from transformers.image_utils import SizeDict

from pixprep._dispatch import delivered
from pixprep._inputs.arrays import Array
from pixprep._io.sources import is_source
from pixprep._plans.filters import PILLOW_NUMBERS, TORCH_FILTERS
from pixprep._processors import steps

# The methods that we stand in for or rely on, with the parameters that they open with.
_OF_BOTH = {
    "_preprocess_image_like_inputs": "images args",
    "fetch_images": "image_url_or_urls",
    "process_image": "image do_convert_rgb input_data_format",
    "rescale": "image scale",
    "normalize": "image mean std",
}
_SHAPES = {
    PilBackend: {**_OF_BOTH, "resize": "image size resample reducing_gap kwargs"},
    TorchvisionBackend: {
        **_OF_BOTH,
        "resize": "image size resample antialias kwargs",
        "rescale_and_normalize": "images do_rescale rescale_factor do_normalize image_mean image_std",
        "_fuse_mean_std_and_rescale_factor": "",
    },
}
# These go on to cut patches whose channels come last, which torch copies far faster if the memory lies so already.
_PATCH_CHANNELS_LAST = ("Gemma4", "Gemma4Unified", "Lfm2Vl", "NeoMME", "Siglip2")
_NOISE = np.random.default_rng(0).integers(0, 256, (3, 23, 31), np.uint8)


class _Decoding:
    def fetch_images(self, image_url_or_urls: Any) -> Any:
        """The library reads a path or a URL that is a string. We add the other kinds of file."""
        source = image_url_or_urls
        if isinstance(source, str) or not is_source(source):
            return super().fetch_images(source)  # type: ignore[misc]
        return steps.decoded(source, bool(getattr(self, "do_convert_rgb", False)))


class OverPil(_Decoding, PilBackend):  # type: ignore[misc]
    def process_image(
        self, image: Any, do_convert_rgb: Any = None, input_data_format: Any = None, **kwargs: Any
    ) -> Any:
        ours = steps.planes(image, input_data_format)
        return super().process_image(image, do_convert_rgb, input_data_format, **kwargs) if ours is None else ours

    def resize(self, image: Any, size: Any, resample: Any = None, reducing_gap: Any = None, **kwargs: Any) -> Any:
        filter_, ours = steps.filter_of(resample), None
        takes = _is_image(image) and image.dtype == np.uint8 and len(image) in (1, 3) and reducing_gap is None
        if takes and filter_ and isinstance(resample, int | None) and resizes_alike(PilBackend, filter_, True):
            ours = steps.resized(image, size, filter_, True, True)
        return super().resize(image, size, resample, reducing_gap, **kwargs) if ours is None else ours

    def rescale(self, image: Any, scale: Any, **kwargs: Any) -> Any:
        ours = steps.rescaled(image, scale, True) if _is_image(image) else None
        return super().rescale(image, scale, **kwargs) if ours is None else ours

    def normalize(self, image: Any, mean: Any, std: Any, **kwargs: Any) -> Any:
        ours = steps.normalized(image, mean, std) if _is_image(image) else None
        return super().normalize(image, mean, std, **kwargs) if ours is None else ours


class OverTorchvision(_Decoding, TorchvisionBackend):  # type: ignore[misc]
    def process_image(
        self, image: Any, do_convert_rgb: Any = None, input_data_format: Any = None, device: Any = None, **kwargs: Any
    ) -> Any:
        if (ours := steps.planes(image, input_data_format)) is None:
            return super().process_image(image, do_convert_rgb, input_data_format, device, **kwargs)
        return delivered(ours, "cpu" if device is None else device)

    def resize(self, image: Any, size: Any, resample: Any = None, antialias: Any = True, **kwargs: Any) -> Any:
        filter_, smooths = steps.filter_of(resample), bool(antialias)

        def step(pixels: Array) -> Array | None:
            if pixels.dtype != np.uint8 or not filter_ or not resizes_alike(TorchvisionBackend, filter_, smooths):
                return None
            return steps.resized(pixels, size, filter_, smooths, "torchvision")

        ours = _on_tensor(step, image)
        return super().resize(image, size, resample, antialias, **kwargs) if ours is None else ours

    def rescale(self, image: Any, scale: Any, **kwargs: Any) -> Any:
        ours = _on_tensor(lambda pixels: steps.rescaled(pixels, scale, False), image)
        return super().rescale(image, scale, **kwargs) if ours is None else ours

    def rescale_and_normalize(
        self, images: Any, do_rescale: Any, rescale_factor: Any, do_normalize: Any, image_mean: Any, image_std: Any
    ) -> Any:
        ours = None
        if do_normalize and not _own_normalizing(type(self)):
            white, last = 1 / rescale_factor if do_rescale else 1, family_of(type(self)) in _PATCH_CHANNELS_LAST
            ours = _on_tensor(lambda pixels: steps.normalized(pixels, image_mean, image_std, white, last), images)
        if ours is not None:
            return ours
        return super().rescale_and_normalize(images, do_rescale, rescale_factor, do_normalize, image_mean, image_std)


BENEATH: dict[type, type] = {PilBackend: OverPil, TorchvisionBackend: OverTorchvision}


def family_of(kind: type) -> str | None:
    """The name of one of transformers' own processors, less its ending. A user's subclass has none."""
    is_theirs = kind.__module__.startswith("transformers.models.")
    return kind.__name__.removesuffix("Pil").removesuffix("ImageProcessor") if is_theirs else None


def _is_image(image: Any) -> bool:
    return type(image) is np.ndarray and image.ndim == 3 and image.size > 0


def _on_tensor(step: Callable[[Array], Array | None], images: Any) -> Any:
    pixels = None if isinstance(images, np.ndarray) else steps.viewed(images)
    result = None if pixels is None or pixels.ndim < 3 else step(pixels)
    return None if result is None else delivered(result, "cpu")


def _own_normalizing(kind: type) -> bool:
    """Whether the processor replaces a method that `rescale_and_normalize` calls."""
    names = "normalize", "_fuse_mean_std_and_rescale_factor"
    return any(getattr(kind, name) is not getattr(TorchvisionBackend, name) for name in names)


@functools.cache
def resizes_alike(backend: type, filter_: str, antialias: bool) -> bool:
    """Whether the installed library gives our pixels. torchvision's depend on its release and on the CPU."""
    on_torch = backend is TorchvisionBackend
    if on_torch and filter_ not in (TORCH_FILTERS if antialias else TORCH_FILTERS[:2]):
        return False
    image = delivered(_NOISE, "cpu" if on_torch else None)
    return all(
        np.array_equal(
            steps.resized(_NOISE, size, filter_, antialias, "torchvision" if on_torch else True),  # type: ignore[arg-type]
            backend().resize(image, size, PILLOW_NUMBERS.index(filter_), antialias=antialias),
        )
        for size in (SizeDict(height=40, width=12), SizeDict(shortest_edge=9))
    )


def unknown_shape() -> str | None:
    """The first of the back ends' methods that is not as these classes expect."""
    for backend, methods in _SHAPES.items():
        for name, opening in methods.items():
            method = getattr(backend, name, None)
            if method is None or not " ".join(inspect.signature(method).parameters).startswith(f"self {opening}"):
                return f"{backend.__name__}.{name} has changed"
    return None


def description(processor: Any) -> list[str]:
    """Whose each of the back end's steps is, for the processor's own settings."""
    backend = TorchvisionBackend if isinstance(processor, OverTorchvision) else PilBackend
    filter_ = steps.filter_of(getattr(processor, "resample", None))
    ours = "pixprep, where the processor asks its back end for it with uint8 on the CPU"
    alike = filter_ and resizes_alike(backend, filter_, True)
    own = backend is TorchvisionBackend and _own_normalizing(type(processor))
    return [
        "convert: pixprep for RGB; transformers for other modes",
        "resize: " + (ours if alike else f"transformers, since pixprep does not give its pixels for {filter_} here"),
        "rescale and normalise: " + ("transformers, since the processor has its own way" if own else ours),
        "crop, tile, pad and the rest: transformers, since they are the processor's own logic",
    ]
