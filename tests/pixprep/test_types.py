"""What mypy makes of a user's program. A few lines stand in for torch, whose own types take a minute to read."""

import re
from pathlib import Path

import pixprep
from tests.pixprep.support import optional

TORCH = """
from typing import Any
class device:
    type: str
class dtype:
    is_floating_point: bool
class Tensor:
    device: device
    def numpy(self) -> Any: ...
bfloat16: dtype
"""
PROGRAM = """
from typing import assert_type
import numpy as np, torch, pixprep
from numpy.typing import NDArray
from typing import Any
from pixprep.transforms import Params, ResizeToTensor, Sample, ToTensor

Array = NDArray[Any]

def use(array: NDArray[np.uint8], tensor: torch.Tensor, sample: Sample, place: pixprep.Placement) -> None:
    assert_type(pixprep.to_tensor(array, "imagenet"), Array)
    assert_type(pixprep.to_tensor([tensor], dtype=torch.bfloat16), torch.Tensor)
    assert_type(pixprep.to_tensor(array, device="cuda"), torch.Tensor)
    assert_type(pixprep.resize_to_tensor(array, 256, crop=224, device=tensor.device), torch.Tensor)
    assert_type(pixprep.resize(tensor, (2, 2), "bicubic"), torch.Tensor)
    assert_type(pixprep.normalize(array, mean=0.5, std=0.5), Array)
    assert_type(pixprep.denormalize(tensor, "tf"), torch.Tensor)
    assert_type(pixprep.letterbox(array), tuple[Array, pixprep.Placement])
    assert_type(pixprep.affine_sample(tensor, [[1, 0, 0], [0, 1, 0]], mode="nearest"), torch.Tensor)
    assert_type(pixprep.decode_detections(tensor, "yolov8", placement=place), list[torch.Tensor])
    assert_type(place.restore([1, 2, 3, 4]), Array)
    assert_type(pixprep.decode_mask(array, unknown=255), Array)
    assert_type(pixprep.as_batch(b"", (0,)), Array)
    assert_type(pixprep.stack([tensor]), torch.Tensor)
    assert_type(pixprep.load_tensor("cat.jpg", 256, crop=224), Array)
    assert_type(pixprep.load_tensor(b"", 256, device="cpu"), torch.Tensor)
    assert_type(pixprep.load_batch(["cat.jpg"], 256, device="cpu"), torch.Tensor)
    assert_type(pixprep.from_config("folder"), pixprep.Preset)
    assert_type(sample.params, Params)
    assert_type(pixprep.transforms.ToTensor("tf"), ToTensor)
    pixprep.to_tensor(array, "imagnet")  # wrong
    pixprep.resize(array, 8, "cubic")  # wrong
    pixprep.resize(array, 8, antialais=False)  # wrong
    pixprep.grid_sample(array, array, padding_mode="edge")  # wrong
    pixprep.to_tensor(array, layout="nchw")  # wrong
    pixprep.load_tensor("cat.jpg", 8, mode="imagnet")  # wrong
    pixprep.load_mask("mask.png", read="colour")  # wrong
    ToTensor("imagnet")  # wrong
    ResizeToTensor(256, corp=224)  # wrong
"""


def test_mypy_knows_each_results_kind_and_catches_misspellings(tmp_path, monkeypatch):
    mypy = optional("mypy.api")
    (tmp_path / "torch.pyi").write_text(TORCH)
    (tmp_path / "program.py").write_text(PROGRAM)
    (tmp_path / "mypy.ini").write_text(
        f"[mypy]\nmypy_path = {Path(pixprep.__file__).parents[1]}\nfollow_imports = silent\n"
        "[mypy-torch.*.*,torchvision.*,tensorflow.*,triton.*,transformers.*,timm.*,huggingface_hub.*]\n"
        "follow_imports = skip\n"
        "[mypy-torch]\nfollow_imports = silent\n"
    )
    monkeypatch.chdir(tmp_path)
    report, failure, _ = mypy.run(["program.py"])
    refused = {int(line) for line in re.findall(r"^program.py:(\d+): error", report, re.MULTILINE)}
    assert refused == {n for n, line in enumerate(PROGRAM.split("\n"), 1) if "# wrong" in line}, report + failure
