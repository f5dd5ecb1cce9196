"""The stand-in for a PIL image. See Note [The library's own code] in `__init__.py`."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from PIL import Image, ImageFilter

from pixprep._inputs.sizes import Box, Sides
from pixprep._io.sources import AnySource
from pixprep._plans.augmentation import WARP_FILTERS, Affine, BoxBlur, Warping
from pixprep._plans.filters import FILTERS, pillow_sums_rows_first
from pixprep._plans.geometry import Resizing
from pixprep._recipes.lazy import FilePixels, LazyImage, PillowPixels, fill_levels

_STATE = frozenset(vars(Image.Image()))  # the attributes of a real image
_FILTERS = {Image.Resampling[name.upper()]: name for name in FILTERS}
_FARTHEST = 32_000  # a position in pixels, past which Pillow's affine transform has other arithmetic
_WIDEST_BLUR = 12  # Pillow's running sums take the same time for any radius, and our kernel does not


def _or_as_pillow(method: Callable[..., LazyImage | None]) -> Callable[..., Image.Image]:
    """Makes a method of `StandIn` from one that gives None for the arguments that it leaves to Pillow."""

    @functools.wraps(method)
    def either(self: "StandIn", *args: Any, **kwargs: Any) -> Image.Image:
        if (lazy := method(self, *args, **kwargs)) is not None:
            return self.showing(lazy)
        result: Image.Image = getattr(self.become_real(), method.__name__)(*args, **kwargs)
        return result

    return either


class StandIn(Image.Image):
    """A grey or RGB image with no pixels yet. Any use that is not one of these methods turns it into a plain image."""

    lazy: LazyImage
    _read_info: Callable[[], dict[Any, Any]]

    def __init__(self, lazy: LazyImage, read_info: Callable[[], dict[Any, Any]]) -> None:
        mode = "RGB" if lazy.channels == 3 else "L"
        vars(self).update(lazy=lazy, _read_info=read_info, _mode=mode, _size=lazy.sides[::-1])

    @classmethod
    def for_file(cls, source: AnySource) -> "StandIn":
        """For `Image.open(source).convert("RGB")`. Only the header is read now."""
        file = FilePixels(source)
        return cls(LazyImage(file, 3, file.sides), file.info)

    def showing(self, lazy: LazyImage) -> "StandIn":
        return StandIn(lazy, self._read_info)

    def become_real(self) -> Image.Image:
        real = Image.frombytes(self._mode, self._size, self.lazy.as_bytes().data)
        real.info = self._read_info()
        self.__dict__ = vars(real)
        self.__class__ = Image.Image  # type: ignore[assignment]
        return self

    def __getattr__(self, name: str) -> Any:
        if name not in _STATE:
            raise AttributeError(f"'Image' object has no attribute {name!r}")
        return getattr(self.become_real(), name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in ("__dict__", "__class__"):
            self.become_real()
        object.__setattr__(self, name, value)

    def __eq__(self, other: object) -> bool:
        return self.become_real() == (other.become_real() if isinstance(other, StandIn) else other)

    __hash__ = None  # type: ignore[assignment]

    def __reduce_ex__(self, protocol: Any) -> Any:
        return self.become_real().__reduce_ex__(protocol)

    def copy(self) -> Image.Image:
        return self.showing(self.lazy)

    @_or_as_pillow
    def crop(self, box: Any = None) -> LazyImage | None:
        if box is None or len(box) != 4 or not type(box[0]) is type(box[1]) is type(box[2]) is type(box[3]) is int:
            return None
        part = Box(box[1], box[0], box[3] - box[1], box[2] - box[0])
        return self.lazy.crop(part) if self.lazy.holds(part) else None

    @_or_as_pillow
    def resize(self, size: Any, resample: Any = None, box: Any = None, reducing_gap: Any = None) -> LazyImage | None:
        filter_ = "bicubic" if resample is None else _FILTERS.get(resample)
        if not (filter_ and (sides := _sides_of(size)) and box is None and reducing_gap is None):
            return None
        if sides == self.lazy.sides:
            return self.lazy
        rows_first = pillow_sums_rows_first(self.lazy.sides, sides)
        return self.lazy.resize(Resizing(filter_, True, *sides, 0, 0, True, rows_first))

    @_or_as_pillow
    def transpose(self, method: Any) -> LazyImage | None:
        if method == Image.Transpose.FLIP_LEFT_RIGHT:
            return self.lazy.mirror()
        if method == Image.Transpose.FLIP_TOP_BOTTOM:
            return self.lazy.turn_upside_down()
        return None

    @_or_as_pillow
    def transform(
        self, size: Any, method: Any, data: Any = None, resample: Any = 0, fill: int = 1, fillcolor: Any = None
    ) -> LazyImage | None:
        sides, filter_, levels = _sides_of(size), _FILTERS.get(resample), fill_levels(fillcolor, self.lazy.channels)
        if method != Image.Transform.AFFINE or data is None or len(data) != 6:
            return None
        if not (sides and levels and filter_ in WARP_FILTERS and max(self._size) < _FARTHEST):
            return None
        matrix, (height, width) = Affine(*map(float, data)), sides
        if not all(
            abs(x * width) + abs(y * height) + abs(shift) < _FARTHEST for x, y, shift in (matrix[:3], matrix[3:])
        ):
            return None
        return self.lazy.affine(sides, Warping(filter_, matrix, (levels * 3)[:3]))  # type: ignore[arg-type]

    @_or_as_pillow
    def convert(self, mode: Any = None, *args: Any, **kwargs: Any) -> LazyImage | None:
        if args or kwargs or mode not in ("L", "RGB"):
            return None
        return self.lazy if mode == self._mode else self.lazy.with_channels(len(mode))

    @_or_as_pillow
    def point(self, lut: Any, mode: Any = None) -> LazyImage | None:
        if mode is not None or not isinstance(lut, list) or len(lut) != 256 * self.lazy.channels:
            return None
        try:
            tables = np.frombuffer(bytes(lut), np.uint8)
        except (TypeError, ValueError):  # Pillow rounds and clips them.
            tables = np.array(lut).round().clip(0, 255).astype(np.uint8)
        return self.lazy.look_up(tables.reshape(-1, 256))

    @_or_as_pillow
    def filter(self, filter: Any) -> LazyImage | None:
        radius = filter.radius if type(filter) is ImageFilter.GaussianBlur else None
        if not isinstance(radius, (int, float)) or not 0 < radius <= _WIDEST_BLUR:
            return None
        return self.lazy.box_blur(BoxBlur.like_gaussian(radius))

    def histogram(self, mask: Any = None, extrema: Any = None) -> list[int]:
        if mask is not None:
            return self.become_real().histogram(mask, extrema)
        counts: list[int] = self.lazy.histogram().ravel().tolist()
        return counts


def adopted(value: Any) -> Any:
    """A stand-in for a grey or RGB PIL image. Anything else comes back as it is."""
    if (
        type(value) is StandIn
        or not isinstance(value, Image.Image)
        or value.mode not in ("RGB", "L")
        or 0 in value.size
    ):
        return value
    value.load()  # which may turn a TIFF
    return StandIn(LazyImage(PillowPixels(value), len(value.mode), value.size[::-1]), value.info.copy)


def _sides_of(size: Any) -> Sides | None:
    width, height = size
    return (height, width) if type(width) is type(height) is int and 0 < min(size) <= max(size) < _FARTHEST else None
