"""What a preset takes and gives. None of this needs transformers or timm."""

import io
import pickle
from unittest import mock

import numpy as np
import pytest
from PIL import Image, ImageOps

import pixprep
from pixprep import from_config, iter_batches
from pixprep._backends import kernels
from pixprep._backends.threads import Workers
from pixprep._inputs.pillow_memory import view_of
from tests.pixprep.presets.support import CLIP, DETR, QWEN, SAM, SMALL, assert_alike, file_of, noise
from tests.pixprep.support import assert_same, optional, reference

IMAGES = [noise(30, 41, 3), noise(57, 20, 3), noise(9, 9, 3)]
VIT = {"image_processor_type": "ViTImageProcessor", "size": 16}
each_packing = pytest.mark.parametrize("config", SMALL.values(), ids=SMALL)


def test_the_crop_is_floored_for_transformers_and_rounded_for_timm():
    columns = np.tile(np.arange(7, dtype=np.uint8), (4, 1))
    floored = from_config(CLIP, size=4, crop_size=4, do_rescale=False, do_normalize=False)
    rounded = from_config({"input_size": [1, 4, 4], "crop_pct": 1, "mean": [0], "std": [1 / 255]})
    assert floored(columns)[0, 0].tolist() == [1, 2, 3, 4]
    assert rounded(columns)[0, 0].tolist() == [2, 3, 4, 5]


def test_a_padded_batch():
    batch = from_config(DETR, size=2, do_normalize=False).batch([np.full(s, 255, np.uint8) for s in [(2, 3), (3, 2)]])
    assert batch["pixel_mask"].tolist() == [[[1, 1, 1], [1, 1, 1], [0, 0, 0]], [[1, 1, 0], [1, 1, 0], [1, 1, 0]]]
    assert_same(batch["pixel_values"][:, 0], batch["pixel_mask"].astype(np.float32))


def test_patches():
    prepare = from_config(QWEN, patch_size=1, do_resize=False, do_rescale=False, do_normalize=False)
    batch = prepare.batch(np.arange(8, dtype=np.uint8).reshape(2, 4))
    assert batch["pixel_values"].tolist() == [[level] * 6 for level in (0, 1, 4, 5, 2, 3, 6, 7)]
    assert batch["image_grid_thw"].tolist() == [[1, 2, 4]]


@pytest.mark.property
@each_packing
def test_every_path_gives_the_same_batch(native, config):
    prepare, rng = from_config(config), np.random.default_rng(0)
    images = [noise(*rng.integers(9, 90, 2).tolist(), 3) for _ in range(12)]
    assert_alike(prepare.batch(images), reference(prepare.batch, images), 1e-6)


@each_packing
def test_every_kind_of_input(backend, config, tmp_path):
    prepare, data = from_config(config), file_of(noise(50, 70, 3))
    (tmp_path / "a café.jpg").write_bytes(data)
    pixels = np.asarray(Image.open(io.BytesIO(data)))
    files = [data, tmp_path / "a café.jpg", str(tmp_path / "a café.jpg"), io.BytesIO(data), file_of(pixels, "PNG")]
    kinds = [*files, *[Image.open(io.BytesIO(data))] * 2, pixels.transpose(2, 0, 1)]
    assert_alike(prepare.batch(iter(kinds)), prepare.batch(np.stack([pixels] * len(kinds))))
    for image in kinds:
        assert_same(prepare(image), prepare(pixels))
        assert_alike(prepare.batch(image), prepare.batch([pixels]))


@pytest.mark.parametrize(("config", "shape"), [(CLIP, (20, 20)), (DETR, (24, 32)), (SAM, (32, 32)), (QWEN, (24, 32))])
def test_one_image_is_channels_height_and_width(config, shape):
    assert from_config(config)(IMAGES[0]).shape == (3, *shape)


def test_a_file_is_turned_upright_and_a_pil_image_is_not():
    exif = Image.Exif()
    exif[0x0112] = 6
    data, prepare = file_of(noise(30, 41, 3), exif=exif), from_config(DETR)
    stored = Image.open(io.BytesIO(data))
    assert prepare(data).shape == (3, 32, 24) and prepare(stored).shape == (3, 24, 32)
    assert_same(prepare(data), prepare(ImageOps.exif_transpose(stored)))
    assert_same(from_config(DETR, orient=False)(data), prepare(stored))


@pytest.mark.parametrize("mode", ["L", "1", "P", "LA", "RGBA", "CMYK"])
@pytest.mark.parametrize("channels", [1, 3])
def test_a_pil_image_or_a_file_is_converted_to_the_models_channels(mode, channels):
    prepare = from_config(VIT, image_mean=[0.5] * channels, image_std=[0.5] * channels)
    image, stream = Image.fromarray(noise(30, 41, 4)).convert(mode), io.BytesIO()
    image.save(stream, "TIFF")
    expected = prepare(np.asarray(image.convert("RGB").convert("L" if channels == 1 else "RGB")))
    assert expected.shape == (channels, 16, 16)
    assert_same(prepare(image), expected)
    assert_same(prepare(stream), expected)


def test_sixteen_bits_are_scaled_to_eight():
    grey, prepare = noise(30, 41), from_config(VIT)
    data = file_of(grey.astype(np.uint16) * 257, "PNG")
    for image in data, Image.open(io.BytesIO(data)):
        assert_same(prepare(image), prepare(grey))


@pytest.mark.parametrize("on_white", [False, True])
def test_a_file_with_transparency_gives_what_its_pil_image_gives(on_white):
    prepare = from_config(VIT, do_convert_rgb=on_white)
    assert ("over white" in repr(prepare)) == on_white
    strokes = np.dstack([np.zeros((30, 41, 3), np.uint8), noise(30, 41)])
    for pixels in strokes, noise(30, 41, 4), noise(30, 41, 2):
        assert_same(prepare(file_of(pixels, "PNG")), prepare(Image.fromarray(pixels)))


def test_the_axes_of_a_tiny_array():
    pixels = noise(3, 9, 3)
    assert_same(from_config(VIT)(pixels), from_config(VIT)(Image.fromarray(pixels)))
    first = from_config(VIT, input_data_format="channels_first")
    assert_same(first(pixels), from_config(VIT)(pixels.transpose(1, 2, 0)))


@pytest.mark.parametrize(
    ("config", "image", "error", "message"),
    [
        (VIT, np.zeros((8, 8, 3), np.float32), TypeError, "uint8 pixels of 0..255, but the image is float32"),
        (VIT, Image.new("I", (8, 8)), TypeError, "the image is int32"),
        (VIT, Image.fromarray(np.uint16([[0, 4095]])), ValueError, "reach only 4095"),
        (VIT, file_of(np.uint16([[0, 4095]]), "PNG"), ValueError, "the given data.*reach only 4095"),
        (VIT, noise(8, 8, 4), ValueError, "grey or RGB images, but the image has 4 channels"),
        (VIT, noise(8, 8, 8), ValueError, "cannot tell the axes"),
        (VIT, noise(0, 8, 3), ValueError, "1 to .* pixels a side"),
        (VIT, noise(2, 8, 8, 3), ValueError, "for several, call batch"),
        (VIT, IMAGES, TypeError, "got list; for several, call its batch"),
        (VIT, None, TypeError, "got NoneType"),
        (VIT, b"hello", ValueError, "not an image"),
        (VIT | {"image_mean": [0], "image_std": [1]}, noise(8, 8, 3), ValueError, "takes grey images"),
        (SAM, noise(1, 900, 3), ValueError, r"too thin: it would be resized to \(0, 32\)"),
        (SAM | {"pad_size": 31}, noise(8, 8, 3), ValueError, r"\(32, 32\), past pad_size"),
        (QWEN, noise(5, 1001, 3), ValueError, "aspect ratio of at most 200"),
        (QWEN | {"do_resize": False}, noise(8, 9, 3), ValueError, "multiples of 8"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_image(config, image, error, message):
    with pytest.raises(error, match=message):
        from_config(config)(image)


@each_packing
def test_a_bad_item_of_a_batch_is_numbered(native, config):
    with pytest.raises(ValueError, match="not an image") as caught:
        from_config(config).batch([IMAGES[0], b"hello"])
    assert "item 1" in caught.value.__notes__[0]
    with pytest.raises(ValueError, match="empty"):
        from_config(config).batch([])


def test_sizes_that_make_no_batch():
    with pytest.raises(ValueError, match=r"item 0 gives .*\(3, 24, 32\) and item 1 gives .*\(3, 40, 14\)"):
        from_config(DETR, do_pad=False).batch(IMAGES[:2])


@each_packing
def test_as_the_transform_of_iter_batches(config):
    prepare, bad = from_config(config), []
    sources = [file_of(IMAGES[0]), b"hello", IMAGES[1], *[b""] * 3, Image.fromarray(IMAGES[2]), file_of(IMAGES[1])]
    batches = list(iter_batches(sources, 3, prepare, on_error=lambda index, error: bad.append(index)))
    assert [indices for indices, _ in batches] == [[0, 2], [6, 7]] and bad == [1, 3, 4, 5]
    for indices, batch in batches:
        expected = prepare.batch([sources[index] for index in indices])
        assert_alike(batch if len(expected) > 1 else {"pixel_values": batch}, expected)


@each_packing
def test_it_can_be_pickled(config):
    prepare = from_config(config, dtype="float16")
    expected = prepare.batch(IMAGES)
    assert_alike(pickle.loads(pickle.dumps(prepare)).batch(IMAGES), expected)
    assert_alike(expected, expected | {"pixel_values": expected["pixel_values"].astype(np.float16)})
    assert abs(expected["pixel_values"] - from_config(config).batch(IMAGES)["pixel_values"]).max() < 2e-3


@each_packing
@pytest.mark.parametrize("option", [{"device": "cpu"}, {"return_tensors": "pt"}], ids=str)
def test_torch_tensors_can_be_asked_for(config, option):
    torch, prepare = optional("torch"), from_config(config, **option)
    batch, (_, iterated) = prepare.batch(IMAGES), next(iter_batches(IMAGES, 3, prepare))
    results = [*batch.values(), *(iterated.values() if len(batch) > 1 else [iterated]), prepare(file_of(IMAGES[0]))]
    assert all(isinstance(result, torch.Tensor) for result in results)
    assert_alike(batch, from_config(config).batch(IMAGES))


def test_the_input_is_left_alone():
    image = Image.fromarray(noise(30, 41, 3)).quantize(4)
    image.info["transparency"] = 2
    before = image.tobytes(), dict(image.info)
    for config in VIT, CLIP:
        pixprep.from_config(config)(image)
    assert (image.tobytes(), image.info) == before


def test_a_pil_image_gives_its_pixels_however_pillow_holds_them(backend):
    pixels, prepare = noise(50, 70, 4), from_config(CLIP)
    mapped = Image.frombuffer("RGB", (70, 50), pixels, "raw", "RGBX", 0, 1)
    images = [Image.fromarray(pixels[..., :3]), mapped, Image.open(io.BytesIO(file_of(pixels[..., :3], "PPM")))]
    block_size = Image.core.get_block_size()
    Image.core.set_block_size(4096)
    try:
        images.append(images[0].copy())
    finally:
        Image.core.set_block_size(block_size)
    for image in images:
        assert_same(prepare(image), prepare(pixels[..., :3]))


def test_a_view_of_a_pil_image_outlives_it():
    pytest.importorskip("PIL", "12")
    image = Image.fromarray(IMAGES[0])
    view = view_of(image)
    image.putpixel((0, 0), (1, 2, 3))
    image.close()
    del image
    Image.new("RGB", (41, 30))
    assert view[0, 0].tolist() == [1, 2, 3] and not view.flags.writeable
    assert_same(view[1:], IMAGES[0][1:])


@each_packing
@pytest.mark.parametrize(
    "give, count, starts_threads",
    [
        (np.asarray, 4, False),
        (Image.fromarray, 4, False),
        (np.asarray, 32, True),
        (lambda pixels: file_of(pixels, "PNG"), 4, True),
        (lambda pixels: Image.open(io.BytesIO(file_of(pixels, "PNG"))), 4, True),
    ],
    ids=["arrays", "pil", "many", "files", "opened"],
)
def test_threads_are_started_only_to_decode_or_for_many_images(monkeypatch, config, give, count, starts_threads):
    prepare, images = from_config(config), [IMAGES[n % 2] for n in range(count)]
    monkeypatch.setattr(kernels, "threads", 1)
    alone = prepare.batch(images)
    monkeypatch.setattr(kernels, "threads", 2)
    with mock.patch.object(Workers, "submit", autospec=True, side_effect=Workers.submit) as started:
        assert_alike(prepare.batch(list(map(give, images))), alone)
    assert started.called == starts_threads
