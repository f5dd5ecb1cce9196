"""NV12 and I420 frames, straight into the functions that make tensors."""

import numpy as np
import pytest

from pixprep import letterbox, resize_to_tensor, to_tensor, transforms
from tests.pixprep.support import assert_same, guarded, optional, pick, rearranged, reference

SPACES = {"bt601": (0.299, 0.114), "bt709": (0.2126, 0.0722)}


def rgb_of(frame, pixel_format, color_space="bt601"):
    tensor = reference(to_tensor, frame, pixel_format=pixel_format, color_space=color_space, out_layout="hwc")
    return np.rint(tensor * 255).astype(np.uint8)


def random_frame(rng, height, width):
    return rng.integers(0, 256, (height * 3 // 2, width), np.uint8)


def test_where_the_planes_lie(backend):
    luma = [[16, 235, 81, 81], [126, 0, 81, 81]]
    grey_and_red = [[[0] * 3, [255] * 3, [254, 0, 0], [254, 0, 0]], [[128] * 3, [0] * 3, [254, 0, 0], [254, 0, 0]]]
    for pixel_format, chroma in ("nv12", [128, 128, 90, 240]), ("i420", [128, 90, 128, 240]):
        tensor = to_tensor(np.uint8([*luma, chroma]), pixel_format=pixel_format, out_layout="hwc")
        assert np.rint(tensor * 255).tolist() == grey_and_red


@pytest.mark.parametrize("full", [False, True])
@pytest.mark.parametrize("standard", SPACES)
def test_colours_follow_the_standard(standard, full):
    frame, (red, blue) = random_frame(np.random.default_rng(0), 200, 200), SPACES[standard]
    y = frame[:200] / 255 if full else (np.maximum(frame[:200], 16) - 16) / 219
    u, v = ((frame[200:, i::2].repeat(2, 0).repeat(2, 1) - 128.0) / (255 if full else 224) for i in (0, 1))
    r, b = y + 2 * (1 - red) * v, y + 2 * (1 - blue) * u
    expected = 255 * np.dstack([r, (y - red * r - blue * b) / (1 - red - blue), b]).clip(0, 1)
    assert np.abs(rgb_of(frame, "nv12", standard + "-full" * full) - expected).max() < 0.6


@pytest.mark.parametrize("pixel_format", ["nv12", "i420"])
def test_within_a_level_of_opencv(pixel_format):
    cv2, frame = optional("cv2"), random_frame(np.random.default_rng(0), 300, 400)
    theirs = cv2.cvtColor(frame, getattr(cv2, f"COLOR_YUV2RGB_{pixel_format.upper()}"))
    assert np.abs(rgb_of(frame, pixel_format).astype(int) - theirs).max() <= 1


@pytest.mark.property
def test_a_frame_gives_what_its_rgb_gives(native):
    for seed in range(150):
        rng = np.random.default_rng(seed)
        height, width = (2 * int(rng.integers(1, pick(rng, 6, 40, 260))) for _ in range(2))
        frame, size = random_frame(rng, height, width), tuple(rng.integers(1, pick(rng, 9, 150), 2).tolist())
        named = {"pixel_format": pick(rng, "nv12", "i420"), "color_space": pick(rng, *SPACES, "bt709-full")}
        options = {"interpolation": pick(rng, "nearest", "box", "bilinear", "bilinear", "bicubic", "lanczos")}
        options["size"] = pick(rng, size, size, size, (height // 2, width // 2), (height, width))
        if seed % 3:
            function, top, left = resize_to_tensor, int(rng.integers(height)), int(rng.integers(width))
            box = top, left, int(rng.integers(height - top)) + 1, int(rng.integers(width - left)) + 1
            options |= {"box": pick(rng, None, box), "flip": seed % 5 == 0, "mode": "imagenet"}
            options |= {"crop": pick(rng, None, (min(options["size"]) + 1) // 2)}
            options |= pick(rng, {}, {"antialias": False}, {"exact": True})
        else:
            function, options["dtype"] = (lambda *a, **k: letterbox(*a, **k)[0]), pick(rng, "u1", "f2", "f4")
        given = rearranged(rng, frame) if seed % 2 else guarded(frame, pick(rng, "start", "end"))
        planes = np.ascontiguousarray(rgb_of(frame, **named).transpose(2, 0, 1))
        assert_same(function(given, **named, **options), function(planes, layout="chw", **options))


def test_batches_lists_and_transforms(backend):
    rng = np.random.default_rng(0)
    frames = np.stack([random_frame(rng, 6, 10) for _ in range(3)])
    each = np.stack([to_tensor(frame, pixel_format="i420") for frame in frames])
    assert_same(to_tensor(frames, pixel_format="i420"), each)
    assert_same(to_tensor(list(frames), pixel_format="i420"), each)
    assert_same(transforms.ToTensor(pixel_format="i420", device=None)(frames), each)


def test_a_frame_that_is_passed_as_bgr_is_refused():
    frame = np.zeros((1620, 1920), np.uint8)
    with pytest.raises(ValueError, match="pixel_format='nv12'"):
        letterbox(frame, bgr=True)
    assert letterbox(frame, bgr=True, layout="hw")[0].shape == (1, 640, 640)


@pytest.mark.parametrize(
    ("shape", "dtype", "options", "error", "message"),
    [
        ((6, 4), "u1", {"pixel_format": "yuyv"}, ValueError, "pixel_format must be one of"),
        ((6, 4), "u1", {"color_space": "bt2020"}, ValueError, "color_space must be one of"),
        ((6, 4), "u1", {"pixel_format": None, "color_space": "bt709"}, ValueError, "pass its pixel_format"),
        ((6, 4), "u1", {"bgr": True}, ValueError, "leave out bgr="),
        ((6, 4), "u2", {}, TypeError, "must be uint8, got uint16"),
        ((8, 4), "u1", {}, ValueError, "got 8 rows of 4"),
        ((1080, 1920, 3), "u1", {}, ValueError, r"must be \(H \* 3 / 2, W\)"),
        ((0, 4), "u1", {}, ValueError, "got 0 rows"),
    ],
)
def test_bad_frames(shape, dtype, options, error, message):
    with pytest.raises(error, match=message):
        to_tensor(np.zeros(shape, dtype), **{"pixel_format": "nv12"} | options)
