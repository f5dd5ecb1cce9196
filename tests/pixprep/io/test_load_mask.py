"""load_mask on masks as people save them."""

import gc
import io

import numpy as np
import pytest
from PIL import Image

from pixprep import CITYSCAPES, VOC, encode_mask, load_mask
from tests.pixprep.io.samples import encoded, png
from tests.pixprep.support import assert_same

LABELS = np.array([[0, 1, 4], [15, 255, 0]], np.uint8)


def saved(image, format="PNG", **options):
    stream = io.BytesIO()
    image.save(stream, format, **options)
    return stream.getvalue()


def indexed(indices=LABELS, colors=None):
    if colors is None:
        colors = np.zeros((256, 3), np.uint8)
        colors[VOC.labels] = VOC.colors
    image = Image.fromarray(indices)
    image.putpalette(np.asarray(colors, np.uint8).tobytes())
    return image


@pytest.mark.parametrize("format", ["PNG", "TIFF", "BMP"])
@pytest.mark.parametrize(
    "image", [indexed(), indexed().convert("RGB"), indexed().convert("RGBA"), Image.fromarray(LABELS)]
)
def test_every_way_of_storing_gives_the_same_labels(image, format):
    labels = load_mask(saved(image, format))
    assert_same(labels, LABELS)
    assert labels.flags.writeable


def test_transparency_changes_nothing():
    assert_same(load_mask(saved(indexed(), transparency=bytes([0, 128])), read="color"), LABELS)
    assert_same(load_mask(saved(Image.fromarray(LABELS).convert("LA"))), LABELS)


def test_a_reordered_palette_is_noticed():
    data = saved(indexed(np.array([[0, 1]], np.uint8), [(0, 0, 0), (192, 128, 128)]))
    with pytest.raises(ValueError, match=r"index 1 .* label is 15: its palette was reordered"):
        load_mask(data)
    assert load_mask(data, read="color").tolist() == [[0, 15]]
    assert load_mask(data, read="index").tolist() == [[0, 1]]


def test_other_palettes_give_their_indices():
    assert load_mask(saved(indexed(np.array([[0, 1]], np.uint8), [(9, 9, 1), (1, 2, 3)]))).tolist() == [[0, 1]]
    ramp = np.arange(256).repeat(3)
    assert load_mask(saved(indexed(np.array([[7, 128]], np.uint8), ramp))).tolist() == [[7, 128]]


def test_greys_keep_their_values_at_any_depth():
    assert load_mask(png([[0, 1, 2, 3]], 2)).tolist() == [[0, 1, 2, 3]]
    assert_same(load_mask(saved(Image.fromarray(LABELS > 1))), (LABELS > 1).astype(np.uint8))
    deep = np.array([[0, 300, 40000]], np.uint16)
    assert_same(load_mask(saved(Image.fromarray(deep))), deep)


def test_orientation_is_applied():
    exif = Image.Exif()
    exif[0x0112] = 6
    assert_same(load_mask(saved(indexed(), exif=exif)), np.rot90(LABELS, -1))


def test_a_jpeg_is_refused_by_name(tmp_path):
    path = tmp_path / "mask.jpg"
    Image.fromarray(encode_mask(LABELS.repeat(9, 0).repeat(9, 1))).save(path)
    with pytest.raises(ValueError, match=r"mask\.jpg.*not in the palette.*JPEG"):
        load_mask(path)
    assert 255 in load_mask(path, unknown=255)


def test_indices_from_rgb_need_equal_channels():
    assert_same(load_mask(saved(Image.fromarray(LABELS).convert("RGB")), read="index"), LABELS)
    with pytest.raises(ValueError, match="holds colours"):
        load_mask(saved(indexed().convert("RGB")), read="index")
    with pytest.raises(ValueError, match="read must be one of"):
        load_mask(b"", read="colour")


def test_cityscapes_label_ids_become_train_ids(tmp_path):
    path = tmp_path / "gtFine_labelIds.png"
    Image.fromarray(np.uint8([[7, 26, 33, 0]])).save(path)
    assert_same(load_mask(path, CITYSCAPES, read="cityscapes"), np.uint8([[0, 13, 18, 255]]))
    Image.fromarray(np.uint8([[0, 13, 18, 255]])).save(path)
    with pytest.raises(ValueError, match=r"labelIds.png' holds 0..255.*labelTrainIds"):
        load_mask(path, read="cityscapes")


@pytest.mark.parametrize("mode", ["L", "P"])
def test_a_mask_is_the_callers_own_and_outlives_later_ones(mode):
    labels = np.arange(35, dtype=np.uint8).reshape(5, 7)
    first = load_mask(encoded(Image.fromarray(labels).convert(mode), "PNG"))
    gc.collect()
    for _ in range(20):
        load_mask(encoded(Image.new(mode, (7, 5)), "PNG"))[...] = 255
    assert first.flags.c_contiguous
    assert_same(first, labels)


@pytest.mark.parametrize("read", ["auto", "index", "cityscapes"])
@pytest.mark.parametrize(
    ("mode", "format", "options"),
    [("L", "JPEG", {}), ("RGB", "JPEG", {}), ("L", "WEBP", {}), ("L", "TIFF", {"compression": "jpeg"})],
)
def test_lossy_compression_leaves_no_labels(mode, format, options, read):
    disc = Image.fromarray(np.uint8(np.hypot(*np.indices((32, 32))) < 21) * 255)
    with pytest.raises(ValueError, match=r"has lossy compression.*save masks as PNG|saving as JPEG, blends"):
        load_mask(saved(disc.convert(mode), format, **options), read=read)


def test_lossless_webp_keeps_its_labels():
    data = saved(Image.fromarray(LABELS), "WEBP", lossless=True, xmp=b"odd")
    assert_same(load_mask(data, read="index"), LABELS)


def test_labels_in_the_alpha_are_not_read_as_background():
    with pytest.raises(ValueError, match="lies in its alpha channel"):
        load_mask(png(np.dstack([0 * LABELS, LABELS])))
