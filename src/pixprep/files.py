"""Reading images from files. Pillow does the decoding, and is imported on first use."""

from __future__ import annotations

from pixprep import _dispatch
from pixprep._inputs.arguments import one_of
from pixprep._inputs.arrays import Array
from pixprep._io.sources import Source, opened
from pixprep._plans.masks import Unknown, decoded_type
from pixprep.palettes import VOC, Palette, _tables_of


def load_image(source: Source, *, alpha: bool = False) -> Array:
    """Read an image as (H, W, 3) RGB, turned upright by its EXIF orientation.

        tensor = to_tensor(load_image("cat.jpg"), "imagenet")

    The result is uint8, or uint16 where Pillow keeps 16 bits (grey PNG and TIFF). A file that is no
    image, is damaged, or is past Pillow's pixel limit raises a ValueError that names it.

    Args:
        source: A path, a file's bytes, or a file that is open for binary reading.
        alpha: Return (H, W, 4) RGBA, opaque where the file has no transparency. Without it,
            transparency is dropped, not blended.
    """
    from pixprep._io.pillow import read_image

    with opened(source) as file:
        return read_image(file, alpha)


def load_mask(source: Source, palette: Palette = VOC, *, read: str = "auto", unknown: Unknown = "raise") -> Array:
    """Read a segmentation mask as (H, W) labels, turned upright by its EXIF orientation.

        labels = load_mask("SegmentationClass/2007_000063.png")

    Args:
        source: As in `load_image`.
        palette: The label of each colour.
        read: "index" takes grey values or palette indices as they are, and "color" looks colours up in
            `palette`. "auto" does the first for grey and palette files and the second for RGB, and
            raises a ValueError if a file's own palette has `palette`'s colours in another order.
        unknown: As in `decode_mask`. It applies only where colours are looked up.
    """
    from pixprep._io.mask_files import read_mask

    one_of(read, "read", ("auto", "index", "color"))
    tables = _tables_of(palette)
    decoded_type(tables, unknown)
    with opened(source) as file:
        mask = read_mask(file, tables, read)
    try:
        labels: Array = mask if mask.ndim == 2 else _dispatch.decode_mask(mask, tables, unknown, False, None, out=None)
    except ValueError as error:
        raise ValueError(f"{file.name}: {error}") from None
    return labels
