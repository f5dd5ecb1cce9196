"""The native samplers agree with the reference, and stay inside their buffers."""

import itertools
import os

import numpy as np
import pytest

from pixprep import affine_grid, affine_sample, grid_sample, set_num_threads
from tests.pixprep.support import (
    assert_close,
    assert_same,
    channels_last,
    guarded,
    pick,
    random_pixels,
    rearranged,
    reference,
)

pytestmark = [pytest.mark.property, pytest.mark.usefixtures("native")]

MODES = ["nearest", "bilinear", "bicubic"]


def random_case(rng, large):
    mode = pick(rng, *MODES)
    labels = ["?", "i1", "i2", "i4", "u4", "i8"] if mode == "nearest" else []
    dtype = pick(rng, "u1", "u1", "f4", "f4", "f8", "u2", "f2", *labels)
    count, channels = pick(rng, 1, 2), pick(rng, 1, 2, 3, 3, 4, 5, 9)
    image = random_pixels(rng, (count, channels, *(pick(rng, 1, 2, 5, 40, 77) for _ in "hw")), dtype)
    if rng.random() < 0.6:
        image = channels_last(image)
    if rng.random() < 0.3:
        image = rearranged(rng, image.transpose(0, 2, 3, 1)).transpose(0, 3, 1, 2)
    theta = np.eye(2, 3) * 0.7 + rng.normal(0, pick(rng, 0.1, 0.5, 3), (pick(rng, 1, count), 2, 3))
    size = (150, 301) if large else (pick(rng, 1, 3, 18), pick(rng, 1, 7, 8, 33, 140))
    options = {
        "mode": mode,
        "padding_mode": pick(rng, "zeros", "border", "reflection"),
        "align_corners": pick(rng, False, True),
        "fill": pick(rng, 0, 1),
        "layout": "chw" if image.shape[3] == 1 else None,  # which could be a channel
    }
    return image, theta.astype(pick(rng, "f4", "f8")), size, options


def test_random_cases():
    for seed in range(900):
        rng = np.random.default_rng(seed)
        image, theta, size, options = random_case(rng, large=seed % 60 == 0)
        grid = affine_grid(theta, size, options["align_corners"])
        assert_same(grid, reference(affine_grid, theta, size, options["align_corners"]))
        grid = rearranged(rng, grid) if rng.random() < 0.2 else grid
        for function, where in (affine_sample, (theta, size)), (grid_sample, (grid,)):
            expected = reference(function, image, *where, **options)
            out = rearranged(rng, np.zeros_like(expected), swap_bytes=False) if rng.random() < 0.2 else None
            check = assert_same if options["mode"] == "nearest" else assert_close
            check(function(image, *where, out=out, **options), expected)


@pytest.mark.parametrize("mode", MODES)
def test_threads_change_nothing(mode):
    image = random_pixels(np.random.default_rng(0), (3, 3, 211, 301), "f4")
    result = affine_sample(image, [[0.6, 0.7, 0], [-0.7, 0.5, 0]], mode=mode)
    set_num_threads(1)
    assert_same(result, affine_sample(image, [[0.6, 0.7, 0], [-0.7, 0.5, 0]], mode=mode))


@pytest.mark.parametrize("side", ["start", "end"])
def test_nothing_is_touched_beyond_the_buffers(side):
    rng = np.random.default_rng(0)
    # Each row of the grid stays at one place near a corner, so that whole vectors take each loop in turn.
    near = [*np.arange(-1.5, 3), *np.arange(4.5, 13)]
    places = np.array([(x, y) for x in near for y in (0, 0.5, 1.5, 9.5, 10.5, 11)]) / 5.5 - 1
    cases = itertools.product(MODES, ["u1", "u2", "f4", "f8"], range(1, 6), (False, True), (16, 19))
    for mode, dtype, channels, packed, width in cases:

        def fenced(array, packed=packed):
            return guarded(array.transpose(0, 2, 3, 1), side).transpose(0, 3, 1, 2) if packed else guarded(array, side)

        image = fenced(random_pixels(rng, (1, channels, 12, 12), dtype))
        for ends in [(0, 0), (0, 0)], [(-1, -1), (1, 1)]:
            points = np.vstack([ends[0], places, ends[1]])[:, None].repeat(width, 1)
            grid = guarded(points.astype("f8" if dtype == "f8" else "f4"), side)
            expected = reference(grid_sample, image, grid, mode, align_corners=True)
            out = fenced(np.zeros_like(expected))
            assert_close(grid_sample(image, grid, mode, align_corners=True, out=out), expected)


@pytest.mark.parametrize("mode", MODES)
def test_rgb_within_rgba_reads_no_last_alpha(mode):
    memory = guarded(random_pixels(np.random.default_rng(0), 8 * 8 * 4 - 1, "u1"), "end")
    rgb = np.lib.stride_tricks.as_strided(memory, (1, 3, 8, 8), (0, 1, 32, 4))
    grid = (np.indices((15, 15)).reshape(2, -1).T / 7 - 1)[:, None].repeat(8, 1)
    assert_close(grid_sample(rgb, grid, mode, "border", True), reference(grid_sample, rgb, grid, mode, "border", True))


def test_a_very_wide_image_keeps_its_pixels():
    row = random_pixels(np.random.default_rng(0), (1, 1, 1, 2**24 + 99), "u1")
    assert np.array_equal(affine_sample(row, np.eye(2, 3)), row)


@pytest.mark.skipif(not os.environ.get("PIXPREP_TEST_HUGE"), reason="needs 3 GB; set PIXPREP_TEST_HUGE=1")
@pytest.mark.parametrize("mode", MODES)
def test_over_two_billion_items(mode):
    image = np.zeros((1, 1, 47000, 47000), np.uint8)
    image[..., :: 47000 - 1, :: 47000 - 1] = [[1, 2], [3, 4]]
    corners = [[[-1, -1], [1, -1]], [[-1, 1], [1, 1]]]
    assert grid_sample(image, corners, mode, align_corners=True).tolist() == [[[[1, 2], [3, 4]]]]
