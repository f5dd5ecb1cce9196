"""`accelerate` on transformers' image processors, of which every one in the installed release is walked."""

import copy
import io
import pickle

import numpy as np
import pytest
from PIL import Image

from pixprep import accelerate, describe
from tests.pixprep.presets.support import file_of, noise
from tests.pixprep.support import optional

torch, transformers = optional("torch"), optional("transformers")
_processors, fused = (optional(f"pixprep._processors{name}") for name in ("", ".fused"))

NAMES = [
    name
    for name in dir(transformers)
    if name.removesuffix("Pil").endswith("ImageProcessor")
    and name not in ("AutoImageProcessor", "BaseImageProcessor", "GlmImageProcessor")
]
# What some cannot do without: settings, and the arguments for a list of images.
NEEDED = {
    "ImageGPT": {"clusters": np.random.default_rng(0).uniform(-1, 1, (16, 3)), "size": 32},
    "LayoutLMv2": {"apply_ocr": False},
    "LayoutLMv3": {"apply_ocr": False},
    "TimmWrapper": {"pretrained_cfg": {"input_size": (3, 32, 32)}},
}
ARGUMENTS = {
    **dict.fromkeys(["EfficientLoFTR", "LightGlue", "SuperGlue"], lambda images: [[images[0], images[-1]]]),
    "VitMatte": lambda images: [images[:1], [images[0].convert("L")]],
    "VitPose": lambda images: [images, [[[1, 1, 4, 4]]] * len(images)],
}
# The defaults of these make pictures of several megapixels.
SMALLER = {
    "DepthPro": {"size": 192},
    "Donut": {"size": {"height": 320, "width": 240}},
    "GraniteDocling": {"max_patches": 4},
    "Owlv2": {"size": 192},
    "PerceptionLM": {"max_num_tiles": 4},
    **dict.fromkeys(["Idefics3", "SmolVLM", "UltraVBert"], {"size": {"longest_edge": 728}}),  # noqa: RUF024
}
BACKENDS = ["", "Pil"]


def picture(height, width, mode="RGB"):
    return Image.fromarray(noise(height, width, 4)).convert(mode)


def processor(family, backend="", **settings):
    return getattr(transformers, f"{family}ImageProcessor{backend}")(**settings)


def assert_alike(ours, theirs):
    assert isinstance(ours, type(theirs))
    if hasattr(theirs, "keys"):
        assert set(ours) == set(theirs)
        ours, theirs = ([entries[key] for key in theirs] for entries in (ours, theirs))
    if isinstance(theirs, (list, tuple)):
        for pair in zip(ours, theirs, strict=True):
            assert_alike(*pair)
    elif hasattr(theirs, "shape"):
        assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
        ours, theirs = torch.as_tensor(ours), torch.as_tensor(theirs)
        assert torch.equal(ours, theirs) or (theirs.is_floating_point() and (ours - theirs).abs_().max() <= 1e-5)
    else:
        assert ours == theirs


def compare(original, *arguments, **options):
    assert_alike(accelerate(original)(*arguments, **options), original(*arguments, **options))


@pytest.fixture(scope="module")
def photo(photo_files):
    return Image.open(photo_files[0]).convert("RGB")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", NAMES)
def test_every_processor_gives_its_own_values(photo, name):
    family = name.removesuffix("Pil").removesuffix("ImageProcessor")
    original = getattr(transformers, name)(**NEEDED.get(family, {}), **SMALLER.get(family, {}))
    fast, arguments = accelerate(original), ARGUMENTS.get(family, lambda images: [images])
    assert isinstance(fast, type(original)) and fast.to_json_string() == original.to_json_string()
    assert "gives other values" not in describe(fast)
    assert_alike(*(each(*arguments([photo]), return_tensors="pt") for each in (fast, original)))
    awkward = arguments([picture(97, 331), picture(13, 7)])
    try:
        expected = original(*awkward, return_tensors="pt")
    except Exception as error:  # such as results of two sizes, which make no batch
        with pytest.raises(type(error)):
            fast(*awkward, return_tensors="pt")
    else:
        assert_alike(fast(*awkward, return_tensors="pt"), expected)


@pytest.mark.parametrize(
    ("family", "backend", "in_one_pass"),
    [
        ("CLIP", "", True),
        ("CLIP", "Pil", True),
        ("Mllama", "", False),
        ("Mllama", "Pil", False),
        ("Pixtral", "", False),
    ],
)
def test_the_library_does_none_of_the_work(monkeypatch, family, backend, in_one_pass):
    fast, image = accelerate(processor(family, backend)), picture(40, 50)
    expected = fast(image, return_tensors="np")
    theirs = optional("transformers.image_processing_backends")
    for name in "process_image", "resize", "rescale", "normalize":
        monkeypatch.setattr(theirs.PilBackend if backend else theirs.TorchvisionBackend, name, None)
    assert_alike(fast(image, return_tensors="np"), expected)
    assert ("in one pass by pixprep" in describe(fast)) == in_one_pass


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("family", ["ViT", "CLIP", "LlavaNext"])
@pytest.mark.parametrize(
    "options",
    [
        {"return_tensors": None},
        {"return_tensors": "np", "size": {"shortest_edge": 33}, "do_center_crop": True, "crop_size": 40},
        {"resample": 0},
        {"resample": 1, "rescale_factor": 0.0078},
        {"do_normalize": False},
        {"do_rescale": False},
        {"do_rescale": False, "do_normalize": False},
        {"image_mean": 0.25, "image_std": [1.0, 2.0, 3.0], "do_pad": False},
    ],
    ids=str,
)
def test_keywords_at_the_call(family, backend, options):
    compare(processor(family, backend), [picture(40, 50)] * 2, **{"return_tensors": "pt", **options})


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("family", ["CLIP", "Pixtral"])
def test_every_kind_of_image(tmp_path, family, backend):
    exif, hwc = Image.Exif(), noise(30, 41, 3)
    exif[0x0112] = 6
    picture(30, 41).save(tmp_path / "turned.jpg", exif=exif)
    picture(30, 41, "L").save(tmp_path / "grey.jpg")
    picture(30, 41, "RGBA").save(tmp_path / "png.jpg", "PNG")
    images = [picture(30, 41, mode) for mode in ("RGBA", "L", "P", "CMYK")]
    images += [Image.fromarray(noise(30, 41).astype("u2") * 9), hwc, hwc.transpose(2, 0, 1), noise(30, 41, 4)]
    images += [noise(3, 30, 3), noise(2, 30, 41, 3), torch.from_numpy(hwc).permute(2, 0, 1), np.float32(hwc)]
    for image in [*images, *map(str, tmp_path.iterdir())]:
        compare(processor(family, backend), image, return_tensors="pt")
    compare(processor(family, backend), noise(3, 30, 3), input_data_format="channels_last", return_tensors="pt")


@pytest.mark.parametrize("family", ["CLIP", "DINOv3ViT", "Siglip2", "SmolVLM"])
def test_encoded_bytes_and_paths_give_what_their_images_do(tmp_path, family):
    original, data = processor(family, **SMALLER.get(family, {})), file_of(noise(60, 81, 3))
    (tmp_path / "a.jpg").write_bytes(data)
    fast, expected = accelerate(original), original([Image.open(io.BytesIO(data))] * 2, return_tensors="pt")
    assert_alike(fast([data, tmp_path / "a.jpg"], return_tensors="pt"), expected)
    with pytest.raises(ValueError, match="truncated"):
        fast(data[:-500], return_tensors="pt")


@pytest.mark.parametrize("family", ["SmolVLM", "Idefics2", "LlavaOnevision", "Mllama", "Gemma3"])
def test_nested_lists(family):
    options = {"return_row_col_info": True} if family == "SmolVLM" else {}
    images = [[picture(30, 41), picture(90, 20)], [picture(50, 50)]]
    compare(processor(family, **SMALLER.get(family, {})), images, return_tensors="pt", **options)
    if family in ("SmolVLM", "Idefics2"):
        compare(processor(family, **SMALLER.get(family, {})), [[], *images, []], return_tensors="np")


@pytest.mark.parametrize("backend", BACKENDS)
def test_labels_follow_the_processors_own_logic(backend):
    image, box = picture(40, 50), {"bbox": [2, 3, 10, 20], "category_id": 1, "area": 200}
    compare(processor("Segformer", backend, size=32), image, picture(40, 50, "L"), return_tensors="pt")
    annotations = {"image_id": 0, "annotations": [box]}
    compare(processor("Detr", backend, size=32), image, annotations=annotations, return_tensors="pt")


def test_a_subclass_and_a_later_change_are_followed():
    class Darker(transformers.CLIPImageProcessor):
        def normalize(self, image, mean, std, **kwargs):
            return super().normalize(image, mean, std) - 1

    compare(Darker(), picture(40, 50), return_tensors="pt")
    original = processor("CLIP")
    fast = accelerate(original)
    fast.image_mean = [0.1, 0.2, 0.3]
    expected = original(picture(40, 50), image_mean=[0.1, 0.2, 0.3], return_tensors="pt")
    assert_alike(fast(picture(40, 50), return_tensors="pt"), expected)
    assert vars(original) == vars(processor("CLIP")) and type(original) is transformers.CLIPImageProcessor


@pytest.mark.parametrize("backend", BACKENDS)
def test_it_pickles_and_saves_as_the_original(tmp_path, backend):
    original = processor("CLIP", backend, size=30, crop_size=20)
    fast = accelerate(original)
    for again in pickle.loads(pickle.dumps(fast)), copy.deepcopy(fast), accelerate(fast):
        assert type(again) is type(fast) and vars(again) == vars(original)
    saved = [each.save_pretrained(tmp_path / name)[0] for name, each in (("fast", fast), ("original", original))]
    assert len({(tmp_path / file).read_bytes() for file in saved}) == 1


def test_in_a_processor_that_holds_it(tmp_path):
    tokenizer = transformers.CLIPTokenizer()
    original = transformers.CLIPProcessor(processor("CLIP"), tokenizer)
    fast = accelerate(original)
    assert "image_processor: CLIPImageProcessor\n    in one pass by pixprep" in describe(fast)
    assert type(original.image_processor) is transformers.CLIPImageProcessor
    compare(original, text=["a"], images=picture(40, 50), return_tensors="pt")
    assert transformers.CLIPProcessor(fast.image_processor, tokenizer).to_json_string() == original.to_json_string()
    fast.save_pretrained(tmp_path)
    assert type(transformers.AutoProcessor.from_pretrained(tmp_path).image_processor) is transformers.CLIPImageProcessor
    with pytest.raises(TypeError, match=r"an image processor, or a processor that holds one; got .*CLIPTokenizer"):
        accelerate(tokenizer)


def test_in_a_pipeline_with_post_processing(photo):
    torch.manual_seed(0)
    sizes = {"hidden_sizes": [8], "depths": [1], "num_attention_heads": [1], "decoder_hidden_size": 8}
    config = transformers.SegformerConfig(num_encoder_blocks=1, num_labels=3, **sizes)
    model, original = transformers.SegformerForSemanticSegmentation(config).eval(), processor("Segformer", size=32)
    ours, theirs = (
        transformers.pipeline("image-segmentation", model, image_processor=each, device="cpu")(photo)
        for each in (accelerate(original), original)
    )
    assert ours and [part["label"] for part in ours] == [part["label"] for part in theirs]
    assert all(np.mean(np.array(a["mask"]) != np.array(b["mask"])) < 1e-3 for a, b in zip(ours, theirs, strict=True))


@pytest.fixture
def asked_again():
    """Forgets what was found out about the installed release."""
    caches = _processors._unknown_shape, fused._why_not, fused._preset, fused.resizes_alike
    yield [cache.cache_clear() for cache in caches]
    for cache in caches:
        cache.cache_clear()


@pytest.mark.parametrize("change", ["release", "method"])
def test_a_release_of_another_shape_is_left_alone(asked_again, monkeypatch, change):
    if change == "release":
        monkeypatch.setattr(_processors.transformers, "__version__", "4.57.0")
    else:
        monkeypatch.setattr(transformers.TorchvisionBackend, "resize", lambda self, image, size, interpolation: image)
    original = processor("CLIP")
    with pytest.warns(UserWarning, match=r"does not know transformers .* the processor is unchanged"):
        assert accelerate(original) is original
        assert "does not know this release" in describe(original)


def test_what_a_release_does_otherwise_is_left_to_it(asked_again, monkeypatch):
    functional = optional("torchvision.transforms.v2.functional")
    resize, crop = functional.resize, transformers.PilBackend.center_crop
    monkeypatch.setattr(functional, "resize", lambda *args, **kwargs: resize(*args, **kwargs) ^ 1)
    monkeypatch.setattr(transformers.PilBackend, "center_crop", lambda *args: crop(*args)[..., ::-1])
    for backend, reason in ("", "does not give its pixels for bicubic"), ("Pil", "gives other values"):
        compare(processor("CLIP", backend), picture(40, 50), return_tensors="pt")
        assert reason in describe(accelerate(processor("CLIP", backend)))
