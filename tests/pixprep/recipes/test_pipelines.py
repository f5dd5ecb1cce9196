"""What `accelerate` takes and gives: unknown steps, files, views, datasets and threads."""

import copy
import io
import pickle
import random

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageOps

import pixprep
from benchmarks.rivals.bench_recipes import DinoCrops, RandomBlur
from pixprep._recipes import lazy
from pixprep._recipes.images import StandIn
from tests.pixprep.recipes.support import (
    BICUBIC,
    assert_alike,
    assert_same_answers,
    decoded,
    encoded,
    picture,
    seed_all,
    seeded,
    to_floats,
    torch,
    tv_tensors,
    v1,
    v2,
)
from tests.pixprep.support import optional

IMAGE = picture()
JPEG = encoded(IMAGE)
RECIPE = v1.Compose([v1.RandomResizedCrop(24), v1.RandomHorizontalFlip(), v1.TrivialAugmentWide(), *to_floats(v1)])


class Halving(v1.Resize):
    def forward(self, image):
        return image.reduce(2)


def test_unknown_steps_are_given_what_they_expect():
    seen = []

    def note(value):
        seen.append((type(value), np.asarray(value).sum()))
        return value

    steps = [
        note,
        v2.Resize(30),
        note,
        Halving(9),
        v2.PILToTensor(),
        note,
        v2.ToImage(),
        v2.Lambda(note),
        *to_floats(v2),
    ]
    assert_same_answers(v2.Compose(steps), JPEG, seeds=1)
    assert seen[:4] == seen[4:]
    assert [kind for kind, _ in seen[:4]] == [Image.Image, Image.Image, torch.Tensor, tv_tensors.Image]


def test_a_step_with_hooks_runs_as_it_is():
    resize = v1.Resize(20)
    resize.register_forward_hook(lambda step, inputs, image: image.rotate(90))
    assert_same_answers(v1.Compose([resize]), JPEG)


@pytest.mark.parametrize(
    "use",
    [
        lambda image: ImageOps.mirror(image).filter(ImageFilter.GaussianBlur(1.3)).filter(ImageFilter.EDGE_ENHANCE),
        lambda image: ImageOps.autocontrast(ImageOps.grayscale(image), 5).convert("RGB"),
        lambda image: ImageOps.fit(image, (9, 9)).rotate(90),
        lambda image: ImageOps.flip(image).point([level * 1.5 - 9 for level in range(256)] * 3),
        lambda image: [ImageOps.flip(image), ImageDraw.Draw(image).line((0, 0, 9, 9), "red"), image.crop((0, 0, 9, 9))],
        lambda image: [
            pickle.loads(pickle.dumps(ImageOps.flip(image))),
            copy.copy(image.copy()),
            image == image.copy(),
        ],
        lambda image: [ImageOps.flip(image).getpixel((1, 1)), np.asarray(image.copy()), encoded(image, "PNG")],
    ],
)
def test_a_users_step_can_do_anything_with_a_stand_in(use):
    assert_same_answers(v1.Compose([v1.Resize(30), use]), JPEG, seeds=1)


def test_a_function_whose_parameters_have_changed_is_left_to_the_library():
    from pixprep._recipes.substitutes import SUBSTITUTES

    substitute = SUBSTITUTES["torchvision.transforms._functional_pil.adjust_hue"](
        lambda img, hue_factor, space=0: "theirs"
    )
    assert substitute(IMAGE, 0.1) == "theirs"


def test_neither_the_pipeline_nor_the_input_changes():
    pipeline, tensor = v2.Compose([v2.CenterCrop(30), v2.RandomErasing(1)]), v1.PILToTensor()(IMAGE)
    states, before = [dict(vars(step)) for step in pipeline.transforms], tensor.clone()
    pixprep.accelerate(pipeline)(tensor)
    assert torch.equal(tensor, before)
    assert [vars(step) for step in pipeline.transforms] == states


def test_bytes_keep_their_order_in_memory():
    pipeline, tensor = v2.Compose([v2.Resize(20, BICUBIC), v2.RandomHorizontalFlip(1)]), v1.PILToTensor()(IMAGE)
    for image in tensor, tensor.contiguous():
        assert pixprep.accelerate(pipeline)(image).stride() == pipeline(image).stride()


def test_beside_an_image_a_string_is_a_label():
    assert_same_answers(v2.Resize(20), "cat.jpg", IMAGE)


def test_an_accelerated_pipeline_can_be_a_step():
    outer = v1.Compose([pixprep.accelerate(v1.Compose([v1.Resize(20)])), v1.ToTensor()])
    assert_same_answers(outer, JPEG)
    assert "as it is" not in pixprep.describe(outer)


def test_it_is_picklable_and_shows_the_originals_attributes():
    fast = pickle.loads(pickle.dumps(pixprep.accelerate(RECIPE)))
    assert_alike(seeded(0, fast, JPEG), seeded(0, RECIPE, decoded(JPEG)))
    assert fast.transforms[0].size == (24, 24)
    assert pixprep.accelerate(fast) is fast


@pytest.mark.parametrize("thing", [len, [v1.ToTensor()], v1.ToTensor, None, torch.nn.Linear(1, 1)])
def test_what_it_does_not_take(thing):
    with pytest.raises(TypeError, match="accelerate takes a torchvision Compose"):
        pixprep.accelerate(thing)


def test_the_librarys_own_errors_are_kept():
    with pytest.raises(ValueError, match="crop size"):
        pixprep.accelerate(v1.RandomCrop(99))(JPEG)
    with pytest.raises(ValueError, match="division by zero"):
        pixprep.accelerate(v1.Compose([v1.ToTensor(), v1.Normalize([0], [0])]))(JPEG)


def test_describe():
    steps = [v2.RandomApply([Halving(2), RandomBlur(1)]), v2.ToImage(), v2.RandomRotation(9), v2.RandomInvert()]
    steps += [
        v2.ToDtype(torch.float32),
        v2.Resize(9),
        v2.Normalize([0], [1]),
        v2.RandomPerspective(),
        lambda image: image,
    ]
    lines = pixprep.describe(pixprep.accelerate(v2.Compose(steps))).splitlines()
    assert [" ".join(line.split()).partition(". ")[0] for line in lines] == [
        "Compose",
        "RandomApply",
        "Halving as it is: a subclass may do anything",
        "RandomBlur as it is, with pixprep under Pillow's blur and tables",
        "ToImage pixprep",
        "RandomRotation as it is: it is given a tensor",
        "RandomInvert pixprep",
        "ToDtype pixprep",
        "Resize as it is: it is given floats",
        "Normalize as it is: another step has made the floats",
        "RandomPerspective as it is: pixprep has no kernels for it",
        "<lambda> as it is: it is not torchvision's or timm's",
    ]


class TestFiles:
    @staticmethod
    def turned():
        (exif := Image.Exif())[274] = 6
        return encoded(IMAGE, exif=exif)

    def test_each_is_read_as_pillow_reads_it(self):
        deep = Image.fromarray(np.array(IMAGE)[..., 0].astype(np.uint16) * 3)
        files = [encoded(IMAGE.convert(mode)) for mode in ("L", "CMYK")] + [encoded(IMAGE, progressive=True)]
        files += [encoded(each, "PNG") for each in (IMAGE.convert("RGBA"), IMAGE.convert("P"), deep)]
        for data in *files, self.turned(), encoded(IMAGE, "WEBP"):
            assert_same_answers(RECIPE, data, seeds=1)
            assert_same_answers(v1.ToTensor(), data, seeds=1)

    def test_a_step_can_read_the_exif(self):
        assert_same_answers(v1.Compose([v1.Lambda(ImageOps.exif_transpose)]), self.turned(), seeds=1)
        assert_same_answers(v1.Compose([v1.Resize(20), ImageOps.exif_transpose]), self.turned(), seeds=1)

    def test_every_kind_of_source(self, tmp_path):
        (path := tmp_path / "a.jpg").write_bytes(JPEG)
        for source in path, str(path), io.BytesIO(JPEG), np.frombuffer(JPEG, np.uint8), {"bytes": JPEG, "path": None}:
            assert_alike(seeded(0, pixprep.accelerate(RECIPE), source), seeded(0, RECIPE, decoded(JPEG)))

    @pytest.mark.parametrize("first", [[], [lambda image: image]])
    def test_a_bad_one_is_named(self, tmp_path, first):
        (path := tmp_path / "cut.jpg").write_bytes(JPEG[:-200])
        with pytest.raises(ValueError, match=r"cut\.jpg.* is truncated"):
            pixprep.accelerate(v2.Compose([*first, v2.CenterCrop(4)]))(path)

    def test_a_pipeline_may_read_them_by_itself(self, tmp_path):
        np.save(array := tmp_path / "a.npy", np.array(IMAGE))
        IMAGE.convert("L").save(grey := tmp_path / "a.png")
        assert_same_answers(v1.Compose([np.load, v1.ToTensor()]), array)
        assert_same_answers(v1.Compose([Image.open, v1.Resize(9)]), grey)


class TwoViews(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.view, self.calls = v2.Compose([v2.RandomResizedCrop(9)]), 0

    def forward(self, image):
        self.calls += 1
        return {"a": self.view(image), "b": self.view(image), "size": image.size}


class TestViews:
    @pytest.mark.parametrize("views", [DinoCrops(v1), TwoViews(), v1.Compose([TwoViews()])], ids=type)
    def test_a_file_is_decoded_once(self, views, monkeypatch):
        opened, original = [], lazy.open_like_pillow
        monkeypatch.setattr(lazy, "open_like_pillow", lambda file: opened.append(file) or original(file))
        assert_same_answers(views, JPEG, seeds=1)
        pixprep.accelerate(views)(StandIn.for_file(JPEG))  # as from an ImageFolder
        assert len(opened) == 2

    def test_the_holder_keeps_its_state_and_its_pipelines(self):
        fast = pixprep.accelerate(views := TwoViews())
        fast(JPEG), fast(JPEG)
        assert (views.calls, type(views.view)) == (2, v2.Compose)
        assert "RandomResizedCrop  pixprep" in pixprep.describe(fast)


class TestImageFolder:
    @pytest.fixture
    def folder(self, tmp_path):
        for index, name in enumerate(["a/0.jpg", "a/1.png", "b/0.jpg"]):
            (tmp_path / name).parent.mkdir(exist_ok=True)
            picture(seed=index).save(tmp_path / name)
        return lambda *args, **kwargs: optional("torchvision.datasets").ImageFolder(tmp_path, *args, **kwargs)

    @pytest.mark.parametrize("transform", [RECIPE, None, np.array, TwoViews()], ids=type)
    def test_the_same_samples(self, folder, transform):
        dataset = folder(transform, str)
        fast = pickle.loads(pickle.dumps(pixprep.accelerate(dataset)))
        assert_alike(seeded(0, list, fast), seeded(0, list, dataset))
        assert (fast.classes, len(fast), dataset.transform) == (["a", "b"], 3, transform)
        assert pixprep.describe(fast).splitlines()[1].split() == ["loader", "pixprep"]

    def test_a_loader_of_ones_own_is_kept(self, folder):
        dataset = folder(v1.ToTensor(), loader=lambda path: Image.open(path).convert("L"))
        assert_alike(list(pixprep.accelerate(dataset)), list(dataset))

    def test_a_transform_that_is_set_later_works(self, folder):
        fast = pixprep.accelerate(dataset := folder(RECIPE))
        fast.transform = dataset.transform = v1.Compose([v1.ColorJitter(0.3), v1.ToTensor()])
        assert_alike(seeded(0, list, fast), seeded(0, list, dataset))


class TestUnderIterBatches:
    @staticmethod
    def epoch(fast, threads, between=lambda: None):
        batches, before = [], pixprep.get_num_threads()
        pixprep.set_num_threads(threads)
        for _, batch in pixprep.iter_batches([JPEG] * 12, 2, fast):
            batches.append(batch["b"] if isinstance(batch, dict) else batch)
            between()
        pixprep.set_num_threads(before)
        return torch.cat(batches)

    def test_known_steps_repeat_whatever_the_training_loop_draws(self):
        recipe = optional("timm.data").create_transform(16, True, auto_augment="rand-m9", re_prob=0.5, re_mode="pixel")
        fast = pixprep.accelerate(recipe)
        first, second = seeded(0, lambda: [self.epoch(fast, 1), self.epoch(fast, 1)])[0]
        again, _ = seeded(0, self.epoch, fast, 4, lambda: (random.random(), np.random.random(), torch.rand(1)))
        assert torch.equal(first, again)
        assert len({float(image.sum()) for image in torch.cat([first, second])}) == 24

    def test_unknown_steps_repeat_and_leave_the_generators_as_they_were(self):
        def noisy(image):
            return torch.rand_like(image) + image + random.random() + np.random.random()

        views = TwoViews()
        views.view = v2.Compose([v1.RandomCrop(9), v1.ToTensor(), noisy])
        fast = pixprep.accelerate(views)
        (one, after), (four, after_four) = (seeded(0, self.epoch, fast, threads) for threads in (1, 4))
        assert torch.equal(one, four)
        assert len({float(image.sum()) for image in one}) == 12
        seed_all(0)
        assert after == after_four
        assert after[0] == random.random()
