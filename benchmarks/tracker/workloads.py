"""The library of the planted project: array work whose amount can be raised by a known share.

`planted.py` copies this file into a repository and rewrites EXTRA in each commit. A workload with an EXTRA of 0.05
handles 5% more rows of the same arrays, in the same calls, so nothing sleeps and nothing else differs.
"""

import numpy as np

EXTRA = {}

ROOM = 2  # Every input has this many times the usual rows.


def _floats(rows, columns, dtype="float32"):
    return np.random.default_rng(0).random((ROOM * rows, columns), dtype)


def _bytes(rows, columns):
    return np.random.default_rng(0).integers(0, 256, (ROOM * rows, columns), np.uint8)


def _large(rows):
    return np.full((ROOM * rows, 4096), 0.5, np.float32)


_TABLE = np.linspace(0, 1, 256, dtype=np.float32)
_MIX = np.eye(16, dtype=np.float32)

# name: (the input, the work)
WORKLOADS = {
    "cast": (lambda: _bytes(400, 1920), lambda x: x.astype(np.float32)),
    "scale": (lambda: _bytes(200, 1920), lambda x: x * np.float32(1 / 255)),
    "normalize": (lambda: _floats(200, 672), lambda x: (x - 0.45) / 0.22),
    "transpose": (lambda: _bytes(200, 1920), lambda x: x.reshape(len(x), -1, 3).transpose(2, 0, 1).copy()),
    "flip": (lambda: _bytes(200, 1920), lambda x: x[:, ::-1].copy()),
    "lookup": (lambda: _bytes(200, 672), lambda x: _TABLE[x]),
    "histogram": (lambda: _bytes(200, 672), lambda x: np.bincount(x.ravel())),
    "clip": (lambda: _floats(400, 1024), lambda x: x.clip(0.2, 0.8)),
    "exp": (lambda: _floats(200, 672), np.exp),
    "root": (lambda: _floats(200, 672, "float64"), np.sqrt),
    "sort": (lambda: _floats(200, 256), np.sort),
    "argmax": (lambda: _floats(4000, 80), lambda x: x.argmax(1)),
    "cumsum": (lambda: _floats(200, 672), lambda x: x.cumsum(1)),
    "select": (lambda: _floats(200, 400), lambda x: np.where(x > 0.5, x, 0)),
    "mix": (lambda: _floats(2000, 16), lambda x: np.einsum("ij,jk->ik", x, _MIX)),
    "tiny_calls": (lambda: _floats(100, 8), lambda x: [row.copy() for row in x]),
    # Memory-bound: 10 MB in, far beyond a core's own caches.
    "copy_large": (lambda: _large(600), np.copy),
    "sum_large": (lambda: _large(600), np.sum),
    "add_large": (lambda: _large(600), lambda x: x + x),
    "max_large": (lambda: _large(600), np.max),
}


def prepare(name):
    """The call to time."""
    make, work = WORKLOADS[name]
    data = make()
    rows = round(len(data) / ROOM * (1 + EXTRA.get(name, 0)))
    return lambda: work(data[:rows])
