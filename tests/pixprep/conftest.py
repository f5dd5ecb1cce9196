import contextlib

import pytest

import pixprep
from pixprep._backends import kernels
from tests.pixprep.support import running_on
from tests.tools import lacking

NATIVE_ISAS = [isa for isa in kernels.available() if isa != "reference"]


@pytest.fixture(params=kernels.available())
def backend(request):
    """Runs a test on the reference and on every instruction set."""
    with running_on(request.param):
        yield request.param


@pytest.fixture(params=[(isa, n) for isa in NATIVE_ISAS for n in (1, 3)], ids=lambda p: f"{p[0]}-{p[1]}t")
def native(request):
    """Runs a test on every instruction set, on one thread and on several."""
    isa, threads = request.param
    with contextlib.ExitStack() as stack:
        stack.enter_context(running_on(isa))
        stack.callback(pixprep.set_num_threads, pixprep.get_num_threads())
        pixprep.set_num_threads(threads)
        yield isa


@pytest.fixture
def libjpeg():
    if not kernels.jpeg:
        lacking("pixprep was built without libjpeg-turbo")
