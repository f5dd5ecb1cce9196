"""Pixel values: from images to tensors and back."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from pixprep import _backends
from pixprep._arguments import dtype_among, one_of
from pixprep._arrays import Array, ImageLike, apart_from, as_array, checked_out, is_same_view, same_shaped
from pixprep._layout import LAYOUTS, Layout
from pixprep._scaling import Normalization, Scaling, Stats, as_stats

Images: TypeAlias = "ImageLike | Sequence[ImageLike]"

_FLOATS = ("float32", "float16", "float64")


def to_tensor(
    image: Images,
    mode: str | None = "unit",
    *,
    mean: ArrayLike | None = None,
    std: ArrayLike | None = None,
    max_value: float | None = None,
    bgr: bool = False,
    dtype: DTypeLike = "float32",
    layout: str | None = None,
    out_layout: str = "chw",
    device: None = None,
    out: Array | None = None,
) -> Array:
    """Scale an image, cast it and put its channels first, in one pass.

    >>> frame = np.array([[[255, 51, 0]]], np.uint8)
    >>> to_tensor(frame, bgr=True).ravel()
    array([0.        , 0.20000002, 1.        ], dtype=float32)
    >>> to_tensor([frame, frame], "imagenet").shape
    (2, 3, 1, 1)

    Args:
        image: A NumPy array or a PIL image; or a batch, as one array or a list of equal shapes.
        mode: "unit" gives 0..1, "tf" -1..1, "imagenet" uses ImageNet's mean and std, and "caffe"
            gives BGR in 0..255 less ImageNet's mean.
        mean, std: In place of a mode: one value, or one for each channel of the result, in units of 0..1.
        max_value: The value of white. Left out, it is 65535 for uint16, 255 for other integers and 1
            for floats, and input that is plainly outside that range raises ValueError.
        bgr: The image is BGR or BGRA, as from OpenCV.
        dtype: float32, float16 or float64.
        layout: The image's axes, after any batch axis: "hwc", "chw" or "hw". Left out, two axes are
            "hw", and a last axis of at most 4 is "hwc".
        out_layout: The result's axes.
        device: Must be None: results are NumPy arrays.
        out: An array to hold the result.
    """
    if device is not None:
        raise ValueError(f"device={device!r} is not supported: results are NumPy arrays, so leave it out")
    return _convert(image, out, mean, std, (False, mode, max_value, bgr, dtype, layout, out_layout))


def normalize(
    image: Images,
    mode: str | None = None,
    *,
    mean: ArrayLike | None = None,
    std: ArrayLike | None = None,
    max_value: float | None = None,
    bgr: bool = False,
    dtype: DTypeLike | None = None,
    layout: str | None = None,
    out: Array | None = None,
) -> Array:
    """Subtract a mean and divide by a std, keeping the layout.

    >>> normalize(np.array([[0, 255]], np.uint8), "tf")
    array([[-1.,  1.]], dtype=float32)

    It needs a mode ("unit", "tf", "imagenet", "caffe"), or mean and std in units of 0..1. Floats keep
    their dtype and integers give float32, unless `dtype` says otherwise. `out=image` works in place.
    The other arguments are those of `to_tensor`.
    """
    return _convert(image, out, mean, std, (False, mode, max_value, bgr, dtype, layout, None))


def denormalize(
    x: Array | Sequence[Array],
    mode: str | None = None,
    *,
    mean: ArrayLike | None = None,
    std: ArrayLike | None = None,
    max_value: float | None = None,
    bgr: bool = False,
    dtype: DTypeLike = "uint8",
    layout: str | None = None,
    out_layout: str | None = None,
    out: Array | None = None,
) -> Array:
    """Turn a normalised float tensor back into an image.

    >>> tensor = to_tensor(np.array([[[255, 128, 0]]], np.uint8), "imagenet")
    >>> denormalize(tensor, "imagenet", layout="chw", out_layout="hwc")
    array([[[255, 128,   0]]], dtype=uint8)

    `mode`, `mean` and `std` are those that made the tensor. `max_value`, `bgr` and `dtype` describe the
    image to make. uint8 and uint16 are rounded half to even and saturated, and NaN gives 0; float
    results are not clipped. The layout is kept unless `out_layout` names another.
    """
    return _convert(x, out, mean, std, (True, mode, max_value, bgr, dtype, layout, out_layout))


class _Plan(NamedTuple):
    source: Layout
    target: Layout
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    scaling: Scaling


@functools.lru_cache(maxsize=256, typed=True)
def _plan(
    shape: tuple[int, ...],
    source_dtype: np.dtype[Any],
    mean: Stats | None,
    std: Stats | None,
    inverse: bool,
    mode: str | None,
    max_value: float | None,
    bgr: bool,
    dtype: DTypeLike | None,
    layout: str | None,
    out_layout: str | None,
) -> _Plan:
    """All the checking that does not look at pixels. It is cached: it costs more than a small image."""
    source = Layout.of(shape, layout)
    target = source if out_layout is None else Layout(one_of(out_layout, "out_layout", LAYOUTS), source.batched)
    sizes = source.sizes(shape)
    normalization = Normalization.of(sizes[1], mode, mean, std, max_value, bgr)
    if inverse:
        if source_dtype.kind != "f":
            raise TypeError(f"denormalize takes a tensor of floats, got {source_dtype}")
        result_dtype = dtype_among(dtype, ("uint8", "uint16", *_FLOATS))
        scaling = normalization.inverse(result_dtype)
    else:
        if dtype is None:
            dtype = source_dtype.name if source_dtype.kind == "f" else "float32"
        result_dtype = dtype_among(dtype, _FLOATS)
        scaling = normalization.forward(source_dtype, result_dtype)
    return _Plan(source, target, target.shape(*sizes), result_dtype, scaling)


def _convert(image: Images, out: Array | None, mean: Any, std: Any, options: tuple[Any, ...]) -> Array:
    if mean is not None or std is not None:
        mean, std = as_stats(mean, "mean"), as_stats(std, "std")
    options = (mean, std, *options)
    if isinstance(image, (list, tuple)):
        return _convert_list(image, out, options)
    array = as_array(image)
    plan = _plan_for(array, options)
    source = plan.source.nchw(array)
    if out is None:
        out = np.empty(plan.shape, plan.dtype)
        _run(source, plan.target.nchw(out), plan.scaling, True)
        return out
    target = plan.target.nchw(checked_out(out, plan.shape, plan.dtype))
    if plan.scaling.checks_range:
        _run(source, target, plan.scaling, False)
    if np.may_share_memory(source, target) and not is_same_view(source, target):
        source = source.copy(order="K")
    _run(source, target, plan.scaling, True)
    return out


def _convert_list(images: Sequence[ImageLike], out: Array | None, options: tuple[Any, ...]) -> Array:
    arrays = same_shaped(images)
    plans = [_plan_for(array, options) for array in arrays]
    first = plans[0]
    if first.source.batched:
        raise ValueError(f"a list holds single images, but its items are batches of shape {arrays[0].shape}")
    for index, plan in enumerate(plans):
        if plan.dtype != first.dtype:
            raise TypeError(f"item {index} gives {plan.dtype}, but item 0 gives {first.dtype}; pass dtype=")

    shape = (len(arrays), *first.shape)
    batch = np.empty(shape, first.dtype) if out is None else checked_out(out, shape, first.dtype)
    steps = [
        (first.source.nchw(apart_from(array, batch)), first.target.nchw(item), plan.scaling)
        for array, item, plan in zip(arrays, batch, plans, strict=True)
    ]
    for source, target, scaling in steps:
        if out is not None and scaling.checks_range:
            _run(source, target, scaling, False)
    for step in steps:
        _run(*step, True)
    return batch if out is None else out


def _plan_for(array: Array, options: tuple[Any, ...]) -> _Plan:
    try:
        return _plan(array.shape, array.dtype, *options)
    except TypeError:
        pass
    # An argument may be unhashable. Without the cache, the error names it.
    return _plan.__wrapped__(array.shape, array.dtype, *options)


def _run(source: Array, target: Array, scaling: Scaling, write: bool) -> None:
    """A new result is checked as it is written. The caller's `out` gets a dry run first."""
    if not _backends.active.convert(source, target, scaling, write):
        expected = "0..1" if source.dtype.kind == "f" else "0..255"
        raise ValueError(
            f"the image holds {np.nanmin(source):g}..{np.nanmax(source):g}, but {source.dtype.name} is taken "
            f"to span {expected}; pass max_value= with the value of white, such as max_value=255"
        )
