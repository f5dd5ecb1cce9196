"""The kernels as picklable callables, for torchvision's `Compose` and for DataLoader workers.

>>> import numpy as np
>>> prepare = ResizeToTensor(256, crop=224, mode="imagenet")
>>> tuple(prepare(np.zeros((375, 500, 3), np.uint8)).shape)
(3, 224, 224)

`Augment` is for training. Each of the others checks its function's arguments when it is made, and is called
with one image or one file (a path, bytes or an open file). To mix with torchvision's own, they differ from the
functions in these ways:

- A torch tensor whose shape could be either "chw" or "hwc" is "chw".
- `ToTensor`, `ResizeToTensor` and `Letterbox` give a torch tensor, provided that torch had been imported
  when they were made. `device=None` gives NumPy arrays in any case.
- torchvision's transforms pass over NumPy arrays. So if it had been imported, a PIL image or a file gives a PIL image
  through `Resize`, a (C, H, W) tensor through `Normalize`, and a `Mask` through `DecodeMask`.
- `Resize` uses nearest on a torchvision `Mask`. Under "nearest", a palette image stays one, with the same indices.
"""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pixprep._collating import Sample
from pixprep._inputs.arguments import as_stats
from pixprep._inputs.frameworks import annotation_type
from pixprep._inputs.pillow import is_pil
from pixprep._inputs.sizes import Size, as_box, as_size
from pixprep._io.sources import Source
from pixprep._plans.augmentation import Params
from pixprep._plans.filters import Exact, Interpolation, filter_named
from pixprep._plans.geometry import letterbox_of, resize_of
from pixprep._plans.masks import Unknown, decoded_type
from pixprep._plans.options import ColorSpace, Device, Dtype, LayoutName, Mode, PixelFormat
from pixprep._plans.pipeline import check_request, request_of
from pixprep._plans.scaling import values_of
from pixprep.convert import normalize, to_tensor
from pixprep.files import load_image, load_mask, load_tensor
from pixprep.letterboxing import letterbox
from pixprep.masks import decode_mask
from pixprep.palettes import VOC, Palette, _tables_of
from pixprep.resizing import resize, resize_to_tensor
from pixprep.transforms._augment import Augment
from pixprep.transforms._base import Transform

__all__ = [
    "Augment",
    "DecodeMask",
    "Letterbox",
    "Normalize",
    "Params",
    "Resize",
    "ResizeToTensor",
    "Sample",
    "ToTensor",
]


class ToTensor(Transform):
    """`pixprep.to_tensor`, as in `ToTensor("imagenet")`."""

    _function = to_tensor

    def __init__(
        self,
        mode: Mode | None = "unit",
        *,
        mean: ArrayLike | None = None,
        std: ArrayLike | None = None,
        max_value: float | None = None,
        bgr: bool = False,
        pixel_format: PixelFormat | None = None,
        color_space: ColorSpace = "bt601",
        dtype: Dtype = "float32",
        layout: LayoutName | None = None,
        out_layout: LayoutName = "chw",
        device: Device | None = "auto",
        orient: bool = True,
    ) -> None:
        self._hold(ToTensor.__init__, locals())
        values = values_of(mode, mean, std, max_value, bgr, dtype)
        check_request(request_of(layout, out_layout, values, None, pixel_format, color_space))


class Normalize(Transform):
    """`pixprep.normalize`, as in `Normalize("imagenet")` or `Normalize(mean=0.5, std=0.5)`."""

    _function = normalize

    def __init__(
        self,
        mode: Mode | None = None,
        *,
        mean: ArrayLike | None = None,
        std: ArrayLike | None = None,
        max_value: float | None = None,
        bgr: bool = False,
        dtype: Dtype | None = None,
        layout: LayoutName | None = None,
        orient: bool = True,
    ) -> None:
        self._hold(Normalize.__init__, locals())
        check_request(request_of(layout, None, values_of(mode, mean, std, max_value, bgr, dtype), None))

    def _load(self, source: Source, options: dict[str, Any]) -> Any:
        if not self._for_torchvision:
            return super()._load(source, options)
        return self._to_tensor(load_image(source, orient=options.pop("orient", True)), options | {"layout": "hwc"})

    def _apply(self, image: Any, options: dict[str, Any]) -> Any:
        return (
            self._to_tensor(image, options)
            if self._for_torchvision and is_pil(image)
            else super()._apply(image, options)
        )

    def _to_tensor(self, image: Any, options: dict[str, Any]) -> Any:
        return to_tensor(image, device="cpu", **options)


class Resize(Transform):
    """`pixprep.resize`, as in `Resize(256)`."""

    _function = resize
    _annotations = ("Mask",)

    def __init__(
        self,
        size: Size,
        interpolation: Interpolation = "bilinear",
        *,
        box: Sequence[int] | None = None,
        flip: bool = False,
        antialias: bool = True,
        exact: Exact = False,
        layout: LayoutName | None = None,
        orient: bool = True,
    ) -> None:
        self._hold(Resize.__init__, locals())
        resizing = resize_of(as_size(size), interpolation, antialias, None, as_box(box), flip, exact)
        check_request(request_of(layout, None, None, resizing))

    def _load(self, source: Source, options: dict[str, Any]) -> Any:
        result = super()._load(source, options)
        return (
            sys.modules["PIL.Image"].fromarray(result) if self._for_torchvision and result.dtype == "uint8" else result
        )

    def _apply(self, image: Any, options: dict[str, Any]) -> Any:
        if annotation_type(image):
            masks = image.reshape(-1, *image.shape[-2:])
            options.update(interpolation="nearest", layout="hw", exact=False)
            result = resize(masks, **options)
            return result.reshape(*image.shape[:-2], *result.shape[1:]).as_subclass(type(image))
        if is_pil(image) and image.mode == "P" and filter_named(options.get("interpolation", "bilinear")) == "nearest":
            return self._resize_indices(image, options)
        result = super()._apply(image, options)
        return sys.modules["PIL.Image"].fromarray(result) if self._for_torchvision and is_pil(image) else result

    def _resize_indices(self, image: Any, options: dict[str, Any]) -> Any:
        options["layout"] = "hw"
        indices = resize(np.asarray(image), **options)
        result = sys.modules["PIL.Image"].fromarray(indices)
        result.putpalette(image.getpalette(None) or [], image.palette.mode if image.palette else "RGB")
        result.info = image.info.copy()
        return result


class ResizeToTensor(Transform):
    """`pixprep.resize_to_tensor`, as in `ResizeToTensor(256, crop=224, mode="imagenet")`.

    A file goes to `load_tensor`, with any `draft=` and `orient=`.
    """

    _function = resize_to_tensor

    def __init__(
        self,
        size: Size,
        interpolation: Interpolation = "bilinear",
        *,
        crop: Size | None = None,
        box: Sequence[int] | None = None,
        flip: bool = False,
        antialias: bool = True,
        exact: Exact = False,
        mode: Mode | None = "unit",
        mean: ArrayLike | None = None,
        std: ArrayLike | None = None,
        max_value: float | None = None,
        bgr: bool = False,
        pixel_format: PixelFormat | None = None,
        color_space: ColorSpace = "bt601",
        dtype: Dtype = "float32",
        layout: LayoutName | None = None,
        out_layout: LayoutName = "chw",
        device: Device | None = "auto",
        draft: bool = False,
        orient: bool = True,
    ) -> None:
        self._hold(ResizeToTensor.__init__, locals())
        values = values_of(mode, mean, std, max_value, bgr, dtype)
        resizing = resize_of(as_size(size), interpolation, antialias, as_size(crop), as_box(box), flip, exact)
        check_request(request_of(layout, out_layout, values, resizing, pixel_format, color_space))

    def _load(self, source: Source, options: dict[str, Any]) -> Any:
        options.update({"device": "cpu"} if self._makes_torch else {}, layout=None)
        options = {name: value for name, value in options.items() if name not in ("pixel_format", "color_space")}
        return load_tensor(source, **options)


class Letterbox(Transform):
    """`pixprep.letterbox`, as in `Letterbox(640)`. It gives the tensor, or with `with_placement=True` both."""

    _function = letterbox

    def __init__(
        self,
        size: Size = 640,
        *,
        interpolation: Interpolation = "bilinear",
        stride: int | None = None,
        scale_up: bool = True,
        fill: ArrayLike = 114,
        mode: Mode | None = "unit",
        mean: ArrayLike | None = None,
        std: ArrayLike | None = None,
        max_value: float | None = None,
        bgr: bool = False,
        pixel_format: PixelFormat | None = None,
        color_space: ColorSpace = "bt601",
        dtype: Dtype = "float32",
        layout: LayoutName | None = None,
        out_layout: LayoutName = "chw",
        device: Device | None = "auto",
        orient: bool = True,
        with_placement: bool = False,
    ) -> None:
        self._hold(Letterbox.__init__, locals())
        self.with_placement = self.options.pop("with_placement", False)
        values = values_of(mode, mean, std, max_value, bgr, dtype)
        fitting = letterbox_of(as_size(size), stride, scale_up, as_stats(fill, "fill") or (), interpolation)
        check_request(request_of(layout, out_layout, values, fitting, pixel_format, color_space))

    def _apply(self, image: Any, options: dict[str, Any]) -> Any:
        both = super()._apply(image, options)
        return both if self.with_placement else both[0]


class DecodeMask(Transform):
    """`pixprep.decode_mask`, as in `DecodeMask(VOC, unknown=255)`. A file goes to `load_mask`."""

    _function = decode_mask
    _annotations = ("Mask",)

    def __init__(
        self, palette: Palette = VOC, *, unknown: Unknown = "raise", bgr: bool = False, layout: LayoutName | None = None
    ) -> None:
        self._hold(DecodeMask.__init__, locals())
        decoded_type(_tables_of(palette), unknown)
        check_request(request_of(layout, None, None, None))

    def _load(self, source: Source, options: dict[str, Any]) -> Any:
        labels = load_mask(source, **{name: options[name] for name in ("palette", "unknown") if name in options})
        return _as_mask(labels) if self._for_torchvision else labels

    def _apply(self, image: Any, options: dict[str, Any]) -> Any:
        labels = super()._apply(image, options)
        return _as_mask(labels) if annotation_type(image) or (self._for_torchvision and is_pil(image)) else labels


def _as_mask(labels: Any) -> Any:
    from torchvision import tv_tensors

    return tv_tensors.Mask(labels)
