"""Random augmentation for training."""

from __future__ import annotations

import random
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from pixprep import _dispatch
from pixprep._backends.arrays.augmentation import Augmenter
from pixprep._backends.arrays.pipeline import pixels_for
from pixprep._inputs.arguments import as_stats, one_of, real_number, whole_number
from pixprep._inputs.arrays import Array
from pixprep._inputs.frameworks import framework_of
from pixprep._inputs.layouts import LAYOUTS, Layout, layout_of
from pixprep._inputs.sizes import Sides, Size, as_size, height_and_width, square_or_pair
from pixprep._io.sources import is_source
from pixprep._plans.augmentation import WARP_FILTERS, Params
from pixprep._plans.distributions import Distributions, checked_params
from pixprep._plans.filters import Interpolation, filter_named
from pixprep._plans.pipeline import request_of
from pixprep._plans.scaling import scaling_for, values_of
from pixprep.transforms._annotations import HOW_TO_LABEL, Mover, Sample, image_in, with_leaves
from pixprep.transforms._base import annotation_type
from pixprep.transforms._randomness import Stream


class Augment:
    """A random crop, flip, rotation, shift, shear and change of colour, and `to_tensor`, with one resampling.

    >>> import numpy as np
    >>> augment = Augment(224, degrees=10, brightness=0.4, mode="imagenet", seed=0)
    >>> tuple(augment(np.zeros((375, 500, 3), np.uint8)).shape)
    (3, 224, 224)

    The arguments and their distributions are those of torchvision's RandomResizedCrop, RandomHorizontalFlip,
    RandomAffine and ColorJitter, in that order. It takes a file, or a grey or RGB uint8 image on the CPU.

    Args:
        size: (height, width), or an int for a square.
        scale, ratio: The least and most of the crop's share of the area, and of its width over its height.
        flip: The chance of a mirror image.
        degrees, shear: The most to each side, or (least, most). `shear` is along x, or four numbers for x and y.
        translate: The most, as a fraction of the size; or one for x and one for y.
        brightness, contrast, saturation, hue: The most to each side, or (least, most). Their order is random.
        interpolation: As in `resize`. With `degrees`, `translate` or `shear`: "nearest", "bilinear" or "bicubic".
        fill, mask_fill: What a warp brings in from outside: a level in 0..255, or one for each channel; and a label.
            Instance masks of 0 and 1 need mask_fill=0, unless they are bool.
        seed: The same seed gives the same samples, epoch by epoch. Each worker and each epoch has its own.
        orient: As in `load_image`.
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
        mask_fill: float = 255,
        seed: int | None = None,
        orient: bool = True,
        mode: str | None = "unit",
        mean: ArrayLike | None = None,
        std: ArrayLike | None = None,
        max_value: float | None = None,
        bgr: bool = False,
        dtype: DTypeLike = "float32",
        layout: str | None = None,
        out_layout: str = "chw",
        device: Any = "auto",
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
        self._check_filter(self._distributions.may_warp)
        self._request = request_of(layout, out_layout, values, None)
        self._mask_fill, self._orient = real_number(mask_fill, "mask_fill"), orient
        self._stream = Stream(None if seed is None else whole_number(seed, "seed", 0, 2**128))
        self._device = _dispatch.chosen_device(device)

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
            boxes: (K, 4) of x1, y1, x2, y2. Each becomes the box about what is left of it, or is dropped.
                Any more columns are kept. A pixel's centre lies at half a unit.
            keypoints: (..., 2) of x, y; or (..., 3), whose visibility becomes 0 where a point leaves the picture.
            index: The sample's position in its epoch, as `iter_batches` gives it. It decides the random numbers.
            params: From `draw` or from `Sample.params`, in place of new ones.
        """
        labelled = mask is not None or boxes is not None or keypoints is not None
        if more or isinstance(image, (tuple, list, Mapping)):
            if labelled:
                raise TypeError("pass one image with mask=, boxes= and keypoints=, or a sample of tv_tensors; not both")
            return self._on_sample((image, *more) if more else image, index, params)
        tensor, mover = self._on_image(image, index, params)
        if not labelled:
            return tensor
        moved, kept = (None, None) if boxes is None else mover.boxes(boxes)
        points = None if keypoints is None else mover.keypoints(keypoints)
        return Sample(tensor, None if mask is None else mover.mask(mask), moved, points, kept, mover.params)

    def draw(self, size: Sequence[int], index: int | None = None) -> Params:
        """The parameters that the next call would have used on an image of this (height, width).

        A named tuple of box (top, left, height, width), flip, angle, translate, shear and colors.
        """
        return self._drawn(self._next_seed(index), height_and_width(size))

    def __repr__(self) -> str:
        return f"Augment({', '.join(f'{name}={value!r}' for name, value in self._given.items())})"

    def _next_seed(self, index: int | None) -> str:
        return self._stream.next_seed(None if index is None else whole_number(index, "index", -(2**63), 2**64))

    def _drawn(self, seed: str, source: Sides) -> Params:
        return self._distributions.draw(random.Random(seed), source, self._augmenter.size)

    def _replayed(self, given: Params, source: Sides) -> Params:
        params = checked_params(given)
        self._check_filter(params.warps)
        if params.box.top + params.box.height > source[0] or params.box.left + params.box.width > source[1]:
            raise ValueError(f"the box in params, {tuple(params.box)}, does not fit in the image, which is {source}")
        return params

    def _check_filter(self, warps: bool) -> None:
        if warps:
            one_of(self._augmenter.filter, "with a rotation, a shift or a shear, interpolation", WARP_FILTERS)

    def _on_image(self, image: Any, index: int | None, given: Params | None) -> tuple[Any, Mover]:
        seed, device = self._next_seed(index) if given is None else "", self._device

        def params_for(source: Sides) -> Params:
            return self._drawn(seed, source) if given is None else self._replayed(given, source)

        if is_source(image):
            result, source, params = self._augmenter.on_file(image, self._orient, params_for)
        else:
            pixels = self._pixels(image)
            params = params_for(source := (pixels.shape[2], pixels.shape[3]))
            result = self._augmenter.on_array(pixels, params)
            if device is None and framework_of(image.__class__) == "torch":
                device = "cpu"
        tensor = _dispatch.delivered(result, device, None, self._request.values)
        return tensor, Mover(source, params, self._augmenter.size, self._mask_fill, device is not None)

    def _pixels(self, image: Any) -> Array:
        """As (1, C, H, W)."""
        if annotation_type(image):
            raise TypeError(f"Augment takes an image first, not a torchvision {annotation_type(image)}")
        if not getattr(image, "is_cpu", True) or getattr(image, "requires_grad", False):
            raise TypeError("Augment takes a uint8 image on the CPU; device= moves its result")
        array = pixels_for(image, self._request)
        layout = Layout.of(array.shape, layout_of(image, self._request.layout))
        pixels = layout.nchw(array)
        if array.dtype != np.uint8:
            raise TypeError(f"Augment takes a uint8 image, and scales it itself; got {array.dtype.name}")
        if layout.batched or pixels.shape[1] not in (1, 3) or not pixels.size:
            raise ValueError(f"Augment takes one grey or RGB image, got shape {array.shape} as {layout.axes!r}")
        return pixels

    def _on_sample(self, sample: Any, index: int | None, params: Params | None) -> Any:
        image, arrays = image_in(sample)
        tensor, mover = self._on_image(image, index, params)
        if any(tuple(array.shape[-2:]) == mover.source for array in arrays):
            raise TypeError(f"the sample holds an array of the image's size, which would not follow it. {HOW_TO_LABEL}")
        moves: dict[str, Callable[[Any], Any]] = {
            "Mask": mover.mask,
            "KeyPoints": mover.keypoints,
            "BoundingBoxes": lambda x: mover.boxes(x, False)[0],
        }

        def changed(part: Any) -> Any:
            move = moves.get(annotation_type(part) or "")
            return tensor if part is image else move(part) if move else part

        return with_leaves(sample, changed)
