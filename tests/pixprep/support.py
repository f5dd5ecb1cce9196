"""Arrays laid out in awkward ways, and the reference to hold results against."""

import contextlib
import ctypes
import importlib
import mmap
import os
import subprocess
import sys
import textwrap

import numpy as np
import pytest

from pixprep._backends import kernels


@contextlib.contextmanager
def running_on(isa):
    previous = kernels.isa
    kernels.select(isa)
    try:
        yield
    finally:
        kernels.select(previous)


def optional(name):
    """A library that `make test` does without, and `make test-all` must have."""
    return importlib.import_module(name) if os.environ.get("PIXPREP_TEST_ALL") else pytest.importorskip(name)


def reference(function, *args, **kwargs):
    with running_on("reference"):
        return function(*args, **kwargs)


def assert_same(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)


def assert_close(actual, expected):
    """Equal but for rounding, on values of about 0..1, or in levels."""
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    tolerance = {"e": 2e-3, "f": 2e-6, "d": 1e-14}.get(expected.dtype.char, 1)
    np.testing.assert_allclose(actual.astype(np.float64), expected, rtol=0, atol=tolerance)


def channels_last(nchw):
    return np.ascontiguousarray(nchw.transpose(0, 2, 3, 1)).transpose(0, 3, 1, 2)


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def random_pixels(rng, shape, dtype):
    """Values that span the dtype's range as an image."""
    dtype = np.dtype(dtype)
    if dtype.kind == "f":
        return rng.random(shape).astype(dtype)
    return rng.integers(0, {"?": 2, "b": 128, "H": 65536}.get(dtype.char, 256), shape).astype(dtype)


def rearranged(rng, array, *, swap_bytes=True):
    """The same values with random strides: axes flipped, padded, skipped and reordered, and misaligned."""
    order = rng.permutation(array.ndim) if rng.random() < 0.3 else np.arange(array.ndim)
    steps = [pick(rng, 1, 1, 1, 1, -1, 2) for _ in order]
    spans = [array.shape[axis] * abs(step) for axis, step in zip(order, steps, strict=True)]
    shape = [span + pick(rng, 0, 0, 1) for span in spans]
    dtype = array.dtype.newbyteorder() if swap_bytes and rng.random() < 0.15 else array.dtype
    offset = pick(rng, 0, 0, 1)
    memory = np.zeros(int(np.prod(shape)) * dtype.itemsize + offset, np.uint8)[offset:]
    view = memory.view(dtype).reshape(shape)[tuple(slice(span) for span in spans)]
    view = view[tuple(slice(None, None, step) for step in steps)].transpose(np.argsort(order))
    view[...] = array
    return view


def guarded(array, side):
    """A contiguous copy whose "start" or "end" touches a page that kills the process on any access."""
    page = mmap.PAGESIZE
    room = -(-max(array.nbytes, 1) // page) * page
    memory = np.frombuffer(mmap.mmap(-1, room + 2 * page), np.uint8)
    mprotect = ctypes.CDLL(None).mprotect
    for offset in 0, page + room:
        assert mprotect(ctypes.c_void_p(memory.ctypes.data + offset), ctypes.c_size_t(page), 0) == 0
    start = page if side == "start" else page + room - array.nbytes
    copy = memory[start : start + array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


def run_python(code, **environment):
    """Runs `code` in a new interpreter that has none of the caller's PIXPREP_ settings."""
    inherited = {key: value for key, value in os.environ.items() if not key.startswith("PIXPREP_")}
    command = [sys.executable, "-c", textwrap.dedent(code)]
    return subprocess.run(command, env=inherited | environment, capture_output=True, text=True, timeout=900)
