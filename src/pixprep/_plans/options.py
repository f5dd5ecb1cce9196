"""The types of the public functions' options. An overload names a group of keywords with `Unpack`."""

from collections.abc import Sequence
from typing import Literal, Protocol, TypeAlias, TypedDict

from numpy.typing import ArrayLike, DTypeLike

from pixprep._inputs.arrays import Out
from pixprep._inputs.layouts import LayoutName as LayoutName
from pixprep._inputs.sizes import Size
from pixprep._plans.filters import Exact, Interpolation
from pixprep._plans.masks import Unknown


class TorchDevice(Protocol):
    @property
    def type(self) -> str: ...


class TorchDtype(Protocol):
    @property
    def is_floating_point(self) -> bool: ...


Mode: TypeAlias = Literal["unit", "tf", "imagenet", "image_net", "torch", "caffe"]
PixelFormat: TypeAlias = Literal["nv12", "i420"]
ColorSpace: TypeAlias = Literal["bt601", "bt709", "bt601-full", "bt709-full"]
SamplingMode: TypeAlias = Literal["nearest", "bilinear", "bicubic"]
PaddingMode: TypeAlias = Literal["zeros", "border", "reflection"]
DetectionFormat: TypeAlias = Literal["yolov5", "yolov8", "end2end"]
Device: TypeAlias = str | int | TorchDevice
Dtype: TypeAlias = DTypeLike | TorchDtype


class ValueOptions(TypedDict, total=False):
    mean: ArrayLike | None
    std: ArrayLike | None
    max_value: float | None
    bgr: bool
    layout: LayoutName | None
    out: Out


class NormalizeOptions(ValueOptions, total=False):
    dtype: Dtype | None


class DenormalizeOptions(ValueOptions, total=False):
    dtype: Dtype
    out_layout: LayoutName | None


class TensorOptions(ValueOptions, total=False):
    dtype: Dtype
    out_layout: LayoutName


class ToTensorOptions(TensorOptions, total=False):
    pixel_format: PixelFormat | None
    color_space: ColorSpace


class GeometryOptions(TypedDict, total=False):
    box: Sequence[int] | None
    flip: bool
    antialias: bool
    exact: Exact


class ResizeOptions(GeometryOptions, total=False):
    layout: LayoutName | None
    out: Out


class ResizeToTensorOptions(GeometryOptions, ToTensorOptions, total=False):
    crop: Size | None
    mode: Mode | None


class LoadOptions(GeometryOptions, TensorOptions, total=False):
    crop: Size | None
    mode: Mode | None
    draft: bool
    orient: bool


class LetterboxOptions(ToTensorOptions, total=False):
    interpolation: Interpolation
    stride: int | None
    scale_up: bool
    fill: ArrayLike
    mode: Mode | None


class SamplingOptions(TypedDict, total=False):
    fill: ArrayLike
    layout: LayoutName | None
    out: Out


class MaskOptions(TypedDict, total=False):
    unknown: Unknown
    bgr: bool
    layout: LayoutName | None
    out: Out
