"""Input that is too large is refused at once, and a long call can be interrupted."""

import signal
import tracemalloc

import numpy as np
import pytest

import pixprep
from tests.pixprep.support import assert_same, reference

SIDE = 400_000


def huge(dtype, *channels):
    return np.broadcast_to(np.zeros((), dtype), (SIDE, SIDE, *channels))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: pixprep.encode_mask(huge("u1")), "this machine has"),
        (lambda: pixprep.encode_mask(huge("?")), "this machine has"),
        (lambda: pixprep.decode_mask(huge("u1", 3)), "this machine has"),
        (lambda: pixprep.as_batch(huge("f4"), (-1,), copy=True), "this machine has"),
        (lambda: pixprep.resize(huge(">u2"), (4, 4)), "this machine has"),
        (lambda: pixprep.resize(huge("?"), (4, 4), "nearest"), "this machine has"),
        (lambda: pixprep.affine_sample(huge("f2")[None, None], np.eye(2, 3), (4, 4)), "this machine has"),
        (lambda: pixprep.resize(np.zeros((64, 64), "u1"), (1, 10**8), "lanczos"), "at most 16,777,216 pixels"),
    ],
)
def test_refused_before_anything_is_allocated(call, message):
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=message):
            call()
        assert tracemalloc.get_traced_memory()[1] < 2**20
    finally:
        tracemalloc.stop()


def test_a_signal_stops_a_call_that_is_under_way(native):
    images, out = np.broadcast_to(np.uint8(1), (400_000, 1000, 1000)), np.zeros((400_000, 4, 4), np.uint8)
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.2)
            pixprep.resize(images, (4, 4), layout="hw", out=out)
    finally:
        signal.signal(signal.SIGALRM, previous)
    assert not out[-1].any()
    assert pixprep.resize(images[:9], (4, 4), layout="hw").all()


@pytest.mark.property
@pytest.mark.parametrize("stray", [(0, 0, np.inf, np.inf), (0, 0, 1e9, 1e9), (1e9, 1e9, 2e9, 2e9), (0, 0, 0, 0)])
@pytest.mark.parametrize("every", [2, 1500])
def test_stray_boxes_change_nothing_for_the_rest(native, stray, every):
    rng = np.random.default_rng(0)
    corners = rng.uniform(0, 900, (1500, 2))
    boxes, scores = np.hstack([corners, corners + rng.uniform(5, 60, (1500, 2))]).astype("f4"), rng.random(1500)
    boxes[::every] = stray
    assert_same(pixprep.nms(boxes, scores, 0.2), reference(pixprep.nms, boxes, scores, 0.2))
