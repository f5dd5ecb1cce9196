"""Reading one file. The decoders are imported on first use."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, Unpack, get_args, overload

from numpy.typing import ArrayLike

from pixprep import _dispatch
from pixprep._backends.arrays.masks import decode_mask
from pixprep._backends.files import compact, open_picture, tensor_of
from pixprep._inputs.arguments import one_of
from pixprep._inputs.arrays import Array, Out
from pixprep._inputs.sizes import Size, as_box, as_size
from pixprep._io.mask_files import read_mask, read_train_ids
from pixprep._io.picture import Reading
from pixprep._io.sources import AnySource, BadFileError
from pixprep._plans.filters import Exact, Interpolation
from pixprep._plans.geometry import resize_of
from pixprep._plans.masks import Unknown, decoded_type
from pixprep._plans.options import Device, Dtype, LayoutName, LoadOptions, Mode
from pixprep._plans.pipeline import for_files, request_of
from pixprep._plans.scaling import values_of
from pixprep.palettes import VOC, Palette, _tables_of

if TYPE_CHECKING:
    import torch

_Read = Literal["auto", "index", "color", "cityscapes"]


def load_image(source: AnySource, *, alpha: bool = False, orient: bool = True) -> Array:
    """Read an image as (H, W, 3) RGB, turned upright by its EXIF orientation.

        tensor = to_tensor(load_image("cat.jpg"), "imagenet")

    The result is uint8, or uint16 for a file of more than 8 bits, and white is the highest value of either. A file
    that is no image, is damaged, or is past Pillow's pixel limit raises a ValueError that names it.

    Args:
        source: A path, a file that is open for binary reading, a file's bytes (in an Arrow buffer or a 1-D uint8
            array too), or a Hugging Face image cell: {"bytes": ..., "path": ...}.
        alpha: Return (H, W, 4) RGBA, opaque where the file has no transparency. Without it,
            transparency is dropped, and a picture that lies wholly in its alpha is an error.
        orient: False leaves the picture as it is stored.
    """
    with open_picture(source, Reading(orient, "kept" if alpha else "checked")) as picture:
        return compact(picture.read())


@overload
def load_tensor(
    source: AnySource,
    size: Size,
    interpolation: Interpolation = ...,
    *,
    device: None = ...,
    **options: Unpack[LoadOptions],
) -> Array: ...
@overload
def load_tensor(
    source: AnySource, size: Size, interpolation: Interpolation = ..., *, device: Device, **options: Unpack[LoadOptions]
) -> torch.Tensor: ...
def load_tensor(
    source: AnySource,
    size: Size,
    interpolation: Interpolation = "bilinear",
    *,
    crop: Size | None = None,
    box: Sequence[int] | None = None,
    flip: bool = False,
    antialias: bool = True,
    exact: Exact = False,
    draft: bool = False,
    orient: bool = True,
    mode: Mode | None = "unit",
    mean: ArrayLike | None = None,
    std: ArrayLike | None = None,
    max_value: float | None = None,
    bgr: bool = False,
    dtype: Dtype = "float32",
    layout: LayoutName | None = None,
    out_layout: LayoutName = "chw",
    device: Device | None = None,
    out: Out = None,
) -> Any:
    """From a file to a model's input in one pass. Of a JPEG, only the part that the result needs is decoded.

        tensor = load_tensor("cat.jpg", 256, crop=224, mode="imagenet")

    The result equals `resize_to_tensor(load_image(source), ...)` bit for bit, unless `draft` is on. The other
    arguments are those of these two functions.

    Args:
        box: (top, left, height, width) in the upright picture.
        draft: Let the JPEG decoder shrink by 2, 4 or 8 first, never below the size that is needed. That is much
            faster for a large photo, and moves the pixels by a few levels.
    """
    values = values_of(mode, mean, std, max_value, bgr, dtype)
    resizing = resize_of(as_size(size), interpolation, antialias, as_size(crop), as_box(box), flip, exact)
    request = for_files(request_of(layout, out_layout, values, resizing), draft)
    with open_picture(source, Reading(orient)) as picture:
        return _dispatch.delivered(tensor_of(picture, request, draft)[0], device, out, values)


def load_mask(source: AnySource, palette: Palette = VOC, *, read: _Read = "auto", unknown: Unknown = "raise") -> Array:
    """Read a segmentation mask as (H, W) labels, turned upright by its EXIF orientation.

        labels = load_mask("SegmentationClass/2007_000063.png")

    Args:
        source: As in `load_image`.
        palette: The label of each colour.
        read: "index" takes grey values or palette indices as they are, and "color" looks colours up in
            `palette`. "auto" does the first for grey and palette files and the second for RGB, and
            raises a ValueError if a file's own palette has `palette`'s colours in another order.
            "cityscapes" turns the ids of a Cityscapes `labelIds` file into train ids: 0 to 18, and 255.
        unknown: As in `decode_mask`. It applies only where colours are looked up.
    """
    one_of(read, "read", get_args(_Read))
    tables = _tables_of(palette)
    decoded_type(tables, unknown)
    with open_picture(source, Reading()) as picture:
        mask = read_mask(picture, tables, read) if read != "cityscapes" else read_train_ids(picture, tables)
    try:
        labels: Array = mask if mask.ndim == 2 else decode_mask(mask, tables, unknown, False, None, out=None)
    except ValueError as error:
        raise BadFileError(f"{picture.name}: {error}") from None
    return labels
