"""Every rival and study does its job. They set the frameworks' threads, so they run in a process of their own."""

import importlib.util
import itertools
import os
import subprocess
import sys
from pathlib import Path

import numpy as np

from benchmarks import inputs
from tests.test_suite import discover
from tests.tools import lacking

LIBRARIES = [
    "albucore",
    "albumentations",
    "cv2",
    "cykooz_resizer",
    "imagecodecs",
    "kornia_rs",
    "psutil",
    "simplejpeg",
    "skimage",
    "tensorflow",
    "torch",
    "torchvision",
    "transformers",
    "timm",
]


def first_case_that_runs(kind, cases, contender):
    """Its setup raises if the contender's result is wrong."""
    for case in cases:
        try:
            kind().setup(*case, contender)
        except NotImplementedError:
            continue
        return case
    return None


def check_every_contender():
    for name, benchmark in discover("rivals").items():
        if benchmark.type == "time":
            *axes, contenders = benchmark._params
            for contender in contenders:
                case = first_case_that_runs(type(benchmark.func.__self__), itertools.product(*axes), contender)
                assert case is not None, f"{contender} is skipped in every case of {name}"


def test_every_contender_does_the_job_in_some_case(tmp_path):
    if missing := [name for name in LIBRARIES if not importlib.util.find_spec(name)]:
        lacking(f"not installed: {', '.join(missing)}")
    (tmp_path / "mask.png").write_bytes(inputs.mask_file(np.eye(40, dtype=np.uint8), "P"))
    command = [sys.executable, "-c", f"from {__name__} import *; check_every_contender()"]
    environ = os.environ | {"PIXPREP_VOC": str(tmp_path)}
    subprocess.run(command, cwd=Path(__file__).parents[1], env=environ, check=True, timeout=900)
