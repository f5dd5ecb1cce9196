"""Palettes, decode_mask and encode_mask, on every backend."""

import itertools
import pickle

import numpy as np
import pytest
from PIL import Image

from pixprep import CITYSCAPES, VOC, Palette, decode_mask, encode_mask
from tests.pixprep.support import assert_same, guarded, pick, rearranged


def runs(rng, count, shape):
    """Indices below `count`, in runs of random length."""
    size = int(np.prod(shape))
    return np.repeat(rng.integers(0, count, size), rng.integers(1, pick(rng, 2, 9, 200), size))[:size].reshape(shape)


def random_palette(rng, count):
    colors = rng.choice(2**24, count, replace=False)[:, None] >> [0, 8, 16] & 255
    return Palette(colors, pick(rng, None, rng.permutation(count) - 3, rng.permutation(count) * 30011))


def test_the_published_colours(backend):
    voc = [[(0, 0, 0), (128, 0, 0), (0, 0, 128), (192, 128, 128), (0, 64, 128), (224, 224, 192)]]
    assert_same(decode_mask(np.array(voc)), np.array([[0, 1, 4, 15, 20, 255]], np.uint8))
    city = np.array([[(128, 64, 128), (0, 0, 142), (119, 11, 32), (0, 0, 0), (81, 0, 81)]], np.uint8)
    assert decode_mask(city, CITYSCAPES).tolist() == [[0, 13, 18, 255, 255]]
    assert encode_mask(np.array([[255]]), CITYSCAPES).tolist() == [[[0, 0, 0]]]


@pytest.mark.parametrize("count", [1, 2, 15, 22, 29, 256, 257, 5000, 65536])
@pytest.mark.property
def test_random_masks_come_back(backend, count):
    rng = np.random.default_rng(count)
    for palette in [random_palette(rng, count) for _ in range(3)]:
        for _ in range(25):
            rows = runs(rng, count, (*pick(rng, (), (2,)), pick(rng, 1, 5), pick(rng, 1, 33, 67, 1300)))
            labels, colors = palette.labels[rows], palette.colors[rows]
            assert_same(encode_mask(rearranged(rng, labels.astype(pick(rng, labels.dtype, "i8"))), palette), colors)

            bgr, layout = pick(rng, False, True), pick(rng, "hwc", "hwc", "chw")
            mask = colors[..., ::-1] if bgr else colors
            if rng.random() < 0.3:
                mask = np.concatenate([mask, rng.integers(0, 256, (*rows.shape, 1))], axis=-1)
            mask = np.moveaxis(mask, -1, -3) if layout == "chw" else mask
            mask = mask.astype(pick(rng, "u1", "u1", "u1", "i2", "u2", "i4", "i8"), order="C")
            mask = rearranged(rng, mask) if rng.random() < 0.4 else mask
            out = rearranged(rng, np.zeros_like(labels), swap_bytes=False) if rng.random() < 0.3 else None
            assert_same(decode_mask(mask, palette, bgr=bgr, layout=layout, out=out), labels)


@pytest.mark.parametrize("count", [1, 22, 3000])
def test_every_other_colour_is_unknown(native, count):
    palette = VOC if count == 22 else Palette(random_palette(np.random.default_rng(0), count).colors)
    every = np.arange(2**24, dtype="<u4").view(np.uint8).reshape(4096, 4096, 4)
    labels = decode_mask(every, palette, unknown=9999)
    assert np.count_nonzero(labels != 9999) == count
    assert labels.ravel()[palette.colors @ [1, 256, 65536]].tolist() == palette.labels.tolist()


def test_a_blended_colour_is_named_with_its_place_and_cause(backend):
    mask = np.zeros((2, 600, 700, 3), np.uint8)
    mask[1, 5, 40] = mask[1, 599, 3] = 64, 1, 0
    out = np.full((2, 600, 700), 7, np.uint8)
    with pytest.raises(ValueError, match=r"\(64, 1, 0\) at image 1, row 5, column 40 .*JPEG.*unknown=255"):
        decode_mask(mask, out=out)
    assert (out == 7).all()
    assert np.argwhere(decode_mask(mask, unknown=255) == 255).tolist() == [[1, 5, 40], [1, 599, 3]]
    assert decode_mask(mask[1, 5:6, 40:41], unknown=-100).tolist() == [[-100]]


def test_the_first_unknown_colour_is_reported_on_any_thread_count(native):
    mask = np.zeros((2000, 1000, 3), np.uint8)
    mask[700:, 9] = 1
    with pytest.raises(ValueError, match="at row 700, column 9 "):
        decode_mask(mask)


def test_exchanged_channels_are_suspected(backend):
    with pytest.raises(ValueError, match="bgr=True"):
        decode_mask(np.array([[(192, 224, 224)]], np.uint8))


@pytest.mark.parametrize("color", [(384, 0, 0), (0, -128, 0), (0, 0, 2**32)])
def test_a_wide_value_never_wraps_into_a_colour(backend, color):
    with pytest.raises(ValueError, match=r"column 1 has a value outside 0\.\.255"):
        decode_mask(np.array([[(0, 0, 0), color]]), unknown=255)


@pytest.mark.parametrize("label", [21, -1, 256, 2**40])
def test_a_label_without_a_colour(backend, label):
    labels = np.zeros((3, 100), np.int64)
    labels[1, 40] = label
    with pytest.raises(ValueError, match=f"label {label} at row 1, column 40"):
        encode_mask(labels)


def test_pil_images(backend):
    image = Image.fromarray(np.array([[0, 2]], np.uint8))
    image.putpalette(VOC.colors.tobytes())
    assert decode_mask(image).tolist() == [[0, 2]]
    assert encode_mask(image).tolist() == [[[0, 0, 0], [0, 128, 0]]]
    assert encode_mask(Image.new("1", (1, 1), 255)).tolist() == [[[128, 0, 0]]]


def test_empty_masks(backend):
    assert decode_mask(np.zeros((0, 4, 3), np.uint8)).shape == (0, 4)
    assert encode_mask(np.zeros((2, 4, 0), np.uint8)).shape == (2, 4, 0, 3)


@pytest.mark.parametrize("side", ["start", "end"])
@pytest.mark.property
def test_nothing_is_touched_beyond_the_buffers(native, side):
    rng = np.random.default_rng(0)
    for width, step in itertools.product([*range(1, 70), 129], (3, 4)):
        labels = guarded(runs(rng, 21, (1, width)).astype(np.uint8), side)
        pixels = np.pad(encode_mask(labels), [(0, 0), (0, 0), (0, step - 3)]).ravel()[: width * step - step + 3]
        mask = np.lib.stride_tricks.as_strided(guarded(pixels, side), (1, width, 3), (0, step, 1))
        assert_same(decode_mask(mask, out=guarded(np.zeros_like(labels), side)), labels)


def test_a_palette_is_a_value():
    assert pickle.loads(pickle.dumps(VOC)) == VOC != CITYSCAPES
    assert len({VOC, Palette(VOC.colors, VOC.labels)}) == 1
    with pytest.raises(ValueError, match="read-only"):
        VOC.colors[0] = 1


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: Palette([(1, 2, 3), (0, 0, 0), (1, 2, 3)]), ValueError, r"\(1, 2, 3\) has two labels, 0 and 2"),
        (lambda: Palette([(0, 256, 0)]), ValueError, "from 0 to 255, got 256"),
        (lambda: Palette([(0, 0.5, 0)]), ValueError, "whole numbers"),
        (lambda: Palette([]), ValueError, "rows of R, G, B"),
        (lambda: Palette([(0, 0, 0)], [1, 2]), ValueError, "1 colours, but labels"),
        (lambda: decode_mask(np.zeros((4, 4), np.uint8)), ValueError, "3 or 4 channels"),
        (lambda: decode_mask(np.zeros((4, 4, 3))), TypeError, "got float64"),
        (lambda: decode_mask(np.zeros((4, 4, 3), int), "voc"), TypeError, "palette must be"),
        (lambda: decode_mask(np.zeros((4, 4, 3), int), unknown="skip"), ValueError, "'raise' or a label"),
        (lambda: encode_mask(np.zeros((4, 4))), TypeError, "must be integers"),
        (lambda: encode_mask(Image.new("RGB", (2, 2))), ValueError, "one number a pixel"),
    ],
)
def test_bad_input(call, error, message):
    with pytest.raises(error, match=message):
        call()
