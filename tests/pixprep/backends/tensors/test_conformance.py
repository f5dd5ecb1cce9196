"""Every kernel on every backend, against the reference."""

import itertools
from functools import partial

import numpy as np
import pytest

import pixprep
from benchmarks import inputs
from pixprep._dispatch import kernel
from tests.pixprep.backends.tensors.conftest import mapped
from tests.pixprep.support import optional, random_pixels, reference

RNG = np.random.default_rng(0)
U8, U16, F32, F64 = (random_pixels(RNG, (2, 13, 17, 3), dtype) for dtype in ("u1", "u2", "f4", "f8"))
LABELS = RNG.choice(inputs.VOC_LABELS, (2, 9, 11))
COLORS = inputs.VOC_COLORS[LABELS]
THETA = (np.eye(2, 3) + RNG.normal(0, 0.6, (2, 2, 3))).astype("f4")
GRID = RNG.uniform(-2.5, 2.5, (2, 6, 7, 2)).astype("f4")
GRID[0, 0, :4, 0] = np.inf, 3e38, -np.inf, np.nan
WIDE = pixprep.Palette(RNG.choice(2**24, 700, replace=False)[:, None] >> [0, 8, 16] & 255)
FRAMES = random_pixels(np.random.default_rng(1), (2, 15, 14), "u1")
PLACEMENT = pixprep.Placement(2, 1, 9, 15, 0.5, 0.25)
CHANNELS, LEVEL = (-3,), 1.01


def case(function, *arrays, tolerance=2e-6, known=(-1,), **options):
    name = "-".join([function.__name__, arrays[0][0].dtype.name, *map(str, options.values())])
    return pytest.param(partial(function, **options), arrays, tolerance, known, id=name)


def nchw(images):
    return images.transpose(0, 3, 1, 2)


def letterbox_list(images):
    batch, placements = pixprep.letterbox(images, 34)
    return batch, tuple(placements)  # tf.data takes no list


@kernel("image")
def brightest(image, *, scale=1, out=None):
    """A kernel with no version in a framework's operations."""
    return np.multiply(image.max(-1), scale, out=out)


CASES = [
    case(pixprep.to_tensor, U8, mode="imagenet", bgr=True),
    case(pixprep.to_tensor, nchw(U8), dtype="uint8", out_layout="hwc", known=CHANNELS),
    case(pixprep.to_tensor, U16[0], dtype="float16", tolerance=1e-3),
    case(pixprep.to_tensor, [F64[0], F64[1]], mode="caffe", out_layout="hwc", tolerance=1e-4),
    case(pixprep.to_tensor, U8[..., 0], layout="hw", max_value=41, known=()),
    case(pixprep.normalize, nchw(F32), mean=(0.1, 0.2, 0.3), std=0.5, layout="chw", known=CHANNELS),
    case(pixprep.denormalize, F32 * 3 - 1.5, mode="tf", bgr=True, out_layout="chw", tolerance=LEVEL),
    case(pixprep.resize, U8, size=9, tolerance=LEVEL),
    case(pixprep.resize, U16, size=(5, 40), interpolation="nearest", tolerance=0),
    *(
        case(pixprep.resize, F32, size=(20, 5), interpolation=name, antialias=antialias)
        for name, antialias in itertools.product(["box", "bilinear", "hamming", "bicubic", "lanczos"], (False, True))
    ),
    case(pixprep.resize_to_tensor, F32[0], size=10, crop=(7, 8), mode="tf"),
    case(pixprep.resize_to_tensor, F32, size=6, crop=5, box=(1, 2, 9, 14), flip=True),
    case(pixprep.resize, U8, size=(9, 30), interpolation="lanczos", exact=True, known=(-3, -2, -1), tolerance=0),
    case(pixprep.resize, U8, size=(7, 6), interpolation="nearest", exact=True, known=(-3, -2, -1), tolerance=0),
    case(pixprep.resize, U8, size=(5, 30), exact="torchvision", known=(-3, -2, -1), tolerance=0),
    case(pixprep.letterbox, F32, size=24, bgr=True, fill=(1, 2, 3)),
    case(pixprep.letterbox, U8[0], size=40, stride=8, scale_up=False),
    case(pixprep.letterbox, U8, size=24, interpolation="bicubic", dtype="uint8", tolerance=LEVEL),
    case(letterbox_list, [F32[0], F32[1, :7].copy()]),
    case(pixprep.to_tensor, FRAMES, pixel_format="nv12", known=(-2, -1)),
    case(
        pixprep.letterbox, FRAMES[0], size=28, pixel_format="i420", color_space="bt709", known=(-2, -1), tolerance=0.005
    ),
    case(pixprep.affine_sample, F32, THETA * [1, 1, 4], pixels=True, layout="hwc", fill=(1, 2, 3), tolerance=5e-5),
    case(pixprep.grid_sample, U8[0], GRID[1], mode="nearest", layout="hwc", fill=(1, 2, 3)),
    case(pixprep.affine_grid, THETA, size=(2, 3, 4, 5), align_corners=True),
    *(
        case(
            function,
            nchw(F32),
            places,
            mode=mode,
            padding_mode=padding,
            align_corners=align,
            known=CHANNELS,
            tolerance=2e-5,
        )
        for (function, places), (mode, padding, align) in itertools.product(
            [(pixprep.grid_sample, GRID[1:]), (pixprep.affine_sample, THETA)],
            [
                ("nearest", "reflection", False),
                ("bilinear", "zeros", True),
                ("bilinear", "border", False),
                ("bicubic", "reflection", True),
                ("bicubic", "zeros", False),
            ],
        )
    ),
    case(pixprep.grid_sample, nchw(U8), GRID, mode="bicubic", fill=9, known=CHANNELS, tolerance=LEVEL),
    case(pixprep.grid_sample, nchw(F64), GRID[0], padding_mode="border", known=CHANNELS, tolerance=1e-12),
    case(
        pixprep.affine_sample,
        LABELS[:, None].astype("i8"),
        THETA[0],
        size=(4, 15),
        mode="nearest",
        fill=-1,
        known=CHANNELS,
    ),
    case(
        pixprep.affine_sample,
        np.ones((2, 1, 9, 9), "f4"),
        THETA,
        mode="bicubic",
        padding_mode="border",
        known=CHANNELS,
        tolerance=0,
    ),
    case(pixprep.decode_mask, COLORS),
    case(
        pixprep.decode_mask, nchw(COLORS // 128 * 192).astype("i4"), bgr=True, unknown=-1, layout="chw", known=CHANNELS
    ),
    case(pixprep.decode_mask, WIDE.colors.reshape(20, 35, 3).copy(), palette=WIDE),
    case(pixprep.encode_mask, LABELS, known=()),
    case(pixprep.as_batch, U8, shape=(-1, 17, 3), known=()),
    case(pixprep.as_batch, F32.view("u1"), shape=(2, -1), dtype="float32", known=()),
    case(pixprep.stack, [U8[1], U8[0]]),
    case(pixprep.densify, RNG.integers(0, 3, (40, 3)), F32.ravel()[:40], shape=(3, 4, 3), known=(-2, -1)),
    case(pixprep.densify, RNG.integers(0, 6, 40), U16.ravel()[:40] // 16, shape=(2, 3), known=()),
    *(
        case(method, np.sort(F32.reshape(-1, 6)) * 20, tolerance=1e-5)
        for method in (PLACEMENT.restore, PLACEMENT.restore_points, PLACEMENT.apply)
    ),
    *(case(PLACEMENT.restore_mask, masks[..., 0].copy(), known=(-2, -1)) for masks in (U8, F32[0])),
]
PREDICTION = np.concatenate([inputs.prediction("yolov5")[:, :3000], inputs.prediction("yolov5")[:, 3000:6000]])
OF_VARIABLE_LENGTH = [
    case(pixprep.decode_detections, np.float32([[[5, 5, 2, 2, 1, np.nan, 0.9], [9, 9, 2, 2, 0.2, 1.04, 3]]])),
    case(pixprep.decode_detections, PREDICTION, extra=3, tolerance=1e-4),
    case(
        pixprep.decode_detections,
        np.float32([[[5, 0, 9, 2, 1, 3, 7], [5, 5, 9, 9, 0.5, 3, 8]]]),
        format="end2end",
        placement=PLACEMENT,
    ),
    case(
        pixprep.decode_detections,
        np.float32([[[0.5, 0.5, 0.25, 0.125, 1, 0.9], [0.5, 0.05, 0.25, 0.05, 1, 0.9]]]),
        unit_boxes=True,
        placement=pixprep.Placement(20, 0, 55, 128, 0.5, 0.5),
    ),
    case(pixprep.nms, *inputs.boxes(200), iou_threshold=0.2),
    case(
        pixprep.decode_detections,
        PREDICTION,
        classes=range(50),
        placement=pixprep.Placement(9, 0, 600, 640, 2, 2),
        tolerance=1e-4,
    ),
    case(pixprep.decode_detections, inputs.prediction("yolov8"), format="yolov8", known=(-2,), tolerance=1e-4),
]


def assert_agree(actual, expected, tolerance):
    if isinstance(expected, np.ndarray):
        assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
        np.testing.assert_allclose(actual.astype("f8"), expected, rtol=0, atol=tolerance, equal_nan=False)
    elif isinstance(expected, float):
        assert actual == expected
    else:
        for pair in zip(actual, expected, strict=True):
            assert_agree(*pair, tolerance)


def test_every_version_in_a_frameworks_operations_is_here():
    covered = {param.values[0].func.__name__ for param in CASES + OF_VARIABLE_LENGTH}
    declared = {name: getattr(getattr(pixprep, name), "declaration", None) for name in pixprep.__all__}
    assert {name for name, its in declared.items() if its and not its.host_only} == covered & set(declared)


@pytest.mark.parametrize(("function", "arrays", "tolerance", "known"), CASES)
def test_agrees_with_the_reference(runner, function, arrays, tolerance, known):
    expected = mapped(np.asarray, reference(function, *arrays))
    assert_agree(runner(function, *arrays, known=known), expected, tolerance)


@pytest.mark.parametrize(("function", "arrays", "tolerance", "known"), OF_VARIABLE_LENGTH)
def test_results_of_variable_length(runner, function, arrays, tolerance, known):
    if runner.name == "tensorflow-xla":
        with pytest.raises(ValueError, match="XLA cannot compile"):
            runner(function, *arrays, known=known)
    else:
        assert_agree(runner(function, *arrays, known=known), reference(function, *arrays), tolerance)


@pytest.mark.parametrize(
    ("function", "array", "message", "under_xla"),
    [
        (pixprep.decode_mask, np.uint8([[(0, 0, 0), (1, 2, 3)]]), "not in the palette", [[0, 255]]),
        (partial(pixprep.decode_mask, unknown=7), np.int32([[(0, 0, 0), (256, 0, 0)]]), "0..255|palette", [[0, 7]]),
        (pixprep.encode_mask, np.int32([[1, 99]]), "not in the palette", [[[128, 0, 0], [0, 0, 0]]]),
        (partial(pixprep.densify, values=1, shape=(2,)), np.int32([1, 2, 1]), "out of range", [0, 2]),
        (lambda at: pixprep.densify(at, np.uint8(200), (2,)), np.int32([1, 1]), "add up to", [0, 144]),
    ],
)
def test_bad_values_raise_wherever_they_can(runner, function, array, message, under_xla):
    if runner.name == "tensorflow-xla":
        assert runner(function, array).tolist() == under_xla
    else:
        with pytest.raises(Exception, match=message) as error:
            runner(function, array)
        assert error.typename in ("ValueError", "InvalidArgumentError")


@pytest.mark.parametrize(
    ("function", "arrays", "message"),
    [
        (partial(pixprep.to_tensor, mode="imagenet"), [U8[..., :1].copy()], "needs 3 channels"),
        (partial(pixprep.to_tensor, pixel_format="nv12", bgr=True), [FRAMES], "leave out bgr="),
        (partial(pixprep.resize, size=0), [U8], "size must be from 1"),
        (partial(pixprep.affine_sample, mode="cubic"), [nchw(F32), THETA], "mode must be one of"),
    ],
)
def test_bad_arguments_raise_everywhere(runner, function, arrays, message):
    with pytest.raises(ValueError, match=message):
        runner(function, *arrays)


def test_a_kernel_with_no_version_for_tensors_runs_on_the_host(runner):
    if runner.name == "tensorflow-xla":
        with pytest.raises(ValueError, match=r"brightest has no version.*XLA cannot compile"):
            runner(brightest, U8)
    else:
        assert_agree(runner(partial(brightest, scale=2), U16), U16.max(-1) * 2, 0)


def test_the_host_keeps_bfloat16_and_never_drops_a_gradient():
    torch = optional("torch")
    x = torch.rand(4, 3).bfloat16()
    out = torch.empty(4, dtype=x.dtype)
    assert brightest(image=x, out=out) is out and torch.equal(out, x.amax(-1))
    with pytest.raises(ValueError, match=r"brightest has no version.*no gradient"):
        brightest(x.requires_grad_())
