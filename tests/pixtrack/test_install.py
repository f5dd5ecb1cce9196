"""The package as pip installs it, away from any checkout."""

import importlib.metadata
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

REPO = Path(__file__).parents[2]


def link_distribution(name, packages):
    """Makes one that is installed here importable from the folder `packages`."""
    distribution = importlib.metadata.distribution(name)
    for top in {file.parts[0] for file in distribution.files} - {"..", "__pycache__"}:
        (packages / top).symlink_to(distribution.locate_file(top))


@pytest.fixture(scope="module")
def light(tmp_path_factory):
    """An environment with the package, NumPy and Pillow alone."""
    source, venv = (tmp_path_factory.mktemp(name) for name in ("source", "light"))
    unwanted = shutil.ignore_patterns(".*", "*.egg-info", "*.so", "build", "results", "html", "tests", "docs")
    shutil.copytree(REPO, source, ignore=unwanted, dirs_exist_ok=True)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True)
    pip = [sys.executable, "-m", "pip", "--python", venv / "bin/python"]
    environ = {"PIXPREP_BUILD_CACHE": str(REPO / ".asv/objects")} | os.environ
    subprocess.run([*pip, "install", "--quiet", "--no-deps", source], env=environ, check=True)
    shutil.rmtree(source)
    for name in "numpy", "pillow":
        link_distribution(name, site_packages(venv))
    return venv


def site_packages(venv):
    return next(venv.glob("lib/python*/site-packages"))


def test_the_kernels_need_only_numpy_and_pillow(light):
    script = "import PIL.Image, pixprep; print(pixprep.resize_to_tensor(PIL.Image.new('RGB', (8, 6)), (3, 4)).shape)"
    assert subprocess.check_output([light / "bin/python", "-c", script], cwd=light, text=True) == "(3, 3, 4)\n"


@pytest.mark.parametrize("arguments", [[], ["--help"], ["gate"]])
def test_without_its_dependencies_the_tracker_says_what_to_install(light, arguments):
    done = subprocess.run([light / "bin/pixtrack", *arguments], cwd=light, capture_output=True, text=True)
    message, command = done.stderr.splitlines()
    assert (done.returncode, message.startswith("pixtrack: the tracker needs packages")) == (2, True)
    python, *words = shlex.split(command)
    assert (Path(python).parent, words[:3]) == (light / "bin", ["-m", "pip", "install"])
    assert {"jinja2", "rich", "virtualenv"} <= set(words)
    assert any(word.startswith("asv<") for word in words)
    assert not any(word.startswith(("numpy", "pillow", "torch")) for word in words)


def test_an_installed_wheel_needs_no_checkout(light, tmp_path):
    packages = site_packages(light)
    environ = os.environ | {"PYTHONPATH": str(packages), "HOME": str(tmp_path), "XDG_DATA_HOME": str(tmp_path)}
    command = [sys.executable, "-m", "pixtrack", "peers", "--processes", "1", "--bench", "LoadImage.*JPEG"]
    output = subprocess.check_output(command, cwd=tmp_path, env=environ, text=True)
    assert "pillow" in output
    assert len(list(tmp_path.glob("**/pixtrack/peers/*/*.standings"))) == 1
    assert (packages / "pixtrack/site/templates/index.html").exists()
