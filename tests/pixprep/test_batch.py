"""as_batch, stack and densify."""

import array
import mmap

import numpy as np
import pytest

from pixprep import as_batch, densify, stack
from tests.pixprep.support import assert_same, guarded, pick, rearranged


@pytest.mark.parametrize("buffer", [bytearray(24), array.array("B", bytes(24)), mmap.mmap(-1, 24), np.zeros(24, "u1")])
def test_a_buffer_is_viewed_not_copied(buffer):
    batch = as_batch(buffer, (-1, 3), dtype="<u2")
    batch[3, 2] = 0x0102
    assert batch.shape == (4, 3)
    assert bytes(buffer)[-2:] == b"\2\1"


def test_a_buffer_keeps_its_own_type():
    assert_same(as_batch(array.array("f", [1, 2]), (2, 1)), np.array([[1], [2]], np.float32))
    assert not as_batch(b"abcd", (2, 2)).flags.writeable


def test_it_is_a_view_exactly_when_numpy_needs_no_copy():
    rng = np.random.default_rng(0)
    outcomes = set()
    for _ in range(500):
        source = rearranged(rng, np.arange(48).reshape(pick(rng, (2, 3, 8), (4, 1, 12), (2, 2, 3, 4))))
        shape = pick(rng, (48,), (2, 24), (6, 8), (2, 3, 2, 4), (4, 12, 1), (2, 2, 12))
        free = np.shares_memory(source.reshape(shape), source)
        outcomes.add(free)
        if free:
            assert np.shares_memory(as_batch(source, shape), source)
        else:
            with pytest.raises(ValueError, match=r"strides \(-?\d+, .*copy=True"):
                as_batch(source, shape)
        assert_same(as_batch(source, shape, copy=True), source.reshape(shape))
    assert outcomes == {True, False}


@pytest.mark.property
@pytest.mark.parametrize("shape", [(), (0, 3), (7,), (1, 2, 3, 2, 5), (3, 301, 357)])
@pytest.mark.parametrize("dtype", ["u1", "f4", ">i2", "?"])
def test_stack_copies_as_numpy_does(backend, shape, dtype):
    rng = np.random.default_rng(0)
    images = [np.array(rng.integers(0, 200, shape)).astype(dtype) for _ in range(7)]
    expected = np.stack(images).astype(np.dtype(dtype).newbyteorder("="))
    assert_same(stack(images), expected)
    if shape and expected.size:
        for out in guarded(np.ones_like(expected), "end"), np.ones(expected.shape[::-1], expected.dtype).T:
            assert stack([guarded(image, "end") for image in images], out=out) is out
            assert_same(out, expected)
        assert_same(stack([*images[:-1], rearranged(rng, images[-1])]), expected)


def test_stack_fills_out_even_from_its_own_items(backend):
    batch = np.arange(12).reshape(3, 2, 2)
    expected = batch[::-1].copy()
    assert_same(stack(iter(expected)), expected)
    assert stack(list(batch[::-1]), out=batch) is batch
    assert_same(batch, expected)


def test_stack_names_the_odd_item_before_writing(backend):
    out = np.ones((3, 2, 2))
    with pytest.raises(ValueError, match=r"item 2 has shape \(2, 1\), but item 0 has \(2, 2\)"):
        stack([np.zeros((2, 2)), np.zeros((2, 2)), np.zeros((2, 1))], out=out)
    assert out.all()


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "u1", "i2", "i4", "i8", "?"])
@pytest.mark.property
def test_densify_adds_as_numpy_does(backend, dtype):
    rng = np.random.default_rng(0)
    for shape in (7,), (3, 4), (2, 1, 3, 2, 2):
        points = rng.integers(0, shape, (300, len(shape)))
        values = rng.integers(0, 3, 300).astype(dtype)
        expected = np.zeros(shape, dtype)
        np.add.at(expected, tuple(points.T), values)
        for indices in points, np.ravel_multi_index(tuple(points.T), shape).astype("u2"):
            assert_same(densify(rearranged(rng, indices), rearranged(rng, values), shape), expected)
            for out in guarded(np.ones_like(expected), "end"), np.ones(shape[::-1], dtype).T:
                assert densify(guarded(indices, "end"), guarded(values, "end"), shape, out=out) is out
                assert_same(out, expected)


@pytest.mark.parametrize("indices", [[0, 6], [0, -1], [[0, 0], [0, 3]], np.array([0, 2**63], "u8")])
def test_an_index_out_of_range_leaves_out_alone(backend, indices):
    out = np.ones((2, 3), np.float32)
    with pytest.raises(ValueError, match=r"indices\[1\] is .* out of range for shape \(2, 3\)"):
        densify(indices, 1, (2, 3), out=out)
    assert out.all()


@pytest.mark.property
@pytest.mark.parametrize("side", ["start", "end"])
def test_a_large_result_is_cleared_to_its_ends(backend, side):
    size, points = 9 * 2**20 + 37, 3
    expected = (np.arange(size) < points).astype("u1")
    out = guarded(np.full(size, 7, "u1"), side)
    assert_same(densify(np.arange(points), 1, size, out=out), expected)
    assert_same(densify(np.arange(points), np.uint8(1), size), expected)


def test_small_integers_whose_sums_fit(backend):
    assert densify([0, 1, 0, 0], np.int8([100, -128, 100, -90]), (2,)).tolist() == [110, -128]


def test_densify_with_no_points_or_one_value(backend):
    assert_same(densify([], [], (2, 2)), np.zeros((2, 2)))
    assert densify([1, 1], 2, 3).tolist() == [0, 4, 0]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: as_batch(bytes(10), (-1, 3)), ValueError, "10 items.*multiple of 3"),
        (lambda: as_batch(bytes(10), (3, 3)), ValueError, "10 items.*holds 9"),
        (lambda: as_batch(bytes(10), (-1, -1)), ValueError, "only one axis"),
        (lambda: as_batch(bytes(10), (-1,), dtype="f4"), ValueError, "10 bytes"),
        (lambda: as_batch(np.zeros(4, "f4"), (-1,), dtype="f8"), TypeError, "converts no values"),
        (lambda: as_batch(np.zeros(8, "u1")[::2], (-1,), dtype="f4"), ValueError, "strides"),
        (lambda: as_batch([1, 2], (2,)), TypeError, "buffer protocol, got list"),
        (lambda: stack([]), ValueError, "empty"),
        (lambda: stack([np.zeros(2), np.zeros(2, "f4")]), TypeError, "item 1 has dtype float32"),
        (lambda: stack([np.zeros(2, "i4"), np.zeros(2, "f4")]), TypeError, "item 1 has dtype float32"),
        (lambda: stack([np.zeros((2, 3)), np.zeros((3, 2))]), ValueError, "item 1 has shape"),
        (lambda: stack([np.zeros(2, "u1"), b"ab"]), TypeError, "item 1 of the list must be a NumPy array"),
        (lambda: stack([np.zeros(2), np.zeros(2, "M8[s]")]), TypeError, "item 1 of the list must hold"),
        (
            lambda: densify([[0, 1], [1, 0], [0, 1]], np.uint8(200), (2, 2)),
            ValueError,
            r"at \[0, 1\] add up to 400.*uint8",
        ),
        (lambda: densify([1, 1], np.int64([-(2**63), -1]), (2,)), ValueError, "int64 cannot hold"),
        (lambda: densify([0.5], [1], (2,)), TypeError, "must be integers"),
        (lambda: densify([[0, 0, 0]], [1], (2, 2)), ValueError, r"\(K,\) or \(K, 2\)"),
        (lambda: densify([0, 1], [1, 2, 3], (2,)), ValueError, "2 indices, but values"),
        (lambda: densify([0], [0.5], (2,), out=np.zeros(2, int)), TypeError, "out must have dtype"),
    ],
)
def test_bad_input(call, error, message):
    with pytest.raises(error, match=message):
        call()
