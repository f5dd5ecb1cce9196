"""What is particular to torch: shared memory, gradients, devices, transforms and DataLoader workers."""

import pickle
import tracemalloc

import numpy as np
import pytest
from PIL import Image

import pixprep
from pixprep import transforms
from tests.pixprep.presets.support import file_of
from tests.pixprep.support import assert_same, optional, random_pixels, run_python

torch = optional("torch")

FRAME = random_pixels(np.random.default_rng(0), (40, 60, 3), "u1")


def test_importing_pixprep_loads_no_framework():
    code = "import sys, pixprep.transforms; print({'torch', 'tensorflow', 'triton', 'PIL'} & set(sys.modules))"
    assert run_python(code).stdout == "set()\n"


def test_a_cpu_tensor_is_not_copied():
    image, out = torch.zeros(3, 500, 500, dtype=torch.uint8).permute(1, 2, 0), torch.ones(3, 500, 500)
    pixprep.to_tensor(image, out=out)
    version = out._version
    tracemalloc.start()
    assert pixprep.to_tensor(image, out=out) is out
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20_000 and not out.any() and out._version > version
    assert pixprep.as_batch(out, (-1, 500)).data_ptr() == out.data_ptr()
    with pytest.raises(ValueError, match="strides"):
        pixprep.as_batch(image, (-1,))


@pytest.mark.parametrize("mode", ["bilinear", "bicubic"])
@pytest.mark.parametrize("padding", ["zeros", "border", "reflection"])
def test_sampling_has_torchs_gradients(mode, padding):
    functional, generator = torch.nn.functional, torch.Generator().manual_seed(0)
    image = torch.rand(2, 3, 7, 9, dtype=torch.float64, generator=generator).requires_grad_()
    theta = torch.randn(2, 2, 3, dtype=torch.float64, generator=generator).requires_grad_()
    ours = pixprep.affine_sample(image, theta, mode=mode, padding_mode=padding)
    theirs = functional.grid_sample(image, functional.affine_grid(theta, image.shape, False), mode, padding, False)
    torch.testing.assert_close(
        *(torch.autograd.grad(result.square().sum(), (image, theta)) for result in (ours, theirs))
    )


@pytest.mark.parametrize(
    "function",
    [
        lambda x: pixprep.to_tensor(x, "imagenet", bgr=True, dtype=torch.float64),
        lambda x: pixprep.denormalize(x, "tf", dtype="float64"),
        lambda x: pixprep.resize(x, (3, 8), "lanczos"),
        lambda x: pixprep.letterbox(x, 7, dtype="float64")[0],
        lambda x: pixprep.grid_sample(torch.arange(6.0).double().view(1, 1, 2, 3), x[..., :2] - 0.5),
        lambda x: pixprep.stack([x, x * 2]),
        lambda x: pixprep.densify([0, 2, 0], x[0, 0], (4,)),
        lambda x: pixprep.decode_detections(x.reshape(1, -1, 6), confidence=0.1)[0],
    ],
)
def test_gradients_are_kept(function):
    x = torch.rand(4, 5, 3, dtype=torch.float64, generator=torch.Generator().manual_seed(0))
    assert torch.autograd.gradcheck(function, x.requires_grad_())


def test_a_gradient_is_never_dropped_in_silence():
    with pytest.raises(TypeError, match="theta is a torch tensor with a gradient"):
        pixprep.affine_sample(np.zeros((1, 1, 2, 2)), torch.eye(2, 3, requires_grad=True))


def test_bfloat16_and_channels_last_are_kept():
    image = torch.full((2, 3, 4, 5), 0.5, dtype=torch.bfloat16).contiguous(memory_format=torch.channels_last)
    for given in image, image.float(), image.float().requires_grad_():
        result = pixprep.affine_sample(given, torch.eye(2, 3))
        assert torch.equal(result, given) and (result.dtype, result.stride()) == (given.dtype, given.stride())
    assert pixprep.normalize(image, "tf", layout="chw").dtype == torch.bfloat16


def test_device_gives_a_tensor_there():
    for image in FRAME[::-1], Image.fromarray(FRAME), [FRAME, FRAME], torch.from_numpy(FRAME):
        expected = np.asarray(pixprep.to_tensor(image))
        for device in ["cpu", "cuda"][: 1 + torch.cuda.is_available()]:
            assert_same(pixprep.to_tensor(image, device=device).numpy(force=True), expected)
        # "meta" has no memory, so any step that needed the values on the host would fail.
        assert pixprep.to_tensor(image, device="meta").shape == expected.shape
    assert pixprep.letterbox(FRAME, 64, device="meta")[0].is_meta
    with pytest.raises(ValueError, match="max_value"):
        pixprep.to_tensor(FRAME.astype(np.float32), device="meta")
    with pytest.raises(ValueError, match="device must be"):
        pixprep.to_tensor(FRAME, device="gpu")


def test_transforms_mix_with_torchvisions():
    v2 = optional("torchvision.transforms.v2")
    steps = [transforms.Resize(20), transforms.ToTensor(), v2.CenterCrop(16), transforms.Normalize("imagenet")]
    pipeline = pickle.loads(pickle.dumps(v2.Compose(steps)))
    expected = pixprep.resize_to_tensor(FRAME, 20, crop=16, mode="imagenet", device="cpu")
    for image in Image.fromarray(FRAME), v2.functional.to_image(FRAME):
        torch.testing.assert_close(pipeline(image), expected)
    assert "Normalize(mode='imagenet')" in repr(pipeline)


def test_torchvision_passes_over_nothing_that_comes_of_a_pil_image_or_a_file():
    v2, labels = optional("torchvision.transforms.v2"), np.uint8([[0, 1, 2], [3, 3, 0]])
    colours, flip = pixprep.encode_mask(labels), v2.RandomHorizontalFlip(1)
    for image in Image.fromarray(colours), file_of(colours, "PNG"), {"bytes": file_of(colours, "PNG"), "path": None}:
        tensor = v2.Compose([transforms.Normalize(mean=0.5, std=0.5), flip])(image)
        assert_same(tensor.numpy(), pixprep.to_tensor(colours[:, ::-1], "tf"))
        mask = v2.Compose([transforms.DecodeMask(), flip, v2.Resize((4, 6))])(image)
        assert_same(mask.numpy(), labels[:, ::-1].repeat(2, 0).repeat(2, 1))


def test_transform_options():
    assert isinstance(transforms.ToTensor(device=None)(FRAME), np.ndarray)
    assert transforms.Letterbox(30)(FRAME).shape == (3, 30, 30)
    assert transforms.Letterbox(30, with_placement=True)(FRAME)[1].top == 5
    assert transforms.DecodeMask(unknown=9)(torch.ones(3, 2, 2, dtype=torch.uint8)).tolist() == [[9, 9], [9, 9]]
    with pytest.raises(TypeError, match=r"Resize.*'size'"):
        transforms.Resize()


class Frames:
    def __init__(self):
        self.transform = transforms.ResizeToTensor(500, crop=448)

    def __len__(self):
        return 4

    def __getitem__(self, index):
        return self.transform(FRAME + index), pixprep.get_num_threads()


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_dataloader_workers(start, monkeypatch):
    monkeypatch.delenv("PIXPREP_NUM_THREADS", raising=False)
    frames = Frames()
    expected = torch.stack([frames[index][0] for index in range(4)])  # starts the parent's threads
    ((batch, threads),) = torch.utils.data.DataLoader(
        frames, 4, num_workers=1, multiprocessing_context=start, timeout=120
    )
    assert torch.equal(batch, expected) and threads.tolist() == [1] * 4


def test_resize_keeps_a_pipeline_working():
    v2, tv_tensors = optional("torchvision.transforms.v2"), optional("torchvision.tv_tensors")
    pipeline = v2.Compose([transforms.Resize(32), v2.CenterCrop(16)])
    assert pipeline(Image.fromarray(FRAME)).size == (16, 16)
    mask = tv_tensors.Mask(torch.from_numpy(FRAME[..., 0] // 128 * 15))
    assert isinstance(pipeline(mask), tv_tensors.Mask) and pipeline(mask).unique().tolist() == [0, 15]
    for call in lambda: pipeline(FRAME, mask), lambda: pipeline((FRAME, mask)), lambda: transforms.ToTensor()(mask):
        with pytest.raises(TypeError, match=r"takes (one|an) image"):
            call()


@pytest.mark.parametrize("grad", [False, True])
def test_collated_placements_go_with_their_images(grad):
    places = [pixprep.letterbox(frame, 64)[1] for frame in (FRAME, FRAME[:, :20])]
    prediction = torch.tensor([[[30.0, 30, 4, 4, 1, 1], [34, 40, 4, 4, 1, 0.5]]] * 2, requires_grad=grad)
    collated = torch.utils.data.default_collate(places)
    torch.testing.assert_close(
        *(pixprep.decode_detections(prediction, placement=given) for given in (collated, places))
    )
    with pytest.raises(ValueError, match="a batch of them"):
        collated.restore(prediction[0])


@pytest.mark.filterwarnings("ignore")
def test_other_ways_of_watching_a_tensor():
    def double(x):
        return pixprep.normalize(x, mean=0, std=0.5)

    x, dual = torch.full((2, 2, 2, 3), 0.25), torch.autograd.forward_ad
    assert torch.equal(torch.jit.trace(double, x * 0)(x), x * 2)
    assert torch.equal(torch.vmap(double)(x), x * 2)
    with dual.dual_level():
        assert torch.equal(dual.unpack_dual(double(dual.make_dual(x, x))).tangent, x * 2)


def test_tensors_as_small_arguments():
    image, shift = torch.arange(4.0).view(1, 1, 1, 4), torch.tensor(0.1, requires_grad=True)
    pixprep.affine_sample(image, [[1, 0, shift], [0, 1, 0]], fill=torch.tensor(0.5))[..., 1].sum().backward()
    assert shift.grad == 2
    with pytest.raises(TypeError, match="mean must be constant"):
        pixprep.normalize(image, mean=[shift], std=1)
    with pytest.raises(TypeError, match="byte order"):
        pixprep.as_batch(torch.zeros(4, dtype=torch.uint8), (-1,), dtype=">f4")
    rows = torch.zeros(4, 16, dtype=torch.uint8)
    assert pixprep.as_batch(rows[:, :8], (4, 2), dtype="f4").data_ptr() == rows.data_ptr()
    with pytest.raises(ValueError, match="offset 1"):
        pixprep.as_batch(rows[0, 1:5], (-1,), dtype="f4")


def test_a_palette_mask_stays_one_under_nearest():
    v2, mask = optional("torchvision.transforms.v2"), Image.fromarray(np.arange(600, dtype=np.uint8).reshape(20, 30))
    mask.putpalette(bytes(range(256)) * 3)
    ours = pixprep.transforms.Resize(10, "nearest")(mask)
    theirs = v2.Resize(10, v2.InterpolationMode.NEAREST)(mask)
    assert (ours.mode, ours.getpalette(), ours.tobytes()) == ("P", theirs.getpalette(), theirs.tobytes())


@pytest.mark.parametrize(
    "write",
    [
        lambda out: pixprep.to_tensor(FRAME, device="cpu", out=out),
        lambda out: pixprep.to_tensor([FRAME], device="cpu", out=out[None]),
        lambda out: pixprep.to_tensor(torch.from_numpy(FRAME), out=out),
        lambda out: pixprep.resize_to_tensor(Image.fromarray(FRAME), (40, 60), device="cpu", out=out),
        lambda out: pixprep.letterbox(FRAME, (40, 60), device="cpu", out=out),
        lambda out: pixprep.load_tensor(file_of(FRAME), (40, 60), device="cpu", out=out),
        lambda out: pixprep.load_batch([file_of(FRAME)], (40, 60), device="cpu", out=out[None]),
    ],
)
def test_autograd_notices_that_a_saved_tensor_was_written(write):
    out = torch.ones(3, 40, 60)
    loss = (torch.ones(1, requires_grad=True) * out).sum()
    write(out)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()
