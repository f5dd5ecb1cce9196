"""Augment's pixels: against the reference, against our own resize, and against torchvision."""

import json
import pickle

import numpy as np
import pytest
from PIL import Image

import pixprep
from pixprep._inputs.sizes import Box
from pixprep._plans.augmentation import Params
from pixprep.transforms import Augment
from tests.pixprep.io.samples import by_pillow, encoded, photo
from tests.pixprep.support import assert_same, guarded, optional, pick, rearranged, reference

IMAGE = np.asarray(photo(90, 120))
BOX = Box(7, 11, 70, 95)
COLORS = {"brightness": 0.6, "contrast": 0.6, "saturation": 0.6, "hue": 0.5}
WARP = {"degrees": 180, "translate": 0.2, "shear": (-20, 20, -20, 20)}


def in_levels(size, **options):
    return Augment(size, max_value=1, device=None, **options)


@pytest.mark.property
@pytest.mark.parametrize("seed", range(8))
def test_any_image_and_any_parameters_match_the_reference(native, seed):
    rng = np.random.default_rng(seed)
    for _ in range(25):
        shape = *rng.integers(1, pick(rng, 7, 40, 90), 2), pick(rng, 1, 3, 3, 3)
        image, layout = rng.integers(0, 256, shape, np.uint8), pick(rng, "hwc", "hwc", "chw")
        image = image.transpose(2, 0, 1) if layout == "chw" else image
        image = pick(rng, rearranged(rng, image), guarded(image, "start"), guarded(image, "end"))
        filter_, bgr = pick(rng, "nearest", "bilinear", "bicubic"), pick(rng, False, True)
        options = {"layout": layout, "out_layout": pick(rng, "chw", "hwc"), "bgr": bgr, "seed": int(rng.integers(999))}
        size = rng.integers(1, pick(rng, 40, 40, 200), 2).tolist()
        augment = in_levels(size, scale=(0.5, 1), interpolation=filter_, fill=(10, 20, 30), **WARP, **options)
        params = augment.draw(shape[:2])
        wrong = np.abs(augment(image, params=params) - reference(augment, image, params=params))
        # At a tie, nearest may take the other pixel.
        assert (wrong > 0).sum() <= 3 + wrong.size / 500 if filter_ == "nearest" else wrong.max() <= 1

        augment = in_levels(size, interpolation="nearest", **COLORS, **options)
        params = augment.draw(shape[:2])
        assert np.abs(augment(image, params=params) - reference(augment, image, params=params)).max() < 0.01


@pytest.mark.parametrize("flip", [False, True])
@pytest.mark.parametrize("filter_", ["nearest", "box", "bilinear", "bicubic", "lanczos"])
def test_a_crop_and_a_flip_are_resize_to_tensor(backend, flip, filter_):
    augment = Augment((30, 40), interpolation=filter_, mode="imagenet", device=None)
    expected = pixprep.resize_to_tensor(IMAGE, (30, 40), filter_, box=BOX, flip=flip, mode="imagenet")
    assert_same(augment(IMAGE, params=Params(BOX, flip)), expected)


@pytest.mark.parametrize("filter_", ["bilinear", "bicubic"])
@pytest.mark.parametrize("side", [9, 32, 64])
def test_a_quarter_turn_is_antialiased_as_a_resize_is(backend, filter_, side):
    turned = in_levels(side, interpolation=filter_, out_layout="hwc")(IMAGE, params=Params(BOX, True, 90))
    expected = np.rot90(pixprep.resize(IMAGE, (side, side), filter_, box=BOX, flip=True), -1)
    assert np.abs(turned - expected).max() <= 1


def test_fine_stripes_turn_grey_at_any_angle(backend):
    stripes = np.zeros((400, 400), np.uint8)
    stripes[:, ::2] = 200
    for angle in 5, 30, 45:
        middle = in_levels(40)(stripes, params=Params(Box(0, 0, 400, 400), angle=angle))[0, 12:28, 12:28]
        assert np.abs(middle - 100).max() <= 2


def test_what_comes_from_outside_is_fill(backend):
    result = in_levels((4, 6), fill=(1, 2, 3))(
        np.full((8, 8, 3), 77, np.uint8), params=Params(Box(2, 2, 5, 5), translate=(2, 0))
    )
    assert result[:, 0].tolist() == [[level] * 2 + [77] * 4 for level in (1, 2, 3)]


@pytest.mark.parametrize("seed", range(6))
def test_the_steps_are_torchvisions(seed):
    torch, v2 = optional("torch"), optional("torchvision.transforms.v2.functional")
    smooth = np.asarray(photo(9, 12).resize((120, 90), Image.Resampling.BICUBIC))
    augment = in_levels((64, 80), seed=seed, **WARP, **COLORS)
    params = augment.draw((90, 120))
    moved = augment(smooth, params=params._replace(colors=()))

    expected = v2.resized_crop(torch.tensor(smooth).permute(2, 0, 1).float(), *params.box, [64, 80])
    expected = v2.horizontal_flip(expected) if params.flip else expected
    expected = v2.affine(
        expected, params.angle, list(params.translate), 1, list(params.shear), v2.InterpolationMode.BILINEAR
    )
    assert np.abs(moved - expected.numpy()).mean() < 0.6

    expected = torch.from_numpy(moved) / 255
    for name, factor in params.colors:
        expected = getattr(v2, f"adjust_{name}")(expected, factor)
    assert np.abs(augment(smooth, params=params) - 255 * expected.numpy()).max() < 0.01


@pytest.mark.parametrize("options", [{}, COLORS, WARP, WARP | COLORS], ids=range(4))
@pytest.mark.parametrize(("format", "orientation"), [("JPEG", 1), ("JPEG", 6), ("PNG", 3)])
def test_a_file_gives_what_its_pixels_give(backend, options, format, orientation):
    data = encoded(photo(90, 120), format, orientation)
    one, other = (in_levels(32, seed=4, **options) for _ in range(2))
    for _ in range(4):
        assert_same(one(data), other(by_pillow(data)))


@pytest.mark.parametrize("options", [{}, COLORS, WARP, WARP | COLORS], ids=range(4))
@pytest.mark.parametrize("white", [4095, 65535])
def test_sixteen_bits_keep_their_depth(backend, options, white):
    ramp = np.linspace(0, white, 90 * 120).reshape(90, 120).astype(np.uint16)
    augment = Augment(32, max_value=white if white == 4095 else None, fill=9, seed=0, device=None, **options)
    params = augment.draw((90, 120))
    result = augment(encoded(Image.fromarray(ramp), "PNG"), params=params)
    assert len(np.unique(result[0])) > 256
    levels = np.rint(ramp / white * 255).astype(np.uint8)
    assert np.abs(255 * result - in_levels(32, fill=9)(levels, params=params)).max() < 2
    np.testing.assert_allclose(augment(ramp, params=params)[0], result[0], atol=1e-4)


def test_every_kind_of_source_gives_the_same():
    augment, data = in_levels(8), encoded(photo(90, 120))
    row, expected = np.frombuffer(data, np.uint8), augment(data, params=Params(BOX))
    for source in row, {"bytes": data, "path": None}:
        assert_same(augment(source, params=Params(BOX)), expected)
        assert_same(augment({"name": "x", "image": source}, params=Params(BOX))["image"], expected)
    image, crowded = augment((data, row[:3]), params=Params(BOX))
    assert_same(image, expected)
    assert_same(crowded, row[:3])


@pytest.mark.parametrize("options", [COLORS, WARP, WARP | COLORS], ids=range(3))
@pytest.mark.parametrize("image", [IMAGE, IMAGE * np.uint16(257)], ids=["bytes", "words"])
def test_a_result_of_bytes_is_the_levels_rounded(backend, options, image):
    augment = Augment(32, dtype="uint8", seed=0, device=None, **options)
    params = augment.draw((90, 120))
    result = augment(image, params=params)
    assert result.dtype == np.uint8
    assert np.abs(result - 255 * Augment(32, device=None)(image, params=params)).max() < 0.501


def test_every_kind_of_image_gives_the_same():
    torch, tv_tensors = optional("torch"), optional("torchvision.tv_tensors")
    augment, tensor = Augment(32, seed=0, **WARP, **COLORS), torch.tensor(IMAGE).permute(2, 0, 1).contiguous()
    params = augment.draw((90, 120))
    for image in Image.fromarray(IMAGE), tensor, tv_tensors.Image(tensor), tensor.numpy():
        assert torch.equal(augment(image, params=params), augment(IMAGE, params=params))
    from_bgr = Augment(32, bgr=True)(IMAGE[..., ::-1], params=params)
    assert torch.equal(from_bgr, augment(IMAGE, params=params))
    assert Augment(32, mode="imagenet", **COLORS)(Image.fromarray(IMAGE).convert("L")).shape == (3, 32, 32)


def test_parameters_can_be_read_stored_and_replayed():
    augment = in_levels(32, seed=1, **WARP, **COLORS)
    twin = pickle.loads(pickle.dumps(augment))
    sample = augment(IMAGE, boxes=[])
    assert twin.draw((90, 120)) == sample.params
    assert_same(augment(IMAGE, params=json.loads(json.dumps(sample.params))), sample.image)
    assert repr(Augment(32, hue=0.1)) == "Augment(size=32, hue=0.1)"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scale": 0.5}, r"scale must be \(least, most\)"),
        ({"ratio": (2, 1)}, "ratio must be"),
        ({"flip": 2}, "flip must be from 0 to 1"),
        ({"degrees": -5}, "degrees must be from 0"),
        ({"degrees": float("nan")}, "degrees must be"),
        ({"translate": 30}, "translate must be from 0 to 1"),
        ({"shear": 90}, "shear must be from 0 to 80"),
        ({"hue": 0.6}, "hue must be from 0 to 0.5"),
        ({"brightness": (-1, 1)}, "brightness must be from 0"),
        ({"fill": (1, 2)}, "fill must be"),
        ({"scale": (1, 2), "interpolation": "box"}, "a scale above 1"),
        ({"mode": "imagnet"}, "mode must be one of"),
        ({"degrees": 5, "interpolation": "lanczos"}, "with a rotation"),
    ],
)
def test_a_bad_argument_is_refused_at_once(options, message):
    with pytest.raises(ValueError, match=message):
        Augment(32, **options)


@pytest.mark.parametrize(
    ("image", "options", "message"),
    [
        (IMAGE / 255, {}, "takes a uint8 or uint16 image"),
        (IMAGE[None], {}, "one grey or RGB image"),
        (np.zeros((9, 9, 4), np.uint8), {}, "one grey or RGB image"),
        ((IMAGE, IMAGE[..., 0]), {}, "one image, but has 2"),
        (IMAGE[:50], {"params": Params(BOX)}, "does not fit in the image"),
        (IMAGE, {"params": Params(BOX, colors=(("gamma", 1),))}, "a change of colour must be one of"),
        (IMAGE, {"mask": IMAGE}, "decode_mask gives"),
        (IMAGE, {"mask": "a.png"}, "load_mask"),
        (IMAGE, {"boxes": [[30, 30, 5, 5]]}, "x1 <= x2"),
        (IMAGE, {"keypoints": [[1, 2, 3, 4]]}, "keypoints must"),
    ],
)
def test_a_bad_sample_names_the_cause(image, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        in_levels(8)(image, **options)
