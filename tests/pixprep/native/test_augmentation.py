"""The kernels that give Pillow's and torchvision's levels, against the reference; and the reference against Pillow."""

import numpy as np
import pytest
from PIL import Image, ImageEnhance, ImageFilter

from pixprep._backends import kernels, reference
from pixprep._plans.augmentation import COLOR_CHANGES, WARP_FILTERS, Affine, BoxBlur, Jitter, Warping, gaussian_weights
from pixprep._plans.scaling import Scaling
from tests.pixprep.support import assert_same, channels_last, guarded, pick, rearranged

AS_LEVELS = Scaling(np.array([[0.0, 1, 0]] * 3).tobytes(), False, False, -np.inf, np.inf, 255.0)


def random_image(rng, channels=None):
    """Packed, against a guard page. Half have few levels, so that flat areas and ties are common."""
    shape = pick(rng, 1, 2, 3, 7, 20), pick(rng, 1, 2, 3, 16, 21, 43, 70), channels or pick(rng, 1, 3, 3)
    levels = rng.integers(0, 256, shape) if rng.random() < 0.5 else rng.choice([0, 51, 102, 255], shape)
    return guarded(levels.astype(np.uint8), pick(rng, "start", "end")).transpose(2, 0, 1)[None]


def run(module, name, source, *more, sides=None):
    target = guarded(np.zeros((*(sides or source.shape[2:]), source.shape[1]), np.uint8), "end").transpose(2, 0, 1)[
        None
    ]
    getattr(module, name)(source, target, *more)
    return target


def assert_like_reference(name, source, *more, **sides):
    assert_same(run(kernels.active, name, source, *more, **sides), run(reference, name, source, *more, **sides))


def random_factor(rng):
    return pick(rng, 0.0, 0.1, 1.0, 1.9, *rng.uniform(0, 2, 3).tolist())


def random_warping(rng):
    xx, xy, yx, yy = pick(rng, (1, 0, 0, 1), (1, 0.3, 0, 1), (1, 0, -0.5, 1), (0.7, 0, 0, -1.1), rng.normal(size=4))
    x0, y0 = (pick(rng, 0, 3, -2.5, rng.normal() * 9) for _ in "xy")
    return Warping(pick(rng, *WARP_FILTERS), Affine(xx, xy, x0, yx, yy, y0), tuple(rng.integers(0, 256, 3).tolist()))


def as_pillow(image):
    return Image.fromarray(image[0].transpose(1, 2, 0) if image.shape[1] == 3 else image[0, 0])


def from_pillow(image):
    return np.atleast_3d(np.asarray(image)).transpose(2, 0, 1)[None]


@pytest.mark.property
class TestAgainstTheReference:
    @pytest.mark.parametrize("rounding", ["pillow", "torchvision"])
    def test_jitter(self, native, rounding):
        rng = np.random.default_rng(0)
        for _ in range(40):
            image = random_image(rng, 3)
            padded = channels_last(np.concatenate([image, image[:, :1]], 1))[:, :3]  # as in Pillow's own memory
            source, step = pick(rng, image, padded, rearranged(rng, image)), pick(rng, 1, -1)
            names = rng.permutation(COLOR_CHANGES)[: rng.integers(1, 5)].tolist()
            changes = tuple((name, rng.uniform(-0.5, 0.5) if name == "hue" else random_factor(rng)) for name in names)
            target, plan = np.zeros_like(image), Jitter(changes, False, rounding)
            kernels.active.jitter(source, target[..., ::step], plan, AS_LEVELS)
            assert_same(target[..., ::step], run(reference, "jitter", image, plan, AS_LEVELS))
            assert_like_reference("jitter", source, plan, None)

    def test_affine(self, native):
        rng = np.random.default_rng(1)
        for _ in range(120):
            image = random_image(rng)
            source = pick(rng, image, image[..., ::-1], rearranged(rng, image))
            assert_like_reference("affine", source, random_warping(rng), sides=pick(rng, None, (9, 33)))

    def test_tables(self, native):
        rng = np.random.default_rng(2)
        for image in [
            *(random_image(rng) for _ in range(30)),
            channels_last(rng.integers(0, 256, (1, 3, 70, 70), "B")),
        ]:
            tables = rng.integers(0, 256, (image.shape[1], 256), np.uint8)
            assert_like_reference("look_up", image, pick(rng, tables, tables[[0] * len(tables)]))
            counts = np.full((2, *tables.shape), -1)
            kernels.active.histogram(image, counts[0]), reference.histogram(image, counts[1])
            assert_same(*counts)

    def test_box_blur(self, native):
        rng = np.random.default_rng(3)
        for _ in range(30):
            assert_like_reference(
                "box_blur", random_image(rng), BoxBlur.like_gaussian(pick(rng, 0.1, 1.0, 2.0, 5.5, 30))
            )

    def test_gaussian_blur(self, native):
        rng, differing, total = np.random.default_rng(4), 0, 0
        for _ in range(40):
            image = random_image(rng)
            weights = [
                gaussian_weights(2 * rng.integers(min(n, 12)) + 1, rng.uniform(0.1, 3)) for n in image.shape[:1:-1]
            ]
            ours, exact = (
                run(each, "gaussian_blur", image, *weights).astype(int) for each in (kernels.active, reference)
            )
            assert np.abs(ours - exact).max() <= 1
            differing, total = differing + (ours != exact).sum(), total + ours.size
        assert differing < total / 2000

    def test_sharpen(self, native):
        rng = np.random.default_rng(5)
        for _ in range(40):
            assert_like_reference("sharpen", random_image(rng), random_factor(rng), pick(rng, "pillow", "torchvision"))


class TestTheReferenceGivesPillowsPixels:
    def test_affine(self):
        rng = np.random.default_rng(6)
        for _ in range(100):
            image, warping = random_image(rng), random_warping(rng)
            resample, fill = Image.Resampling[warping.filter.upper()], warping.fill[: image.shape[1]]
            expected = as_pillow(image).transform((33, 9), Image.AFFINE, warping.to_source, resample, fillcolor=fill)
            assert_same(run(reference, "affine", image, warping, sides=(9, 33)), from_pillow(expected))

    def test_blur_and_sharpness(self):
        rng = np.random.default_rng(7)
        for _ in range(60):
            image, sigma, factor = random_image(rng), rng.uniform(0.01, pick(rng, 2, 2, 9)), random_factor(rng)
            blurred = as_pillow(image).filter(ImageFilter.GaussianBlur(sigma))
            assert_same(run(reference, "box_blur", image, BoxBlur.like_gaussian(sigma)), from_pillow(blurred))
            sharpened = ImageEnhance.Sharpness(as_pillow(image)).enhance(factor)
            assert_same(run(reference, "sharpen", image, factor, "pillow"), from_pillow(sharpened))

    def test_colors(self):
        rng = np.random.default_rng(8)
        enhancers = {"brightness": ImageEnhance.Brightness, "contrast": ImageEnhance.Contrast}
        for name, enhancer in [*enhancers.items(), ("saturation", ImageEnhance.Color)] * 15:
            image, factor = random_image(rng, 3), random_factor(rng)
            changed = run(reference, "jitter", image, Jitter(((name, factor),), False, "pillow"), AS_LEVELS)
            assert_same(changed, from_pillow(enhancer(as_pillow(image)).enhance(factor)))

    @pytest.mark.parametrize("levels", [0, 17, -100])
    def test_hue(self, levels):
        image = channels_last(np.random.default_rng(9).integers(0, 256, (1, 3, 200, 200), np.uint8))
        hue, *rest = as_pillow(image).convert("HSV").split()
        expected = Image.merge("HSV", [hue.point(lambda level: (level + levels) % 256), *rest]).convert("RGB")
        plan = Jitter((("hue", levels * 1.001 / 255),), False, "pillow")
        assert_same(run(reference, "jitter", image, plan, AS_LEVELS), from_pillow(expected))
