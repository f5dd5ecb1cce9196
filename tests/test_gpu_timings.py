"""`make test-gpu`'s timings, on the CPU: each rival does our job, and each has its row."""

from tests.tools import required


def test_every_job_is_checked_and_timed():
    required("torch")
    from benchmarks import gpu

    _, _, *rows = gpu.report(2, 16, "cpu", "eager", 1e-4)
    names = [row.split("`")[1] for row in rows]
    assert names == ["to_tensor", "normalize", "grid_sample", "affine_sample", "decode_mask"]
