"""The README and the manual: each example runs as it is printed, and each link leads somewhere."""

import importlib.util
import re
import shlex
import subprocess
import sys
import tarfile
import textwrap
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from benchmarks import inputs
from pixtrack.commands import registry
from tests.tools import lacking, required

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)


def blocks(*languages):
    for page in PAGES:
        text = page.read_text(encoding="utf-8")
        for found in BLOCK.finditer(text):
            if found[2] in languages:
                line = text.count("\n", 0, found.start()) + 1
                yield pytest.param(found[2], textwrap.dedent(found[3]), id=f"{page.name}:{line}")


@pytest.fixture
def folder(tmp_path, code):
    """The files that the examples name."""
    photo = inputs.image_file("375x500", "JPEG")
    for name in "cat.jpg", *(f"photos/{kind}/{number}.jpg" for kind in ("cat", "dog") for number in range(4)):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(photo)
    Image.open(tmp_path / "cat.jpg").save(tmp_path / "dog.png", compress_level=0)
    (tmp_path / "mask.png").write_bytes(inputs.mask_file(np.tri(375, 500, dtype=np.uint8), "P"))
    (tmp_path / "label").write_text("1")
    with tarfile.open(tmp_path / "photos.tar", "w") as shard:
        for number in range(8):
            shard.add(tmp_path / "cat.jpg", f"{number}.jpg")
            shard.add(tmp_path / "label", f"{number}.cls")
    if "photos.parquet" in code:
        rows = required("pyarrow").table({"image": [{"bytes": photo, "path": None}] * 8, "label": range(8)})
        required("pyarrow.parquet").write_table(rows, tmp_path / "photos.parquet")
    (tmp_path / "benchmarks").symlink_to(ROOT / "benchmarks")
    return tmp_path


@pytest.mark.parametrize(("language", "code"), list(blocks("python", "pycon")))
def test_python_runs_in_a_fresh_process(language, code, folder):
    (folder / "example.txt").write_text(code, encoding="utf-8")
    for names in re.findall(r"^(?:>>> )?(?:import (.+)|from (\w+))", code, re.MULTILINE):
        for module in re.findall(r"(?:^|, )(\w+)", "".join(names)):
            if module != "benchmarks" and not importlib.util.find_spec(module):
                lacking(f"{module} is not installed")
    as_doctest = ["-m", "doctest", "-o", "ELLIPSIS"] if language == "pycon" else []
    command = [sys.executable, *as_doctest, "example.txt"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(("language", "code"), list(blocks("sh", "console")))
def test_commands_exist_and_take_their_options(language, code):
    prompt = r"\$ " if language == "console" else ""
    for line in re.findall(rf"^{prompt}(?:\w+=\S+ )*((?:pixtrack|make) .*)", code.replace("\\\n", " "), re.MULTILINE):
        program, *arguments = shlex.split(line, comments=True)
        if program == "make":
            assert re.search(f"^{arguments[0]}:", (ROOT / "Makefile").read_text(), re.MULTILINE)
        else:
            assert registry.parse(arguments)


def prose_of(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", re.sub("`.*?`", "", prose_of(page))):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        if anchor:
            headings = re.findall("^#+ (.*)", prose_of(target), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings], link
