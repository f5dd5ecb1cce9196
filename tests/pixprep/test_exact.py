"""exact=True gives the installed Pillow's pixels, and exact="torchvision" those of torchvision."""

import numpy as np
import pytest
from PIL import Image

from pixprep import resize, resize_to_tensor, to_tensor
from pixprep._plans import filters
from tests.pixprep.support import assert_same, guarded, optional, pick, random_pixels, rearranged, reference


def by_pillow(image, size, interpolation, box=None):
    picture = Image.fromarray(image)
    if box:
        picture = picture.crop((box[1], box[0], box[1] + box[3], box[0] + box[2]))
    return np.asarray(picture.resize(size[::-1], Image.Resampling[interpolation.upper()]))


def random_job(rng, longest):
    """Black and white make the filters overshoot, which is where the order of the passes shows most."""
    sides, size = (tuple(int(longest ** rng.random()) for _ in range(2)) for _ in range(2))
    size = pick(rng, size, size, size, (sides[0], size[1]), (size[0], sides[1]), (2 * sides[0], -(-sides[1] // 2)))
    image = random_pixels(rng, sides + pick(rng, (), (3,), (3,)), np.uint8)
    image = pick(rng, image, (image > 127).astype(np.uint8) * 255)
    top, left = (int(rng.integers(side)) for side in sides)
    box = top, left, int(rng.integers(sides[0] - top)) + 1, int(rng.integers(sides[1] - left)) + 1
    return image, size, pick(rng, None, None, box)


@pytest.mark.parametrize("interpolation", filters.FILTERS)
def test_every_path_gives_pillows_pixels(backend, interpolation):
    rng = np.random.default_rng(1)
    for _ in range(40):
        image, size, box = random_job(rng, 150)
        assert_same(resize(image, size, interpolation, box=box, exact=True), by_pillow(image, size, interpolation, box))


@pytest.mark.property
@pytest.mark.parametrize("interpolation", filters.FILTERS)
def test_any_shape_and_memory_order(native, interpolation):
    rng = np.random.default_rng(2)
    for _ in range(80):
        image, size, box = random_job(rng, 700)
        expected = by_pillow(image, size, interpolation, box)
        planar = np.moveaxis(np.ascontiguousarray(np.moveaxis(image, -1, 0)), 0, -1)
        spaced = guarded(np.dstack([image, np.atleast_3d(image)[..., 0]]), "end")[..., :-1].reshape(image.shape)
        given = pick(rng, guarded(image, "start"), guarded(image, "end"), rearranged(rng, image), planar, spaced)
        assert_same(resize(given, size, interpolation, box=box, exact=True), expected)
        crop = tuple(int(rng.integers(side)) + 1 for side in size)
        top, left = (round((side - kept) / 2) for side, kept in zip(size, crop, strict=True))
        tensor = resize_to_tensor([given, image], size, interpolation, crop=crop, box=box, exact=True, flip=True)
        assert_same(tensor, to_tensor([expected[top : top + crop[0], left : left + crop[1]][:, ::-1]] * 2))


@pytest.mark.parametrize(
    ("sides", "size"),
    [((1000, 9), (30, 5)), ((900, 9), (30, 5)), ((90, 50), (30, 20)), ((91, 50), (30, 20)), ((40, 20), (39, 50))],
)
def test_shapes_on_both_sides_of_a_change_in_the_order_of_passes(backend, sides, size):
    batch = random_pixels(np.random.default_rng(3), (2, *sides, 3), np.uint8)
    assert_same(
        resize(batch, size, "bicubic", exact=True), np.stack([by_pillow(image, size, "bicubic") for image in batch])
    )


@pytest.mark.parametrize(
    ("release", "rows_first"), [((12, 1), [False, False]), ((12, 2), [True, False]), ((13, 0), [True, True])]
)
def test_the_order_of_passes_follows_the_release(monkeypatch, release, rows_first):
    monkeypatch.setattr(filters, "_pillow_release", lambda: release)
    assert [filters.pillow_sums_rows_first(sides, (30, 5)) for sides in [(901, 9), (900, 9)]] == rows_first


@pytest.mark.parametrize(
    ("image", "options", "error", "message"),
    [
        (np.zeros((4, 4), np.float32), {}, TypeError, "the image is float32"),
        (np.zeros((4, 4, 4), np.uint8), {}, ValueError, "premultiply"),
        (np.zeros((4, 4), np.uint8), {"antialias": False}, ValueError, "always antialiases"),
        (np.zeros((4, 4), np.uint8), {"exact": "opencv"}, ValueError, "'torchvision'; got 'opencv'"),
        (np.zeros((4, 4), np.uint8), {"exact": "torchvision", "interpolation": "box"}, ValueError, "got 'box'"),
    ],
)
def test_what_pillow_would_do_otherwise_is_refused(image, options, error, message):
    with pytest.raises(error, match=message):
        resize(image, 2, **{"exact": True, **options})


@pytest.mark.parametrize("name", filters.FILTERS)
def test_pillows_spellings_of_a_filter(name):
    image, member = random_pixels(np.random.default_rng(4), (9, 9), np.uint8), Image.Resampling[name.upper()]
    for spelling in member, int(member):
        assert_same(resize(image, 5, spelling), resize(image, 5, name))


def test_torchvisions_spellings_of_a_filter():
    image, modes = (
        random_pixels(np.random.default_rng(4), (9, 9), np.uint8),
        optional("torchvision.transforms").InterpolationMode,
    )
    for mode, name in (modes.BICUBIC, "bicubic"), (modes.NEAREST_EXACT, "nearest"), (modes.LANCZOS, "lanczos"):
        assert_same(resize(image, 5, mode), resize(image, 5, name))


@pytest.mark.parametrize(("spelling", "shown"), [("area", "'area'"), (6, "6"), (True, "True")])
def test_a_filter_that_we_lack_is_named(spelling, shown):
    with pytest.raises(ValueError, match=f"interpolation must be one of .*; got {shown}"):
        resize(np.zeros((4, 4), np.uint8), 2, spelling)


TORCH_WAYS = [(name, True) for name in filters.TORCH_FILTERS] + [("bilinear", False), ("bicubic", False)]


def torch_job(rng, longest):
    """A result that is one column wide is left out: torch 2.14 writes it with the wrong strides."""
    sides, size = (tuple(int(longest ** rng.random()) + 1 for _ in range(2)) for _ in range(2))
    size = pick(rng, size, size, (sides[0], size[1]), (size[0], sides[1]))
    return random_pixels(rng, (*sides, pick(rng, 1, 2, 3, 3, 4, 5)), np.uint8), size


@pytest.mark.parametrize(("interpolation", "antialias"), TORCH_WAYS)
def test_every_path_gives_torchvisions_pixels(backend, interpolation, antialias):
    torch, v2, rng = optional("torch"), optional("torchvision.transforms.v2"), np.random.default_rng(5)
    for _ in range(25):
        image, size = torch_job(rng, 150)
        tensor, mode = torch.from_numpy(image).permute(2, 0, 1), v2.InterpolationMode(interpolation)
        result = resize(tensor, size, mode, antialias=antialias, exact="torchvision", layout="chw")
        assert torch.equal(result, v2.functional.resize(tensor, size, mode, antialias=antialias))


@pytest.mark.property
@pytest.mark.parametrize(("interpolation", "antialias"), TORCH_WAYS)
def test_torchvisions_arithmetic_in_any_memory_order_and_under_a_crop(native, interpolation, antialias):
    rng, options = np.random.default_rng(6), {"antialias": antialias, "exact": "torchvision", "layout": "hwc"}
    for _ in range(20):
        image, size = torch_job(rng, 200)
        expected = reference(resize, image, size, interpolation, **options)
        given = pick(rng, guarded(image, "start"), guarded(image, "end"), rearranged(rng, image))
        assert_same(resize(given, size, interpolation, **options), expected)
        crop = tuple(int(rng.integers(side)) + 1 for side in size)
        top, left = (round((side - kept) / 2) for side, kept in zip(size, crop, strict=True))
        kept = resize_to_tensor(given, size, interpolation, crop=crop, dtype="uint8", out_layout="hwc", **options)
        assert_same(kept, expected[top : top + crop[0], left : left + crop[1]])
