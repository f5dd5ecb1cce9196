"""Triton's interpreter accepts code that its compiler does not. Compiling for a GPU needs none."""

import re
from pathlib import Path

from pixprep._backends.triton import switch
from tests.pixprep.support import optional, run_python

COMPILE_INSTEAD_OF_LAUNCHING = """
import re, torch, pixprep
from triton.backends.compiler import GPUTarget
from triton.runtime import driver
from pixprep._backends.tensors import torch_ops
from pixprep._backends.triton import kernels, launch

class Driver:
    device = 0  # Triton keeps a target for each
    get_current_stream = lambda *_: 0
    get_current_device = lambda self: self.device
    get_current_target = lambda self: GPUTarget("cuda", (80, 90)[self.device], 32)

class Compiling:
    def __init__(self, kernel):
        self.kernel = kernel

    def __getitem__(self, grid):
        def compile(*args, **kwargs):
            for Driver.device in 0, 1:
                code = self.kernel.warmup(*args, grid=grid, **kwargs).asm
                assert code["cubin"]
                print(self.kernel.__name__, re.search(r"target (sm_..)", code["ptx"])[1])

        return compile

driver.set_active(Driver())
for name in "convert", "sample", "decode_mask":
    setattr(kernels, name, Compiling(getattr(kernels, name)))
pixprep._dispatch.triton_kernels = lambda device: launch
torch_ops.TorchOps.is_plain = lambda self, x: False

image = torch.zeros(2, 8, 8, 3, dtype=torch.uint8)
planes, theta = image.permute(0, 3, 1, 2), torch.eye(2, 3)
pixprep.to_tensor(image, "imagenet", bgr=True)
pixprep.to_tensor(image[:1, :1, :1, :1], max_value=41, dtype="float16")
pixprep.normalize(image.double(), "tf")
pixprep.decode_mask(image)
pixprep.decode_mask(image.long(), unknown=-1)
pixprep.affine_sample(planes, theta, mode="bicubic", padding_mode="reflection")
pixprep.affine_sample(planes[:1, :1, :1, :1].double(), theta, padding_mode="reflection", align_corners=True)
pixprep.affine_sample(planes.half(), theta)
pixprep.grid_sample(planes.float(), torch.zeros(4, 4, 2), padding_mode="border")
pixprep.grid_sample(planes.long(), torch.zeros(4, 4, 2), "nearest")
"""


def test_every_kernel_compiles_for_ampere_and_hopper(tmp_path):
    optional("torch")
    optional("triton")
    done = run_python(COMPILE_INSTEAD_OF_LAUNCHING, TRITON_INTERPRET="0", TRITON_CACHE_DIR=str(tmp_path))
    launches = ["convert"] * 3 + ["decode_mask"] * 2 + ["sample"] * 5
    assert done.stdout.splitlines() == [f"{name} sm_{arch}" for name in launches for arch in (80, 90)], done.stderr
    source = Path(switch.__file__).with_name("kernels.py").read_text()
    assert set(re.findall(r"^def ([a-z]\w*)", source, re.MULTILINE)) == set(launches)
