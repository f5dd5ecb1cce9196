"""The benchmark suites, run once against the working tree."""

import functools
import itertools
import math
import sys
from pathlib import Path

import numpy as np
import pytest
from asv_runner._aux import update_sys_path
from asv_runner.discovery import disc_benchmarks

import pixprep
from benchmarks import inputs
from tests.pixprep.support import optional, running_on

BENCHMARKS = Path(__file__).parents[1] / "benchmarks"
NOT_KERNELS = {"describe", "get_num_threads", "set_num_threads", "info", "scratch_peak"}


@functools.cache
def discover(suite):
    """asv imports a suite under its folder's name. It is only lent: transformers has a package "kernels" too."""

    def take_modules():
        return {name: sys.modules.pop(name) for name in list(sys.modules) if name.partition(".")[0] == suite}

    others = take_modules()
    update_sys_path(str(BENCHMARKS / suite))
    finder = sys.meta_path[0]
    try:
        return {benchmark.name: benchmark for benchmark in disc_benchmarks(str(BENCHMARKS / suite))}
    finally:
        sys.meta_path.remove(finder)
        take_modules()
        sys.modules.update(others)


def cases(suite):
    """The class and parameters of each timed case."""
    return [
        pytest.param(type(benchmark.func.__self__), params, id=f"{name}{params}")
        for name, benchmark in discover(suite).items()
        if benchmark.type == "time" and not name.startswith("study_")
        for params in itertools.product(*benchmark._params)
    ]


@pytest.fixture(autouse=True)
def restore_threads():
    threads = pixprep.get_num_threads()
    yield
    pixprep.set_num_threads(threads)


@pytest.fixture
def to_tensor_case():
    return type(discover("kernels")["bench_convert.ToTensor.time_call"].func.__self__)(), ("640x640", "float32")


def test_every_kernel_has_a_benchmark():
    functions = {name for name in pixprep.__all__ if name.islower()} - NOT_KERNELS | {"transforms.Augment"}
    assert {benchmark.func.__self__.kernel for benchmark in discover("kernels").values()} == functions


def test_every_benchmark_sets_its_version():
    assert all(b.version.isdecimal() for suite in ("kernels", "rivals") for b in discover(suite).values())


@pytest.mark.parametrize(("kind", "params"), cases("kernels"))
def test_no_case_is_skipped_or_wrong(kind, params):
    if kind.__module__.endswith("bench_frameworks"):
        library = optional("tensorflow" if params[0].startswith("tensorflow") else "torch")
        if params[0] == "cuda" and not library.cuda.is_available():
            with pytest.raises(NotImplementedError, match="no GPU"):
                kind().setup(*params)
            return
    benchmark = kind()
    benchmark.setup(*params)
    benchmark.time_call(*params)
    assert benchmark.track_error(*params) <= 1
    copied = 640 * 640 * 3 * 4 if params == ("tensorflow",) else 0  # TensorFlow copies a result into its own memory
    assert 0 <= benchmark.track_extra_bytes(*params) < 2**21 * (2 if params == ("large",) else 1) + copied


@pytest.mark.parametrize(("kind", "params"), [case for case in cases("rivals") if case.values[1][-1] == "pixprep"])
def test_we_do_the_job_in_every_contest(kind, params, tmp_path, monkeypatch):
    (tmp_path / "mask.png").write_bytes(inputs.mask_file(np.eye(40, dtype=np.uint8), "P"))
    monkeypatch.setenv("PIXPREP_VOC", str(tmp_path))
    if kind.__module__.endswith("bench_loader"):
        optional("torch")
    if kind.__module__.endswith("bench_recipes"):
        optional("timm")
    if kind.__module__.endswith("bench_presets"):
        optional("transformers")
    contest = kind()
    try:
        contest.setup(*params)
    except NotImplementedError:
        optional("skimage")  # which has the photographs
        raise
    assert math.isfinite(contest.track_error(*params))


def test_a_hidden_copy_and_a_wrong_answer_are_seen(to_tensor_case, monkeypatch):
    benchmark, params = to_tensor_case
    benchmark.setup(*params)
    assert benchmark.track_extra_bytes(*params) == 0
    assert benchmark.track_error(*params) < 1e-7

    real = pixprep.to_tensor
    monkeypatch.setattr(pixprep, "to_tensor", lambda image, **options: real(np.flipud(image).copy(), **options))
    benchmark = type(benchmark)()
    benchmark.setup(*params)
    assert benchmark.track_extra_bytes(*params) == 640 * 640 * 3
    assert benchmark.track_error(*params) > 0.9


def test_a_commit_without_the_kernel_is_skipped(to_tensor_case, monkeypatch):
    benchmark, params = to_tensor_case
    monkeypatch.delattr(pixprep, "to_tensor")
    with pytest.raises(NotImplementedError):
        benchmark.setup(*params)


def test_a_build_without_its_extension_fails(to_tensor_case):
    benchmark, params = to_tensor_case
    with running_on("reference"), pytest.raises(RuntimeError, match="without its extension"):
        benchmark.setup(*params)


def test_a_build_without_its_jpeg_decoder_fails_where_the_commit_has_one(to_tensor_case, monkeypatch, tmp_path):
    load_image = type(discover("kernels")["bench_files.LoadImage.time_call"].func.__self__)
    monkeypatch.setitem(sys.modules, "pixprep._jpeg", None)
    with pytest.raises(RuntimeError, match="libjpeg-turbo's headers"):
        load_image().setup()
    benchmark, params = to_tensor_case
    benchmark.setup(*params)
    monkeypatch.setattr(pixprep, "__file__", str(tmp_path / "__init__.py"))  # as in a commit before the decoder
    load_image().setup()
