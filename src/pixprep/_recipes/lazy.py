"""An image of bytes whose crop, resize, mirroring and changes of colour wait until its pixels are needed."""

import io
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Protocol

import numpy as np
from PIL import Image

from pixprep._backends import kernels
from pixprep._backends.files import open_like_pillow, resize_picture
from pixprep._inputs.arrays import Array
from pixprep._inputs.pillow_memory import view_of
from pixprep._inputs.sizes import Box, Sides
from pixprep._io.jpeg_segments import own_bytes
from pixprep._io.picture import Picture
from pixprep._io.sources import AnySource, opened
from pixprep._plans.augmentation import BoxBlur, Jitter, Rounding, Warping, gaussian_weights
from pixprep._plans.geometry import Geometry, Resizing
from pixprep._plans.scaling import Scaling

_AS_LEVELS = Scaling(np.array([[0.0, 1.0, 0.0]] * 3).tobytes(), False, False, -np.inf, np.inf, 255.0)
_MOST_CHANGES = 4  # that the kernel takes at once


class Pixels(Protocol):
    """Where an image's pixels come from."""

    def read(self, box: Box) -> Array:
        """This part, as a (1, C, H, W) view."""
        ...

    def resize(self, box: Box, resizing: Resizing, scaling: Scaling | None, target: Array) -> None:
        kernels.active.resize(self.read(box), target, resizing, scaling, True)


class ArrayPixels(Pixels):
    def __init__(self, array: Array) -> None:
        self._array = array

    def read(self, box: Box) -> Array:
        part: Array = self._array if box[2:] == self._array.shape[2:] else box.of(self._array)
        return part


class PillowPixels(Pixels):
    """They are read where they lie, if Pillow allows."""

    def __init__(self, image: Image.Image) -> None:
        self._image = image

    def read(self, box: Box) -> Array:
        if (view := view_of(self._image)) is not None:
            part: Array = box.of(_nchw(view))
            return part
        image = self._image.crop((box.left, box.top, box.left + box.width, box.top + box.height))
        return _nchw(np.asarray(image) if (view := view_of(image)) is None else view)


class FilePixels(Pixels):
    """The first request decodes only its own part. Any other decodes the whole file, once."""

    def __init__(self, source: AnySource) -> None:
        with opened(source) as file:
            file.stream.seek(0)
            is_jpeg = file.stream.read(3) == b"\xff\xd8\xff"
            file.stream.seek(0)
            self._data = own_bytes(file.stream) if is_jpeg else file.stream.read()
        self._file = file._replace(is_ours=False)
        self._unread: Picture | None = self._open()
        self._whole: Array | None = None
        self.sides = self._unread.sides

    def _open(self) -> Picture:
        file: Any = self._file._replace(stream=io.BytesIO(self._data))
        return open_like_pillow(file)

    def info(self) -> dict[Any, Any]:
        """What Pillow finds in the header, such as EXIF."""
        return {key: value for key, value in Image.open(io.BytesIO(self._data)).info.items() if key != "transparency"}

    def _read_whole(self) -> Array:
        if self._whole is None:
            picture, self._unread = self._unread or self._open(), None
            self._whole = _nchw(picture.read())
        return self._whole

    def read(self, box: Box) -> Array:
        if self._unread is None or box[2:] == self.sides:
            part: Array = box.of(self._read_whole())
            return part
        picture, self._unread = self._unread, None
        return _nchw(picture.read(box))

    def resize(self, box: Box, resizing: Resizing, scaling: Scaling | None, target: Array) -> None:
        if self._unread is None:
            return super().resize(box, resizing, scaling, target)
        picture, self._unread, sides = self._unread, None, target.shape[2:]
        resize_picture(picture, Geometry(self.sides, resizing, sides, Box(0, 0, *sides), box), scaling, target)


class LazyImage:
    """A grey or RGB image, whose value never changes. Each operation gives a new one.

    What is pending comes in this order: a window of the source, a resize of it, changes of colour, and mirroring.
    An operation that does not fit that order has the earlier ones carried out first, and their result is kept.
    """

    __slots__ = ("_changes", "_mirrored", "_resizing", "_rounding", "_source", "_window", "channels", "sides")

    def __init__(self, source: Pixels, channels: int, sides: Sides) -> None:
        self.channels, self.sides = channels, sides
        self._source, self._window = source, Box(0, 0, *sides)
        self._resizing: Resizing | None = None
        self._changes: tuple[tuple[str, float], ...] = ()
        self._rounding: Rounding = "none"  # of those changes
        self._mirrored = False

    @classmethod
    def of(cls, pixels: Array) -> "LazyImage":
        """From a (1, C, H, W) view, which must not change while the image lives."""
        return cls(ArrayPixels(pixels), pixels.shape[1], pixels.shape[2:])

    def holds(self, box: Box) -> bool:
        return 0 <= box.top < box.top + box.height <= self.sides[0] and (
            0 <= box.left < box.left + box.width <= self.sides[1]
        )

    def crop(self, box: Box) -> "LazyImage":
        if self._has("contrast"):  # which needs the mean of the whole
            self._settle()
        image, top, left = self._copy(), box.top, self.sides[1] - box.left - box.width if self._mirrored else box.left
        if resizing := self._resizing:
            image._resizing = replace(resizing, top=resizing.top + top, left=resizing.left + left)
        else:
            image._window = Box(self._window.top + top, self._window.left + left, box.height, box.width)
        image.sides = box.height, box.width
        return image

    def resize(self, resizing: Resizing) -> "LazyImage":
        pending = self._resizing or self._changes or self._mirrored
        image = LazyImage.of(self.pixels()) if pending else self._copy()
        image._resizing, image.sides = resizing, (resizing.height, resizing.width)
        return image

    def mirror(self) -> "LazyImage":
        image = self._copy()
        image._mirrored = not self._mirrored
        return image

    def turn_upside_down(self) -> "LazyImage":
        return self._holding(self._settle()[:, :, ::-1])

    def pad(self, left: int, top: int, right: int, bottom: int, fill: tuple[int, ...]) -> "LazyImage":
        """`fill` has a level for each channel."""
        target, box = (
            self._new((top + self.sides[0] + bottom, left + self.sides[1] + right)),
            Box(top, left, *self.sides),
        )
        kernels.active.pad(target, box, np.array(fill, np.uint8))
        self.write(box.of(target))
        return LazyImage.of(target)

    def affine(self, sides: Sides, warping: Warping) -> "LazyImage":
        kernels.active.affine(self.pixels(), target := self._new(sides), warping)
        return LazyImage.of(target)

    def change(self, name: str, factor: float, rounding: Rounding) -> "LazyImage":
        """One of brightness, contrast, saturation and hue."""
        # The kernel makes the changes before contrast twice, and hue is too slow for that.
        is_full = len(self._changes) == _MOST_CHANGES or (name == "contrast" and (self._has(name) or self._has("hue")))
        if self._resizing or is_full or (self._changes and rounding != self._rounding):
            self._settle()
        image = self._copy()
        image._changes, image._rounding = (*self._changes, (name, factor)), rounding
        return image

    def with_channels(self, channels: int) -> "LazyImage":
        """Pillow's grey, as one channel or three."""
        grey = (self.change("saturation", 0, "pillow") if self.channels == 3 else self)._settle()[:, :1]
        return self._holding(np.broadcast_to(grey, (1, channels, *self.sides)))

    def look_up(self, tables: Array) -> "LazyImage":
        """`tables` has 256 levels for each channel."""
        return self._through(kernels.active.look_up, tables)

    def histogram(self) -> Array:
        kernels.active.histogram(self._packed(), counts := np.empty((self.channels, 256), np.int64))
        return counts

    def sharpen(self, factor: float, rounding: Rounding) -> "LazyImage":
        return self._through(kernels.active.sharpen, factor, rounding)

    def box_blur(self, blur: BoxBlur) -> "LazyImage":
        return self._through(kernels.active.box_blur, blur)

    def gaussian_blur(self, kernel_size: Any, sigma: Any) -> "LazyImage | None":
        """From torchvision's arguments. None unless they are two pairs that suit the image."""
        if not all(isinstance(pair, (list, tuple)) and len(pair) == 2 for pair in (kernel_size, sigma)):
            return None
        if min(sigma) <= 0 or not all(n % 2 and 0 < n < 2 * side for n, side in zip(kernel_size, self.sides[::-1])):  # noqa: B905
            return None
        return self._through(kernels.active.gaussian_blur, *map(gaussian_weights, kernel_size, sigma))

    def pixels(self) -> Array:
        """A (1, C, H, W) view, which must not be written to."""
        return self._settle()[..., ::-1] if self._mirrored else self._settle()

    def as_bytes(self) -> Array:
        """(H, W, C) in C order, which must not be written to."""
        if self._mirrored:
            self.write(target := self._new(self.sides))
        else:
            target = self._packed()
        return target.transpose(0, 2, 3, 1).squeeze(0)

    def write(self, target: Array, scaling: Scaling | None = None) -> None:
        """Into a (1, C, H, W) view, with all that is pending done on the way."""
        self._write(target, scaling, self._mirrored)

    def _write(self, target: Array, scaling: Scaling | None, mirrored: bool) -> None:
        if self._resizing:
            return self._source.resize(self._window, self._resizing, scaling, target[..., ::-1] if mirrored else target)
        source, core = self._source.read(self._window), kernels.active
        if self._changes:
            rgb = source if self.channels == 3 else np.broadcast_to(source, (1, 3, *self.sides))
            changes = Jitter(self._changes, False, self._rounding)
            scaling = scaling or (None if _is_packed(target) else _AS_LEVELS)
            core.jitter(rgb, target[..., ::-1] if mirrored else target, changes, scaling)
        else:
            core.convert(source[..., ::-1] if mirrored else source, target, scaling or _AS_LEVELS, True)

    def _settle(self) -> Array:
        """The pixels before mirroring, which from now on are the source."""
        if self._resizing or self._changes:
            self._write(pixels := self._new(self.sides), None, False)
        else:
            pixels = self._source.read(self._window)
        return self._keep(pixels)

    def _packed(self) -> Array:
        pixels = self._settle()
        if _is_packed(pixels):
            return pixels
        self._write(pixels := self._new(self.sides), None, False)
        return self._keep(pixels)

    def _keep(self, pixels: Array) -> Array:
        self._source, self._window, self._resizing, self._changes = (
            ArrayPixels(pixels),
            Box(0, 0, *self.sides),
            None,
            (),
        )
        return pixels

    def _through(self, kernel: Callable[..., None], *arguments: Any) -> "LazyImage":
        """For the kernels that treat left and right alike, so that mirroring can go on waiting."""
        kernel(self._packed(), target := self._new(self.sides), *arguments)
        return self._holding(target)

    def _holding(self, unmirrored: Array) -> "LazyImage":
        image = LazyImage.of(unmirrored)
        image._mirrored = self._mirrored
        return image

    def _has(self, name: str) -> bool:
        return name in dict(self._changes)

    def _new(self, sides: Sides) -> Array:
        return np.empty((1, *sides, self.channels), np.uint8).transpose(0, 3, 1, 2)

    def _copy(self) -> "LazyImage":
        image = LazyImage.__new__(LazyImage)
        image.channels, image.sides, image._rounding = self.channels, self.sides, self._rounding
        image._source, image._window, image._resizing = self._source, self._window, self._resizing
        image._changes, image._mirrored = self._changes, self._mirrored
        return image


def _is_packed(pixels: Array) -> bool:
    return pixels.transpose(0, 2, 3, 1).flags.c_contiguous


def _nchw(pixels: Array) -> Array:
    return pixels[None, None] if pixels.ndim == 2 else pixels.transpose(2, 0, 1)[None]


def fill_levels(fill: Any, channels: int) -> tuple[int, ...] | None:
    """A level for each channel, or None for any other way to name a colour."""
    levels = (0,) * channels if fill is None else (fill,) if type(fill) is int else fill
    fits = isinstance(levels, tuple) and len(levels) == channels
    return levels if fits and all(type(level) is int and 0 <= level <= 255 for level in levels) else None
