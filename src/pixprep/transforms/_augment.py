"""Random augmentation for training."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from pixprep import _dispatch
from pixprep._backends.arrays.augmentation import Augmenter
from pixprep._backends.arrays.pipeline import pixels_for
from pixprep._backends.files import open_picture
from pixprep._collating import Sample
from pixprep._inputs.arguments import as_stats, one_of, real_number, whole_number
from pixprep._inputs.arrays import Array
from pixprep._inputs.frameworks import annotation_type, framework_of
from pixprep._inputs.layouts import LAYOUTS, Layout, layout_of
from pixprep._inputs.sizes import Sides, Size, as_size, height_and_width, square_or_pair
from pixprep._io.picture import Reading
from pixprep._io.sources import is_source
from pixprep._plans.augmentation import WARP_FILTERS, Framing, Params
from pixprep._plans.coordinates import BoxFormat, BoxFormatName
from pixprep._plans.distributions import Distributions, checked_params
from pixprep._plans.filters import Interpolation, filter_named
from pixprep._plans.options import Device, Dtype, LayoutName, Mode
from pixprep._plans.pipeline import request_of
from pixprep._plans.scaling import scaling_for, values_of
from pixprep._randomness import Stream
from pixprep.transforms._annotations import (
    HOW_TO_LABEL,
    Mover,
    image_in,
    is_nested,
    leaves,
    turn_to_suit,
    with_leaves,
)


class Augment:
    """A random crop, flip, rotation, shift, shear and change of colour, and `to_tensor`, with one resampling.

    >>> import numpy as np
    >>> augment = Augment(224, degrees=10, brightness=0.4, mode="imagenet", seed=0)
    >>> tuple(augment(np.zeros((375, 500, 3), np.uint8)).shape)
    (3, 224, 224)

    The arguments and their distributions are those of torchvision's RandomResizedCrop, RandomHorizontalFlip,
    RandomAffine and ColorJitter, in that order. It takes a file, or a grey or RGB image of 8 or 16 bits on the CPU.

    Args:
        size: (height, width), or an int for a square.
        scale, ratio: The least and most of the crop's share of the area, and of its width over its height. A share
            above 1 zooms out onto `fill`.
        flip: The chance of a mirror image.
        degrees, shear: The most to each side, or (least, most). `shear` is along x, or four numbers for x and y.
        translate: The most, as a fraction of the size; or one for x and one for y.
        brightness, contrast, saturation, hue: The most to each side, or (least, most). Their order is random.
        interpolation: As in `resize`. With a warp or a `scale` above 1: "nearest", "bilinear" or "bicubic".
        fill: What is brought in from outside the image: a level in 0..255, or one for each channel. As in
            torchvision, it changes colour with the image.
        mask_fill: The label for that. Left out, it is 0 for a mask of 0 and 1 or of 0 and 255, and otherwise 255.
        box_format: "xyxy", "xywh" or "cxcywh" in pixels; or with "-unit" after it, in 0..1. Boxes come back in it.
        seed: With it, a draw follows from the seed, the rank, the epoch and the sample; see `set_epoch`. Without it,
            draws follow `torch.manual_seed`, or `random.seed` if torch has not been imported.
        orient: As in `load_image`. Left out, a file is turned upright, unless its labels may lie as it is stored. Then
            a mask's shape decides, and where that cannot, it is an error.
        device: Left out, results are torch tensors if torch has been imported. None gives NumPy arrays.

    The other arguments are those of `to_tensor`.
    """

    def __init__(
        self,
        size: Size,
        *,
        scale: Sequence[float] = (0.08, 1),
        ratio: Sequence[float] = (3 / 4, 4 / 3),
        flip: float = 0.5,
        degrees: ArrayLike = 0,
        translate: ArrayLike = 0,
        shear: ArrayLike = 0,
        brightness: ArrayLike = 0,
        contrast: ArrayLike = 0,
        saturation: ArrayLike = 0,
        hue: ArrayLike = 0,
        interpolation: Interpolation = "bilinear",
        fill: ArrayLike = 0,
        mask_fill: float | None = None,
        box_format: BoxFormatName = "xyxy",
        seed: int | None = None,
        orient: bool | None = None,
        mode: Mode | None = "unit",
        mean: ArrayLike | None = None,
        std: ArrayLike | None = None,
        max_value: float | None = None,
        bgr: bool = False,
        dtype: Dtype = "float32",
        layout: LayoutName | None = None,
        out_layout: LayoutName = "chw",
        device: Device | None = "auto",
    ) -> None:
        defaults = Augment.__init__.__kwdefaults__ or {}
        self._given = {"size": size} | {
            name: value for name, value in locals().items() if name in defaults and value is not defaults[name]
        }
        colors = {"brightness": brightness, "contrast": contrast, "saturation": saturation, "hue": hue}
        self._distributions = Distributions.of(scale, ratio, flip, degrees, translate, shear, **colors)
        values, levels = values_of(mode, mean, std, max_value, bgr, dtype), as_stats(fill, "fill") or (0,)
        if len(levels) not in (1, 3) or not all(0 <= level <= 255 for level in levels):
            raise ValueError(f"fill must be a level in 0..255, or one for each of 3 channels; got {fill!r}")
        scaling_for(3 if values.needs_rgb else 1, np.dtype(np.uint8), values)
        self._augmenter = Augmenter(
            square_or_pair(as_size(size), "size"),
            filter_named(interpolation),
            (levels[0], levels[len(levels) // 2], levels[-1]),
            values,
            Layout(one_of(out_layout, "out_layout", LAYOUTS), False),
        )
        self._check_filter(self._distributions.may_warp or self._distributions.may_zoom_out)
        self._request = request_of(layout, out_layout, values, None)
        self._mask_fill = None if mask_fill is None else real_number(mask_fill, "mask_fill")
        self._box_format, self._orient = BoxFormat.named(box_format), orient
        self._reading = Reading(orient is None or bool(orient))
        seed = None if seed is None else whole_number(seed, "seed", 0, 2**128)
        self._stream = Stream(seed, f"{self._augmenter.size} {self._distributions}")
        self._device = _dispatch.chosen_device(device)

    @overload
    def __call__(self, image: Any, *more: Any, index: int | None = ..., params: Params | None = ...) -> Any: ...
    @overload
    def __call__(
        self,
        image: Any,
        *,
        mask: Any = ...,
        boxes: Any = ...,
        keypoints: Any = ...,
        index: int | None = ...,
        params: Params | None = ...,
    ) -> Sample: ...
    def __call__(
        self,
        image: Any,
        *more: Any,
        mask: Any = None,
        boxes: Any = None,
        keypoints: Any = None,
        index: int | None = None,
        params: Params | None = None,
    ) -> Any:
        """The tensor; or with any labels, a `Sample`.

        Several arguments, or a tuple or a dict, are a sample of torchvision's: it comes back in the same form, with
        its image and its tv_tensors changed. No box is dropped there, so follow it with SanitizeBoundingBoxes.

        Args:
            mask: (H, W) or (N, H, W) labels. Each pixel takes the nearest.
            boxes: (K, 4) in `box_format`, and any more columns, which are kept. Each becomes the box about what is left
                of it, or is dropped. So are (K, H, W) masks and (K, J, 2 or 3) keypoints, with their boxes.
            keypoints: (..., 2) of x, y in pixels, whose centres lie at half a unit; or (..., 3), whose visibility
                becomes 0 where a point leaves the picture.
            index: Which sample this is, so that its draw does not depend on the order of the calls. `iter_batches`
                supplies it. A second call with one index in one epoch gives a second view.
            params: From `draw` or from `Sample.params`, in place of new ones.
        """
        labelled = mask is not None or boxes is not None or keypoints is not None
        if more or is_nested(image):
            if labelled:
                raise TypeError("pass one image with mask=, boxes= and keypoints=, or a sample of tv_tensors; not both")
            return self._on_sample((image, *more) if more else image, index, params)
        if not labelled:
            return self._on_image(image, index, params)[0]
        masks, points = [] if mask is None else [mask], [each for each in (boxes, keypoints) if each is not None]
        tensor, framing = self._on_image(image, index, params, masks, points)
        return self._mover(tensor, framing).sample(tensor, mask, boxes, keypoints)

    def set_epoch(self, epoch: int) -> None:
        """Make the next draws those of this epoch, as a resumed run needs.

        Each `iter_batches` then counts on by itself. With a DataLoader, call it before every epoch, as for a
        DistributedSampler. Epochs differ without it too, but then by the loader's own seed, which is torch's.
        """
        self._stream.set_epoch(whole_number(epoch, "epoch", 0, 2**62))

    def draw(self, size: Sequence[int], index: int | None = None) -> Params:
        """The parameters that the next call would have used on an image of this (height, width).

        A named tuple of box (top, left, height, width), flip, angle, translate, shear and colors.
        """
        return self._distributions.draw(self._numbers(index), height_and_width(size), self._augmenter.size)

    def __repr__(self) -> str:
        return f"Augment({', '.join(f'{name}={value!r}' for name, value in self._given.items())})"

    def _numbers(self, index: int | None) -> Iterator[int]:
        return self._stream.numbers(None if index is None else whole_number(index, "index", -(2**63), 2**64))

    def _framing(self, source: Sides, index: int | None, given: Params | None) -> Framing:
        size = self._augmenter.size
        if given is None:
            return self._distributions.draw(self._numbers(index), source, size).framing(source, size)
        framing = checked_params(given).framing(source, size)
        box, window = framing.params.box, framing.window
        if window != box and (not self._distributions.may_zoom_out or min(window.height, window.width) <= 0):
            raise ValueError(f"the box in params, {tuple(box)}, does not fit in the image, which is {source}")
        self._check_filter(framing.warps)
        return framing

    def _check_filter(self, warps: bool) -> None:
        if warps:
            name = "with a rotation, a shift, a shear or a scale above 1, interpolation"
            one_of(self._augmenter.filter, name, WARP_FILTERS)

    def _on_image(
        self, image: Any, index: int | None, given: Params | None, masks: Sequence[Any] = (), points: Sequence[Any] = ()
    ) -> tuple[Any, Framing]:
        device = self._device
        if is_source(image):
            with open_picture(image, self._reading) as picture:
                if self._orient is None and (masks or points):
                    turn_to_suit(picture, masks, points)
                framing = self._framing(picture.sides, index, given)
                result = self._augmenter.on_picture(picture, framing)
        else:
            pixels = self._pixels(image)
            framing = self._framing((pixels.shape[2], pixels.shape[3]), index, given)
            result = self._augmenter.on_array(pixels, framing)
            if device is None and framework_of(image.__class__) == "torch":
                device = "cpu"
        return _dispatch.delivered(result, device, None, self._augmenter.values), framing

    def _mover(self, tensor: Any, framing: Framing) -> Mover:
        device = None if isinstance(tensor, np.ndarray) else tensor.device
        return Mover(framing, self._box_format, self._mask_fill, device)

    def _pixels(self, image: Any) -> Array:
        """As (1, C, H, W)."""
        if annotation_type(image):
            raise TypeError(f"Augment takes an image first, not a torchvision {annotation_type(image)}")
        if not getattr(image, "is_cpu", True) or getattr(image, "requires_grad", False):
            raise TypeError("Augment takes an image on the CPU; device= moves its result")
        array = pixels_for(image, self._request)
        layout = Layout.of(array.shape, layout_of(image, self._request.layout))
        pixels = layout.nchw(array)
        if array.dtype.char not in "BH":
            raise TypeError(f"Augment takes a uint8 or uint16 image, and scales it itself; got {array.dtype.name}")
        if layout.batched or pixels.shape[1] not in (1, 3) or not pixels.size:
            raise ValueError(f"Augment takes one grey or RGB image, got shape {array.shape} as {layout.axes!r}")
        return pixels

    def _on_sample(self, sample: Any, index: int | None, params: Params | None) -> Any:
        parts = list(leaves(sample))
        image, arrays = image_in(parts)
        masks = [part for part in parts if annotation_type(part) == "Mask"]
        points = [part for part in parts if hasattr(part, "canvas_size")]
        tensor, framing = self._on_image(image, index, params, masks, points)
        if any(tuple(array.shape[-2:]) == framing.source for array in arrays):
            raise TypeError(f"the sample holds an array of the image's size, which would not follow it. {HOW_TO_LABEL}")
        mover = self._mover(tensor, framing)
        return with_leaves(sample, lambda part: tensor if part is image else mover.moved(part))
