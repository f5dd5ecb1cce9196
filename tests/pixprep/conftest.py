import contextlib
import platform

import pytest

import pixprep
from pixprep._backends import kernels
from tests.pixprep.support import running_on
from tests.tools import lacking

NATIVE_ISAS = ["baseline", *(["avx2", "avx512"] if platform.machine() == "x86_64" else [])]


def on_this_cpu(isa):
    if isa not in kernels.available():
        pytest.skip(f"this machine cannot run {isa}")
    return running_on(isa)


@pytest.fixture(params=["reference", *NATIVE_ISAS])
def backend(request):
    """Runs a test on the reference and on every instruction set."""
    with on_this_cpu(request.param):
        yield request.param


@pytest.fixture(
    params=[*((isa, 3) for isa in NATIVE_ISAS), ("avx2" if "avx2" in NATIVE_ISAS else "baseline", 1)],
    ids=lambda p: f"{p[0]}-{p[1]}t",
)
def native(request):
    """Runs a test on every instruction set on several threads, and on the commonest on one."""
    isa, threads = request.param
    with contextlib.ExitStack() as stack:
        stack.enter_context(on_this_cpu(isa))
        stack.callback(pixprep.set_num_threads, pixprep.get_num_threads())
        pixprep.set_num_threads(threads)
        yield isa


@pytest.fixture
def libjpeg():
    if not kernels.jpeg:
        lacking("pixprep was built without libjpeg-turbo")
