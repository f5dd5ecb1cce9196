"""The scripts in examples/, and the examples in the docstrings."""

import doctest
import importlib
import pydoc
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

import pixprep
from tests.pixprep.presets.support import downloaded
from tests.pixprep.support import optional

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def picture(tmp_path):
    image = Image.new("RGB", (1280, 720))
    image.paste("white", (200, 100, 600, 400))
    image.save(tmp_path / "my café.png")
    return tmp_path / "my café.png"


def run(script, *arguments):
    return subprocess.run([sys.executable, EXAMPLES / script, *arguments], capture_output=True, text=True)


@pytest.mark.parametrize("loader", ["threads", "torch"])
def test_train(picture, tmp_path, loader):
    if loader == "torch":
        optional("torch")
    (tmp_path / "cats").mkdir()
    Image.open(picture).save(tmp_path / "cats/1.JPEG")
    done = run("train.py", tmp_path, "--loader", loader, "--picture", tmp_path / "samples.out")
    assert "epoch 1: 2 photos of 2 classes" in done.stdout
    assert Image.open(tmp_path / "samples.out").size == (6 * 224, 2 * 224)


def test_detect(picture):
    assert "from (200, 100) to (600, 400)" in run("detect.py", picture).stdout


def test_a_file_that_is_no_image_is_named():
    done = run("detect.py", __file__)
    assert done.returncode == 2 and "test_examples.py' is not an image" in done.stderr


def test_classify_with_real_weights(monkeypatch, capsys):
    """In this process, which spares importing timm again."""
    downloaded("timm/resnet18.a1_in1k", "config.json", "model.safetensors")
    cat = Path(optional("skimage").__file__).with_name("data") / "chelsea.png"
    main = runpy.run_path(str(EXAMPLES / "classify.py"))["main"]
    monkeypatch.setattr(sys, "argv", ["classify.py", str(cat)])
    main()
    assert re.search(r"chelsea\.png: .*cat \(\d+%\)", capsys.readouterr().out)
    monkeypatch.setattr(sys, "argv", ["classify.py", __file__])
    with pytest.raises(SystemExit, match="2"):
        main()
    assert "test_examples.py' is not an image" in capsys.readouterr().err


@pytest.mark.filterwarnings("ignore:.*torch.jit")
def test_detect_with_a_model(picture, tmp_path):
    torch = optional("torch")
    prediction = torch.tensor([[[320.0], [320], [100], [50], [0.1], [0.9]]])
    torch.jit.trace(lambda batch: prediction + 0 * batch.sum(), torch.zeros(1, 3, 640, 640)).save(
        f"{tmp_path}/model.pt"
    )
    done = run("detect.py", picture, "--model", tmp_path / "model.pt", "--format", "yolov8")
    assert "class 1 (90%) from (540, 310) to (740, 410)" in done.stdout


@pytest.mark.parametrize(
    "name",
    [
        "",
        ".batch",
        ".convert",
        ".detection",
        ".letterboxing",
        ".masks",
        ".palettes",
        ".presets",
        ".resizing",
        ".sampling",
        ".transforms",
    ],
)
def test_docstrings(name):
    failed, attempted = doctest.testmod(importlib.import_module(f"pixprep{name}"))
    assert attempted and not failed


def test_help_opens_with_every_public_name():
    assert set(pixprep.__all__) <= set(re.findall(r"\w+", pixprep.__doc__))


@pytest.mark.parametrize("module", ["pixprep", "pixprep.transforms"])
def test_help_shows_types_by_their_short_names(module):
    """Spelled out, one ArrayLike fills four lines. `from __future__ import annotations` prevents that."""
    assert "numpy._typing" not in pydoc.render_doc(module).partition("\nDATA\n")[0]
