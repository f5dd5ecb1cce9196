"""Where the kernels cannot run, or are turned off, torch's operations do the job. The CPU stands in for a GPU."""

import sys
import warnings

import pytest

import pixprep
from pixprep import _dispatch
from pixprep._backends.triton import switch
from tests.pixprep.support import optional

torch = optional("torch")

LAUNCH = "pixprep._backends.triton.launch"


@pytest.fixture(autouse=True)
def as_on_a_gpu(monkeypatch):
    from pixprep._backends.tensors.torch_ops import TorchOps

    optional("triton")
    monkeypatch.setattr(TorchOps, "is_plain", lambda self, x: False)
    monkeypatch.setattr(_dispatch, "triton_kernels", lambda device: switch.kernels())
    monkeypatch.setattr(switch, "_failures", [])
    monkeypatch.delenv("PIXPREP_TRITON", raising=False)
    switch._imported.cache_clear()
    yield
    switch._imported.cache_clear()


def warnings_of_each_kernel():
    image, out = torch.full((1, 2, 2, 3), 128, dtype=torch.uint8), torch.zeros(1, 3, 2, 2)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert pixprep.to_tensor(image, max_value=128, out=out) is out and (out == 1).all()
        assert torch.equal(pixprep.affine_sample(out, torch.eye(2, 3)), out)
        assert (pixprep.decode_mask(image) == 7).all()
    return caught


def test_a_failed_compile_gives_one_warning_and_is_not_tried_again(monkeypatch):
    tries = []

    class Failing:
        def __getitem__(self, grid):
            tries.append(grid)
            raise RuntimeError("Failed to find C compiler.")

    for name in "convert", "sample", "decode_mask":
        monkeypatch.setattr(switch.kernels().kernels, name, Failing())
    (warning,) = warnings_of_each_kernel()
    assert "RuntimeError: Failed to find C compiler" in str(warning.message) and warning.filename == __file__
    assert len(tries) == 1


def test_a_failed_import_gives_one_warning(monkeypatch):
    monkeypatch.setitem(sys.modules, LAUNCH, None)
    (warning,) = warnings_of_each_kernel()
    assert "PIXPREP_TRITON=0" in str(warning.message)


def test_a_bad_argument_leaves_the_kernels_on():
    with pytest.raises(ValueError, match="out must have shape"):
        pixprep.to_tensor(torch.zeros(2, 2, 3), out=torch.zeros(1))
    assert switch.kernels() is sys.modules[LAUNCH]


def test_the_switch(monkeypatch):
    monkeypatch.setitem(sys.modules, LAUNCH, None)
    monkeypatch.setenv("PIXPREP_TRITON", "off")
    with pytest.raises(ValueError, match="PIXPREP_TRITON must be 0 or 1, got 'off'"):
        switch.kernels()
    monkeypatch.setenv("PIXPREP_TRITON", "0")
    assert not warnings_of_each_kernel()
